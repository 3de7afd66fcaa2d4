"""Any number of cores gives the same bytes."""

import os

import numpy as np
import pytest

from challenge import naive
from epic_bench import api
from epic_bench.evaluation import vectors
from epic_bench.formats import binary, streams, submission
from epic_bench.scoring import cores
from places import TEST_DATA

TOY = TEST_DATA / "toyFly"
COUNTS = api.load_counts(TOY)
SCORES = np.random.default_rng(0).normal(size=COUNTS.length).astype(np.float32)


@pytest.fixture(autouse=True)
def small_shares(monkeypatch):
    monkeypatch.setattr(binary, "CHUNK_VALUES", 10_000)
    monkeypatch.setattr(vectors, "SMALLEST_BATCH_BYTES", 1000)
    for module in (streams, submission):
        monkeypatch.setattr(module, "GZIP_BLOCK_BYTES", 1 << 16)


def test_one_core_and_five(tmp_path, monkeypatch):
    outcomes = []
    for count in (1, 5):
        monkeypatch.setattr(os, "sched_getaffinity", lambda pid, count=count: range(count), raising=False)
        assert cores.thread_count() == count
        folder = tmp_path / str(count)
        api.convert(SCORES, TOY, folder / "ranked.txt.gz", rank_power=0.5)
        api.convert(SCORES, TOY, folder / "raw.txt.gz", raw=True)
        api.convert(SCORES, TOY, folder / "track.bed.gz")
        swept = api.sweep(SCORES, TOY, [0.3, 0.5], breakdown=False).maps
        results = {alpha: (each.metrics, each.replicates) for alpha, each in swept.items()}
        outcomes.append((naive.snapshot(folder), api.score(COUNTS, SCORES), results))
    assert outcomes[0] == outcomes[1]
