"""Mocks with the habits of published Predictors."""

import json
from pathlib import Path

import numpy as np
import pytest

import mock_predictor as steps
from epic_bench.game.client import connection
from mock_predictor import JSON, MockPredictor
from prediction.predicting import (
    REACH,
    expected_values,
    five_decimals,
    invoke,
    lines,
    lopsided,
    write_challenge,
)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(connection, "_FIRST_BACKOFF_SECONDS", 0)
    monkeypatch.chdir(tmp_path)
    write_challenge(Path("challenge"))


def predict(mock, *options, status=0):
    with mock:
        return invoke(
            "predict",
            "--url",
            mock.url,
            "--challenge",
            "challenge",
            "--output",
            "x.txt.gz",
            *options,
            status=status,
        )


def test_enformer_offers_msgpack_and_reads_json_alone(caplog):
    def enformer(call):
        (steps.answer if call.headers["Content-Type"] == JSON else steps.status(400, "not JSON"))(call)

    predict(mock := MockPredictor(lopsided, then=enformer))
    assert lines(Path("x.txt.gz")) == five_decimals(expected_values())
    assert [headers["Content-Type"] for headers in mock.headers].count("application/msgpack") == 1
    assert "so JSON is sent" in caplog.text


def test_bins_that_move_with_the_length_are_placed_by_their_trim_and_do_not_look_like_missing_context(caplog):
    def centred(call):
        reply = call.mock.proper_reply(call.message)
        (task,) = reply["prediction_tasks"]
        task["trim_upstream"] = {key: -len(text) // 2 % 8 for key, text in call.message["sequences"].items()}
        for key, text in call.message["sequences"].items():
            bins = (np.arange(len(text)) + task["trim_upstream"][key]) // 8
            task["predictions"][key] = np.bincount(bins, [base in "ACGT" for base in text]) / np.bincount(
                bins
            )
        call.send_message(reply)

    predict(MockPredictor(bin_size=8, then=centred), "--raw-output", "x.npy")
    is_known = expected_values(lambda text: [float(base != "N") for base in text])
    assert np.load("x.npy")[is_known == 0].max() <= 7 / 8
    assert "raise --context" not in caplog.text


@pytest.mark.parametrize(("context", "agree"), [(0, False), (REACH - 1, False), (REACH, True)])
def test_too_little_context_is_named_and_recorded(caplog, context, agree):
    predict(MockPredictor(lopsided), "--context", context, "--window", 400)
    record = json.loads(Path("x.prediction.json").read_bytes())
    assert (record["window"], record["context"], record["framings_agree"]) == (400, context, agree)
    assert caplog.text.count("raise --context") == (not agree)


def test_the_default_context_is_widened_for_a_model_that_looks_further(caplog):
    def far(sequence):
        return (
            np.cumsum(is_g := [base == "G" for base in sequence]) - np.cumsum([0] * 9000 + is_g)[: len(is_g)]
        )

    predict(MockPredictor(far))
    record = json.loads(Path("x.prediction.json").read_bytes())
    assert (record["context"], record["framings_agree"]) == (20_000, True)
    assert "--context" not in caplog.text


def test_another_predictor_that_takes_over_the_address_is_noticed():
    def renamed(call):
        call.send_message(call.mock.proper_reply(call.message) | {"predictor_name": "other"})

    mock = MockPredictor(script=[None] * 3, then=renamed)
    assert "'other' answered in place of 'mock_dev'" in predict(mock, status=1)


@pytest.mark.parametrize(
    ("refusal", "option"),
    [
        (steps.status(422, "Species musca_ficta is not supported"), "change --species (now 'musca_ficta')."),
        (steps.failed_task("No cell type matches 'wing'"), "change --cell-type (now 'wing')."),
        (steps.status(422, "The type must be accessibility"), "change --task-type (now 'expression_pol2')."),
        (steps.status(400, "No"), "--species (now 'musca_ficta') or --cell-type (now 'wing') or --task-type"),
    ],
)
def test_a_refusal_says_which_option_to_change(refusal, option):
    assert option in predict(MockPredictor(then=refusal), status=1)


def test_the_species_can_be_set():
    predict(mock := MockPredictor(), "--species", "homo_sapiens")
    assert {request["prediction_tasks"][0]["species"] for request in mock.requests} == {"homo_sapiens"}


def test_evo2_runs_out_of_memory_on_a_long_sequence():
    def evo2(call):
        is_long = max(map(len, call.message["sequences"].values())) > 400
        (steps.status(500, "CUDA out of memory") if is_long else steps.answer)(call)

    assert "try a smaller --window" in predict(MockPredictor(then=evo2), status=1)
    predict(MockPredictor(lopsided, then=evo2), "--window", 300, "--context", 50)
    assert lines(Path("x.txt.gz")) == five_decimals(expected_values())
