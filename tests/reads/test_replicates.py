"""How well replicates agree."""

import numpy as np
import pytest
from scipy.stats import pearsonr

from epic_bench.reads.replicates import _Correlation

VARIED = np.log1p(np.random.default_rng(0).poisson(3, (2, 1000)))


def correlation_in_batches(pairs):
    correlation = _Correlation()
    for batch in np.split(pairs, [0, 300], axis=1):
        correlation.add(batch)
    return correlation.r()


def test_batches_give_the_correlation_of_all_pairs():
    assert correlation_in_batches(VARIED) == pytest.approx(pearsonr(*VARIED).statistic)


@pytest.mark.parametrize("count", [1, 2, 5, 9])
def test_a_replicate_with_one_count_everywhere_has_no_correlation(count):
    constant = np.full(1000, np.log1p(count))
    assert np.isnan(correlation_in_batches(np.array([constant, VARIED[0]])))
