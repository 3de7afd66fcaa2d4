"""Bins of 10, 100 and 1,000 bases, with the sum of their counts and the highest of their scores.

A bin is a stretch of coordinates, so it follows the genome and not the template. Only bins that hold a
scored base exist, and they are numbered from 0 along the axis.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import Self

import numpy as np

from epic_bench.array_types import Array
from epic_bench.scoring.spans import Axis, merged, ranges, within

WIDTHS = (10, 100, 1000)


class Bins:
    """The `size` bins of one width that hold a scored base.

    `positives` are the numbers of those with reads, `counts` the sums of their reads, and `positive_blocks`
    the bootstrap's blocks that they lie in.
    """

    def __init__(self, width: int, pieces: Array, blocks: Array, reads: Array, counts: Array) -> None:
        """`pieces` are scored spans, each within one of the `blocks`. They and `reads` are coordinates."""
        self.width = width
        # A coordinate divided by the width is its place on the grid of all bins, scored or not.
        first_places = pieces[:, 0] // width
        end_places = (pieces[:, 1] + width - 1) // width
        self._runs = merged(np.column_stack([first_places, end_places]))
        self._run_sizes = self._runs[:, 1] - self._runs[:, 0]
        self._place_to_number = np.cumsum(self._run_sizes) - self._runs[:, 1]
        self.size = int(self._run_sizes.sum())

        self.positives, bin_of_read = np.unique(self.numbers(reads), return_inverse=True)
        self.counts = np.bincount(bin_of_read, counts)

        # A bin lies in the block of its first base.
        order = np.argsort(pieces[:, 0], kind="stable")
        last_bins = self.numbers(pieces[order, 1] - 1)
        bins_so_far = np.maximum.accumulate(last_bins + 1)
        is_last_of_block = np.diff(blocks[order], append=-1) != 0
        self._block_edges = np.r_[0, bins_so_far[is_last_of_block]]
        self._blocks = blocks[order][is_last_of_block]
        self.positive_blocks = self._blocks[self._block_edges.searchsorted(self.positives, "right") - 1]

    def numbers(self, coordinates: Array) -> Array:
        """The number of the bin that each of these scored coordinates lies in."""
        places = coordinates // self.width
        runs = self._runs[:, 0].searchsorted(places, "right") - 1
        return np.asarray(places + self._place_to_number[runs])

    def first_parts(self, finer: Self) -> Array:
        """For each of these bins, the number of the first of the `finer` bins that lies in it."""
        own_places = ranges(self._runs[:, 0], self._run_sizes)
        finer_places = own_places * (self.width // finer.width)
        finer_runs = finer._runs[:, 1].searchsorted(finer_places, "right")
        first_scored_places = np.maximum(finer_places, finer._runs[finer_runs, 0])
        return np.asarray(first_scored_places + finer._place_to_number[finer_runs])

    def by_block(self, values: Array) -> Iterator[tuple[int, Array]]:
        """Cuts an array with a value for each bin into stretches, each with the number of its block."""
        for block, (start, stop) in zip(self._blocks, pairwise(self._block_edges), strict=True):
            yield block, values[start:stop]


class Resolutions:
    """The bins of each width. Only the finest are filled in the pass, and the others follow from them."""

    def __init__(self, axis: Axis, block_starts: Array, blocks: int, reads: Array, counts: Array) -> None:
        """`block_starts` are offsets, for the `blocks` of one strand and then again of the other."""
        piece_edges = np.union1d(axis.offsets, block_starts)
        piece_starts = axis.coordinates(piece_edges[:-1])
        pieces = np.column_stack([piece_starts, piece_starts + np.diff(piece_edges)])
        piece_blocks = (block_starts.searchsorted(piece_edges[:-1], "right") - 1) % blocks
        self.bins = [Bins(width, pieces, piece_blocks, reads, counts) for width in WIDTHS]
        self._axis = axis
        self._first_parts = [coarser.first_parts(finer) for finer, coarser in pairwise(self.bins)]

    def empty(self) -> Array:
        """A new array for each finest bin's highest level plus one. So 0 means that nothing in it is ranked.

        Zeros take no memory until they are written to.
        """
        return np.zeros(self.bins[0].size, np.int32)

    def fill(self, highest: Array, start: int, levels: Array) -> None:
        """Raises each finest bin in `highest` to the highest of these levels that lies in it, plus one.

        `levels` are those from the offset `start` on, with -1 where a position is left out.
        """
        finest = self.bins[0]
        rows, offsets = within(self._axis.offsets, start, start + len(levels))
        row_starts, row_ends = (offsets + self._axis.shifts[rows, None]).T
        bins_in_row = (row_ends - 1) // finest.width - row_starts // finest.width + 1

        # The index in `levels` at which each bin begins. A row's first bin may begin before the row does.
        row_indices = offsets[:, 0] - start
        bin_indices = ranges(row_indices - row_starts % finest.width, bins_in_row, finest.width)
        first_bin_of_row = np.cumsum(bins_in_row) - bins_in_row
        bin_indices[first_bin_of_row] = row_indices

        maxima = np.maximum.reduceat(levels, bin_indices).astype(np.int32) + 1
        np.maximum.at(highest, ranges(finest.numbers(row_starts), bins_in_row), maxima)

    def widened(self, highest: Array) -> Iterator[tuple[Bins, Array]]:
        """The bins of each width with the highest value in each, given the `highest` of the finest bins."""
        yield self.bins[0], highest
        for bins, first_parts in zip(self.bins[1:], self._first_parts, strict=True):
            highest = np.maximum.reduceat(highest, first_parts)
            yield bins, highest
