"""Bins of 10, 100 and 1,000 bases, each with the sum of its read counts and the highest of its scores.

A coordinate counts every base of the genome, whereas an offset counts only the scored positions. A span is a
start and an exclusive end. A level is a score times 100,000, and a block is one of the genomic blocks that
the bootstrap reweights.

Bins are cut by coordinate, and a bin's grid index is `coordinate // width`. Only the bins that hold a scored
base are kept, and a bin's number counts those from 0. So if the scored bases have the grid indices 3, 4 and
9, their bins have the numbers 0, 1 and 2.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import Self

import numpy as np

from epic_bench.array_types import Array
from epic_bench.scoring.spans import Axis, merged, overlapping, ranges

WIDTHS = (10, 100, 1000)


class Bins:
    """The bins of one `width` that hold a scored base. There are `size` of them.

    `positives` are the numbers of the bins with reads. For each of those bins, `counts` has the sum of its
    read counts, and `positive_blocks` has its bootstrap block.
    """

    def __init__(
        self, width: int, pieces: Array, piece_blocks: Array, read_coordinates: Array, counts: Array
    ) -> None:
        """Numbers the bins, and finds the read count and the bootstrap block of each bin with reads.

        `pieces` are the scored spans of coordinates, cut so that each lies within one block, and
        `piece_blocks` has the block of each piece. `counts` has the number of reads at each of the
        `read_coordinates`.
        """
        self.width = width
        # The kept bins, as spans of grid indices. The grid indices 3, 4 and 9 make [3, 5) and [9, 10).
        grid_starts = pieces[:, 0] // width
        grid_ends = (pieces[:, 1] + width - 1) // width
        self._grid_spans = merged(np.column_stack([grid_starts, grid_ends]))
        self._grid_span_sizes = self._grid_spans[:, 1] - self._grid_spans[:, 0]
        # For each span, what to add to a grid index in it to get the bin's number: -3 and -7 in that example.
        self._number_shifts = np.cumsum(self._grid_span_sizes) - self._grid_spans[:, 1]
        self.size = int(self._grid_span_sizes.sum())

        self.positives, bin_of_read = np.unique(self.numbers(read_coordinates), return_inverse=True)
        self.counts = np.bincount(bin_of_read, counts)

        # Consecutive pieces of one block make a stretch, and `_stretch_edges` has the bin numbers at which
        # the stretches begin and end. A bin that two stretches share goes to the first.
        order = np.argsort(pieces[:, 0], kind="stable")
        last_bins = self.numbers(pieces[order, 1] - 1)
        bins_so_far = np.maximum.accumulate(last_bins + 1)
        is_last_of_stretch = np.diff(piece_blocks[order], append=-1) != 0
        self._stretch_edges = np.r_[0, bins_so_far[is_last_of_stretch]]
        self._block_of_stretch = piece_blocks[order][is_last_of_stretch]
        stretch_of_positive = self._stretch_edges.searchsorted(self.positives, "right") - 1
        self.positive_blocks = self._block_of_stretch[stretch_of_positive]

    def numbers(self, coordinates: Array) -> Array:
        """The number of the bin that each of these scored coordinates lies in."""
        grid_indices = coordinates // self.width
        spans = self._grid_spans[:, 0].searchsorted(grid_indices, "right") - 1
        return np.asarray(grid_indices + self._number_shifts[spans])

    def first_finer_bins(self, finer: Self) -> Array:
        """For each bin of this width, the number of the first bin of `finer` that lies in it.

        So bin i covers the finer bins from item i of the result up to item i + 1, as `reduceat` takes them.
        """
        grid_indices = ranges(self._grid_spans[:, 0], self._grid_span_sizes)
        # Where each bin begins on the finer grid. The finer bin there may hold no scored base, and then the
        # first kept one is at the start of the next span of `finer`.
        finer_grid_indices = grid_indices * (self.width // finer.width)
        finer_spans = finer._grid_spans[:, 1].searchsorted(finer_grid_indices, "right")
        first_scored_indices = np.maximum(finer_grid_indices, finer._grid_spans[finer_spans, 0])
        return np.asarray(first_scored_indices + finer._number_shifts[finer_spans])

    def by_block(self, values: Array) -> Iterator[tuple[int, Array]]:
        """Cuts `values`, which has an item for each bin, wherever the bootstrap block changes.

        Yields each slice with the number of its block. A block may come several times, as it does once on
        each strand.
        """
        for block, (start, stop) in zip(self._block_of_stretch, pairwise(self._stretch_edges), strict=True):
            yield block, values[start:stop]


class Resolutions:
    """The `Bins` of each of the `WIDTHS`, and the means to find an entry's highest level in every bin.

    Make an array with `empty`, `fill` it chunk by chunk, and then call `highest_by_width`. Only the finest
    bins are filled from the levels. Each wider bin takes the maximum of the finer bins in it.
    """

    def __init__(
        self, axis: Axis, block_starts: Array, block_count: int, read_coordinates: Array, counts: Array
    ) -> None:
        """Makes the bins of the scored positions of `axis`.

        `block_starts` has the first offset of each of the `block_count` bootstrap blocks on the plus strand,
        and then of the same blocks on the minus strand. `counts` has the number of reads at each of the
        `read_coordinates`.
        """
        # Cut the scored spans wherever a block starts, so that each piece lies within one block.
        piece_edges = np.union1d(axis.offsets, block_starts)
        piece_starts = axis.coordinates(piece_edges[:-1])
        pieces = np.column_stack([piece_starts, piece_starts + np.diff(piece_edges)])
        piece_blocks = (block_starts.searchsorted(piece_edges[:-1], "right") - 1) % block_count
        self.bins = [Bins(width, pieces, piece_blocks, read_coordinates, counts) for width in WIDTHS]
        self._axis = axis
        self._first_finer_bins = [coarser.first_finer_bins(finer) for finer, coarser in pairwise(self.bins)]

    def empty(self) -> Array:
        """A new array of zeros, in which `fill` keeps each finest bin's highest level plus one.

        So a bin that is still 0 has no ranked position. Zeros take no memory until they are written to.
        """
        return np.zeros(self.bins[0].size, np.int32)

    def fill(self, highest: Array, start: int, levels: Array) -> None:
        """Raises each finest bin's item of `highest` to the bin's highest level plus one, if that is more.

        `levels` are those of consecutive positions from the offset `start` on, with -1 for a position that is
        left out.
        """
        finest = self.bins[0]
        # The rows of the template that these levels overlap, cut to the overlap, first as offsets and then as
        # coordinates.
        rows, offsets = overlapping(self._axis.offsets, start, start + len(levels))
        row_starts, row_ends = (offsets + self._axis.shifts[rows, None]).T
        bins_in_row = (row_ends - 1) // finest.width - row_starts // finest.width + 1

        # The index in `levels` at which each bin begins. A row's first bin may begin before the row does, and
        # is then moved to the row's start: with a width of 10, a row of the coordinates 17 to 34 at index 0
        # has bins at the indices 0, 3 and 13.
        row_indices = offsets[:, 0] - start
        bin_indices = ranges(row_indices - row_starts % finest.width, bins_in_row, finest.width)
        first_bin_of_row = np.cumsum(bins_in_row) - bins_in_row
        bin_indices[first_bin_of_row] = row_indices

        maxima = np.maximum.reduceat(levels, bin_indices).astype(np.int32) + 1
        # `maximum.at` allows for a bin that comes twice, because two rows share it.
        np.maximum.at(highest, ranges(finest.numbers(row_starts), bins_in_row), maxima)

    def highest_by_width(self, highest: Array) -> Iterator[tuple[Bins, Array]]:
        """Yields the `Bins` of each width, finest first, with each bin's highest level plus one.

        `highest` is the array that `fill` has filled for the finest bins.
        """
        yield self.bins[0], highest
        for bins, first_finer_bins in zip(self.bins[1:], self._first_finer_bins, strict=True):
            highest = np.maximum.reduceat(highest, first_finer_bins)
            yield bins, highest
