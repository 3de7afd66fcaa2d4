"""The maps from raw scores to levels, and the way back."""

import math
from types import SimpleNamespace

import numpy as np
import pytest

from challenge import naive
from epic_bench.challenge.folder import Settings
from epic_bench.errors import InputError
from epic_bench.mapping.maps import ScoreMap, Submission
from epic_bench.opening.predictions import Predictions

EVERY_LEVEL = np.arange(100_001)
SCORES = {
    "single": lambda rng: rng.normal(size=20_000).astype(np.float32),
    "closer than single precision": lambda rng: 1 + rng.random(20_000) * 1e-9,
    "mostly tied": lambda rng: rng.poisson(0.2, 20_000).astype(float),
    "around both zeros": lambda rng: rng.choice([-1e-40, -1e-60, -0.0, 0.0, 1e-60, 1e-40, 1], 20_000),
    "rare ties of two zeros": lambda rng: np.concatenate([[-1e-44, -0.0, 0.0], rng.normal(size=5000)]),
    "half precision": lambda rng: rng.normal(size=20_000).astype(np.float16),
    "many ties, large and small": lambda rng: np.log(rng.zipf(1.3, 200_000) - 0.999999),
    "with minus infinity": lambda rng: np.where(rng.random(20_000) < 0.4, -np.inf, rng.normal(size=20_000)),
    "so many that most are never sorted": lambda rng: rng.normal(size=1_000_000).astype(np.float32),
    "beyond single precision": lambda rng: rng.normal(size=100) * 1e300,
}


def mapped(scores, real_length=0, **choices):
    """The levels of the scores, which come in three chunks and have no N bases, and their `Submission`."""
    chunks = np.array_split(np.asarray(scores) * 1.0, 3)
    challenge = SimpleNamespace(
        template=SimpleNamespace(length=len(scores)),
        settings=Settings("any", real_test_length=real_length),
        site_classes=np.zeros(len(scores), np.uint8),
    )
    submission = Submission(Predictions(challenge, lambda: iter(chunks)), ScoreMap(**choices))
    return np.concatenate(submission.read(list)).tolist(), submission


def levels_of(scores, **choices):
    levels, _ = mapped(scores, **choices)
    return levels


def test_rounding_is_a_choice(caplog):
    levels, submission = mapped([0, 0.000004, 0.123456, 0.5, 0.25], round_only=True)
    assert levels == [0, 0, 12346, 50_000, 25_000]
    assert submission.record == {"map": "round", "minimum": 0, "maximum": 0.5, "share_rounded_to_zero": 0.25}
    assert not caplog.text


def test_a_map_that_makes_0_of_most_values_says_so(caplog):
    mapped([0, 1e-6, 2e-6, 3e-6, 0.5], round_only=True)
    assert "75% of the non-zero values became 0 under the round map" in caplog.text


def test_single_precision_is_rounded_in_double():
    near_halves = ((np.arange(50_000, 52_000) + 0.5) / 1e5).astype(np.float32)
    assert levels_of(near_halves, round_only=True) == [round(float(score) * 1e5) for score in near_halves]


def test_division_is_a_choice():
    assert levels_of([0, 0.1, 0.4], divide=True) == [0, 25_000, 100_000]
    assert levels_of([-2, 0, 6], divide=True) == [0, 25_000, 100_000]


@pytest.mark.parametrize("score", [0, -4])
def test_constant_scores_divide_by_no_zero(score):
    assert levels_of([score] * 3, divide=True) == [0, 0, 0]


def test_ties_share_their_mean_rank():
    assert levels_of([5, 9, 5, -1], rank_power=1) == [40_000, 100_000, 40_000, 25_000]


@pytest.mark.parametrize("kind", SCORES)
@pytest.mark.parametrize(("alpha", "real_length"), [(0.2, 0), (0.7, 416_885_800), (2, 5000)])
def test_the_rank_power_and_its_way_back_are_those_of_a_full_sort(kind, alpha, real_length):
    scores = SCORES[kind](np.random.default_rng(1))
    expected = naive.rank_power(scores, alpha, real_length)
    levels, submission = mapped(scores, rank_power=alpha, real_length=real_length)
    assert levels == expected.tolist()
    assert submission.record["rank_length"] == (real_length or len(scores))

    # Both ascend, so the first score at or above a level is the lowest that reaches it.
    first_to_reach = np.sort(expected).searchsorted(EVERY_LEVEL)
    ascending = np.append(np.sort(scores), np.inf)
    assert np.array_equal(submission.raw_scores(EVERY_LEVEL), ascending[first_to_reach])


@pytest.mark.parametrize(
    ("choices", "lowest", "highest"),
    [
        pytest.param({"divide": True}, -3, 50, id="divide"),
        pytest.param({"round_only": True}, 0.2, 0.7, id="round"),
    ],
)
def test_the_way_back_parts_the_scores_as_their_levels_do(choices, lowest, highest):
    scores = np.random.default_rng(0).uniform(lowest, highest, 300)
    levels, submission = mapped(scores, **choices)
    for level in [0, 100_000, *levels]:
        assert np.array_equal(scores >= submission.raw_scores(level), np.array(levels) >= level)


def test_a_submission_is_in_its_own_units():
    _, submission = mapped([0, 0.25, 0.00001])
    assert submission.raw_scores([1, 25_000]).tolist() == [0.00001, 0.25]


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        pytest.param({"rank_power": 0}, "above 0", id="a power of 0"),
        pytest.param({"rank_power": math.nan}, "above 0", id="a power of NaN"),
        pytest.param({"rank_power": 1, "divide": True}, "one map", id="a power and division"),
        pytest.param({"round_only": True, "divide": True}, "one map", id="rounding and division"),
        pytest.param({"round_only": True}, "`round_only` takes only values from 0 to 1", id="rounding"),
        pytest.param({"divide": True}, "too far apart", id="division"),
    ],
)
def test_refusals(choices, message):
    with pytest.raises(InputError, match=message):
        mapped([-1e308, 0, 1e308], **choices)
