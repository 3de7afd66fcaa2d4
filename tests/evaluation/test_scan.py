"""The pass allows groups that overlap, accumulators that know their place, and threads."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import oracle
from challenge import naive
from epic_bench import api
from epic_bench.challenge.folder import Challenge
from epic_bench.evaluation import scorer
from epic_bench.evaluation.breakdowns import Breakdown
from epic_bench.evaluation.scan import scan
from epic_bench.formats.mask import Mask
from epic_bench.scoring.accumulators import Tallies
from places import TEST_DATA
from prediction.predicting import LENGTH, ROWS, write_challenge


@pytest.mark.parametrize("seed", range(12))
def test_overlapping_groups_counted_on_threads_agree_with_the_oracle(seed):
    rng, size = np.random.default_rng(seed), 3000
    counts = rng.poisson(0.4, size).astype(float)
    levels = rng.integers(50, size=size) + 20 * counts.astype(int)
    selected = np.repeat(rng.random(size) < 0.7, rng.choice([1, 400]))[:size]
    groups = {name: np.sort(rng.integers(size + 1, size=(3, 2))) for name in "abcd"}
    reads, mask = np.flatnonzero(counts), Mask(np.packbits(selected, bitorder="little"))

    def count(start, stop):
        part = Tallies(size, reads, counts[reads], selected[reads], 1, groups)
        scan(np.array_split(levels[start:stop], 7), mask, [part], start=start)
        return part

    with ThreadPoolExecutor(3) as threads:
        whole, *others = threads.map(count, [0, 1001, 1900], [1001, 1900, size])
    for other in others:
        whole.merge(other)
    for name, rows in groups.items():
        inside = selected & np.array([any(a <= at < b for a, b in rows) for at in range(size)])
        assert whole.tally(name).metrics() == oracle.close_to(
            oracle.metrics(counts[inside], levels[inside], 1)
        )
    assert whole.tally(unselected=True).metrics() == oracle.close_to(oracle.metrics(counts, levels, 1))


@pytest.mark.parametrize("pieces", [1, 5, 400])
def test_a_stretch_knows_its_contig_strand_and_bases(tmp_path, pieces):
    class Sites(list):
        def add(self, stretch):
            self += [(stretch.contig, stretch.strand, base) for base in stretch.bases()]
            assert stretch.scores.tolist() == list(range(stretch.start, len(self)))

    sites, template = Sites(), api.load_template(write_challenge(tmp_path))
    scan(np.array_split(np.arange(LENGTH), pieces), Mask.everything(LENGTH), [sites], template)
    assert sites == [
        (c, strand, at) for strand in (0, 1) for c, start, end in ROWS for at in range(start, end)
    ]


def test_a_new_breakdown_is_one_small_class(monkeypatch):
    class ByEnd(Breakdown):
        by = "end"

        def groups(self):
            return {"first": self.truth.template.on_both_strands([[0, 9000]])}

    monkeypatch.setattr(scorer, "BREAKDOWNS", [*scorer.BREAKDOWNS, ByEnd])
    toy, entry = Challenge.at(TEST_DATA / "toyFly"), TEST_DATA / "entries/noisy-net/toyFly.txt.gz"
    groups = api.compare({"entry": entry}, toy.folder, phase="whole").results["entry"].groups
    (group,) = (group for group in groups if group.by == "end")
    counts, scores = (
        naive.read_vector(f).reshape(2, -1)[:, :9000].ravel() for f in (toy.counts_file("test"), entry)
    )
    assert (group.name, group.metrics) == ("first", oracle.close_to(oracle.metrics(counts, scores)))
