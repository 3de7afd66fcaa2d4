"""Coordinates, which name a contig, a strand and a base with one integer.

The contigs are laid end to end, first for the plus strand and then again for the minus strand. An offset, in
contrast, is a position's index in a vector.
"""

import numpy as np

from epic_bench.array_types import Array
from epic_bench.challenge.template import Template
from epic_bench.scoring.bins import WIDTHS
from epic_bench.scoring.spans import Axis

PLUS_STRAND = 0
MINUS_STRAND = 1


class Sites(Axis):
    """Translates between a template's offsets, coordinates, and a contig, strand and base.

    Offsets skip the bases that are not scored, whereas coordinates keep the genome's distances. Each contig
    starts at a multiple of the widest bin, so `coordinate // width` numbers bins that never span two contigs.
    A base's coordinate on the minus strand is `minus` more than on the plus strand.
    """

    def __init__(self, template: Template) -> None:
        self._contigs = template.contigs
        self._contig_numbers = {contig: number for number, contig in enumerate(template.contigs)}

        # A contig ends with its last template row, padded to a multiple of the widest bin.
        contig_ends = np.zeros(len(template.contigs), np.int64)
        np.maximum.at(contig_ends, template.row_contigs, template.ends)
        padding = -contig_ends % max(WIDTHS)
        # The coordinate of each contig's first base, and then the one at which the minus strand begins.
        self._origins = np.r_[0, np.cumsum(contig_ends + padding)]
        self.minus = int(self._origins[-1])

        row_origins = self._origins[template.row_contigs]
        plus_rows = np.column_stack([row_origins + template.starts, row_origins + template.ends])
        super().__init__(np.concatenate([plus_rows, plus_rows + self.minus]))

    def spans(self, contig: str, strand: int, bases: Array) -> Array:
        """Converts rows (start, end) of a contig's 0-based bases to coordinates, clipped to the contig.

        `strand` is `PLUS_STRAND` or `MINUS_STRAND`.
        """
        number = self._contig_numbers[contig]
        origin = self._origins[number]
        contig_length = self._origins[number + 1] - origin
        return np.asarray(bases.clip(0, contig_length) + origin + strand * self.minus)

    def site(self, coordinate: int) -> tuple[str, int, int]:
        """The contig, the strand and the 0-based base that a coordinate stands for."""
        strand, plus_coordinate = divmod(int(coordinate), self.minus)
        number = self._origins.searchsorted(plus_coordinate, "right") - 1
        base = plus_coordinate - int(self._origins[number])
        return self._contigs[number], strand, base
