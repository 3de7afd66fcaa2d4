"""EPIC's submission format: gzipped text, one value from 0 to 1 per line, five decimals at most."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from epic_bench.array_types import Array
from epic_bench.scoring.levels import TOP_LEVEL
from epic_bench.storage.outputs import GZIP_BLOCK_BYTES, write_gzip
from epic_bench.vectors.chunk import Chunk, has_five_decimals, nearest_levels
from epic_bench.vectors.faults import Fault, FaultLog
from epic_bench.vectors.vector import Length, Vector

OUT_OF_RANGE = Fault("a value outside 0..1", "Map the scores into 0..1, as `convert` does.")
TOO_PRECISE = Fault("more than five decimals", "Round to five, as `convert` does.")


def read_submission(
    path: str | Path, length: Length, fault_log: FaultLog, name: str | None = None
) -> Iterator[Chunk]:
    """A submission's chunks, as levels: its values times 100,000. Messages call the file `name`.

    A value outside 0..1 or with more than five decimals is an error, raised once the whole file is checked.
    """
    file = Vector.of(path)
    vector = Vector(name or file.name, "txt", file.source, expect_gzip=True)
    for chunk in vector.chunks(fault_log, length):
        if chunk.are_levels:
            yield chunk
            continue
        values = chunk.values()
        is_outside = (values < 0) | (values > 1)
        is_too_precise = ~is_outside & ~has_five_decimals(values)
        chunk.report(fault_log, OUT_OF_RANGE, np.flatnonzero(is_outside))
        chunk.report(fault_log, TOO_PRECISE, np.flatnonzero(is_too_precise))
        yield chunk.with_data(nearest_levels(values.clip(0, 1)), are_levels=True)


def _line_of_each_level() -> Array:
    """A table whose item i is the line for the value i / 100,000, with its line feed, as one 64-bit word."""
    levels = np.arange(TOP_LEVEL + 1)
    lines = np.tile(np.frombuffer(b"0.00000\n", np.uint8), (len(levels), 1))
    # Column 1 is the decimal point.
    place_value_by_column = {0: 100_000, 2: 10_000, 3: 1000, 4: 100, 5: 10, 6: 1}
    for column, place_value in place_value_by_column.items():
        lines[:, column] = ord("0") + levels // place_value % 10
    return np.asarray(lines.view("<u8").ravel())


def write_submission(path: Path, pieces: Iterable[Array]) -> None:
    """Writes pieces of levels, which are the values times 100,000, as gzipped lines of five decimals."""
    line_of_level = _line_of_each_level()
    # Whole blocks, so that the file's bytes do not depend on how the levels were cut into pieces.
    block = np.empty(GZIP_BLOCK_BYTES // line_of_level.itemsize, line_of_level.dtype)
    filled = 0
    with write_gzip(path) as stream:
        for levels in pieces:
            while len(levels):
                fitting = levels[: len(block) - filled]
                levels = levels[len(fitting) :]
                block[filled : filled + len(fitting)] = line_of_level.take(fitting)
                filled += len(fitting)
                if filled == len(block):
                    stream.write(block.view(np.uint8).data)
                    filled = 0
        stream.write(block[:filled].view(np.uint8).data)
