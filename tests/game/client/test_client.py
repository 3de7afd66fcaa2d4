"""The client agrees on formats, retries what may pass, and bounds every wait and every reply."""

import gzip
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import mock_predictor as steps
from epic_bench.errors import InputError, PredictorError
from game.asking import track
from mock_predictor import JSON, MSGPACK, MSGPACK_NUMPY

VALUES_OF_ACGT = [0.1, 0.2, 0.4, 0.8]
# Each fault that is worth another attempt, by the words of its message.
PASSING_FAULTS = {
    "no complete reply": steps.disconnect,
    "no complete reply.*more expected": steps.cut,
    "not valid application/msgpack": steps.garbage,
    "not valid application/json": steps.raw(b""),
    "HTTP 500: CUDA out of memory": steps.status(500, "CUDA out of memory"),
    "HTTP 502: <p>Bad Gateway": steps.raw(b"<p>Bad Gateway", "text/html", 502),
}


@pytest.fixture
def silent_url():
    """A port that is ours, and on which nothing listens."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{reserved.getsockname()[1]}"


@pytest.mark.parametrize(
    ("offered", "allowed", "sent", "asked"),
    [
        pytest.param([JSON, MSGPACK, MSGPACK_NUMPY], None, MSGPACK, MSGPACK_NUMPY, id="all offered"),
        pytest.param([JSON, MSGPACK], None, MSGPACK, MSGPACK, id="no arrays"),
        pytest.param([], None, JSON, JSON, id="none offered"),
        pytest.param(
            [JSON, MSGPACK, MSGPACK_NUMPY], ["json", "msgpack"], MSGPACK, MSGPACK, id="arrays not allowed"
        ),
        pytest.param([MSGPACK], ["json"], JSON, JSON, id="only JSON allowed"),
    ],
)
def test_the_fastest_common_format_is_used(mock, connect, caplog, offered, allowed, sent, asked):
    server = mock(formats=offered)
    assert track(connect(server.url, formats=allowed)) == VALUES_OF_ACGT
    assert server.headers[0]["Content-Type"] == sent
    assert server.headers[0]["Accept"] == asked
    assert not caplog.messages


def test_a_reply_in_another_format_is_read(mock, connect):
    server = mock()
    client = connect(server.url)
    server.formats = [JSON]
    assert track(client) == VALUES_OF_ACGT
    assert track(client) == VALUES_OF_ACGT


def test_a_compressed_reply_is_read(mock, connect):
    def compressed(call):
        call.send_bytes(gzip.compress(call.proper_body()), MSGPACK, headers={"Content-Encoding": "gzip"})

    assert track(connect(mock(then=compressed).url)) == VALUES_OF_ACGT


@pytest.mark.parametrize("words", PASSING_FAULTS)
def test_a_passing_fault_is_retried_a_bounded_number_of_times(mock, connect, words):
    fault = PASSING_FAULTS[words]
    server = mock(script=[fault, fault, None], then=fault)
    client = connect(server.url, retries=2)
    assert track(client) == VALUES_OF_ACGT
    with pytest.raises(PredictorError, match=f"{words}.*The fault is the Predictor's"):
        track(client)
    assert len(server.requests) == 6


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        pytest.param(
            steps.status(400, "no tracks here"), "HTTP 400: no tracks here.*refused the request", id="400"
        ),
        pytest.param(steps.status(422, "human only"), "HTTP 422: human only.*refused the request", id="422"),
        pytest.param(steps.endless, "too large", id="endless reply"),
        pytest.param(steps.endless_redirect, "too large", id="endless redirect"),
        pytest.param(steps.gzip_bomb, "too large", id="gzip bomb"),
    ],
)
def test_a_lasting_fault_is_not_retried(mock, connect, fault, words):
    server = mock(then=fault)
    with pytest.raises(PredictorError, match=words):
        track(connect(server.url))
    assert len(server.requests) == 1


@pytest.mark.parametrize("fault", [steps.hang, steps.drip, steps.drip_headers])
def test_no_reply_outlasts_the_deadline(mock, connect, fault):
    with pytest.raises(PredictorError, match=r"did not answer /predict within 0\.2 s"):
        track(connect(mock(then=fault).url, request_timeout=0.2))


def test_a_predictor_that_dies_is_not_asked_again(mock, connect):
    server = mock(then=steps.die)
    with pytest.raises(PredictorError, match="it has exited"):
        track(connect(server.url, is_alive=lambda: not server.closing.is_set()))


def test_redirects_and_proxies_are_not_used(mock, connect, monkeypatch):
    elsewhere = mock(name="elsewhere")
    monkeypatch.setenv("http_proxy", elsewhere.url)
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    server = mock(then=steps.raw(b"", code=307, headers={"Location": elsewhere.url + "/predict"}))
    with pytest.raises(PredictorError, match="redirects are not followed"):
        track(connect(server.url))
    assert not elsewhere.requests


def test_a_predictors_words_are_bounded_and_one_line(mock, connect):
    name_that_clears_the_screen = "a\x1b[2J\tb"
    long_words_with_controls = "x\r\n\x1b\u202ey" + "z" * 10**5
    server = mock(name=name_that_clears_the_screen, then=steps.status(422, long_words_with_controls))
    client = connect(server.url)
    with pytest.raises(PredictorError, match="x yzz") as caught:
        track(client)
    assert str(caught.value).isprintable()
    assert len(str(caught.value)) < 1500
    assert client.name == "a [2J b"


def test_the_next_request_is_sent_while_the_last_reply_is_read(mock, connect):
    both_began = threading.Barrier(2, timeout=30)

    def finish_together(call):
        call.send_head(call.reply_format)
        both_began.wait()
        call.wfile.write(call.proper_body())

    client = connect(mock(then=finish_together).url, retries=0)
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(track, [client] * 2, ["AC", "T"])) == [[0.1, 0.2], [0.8]]


def test_connect_waits_while_a_model_loads(mock, connect):
    loading = [steps.disconnect, steps.status(503), steps.raw(b'{"predictor_name": "late"}')]
    client = connect(mock(pages={"/formats": lambda call: loading.pop(0)(call)}).url, retries=0)
    assert client.name == "late"


def test_connect_gives_up(mock, connect, silent_url):
    with pytest.raises(PredictorError, match=r"not ready within 0\.1 s"):
        connect(silent_url, startup_timeout=0.1)
    with pytest.raises(PredictorError, match="exited before it was ready"):
        connect(silent_url, is_alive=lambda: False)
    with pytest.raises(PredictorError, match="does not speak GAME"):
        connect(mock(pages={"/formats": steps.raw(b"<html>", "text/html")}).url, retries=0)


@pytest.mark.parametrize(
    ("page", "expected", "warning"),
    [
        pytest.param(steps.status(500), {}, "without the Predictor's help", id="no help"),
        pytest.param(
            steps.raw(b'{"game_schema_version": "2.0"}'),
            {"game_schema_version": "2.0"},
            "schema 2.0",
            id="another schema",
        ),
    ],
)
def test_odd_help_is_only_a_warning(mock, connect, caplog, page, expected, warning):
    assert connect(mock(pages={"/help": page}).url).help() == expected
    assert warning in caplog.text


@pytest.mark.parametrize("url", ["127.0.0.1:5000", "file:///model.sif", "http://127.0.0.1:port"])
def test_a_malformed_url_is_the_users_fault(connect, url):
    with pytest.raises(InputError, match="URL"):
        connect(url)
