"""A part of a vector, in the cheapest form that its reader could give."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from epic_bench.array_types import Array
from epic_bench.scoring.levels import TOP_LEVEL
from epic_bench.vectors.faults import Fault, FaultLog, Place


def has_five_decimals(values: Array) -> NDArray[np.bool_]:
    with np.errstate(over="ignore"):
        return np.asarray(np.rint(values * 1e5) / 1e5 == values)


def is_level(values: Array) -> NDArray[np.bool_]:
    return (values >= 0) & (values <= 1) & has_five_decimals(values)


def nearest_levels(values: Array) -> NDArray[np.int64]:
    return np.rint(np.multiply(values, 1e5, dtype=np.float64)).astype(np.int64)


@dataclass(frozen=True)
class Chunk:
    """`size` values from offset `start`. With `at`, `data` is for those indices and the rest are `fill`."""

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
        if self.at is None:
            return self.data
        dense = np.full(self.size, self.fill, self.data.dtype)
        dense[self.at] = self.data
        return dense

    def values(self) -> Array:
        return self.dense() / TOP_LEVEL if self.are_levels else self.dense()

    def nonzero(self) -> tuple[Array, NDArray[np.float64]]:
        """The indices and values of all that is not zero."""
        is_sparse = self.at is not None and not self.fill
        data = self.data if is_sparse else self.dense()
        kept = np.flatnonzero(data != 0)
        values = np.divide(data[kept], TOP_LEVEL if self.are_levels else 1, dtype=np.float64)
        return (self.at[kept] if self.at is not None and is_sparse else kept), values

    def with_data(self, data: Array, are_levels: bool) -> Self:
        return replace(self, size=len(data), data=data, are_levels=are_levels, at=None, fill=0)

    def report(self, fault_log: FaultLog, fault: Fault, indices: Array) -> None:
        if not len(indices):
            return
        index = int(indices[0])
        if fault in fault_log.first:
            place = fault_log.first[fault]
        elif self.text is None:
            offset = self.start + index
            place = Place(self.file, offset + 1, "value", offset, str(self.values()[index]).encode())
        else:
            text = self.text.split(b"\n", index + 1)[index]
            place = Place(self.file, self.first_line + index, "line", self.start + index, text)
        fault_log.add(fault, place, len(indices))
