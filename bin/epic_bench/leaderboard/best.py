"""Who may be the best on one metric: Hsu's multiple comparisons with the best, on the paired replicates."""

from collections.abc import Mapping

import numpy as np

from epic_bench.scoring.intervals import PERCENTILES
from epic_bench.scoring.result import Result

# Below the replicates' last decimal. Two results that move as one have no other error.
_LEAST_ERROR = 1e-11


def may_be_best(results: Mapping[str, Result], metric: str) -> dict[str, bool]:
    """For each result, whether chance explains how far it trails the others.

    Its worst gap, in standard errors, is set against the worst gap of each replicate. Both grow with the
    number of rivals, which is the correction. With one rival, this is the test of a real difference.
    """
    values = np.array([result.metrics[metric] for result in results.values()])
    noise = np.array([result.replicates[metric] for result in results.values()])
    noise -= noise.mean(axis=1, keepdims=True)
    found = {}
    for index, name in enumerate(results):
        paired = noise - noise[index]
        errors = paired.std(axis=1).clip(_LEAST_ERROR)
        limit = np.percentile((paired / errors[:, None]).max(axis=0), PERCENTILES[1])
        found[name] = bool(np.max((values - values[index]) / errors) <= limit)
    return found
