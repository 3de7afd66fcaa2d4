"""The map from a score to its level, as a step function that is found without ranking every score.

A *level* is a submission's value times 100,000. Under `rank^-alpha` a higher score never gets a lower level,
and there are only 100,001 levels. So the lowest score of each level defines the whole map. Solving the map
for the rank gives the worst rank that still rounds to each level, and only the scores at those ranks need to
be known exactly. `Ranking` finds those scores in two passes, with no sorted copy. Their levels are then
computed from their true ranks, ties included, so the steps give what a full sort would.

A *bucket* is a range of scores that share their leading bits as float32. Most scores are mapped by a lookup
table of buckets. Only the scores in a bucket with several levels need a binary search among the steps.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from epic_bench.array_types import Array
from epic_bench.scoring.cores import on_threads
from epic_bench.scoring.levels import TOP_LEVEL
from epic_bench.scoring.ranking import Ranking, SortedScores, bucket_scores, buckets
from epic_bench.vectors.chunk import nearest_levels

_SEVERAL_LEVELS = -1  # In the table, for a bucket in which a step starts.
# The table has about one bucket for each 32 scores. Over 2^22 buckets would not stay in the CPU's cache.
_SCORES_PER_BUCKET_BITS = 5
_FEWEST_BITS = 12
_MOST_BITS = 22


@dataclass(frozen=True)
class Steps:
    """A step function: a score from `starts[i]` up to the next start has `levels[i]`. Both ascend.

    Attributes:
        starts: The lowest score of each step. No score that is mapped is below the first.
        levels: The level of each step.
        bits: The number of leading bits that define a bucket of the lookup table.
        before: The next lower score before each start, or None if unknown. With these, a bucket whose lowest
            score starts a step needs no search, which matters for a large tie.
    """

    starts: Array
    levels: Array
    bits: int = 16
    before: Array | None = None

    def __call__(self, scores: Array) -> Array:
        """The level of each score. On many scores, this is several times as fast as `search`."""
        levels = self._levels_by_bucket.take(buckets(scores, self.bits))
        needs_search = np.flatnonzero(levels == _SEVERAL_LEVELS)
        levels[needs_search] = self.search(scores[needs_search])
        return np.asarray(levels)

    def search(self, scores: Array) -> Array:
        """The level of each score, by a binary search among the starts."""
        return np.asarray(self.levels[self.starts[1:].searchsorted(scores, "right")])

    def lowest_scores(self, levels: Array) -> Array:
        """For each of `levels`, the lowest score that maps to at least that level, or else plus infinity."""
        starts = np.append(self.starts.astype(np.float64), np.inf)
        return np.asarray(starts[self.levels.searchsorted(levels)])

    def with_floor(self) -> Self:
        """A copy of the steps in which minus infinity gets the level 0.

        So does any finite score below the first step whose level is above 0.
        """
        is_above_zero = self.levels > 0
        lowest_finite = np.finfo(self.starts.dtype).min
        starts = np.insert(self.starts[is_above_zero].clip(lowest_finite), 0, -np.inf)
        levels = np.insert(self.levels[is_above_zero], 0, 0)
        return replace(self, starts=starts, levels=levels, before=None)

    @cached_property
    def _levels_by_bucket(self) -> Array:
        """The level of each bucket's scores, or `_SEVERAL_LEVELS` if they may differ."""
        every_bucket = np.arange(1 << self.bits, dtype=np.uint32)
        with np.errstate(invalid="ignore"):  # Some buckets are those of NaN.
            table = self.search(bucket_scores(every_bucket, self.bits))
        start_buckets = buckets(self.starts, self.bits)
        table[start_buckets] = self.levels
        if self.before is None:
            table[start_buckets] = _SEVERAL_LEVELS
        else:
            # A bucket has one level if the step starts at its lowest score.
            starts_inside = buckets(self.before, self.bits) == start_buckets
            table[start_buckets[starts_inside]] = _SEVERAL_LEVELS
        return table


def rank_levels(ranks: Array, alpha: float, rank_factor: float) -> Array:
    """The level of (`rank_factor` times rank)^-alpha for each rank, where the best rank is 1.

    A scaled rank below 1 counts as 1, so that no level exceeds `TOP_LEVEL`.
    """
    stretched_ranks = np.maximum(ranks * rank_factor, 1)
    return nearest_levels(np.power(stretched_ranks, -alpha))


def rank_power_steps(ranking: Ranking, alphas: Sequence[float], rank_factor: float) -> dict[float, Steps]:
    """For each alpha, the steps of (`rank_factor` times rank)^-alpha. Ties share their mean rank.

    `rank_factor` scales the ranks of a held-out challenge up to the length of the real test.
    """
    indices = {alpha: _step_indices(len(ranking), alpha, rank_factor) for alpha in alphas}
    ascending = ranking.exact_at(np.concatenate(list(indices.values())))
    steps = on_threads(lambda alpha: _steps(ascending, indices[alpha], alpha, rank_factor), indices)
    return dict(zip(indices, steps, strict=True))


def _step_indices(count: int, alpha: float, rank_factor: float) -> Array:
    """The indices into `count` ascending scores at which a step may start."""
    # Each level's lower rounding boundary is solved for the rank. Rank 1 is the highest score, so the rank r
    # has the index `count - r`.
    lowest_that_round_up = (np.arange(TOP_LEVEL, 0, -1) - 0.5) / TOP_LEVEL
    with np.errstate(over="ignore"):
        worst_ranks = lowest_that_round_up ** (-1 / alpha) / rank_factor
    whole_ranks = np.unique(worst_ranks.clip(max=count).astype(np.int64))
    indices = count - whole_ranks
    # Floating point may be off by one rank either way, and the first step starts at the lowest score.
    with_neighbours = np.concatenate([[0], indices - 1, indices, indices + 1])
    return with_neighbours.clip(0, count - 1)


def _steps(ascending: SortedScores, indices: Array, alpha: float, rank_factor: float) -> Steps:
    """The steps of one alpha. Each starts at a score at one of the `indices`, or at the next higher score."""
    count = len(ascending)
    scores_at_indices = np.unique(ascending[indices])
    # A tie's mean rank may fall short of the level, and then the step starts at the next higher score.
    next_higher = ascending[ascending.searchsorted(scores_at_indices, "right").clip(max=count - 1)]
    candidates = np.union1d(scores_at_indices, next_higher)

    first_of_tie = ascending.searchsorted(candidates, "left")
    last_of_tie = ascending.searchsorted(candidates, "right") - 1
    mean_ranks = count - (first_of_tie + last_of_tie) / 2
    # The candidates ascend, so the first candidate with each level is the start of that level's step.
    levels, lowest_of_level = np.unique(rank_levels(mean_ranks, alpha, rank_factor), return_index=True)

    before = ascending[(first_of_tie[lowest_of_level] - 1).clip(0)]
    bits = min(max(count.bit_length() - _SCORES_PER_BUCKET_BITS, _FEWEST_BITS), _MOST_BITS)
    return Steps(candidates[lowest_of_level], levels, bits, before)
