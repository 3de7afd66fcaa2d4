"""What the author of an entry should know about it, where a truth is at hand."""

from collections.abc import Iterator
from typing import Self

import numpy as np

from epic_bench.challenge.truth import Truth
from epic_bench.scoring.accumulators import Picker, Stretch, Tallies
from epic_bench.scoring.slips import STRAND_NAMES, Layout, rounding_warning, slip_warning
from epic_bench.scoring.tally import Array

SLIP_SAMPLE = 50_000


class Advice:
    """An accumulator. `positives` are the ranked ones' offsets, and `blocks` their bootstrap blocks."""

    def __init__(self, truth: Truth, positives: Array, blocks: Array) -> None:
        layout, self._samples = Layout(truth.template.offsets, truth.template.contig_offsets), []
        # For each strand: evenly spread positives, how many it has, and where each slip would put them.
        for strand in range(len(STRAND_NAMES)):
            own = np.flatnonzero(positives // truth.template.strand_length == strand)
            some = own[:: len(own) // SLIP_SAMPLE + 1]
            self._samples.append(
                (positives[some], blocks[some], len(own), layout.moves(positives[some], strand))
            )
        self._moved = Picker(
            np.unique(np.concatenate([at for *_, own in self._samples for at in own.values()]))
        )

    def add(self, stretch: Stretch) -> None:
        self._moved.add(stretch)

    def merge(self, other: Self) -> None:
        self._moved.merge(other._moved)

    def warnings(self, counted: Tallies) -> Iterator[str | None]:
        histograms = [counted.histogram(("strand", name)) for name in STRAND_NAMES]
        for strand, (sample, blocks, positives, moves) in enumerate(self._samples):
            undone = {slip: self._moved.levels(at) for slip, at in moves.items()}
            yield slip_warning(strand, counted.reads.levels(sample), undone, blocks, positives, histograms)
        yield rounding_warning(histogram) if (histogram := counted.histogram()).any() else None
