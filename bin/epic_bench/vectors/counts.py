"""Read counts, which are nearly all zero and so are held sparsely."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from epic_bench.storage.outputs import write_gzip
from epic_bench.vectors.decimals import shortest
from epic_bench.vectors.faults import Fault, FaultLog
from epic_bench.vectors.mask import Mask
from epic_bench.vectors.vector import Length, Vector

NEGATIVE = Fault("a negative count", "Counts are 0 or more on both strands: drop the minus strand's sign.")

# The text is written in blocks. These limit a block's lines, and its counts that are not zero.
_LINES_AT_ONCE = 1 << 19
_COUNTS_AT_ONCE = 1 << 14


@dataclass(frozen=True)
class Counts:
    """A vector of read counts, held as only those that are not zero.

    Attributes:
        length: The number of positions in the whole vector.
        offsets: The ascending indices of the positions that have reads.
        values: The number of reads at each of those.

    Example:
        >>> counts = load_counts("test_data/toyFly", "train")
        >>> dense = numpy.zeros(counts.length)
        >>> dense[counts.offsets] = counts.values
    """

    length: int
    offsets: NDArray[np.int64]
    values: NDArray[np.float64]


def read_counts(
    vector: Vector, length: Length | None = None, *, within: Mask | None = None, secret: bool = False
) -> Counts:
    """Reads a vector of counts, and keeps those that are not zero. A negative count is an error.

    The vector must have `length`, if that is given. Counts outside the mask `within` are dropped. With
    `secret`, errors never quote the file.
    """
    fault_log = FaultLog(secret=secret)
    # These grow in place, whereas joining a list of arrays would need twice the memory.
    offsets = bytearray()
    values = bytearray()
    end = 0
    for chunk in vector.chunks(fault_log, length):
        indices, counts = chunk.nonzero()
        if within is not None:
            is_kept = within.at(chunk.start + indices)
            indices = indices[is_kept]
            counts = counts[is_kept]
        chunk.report(fault_log, NEGATIVE, indices[counts < 0])
        offsets += (chunk.start + indices.astype(np.int64)).tobytes()
        values += counts.tobytes()
        end = chunk.start + chunk.size
    return Counts(end, np.frombuffer(offsets, np.int64), np.frombuffer(values, np.float64))


def _lines(counts: Counts, start: int, stop: int) -> bytearray:
    """The text of the offsets from `start` up to `stop`, one count on each line.

    Every line begins as `0`. The `0` of each line with reads becomes `#` and then `%b`, so that a single `%`
    operation fills in all the counts.
    """
    first, last = counts.offsets.searchsorted((start, stop))
    lines = bytearray(b"0\n") * (stop - start)
    line_starts = len(b"0\n") * (counts.offsets[first:last] - start)
    np.frombuffer(lines, np.uint8)[line_starts] = ord("#")
    return lines.replace(b"#", b"%b") % tuple(shortest(counts.values[first:last]))


def write_counts(path: Path, pieces: Iterable[Counts]) -> None:
    """Writes the pieces one after another, as one gzipped text vector."""
    with write_gzip(path) as stream:
        for piece in pieces:
            cuts_by_lines = range(0, piece.length, _LINES_AT_ONCE)
            cuts_by_counts = piece.offsets[::_COUNTS_AT_ONCE]
            cuts = sorted({*cuts_by_lines, *cuts_by_counts, piece.length})
            for start, stop in pairwise(cuts):
                stream.write(_lines(piece, start, stop))
