"""The read counts and scored bases of a train or test part, looked up by genomic position.

All contigs lie far apart on one axis, and a *place* is a coordinate on that axis. The reads of any window are
then found by a binary search among the sorted places that have reads. So memory use grows with the number of
those places and of the template's *rows*, its scored intervals, and not with the genome.
"""

from typing import NamedTuple

import numpy as np

from epic_bench.array_types import Array
from epic_bench.challenge.template import Template
from epic_bench.scoring.spans import Axis, merged, overlapping
from epic_bench.vectors.counts import Counts

# Contigs lie about this far apart, so that no window reaches from one into the next.
_SPACING = 1 << 36


class _StrandReads(NamedTuple):
    """The ascending places with reads on one strand, and the count at each as float32."""

    places: Array
    counts: Array


def _strand_reads(places: Array, counts: Array) -> _StrandReads:
    """One strand's places and counts, sorted by place."""
    order = places.argsort(kind="stable")
    return _StrandReads(places[order], counts.astype(np.float32)[order])


class PlacedCounts:
    """A vector of `counts` in the template's order, to be looked up by contig and position.

    A *tile* is `width` places that start at a multiple of `width`. `origins` has the place of each contig's
    position 0, which is such a multiple, so a tile starts at a multiple of `width` on its contig too.
    `scored_spans` are the template's rows, merged into ascending (start, end) pairs of places.
    """

    def __init__(self, template: Template, counts: Counts, width: int) -> None:
        self.contigs = template.contigs
        self._width = width
        self._spacing = _SPACING - _SPACING % width
        self.origins = {contig: number * self._spacing for number, contig in enumerate(self.contigs)}

        row_origins = template.row_contigs * self._spacing
        rows = np.column_stack([row_origins + template.starts, row_origins + template.ends])
        self.scored_spans = merged(rows)

        axis = Axis(rows)
        # The vector lists the plus strand first, so this index splits the counts by strand.
        first_minus = counts.offsets.searchsorted(template.strand_length)
        plus_places = axis.coordinates(counts.offsets[:first_minus])
        self._plus = _strand_reads(plus_places, counts.values[:first_minus])
        minus_places = axis.coordinates(counts.offsets[first_minus:] - template.strand_length)
        self._minus = _strand_reads(minus_places, counts.values[first_minus:])

    def locate(self, place: int) -> tuple[str, int]:
        """The contig of a place, and its 0-based position there."""
        number, position = divmod(place, self._spacing)
        return self.contigs[number], position

    def tiles_with_reads(self) -> Array:
        """The ascending numbers of the tiles that have a read. Tile `i` starts at the place `i * width`."""
        return np.union1d(self._plus.places // self._width, self._minus.places // self._width)

    def counts(self, contig: str, start: int, stop: int) -> Array:
        """The read counts of the contig's bases `start:stop`, as float32 with a plus and a minus row."""
        first_place = self.origins[contig] + start
        end_place = self.origins[contig] + stop
        window = np.zeros((2, stop - start), np.float32)
        for row, reads in zip(window, (self._plus, self._minus), strict=True):
            first, last = reads.places.searchsorted((first_place, end_place))
            row[reads.places[first:last] - first_place] = reads.counts[first:last]
        return window

    def scored(self, contig: str, start: int, stop: int) -> Array:
        """Which of the bases from `start` up to `stop` lie in a row of the template."""
        first_place = self.origins[contig] + start
        end_place = self.origins[contig] + stop
        _, spans = overlapping(self.scored_spans, first_place, end_place)
        is_scored = np.zeros(stop - start, bool)
        for low, high in spans.tolist():
            is_scored[low - first_place : high - first_place] = True
        return is_scored
