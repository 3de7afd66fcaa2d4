"""Whose fault it is when a model's task fails, and what the task says of it."""

import json
import resource
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from onnx.helper import make_node

import mock_predictor as steps
from mock_predictor import MockPredictor
from models.networks import save, save_convolution, save_endless
from places import ROOT, TEST_DATA
from tasks.staging import perform, stage

ENTRY = {"participant": "me", "challenge_id": "toyFly", "prediction": {}}
MODEL = Path("model.onnx")


@pytest.fixture(autouse=True)
def staged(task_folder):
    stage(TEST_DATA / "toyFly")
    Path("predictor.log").write_bytes(b"first words\n" + b"loading\n" * 10**4 + b"\x1b[31m\xfflast words\n")


@pytest.fixture
def silent_url():
    """A port that is ours, and on which nothing listens."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{reserved.getsockname()[1]}"


def asked(url, kind="validation.Probe", **fields):
    Path("predictor.url").write_text(f"{url}\n")
    return perform(kind, **ENTRY, **fields)


def test_a_refused_probe_is_corrupted_and_shows_the_end_of_the_log():
    with MockPredictor(then=steps.failed_task("No such cell type")) as mock:
        outcome = asked(mock.url)
    (reason,) = outcome["errors"]
    assert (outcome["status"], outcome["participant"], outcome["retry"]) == ("corrupted", "me", True)
    assert "change --cell_type" in reason
    assert reason.endswith("last words")
    assert "first words" not in reason
    assert "\x1b" not in reason


def test_a_shard_that_fails_is_only_interrupted():
    with MockPredictor(script=[None], then=steps.status(422, "no room")) as mock:
        outcome = asked(mock.url, "metrics.Predict", shard=0, shards=1)
    assert (outcome["status"], "no room" in outcome["errors"][0]) == ("interrupted", True)


def test_nothing_is_known_against_a_predictor_that_cannot_be_reached(monkeypatch, silent_url):
    monkeypatch.setenv("EPIC_BENCH_STARTUP_TIMEOUT", "0.1")
    assert asked(silent_url)["status"] == "interrupted"


def test_a_predictor_that_has_exited_is_not_waited_for(silent_url):
    Path("predictor.exit").write_text("2\n")
    outcome = asked(silent_url)
    assert (outcome["status"], "exit status 2" in outcome["errors"][0]) == ("corrupted", True)


def test_a_predictor_that_was_killed_has_its_task_tried_again(silent_url):
    Path("predictor.exit").write_text("137\n")
    asked(silent_url, status=137)
    assert not Path("outcome.json").exists()


def probed_in_a_process(**options):
    Path("task.json").write_text(json.dumps(ENTRY))
    command = [sys.executable, ROOT / "bin/epic-bench", "step", "validation.Probe", "task.json"]
    subprocess.run(command, check=True, timeout=300, **options)
    return json.loads(Path("outcome.json").read_bytes())


def save_greedy(path):
    nodes = [make_node("Expand", ["x", "shape"], ["big"]), make_node("ReduceMax", ["big"], ["y"], axes=[0])]
    return save(path, nodes, [1, 100], {"shape": np.array([5_000_000, 100])})


@pytest.mark.parametrize(
    ("write", "seconds", "reason"),
    [(save_endless, "1", "did not finish in time"), (save_greedy, "60", "The limit is 1 GB of memory")],
)
def test_a_network_runs_under_limits(monkeypatch, write, seconds, reason):
    monkeypatch.setenv("EPIC_BENCH_STARTUP_TIMEOUT", seconds)
    write(MODEL)
    outcome = probed_in_a_process()
    assert (outcome["status"], reason in outcome["errors"][0]) == ("corrupted", True)


def test_a_limit_that_cannot_be_set_is_no_entrys_fault(monkeypatch):
    monkeypatch.setenv("EPIC_BENCH_MODEL_GB", "4")
    save_convolution(MODEL)
    outcome = probed_in_a_process(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31)))
    assert "allows a task 2 GB of memory" in outcome["errors"][0]
    assert (outcome["status"], outcome.get("participant")) == ("interrupted", None)
