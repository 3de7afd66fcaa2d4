"""Any number of cores gives the same bytes."""

import os

import numpy as np
import pytest

from challenge import naive
from epic_bench import api
from epic_bench.evaluation import vectors
from epic_bench.scoring import cores
from epic_bench.storage import outputs
from epic_bench.vectors import binary, submission
from places import TEST_DATA

TOY = TEST_DATA / "toyFly"
COUNTS = api.load_counts(TOY)
SCORES = np.random.default_rng(0).normal(size=COUNTS.length).astype(np.float32)


@pytest.fixture(autouse=True)
def small_shares(monkeypatch):
    monkeypatch.setattr(binary, "CHUNK_VALUES", 10_000)
    monkeypatch.setattr(vectors, "SMALLEST_BATCH_BYTES", 1000)
    for module in (outputs, submission):
        monkeypatch.setattr(module, "GZIP_BLOCK_BYTES", 1 << 16)


def test_one_core_and_five(tmp_path, monkeypatch):
    outcomes = []
    monkeypatch.setattr(cores, "OWN_CGROUPS", tmp_path / "absent")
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


@pytest.mark.parametrize(
    ("limits", "count"),
    [
        ({"job/step": "max 100000"}, 64),
        ({"job/step": "max 100000", "job": "250000 100000", "other": "100000 100000"}, 3),
        ({".": "50000 100000"}, 1),  # A container sees its own group as the root.
        ({"job/step": "9900000 100000"}, 64),
    ],
    ids=["no quota", "a quota above", "a container's quota", "more than the machine has"],
)
def test_the_lowest_quota_above_the_process_limits_its_cores(tmp_path, monkeypatch, limits, count):
    for group, limit in limits.items():
        (tmp_path / group).mkdir(parents=True, exist_ok=True)
        (tmp_path / group / "cpu.max").write_text(limit + "\n")
    (tmp_path / "cgroup").write_text("1:name=systemd:/other\n0::/job/step\n")
    monkeypatch.setattr(cores, "OWN_CGROUPS", tmp_path / "cgroup")
    monkeypatch.setattr(cores, "CGROUP_ROOT", tmp_path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: range(64), raising=False)
    assert cores.core_count() == count
    assert cores.thread_count() == min(count, 8)
