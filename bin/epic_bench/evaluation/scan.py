"""The one pass over a prediction. A new figure or check is another accumulator on it, never another pass."""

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


def joined(pieces: Iterable[Array]) -> Iterator[Array]:
    """Yields the same levels as int64, with short pieces joined into long ones."""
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

    With a `strand_length`, the piece in which the minus strand begins is cut there.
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
