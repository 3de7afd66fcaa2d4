"""EPIC's submission format: gzipped text, one value from 0 to 1 per line, five decimals at most."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from epic_bench.formats.chunk import Chunk, has_five_decimals, nearest_levels
from epic_bench.formats.findings import Fault, Findings
from epic_bench.formats.streams import GZIP_BLOCK_BYTES, display_name, write_gzip
from epic_bench.formats.vector import Length, Vector
from epic_bench.scoring.tally import TOP_LEVEL, Array

OUT_OF_RANGE = Fault("a value outside 0..1", "Map the scores into 0..1, as `convert` does.")
TOO_PRECISE = Fault("more than five decimals", "Round to five, as `convert` does.")


def submission_file(path: str | Path, name: str | None = None) -> Vector:
    return Vector(name or display_name(path), "txt", path, expect_gzip=True)


def read_submission(vector: Vector, length: Length, findings: Findings) -> Iterator[Chunk]:
    """Chunks of levels. A value that is no level is an error, raised once the whole file is checked."""
    for chunk in vector.chunks(findings, length):
        if not chunk.are_levels:
            values = chunk.values()
            outside = (values < 0) | (values > 1)
            chunk.report(findings, OUT_OF_RANGE, np.flatnonzero(outside))
            chunk.report(findings, TOO_PRECISE, np.flatnonzero(~outside & ~has_five_decimals(values)))
            chunk = chunk.with_data(nearest_levels(values.clip(0, 1)), are_levels=True)
        yield chunk


def write_submission(path: Path, pieces: Iterable[Array]) -> None:
    """Writes pieces of levels as fixed-width lines."""
    table = np.frombuffer(b"".join(b"%d.%05d\n" % divmod(n, TOP_LEVEL) for n in range(TOP_LEVEL + 1)), "<u8")
    lines = table[:0]
    with write_gzip(path) as stream:
        for levels in pieces:
            # Whole blocks, so that the file's bytes do not depend on how the levels were cut into pieces.
            lines = np.concatenate([lines, table.take(levels)])
            blocks, lines = np.split(lines, [len(lines) - len(lines) % (GZIP_BLOCK_BYTES // table.itemsize)])
            stream.write(blocks.view(np.uint8).data)
        stream.write(lines.view(np.uint8).data)
