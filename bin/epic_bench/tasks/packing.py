"""A checked submission's levels in one or two bytes each, so that its text is parsed only once."""

from collections.abc import Iterator
from pathlib import Path
from typing import IO

import numpy as np
from numpy.typing import DTypeLike

from epic_bench.array_types import Array

_DENSE = -1


def pack(file: IO[bytes], levels: Array) -> None:
    """Most submissions have few levels past a byte, and those are listed. No level has more than 17 bits."""
    if np.count_nonzero(is_large := levels > 0xFF) < len(levels) // 8:
        listed = len(large := np.flatnonzero(is_large))
        parts = [levels.astype(np.uint8).data, np.array([large, levels[large]], np.int32).data]
    else:
        listed, parts = _DENSE, [levels.astype(np.uint16).data, np.packbits(levels > 0xFFFF).data]
    file.writelines([np.array([len(levels), listed], np.int32).data, *parts])


def unpacked(path: Path) -> Iterator[Array]:
    def read(count: int, dtype: DTypeLike) -> Array:
        return np.frombuffer(file.read(count * np.dtype(dtype).itemsize), dtype, count)

    with path.open("rb") as file:
        while file.peek(1):
            count, listed = read(2, np.int32).tolist()
            levels = read(count, np.uint16 if listed == _DENSE else np.uint8).astype(np.int32)
            if listed == _DENSE:
                levels |= np.unpackbits(read(-(-count // 8), np.uint8), count=count).astype(np.int32) << 16
            else:
                large, values = read(2 * listed, np.int32).reshape(2, -1)
                levels[large] = values
            yield levels
