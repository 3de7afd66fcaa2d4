"""The Test Evaluator's files and scores, against the standard library's correlation."""

import ast
import csv
import json
import math
import re
from statistics import correlation

import msgpack
import numpy as np
import pytest

import mock_predictor as steps
from epic_bench.errors import InputError, PredictorError
from epic_bench.game.client.connection import Client
from epic_bench.game.evaluator.evaluation import evaluate
from epic_bench.game.evaluator.files import find_request, read_message
from epic_bench.game.evaluator.summary import SummaryRow, append_summary
from places import ROOT

SAMPLES = ROOT / "containers" / "evaluator_data"
SUMMARY = "evaluation_summary_epic_bench_test_evaluator_dev.csv"
TASKS = [
    {"name": "k", "type": "expression", "cell_type": "K", "species": "homo_sapiens"},
    {"name": "h", "type": "expression", "cell_type": "H", "species": "homo_sapiens"},
]
REQUEST = {"readout": "point", "prediction_tasks": TASKS, "sequences": {"a": "A", "c": "C", "t": "T"}}


def read_rows(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def values(folder):
    """The summary's scores: each task's, and then each pair's."""
    return [float(row["value"]) for row in read_rows(folder / SUMMARY)]


@pytest.fixture
def run(tmp_path):
    """A function that evaluates a server on `REQUEST` with some changes, and returns the scores."""

    def evaluated(server, measured, **changes):
        (tmp_path / "r.json").write_text(json.dumps(REQUEST | changes))
        (tmp_path / "m.json").write_text(json.dumps({"measured": measured}))
        client = Client(server.url, startup_timeout=30, request_timeout=30, retries=0)
        evaluate(client, tmp_path / "r.json", tmp_path / "m.json", tmp_path)
        return values(tmp_path)

    return evaluated


def measured_bases(predicted, measured):
    """The predicted values and the measured ones, as two arrays, of all bases that have a measurement."""
    pairs = []
    for key, track in measured.items():
        pairs += [pair for pair in zip(predicted[key], track, strict=True) if None not in pair]
    return np.array(pairs).T


def test_the_samples_against_the_test_predictor(cli, seeded_predictor, tmp_path):
    address = seeded_predictor.url.removeprefix("http://").split(":")
    assert "NaN" in cli("evaluate", "--data-dir", SAMPLES, *address, tmp_path).stderr
    cli("evaluate", "--data-dir", SAMPLES, "--request", "complex_request.json", *address, tmp_path)

    (saved,) = tmp_path.glob("*_predictions_complex_request_from_epic_bench_test_predictor_dev.json")
    predicted = {
        task["name"]: task["predictions"] for task in json.loads(saved.read_text())["prediction_tasks"]
    }
    measured = json.loads((SAMPLES / "complex_request.measured.json").read_text())["measured"]
    k562, hepg2 = [measured_bases(predicted[name], by_id) for name, by_id in measured.items()]
    of_the_default_request = [math.nan, math.nan, math.nan]
    of_each_task = [correlation(*k562.tolist()), correlation(*hepg2.tolist()), math.nan, math.nan]
    of_the_difference = correlation(*(k562 - hepg2).tolist())
    expected = [*of_the_default_request, *of_each_task, of_the_difference]
    assert values(tmp_path) == pytest.approx(expected, nan_ok=True)
    last = read_rows(tmp_path / SUMMARY)[-1]
    assert last["metric"] == "specificity_pearson_r"
    assert last["description"] == "MADE-UP example values, not measurements (K562 - HepG2)"


def test_a_refusal_is_saved_and_leaves_no_summary(cli, mock, tmp_path):
    server = mock(name="../up", then=steps.status(422, "mouse only"))
    done = cli("evaluate", "--data-dir", SAMPLES, server.host, server.port, tmp_path, status=1)
    assert "mouse only" in done.stderr
    (saved,) = tmp_path.iterdir()
    assert json.loads(saved.read_text())["error"] == [{"prediction_request_failed": "mouse only"}]


def test_the_summary_is_written_as_games_evaluator_writes_it(shared, tmp_path):
    recorded = shared / "game-wire" / "evaluation_summary_test_evaluator_deBoer_dev.csv"
    theirs = read_rows(recorded)
    for row in theirs:
        tasks = [ast.literal_eval(part)[0] for part in row["prediction_task(s)_data"].split(" - ")]
        tasks = [task | {"predictions": {"s": 1}} for task in tasks]
        entry = SummaryRow(row["description"], row["metric"], float(row["value"]), tasks)
        append_summary(tmp_path, row["evaluator_name"], row["predictor_name"], [entry])
    ours = read_rows(tmp_path / recorded.name)
    for row in ours + theirs:
        row["time_stamp"] = re.sub("[0-9]", "0", row["time_stamp"])
    assert [list(row.items()) for row in ours] == [list(row.items()) for row in theirs]


def test_points_are_matched_by_id_and_equal_tasks_have_no_specificity(run, mock):
    scores = run(mock(), {"k": {"t": 9, "a": 1, "c": 5}, "h": {"a": 3, "c": None, "t": 2}})
    assert scores == pytest.approx([correlation([0.1, 0.2, 0.8], [1, 5, 9]), -1, 0])


def test_measurements_that_do_not_vary_give_nan(run, mock):
    assert all(map(math.isnan, run(mock(), {"k": {"a": 1, "c": 1}, "h": {"a": 3}})))


def test_binned_tracks_are_scored_by_base(run, mock):
    scores = run(mock(bin_size=2, trim=1), {"k": {"s": [1, 2, 4]}}, readout="track", sequences={"s": "ACG"})
    assert scores[0] == pytest.approx(correlation([0.1, 0.3, 0.3], [1, 2, 4]))


@pytest.mark.parametrize("end", [2, 3])
def test_either_reading_of_a_range_is_taken(run, mock, end):
    changes = {"readout": "track", "sequences": {"s": "ACG"}, "prediction_ranges": {"s": [0, end]}}
    assert run(mock(), {"k": {"s": [1, 2, 4]}}, **changes)[0] == pytest.approx(1)


def test_matrices_are_scored_cell_by_cell(run, mock):
    reply = {"prediction_tasks": [{"name": name, "predictions": {"s": [[1, 2], [2, 7]]}} for name in "kh"]}
    server = mock(then=lambda call: call.send_message(reply))
    scores = run(server, {"k": {"s": [[0, 3], [3, 4]]}}, readout="interaction_matrix", sequences={"s": "AC"})
    assert scores[0] == pytest.approx(correlation([1, 2, 2, 7], [0, 3, 3, 4]))


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        pytest.param(steps.failed_task("no such cell type"), "no such cell type", id="refused"),
        pytest.param(
            steps.edited(lambda task: task["predictions"].pop("c")), "'c' is missing", id="a sequence missing"
        ),
        pytest.param(
            steps.each_track(lambda value: [value, value]), "has 2 values", id="two values for a point"
        ),
    ],
)
def test_a_failed_task_is_nan_and_an_error_while_the_others_are_scored(run, mock, tmp_path, fault, words):
    with pytest.raises(PredictorError, match=words):
        run(mock(then=fault), {name: {"a": 1, "t": 2} for name in "kh"})
    assert values(tmp_path) == pytest.approx([math.nan, 1, math.nan], nan_ok=True)


@pytest.mark.parametrize(
    ("measured", "words"),
    [
        pytest.param({"K": {"a": 1}}, "no task named 'K'", id="unknown task"),
        pytest.param({"k": {"A": 1}}, "no sequence 'A'", id="unknown sequence"),
        pytest.param({"k": {"a": "1,5"}}, "sequence 'a': '1,5' is not a finite number", id="a decimal comma"),
        pytest.param({"k": {"a": math.inf}}, "inf is not a finite number", id="infinity"),
        pytest.param({"k": [1, 2, 3]}, "must look like", id="no ids"),
    ],
)
def test_bad_measurements_stop_the_run_before_it_asks(run, mock, measured, words):
    server = mock()
    with pytest.raises(InputError, match=words):
        run(server, measured)
    assert not server.requests


@pytest.mark.parametrize(
    ("suffix", "body"),
    [
        (".json", json.dumps(REQUEST, indent=1).replace("\n", "\r\n").encode("utf-8-sig")),
        (".msgpack", msgpack.packb(REQUEST)),
        (".mpk", msgpack.packb(REQUEST)),
    ],
    ids=["json", "msgpack", "mpk"],
)
def test_the_default_request_is_found_in_each_format(tmp_path, suffix, body):
    with pytest.raises(InputError, match="no request file"):
        find_request(None, tmp_path)
    (tmp_path / f"test_evaluator_request{suffix}").write_bytes(body)
    assert read_message(find_request(None, tmp_path)) == REQUEST


@pytest.mark.parametrize(
    ("name", "body", "words"),
    [
        pytest.param(
            "r.json",
            b'{"sequences": {"a": "A", "a": "C"}, "x": 1, "x": 2}',
            "duplicate keys: 'a'",
            id="a key twice",
        ),
        pytest.param("r.mpk", b"\x82\xa1a\x01\xa1a\x02", "duplicate keys: 'a'", id="a key twice in msgpack"),
        pytest.param("r.json", b'{\n"readout" "point"}', "line 2", id="no colon"),
        pytest.param("r.yaml", b"{}", "must end in", id="another format"),
    ],
)
def test_unreadable_requests_are_named(tmp_path, name, body, words):
    (tmp_path / name).write_bytes(body)
    with pytest.raises(InputError, match=f"{name}.*{words}"):
        read_message(tmp_path / name)
