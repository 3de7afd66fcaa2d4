"""The pass allows groups that overlap."""

import numpy as np
import pytest

import oracle
from epic_bench.evaluation.scan import scan
from epic_bench.scoring.accumulators import GroupHistograms
from epic_bench.vectors.mask import Mask

SIZE = 3000
NOISE_THRESHOLD = 1


@pytest.mark.parametrize("seed", range(12))
def test_overlapping_groups_agree_with_the_oracle(seed):
    rng = np.random.default_rng(seed)
    counts = rng.poisson(0.4, SIZE).astype(float)
    levels = rng.integers(50, size=SIZE) + 20 * counts.astype(int)
    is_selected = np.repeat(rng.random(SIZE) < 0.7, rng.choice([1, 400]))[:SIZE]
    spans_by_group = {name: np.sort(rng.integers(SIZE + 1, size=(3, 2))) for name in "abcd"}

    reads = np.flatnonzero(counts)
    histograms = GroupHistograms(
        SIZE, reads, counts[reads], is_selected[reads], NOISE_THRESHOLD, spans_by_group
    )
    mask = Mask(np.packbits(is_selected, bitorder="little"))
    scan(np.array_split(levels, 21), mask, [histograms], strand_length=SIZE // 2)

    for name, spans in spans_by_group.items():
        is_inside = np.zeros(SIZE, bool)
        for start, stop in spans:
            is_inside[start:stop] = is_selected[start:stop]
        expected = oracle.metrics(counts[is_inside], levels[is_inside], NOISE_THRESHOLD)
        assert histograms.tally(name).metrics() == oracle.close_to(expected)
    of_all_positions = oracle.metrics(counts, levels, NOISE_THRESHOLD)
    assert histograms.tally(unselected=True).metrics() == oracle.close_to(of_all_positions)
