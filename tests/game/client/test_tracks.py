import numpy as np
import pytest

from epic_bench.errors import PredictorError
from epic_bench.game.client.reply import read_task
from game.asking import track, track_request
from mock_predictor import JSON, MSGPACK, MSGPACK_NUMPY, base_values, failed_task


def read(track, length=3, bin_size=1, **fields):
    tasks = [{"name": "other", "predictions": {}}, {"name": "t", "predictions": {"w7": track}} | fields]
    task = read_task({"bin_size": bin_size, "prediction_tasks": tasks}, "t")
    return task.track("w7", length), task.scale


def test_the_example_in_games_documents():
    values, _ = read([0.5, 2.0], 5, bin_size=4, trim_upstream={"w7": 1})
    assert values.tolist() == [0.5, 0.5, 0.5, 2.0, 2.0]


@pytest.mark.parametrize("media_type", [JSON, MSGPACK, MSGPACK_NUMPY])
@pytest.mark.parametrize(("bin_size", "trim", "spare"), [(1, 0, 0), (4, 0, 0), (4, 3, 1), (32, 16, 0)])
def test_each_base_takes_its_bins_value(mock, connect, media_type, bin_size, trim, spare):
    sequences = {"long": "ACGGTNCATTGACCA" * 7, "one": "G"}
    server = mock(bin_size=bin_size, trim=trim, spare_bins=spare, formats=[media_type], scale="log")
    task = read_task(connect(server.url).predict(track_request(sequences)), "t")
    for key, sequence in sequences.items():
        starts = [base - (base + trim) % bin_size for base in range(len(sequence))]
        expected = [np.mean(base_values(sequence[max(start, 0) : start + bin_size])) for start in starts]
        assert task.track(key, len(sequence)) == pytest.approx(expected)
    assert (task.bin_size, task.scale) == (bin_size, "log")


@pytest.mark.parametrize(
    ("track", "options"),
    [
        (2, {"bin_size": 128}),
        (2.0, {"bin_size": 2**31}),
        ([2], {"bin_size": 4.0, "trim_upstream": {}}),
        ([2, 2.0, 2], {"bin_size": None, "trim_upstream": None, "scale_prediction_actual": "NA"}),
        (np.array([2, 2, 2], "<f2"), {}),
    ],
)
def test_quirks_are_tolerated(track, options):
    values, scale = read(track, **options)
    assert (values.tolist(), values.dtype) == ([2, 2, 2], np.float64)
    assert scale is None


@pytest.mark.parametrize(
    ("track", "options", "words"),
    [
        ([1, 2], {}, "'w7' is too short"),
        ([], {}, "'w7' is too short"),
        (1.0, {}, "'w7' is too short"),
        ([1], {"bin_size": 4, "trim_upstream": {"w7": 2}}, "'w7' is too short"),
        ([1, 2, 3, 4], {}, "'w7' is too long"),
        ([1] * 64, {"length": 64, "bin_size": 32}, "'w7' is too long"),
        ([[1], [2], [3]], {}, "'w7' has the shape .* not a flat list"),
        (np.ones((3, 1)), {}, "'w7' has the shape .* not a flat list"),
        ([1, "2", 3], {}, "'w7' is not numeric: Expected `float`, got `str` - at `..1.`"),
        ([True, False, True], {}, "'w7' is not numeric"),
        ([1, 2, None], {}, "'w7' is not numeric: Expected `float`, got `null` - at `..2.`"),
        (None, {}, "'w7' is not numeric"),
        ([1, 2, 10**400], {}, "'w7' is not numeric"),
        ([1, float("nan"), 3], {}, "'w7' is not finite: nan at index 1"),
        (np.array([1, 2, -np.inf]), {}, "'w7' is not finite"),
        (None, {"predictions": {"w8": [1, 2, 3]}}, "'w7' is missing"),
        (None, {"predictions": [1, 2, 3]}, "no predictions for the task 't'"),
        ([1, 2, 3], {"name": "u"}, "no predictions for the task 't'"),
        ([1, 2, 3], {"bin_size": 0}, ">= 1 - at `..bin_size`"),
        ([1, 2, 3], {"bin_size": 1.5}, "got `float` - at `..bin_size`"),
        ([1, 2, 3], {"bin_size": "wide"}, "got `str` - at `..bin_size`"),
        ([1, 2, 3], {"trim_upstream": {"w7": -1}}, ">= 0 - at `..trim_upstream"),
        ([1, 2, 3], {"trim_upstream": 1}, "got `int` - at `..trim_upstream`"),
        ([1, 2, 3], {"scale_prediction_actual": "sqrt"}, "neither linear nor log"),
    ],
)
def test_unusable_tracks_are_refused(track, options, words):
    with pytest.raises(PredictorError, match=words):
        read(track, **options)


@pytest.mark.parametrize("listed", [False, True])
def test_a_failed_task_inside_a_200(mock, connect, listed):
    server = mock(then=failed_task("only human is supported", listed=listed))
    with pytest.raises(PredictorError, match="failed the task 't': only human is supported"):
        track(connect(server.url))
