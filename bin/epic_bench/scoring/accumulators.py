"""Counting a submission's levels as they stream past. There are only 100,001, so nothing is sorted."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike

from epic_bench.scoring.tally import Array

LEVEL_SCORES = np.arange(100_001) / 100_000


def count_levels(histograms: Array, levels: Array, selected: Array) -> None:
    """Adds the selected levels to `histograms[1]`, and the others to `histograms[0]`."""
    chosen = np.count_nonzero(selected)
    if chosen in (0, len(levels)):
        np.add.at(histograms[int(chosen > 0)], levels, 1)
    else:
        np.add.at(histograms.reshape(-1), levels + selected * histograms.shape[1], 1)


class Picker:
    """Keeps the values that pass at ascending offsets."""

    def __init__(self, offsets: Array, dtype: DTypeLike) -> None:
        self.offsets = offsets
        self.values = np.zeros(len(offsets), dtype)

    def pick(self, start: int, values: Array) -> Array:
        first, last = self.offsets.searchsorted((start, start + len(values)))
        self.values[first:last] = values[self.offsets[first:last] - start]
        return self.values[first:last]

    def at(self, offsets: Array) -> Array:
        return self.values[self.offsets.searchsorted(offsets)]


@dataclass(frozen=True)
class Division:
    """Cuts a vector into groups: from `starts[i]` up to the next start, positions are in `groups[i]`."""

    starts: Array
    groups: Array

    def group_at(self, offsets: Array) -> Array:
        return np.asarray(self.groups[self.starts.searchsorted(offsets, "right") - 1])


class Census:
    """One pass gives a histogram of the selected positions for every group of every division."""

    def __init__(self, length: int, divisions: Sequence[Division]) -> None:
        self.tables = [np.zeros((max(each.groups) + 1, len(LEVEL_SCORES)), np.int64) for each in divisions]
        self._divisions = divisions
        self._cuts = np.unique(np.concatenate([[length], *(each.starts for each in divisions)]))
        self._groups = [each.group_at(self._cuts[:-1]) for each in divisions]
        self._open = np.zeros((2, len(LEVEL_SCORES)), np.int64)
        self._segment = 0

    @property
    def unselected(self) -> Array:
        return np.asarray(self._open[0])

    def add(self, start: int, levels: Array, selected: Array) -> None:
        while len(levels):
            room = int(self._cuts[self._segment + 1]) - start
            count_levels(self._open, levels[:room], selected[:room])
            if room <= len(levels):
                for table, groups in zip(self.tables, self._groups, strict=True):
                    table[groups[self._segment]] += self._open[1]
                self._open[1] = 0
                self._segment += 1
            start, levels, selected = start + room, levels[room:], selected[room:]

    def remove(self, offsets: Array, levels: Array, selected: Array) -> None:
        """Takes back single positions, once the pass is over."""
        for table, division in zip(self.tables, self._divisions, strict=True):
            np.subtract.at(table, (division.group_at(offsets[selected]), levels[selected]), 1)
        np.subtract.at(self.unselected, levels[~selected], 1)
