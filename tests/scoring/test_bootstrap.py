"""The bootstrap's weights, and how often its intervals are right."""

import hashlib

import numpy as np
from scipy import stats

from epic_bench.scoring import bootstrap
from scoring.simulation import simulate


def test_weights_are_exponential_and_follow_the_challenge_alone():
    """The digest is of release 0.1.0's draws, with which all stored replicates were made."""
    draws = bootstrap.raw_draws("sacCer3")
    assert draws.shape == (1000, 100)
    digest = hashlib.sha256(draws.astype("<u8").tobytes()).hexdigest()
    assert digest == "36eb0b599ff8b968927eec2249dff9e70df03c2907ceac814c07849886cb4cf4"
    assert stats.kstest(bootstrap.exponential_weights(draws).ravel(), "expon").pvalue > 0.01
    extremes = bootstrap.exponential_weights(np.array([0, 2**64 - 1], np.uint64))
    assert np.all((extremes > 0) & np.isfinite(extremes))


def test_intervals_cover_and_equal_models_are_rarely_called_different():
    """On small genomes, the hardest case. docs/metrics.md has the rates up to EPIC's size."""
    _, covered, called = simulate(genomes=250, promoters=250)
    for metric in ("prauc", "spearman"):
        assert 0.90 <= covered[metric] <= 0.99
        assert 0.01 <= called[metric] <= 0.10
