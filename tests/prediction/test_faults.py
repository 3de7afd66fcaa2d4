import json
import signal
import socket
import threading
from pathlib import Path

import numpy as np
import pytest

import mock_predictor as steps
from epic_bench.game.client import connection as client
from mock_predictor import MockPredictor
from prediction.predicting import (
    expected_values,
    five_decimals,
    invoke,
    lines,
    lopsided,
    started,
    write_challenge,
)

BLAME = "The fault is the Predictor's"
# Each fault, its words, and how often the request is sent.
FAULTS = {
    "500": (steps.status(500, "CUDA out of memory"), "HTTP 500: CUDA out of memory", 4),
    "garbage": (steps.garbage, "not valid application/msgpack", 4),
    "endless": (steps.endless, "too large", 1),
    "short": (steps.each_track(lambda values: values[:-1]), "is too short", 1),
    "missing": (steps.edited(lambda task: task["predictions"].popitem()), "is missing", 1),
    "NaN": (steps.each_track(lambda values: values * np.nan), "is not finite", 1),
}
COMMANDS = {
    "predict": ["predict", "--challenge", "challenge", "--output", "out/tiny.txt.gz"],
    "probe": ["step", "probe", "--challenge", "tiny"],
    "shard": ["step", "predict", "--challenge", "tiny", "--shard", 0, "--shards", 1],
}


@pytest.fixture(autouse=True)
def task_folder(tmp_path, monkeypatch):
    """As the workflow leaves it for a task."""
    monkeypatch.setattr(client, "_FIRST_BACKOFF_SECONDS", 0)
    monkeypatch.chdir(tmp_path)
    write_challenge(Path("challenge"))
    Path("predictor.log").write_bytes(b"first words\n" + b"loading\n" * 10**4 + b"\x1b[31m\xfflast words\n")


@pytest.fixture
def silent_url():
    """A port that is ours, and on which nothing listens."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{reserved.getsockname()[1]}"


def failure(command, url, *options):
    """The message of a command that must fail, and leave no result."""
    message = invoke(*COMMANDS[command], "--url", url, *options, status=1)
    assert not [*Path().glob("*.json"), *Path().glob("out/tiny*")]
    if command != "predict":
        assert message.rstrip().endswith("last words")
        assert "first words" not in message
        assert "\x1b" not in message
    return message


def midway(command, fault):
    """Unless the probe is all, the fault comes at the second of the three contigs."""

    def step(call):
        is_due = command == "probe" or any(key.startswith("chr1") for key in call.message["sequences"])
        (fault if is_due else steps.answer)(call)

    return MockPredictor(then=step)


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_is_named_with_its_place_and_its_owner(command, name):
    fault, words, attempts = FAULTS[name]
    with midway(command, fault) as mock:
        message = failure(command, mock.url)
    assert words in message
    assert BLAME in message
    assert max(map(mock.requests.count, mock.requests)) == attempts
    assert ("At chr1:" in message) is (command != "probe")


@pytest.mark.parametrize("command", COMMANDS)
def test_a_predictor_that_hangs(command):
    with MockPredictor(then=steps.hang) as mock:
        message = failure(command, mock.url, "--request-timeout", 0.1)
    assert f"did not answer /predict within 0.1 s. {BLAME}" in message


@pytest.mark.parametrize("command", COMMANDS)
def test_a_predictor_that_dies(command):
    def die(call):
        Path("predictor.exit").write_text("137\n")
        steps.die(call)

    with midway(command, die) as mock:
        message = failure(command, mock.url)
    assert BLAME in message
    assert ("gave up after attempt 4" if command == "predict" else "exit status 137") in message


@pytest.mark.parametrize("command", COMMANDS)
def test_a_predictor_that_never_listens(command, silent_url):
    message = failure(command, silent_url, "--startup-timeout", 0.1)
    assert "was not ready within 0.1 s" in message
    assert BLAME in message


def test_a_long_wait_is_explained(monkeypatch, caplog):
    monkeypatch.setattr(client, "_SILENT_STARTUP_SECONDS", 0)
    loading = [steps.status(503, "loading"), steps.status(503, "loading"), steps.raw(b"{}")]
    with MockPredictor(pages={"/formats": lambda call: loading.pop(0)(call)}) as mock:
        invoke(*COMMANDS["predict"], "--url", mock.url)
    (warning,) = (message for message in caplog.messages if "ready" in message)
    assert warning.endswith("HTTP 503: loading. Waiting up to 30 s.")


def test_a_predictor_that_has_exited_is_not_waited_for(silent_url):
    Path("predictor.exit").write_text("2\n")
    message = failure("probe", silent_url)
    assert "exited before it was ready" in message
    assert "exit status 2" in message


@pytest.mark.parametrize(
    "refusal",
    [
        steps.status(422, "human only"),
        steps.failed_task("human only"),
        steps.failed_task("human only", listed=True),
    ],
)
def test_the_probe_gives_a_refusal_in_the_predictors_words(refusal):
    with MockPredictor(then=refusal) as mock:
        message = failure("probe", mock.url)
    assert "human only" in message
    assert BLAME not in message
    (request,) = mock.requests
    assert sum(map(len, request["sequences"].values())) < 1000


def test_a_probe_that_passes():
    with MockPredictor() as mock:
        invoke(*COMMANDS["probe"], "--url", mock.url)
    check = json.loads(Path("check.json").read_bytes())
    assert (check["errors"], check["source"]["predictor_name"]) == ([], "mock_dev")


def test_a_scale_that_changes_midway():
    with midway("predict", steps.edited(lambda task: task.update(scale_prediction_actual="log"))) as mock:
        assert "on a linear scale, then on a log one" in failure("predict", mock.url)


def test_passing_faults_leave_no_mark(caplog):
    script = [steps.status(503), None, steps.cut, steps.garbage, None, steps.disconnect]
    with MockPredictor(lopsided, script=script) as mock:
        invoke(*COMMANDS["predict"], "--url", mock.url)
    assert lines(Path("out/tiny.txt.gz")) == five_decimals(expected_values())
    assert caplog.text.count("trying again") == 4


def test_the_users_slips_are_found_before_the_predictor_is_asked():
    with MockPredictor() as mock:
        assert "Choose one map" in failure("predict", mock.url, "--divide", "--rank-power", 1)
        assert "challenge is a folder" in failure("predict", mock.url, "--output", "challenge")
        Path("challenge/genome/genome.fa.gz").unlink()
        assert "genome.fa.gz is missing" in failure("predict", mock.url)
    assert not mock.requests


def test_term_ends_a_wait_and_leaves_no_submission():
    is_asked = threading.Event()
    with (
        midway("predict", lambda call: (is_asked.set(), steps.hang(call))) as mock,
        started(*COMMANDS["predict"], "--url", mock.url) as process,
    ):
        assert is_asked.wait(120)
        process.terminate()
        assert process.wait(120) == 128 + signal.SIGTERM
    assert not list(Path("out").glob("tiny*"))
