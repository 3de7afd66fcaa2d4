"""Each test runs in a folder of its own, with the environment that the workflow gives to a task."""

import pytest

LIMITS = {
    "EPIC_BENCH_STARTUP_TIMEOUT": "60",
    "EPIC_BENCH_REQUEST_TIMEOUT": "60",
    "EPIC_BENCH_MODEL_GB": "1",
    "EPIC_BENCH_MODEL_CPUS": "1",
}


@pytest.fixture(autouse=True)
def task_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, value in LIMITS.items():
        monkeypatch.setenv(name, value)
