"""EPIC's submission format: gzipped text, one value from 0 to 1 per line, five decimals at most."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from epic_bench.array_types import Array
from epic_bench.scoring.levels import TOP_LEVEL
from epic_bench.storage.streams import GZIP_BLOCK_BYTES, write_gzip
from epic_bench.vectors.chunk import Chunk, has_five_decimals, nearest_levels
from epic_bench.vectors.faults import Fault, FaultLog
from epic_bench.vectors.vector import Length, Vector

OUT_OF_RANGE = Fault("a value outside 0..1", "Map the scores into 0..1, as `convert` does.")
TOO_PRECISE = Fault("more than five decimals", "Round to five, as `convert` does.")


def read_submission(
    path: str | Path, length: Length, fault_log: FaultLog, name: str | None = None
) -> Iterator[Chunk]:
    """Chunks of levels. A value that is no level is an error, raised once the whole file is checked."""
    file = Vector.of(path)
    vector = Vector(name or file.name, "txt", file.source, expect_gzip=True)
    for chunk in vector.chunks(fault_log, length):
        if not chunk.are_levels:
            values = chunk.values()
            outside = (values < 0) | (values > 1)
            chunk.report(fault_log, OUT_OF_RANGE, np.flatnonzero(outside))
            chunk.report(fault_log, TOO_PRECISE, np.flatnonzero(~outside & ~has_five_decimals(values)))
            chunk = chunk.with_data(nearest_levels(values.clip(0, 1)), are_levels=True)
        yield chunk


def _level_lines() -> Array:
    """Each level's line, as one word."""
    digits = np.arange(TOP_LEVEL + 1)[:, None] // [TOP_LEVEL, 1, 10_000, 1000, 100, 10, 1, 1] % 10 + ord("0")
    digits[:, 1], digits[:, -1] = ord("."), ord("\n")
    return np.asarray(digits.astype(np.uint8).view("<u8").ravel())


def write_submission(path: Path, pieces: Iterable[Array]) -> None:
    """Writes pieces of levels as fixed-width lines."""
    table = _level_lines()
    # Whole blocks, so that the file's bytes do not depend on how the levels were cut into pieces.
    block, filled = np.empty(GZIP_BLOCK_BYTES // table.itemsize, table.dtype), 0
    with write_gzip(path) as stream:
        for levels in pieces:
            for some in np.split(levels, range(len(block) - filled, len(levels), len(block))):
                block[filled : filled + len(some)] = table.take(some)
                filled = (filled + len(some)) % len(block)
                if len(some) and not filled:
                    stream.write(block.view(np.uint8).data)
        stream.write(block[:filled].view(np.uint8).data)
