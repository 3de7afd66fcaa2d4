"""A map to five decimals as a step function of the score. Finding its steps spares an argsort."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Self

import numpy as np

from epic_bench.formats.chunk import nearest_levels
from epic_bench.scoring.cores import sort_in_place
from epic_bench.scoring.tally import TOP_LEVEL, Array

_MOVED_AT_ONCE = 1 << 22
_CELL_BITS = 20
_SHIFT = 32 - _CELL_BITS


def _single(values: Array) -> Array:
    with np.errstate(over="ignore"):
        return values.astype(np.float32, copy=False)


def _cells(values: Array) -> Array:
    """The top bits in single precision. Rounding to that keeps the order, so a cell is a range of scores."""
    return np.asarray(_single(values).view(np.uint32) >> _SHIFT)


@dataclass(frozen=True)
class Steps:
    """From each of the ascending `starts` on, a score has that step's level. None is below the first."""

    starts: Array
    levels: Array

    @classmethod
    def among(cls, scores: Array, function: Callable[[Array], Array]) -> Self:
        """The ascending `scores` include the start of every step of the `function`."""
        levels, firsts = np.unique(function(scores), return_index=True)
        return cls(scores[firsts], levels)

    def with_floor(self) -> Self:
        """The same steps, and the level 0 for minus infinity."""
        kept = self.levels > 0
        starts = np.insert(self.starts[kept], 0, -np.inf)
        return replace(self, starts=starts, levels=np.insert(self.levels[kept], 0, 0))

    def search(self, values: Array) -> Array:
        return np.asarray(self.levels[self.starts[1:].searchsorted(values, "right")])

    @cached_property
    def _table(self) -> Array:
        """The level of each cell, or -1 if a step starts in it."""
        with np.errstate(invalid="ignore"):
            table = self.search((np.arange(1 << _CELL_BITS, dtype=np.uint32) << _SHIFT).view(np.float32))
        starts = _single(self.starts[1:])
        table[_cells(starts)] = table[_cells(-starts[starts == 0])] = -1
        return table

    def __call__(self, values: Array) -> Array:
        """As `search`, and several times as fast on many values."""
        levels = self._table.take(_cells(values))
        unsure = np.flatnonzero(levels < 0)
        levels[unsure] = self.search(values[unsure])
        return np.asarray(levels)


def _widened(narrow: Array, end: int) -> Array:
    """The first `end` values in double precision. `narrow` shrinks as they move, so both are never whole."""
    wide = np.empty(len(narrow), np.float64)
    for start in reversed(range(0, end, _MOVED_AT_ONCE)):
        wide[start:end] = narrow[start:end]
        narrow.resize(end := start, refcheck=False)
    return wide


def sorted_scores(read: Callable[[], Iterable[Array]], length: int) -> Array:
    """One sorted copy of up to `length` scores, in single precision if that loses nothing."""
    copy, end = np.empty(length, np.float32), 0
    for values in read():
        if values.dtype != copy.dtype == np.float32 and np.any(_single(values) != values):
            copy = _widened(copy, end)
        copy[end : end + len(values)] = values
        end += len(values)
    sort_in_place(copy[:end])
    return copy[:end]


def steps_of(function: Callable[[Array], Array], ascending: Array) -> Steps:
    """Bisects for the lowest score that reaches each level, all levels at once."""
    wanted = np.arange(function(ascending[-1:])[0] + 1)
    low, high = np.zeros_like(wanted), np.full_like(wanted, len(ascending) - 1)
    while np.any(low < high):
        middle = (low + high) // 2
        reaches = function(ascending[middle]) >= wanted
        low, high = np.where(reaches, low, middle + 1), np.where(reaches, middle, high)
    return Steps.among(ascending[high], function)


def rank_power_steps(ascending: Array, alpha: float, stretch: float) -> Steps:
    """Of (`stretch` times rank)^-alpha, where 1 is the best rank and ties share their mean rank."""
    count = len(ascending)

    def exact_levels(values: Array) -> Array:
        search = partial(ascending.searchsorted, values)
        ranks = count - (search("left") + search("right") - 1) / 2
        return nearest_levels(np.power(np.maximum(ranks * stretch, 1), -alpha))

    # The worst rank that reaches each level, give or take the rounding of floats.
    with np.errstate(over="ignore"):
        worst = ((np.arange(TOP_LEVEL, 0, -1) - 0.5) / TOP_LEVEL) ** (-1 / alpha) / stretch
    ranks = np.unique(worst.clip(max=count).astype(np.int64))
    near = np.unique(ascending[(count - ranks[:, None] + [-1, 0, 1]).clip(0, count - 1)])
    # A tie's mean rank may fall short, and then the step starts at the next score.
    following = ascending[ascending.searchsorted(near, "right").clip(max=count - 1)]
    return Steps.among(np.unique(np.concatenate([ascending[:1], near, following])), exact_levels)
