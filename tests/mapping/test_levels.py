import math
from types import SimpleNamespace

import numpy as np
import pytest

from challenge import naive
from epic_bench.challenge.folder import Settings
from epic_bench.errors import InputError
from epic_bench.mapping.maps import ScoreMap, Submission
from epic_bench.opening.predictions import Predictions


def mapped(scores, **choices):
    pieces = np.array_split(np.asarray(scores) * 1.0, 3)
    settings = Settings("any", real_test_length=choices.pop("real_length", 0))
    challenge = SimpleNamespace(
        template=SimpleNamespace(length=len(scores)),
        settings=settings,
        site_classes=np.zeros(len(scores), "u1"),
    )
    submission = Submission(Predictions(challenge, lambda: iter(pieces)), ScoreMap(**choices))
    return np.concatenate(submission.read(list)).tolist(), submission.record


def test_rounding_is_a_choice(caplog):
    levels, record = mapped([0, 0.000004, 0.123456, 0.5, 0.25], round_only=True)
    assert levels == [0, 0, 12346, 50_000, 25_000]
    assert record == {"map": "round", "minimum": 0, "maximum": 0.5, "share_rounded_to_zero": 0.25}
    assert not caplog.text


def test_a_map_that_makes_0_of_most_values_says_so(caplog):
    mapped([0, 1e-6, 2e-6, 3e-6, 0.5], round_only=True)
    assert "75% of the non-zero values became 0 under the round map" in caplog.text


def test_single_precision_is_rounded_in_double():
    scores = ((np.arange(50_000, 52_000) + 0.5) / 1e5).astype(np.float32)
    assert mapped(scores, round_only=True)[0] == [round(float(score) * 1e5) for score in scores]


def test_division_is_a_choice():
    assert mapped([0, 0.1, 0.4], divide=True)[0] == [0, 25_000, 100_000]
    assert mapped([-2, 0, 6], divide=True)[0] == [0, 25_000, 100_000]


def test_constant_scores_divide_by_no_zero():
    assert mapped([0, 0, 0], divide=True)[0] == mapped([-4, -4, -4], divide=True)[0] == [0, 0, 0]


def test_ties_share_their_mean_rank():
    assert mapped([5, 9, 5, -1], rank_power=1)[0] == [40_000, 100_000, 40_000, 25_000]


SCORES = {
    "single": lambda rng: rng.normal(size=20_000).astype(np.float32),
    "closer than single precision": lambda rng: 1 + rng.random(20_000) * 1e-9,
    "mostly tied": lambda rng: rng.poisson(0.2, 20_000).astype(float),
    "around both zeros": lambda rng: rng.choice([-1e-40, -1e-60, -0.0, 0.0, 1e-60, 1e-40, 1], 20_000),
    "rare ties of two zeros": lambda rng: np.r_[-1e-44, -0.0, 0.0, rng.normal(size=5000)],
    "half precision": lambda rng: rng.normal(size=20_000).astype(np.float16),
    "many ties, large and small": lambda rng: np.log(rng.zipf(1.3, 200_000) - 0.999999),
    "with minus infinity": lambda rng: np.where(rng.random(20_000) < 0.4, -np.inf, rng.normal(size=20_000)),
    "so many that most are never sorted": lambda rng: rng.normal(size=1_000_000).astype(np.float32),
    "beyond single precision": lambda rng: rng.normal(size=100) * 1e300,
}


@pytest.mark.parametrize("kind", SCORES)
@pytest.mark.parametrize(("alpha", "real_length"), [(0.2, 0), (0.7, 416_885_800), (2, 5000)])
def test_the_rank_power_is_that_of_a_full_sort(kind, alpha, real_length):
    scores = SCORES[kind](np.random.default_rng(1))
    levels, record = mapped(scores, rank_power=alpha, real_length=real_length)
    assert levels == naive.rank_power(scores, alpha, real_length).tolist()
    assert record["rank_length"] == (real_length or len(scores))


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"rank_power": 0}, "above 0"),
        ({"rank_power": math.nan}, "above 0"),
        ({"rank_power": 1, "divide": True}, "one map"),
        ({"round_only": True, "divide": True}, "one map"),
        ({"round_only": True}, "`round_only` takes only values from 0 to 1"),
        ({"divide": True}, "too far apart"),
    ],
)
def test_refusals(choices, message):
    with pytest.raises(InputError, match=message):
        mapped([-1e308, 0, 1e308], **choices)
