"""A map to five decimals as a step function of the score. Finding its steps spares an argsort."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Self

import numpy as np

from epic_bench.array_types import Array
from epic_bench.scoring.cores import on_threads
from epic_bench.scoring.levels import TOP_LEVEL
from epic_bench.scoring.ranking import Ranking, SortedScores, bucket_scores, buckets
from epic_bench.vectors.chunk import nearest_levels


@dataclass(frozen=True)
class Steps:
    """From each of the ascending `starts` on, a score has that step's level. None is below the first.

    A table with a level for each bucket of `bits` leading bits spares most scores a search. If it is
    known which score comes `before` each start, a large tie is spared it too.
    """

    starts: Array
    levels: Array
    bits: int = 16
    before: Array | None = None

    def with_floor(self) -> Self:
        """The same steps for all numbers, and the level 0 for minus infinity."""
        kept = self.levels > 0
        starts = np.insert(self.starts[kept].clip(np.finfo(self.starts.dtype).min), 0, -np.inf)
        return replace(self, starts=starts, levels=np.insert(self.levels[kept], 0, 0), before=None)

    def search(self, values: Array) -> Array:
        return np.asarray(self.levels[self.starts[1:].searchsorted(values, "right")])

    @cached_property
    def _table(self) -> Array:
        """The level of each bucket, or -1 if its scores may have several."""
        with np.errstate(invalid="ignore"):
            table = self.search(bucket_scores(np.arange(1 << self.bits, dtype=np.uint32), self.bits))
        first = buckets(self.starts, self.bits)
        table[first] = self.levels
        table[first if self.before is None else first[buckets(self.before, self.bits) == first]] = -1
        return table

    def __call__(self, values: Array) -> Array:
        """As `search`, and several times as fast on many values."""
        levels = self._table.take(buckets(values, self.bits))
        unsure = np.flatnonzero(levels < 0)
        levels[unsure] = self.search(values[unsure])
        return np.asarray(levels)


def rank_levels(ranks: Array, alpha: float, rank_factor: float) -> Array:
    return nearest_levels(np.power(np.maximum(ranks * rank_factor, 1), -alpha))


def _step_indices(count: int, alpha: float, rank_factor: float) -> Array:
    """Where the sorted scores have the worst rank that reaches each level, give or take rounding."""
    with np.errstate(over="ignore"):
        worst = ((np.arange(TOP_LEVEL, 0, -1) - 0.5) / TOP_LEVEL) ** (-1 / alpha) / rank_factor
    ranks = np.unique(worst.clip(max=count).astype(np.int64))
    return np.append(0, (count - ranks[:, None] + [-1, 0, 1]).clip(0, count - 1))


def _steps(ascending: SortedScores, indices: Array, alpha: float, rank_factor: float) -> Steps:
    count, near = len(ascending), np.unique(ascending[indices])
    # A tie's mean rank may fall short, and then the step starts at the next score.
    scores = np.union1d(near, ascending[ascending.searchsorted(near, "right").clip(max=count - 1)])
    search = partial(ascending.searchsorted, scores)
    ranks = count - (search("left") + search("right") - 1) / 2
    levels, firsts = np.unique(rank_levels(ranks, alpha, rank_factor), return_index=True)
    before = ascending[(search("left")[firsts] - 1).clip(0)]
    return Steps(scores[firsts], levels, min(max(count.bit_length() - 5, 12), 22), before)


def rank_power_steps(ranking: Ranking, alphas: Sequence[float], rank_factor: float) -> dict[float, Steps]:
    """Of (`rank_factor` times rank)^-alpha, where 1 is the best rank and ties share their mean rank."""
    indices = {alpha: _step_indices(len(ranking), alpha, rank_factor) for alpha in alphas}
    ascending = ranking.exact_at(np.concatenate([*indices.values()]))
    steps = on_threads(lambda alpha: _steps(ascending, indices[alpha], alpha, rank_factor), indices)
    return dict(zip(indices, steps, strict=True))
