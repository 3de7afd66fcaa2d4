"""A histogram of levels that remembers each bootstrap block's share, in the memory of one."""

from collections.abc import Iterator
from typing import Self

import numpy as np

from epic_bench.formats.store import Store
from epic_bench.scoring.tally import TOP_LEVEL, Array


class BlockHistogram:
    """The pass goes block by block, so each block's counts are put in `store` when the next one begins."""

    def __init__(self, store: Store) -> None:
        self._store, self._block = store, 0
        self._stored: list[tuple[int, int, int]] = []
        self._open = np.zeros(TOP_LEVEL + 2, np.int32)  # The last cell takes the level -1.
        self._total = np.zeros(TOP_LEVEL + 1, np.int64)

    def add(self, block: int, levels: Array) -> None:
        if block != self._block:
            self._close()
            self._block = block
        np.add.at(self._open, levels, np.int32(1))

    def merge(self, other: Self) -> None:
        for block, levels, times in other.parts():
            self._close()
            self._block, self._open[levels] = block, times

    def _close(self) -> None:
        levels = np.flatnonzero(self._open[:-1] > 0)
        start = self._store.append(levels)
        self._store.append(self._open.take(levels))
        self._stored.append((self._block, start, start + 2 * len(levels)))
        self._total += self._open[:-1]
        self._open.fill(0)

    def total(self) -> Array:
        self._close()
        return self._total

    def parts(self) -> Iterator[tuple[int, Array, Array]]:
        self._close()
        for block, start, stop in self._stored:
            levels, times = self._store.read(start, stop).reshape(2, -1)
            yield block, levels, times
