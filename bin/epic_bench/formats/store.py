"""A vector on disk that is filled in any order, since a genome's order need not be its template's."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import DTypeLike

from epic_bench.errors import InputError
from epic_bench.formats.chunk import Array

PIECE_VALUES = 1 << 18


@dataclass(frozen=True)
class Store:
    """Bare values. The file is not mapped, as mapped pages count against a job's memory."""

    path: Path
    length: int
    dtype: np.dtype

    @classmethod
    def create(cls, path: Path, length: int, dtype: DTypeLike) -> Self:
        path.write_bytes(b"")
        return cls(path, length, np.dtype(dtype))

    def write(self, offset: int, values: Array) -> None:
        with self.path.open("r+b") as file:
            file.seek(offset * self.dtype.itemsize)
            file.write(np.ascontiguousarray(values, self.dtype).data)

    def pieces(self, start: int = 0, stop: int | None = None) -> Iterator[Array]:
        stop = self.length if stop is None else stop
        with self.path.open("rb") as file:
            file.seek(start * self.dtype.itemsize)
            for done in range(start, stop, PIECE_VALUES):
                count = min(PIECE_VALUES, stop - done)
                if len(piece := np.fromfile(file, self.dtype, count)) < count:
                    raise InputError(f"{self.path} is cut short: it should hold {self.length} values.")
                yield piece
