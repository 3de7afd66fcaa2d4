"""Exchanges recorded from GAME's own Predictors, replayed against our server and our client."""

import json

import msgpack
import pytest

from epic_bench.errors import PredictorError
from epic_bench.game.client.reply import read_task
from epic_bench.game.server.app import create_app
from epic_bench.game.server.settings import ServerSettings
from epic_bench.models.served import random_predictor
from mock_predictor import JSON, raw

TRACKS = [
    "test-track-json",
    "test-track-msgpack",
    "test-track-ranges",
    "test-track-flanks",
    "test-track-extra-keys",
    "cpg-track-json",
    "cpg-track-msgpack",
    "cpg-track-ranges",
    "cpg-track-flanks",
]
REFUSALS = [
    "test-range-end-equals-length",
    "test-422-iupac",
    "test-400-missing-key",
    "test-400-unknown-type",
    "test-400-charset",
    "test-400-range-ids",
    "test-500-short-range",
    "cpg-range-end-equals-length",
    "cpg-422-iupac",
    "cpg-400-missing-key",
]
# The old CpG Predictor disagrees with the Test Predictor on the first; the second is a crash on bad input.
OUR_STATUS = {"cpg-range-end-equals-length": 422, "test-500-short-range": 400}


def parse(body, media_type):
    return json.loads(body) if media_type == JSON else msgpack.unpackb(body)


def recorded_reply(exchange):
    return parse(exchange["response_body"], exchange["response_content_type"])


def recorded_request(exchange):
    return parse(exchange["request_body"], exchange["request_headers"]["Content-Type"].split(";")[0])


def ask_our_server(exchange):
    """Our server's response to a recorded request."""
    client = create_app(random_predictor(1), ServerSettings()).test_client()
    return client.open(
        exchange["path"],
        method=exchange["method"],
        headers=exchange["request_headers"],
        data=exchange["request_body"],
    )


def replay(exchange):
    """A mock's step that sends a recorded response."""
    return raw(exchange["response_body"], exchange["response_content_type"], exchange["status"])


def track_lengths(task):
    return {key: len(track) for key, track in task["predictions"].items()}


@pytest.mark.parametrize("name", TRACKS)
def test_server_replies_with_the_recorded_layout(recordings, name):
    response = ask_our_server(recordings[name])
    theirs = recorded_reply(recordings[name])
    assert response.status_code == 200
    assert response.content_type == recordings[name]["response_content_type"]
    ours = parse(response.data, response.content_type)
    assert ours.keys() == theirs.keys()
    (our_task,) = ours["prediction_tasks"]
    (their_task,) = theirs["prediction_tasks"]
    assert our_task.keys() == their_task.keys()
    assert track_lengths(our_task) == track_lengths(their_task)
    for key in their_task:
        if key.endswith("_requested") or key in ("name", "scale_prediction_actual"):
            assert our_task[key] == their_task[key]


@pytest.mark.parametrize("name", REFUSALS)
def test_server_refuses_what_was_refused(recordings, name):
    response = ask_our_server(recordings[name])
    assert response.status_code == OUR_STATUS.get(name, recordings[name]["status"])
    assert response.content_type == JSON
    if name not in OUR_STATUS:
        assert response.json["error"][0].keys() == recorded_reply(recordings[name])["error"][0].keys()


@pytest.mark.parametrize("name", ["test-formats", "cpg-formats", "test-formats-msgpack"])
def test_server_offers_at_least_the_recorded_formats(recordings, name):
    response = ask_our_server(recordings[name])
    theirs = recorded_reply(recordings[name])
    ours = parse(response.data, recordings[name]["response_content_type"])
    assert ours.keys() == theirs.keys()
    for key in theirs.keys() - {"predictor_name"}:
        assert set(ours[key]) >= set(theirs[key])


@pytest.mark.parametrize("name", [*TRACKS, "test-track-accept-numpy"])
def test_client_reads_recorded_tracks(recordings, mock, connect, name):
    (task,) = recorded_reply(recordings[name])["prediction_tasks"]
    server = mock(then=replay(recordings[name]))
    reply = connect(server.url).predict(recorded_request(recordings[name]))
    read = read_task(reply, "tss")
    tracks = {key: read.track(key, length).tolist() for key, length in track_lengths(task).items()}
    assert tracks == task["predictions"]


@pytest.mark.parametrize("name", REFUSALS)
def test_client_passes_on_recorded_words(recordings, mock, connect, name):
    (words,) = recorded_reply(recordings[name])["error"][0].values()
    server = mock(then=replay(recordings[name]))
    with pytest.raises(PredictorError) as caught:
        connect(server.url).predict(recorded_request(recordings[name]))
    assert words.rstrip(".") in str(caught.value)


@pytest.mark.parametrize(
    ("server", "name"), [("test", "test_predictor_deBoer_dev"), ("cpg", "CpG Predictor")]
)
def test_client_takes_recorded_formats_and_help(recordings, mock, connect, server, name):
    pages = {f"/{page}": replay(recordings[f"{server}-{page}"]) for page in ("formats", "help")}
    client = connect(mock(pages=pages).url)
    assert client.name == name
    assert client.reply_format == "application/msgpack"
    assert client.help() == recorded_reply(recordings[f"{server}-help"])


def test_client_gives_up_at_once_on_a_web_page(recordings, mock, connect):
    with pytest.raises(PredictorError, match=r"HTTP 404.*address of a GAME Predictor"):
        connect(mock(pages={"/formats": replay(recordings["test-404"])}).url)
