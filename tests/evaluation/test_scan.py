"""The pass allows groups that overlap."""

import numpy as np
import pytest

import oracle
from epic_bench.evaluation.scan import scan
from epic_bench.scoring.accumulators import GroupHistograms
from epic_bench.vectors.mask import Mask


@pytest.mark.parametrize("seed", range(12))
def test_overlapping_groups_agree_with_the_oracle(seed):
    rng, size = np.random.default_rng(seed), 3000
    counts = rng.poisson(0.4, size).astype(float)
    levels = rng.integers(50, size=size) + 20 * counts.astype(int)
    selected = np.repeat(rng.random(size) < 0.7, rng.choice([1, 400]))[:size]
    groups = {name: np.sort(rng.integers(size + 1, size=(3, 2))) for name in "abcd"}
    reads, mask = np.flatnonzero(counts), Mask(np.packbits(selected, bitorder="little"))
    whole = GroupHistograms(size, reads, counts[reads], selected[reads], 1, groups)
    scan(np.array_split(levels, 21), mask, [whole], size // 2)
    for name, rows in groups.items():
        inside = selected & np.array([any(a <= at < b for a, b in rows) for at in range(size)])
        assert whole.tally(name).metrics() == oracle.close_to(
            oracle.metrics(counts[inside], levels[inside], 1)
        )
    assert whole.tally(unselected=True).metrics() == oracle.close_to(oracle.metrics(counts, levels, 1))
