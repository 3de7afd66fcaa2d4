import json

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
    app = create_app(model or random_predictor(1), ServerSettings(**settings))
    return app.test_client().post("/predict", json=REQUEST | dict(changes), headers=headers)


def function(predict):
    return function_predictor(predict, "toy")


def predictions(response):
    return response.json["prediction_tasks"][0]["predictions"]


def task(**changes):
    return {"prediction_tasks": [TASK | changes]}


def ranged(bounds):
    return {"prediction_ranges": {"s": bounds}}


def assert_refused(response, status, words):
    key = {422: "prediction_request_failed", 500: "server_error"}.get(status, "bad_prediction_request")
    assert (response.status_code, response.content_type) == (status, JSON)
    assert response.json["predictor_name"].endswith("_dev")
    assert words in " ".join(error[key] for error in response.json["error"])


@pytest.mark.parametrize(
    ("bounds", "half_open", "expected"),
    [
        ([], False, [0.8, 0.8, 0.1, 0.2, 0.4, 0.8, 0.0]),
        ([1, 3], False, [0.8, 0.1, 0.2]),
        ([1, 3], True, [0.8, 0.1]),
        ([6, 6], False, [0.0]),
        ([5, 7], True, [0.8, 0.0]),
    ],
)
def test_ranges_count_on_the_flanked_sequence_which_the_model_sees_whole(bounds, half_open, expected):
    seen = []
    model = function(lambda sequence: seen.append(sequence) or base_values(sequence))
    response = post(
        {"upstream_seq": "tT", "downstream_seq": "N"} | ranged(bounds), model, half_open=half_open
    )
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
    plain, packed = (
        msgpack.unpackb(post(changes, headers={"Accept": name}).data)["prediction_tasks"][0]["predictions"][
            "s"
        ]
        for name in (MSGPACK, MSGPACK_NUMPY)
    )
    assert plain == expected
    layout = {b"nd": True, b"type": "<f8", b"kind": b"", b"shape": list(shape)}
    assert packed == (layout | {b"data": np.array(expected).tobytes()} if shape else expected)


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
    assert crowd["renamed"] == alone != crowd["other"]
    assert predictions(post(task(cell_type="HepG2")))["s"] != alone
    assert predictions(post(model=random_predictor(2)))["s"] != alone
    assert predictions(post(model=random_predictor(None))) != predictions(post(model=random_predictor(None)))


@pytest.mark.parametrize(
    ("changes", "status", "words"),
    [
        ({"readout": "profile"}, 400, "'profile' - at `$.readout`"),
        ({"readout": ["track"]}, 400, "`$.readout`"),
        ({"prediction_tasks": []}, 400, ">= 1 - at `$.prediction_tasks`"),
        ({"prediction_tasks": TASK}, 400, "Expected `array`"),
        ({"prediction_tasks": [TASK, TASK]}, 400, "'t' is used 2 times"),
        ({"prediction_tasks": [{"name": "t"}]}, 400, "missing required field `type`"),
        (task(name=["t"]), 400, "[0].name"),
        (task(cell_type=""), 400, "[0].cell_type"),
        (task(species=9606), 400, "[0].species"),
        (task(type="binding_"), 400, "[0].type"),
        (task(scale=None), 400, "[0].scale"),
        ({"sequences": {}}, 400, ">= 1 - at `$.sequences`"),
        ({"sequences": ["ACGT"]}, 400, "Expected `object`"),
        ({"sequences": {"s": 5}}, 400, "got `int` - at `$.sequences"),
        ({"sequences": {"error": "A"}}, 400, "reserved"),
        ({"sequences": {"a\nb": "A"}}, 400, "`key` in `$.sequences`"),
        ({"sequences": {"s": ""}}, 422, "'s' is empty"),
        ({"sequences": {"s": "AC\ud800U"}}, 422, "'s' has invalid characters"),
        ({"upstream_seq": ["A"]}, 400, "`$.upstream_seq`"),
        ({"downstream_seq": "AR"}, 422, "downstream_seq has invalid characters 'R'"),
        ({"prediction_ranges": [0, 1]}, 400, "`$.prediction_ranges`"),
        (ranged([0, 1.5]), 400, "Expected `int`"),
        (ranged([False, True]), 400, "Expected `int`"),
        (ranged([1]), 400, "must be [start, end]"),
        (ranged([-1, 2]), 400, "0 <= start <= end"),
        (ranged([2, 1]), 400, "0 <= start <= end"),
        (ranged([0, 4]), 422, "largest end is 3"),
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
    assert_refused(
        create_app(random_predictor(1), ServerSettings()).test_client().get(path), status, "POST /predict"
    )


def test_an_oversized_matrix_is_refused_before_it_is_computed():
    huge = {"readout": "interaction_matrix", "sequences": {"s": "A" * 10**6}}
    assert_refused(post(huge), 422, "1,000,000,000,000 values")
    assert np.shape(predictions(post(huge | ranged([5, 6])))["s"]) == (2, 2)


def refuse(_):
    raise PredictorError("no model for this species")


@pytest.mark.parametrize(
    ("predict", "status", "words"),
    [
        (refuse, 422, "no model for this species"),
        (lambda _: 1 / 0, 500, "ZeroDivisionError"),
        (lambda _: [1, 2, 3], 500, "shape (3,)"),
        (list, 500, "not numbers"),
        (lambda _: [0, 1, 2, np.nan], 500, "NaN"),
    ],
)
def test_a_models_faults_reach_the_client(predict, status, words):
    assert_refused(post(model=function(predict)), status, words)


def test_a_readout_that_the_model_lacks_is_400():
    assert_refused(post({"readout": "point"}, function(base_values)), 400, "only track")


def test_a_function_may_reuse_its_buffer():
    buffer = np.zeros(1)
    model = function(lambda sequence: np.add(base_values(sequence), 0, out=buffer))
    assert predictions(post({"sequences": {"a": "A", "t": "T"}}, model)) == {"a": [0.1], "t": [0.8]}


@pytest.mark.parametrize(
    ("date", "expected"),
    [
        ("Monday_2_March_2026_9:5:7_PST", "m_20260302-090507_PST"),
        ("Friday_25_December_2026_18:57:49_+03", "m_20261225-185749_+03"),
        ("yesterday", "m_unknown"),
        (None, "m_unknown"),
    ],
)
def test_names_carry_the_build_date(tmp_path, date, expected):
    files = [tmp_path / "absent.json", tmp_path / "labels.json"]
    assert versioned_name("m", files) == "m_dev"
    files[1].write_text(json.dumps({"org.label-schema.build-date": date}))
    assert versioned_name("m", files) == expected
