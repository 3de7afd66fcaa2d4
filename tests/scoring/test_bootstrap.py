"""The bootstrap's weights, and how often its intervals are right."""

import hashlib

import numpy as np
from scipy import stats

from epic_bench.scoring import bootstrap
from scoring.simulation import simulate


def test_weights_are_exponential_and_follow_the_challenge_alone():
    seed = int.from_bytes(hashlib.sha256(b"sacCer3").digest(), "little")
    draws = bootstrap.raw_draws("sacCer3")
    assert draws.shape == (1000, 100)
    assert np.array_equal(draws.ravel(), np.random.PCG64(seed).random_raw(100_000))
    assert stats.kstest(bootstrap.exponential_weights(draws).ravel(), "expon").pvalue > 0.01
    extremes = bootstrap.exponential_weights(np.array([0, 2**64 - 1], np.uint64))
    assert np.all((extremes > 0) & np.isfinite(extremes))


def test_intervals_cover_and_equal_models_are_rarely_called_different():
    """On small genomes, the hardest case. docs/metrics.md has the rates up to EPIC's size."""
    _, covered, called = simulate(genomes=250, promoters=250)
    for metric in ("prauc", "spearman"):
        assert 0.90 <= covered[metric] <= 0.99
        assert 0.01 <= called[metric] <= 0.10
