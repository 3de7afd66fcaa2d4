import logging

import pytest


@pytest.fixture(autouse=True)
def task_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # A task is the whole of its process, so it does not take its log handler back.
    monkeypatch.setattr(logging.getLogger("epic_bench"), "handlers", [])
    limits = {"STARTUP_TIMEOUT": 60, "REQUEST_TIMEOUT": 60, "MODEL_GB": 1, "MODEL_CPUS": 1}
    for name, value in limits.items():
        monkeypatch.setenv(f"EPIC_BENCH_{name}", str(value))
