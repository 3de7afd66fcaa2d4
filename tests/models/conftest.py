from pathlib import Path

import pytest

from prediction.predicting import write_challenge


@pytest.fixture(autouse=True)
def tiny_challenge(tmp_path, monkeypatch):
    """Each test runs in a folder of its own, which holds the challenge `tiny`."""
    monkeypatch.chdir(tmp_path)
    write_challenge(Path("tiny"))
