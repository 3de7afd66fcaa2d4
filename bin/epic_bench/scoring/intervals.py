"""What bootstrap replicates say about one score, or about the difference between two."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from epic_bench.scoring.result import Result

REPLICATES = 1000
PERCENTILES = (2.5, 97.5)


@dataclass(frozen=True)
class Difference:
    """One result's score minus another's, with the paired 95% interval from `low` to `high`.

    `low` and `high` are NaN if either result has no bootstrap replicates.
    """

    value: float
    low: float
    high: float

    @property
    def winner(self) -> int:
        """1 if the whole interval is above 0, -1 if it is below 0, and 0 if it holds 0 or is NaN."""
        if self.low > 0:
            return 1
        return -1 if self.high < 0 else 0

    @property
    def is_real(self) -> bool:
        """Whether the interval excludes 0."""
        return self.winner != 0

    @property
    def ends(self) -> list[float]:
        """The interval's low and high end, or an empty list if there is no interval."""
        return [] if np.isnan(self.low) else [self.low, self.high]


def interval(replicates: Sequence[float]) -> tuple[float, float]:
    """The low and high end of the central 95% of the replicates."""
    low, high = np.percentile(replicates, PERCENTILES)
    return float(low), float(high)


def standard_error(replicates: Sequence[float]) -> float:
    """The standard deviation of the replicates."""
    return float(np.std(replicates, ddof=1))


def differences(results: Sequence[Result], metric: str) -> Iterator[Difference]:
    """Yields each result's `metric` minus each later result's, in the order of `itertools.combinations`.

    The results must have the same fingerprint, so that their bootstrap replicates used the same weights and
    can be subtracted pair by pair. One result is compared with all later ones at once, since 60 entries make
    1,770 pairs.
    """
    no_replicates = [np.nan] * REPLICATES
    replicates = np.array([result.replicates.get(metric, no_replicates) for result in results])
    for index, first in enumerate(results[:-1]):
        later = slice(index + 1, None)
        # Sorting first is several times quicker than the selection that `percentile` would make.
        paired_differences = np.sort(replicates[index] - replicates[later])
        lows, highs = np.percentile(paired_differences, PERCENTILES, axis=1).tolist()
        for second, low, high in zip(results[later], lows, highs, strict=True):
            yield Difference(float(first.metrics[metric] - second.metrics[metric]), low, high)


def difference(first: Result, second: Result, metric: str) -> Difference:
    """The first result's score minus the second's, with the paired interval."""
    return next(differences([first, second], metric))
