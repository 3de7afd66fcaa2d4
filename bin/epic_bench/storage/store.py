"""`Store`, an array in a file, which is written and read in any order.

It uses plain reads and writes, because the pages of a memory-mapped file count against a job's memory.
"""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import numpy as np
from numpy.typing import DTypeLike

from epic_bench.array_types import Array
from epic_bench.errors import InputError
from epic_bench.storage.outputs import writing

PIECE_VALUES = 1 << 18


class Store:
    """An open file used as a growing array of one dtype. If the disk is full, the error calls it `name`."""

    def __init__(self, file: IO[bytes], dtype: DTypeLike, name: str | None = None) -> None:
        self._file = file
        self._name = name or str(getattr(file, "name", "A scratch file"))
        self.dtype = np.dtype(dtype)

    def __len__(self) -> int:
        return self._file.seek(0, os.SEEK_END) // self.dtype.itemsize

    def write(self, offset: int, values: Array) -> None:
        """Puts the values at `offset`, which counts values and not bytes."""
        with writing(self._name):
            self._file.seek(offset * self.dtype.itemsize)
            self._file.write(np.ascontiguousarray(values, self.dtype).data)
            # Otherwise a full disk would show later, in the midst of writing some other file.
            self._file.flush()

    def append(self, values: Array) -> int:
        """Puts the values at the end, and returns the offset of the first."""
        offset = len(self)
        self.write(offset, values)
        return offset

    def clear(self) -> None:
        self._file.truncate(0)

    def read(self, start: int, stop: int) -> Array:
        """A new array of the values from `start` up to `stop`."""
        self._file.seek(start * self.dtype.itemsize)
        values = np.empty(stop - start, self.dtype)
        bytes_read = self._file.readinto(values.view(np.uint8))  # type: ignore[attr-defined]
        if bytes_read < values.nbytes:
            raise InputError(f"A scratch file is cut short: it should hold at least {stop} values.")
        return values

    def mapped(self, start: int, stop: int) -> Array:
        """The values from `start` up to `stop` as a read-only memory map. Dropping it frees its pages."""
        return np.memmap(self._file, self.dtype, "r", start * self.dtype.itemsize, stop - start)

    def pieces(self, start: int, stop: int, size: int | None = None) -> Iterator[Array]:
        """The values from `start` up to `stop`, in arrays of at most `size`."""
        size = size or PIECE_VALUES
        for piece_start in range(start, stop, size):
            yield self.read(piece_start, min(piece_start + size, stop))


@contextmanager
def scratch(dtype: DTypeLike, folder: Path | None = None) -> Iterator[Store]:
    """An empty store in a temporary file, in `folder` or else in TMPDIR.

    The file has no name, so it disappears even if the process is killed.
    """
    where = folder or f"TMPDIR ({tempfile.gettempdir()})"
    name = f"A scratch file in {where}"
    with writing(name):
        file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115 (the caller's errors must not get this name)
    try:
        yield Store(file, dtype, name)
    finally:
        with writing(name):
            file.close()
