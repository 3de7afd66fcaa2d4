"""A validated submission's levels in one or two bytes each, so that its text is parsed only once.

A *level* is a score times 100,000, so it has at most 17 bits. A level is *large* if it is above 255. The file
is a sequence of *pieces*, one for each call of `pack`. A piece starts with two int32: its number of levels,
and its number of large levels. One of two layouts follows.

A *narrow* piece has each level's low byte, then the indices of the large levels as int32, and then the large
levels as int32. It suits most submissions, which have few large levels.

A *wide* piece has each level's low 16 bits, and then each level's 17th bit, eight to a byte. It gives -1 as
its number of large levels.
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
# A large level costs a narrow piece 8 more bytes, so narrow is smaller if under about 1 level in 8 is large.
_BYTES_PER_LARGE_LEVEL = 8


def pack(file: IO[bytes], levels: Array) -> None:
    """Appends the levels to the file as one piece, in the smaller of the two layouts."""
    is_large = levels > _LARGEST_IN_ONE_BYTE
    if np.count_nonzero(is_large) < len(levels) // _BYTES_PER_LARGE_LEVEL:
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
    """Yields the levels that `pack` wrote to the file, as an int32 array for each piece."""
    with path.open("rb") as file:
        while file.peek(1):
            count, large_count = _read(file, 2, np.int32).tolist()
            if large_count == _WIDE:
                yield _read_wide(file, count)
            else:
                yield _read_narrow(file, count, large_count)


def _read_narrow(file: IO[bytes], count: int, large_count: int) -> Array:
    """Reads a narrow piece after its header, and returns its `count` levels as int32."""
    levels = _read(file, count, np.uint8).astype(np.int32)
    indices = _read(file, large_count, np.int32)
    # So far a large level has only its low byte. Replace that with the whole level.
    levels[indices] = _read(file, large_count, np.int32)
    return levels


def _read_wide(file: IO[bytes], count: int) -> Array:
    """Reads a wide piece after its header, and returns its `count` levels as int32."""
    levels = _read(file, count, np.uint16).astype(np.int32)
    top_bits = np.unpackbits(_read(file, math.ceil(count / 8), np.uint8), count=count)
    # Put the 17th bit back: 100,000 was stored as 34,464 and the bit 1, which stands for 65,536.
    levels |= top_bits.astype(np.int32) << 16
    return levels


def _write(file: IO[bytes], values: Array | list[int], dtype: DTypeLike) -> None:
    """Writes the values as `dtype`, dropping the high bits that do not fit."""
    file.write(np.asarray(values).astype(dtype).data)


def _read(file: IO[bytes], count: int, dtype: DTypeLike) -> Array:
    """Reads and returns the next `count` values of `dtype`."""
    content = file.read(count * np.dtype(dtype).itemsize)
    return np.frombuffer(content, dtype, count)
