"""How far the best-scored base of a locus lies from its summit, which is the base with the most reads.

A coordinate counts every base of the genome, whereas an offset counts only the scored positions. A level is a
score times 100,000, as an integer.
"""

import numpy as np

from epic_bench.array_types import Array
from epic_bench.scoring.result import Summits
from epic_bench.scoring.spans import Axis, overlapping, ranges

# A locus is a bin of `LOCUS_WIDTH` bases on one strand that has at least `LOCUS_READS` reads.
LOCUS_WIDTH = 100
LOCUS_READS = 10
NEAR = 5  # A base is near the summit if it is at most this many bases away.


class Loci:
    """A challenge's loci with their summits, and the means to compare an entry's levels with the summits.

    Make a table with `empty`, `fill` it chunk by chunk, and then call `summits`. The table has a row for each
    locus and a column for each of its bases.
    """

    def __init__(self, axis: Axis, minus: int, reads: Array, counts: Array) -> None:
        """Finds the loci, and the summit of each.

        `reads` are the coordinates that have reads, and `counts` has the number of reads at each. `minus` is
        the coordinate at which the minus strand begins.
        """
        bins, bin_of_read = np.unique(reads // LOCUS_WIDTH, return_inverse=True)
        is_locus = np.bincount(bin_of_read, counts) >= LOCUS_READS
        starts = bins[is_locus] * LOCUS_WIDTH
        self._is_minus = starts >= minus

        # The scored parts of the loci, as spans of offsets. Adding `_offset_to_cell[i]` to an offset in part
        # i gives its index in the flattened table.
        self._parts, part_starts = axis.find(np.column_stack([starts, starts + LOCUS_WIDTH]))
        locus_of_part = starts.searchsorted(part_starts, "right") - 1
        first_cells = locus_of_part * LOCUS_WIDTH + part_starts % LOCUS_WIDTH
        self._offset_to_cell = first_cells - self._parts[:, 0]

        # A summit's column is counted downstream, so that the first of tied bases is the most upstream.
        along_plus = reads % LOCUS_WIDTH
        columns = np.where(reads >= minus, LOCUS_WIDTH - 1 - along_plus, along_plus)
        # Sorted by bin, then by descending count, then by column. So each bin's first item is its summit.
        most_read_first = np.lexsort((columns, -counts, bin_of_read))
        is_first_of_bin = np.diff(bin_of_read[most_read_first], prepend=-1) > 0
        summit_of_bin = columns[most_read_first][is_first_of_bin]
        self._summits = summit_of_bin[is_locus].astype(np.int8)

    def empty(self) -> Array:
        """A new table, with -1 for every base until it gets a level."""
        return np.full((len(self._summits), LOCUS_WIDTH), -1, np.int32)

    def fill(self, table: Array, start: int, levels: Array) -> None:
        """Copies into the table those `levels` that lie on a locus. `levels[0]` is at the offset `start`."""
        parts, offsets = overlapping(self._parts, start, start + len(levels))
        part_starts = offsets[:, 0]
        sizes = offsets[:, 1] - offsets[:, 0]
        cells = ranges(part_starts + self._offset_to_cell[parts], sizes)
        table.reshape(-1)[cells] = levels[ranges(part_starts - start, sizes)]

    def summits(self, table: Array) -> Summits:
        """How often the best-scored base of a locus in the filled table is its summit, or is near it.

        The result also has the shares that chance would give, and a histogram of the distances from -99 to
        99, which are positive downstream of the summit. With no loci, the shares are None.
        """
        downstream = np.where(self._is_minus[:, None], table[:, ::-1], table)
        distances = downstream.argmax(axis=1) - self._summits
        farthest = LOCUS_WIDTH - 1
        histogram = np.bincount(distances + farthest, minlength=2 * farthest + 1).tolist()
        if not len(table):
            return Summits(0, None, None, None, None, histogram)

        # By chance, each scored base of a locus is as likely as any other to be its best.
        is_scored = downstream >= 0
        is_near = np.abs(np.arange(LOCUS_WIDTH, dtype=np.int8) - self._summits[:, None]) <= NEAR
        scored_bases = is_scored.sum(axis=1)
        near_bases = np.sum(is_scored & is_near, axis=1)
        return Summits(
            loci=len(table),
            exact=float(np.mean(distances == 0)),
            within_5=float(np.mean(np.abs(distances) <= NEAR)),
            chance_exact=float(np.mean(1 / scored_bases)),
            chance_within_5=float(np.mean(near_bases / scored_bases)),
            offsets=histogram,
        )
