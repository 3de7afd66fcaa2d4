"""A checked submission's levels in one or two bytes each, so that its text is parsed only once."""

from collections.abc import Iterator
from pathlib import Path
from typing import IO

import numpy as np

from epic_bench.scoring.tally import Array


def pack(file: IO[bytes], levels: Array) -> None:
    """Most submissions have few levels past a byte, and those are listed. No level has more than 17 bits."""
    if np.count_nonzero(is_large := levels > 0xFF) < len(levels) // 8:
        large = np.flatnonzero(is_large)
        np.save(file, levels.astype(np.uint8))
        np.save(file, np.array([large, levels[large]], np.int32))
    else:
        np.save(file, levels.astype(np.uint16))
        np.save(file, np.packbits(levels > 0xFFFF))


def unpacked(path: Path) -> Iterator[Array]:
    with path.open("rb") as file:
        while file.peek(1):
            low, rest = np.load(file), np.load(file)
            levels = low.astype(np.int32)
            if low.dtype == np.uint8:
                levels[rest[0]] = rest[1]
            else:
                levels |= np.unpackbits(rest, count=len(low)).astype(np.int32) << 16
            yield levels
