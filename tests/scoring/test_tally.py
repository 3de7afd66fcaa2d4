"""Counts and offsets past 32 bits, and floats at the ends of their range."""

from fractions import Fraction

import numpy as np
import pytest

import oracle
from epic_bench.scoring.accumulators import GroupHistograms, ScoresAt, Segment
from epic_bench.scoring.tally import Tally, correlation


def test_counts_are_64_bit():
    # The negatives that score below both positives, as the first does, and as the second does.
    low = 6_000_000_000
    tied = 5_000_000_000
    high = 3
    tally = Tally(np.array([0.5, 0.9]), np.array([1.0, 2.0]))
    tally.add(np.array([0.1, 0.5, 0.9]), np.array([low, tied + 1, high + 1]))
    negatives = low + tied + high
    assert tally.negatives == negatives
    outranked = low + Fraction(tied, 2) + low + tied + Fraction(high, 2)
    assert tally.rocauc() == pytest.approx(outranked / (2 * negatives), rel=1e-14)
    assert tally.prauc() == pytest.approx((1 / (high + 1) + 2 / (tied + high + 2)) / 2, rel=1e-14)


def test_offsets_are_64_bit():
    far = 6_318_256_148
    picker = ScoresAt(np.array([far % 2**32 + 1, far + 1]))
    picker.add(Segment(far, np.array([7, 8, 9]), np.ones(3, bool)))
    assert picker.levels(picker.offsets).tolist() == [0, 8]
    no_reads = np.zeros(0, int)
    halves = {"first": np.array([[0, far]]), "second": np.array([[far, far + 9]])}
    counted = GroupHistograms(far + 9, no_reads, no_reads, no_reads > 0, 0, halves)
    counted.add(Segment(far - 1, np.array([7, 8, 9]), np.ones(3, bool)))
    assert [np.flatnonzero(counted.histogram(name)).tolist() for name in halves] == [[7], [8, 9]]


def test_a_histogram_counts_past_32_bits():
    no_reads = np.zeros(0, int)
    counted = GroupHistograms(2**33, no_reads, no_reads, no_reads > 0, 0, {})
    counted.add(Segment(0, np.array([5, 5, 6, 5]), np.array([True, True, True, False])))
    counted._histograms *= 2**32
    assert counted.histogram()[5:7].tolist() == [2**33, 2**32]


@pytest.mark.parametrize(
    ("scale", "shift"), [(1e300, 0), (1e-300, 0), (1, 2.0**50)], ids=["huge", "tiny", "far from 0"]
)
def test_correlation_survives_extreme_floats(scale, shift):
    x = np.array([1.0, 5, 2, 4, 4])
    y = np.array([2.0, 9, 5, 4, 1])
    assert correlation(x * scale + shift, y) == oracle.close_to(oracle.correlation(x, y))


def test_curves_have_the_areas_of_their_metrics():
    rng = np.random.default_rng(0)
    counts = rng.poisson(0.3, 500).astype(float)
    scores = np.round(counts + rng.normal(size=500), 1)
    tally = Tally(scores[counts > 0], counts[counts > 0])
    tally.add(np.sort(scores))
    expected = oracle.metrics(counts, scores)
    false, true = tally.roc(10_000)
    recall, precision = tally.precision_recall(10_000)
    assert np.trapezoid(true, false) == oracle.close_to(expected["rocauc"])
    assert np.diff(recall, prepend=0) @ precision == oracle.close_to(expected["prauc"])
