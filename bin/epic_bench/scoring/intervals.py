"""What bootstrap replicates say about one score, or about the difference between two."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from epic_bench.scoring.result import Result

REPLICATES = 1000
PERCENTILES = (2.5, 97.5)


@dataclass(frozen=True)
class Difference:
    """One result's score minus another's, with its paired 95% interval, or NaN if one has no replicates."""

    value: float
    low: float
    high: float

    @property
    def winner(self) -> int:
        """1 if the first is really better, -1 if the second is, and otherwise 0."""
        return (self.low > 0) - (self.high < 0)

    @property
    def is_real(self) -> bool:
        return self.winner != 0

    @property
    def ends(self) -> list[float]:
        return [] if np.isnan(self.low) else [self.low, self.high]


def interval(replicates: Sequence[float]) -> tuple[float, float]:
    low, high = np.percentile(replicates, PERCENTILES)
    return float(low), float(high)


def standard_error(replicates: Sequence[float]) -> float:
    return float(np.std(replicates, ddof=1))


def differences(results: Sequence[Result], metric: str) -> Iterator[Difference]:
    """Each result minus each later one. Many are taken at once, since 60 entries make 1,770 pairs.

    They need the same fingerprint, so that replicate i had the same weights in each.
    """
    replicates = np.array([result.replicates.get(metric, [np.nan] * REPLICATES) for result in results])
    for i, first in enumerate(results[:-1]):
        # Sorting first is several times quicker than the selection that `percentile` would make.
        ends = np.percentile(np.sort(replicates[i] - replicates[i + 1 :]), PERCENTILES, axis=1)
        for second, (low, high) in zip(results[i + 1 :], ends.T.tolist(), strict=True):
            yield Difference(float(first.metrics[metric] - second.metrics[metric]), low, high)


def difference(first: Result, second: Result, metric: str) -> Difference:
    return next(differences([first, second], metric))
