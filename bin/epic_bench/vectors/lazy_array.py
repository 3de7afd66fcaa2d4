"""An array whose shape is known at once, and whose values are read a piece at a time."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from epic_bench.array_types import Array
from epic_bench.storage.inputs import Stamp, open_input, stamp_of

# Scattered indices are read in stretches of at most this many values, so that memory stays bounded however
# far apart the indices are.
STRETCH_VALUES = 1 << 20

# Gives a file's bytes from a start up to a stop, as an array of uint8.
ReadBytes = Callable[[int, int], Array]


@dataclass(frozen=True)
class LazyArray(ABC):
    """An array with a known `shape` and `dtype`, whose values are fetched with `read`.

    Axes of length 1 are ignored. An array of both strands, with n positions each, has the shape (2 * n,), (2,
    n) or (n, 2).
    """

    shape: tuple[int, ...]
    dtype: np.dtype[Any]

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def has_strands_in_columns(self) -> bool:
        """Whether the shape is (n, 2)."""
        sides = [side for side in self.shape if side != 1]
        return len(sides) == 2 and sides[1] == 2

    @abstractmethod
    def read(self, indices: slice | Array, strand: int | None = None) -> Array:
        """The values at `indices` of a one-dimensional array.

        With a `strand` (0 for plus, 1 for minus), the array holds both strands, and `indices` count within
        that strand.
        """


@dataclass(frozen=True)
class MemoryArray(LazyArray):
    """A `LazyArray` around `values`, which are in memory already."""

    values: Array

    def read(self, indices: slice | Array, strand: int | None = None) -> Array:
        """The values at `indices` of the array, or of one `strand`. The result may be a view of `values`."""
        values = np.atleast_1d(self.values.squeeze())
        if strand is None:
            return values[indices]
        by_strand = values.T if self.has_strands_in_columns else values.reshape(2, -1)
        return np.asarray(by_strand[strand][indices])


@dataclass(frozen=True)
class FileArray(LazyArray):
    """A `LazyArray` that begins at the byte `offset` of a file, in column-major order if `is_fortran`.

    The file is read and not memory-mapped, because a mapped file that is truncated kills the process with no
    message.
    """

    read_bytes: ReadBytes
    offset: int = 0
    is_fortran: bool = False

    def read(self, indices: slice | Array, strand: int | None = None) -> Array:
        """The values at `indices` of the array, or of one `strand`. Nearby indices share one read."""
        if isinstance(indices, slice):
            length = self.size if strand is None else self.size // 2
            start, stop, _ = indices.indices(length)
            return self._between(start, stop, strand)

        values = np.empty(len(indices), self.dtype)
        if not len(indices):
            return values
        # Consecutive indices that fall in one stretch form a group, which is fetched with a single read.
        group_starts = np.flatnonzero(np.diff(indices // STRETCH_VALUES)) + 1
        for first, last in pairwise([0, *group_starts, len(indices)]):
            nearby = indices[first:last]
            start = int(nearby.min())
            stretch = self._between(start, int(nearby.max()) + 1, strand)
            values[first:last] = stretch[nearby - start]
        return values

    def _between(self, start: int, stop: int, strand: int | None) -> Array:
        """The values from `start` up to `stop`, of the whole array or of one strand."""
        if strand is None:
            return self._in_file_order(start, stop)
        if self._strands_alternate():
            pairs = self._in_file_order(2 * start, 2 * stop).reshape(-1, 2)
            return pairs[:, strand]
        strand_start = strand * (self.size // 2)
        return self._in_file_order(strand_start + start, strand_start + stop)

    def _strands_alternate(self) -> bool:
        """Whether the file has a value of each strand in turn, and not one whole strand after the other."""
        if self.is_fortran:
            sides = [side for side in self.shape if side != 1]
            return len(sides) == 2 and not self.has_strands_in_columns
        return self.has_strands_in_columns

    def _in_file_order(self, start: int, stop: int) -> Array:
        """The values from `start` up to `stop` in the file's own order."""
        width = self.dtype.itemsize
        content = self.read_bytes(self.offset + start * width, self.offset + stop * width)
        return content.view(self.dtype)


def in_memory(values: Array) -> LazyArray:
    """An ordinary array, behind the interface that arrays in files have."""
    return MemoryArray(values.shape, values.dtype, values)


def byte_reader(path: Path, stamp: Stamp | None) -> ReadBytes:
    """A function that reads a range of the file's bytes, and raises if the file has changed.

    `stamp` is the inode, size and time of modification that the file must still have. The file is opened anew
    for each range, because a folder may hold more arrays than can be open at once.
    """

    def read_bytes(start: int, stop: int) -> Array:
        """The file's bytes from `start` up to `stop`."""
        with open_input(path, expected=stamp) as file:
            file.seek(start)
            content = np.empty(stop - start, np.uint8)
            file.readinto(content.data)
        return content

    return read_bytes


def open_raw(path: Path, dtype: np.dtype[Any]) -> LazyArray:
    """The one-dimensional array in a file of values with no header, as NumPy's `tofile` writes it."""
    with open_input(path) as file:
        stamp = stamp_of(file)
    size = stamp.size if stamp else 0
    return FileArray((size // dtype.itemsize,), dtype, byte_reader(path, stamp))
