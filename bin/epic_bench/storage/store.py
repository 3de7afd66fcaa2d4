"""Values on disk, written and read in any order. A mapped file would count against a job's memory."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import numpy as np
from numpy.typing import DTypeLike

from epic_bench.array_types import Array
from epic_bench.errors import InputError
from epic_bench.storage.streams import writing

PIECE_VALUES = 1 << 18


class Store:
    def __init__(self, file: IO[bytes], dtype: DTypeLike) -> None:
        self._file, self.dtype = file, np.dtype(dtype)

    def __len__(self) -> int:
        return self._file.seek(0, 2) // self.dtype.itemsize

    def write(self, offset: int, values: Array) -> None:
        self._file.seek(offset * self.dtype.itemsize)
        self._file.write(np.ascontiguousarray(values, self.dtype).data)

    def append(self, values: Array) -> int:
        """Gives their offset."""
        self.write(offset := len(self), values)
        return offset

    def clear(self) -> None:
        self._file.truncate(0)

    def read(self, start: int, stop: int) -> Array:
        self._file.seek(start * self.dtype.itemsize)
        values = np.empty(stop - start, self.dtype)
        if self._file.readinto(values.view(np.uint8)) < values.nbytes:  # type: ignore[attr-defined]
            raise InputError(f"A scratch file is cut short: it should hold at least {stop} values.")
        return values

    def mapped(self, start: int, stop: int) -> Array:
        """To be dropped after each piece that is read from it, which gives its pages back."""
        self._file.flush()
        return np.memmap(self._file, self.dtype, "r", start * self.dtype.itemsize, stop - start)

    def pieces(self, start: int, stop: int, size: int | None = None) -> Iterator[Array]:
        size = size or PIECE_VALUES
        return (self.read(at, min(at + size, stop)) for at in range(start, stop, size))


@contextmanager
def scratch(dtype: DTypeLike, folder: Path | None = None) -> Iterator[Store]:
    """In a file with no name, which not even a killed process leaves behind."""
    where = folder or f"TMPDIR ({tempfile.gettempdir()})"
    with writing(f"A scratch file in {where}"), tempfile.TemporaryFile(dir=folder) as file:
        yield Store(file, dtype)
