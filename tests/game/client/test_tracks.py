"""A reply's track gives each base the value of its bin, or is refused with the reason."""

import numpy as np
import pytest

from epic_bench.errors import PredictorError
from epic_bench.game.client.reply import read_task
from game.asking import track, track_request
from mock_predictor import JSON, MSGPACK, MSGPACK_NUMPY, base_values, failed_task


def read(track, length=3, bin_size=1, **fields):
    """The value of each base, and the scale, from a reply with this track and these fields in its task."""
    tasks = [{"name": "other", "predictions": {}}, {"name": "t", "predictions": {"w7": track}} | fields]
    task = read_task({"bin_size": bin_size, "prediction_tasks": tasks}, "t")
    return task.track("w7", length), task.scale


def test_the_example_in_games_documents():
    values, _ = read([0.5, 2.0], 5, bin_size=4, trim_upstream={"w7": 1})
    assert values.tolist() == [0.5, 0.5, 0.5, 2.0, 2.0]


@pytest.mark.parametrize("media_type", [JSON, MSGPACK, MSGPACK_NUMPY])
@pytest.mark.parametrize(
    ("bin_size", "trim", "spare"),
    [
        pytest.param(1, 0, 0, id="no bins"),
        pytest.param(4, 0, 0, id="bins"),
        pytest.param(4, 3, 1, id="a spare bin"),
        pytest.param(32, 16, 0, id="half a bin trimmed"),
    ],
)
def test_each_base_takes_its_bins_value(mock, connect, media_type, bin_size, trim, spare):
    sequences = {"long": "ACGGTNCATTGACCA" * 7, "one": "G"}
    server = mock(bin_size=bin_size, trim=trim, spare_bins=spare, formats=[media_type], scale="log")
    task = read_task(connect(server.url).predict(track_request(sequences)), "t")
    for key, sequence in sequences.items():
        starts = [base - (base + trim) % bin_size for base in range(len(sequence))]
        expected = [np.mean(base_values(sequence[max(start, 0) : start + bin_size])) for start in starts]
        assert task.track(key, len(sequence)) == pytest.approx(expected)
    assert task.bin_size == bin_size
    assert task.scale == "log"


@pytest.mark.parametrize(
    ("track", "options"),
    [
        pytest.param(2, {"bin_size": 128}, id="a bare number"),
        pytest.param(2.0, {"bin_size": 2**31}, id="the widest bin"),
        pytest.param([2], {"bin_size": 4.0, "trim_upstream": {}}, id="a bin size with a point"),
        pytest.param(
            [2, 2.0, 2],
            {"bin_size": None, "trim_upstream": None, "scale_prediction_actual": "NA"},
            id="nulls and NA",
        ),
        pytest.param(np.array([2, 2, 2], "<f2"), {}, id="half precision"),
    ],
)
def test_quirks_are_tolerated(track, options):
    values, scale = read(track, **options)
    assert values.tolist() == [2, 2, 2]
    assert values.dtype == np.float64
    assert scale is None


@pytest.mark.parametrize(
    ("track", "options", "words"),
    [
        pytest.param([1, 2], {}, "'w7' is too short", id="a value short"),
        pytest.param([], {}, "'w7' is too short", id="empty"),
        pytest.param(1.0, {}, "'w7' is too short", id="one number"),
        pytest.param(
            [1], {"bin_size": 4, "trim_upstream": {"w7": 2}}, "'w7' is too short", id="short after its trim"
        ),
        pytest.param([1, 2, 3, 4], {}, "'w7' is too long", id="a value over"),
        pytest.param([1] * 64, {"length": 64, "bin_size": 32}, "'w7' is too long", id="bases for bins"),
        pytest.param([[1], [2], [3]], {}, "'w7' has the shape .* not a flat list", id="nested lists"),
        pytest.param(np.ones((3, 1)), {}, "'w7' has the shape .* not a flat list", id="a column"),
        pytest.param(
            [1, "2", 3], {}, "'w7' is not numeric: Expected `float`, got `str` - at `..1.`", id="text"
        ),
        pytest.param([True, False, True], {}, "'w7' is not numeric", id="booleans"),
        pytest.param(
            [1, 2, None], {}, "'w7' is not numeric: Expected `float`, got `null` - at `..2.`", id="a null"
        ),
        pytest.param(None, {}, "'w7' is not numeric", id="null"),
        pytest.param([1, 2, 10**400], {}, "'w7' is not numeric", id="too large"),
        pytest.param([1, float("nan"), 3], {}, "'w7' is not finite: nan at index 1", id="NaN"),
        pytest.param(np.array([1, 2, -np.inf]), {}, "'w7' is not finite", id="infinity"),
        pytest.param(None, {"predictions": {"w8": [1, 2, 3]}}, "'w7' is missing", id="another sequence"),
        pytest.param(None, {"predictions": [1, 2, 3]}, "no predictions for the task 't'", id="no ids"),
        pytest.param([1, 2, 3], {"name": "u"}, "no predictions for the task 't'", id="another task"),
        pytest.param([1, 2, 3], {"bin_size": 0}, ">= 1 - at `..bin_size`", id="bins of 0"),
        pytest.param([1, 2, 3], {"bin_size": 1.5}, "got `float` - at `..bin_size`", id="bins of a fraction"),
        pytest.param([1, 2, 3], {"bin_size": "wide"}, "got `str` - at `..bin_size`", id="bins of text"),
        pytest.param(
            [1, 2, 3], {"trim_upstream": {"w7": -1}}, ">= 0 - at `..trim_upstream", id="a negative trim"
        ),
        pytest.param(
            [1, 2, 3], {"trim_upstream": 1}, "got `int` - at `..trim_upstream`", id="a trim with no id"
        ),
        pytest.param(
            [1, 2, 3], {"scale_prediction_actual": "sqrt"}, "neither linear nor log", id="an unknown scale"
        ),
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
