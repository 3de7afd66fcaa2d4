"""Whose fault it is when a model's task fails, and what the task says of it."""

import json
import resource
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx.helper import make_node

import mock_predictor as steps
from mock_predictor import MockPredictor
from models.networks import save, save_convolution, save_endless
from places import ROOT, TEST_DATA
from tasks.staging import perform, stage

ENTRY = {"participant": "me", "challenge_id": "toyFly", "prediction": {}}
MODEL = Path("model.onnx")
# It ends with a terminal's escape for red, and a byte that is no UTF-8.
LONG_LOG = b"first words\n" + b"loading\n" * 10**4 + b"\x1b[31m\xfflast words\n"


@pytest.fixture(autouse=True)
def staged(task_folder):
    stage(TEST_DATA / "toyFly")
    Path("predictor.log").write_bytes(LONG_LOG)


@pytest.fixture
def silent_url():
    """A port that is ours, and on which nothing listens."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{reserved.getsockname()[1]}"


def asked(url, task="checking.Probe", model=None, **fields):
    """The outcome of a task whose Predictor is at this URL."""
    Path("predictor.url").write_text(f"{url}\n")
    return perform(task, **ENTRY, model=model or {"kind": "url"}, **fields)


def test_a_refused_probe_is_corrupted_and_shows_the_end_of_the_log():
    with MockPredictor(then=steps.failed_task("No such cell type")) as mock:
        outcome = asked(mock.url)
    (reason,) = outcome["errors"]
    assert outcome["status"] == "corrupted"
    assert outcome["participant"] == "me"
    assert outcome["retry"]
    assert "--cell_type" in reason
    assert reason.endswith("last words")
    assert "first words" not in reason
    assert "\x1b" not in reason


def test_a_shard_that_fails_is_only_interrupted():
    with MockPredictor(script=[None], then=steps.status(422, "no room")) as mock:
        outcome = asked(mock.url, "metrics.Predict", shard=0, shards=1)
    assert outcome["status"] == "interrupted"
    assert "no room" in outcome["errors"][0]


def test_an_image_that_was_replaced_since_the_run_began_is_not_asked():
    Path("predictor.version").write_text("2048 1700000999\n")
    as_planned = {"kind": "sif", "source": "/models/net.sif", "version": "1024 1700000000"}
    with MockPredictor() as mock:
        outcome = asked(mock.url, "metrics.Predict", as_planned, shard=1, shards=2)
    assert outcome["status"] == "interrupted"
    assert outcome["errors"][0].startswith("net.sif changed during the run.")
    assert not mock.requests


def test_nothing_is_known_against_a_predictor_that_cannot_be_reached(monkeypatch, silent_url):
    monkeypatch.setenv("EPIC_BENCH_STARTUP_TIMEOUT", "0.1")
    assert asked(silent_url)["status"] == "interrupted"


def test_a_predictor_that_has_exited_is_not_waited_for(silent_url):
    Path("predictor.exit").write_text("2\n")
    outcome = asked(silent_url)
    assert outcome["status"] == "corrupted"
    assert "exit status 2" in outcome["errors"][0]


def test_a_predictor_that_was_killed_has_its_task_tried_again(silent_url):
    Path("predictor.exit").write_text("137\n")
    asked(silent_url, status=137)
    assert not Path("outcome.json").exists()


def probed_in_a_process(**options):
    """The outcome of probing the staged network. The probe forks, which a test's own process should not."""
    Path("task.json").write_text(json.dumps(ENTRY | {"model": {"kind": "onnx"}}))
    command = [sys.executable, ROOT / "bin/epic-bench", "step", "checking.Probe", "task.json"]
    subprocess.run(command, check=True, timeout=300, **options)
    return json.loads(Path("outcome.json").read_bytes())


def save_greedy(path):
    """A network that needs 2 GB for an intermediate array."""
    nodes = [make_node("Expand", ["x", "shape"], ["big"]), make_node("ReduceMax", ["big"], ["y"], axes=[0])]
    return save(path, nodes, [1, 100], {"shape": np.array([5_000_000, 100])})


@pytest.mark.parametrize(
    ("write", "seconds", "reason"),
    [
        pytest.param(save_endless, "1", "did not finish in time", id="time"),
        pytest.param(save_greedy, "60", "The limit is 1 GB of memory", id="memory"),
    ],
)
def test_a_network_runs_under_limits(monkeypatch, write, seconds, reason):
    monkeypatch.setenv("EPIC_BENCH_STARTUP_TIMEOUT", seconds)
    write(MODEL)
    outcome = probed_in_a_process()
    assert outcome["status"] == "corrupted"
    assert reason in outcome["errors"][0]


def test_a_limit_that_cannot_be_set_is_no_entrys_fault(monkeypatch):
    monkeypatch.setenv("EPIC_BENCH_MODEL_GB", "4")
    save_convolution(MODEL)
    two_gigabytes = 2 * 2**30

    def set_limit():
        resource.setrlimit(resource.RLIMIT_DATA, (two_gigabytes, two_gigabytes))

    outcome = probed_in_a_process(preexec_fn=set_limit)
    assert "allows a task 2 GB of memory" in outcome["errors"][0]
    assert outcome["status"] == "interrupted"
    assert "participant" not in outcome


def test_a_network_that_lacks_its_weights_is_the_entrys_fault_and_stops_no_other():
    weights = Path("model.onnx.data")
    network = onnx.load(save_convolution(MODEL))
    onnx.save(network, MODEL, save_as_external_data=True, location=weights.name, size_threshold=0)
    weights.unlink()
    outcome = probed_in_a_process()
    assert outcome["status"] == "corrupted"
    assert outcome["participant"] == "me"
    assert weights.name in outcome["errors"][0]
