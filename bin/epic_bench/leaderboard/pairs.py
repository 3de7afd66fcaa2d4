"""The paired differences between every two results of one challenge."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from epic_bench.scoring.intervals import PERCENTILES, REPLICATES
from epic_bench.scoring.result import Result


class Gap(NamedTuple):
    """One score minus another, with its paired 95% interval if both have replicates."""

    value: float
    low: float | None = None
    high: float | None = None

    @property
    def winner(self) -> int:
        """1 if the first is really better, -1 if the second is, and otherwise 0."""
        return ((self.low or 0) > 0) - ((self.high or 0) < 0)


def gaps(results: Sequence[Result], metric: str) -> Iterator[Gap]:
    """Each result minus each later one. Many are taken at once, since 60 entries make 1,770 pairs."""
    replicates = np.array([result.replicates.get(metric, [np.nan] * REPLICATES) for result in results])
    for i, first in enumerate(results[:-1]):
        # Sorting first is several times quicker than the selection that `percentile` would make.
        ends = np.percentile(np.sort(replicates[i] - replicates[i + 1 :]), PERCENTILES, axis=1)
        for second, interval in zip(results[i + 1 :], ends.T.tolist(), strict=True):
            value = float(first.metrics[metric] - second.metrics[metric])
            yield Gap(value, *interval) if first.replicates and second.replicates else Gap(value)
