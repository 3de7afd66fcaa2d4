"""`Chunk`, a consecutive part of a vector, held as floats or as levels, densely or sparsely.

A level is a submission's value times 100,000, as an integer. An offset is an index into the whole vector.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from epic_bench.array_types import Array
from epic_bench.scoring.levels import TOP_LEVEL
from epic_bench.vectors.faults import Fault, FaultLog, Place


def has_five_decimals(values: Array) -> NDArray[np.bool_]:
    """Which values stay the same when they are rounded to five decimals."""
    with np.errstate(over="ignore"):
        return np.asarray(np.rint(values * 1e5) / 1e5 == values)


def is_level(values: Array) -> NDArray[np.bool_]:
    """Which values a submission may hold: those from 0 to 1 with at most five decimals."""
    return (values >= 0) & (values <= 1) & has_five_decimals(values)


def nearest_levels(values: Array) -> NDArray[np.int64]:
    """Each value times 100,000, rounded to a whole number."""
    return np.rint(np.multiply(values, 1e5, dtype=np.float64)).astype(np.int64)


@dataclass(frozen=True)
class Chunk:
    """`size` consecutive values of a vector, from the offset `start` on. Messages call their source `file`.

    `data` holds levels if `are_levels`, and otherwise floats. In a dense chunk, `at` is None and `data` has
    an item for every position. In a sparse chunk, `data` is for the indices `at` alone, and every other
    position has `fill`. A chunk from a text file keeps its `text` and the number of its `first_line`, so that
    a faulty line can be quoted.
    """

    start: int
    size: int
    data: Array
    are_levels: bool
    file: str
    at: Array | None = None
    fill: int = 0
    text: bytes | None = None
    first_line: int = 1

    def dense(self) -> Array:
        """The data with an item for every position: levels or floats, as they are held."""
        if self.at is None:
            return self.data
        dense = np.full(self.size, self.fill, self.data.dtype)
        dense[self.at] = self.data
        return dense

    def values(self) -> Array:
        """The value of every position, as floats."""
        return self.dense() / TOP_LEVEL if self.are_levels else self.dense()

    def nonzero(self) -> tuple[Array, NDArray[np.float64]]:
        """The indices in the chunk of all positions that are not zero, and their values as floats."""
        if self.at is not None and self.fill == 0:
            is_nonzero = self.data != 0
            indices = self.at[is_nonzero]
            data = self.data[is_nonzero]
        else:
            dense = self.dense()
            indices = np.flatnonzero(dense != 0)
            data = dense[indices]
        divisor = TOP_LEVEL if self.are_levels else 1
        return indices, np.divide(data, divisor, dtype=np.float64)

    def with_data(self, data: Array, are_levels: bool) -> Self:
        """A dense copy of the chunk that has this `data`, and the same `start`, file and text."""
        return replace(self, size=len(data), data=data, are_levels=are_levels, at=None, fill=0)

    def report(self, fault_log: FaultLog, fault: Fault, indices: Array) -> None:
        """Logs `fault` for the values at these indices of the chunk. With no indices it does nothing."""
        if not len(indices):
            return
        # Only a fault's first case is shown, and finding a line's text costs time.
        place = fault_log.first.get(fault) or self._place(int(indices[0]))
        fault_log.add(fault, place, len(indices))

    def _place(self, index: int) -> Place:
        """Where in its file the value at this index stands, and how it is written there."""
        offset = self.start + index
        if self.text is None:
            return Place(self.file, offset + 1, "value", offset, str(self.values()[index]).encode())
        line = self.text.split(b"\n", index + 1)[index]
        return Place(self.file, self.first_line + index, "line", offset, line)
