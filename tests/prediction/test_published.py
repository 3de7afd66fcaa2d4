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

SUBMISSION = Path("x.txt.gz")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(connection, "_FIRST_BACKOFF_SECONDS", 0)
    monkeypatch.chdir(tmp_path)
    write_challenge(Path("challenge"))


def predict(mock, *options, status=0):
    """Runs `predict` against the mock, and returns what it printed."""
    files = ["--challenge", "challenge", "--output", SUBMISSION]
    with mock:
        return invoke("predict", "--url", mock.url, *files, *options, status=status)


def read_record():
    return json.loads(Path("x.prediction.json").read_bytes())


def test_enformer_offers_msgpack_and_reads_json_alone(caplog):
    refuse = steps.status(400, "not JSON")

    def enformer(call):
        if call.headers["Content-Type"] == JSON:
            steps.answer(call)
        else:
            refuse(call)

    mock = MockPredictor(lopsided, then=enformer)
    predict(mock)
    assert lines(SUBMISSION) == five_decimals(expected_values())
    content_types = [headers["Content-Type"] for headers in mock.headers]
    assert content_types.count("application/msgpack") == 1
    assert "so JSON is sent" in caplog.text


def test_bins_that_move_with_the_length_are_placed_by_their_trim_and_do_not_look_like_missing_context(caplog):
    bin_size = 8

    def with_centred_bins(call):
        """Answers with each bin's share of bases that are not N."""
        reply = call.mock.proper_reply(call.message)
        (task,) = reply["prediction_tasks"]
        task["trim_upstream"] = {}
        for key, sequence in call.message["sequences"].items():
            trim = (-len(sequence) // 2) % bin_size
            bins = (np.arange(len(sequence)) + trim) // bin_size
            known_bases = np.bincount(bins, [base in "ACGT" for base in sequence])
            task["trim_upstream"][key] = trim
            task["predictions"][key] = known_bases / np.bincount(bins)
        call.send_message(reply)

    predict(MockPredictor(bin_size=bin_size, then=with_centred_bins), "--raw-output", "x.npy")
    is_n = expected_values(lambda sequence: [float(base == "N") for base in sequence]) == 1
    assert np.load("x.npy")[is_n].max() <= (bin_size - 1) / bin_size
    assert "raise --context" not in caplog.text


@pytest.mark.parametrize(("context", "is_enough"), [(0, False), (REACH - 1, False), (REACH, True)])
def test_too_little_context_is_named_and_recorded(caplog, context, is_enough):
    predict(MockPredictor(lopsided), "--context", context, "--window", 400)
    record = read_record()
    assert record["window"] == 400
    assert record["context"] == context
    assert record["framings_agree"] == is_enough
    assert caplog.text.count("raise --context") == (0 if is_enough else 1)


def test_the_default_context_is_widened_for_a_model_that_looks_further(caplog):
    def gs_in_the_last_9000_bases(sequence):
        is_g = [base == "G" for base in sequence]
        delayed = ([0] * 9000 + is_g)[: len(sequence)]
        return np.cumsum(is_g) - np.cumsum(delayed)

    predict(MockPredictor(gs_in_the_last_9000_bases))
    record = read_record()
    assert record["context"] == 20_000
    assert record["framings_agree"] is True
    assert "--context" not in caplog.text


def test_another_predictor_that_takes_over_the_address_is_noticed():
    def renamed(call):
        call.send_message(call.mock.proper_reply(call.message) | {"predictor_name": "other"})

    three_proper_replies = [None] * 3
    mock = MockPredictor(script=three_proper_replies, then=renamed)
    assert "'other' answered in place of 'mock_dev'" in predict(mock, status=1)


@pytest.mark.parametrize(
    "refusal",
    [
        pytest.param(steps.status(422, "Species musca_ficta is not supported"), id="the species"),
        pytest.param(steps.failed_task("No cell type matches 'wing'"), id="a failed task"),
        pytest.param(steps.status(400, "No"), id="no reason"),
    ],
)
def test_a_refusal_names_the_options_that_could_be_changed(refusal):
    options = (
        "--species (now 'musca_ficta') or --cell-type (now 'wing') or --task-type (now 'expression_pol2')"
    )
    assert f"change {options}." in predict(MockPredictor(then=refusal), status=1)


def test_the_species_can_be_set():
    mock = MockPredictor()
    predict(mock, "--species", "homo_sapiens")
    assert {request["prediction_tasks"][0]["species"] for request in mock.requests} == {"homo_sapiens"}


def test_evo2_runs_out_of_memory_on_a_long_sequence():
    run_out_of_memory = steps.status(500, "CUDA out of memory")

    def evo2(call):
        longest = max(map(len, call.message["sequences"].values()))
        if longest > 400:
            run_out_of_memory(call)
        else:
            steps.answer(call)

    assert "try a smaller --window" in predict(MockPredictor(then=evo2), status=1)
    predict(MockPredictor(lopsided, then=evo2), "--window", 300, "--context", 50)
    assert lines(SUBMISSION) == five_decimals(expected_values())
