"""The paired differences between every two results of one challenge."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from epic_bench.scoring.intervals import PERCENTILES
from epic_bench.scoring.result import Result


@dataclass(frozen=True)
class Gap:
    """One score minus another, with its paired 95% interval if both have replicates."""

    value: float
    low: float | None = None
    high: float | None = None

    @property
    def winner(self) -> int:
        """1 if the first is really better, -1 if the second is, and otherwise 0."""
        return ((self.low or 0) > 0) - ((self.high or 0) < 0)


def gaps(results: Sequence[Result], metric: str) -> dict[tuple[int, int], Gap]:
    """Result i minus result j, for each i < j. Many are taken at once, since 60 entries make 1,770 pairs."""
    resampled = [i for i, result in enumerate(results) if metric in result.replicates]
    replicates = np.array([results[i].replicates[metric] for i in resampled])
    bounds: dict[tuple[int, int], list[float]] = {}
    for row, i in enumerate(resampled[:-1]):
        # Sorting first is several times quicker than the selection that `percentile` would make.
        ends = np.percentile(np.sort(replicates[row] - replicates[row + 1 :]), PERCENTILES, axis=1)
        bounds |= {(i, j): each for j, each in zip(resampled[row + 1 :], ends.T.tolist(), strict=True)}
    values = [float(result.metrics[metric]) for result in results]
    return {
        (i, j): Gap(values[i] - values[j], *bounds.get((i, j), ()))
        for i in range(len(values))
        for j in range(i + 1, len(values))
    }
