"""The one pass over a prediction. A new figure or check is another accumulator on it, never another pass."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from epic_bench.challenge.template import Template
from epic_bench.formats.mask import Mask
from epic_bench.scoring.accumulators import Accumulator, Stretch
from epic_bench.scoring.tally import Array


def recut(pieces: Iterable[Array], cuts: Array) -> Iterator[Array]:
    """The same levels as int64, in pieces that end at the `cuts`. The last cut is their length."""
    sizes = iter(np.diff(cuts, prepend=0).tolist())
    filling, held = np.empty(next(sizes), np.int64), 0
    for piece in pieces:
        while size := min(len(piece), len(filling) - held):
            filling[held : held + size], piece = piece[:size], piece[size:]
            held += size
            if held == len(filling):
                yield filling
                filling, held = np.empty(next(sizes, 0), np.int64), 0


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
