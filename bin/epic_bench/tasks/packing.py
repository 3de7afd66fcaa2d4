"""A checked submission's levels in one or two bytes each, so that its text is parsed only once.

A level is a score times 100,000, so it has at most 17 bits. The file is a row of pieces. Each starts with
two int32: how many levels it holds, and how many of them it lists as large. It then has one of two layouts:

- Most submissions have few levels above 255. A *narrow* piece has each level's low byte, and then, as
  int32, the indices of the large levels and those levels in full.
- A *wide* piece has each level's low 16 bits, and then each level's 17th bit, eight to a byte. It gives -1
  as its number of large levels.
"""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import IO

import numpy as np
from numpy.typing import DTypeLike

from epic_bench.array_types import Array

_WIDE = -1
_LARGEST_IN_ONE_BYTE = 0xFF
_LARGEST_IN_TWO_BYTES = 0xFFFF
# A listed level costs 8 bytes more, so the narrow layout is the smaller only if under one in 8 is listed.
_BYTES_PER_LISTED_LEVEL = 8


def pack(file: IO[bytes], levels: Array) -> None:
    """Appends the levels to the file as one piece, in the smaller of the two layouts."""
    is_large = levels > _LARGEST_IN_ONE_BYTE
    if np.count_nonzero(is_large) < len(levels) // _BYTES_PER_LISTED_LEVEL:
        indices = np.flatnonzero(is_large)
        _write(file, [len(levels), len(indices)], np.int32)
        _write(file, levels, np.uint8)
        _write(file, indices, np.int32)
        _write(file, levels[indices], np.int32)
    else:
        _write(file, [len(levels), _WIDE], np.int32)
        _write(file, levels, np.uint16)
        _write(file, np.packbits(levels > _LARGEST_IN_TWO_BYTES), np.uint8)


def unpacked(path: Path) -> Iterator[Array]:
    """The levels that `pack` wrote to the file, piece by piece, as int32."""
    with path.open("rb") as file:
        while file.peek(1):
            count, listed = _read(file, 2, np.int32).tolist()
            if listed == _WIDE:
                yield _read_wide(file, count)
            else:
                yield _read_narrow(file, count, listed)


def _read_narrow(file: IO[bytes], count: int, listed: int) -> Array:
    levels = _read(file, count, np.uint8).astype(np.int32)
    indices = _read(file, listed, np.int32)
    levels[indices] = _read(file, listed, np.int32)
    return levels


def _read_wide(file: IO[bytes], count: int) -> Array:
    levels = _read(file, count, np.uint16).astype(np.int32)
    top_bits = np.unpackbits(_read(file, math.ceil(count / 8), np.uint8), count=count)
    levels |= top_bits.astype(np.int32) << 16
    return levels


def _write(file: IO[bytes], values: Array | list[int], dtype: DTypeLike) -> None:
    """Writes the values in this type, dropping the bits that it has no room for."""
    file.write(np.asarray(values).astype(dtype).data)


def _read(file: IO[bytes], count: int, dtype: DTypeLike) -> Array:
    """The next `count` values of this type."""
    content = file.read(count * np.dtype(dtype).itemsize)
    return np.frombuffer(content, dtype, count)
