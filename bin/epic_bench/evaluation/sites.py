"""One coordinate for a contig, a strand and a base: the contigs end to end, on plus and then on minus."""

import numpy as np

from epic_bench.array_types import Array
from epic_bench.challenge.template import Template
from epic_bench.scoring.bins import WIDTHS
from epic_bench.scoring.spans import Axis


class Sites(Axis):
    """Each contig starts at a multiple of the widest bin, so `coordinate // width` is a bin of one contig."""

    def __init__(self, template: Template) -> None:
        self._contigs = template.contigs
        self._numbers = {contig: number for number, contig in enumerate(template.contigs)}
        ends = np.zeros(len(template.contigs), np.int64)
        np.maximum.at(ends, template.row_contigs, template.ends)
        self._origins = np.r_[0, np.cumsum(ends + -ends % max(WIDTHS))]
        self.minus = int(self._origins[-1])
        rows = np.column_stack([template.starts, template.ends]) + self._origins[template.row_contigs, None]
        super().__init__(np.concatenate([rows, rows + self.minus]))

    def spans(self, contig: str, strand: int, bases: Array) -> Array:
        """The coordinates of spans of bases, cut off at the contig's ends. Strand 0 is plus."""
        origin, end = self._origins[self._numbers[contig] :][:2]
        return np.asarray(bases.clip(0, end - origin) + origin + strand * self.minus)

    def site(self, coordinate: int) -> tuple[str, int, int]:
        """Its contig, strand and 0-based base."""
        strand, along = divmod(int(coordinate), self.minus)
        number = self._origins.searchsorted(along, "right") - 1
        return self._contigs[number], strand, along - int(self._origins[number])
