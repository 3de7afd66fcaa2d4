"""Bins of 10, 100 and 1,000 bases, with the sum of their counts and the highest of their scores."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Self

import numpy as np

from epic_bench.array_types import Array
from epic_bench.scoring.spans import Axis, merged, ranges, within

WIDTHS = (10, 100, 1000)


class Bins:
    """The bins of one width that hold a base of the template, numbered along the axis.

    `positives` are the numbers of those with reads, and `counts` their sums.
    """

    def __init__(self, width: int, pieces: Array, blocks: Array, reads: Array, counts: Array) -> None:
        """`pieces` are the rows, cut to lie in one of the `blocks` each. They and `reads` are coordinates."""
        self.width = width
        self._spans = merged((pieces + np.array([0, width - 1])) // width)
        self._sizes = self._spans[:, 1] - self._spans[:, 0]
        self._shifts = np.cumsum(self._sizes) - self._spans[:, 1]
        self.size = int(self._sizes.sum())
        self.positives, bin_of_read = np.unique(self.numbers(reads), return_inverse=True)
        self.counts = np.bincount(bin_of_read, counts)

        # A bin lies in the block of its first base.
        order = np.argsort(pieces[:, 0], kind="stable")
        ends = np.maximum.accumulate(self.numbers(pieces[order, 1] - 1) + 1)
        is_last = np.diff(blocks[order], append=-1) != 0
        self._edges, self._blocks = np.r_[0, ends[is_last]], blocks[order][is_last]
        self.positive_blocks = self._blocks[self._edges.searchsorted(self.positives, "right") - 1]

    def numbers(self, coordinates: Array) -> Array:
        bins = coordinates // self.width
        return np.asarray(bins + self._shifts[self._spans[:, 0].searchsorted(bins, "right") - 1])

    def first_parts(self, finer: Self) -> Array:
        """The number of the first of the finer bins in each of these."""
        starts = ranges(self._spans[:, 0], self._sizes) * (self.width // finer.width)
        span = finer._spans[:, 1].searchsorted(starts, "right")
        return np.asarray(np.maximum(starts, finer._spans[span, 0]) + finer._shifts[span])

    def by_block(self, values: Array) -> Iterator[tuple[int, Array]]:
        for block, (start, stop) in zip(self._blocks, pairwise(self._edges), strict=True):
            yield block, values[start:stop]


class Resolutions:
    """The bins of each width. Only the finest are filled in the pass, and the others follow from them."""

    def __init__(self, axis: Axis, block_starts: Array, blocks: int, reads: Array, counts: Array) -> None:
        edges = np.union1d(axis.offsets, block_starts)
        starts = axis.coordinates(edges[:-1])
        pieces = np.column_stack([starts, starts + np.diff(edges)])
        piece_blocks = (block_starts.searchsorted(edges[:-1], "right") - 1) % blocks
        self.bins = [Bins(width, pieces, piece_blocks, reads, counts) for width in WIDTHS]
        self._axis = axis
        self._first_parts = [coarser.first_parts(finer) for finer, coarser in pairwise(self.bins)]

    def empty(self) -> Array:
        """Each finest bin's highest level plus one. Zeros take no memory where nothing is ranked."""
        return np.zeros(self.bins[0].size, np.int32)

    def fill(self, highest: Array, start: int, levels: Array) -> None:
        """`levels` are those from the offset `start` on, with -1 where a position is left out."""
        finest = self.bins[0]
        rows, offsets = within(self._axis.offsets, start, start + len(levels))
        low, high = (offsets + self._axis.shifts[rows, None]).T
        sizes = (high - 1) // finest.width - low // finest.width + 1
        row_starts = offsets[:, 0] - start
        cuts = ranges(row_starts - low % finest.width, sizes, finest.width)
        cuts[np.cumsum(sizes) - sizes] = row_starts
        maxima = np.maximum.reduceat(levels, cuts).astype(np.int32) + 1
        np.maximum.at(highest, ranges(finest.numbers(low), sizes), maxima)

    def widened(self, highest: Array) -> Iterator[tuple[Bins, Array]]:
        yield self.bins[0], highest
        for bins, first_parts in zip(self.bins[1:], self._first_parts, strict=True):
            highest = np.maximum.reduceat(highest, first_parts)
            yield bins, highest
