"""The Predictor's answers and refusals, without a socket."""

import json
from dataclasses import replace

import msgpack
import numpy as np
import pytest

from epic_bench.errors import PredictorError
from epic_bench.game.naming import versioned_name
from epic_bench.game.server.app import create_app
from epic_bench.game.server.settings import ServerSettings
from epic_bench.models.served import function_predictor, random_predictor
from mock_predictor import JSON, MSGPACK, MSGPACK_NUMPY, base_values

TASK = {"name": "t", "type": "expression", "cell_type": "K562", "species": "homo_sapiens"}
REQUEST = {"readout": "track", "prediction_tasks": [TASK], "sequences": {"s": "ACgt"}}


def post(changes=(), model=None, headers=None, **settings):
    """The response to `REQUEST` with these changes."""
    app = create_app(model or random_predictor(1), ServerSettings(**settings))
    return app.test_client().post("/predict", json=REQUEST | dict(changes), headers=headers)


def served(predict):
    return function_predictor(predict, "toy")


def predictions(response):
    return response.json["prediction_tasks"][0]["predictions"]


def task(**changes):
    """The change of a request that gives its task these changes."""
    return {"prediction_tasks": [TASK | changes]}


def ranged(bounds):
    """The change of a request that gives its sequence this range."""
    return {"prediction_ranges": {"s": bounds}}


def assert_refused(response, status, words):
    key = {422: "prediction_request_failed", 500: "server_error"}.get(status, "bad_prediction_request")
    assert response.status_code == status
    assert response.content_type == JSON
    assert response.json["predictor_name"].endswith("_dev")
    assert words in " ".join(error[key] for error in response.json["error"])


@pytest.mark.parametrize(
    ("bounds", "half_open", "expected"),
    [
        pytest.param([], False, [0.8, 0.8, 0.1, 0.2, 0.4, 0.8, 0.0], id="no range"),
        pytest.param([1, 3], False, [0.8, 0.1, 0.2], id="with its end"),
        pytest.param([1, 3], True, [0.8, 0.1], id="without its end"),
        pytest.param([6, 6], False, [0.0], id="the last base"),
        pytest.param([5, 7], True, [0.8, 0.0], id="up to the length"),
    ],
)
def test_ranges_count_on_the_flanked_sequence_which_the_model_sees_whole(bounds, half_open, expected):
    seen = []

    def note_and_predict(sequence):
        seen.append(sequence)
        return base_values(sequence)

    flanks = {"upstream_seq": "tT", "downstream_seq": "N"}
    response = post(flanks | ranged(bounds), served(note_and_predict), half_open=half_open)
    assert predictions(response) == {"s": expected}
    assert seen == ["TTACGTN"]


@pytest.mark.parametrize(
    ("readout", "shape"), [("point", ()), ("track", (3,)), ("interaction_matrix", (3, 3))]
)
def test_each_readout_is_the_same_in_each_format(readout, shape):
    changes = {"readout": readout} | ranged([1, 3])
    expected = predictions(post(changes))["s"]
    assert np.shape(expected) == shape
    assert np.array_equal(expected, np.transpose(expected))

    def in_format(media_type):
        reply = msgpack.unpackb(post(changes, headers={"Accept": media_type}).data)
        return reply["prediction_tasks"][0]["predictions"]["s"]

    assert in_format(MSGPACK) == expected
    raw_array = {
        b"nd": True,
        b"type": "<f8",
        b"kind": b"",
        b"shape": list(shape),
        b"data": np.array(expected).tobytes(),
    }
    assert in_format(MSGPACK_NUMPY) == (expected if readout == "point" else raw_array)


@pytest.mark.parametrize(
    ("accept", "expected"),
    [
        ("*/*", JSON),
        ("text/html", JSON),
        (f"{JSON}, Application/MsgPack", MSGPACK),
        (f"{MSGPACK};q=0.5, {JSON}", JSON),
        (f"{MSGPACK}, {MSGPACK_NUMPY}", MSGPACK_NUMPY),
    ],
)
def test_accept_chooses_the_format(accept, expected):
    assert post(headers={"Accept": accept}).content_type == expected


def test_seeded_values_depend_on_seed_task_and_sequence_alone():
    alone = predictions(post())["s"]
    crowd = predictions(post({"sequences": {"other": "TTTT", "renamed": "ACGT"}}))
    assert crowd["renamed"] == alone
    assert crowd["other"] != alone
    assert predictions(post(task(cell_type="HepG2")))["s"] != alone
    assert predictions(post(model=random_predictor(2)))["s"] != alone
    assert predictions(post(model=random_predictor(None))) != predictions(post(model=random_predictor(None)))


@pytest.mark.parametrize(
    ("changes", "status", "words"),
    [
        pytest.param({"readout": "profile"}, 400, "'profile' - at `$.readout`", id="unknown readout"),
        pytest.param({"readout": ["track"]}, 400, "`$.readout`", id="readout in a list"),
        pytest.param({"prediction_tasks": []}, 400, ">= 1 - at `$.prediction_tasks`", id="no task"),
        pytest.param({"prediction_tasks": TASK}, 400, "Expected `array`", id="task not in a list"),
        pytest.param({"prediction_tasks": [TASK, TASK]}, 400, "'t' is used 2 times", id="task twice"),
        pytest.param(
            {"prediction_tasks": [{"name": "t"}]},
            400,
            "missing required field `type`",
            id="task without a type",
        ),
        pytest.param(task(name=["t"]), 400, "[0].name", id="name in a list"),
        pytest.param(task(cell_type=""), 400, "[0].cell_type", id="empty cell type"),
        pytest.param(task(species=9606), 400, "[0].species", id="species as a number"),
        pytest.param(task(type="binding_"), 400, "[0].type", id="type without its suffix"),
        pytest.param(task(scale=None), 400, "[0].scale", id="null scale"),
        pytest.param({"sequences": {}}, 400, ">= 1 - at `$.sequences`", id="no sequence"),
        pytest.param({"sequences": ["ACGT"]}, 400, "Expected `object`", id="sequences without ids"),
        pytest.param({"sequences": {"s": 5}}, 400, "got `int` - at `$.sequences", id="sequence as a number"),
        pytest.param({"sequences": {"error": "A"}}, 400, "reserved", id="reserved id"),
        pytest.param({"sequences": {"a\nb": "A"}}, 400, "`key` in `$.sequences`", id="id of two lines"),
        pytest.param({"sequences": {"s": ""}}, 422, "'s' is empty", id="empty sequence"),
        pytest.param(
            {"sequences": {"s": "AC\ud800U"}}, 422, "'s' has invalid characters", id="invalid letters"
        ),
        pytest.param({"upstream_seq": ["A"]}, 400, "`$.upstream_seq`", id="flank in a list"),
        pytest.param(
            {"downstream_seq": "AR"}, 422, "downstream_seq has invalid characters 'R'", id="invalid flank"
        ),
        pytest.param({"prediction_ranges": [0, 1]}, 400, "`$.prediction_ranges`", id="ranges without ids"),
        pytest.param(ranged([0, 1.5]), 400, "Expected `int`", id="range of a fraction"),
        pytest.param(ranged([False, True]), 400, "Expected `int`", id="range of booleans"),
        pytest.param(ranged([1]), 400, "must be [start, end]", id="range of one number"),
        pytest.param(ranged([-1, 2]), 400, "0 <= start <= end", id="negative range"),
        pytest.param(ranged([2, 1]), 400, "0 <= start <= end", id="backward range"),
        pytest.param(ranged([0, 4]), 422, "largest end is 3", id="range past the end"),
    ],
)
def test_bad_requests_are_named(changes, status, words):
    assert_refused(post(changes, headers={"Accept": MSGPACK}), status, words)


def test_half_open_ranges_may_not_be_empty():
    assert_refused(post(ranged([2, 2]), half_open=True), 400, "start < end")


@pytest.mark.parametrize(
    ("body", "media_type", "words"),
    [
        (b"{", JSON, "not valid"),
        (b"[" * 10**5, JSON, "not valid"),
        (b"[]", JSON, "a list where a map"),
        (b'{"sequences": {"s": "A", "s": "C"}}', JSON, "duplicate keys: 's'"),
        (b"\xc1", MSGPACK, "not valid"),
        (b"{}", "text/plain", "Content-Type"),
    ],
    ids=["cut", "deep", "list", "duplicate", "msgpack", "media type"],
)
def test_unreadable_bodies_are_400(body, media_type, words):
    client = create_app(random_predictor(1), ServerSettings()).test_client()
    assert_refused(client.post("/predict", data=body, content_type=media_type), 400, words)


@pytest.mark.parametrize(("path", "status"), [("/health", 404), ("/predict", 405)])
def test_wrong_paths_get_json(path, status):
    client = create_app(random_predictor(1), ServerSettings()).test_client()
    assert_refused(client.get(path), status, "POST /predict")


@pytest.mark.parametrize(("scale", "log_base"), [("linear", None), ("log", "e")])
def test_the_help_says_that_logarithms_are_natural(scale, log_base):
    client = create_app(replace(random_predictor(1), scale=scale), ServerSettings()).test_client()
    assert client.get("/help").json.get("epic_bench_log_base") == log_base


def test_an_oversized_matrix_is_refused_before_it_is_computed():
    huge = {"readout": "interaction_matrix", "sequences": {"s": "A" * 10**6}}
    assert_refused(post(huge), 422, "1,000,000,000,000 values")
    assert np.shape(predictions(post(huge | ranged([5, 6])))["s"]) == (2, 2)


def refuse(_):
    raise PredictorError("no model for this species")


@pytest.mark.parametrize(
    ("predict", "status", "words"),
    [
        pytest.param(refuse, 422, "no model for this species", id="a refusal"),
        pytest.param(lambda _: 1 / 0, 500, "ZeroDivisionError", id="a crash"),
        pytest.param(lambda _: [1, 2, 3], 500, "shape (3,)", id="a value short"),
        pytest.param(list, 500, "not numbers", id="letters"),
        pytest.param(lambda _: [0, 1, 2, np.nan], 500, "NaN", id="NaN"),
    ],
)
def test_a_models_faults_reach_the_client(predict, status, words):
    assert_refused(post(model=served(predict)), status, words)


def test_a_readout_that_the_model_lacks_is_400():
    assert_refused(post({"readout": "point"}, served(base_values)), 400, "only track")


def test_a_function_may_reuse_its_buffer():
    buffer = np.zeros(1)
    model = served(lambda sequence: np.add(base_values(sequence), 0, out=buffer))
    assert predictions(post({"sequences": {"a": "A", "t": "T"}}, model)) == {"a": [0.1], "t": [0.8]}


@pytest.mark.parametrize(
    ("date", "expected"),
    [
        pytest.param("Monday_2_March_2026_9:5:7_PST", "m_20260302-090507_PST", id="single digits"),
        pytest.param("Friday_25_December_2026_18:57:49_+03", "m_20261225-185749_+03", id="a zone in numbers"),
        pytest.param("yesterday", "m_unknown", id="no date"),
        pytest.param(None, "m_unknown", id="null"),
    ],
)
def test_names_carry_the_build_date(tmp_path, date, expected):
    labels = tmp_path / "labels.json"
    files = [tmp_path / "absent.json", labels]
    assert versioned_name("m", files) == "m_dev"
    labels.write_text(json.dumps({"org.label-schema.build-date": date}))
    assert versioned_name("m", files) == expected
