"""The one pass over a prediction. A new figure or check is another accumulator on it, never another pass.

A prediction is read in pieces, which are consecutive arrays of its values. A segment is a piece with its
offset (its first index in the vector) and its slice of the mask.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Protocol

import numpy as np

from epic_bench.array_types import Array
from epic_bench.scoring.accumulators import Segment
from epic_bench.scoring.spans import by_strand
from epic_bench.vectors.mask import Mask

# In a piece of this length, the overhead of a call to NumPy is small beside its work.
JOINED_VALUES = 250_000


class Accumulator(Protocol):
    """Anything that is shown each segment of a prediction in turn, and keeps what it needs of them."""

    def add(self, segment: Segment) -> None: ...


def joined_pieces(pieces: Iterable[Array]) -> Iterator[Array]:
    """Yields the levels (integer scores) as int64, in pieces of at least `JOINED_VALUES`, but the last."""
    waiting: list[Array] = []
    for piece in pieces:
        waiting.append(piece)
        if sum(map(len, waiting)) >= JOINED_VALUES:
            yield np.concatenate(waiting, dtype=np.int64)
            waiting = []
    if waiting:
        yield np.concatenate(waiting, dtype=np.int64)


def segments(pieces: Iterable[Array], mask: Mask, strand_length: int = 0) -> Iterator[Segment]:
    """Yields each piece of a whole vector with its offset and its part of the mask.

    With a `strand_length`, a piece is split where the minus strand begins, so each segment is on one strand.
    """
    for start, scores in by_strand(pieces, strand_length):
        yield Segment(start, scores, mask.between(start, start + len(scores)))


def scan(
    pieces: Iterable[Array], mask: Mask, accumulators: Sequence[Accumulator], strand_length: int = 0
) -> None:
    """Reads the pieces of a whole vector once, and shows each segment to every accumulator."""
    for segment in segments(pieces, mask, strand_length):
        for accumulator in accumulators:
            accumulator.add(segment)
