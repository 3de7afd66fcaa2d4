"""Each failure of a Predictor gets a message that says what happened, where, and by whose fault."""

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
PREDICT = ["predict", "--challenge", "challenge", "--output", "out/tiny.txt.gz"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(client, "_FIRST_BACKOFF_SECONDS", 0)
    monkeypatch.chdir(tmp_path)
    write_challenge(Path("challenge"))


@pytest.fixture
def silent_url():
    """A port that is ours, and on which nothing listens."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{reserved.getsockname()[1]}"


def failure(url, *options):
    """The message of a command that must fail, and leave no result."""
    message = invoke(*PREDICT, "--url", url, *options, status=1)
    assert not list(Path().glob("*.json"))
    assert not list(Path().glob("out/tiny*"))
    return message


def midway(fault):
    """The fault comes at the second of the three contigs."""

    def step(call):
        is_due = any(key.startswith("chr1") for key in call.message["sequences"])
        if is_due:
            fault(call)
        else:
            steps.answer(call)

    return MockPredictor(then=step)


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_is_named_with_its_place_and_its_owner(name):
    fault, words, attempts = FAULTS[name]
    with midway(fault) as mock:
        message = failure(mock.url)
    assert words in message
    assert BLAME in message
    most_repeats = max(mock.requests.count(request) for request in mock.requests)
    assert most_repeats == attempts
    assert "At chr1:" in message


def test_a_predictor_that_hangs():
    with MockPredictor(then=steps.hang) as mock:
        message = failure(mock.url, "--request-timeout", 0.1)
    assert f"did not answer /predict within 0.1 s. {BLAME}" in message


def test_a_predictor_that_dies():
    with midway(steps.die) as mock:
        message = failure(mock.url)
    assert BLAME in message
    assert "gave up after attempt 4" in message


def test_a_predictor_that_never_listens(silent_url):
    message = failure(silent_url, "--startup-timeout", 0.1)
    assert "was not ready within 0.1 s" in message
    assert BLAME in message


def test_a_long_wait_is_explained(monkeypatch, caplog):
    monkeypatch.setattr(client, "_SILENT_STARTUP_SECONDS", 0)
    loading = [steps.status(503, "loading"), steps.status(503, "loading"), steps.raw(b"{}")]
    with MockPredictor(pages={"/formats": lambda call: loading.pop(0)(call)}) as mock:
        invoke(*PREDICT, "--url", mock.url)
    (warning,) = (message for message in caplog.messages if "ready" in message)
    assert warning.endswith("HTTP 503: loading. Waiting up to 30 s.")


@pytest.mark.parametrize(
    "refusal",
    [
        pytest.param(steps.status(422, "human only"), id="by its status"),
        pytest.param(steps.failed_task("human only"), id="within a 200"),
        pytest.param(steps.failed_task("human only", listed=True), id="in a list within a 200"),
    ],
)
def test_the_probe_gives_a_refusal_in_the_predictors_words(refusal):
    with MockPredictor(then=refusal) as mock:
        message = failure(mock.url)
    assert "human only" in message
    assert BLAME not in message
    (request,) = mock.requests
    assert sum(map(len, request["sequences"].values())) < 1000


def test_a_scale_that_changes_midway():
    with midway(steps.edited(lambda task: task.update(scale_prediction_actual="log"))) as mock:
        assert "on a linear scale, then on a log one" in failure(mock.url)


def test_passing_faults_leave_no_mark(caplog):
    script = [steps.status(503), None, steps.cut, steps.garbage, None, steps.disconnect]
    with MockPredictor(lopsided, script=script) as mock:
        invoke(*PREDICT, "--url", mock.url)
    assert lines(Path("out/tiny.txt.gz")) == five_decimals(expected_values())
    assert caplog.text.count("trying again") == 4


def test_the_users_slips_are_found_before_the_predictor_is_asked():
    with MockPredictor() as mock:
        assert "Choose one map" in failure(mock.url, "--divide", "--rank-power", 1)
        assert "challenge is a folder" in failure(mock.url, "--output", "challenge")
        Path("challenge/genome/genome.fa.gz").unlink()
        assert "genome.fa.gz is missing" in failure(mock.url)
    assert not mock.requests


def test_term_ends_a_wait_and_leaves_no_submission():
    is_asked = threading.Event()

    def tell_and_hang(call):
        is_asked.set()
        steps.hang(call)

    with midway(tell_and_hang) as mock, started(*PREDICT, "--url", mock.url) as process:
        assert is_asked.wait(120)
        process.terminate()
        assert process.wait(120) == 128 + signal.SIGTERM
    assert not list(Path("out").glob("tiny*"))
