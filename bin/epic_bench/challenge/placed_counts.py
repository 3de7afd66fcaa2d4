"""A part's reads and scored bases by genomic position, in memory that follows the reads and the rows."""

import numpy as np

from epic_bench.array_types import Array
from epic_bench.challenge.template import Template
from epic_bench.scoring.spans import Axis, merged, within
from epic_bench.vectors.counts import Counts

# Contigs lie about this far apart on one axis, so that no window reaches from one into the next.
_SPACING = 1 << 36


class PlacedCounts:
    """Each contig starts at a multiple of `width`, so the axis's tiles of that width are the contigs'."""

    def __init__(self, template: Template, counts: Counts, width: int) -> None:
        self.contigs, self._width, self._spacing = template.contigs, width, _SPACING // width * width
        self.origins = {contig: number * self._spacing for number, contig in enumerate(self.contigs)}
        rows = (
            np.column_stack([template.starts, template.ends]) + template.row_contigs[:, None] * self._spacing
        )
        self.scored_spans = merged(rows)
        axis, cut = Axis(rows), counts.offsets.searchsorted(template.strand_length)
        self._reads = []
        for strand, on_strand in enumerate((slice(cut), slice(cut, None))):
            places = axis.coordinates(counts.offsets[on_strand] - strand * template.strand_length)
            order = places.argsort(kind="stable")
            self._reads.append((places[order], counts.values[on_strand].astype(np.float32)[order]))

    def locate(self, place: int) -> tuple[str, int]:
        number, position = divmod(place, self._spacing)
        return self.contigs[number], position

    def tiles_with_reads(self) -> Array:
        return np.union1d(*(places // self._width for places, _ in self._reads))

    def counts(self, contig: str, start: int, stop: int) -> Array:
        counts, first = np.zeros((2, stop - start), np.float32), self.origins[contig] + start
        for row, (places, values) in zip(counts, self._reads, strict=True):
            inside = slice(*places.searchsorted((first, first + stop - start)))
            row[places[inside] - first] = values[inside]
        return counts

    def scored(self, contig: str, start: int, stop: int) -> Array:
        scored, first = np.zeros(stop - start, bool), self.origins[contig] + start
        for low, high in within(self.scored_spans, first, first + stop - start)[1].tolist():
            scored[low - first : high - first] = True
        return scored
