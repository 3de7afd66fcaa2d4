"""The scale and the sample that a blend is fitted on."""

import numpy as np
import pytest
from scipy.stats import norm, rankdata

from epic_bench.scoring.ranking import Ranking
from epic_bench.scoring.weights import normal_scores, sample_negatives


def test_normal_scores_keep_a_large_tie_apart_from_its_neighbours():
    scores = np.random.default_rng(0).normal(size=50_000).clip(1)
    expected = norm.ppf((rankdata(scores) - 0.5) / len(scores))
    to_normal = normal_scores(Ranking(lambda: [scores], len(scores)))
    assert to_normal(scores) == pytest.approx(expected, abs=0.01)


def test_sampled_negatives_stand_for_all_and_keep_the_best():
    scores = np.random.default_rng(0).normal(size=(2, 1_000_000))
    kept, times = sample_negatives(scores, 400_000_000, np.random.default_rng(1))
    assert len(times) < 30_000
    assert times.sum() == pytest.approx(1_000_000, rel=0.05)
    assert times[kept[0] > 2].sum() == pytest.approx(np.sum(scores[0] > 2), rel=0.1)
    assert np.sum(kept.max(axis=0) > 3.8) == np.sum(scores.max(axis=0) > 3.8) > 0
