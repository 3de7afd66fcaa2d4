"""Read counts, which are nearly all zero and so are held sparsely."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from epic_bench.storage.streams import write_gzip
from epic_bench.vectors.decimals import shortest
from epic_bench.vectors.faults import Fault, FaultLog
from epic_bench.vectors.mask import Mask
from epic_bench.vectors.vector import Length, Vector

NEGATIVE = Fault("a negative count", "Counts are 0 or more on both strands: drop the minus strand's sign.")
_LINES_AT_ONCE, _COUNTS_AT_ONCE = 1 << 19, 1 << 14


@dataclass(frozen=True)
class Counts:
    """A vector of `length` values that is zero but for `values` at the ascending `offsets`."""

    length: int
    offsets: NDArray[np.int64]
    values: NDArray[np.float64]


def read_counts(
    vector: Vector, length: Length | None = None, *, within: Mask | None = None, secret: bool = False
) -> Counts:
    """Counts outside `within` are dropped as they are read."""
    fault_log = FaultLog(secret=secret)
    offsets, values, end = bytearray(), bytearray(), 0
    for chunk in vector.chunks(fault_log, length):
        indices, counts = chunk.nonzero()
        if within is not None:
            kept = within.at(chunk.start + indices)
            indices, counts = indices[kept], counts[kept]
        chunk.report(fault_log, NEGATIVE, indices[counts < 0])
        offsets += (chunk.start + indices.astype(np.int64)).tobytes()
        values += counts.tobytes()
        end = chunk.start + chunk.size
    return Counts(end, np.frombuffer(offsets, np.int64), np.frombuffer(values, np.float64))


def _lines(counts: Counts, start: int, stop: int) -> bytearray:
    inside = slice(*counts.offsets.searchsorted((start, stop)))
    lines = bytearray(b"0\n") * (stop - start)
    np.frombuffer(lines, np.uint8)[2 * (counts.offsets[inside] - start)] = ord("#")
    return lines.replace(b"#", b"%b") % tuple(shortest(counts.values[inside]))


def write_counts(path: Path, pieces: Iterable[Counts]) -> None:
    """Writes the pieces one after another, as one gzipped text vector."""
    with write_gzip(path) as stream:
        for piece in pieces:
            cuts = {*range(0, piece.length, _LINES_AT_ONCE), *piece.offsets[::_COUNTS_AT_ONCE], piece.length}
            stream.writelines(_lines(piece, *span) for span in pairwise(sorted(cuts)))
