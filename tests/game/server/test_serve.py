"""The Predictor as a process."""

import http.client
import json
import os
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests

from epic_bench.errors import PredictorError
from game.asking import track, track_request
from places import ROOT

AUTHORS_SCRIPT = """
import sys, tempfile, time
from epic_bench import api

def is_g(sequence):
    if sequence == "N":
        print("busy", file=sys.stderr, flush=True)
        time.sleep(600)
    return [base == "G" for base in sequence]

tempfile.tempdir = "no such folder"
api.serve(is_g, "127.0.0.1", 0, name="g_finder")
"""


def test_formats_and_processes_agree_given_a_seed(seeded_predictor, launch, connect):
    settings = {"EPIC_BENCH_SEED": "7", "EPIC_BENCH_HALF_OPEN": "1"}
    other = connect(launch("127.0.0.1", "0", env=os.environ | settings).url)
    expected = track(other, "ACGTN" * 20)
    assert len(set(expected)) == 100
    for name in ("json", "msgpack", "msgpack-numpy"):
        assert track(connect(seeded_predictor.url, formats=[name]), "ACGTN" * 20) == expected
    reply = other.predict(track_request({"w": "ACGTN" * 20}) | {"prediction_ranges": {"w": [4, 10]}})
    assert reply["prediction_tasks"][0]["predictions"]["w"].tolist() == expected[4:10]
    assert other.name == "epic_bench_test_predictor_dev"
    assert other.help()["game_schema_version"] == "1.0"


def test_an_oversized_body_gets_json(seeded_predictor):
    response = requests.post(seeded_predictor.url + "/predict", json={"sequences": {"w": "A" * 200_000}})
    assert response.status_code == 400
    assert "limit of 100,000 bytes" in response.json()["error"][0]["bad_prediction_request"]


@pytest.mark.parametrize(
    ("length", "words"), [(10**10, "limit of 100,000 bytes"), ("many", "Content-Length")]
)
def test_what_waitress_itself_refuses_gets_json(seeded_predictor, length, words):
    connection = http.client.HTTPConnection(seeded_predictor.url.removeprefix("http://"))
    connection.request("POST", "/predict", headers={"Content-Length": length})
    with connection.getresponse() as response:
        assert response.status == 400
        assert response.headers["Content-Type"] == "application/json"
        assert words in json.load(response)["error"][0]["bad_prediction_request"]


def test_a_scale_is_checked_with_no_network_too(cli):
    assert "scale must be log or linear" in cli("serve", "--set", "scale=x", "127.0.0.1", 0, status=1).stderr


def test_a_port_in_use_is_named(seeded_predictor, cli):
    port = seeded_predictor.url.rpartition(":")[2]
    assert f"cannot listen on 127.0.0.1 port {port}" in cli("serve", "127.0.0.1", port, status=1).stderr


def test_a_function_is_served_without_temporary_files_and_ends_on_term_while_busy(launch, connect):
    process = launch(program=["-c", AUTHORS_SCRIPT], cwd=ROOT / "bin")
    client = connect(process.url, retries=0)
    assert client.name == "g_finder_dev"
    assert track(client, "ag" * 400_000) == [0, 1] * 400_000
    with ThreadPoolExecutor(1) as pool:
        pending = pool.submit(track, client, "N")
        assert process.stderr.readline() == "busy\n"
        process.terminate()
        assert process.wait(30) == 0
        assert isinstance(pending.exception(), PredictorError)
