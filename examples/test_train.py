"""A few steps of the example. It needs PyTorch, so CI runs it and `make test` does not."""

import os
import subprocess
import sys

import numpy as np
from torch.utils.data import DataLoader

import oracle
from epic_bench import api
from places import ROOT, TEST_DATA

TOY = TEST_DATA / "toyFly"


def test_the_network_learns_and_its_upload_is_ready(tmp_path):
    command = [sys.executable, ROOT / "examples/train.py", TOY, tmp_path, "--steps", "60"]
    with_own_cache = os.environ | {"XDG_CACHE_HOME": str(tmp_path)}
    printed = subprocess.check_output(command, text=True, env=with_own_cache)
    counts = oracle.read_vector(TOY / "ground_truth/csRNA-test.txt.gz")
    prauc = oracle.metrics(counts, oracle.read_vector(tmp_path / "toyFly.txt.gz"))["prauc"]
    prauc_by_chance = np.mean(counts > 0)
    assert prauc > 1.5 * prauc_by_chance
    assert f"{prauc:.4f}" in printed
    assert "is ready for upload" in printed


def test_a_data_loaders_workers_give_the_same_windows(tmp_path):
    windows = api.Windows(TOY, "train", 2114, 1000, jitter=9, reverse_complement=True, cache=tmp_path)
    (batch,) = DataLoader(windows, len(windows), num_workers=1, multiprocessing_context="spawn")
    for part, loaded in enumerate(batch):
        assert np.array_equal(loaded, [window[part] for window in windows])
    assert len(batch) == len(windows[0])
