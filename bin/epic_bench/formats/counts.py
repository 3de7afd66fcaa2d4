"""Read counts, which are nearly all zero and so are held sparsely."""

import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from epic_bench.formats.findings import Fault, Findings
from epic_bench.formats.mask import Mask
from epic_bench.formats.streams import write_gzip
from epic_bench.formats.vector import Length, Vector

NEGATIVE = Fault("a negative count", "Counts are 0 or more on both strands: drop the minus strand's sign.")
_ZERO_LINES = memoryview(b"0\n" * (1 << 20))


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
    findings = Findings(secret=secret)
    offsets, values, end = bytearray(), bytearray(), 0
    for chunk in vector.chunks(findings, length):
        indices, counts = chunk.nonzero()
        if within is not None:
            kept = within.at(chunk.start + indices)
            indices, counts = indices[kept], counts[kept]
        chunk.report(findings, NEGATIVE, indices[counts < 0])
        offsets += (chunk.start + indices.astype(np.int64)).tobytes()
        values += counts.tobytes()
        end = chunk.start + chunk.size
    return Counts(end, np.frombuffer(offsets, np.int64), np.frombuffer(values, np.float64))


def shortest(value: float) -> str:
    """The shortest decimals that read back as the value, with no exponent."""
    return f"{value:.0f}" if value.is_integer() else np.format_float_positional(value)


def _zero_lines(count: int) -> Iterator[memoryview]:
    for done in range(0, 2 * count, len(_ZERO_LINES)):
        yield _ZERO_LINES[: 2 * count - done]


def write_counts(path: Path, pieces: Iterable[Counts]) -> None:
    """Writes the pieces one after another, as one gzipped text vector."""
    with write_gzip(path) as compressor, io.BufferedWriter(compressor, len(_ZERO_LINES)) as stream:
        for piece in pieces:
            gaps = np.diff(piece.offsets, prepend=-1, append=piece.length) - 1
            lines = [f"{shortest(value)}\n".encode() for value in piece.values.tolist()]
            for gap, line in zip(gaps.tolist(), [*lines, b""], strict=True):
                stream.writelines([*_zero_lines(gap), line])
