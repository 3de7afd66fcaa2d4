"""The one pass over a prediction. A new figure or check is another accumulator on it, never another pass."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Protocol

import numpy as np

from epic_bench.array_types import Array
from epic_bench.scoring.accumulators import Segment
from epic_bench.scoring.spans import by_strand
from epic_bench.vectors.mask import Mask

JOINED_VALUES = 250_000


class Accumulator(Protocol):
    def add(self, segment: Segment) -> None: ...


def joined(pieces: Iterable[Array]) -> Iterator[Array]:
    """The same levels as int64, in pieces so long that a call to NumPy costs little beside its work."""
    waiting: list[Array] = []
    for piece in pieces:
        waiting.append(piece)
        if sum(map(len, waiting)) >= JOINED_VALUES:
            yield np.concatenate(waiting, dtype=np.int64)
            waiting = []
    if waiting:
        yield np.concatenate(waiting, dtype=np.int64)


def segments(pieces: Iterable[Array], mask: Mask, strand_length: int = 0) -> Iterator[Segment]:
    """`pieces` are a whole vector, in order. With a `strand_length`, each segment lies on one strand."""
    for start, scores in by_strand(pieces, strand_length):
        yield Segment(start, scores, mask.between(start, start + len(scores)))


def scan(
    pieces: Iterable[Array], mask: Mask, accumulators: Sequence[Accumulator], strand_length: int = 0
) -> None:
    for segment in segments(pieces, mask, strand_length):
        for accumulator in accumulators:
            accumulator.add(segment)
