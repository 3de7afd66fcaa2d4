"""What bootstrap replicates say about one score, or about the difference between two."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from epic_bench.scoring.result import Result

REPLICATES = 1000
PERCENTILES = (2.5, 97.5)


@dataclass(frozen=True)
class Difference:
    """One result's score minus another's, with its paired 95% interval."""

    value: float
    low: float
    high: float

    @property
    def is_real(self) -> bool:
        return self.low > 0 or self.high < 0


def interval(replicates: Sequence[float]) -> tuple[float, float]:
    low, high = np.percentile(replicates, PERCENTILES)
    return float(low), float(high)


def standard_error(replicates: Sequence[float]) -> float:
    return float(np.std(replicates, ddof=1))


def difference(first: Result, second: Result, metric: str) -> Difference:
    """Both need replicates and the same fingerprint, so that replicate i had the same weights in each."""
    paired = np.subtract(first.replicates[metric], second.replicates[metric])
    return Difference(first.metrics[metric] - second.metrics[metric], *interval(paired.tolist()))
