"""Who may be the best on one metric: Hsu's multiple comparisons with the best, on the paired replicates."""

from collections.abc import Mapping

import numpy as np

from epic_bench.scoring.intervals import PERCENTILES
from epic_bench.scoring.result import Result

# Below the replicates' last decimal. Two results that move as one would otherwise have an error of zero.
_LEAST_ERROR = 1e-11


def may_be_best(results: Mapping[str, Result], metric: str) -> dict[str, bool]:
    """For each result's name, whether chance explains how far the result trails the others on the metric.

    A result's gap to each rival is measured in standard errors of their paired difference, and the largest
    gap is taken. The same is done in each bootstrap replicate after every result's mean is subtracted, which
    shows how large that gap gets by chance alone. The result may be the best if its observed gap is at most
    the 97.5th percentile of the chance gaps. That percentile grows with the number of rivals, which corrects
    for multiple testing. With one rival, this is the usual test of a real difference.
    """
    scores = np.array([result.metrics[metric] for result in results.values()])
    replicates = np.array([result.replicates[metric] for result in results.values()])
    noise = replicates - replicates.mean(axis=1, keepdims=True)
    _, upper_percentile = PERCENTILES
    verdicts = {}
    for index, name in enumerate(results):
        # A row for each rival, and a column for each replicate. The result's own row is all zeros.
        chance_gaps = noise - noise[index]
        errors = chance_gaps.std(axis=1).clip(_LEAST_ERROR)
        worst_chance_gaps = (chance_gaps / errors[:, None]).max(axis=0)
        worst_gap = np.max((scores - scores[index]) / errors)
        verdicts[name] = bool(worst_gap <= np.percentile(worst_chance_gaps, upper_percentile))
    return verdicts
