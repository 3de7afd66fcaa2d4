"""How far a locus's best-scored base lies from its most-read one."""

import numpy as np

from epic_bench.array_types import Array
from epic_bench.scoring.result import Summits
from epic_bench.scoring.spans import Axis, ranges, within

LOCUS_WIDTH, LOCUS_READS, NEAR = 100, 10, 5


class Loci:
    """`reads` are coordinates, and those from `minus` on are the minus strand's."""

    def __init__(self, axis: Axis, minus: int, reads: Array, counts: Array) -> None:
        bins, bin_of_read = np.unique(reads // LOCUS_WIDTH, return_inverse=True)
        is_locus = np.bincount(bin_of_read, counts) >= LOCUS_READS
        starts = bins[is_locus] * LOCUS_WIDTH
        self._is_minus = starts >= minus
        self._offsets, coordinates = axis.find(np.column_stack([starts, starts + LOCUS_WIDTH]))
        cells = (starts.searchsorted(coordinates, "right") - 1) * LOCUS_WIDTH + coordinates % LOCUS_WIDTH
        self._shifts = cells - self._offsets[:, 0]

        # Columns run downstream, so that the first of tied bases is the most upstream.
        columns = np.where(reads >= minus, -1 - reads, reads) % LOCUS_WIDTH
        order = np.lexsort((columns, -counts, bin_of_read))
        self._summits = columns[order][np.diff(bin_of_read[order], prepend=-1) > 0][is_locus].astype(np.int8)

    def empty(self) -> Array:
        """The level of each base of each locus, or -1."""
        return np.full((len(self._summits), LOCUS_WIDTH), -1, np.int32)

    def fill(self, table: Array, start: int, levels: Array) -> None:
        """`levels` are those from the offset `start` on, with -1 where a position is left out."""
        rows, offsets = within(self._offsets, start, start + len(levels))
        firsts, sizes = offsets[:, 0], offsets[:, 1] - offsets[:, 0]
        table.reshape(-1)[ranges(firsts + self._shifts[rows], sizes)] = levels[ranges(firsts - start, sizes)]

    def summits(self, table: Array) -> Summits:
        table = np.where(self._is_minus[:, None], table[:, ::-1], table)
        offsets = table.argmax(axis=1) - self._summits
        histogram = np.bincount(offsets + LOCUS_WIDTH - 1, minlength=2 * LOCUS_WIDTH - 1).tolist()
        if not len(table):
            return Summits(0, None, None, None, None, histogram)
        # By chance, each base that a locus has is as likely as any other to be its best.
        is_scored = table >= 0
        is_near = np.abs(np.arange(LOCUS_WIDTH, dtype=np.int8) - self._summits[:, None]) <= NEAR
        bases = is_scored.sum(axis=1)
        return Summits(
            loci=len(table),
            exact=float(np.mean(offsets == 0)),
            within_5=float(np.mean(np.abs(offsets) <= NEAR)),
            chance_exact=float(np.mean(1 / bases)),
            chance_within_5=float(np.mean(np.sum(is_scored & is_near, axis=1) / bases)),
            offsets=histogram,
        )
