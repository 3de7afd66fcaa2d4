"""The one pass over a prediction. A new figure or check is another accumulator on it, never another pass."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from epic_bench.challenge.template import Template
from epic_bench.formats.mask import Mask
from epic_bench.scoring.accumulators import Accumulator, Stretch
from epic_bench.scoring.tally import Array

JOINED_VALUES = 250_000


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


def scan(
    pieces: Iterable[Array],
    mask: Mask,
    accumulators: Sequence[Accumulator],
    template: Template | None = None,
    start: int = 0,
) -> None:
    """`pieces` follow one another from the offset `start`. With a `template`, stretches know their place."""
    for piece in pieces:
        while size := len(piece):
            place: tuple[Any, ...] = ()
            if template:
                strand, offset = divmod(start, template.strand_length)
                contig, end = template.contig_at(offset)
                size = min(size, end - offset)
                place = (contig, strand, partial(template.positions, offset, offset + size))
            stretch = Stretch(start, piece[:size], mask.between(start, start + size), *place)
            for accumulator in accumulators:
                accumulator.add(stretch)
            start, piece = start + size, piece[size:]
