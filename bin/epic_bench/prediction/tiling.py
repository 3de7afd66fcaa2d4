"""Cuts a template into the tiles of a network's output, and finds the scored bases in them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from epic_bench.array_types import Array
from epic_bench.challenge.template import Template


def _joined_ranges(firsts: Array, counts: Array) -> Array:
    """Returns `range(first, first + count)` for each pair, concatenated.

    For example, the firsts [10, 20] and the counts [2, 3] give [10, 11, 20, 21, 22].
    """
    places = np.cumsum(counts) - counts
    return np.asarray(np.arange(counts.sum()) + np.repeat(firsts - places, counts))


@dataclass(frozen=True, eq=False)
class Tiles:
    """The tiles that hold a scored base, in template order.

    A tile is `width` bases long, and starts at a multiple of that on its contig. So a base has the same place
    in its tile whichever other tiles are run. A *piece* is the part of one template row that lies in one
    tile. Consecutive pieces in the same tile share one entry here, as long as they ascend.
    """

    width: int
    contigs: Array  # of each tile, as an index into the template's contigs
    starts: Array  # of each tile, on its contig
    edges: Array  # Tile `i` has the plus-strand offsets from `edges[i]` up to `edges[i + 1]`.
    piece_edges: Array  # It has the pieces from `piece_edges[i]` up to `piece_edges[i + 1]`.
    piece_bounds: Array  # each piece's start and end within its tile

    @classmethod
    def of(cls, template: Template, width: int) -> Self:
        """The tiles of `width` bases that cover the template's rows."""
        first_tiles = template.starts // width
        last_tiles = (template.ends - 1) // width
        pieces_per_row = last_tiles - first_tiles + 1

        # From here on, each array has an item per piece. `starts` and `ends` are relative to the piece's
        # tile.
        rows = np.repeat(np.arange(len(pieces_per_row)), pieces_per_row)
        contigs = template.row_contigs[rows]
        tile_starts = _joined_ranges(first_tiles, pieces_per_row) * width
        starts = np.maximum(template.starts[rows] - tile_starts, 0)
        ends = np.minimum(template.ends[rows] - tile_starts, width)

        is_other_tile = (contigs[1:] != contigs[:-1]) | (tile_starts[1:] != tile_starts[:-1])
        # Template rows may come in any order. A piece that starts before the previous one ends gets a new
        # entry for its tile, so that each entry's pieces ascend.
        steps_back = starts[1:] < ends[:-1]
        first_pieces = np.flatnonzero(np.concatenate([[True], is_other_tile | steps_back]))
        piece_edges = np.append(first_pieces, len(rows))
        piece_offsets = np.concatenate([[0], np.cumsum(ends - starts)])
        return cls(
            width=width,
            contigs=contigs[first_pieces],
            starts=tile_starts[first_pieces],
            edges=piece_offsets[piece_edges],
            piece_edges=piece_edges,
            piece_bounds=np.column_stack([starts, ends]),
        )

    def by_contig(self, tiles: Array) -> dict[int, Array]:
        """These tiles' numbers, grouped by the index of their contig."""
        in_order = tiles[np.argsort(self.contigs[tiles], kind="stable")]
        contigs, firsts = np.unique(self.contigs[in_order], return_index=True)
        return dict(zip(contigs.tolist(), np.split(in_order, firsts)[1:], strict=True))

    def pieces(self, tiles: Array) -> list[tuple[int, int, int]]:
        """The pieces of these tiles, each as its index in `tiles`, and its start and end in that tile."""
        piece_counts = self.piece_edges[tiles + 1] - self.piece_edges[tiles]
        pieces = _joined_ranges(self.piece_edges[tiles], piece_counts)
        indexes = np.repeat(np.arange(len(tiles)), piece_counts)
        starts, ends = self.piece_bounds[pieces].T
        return list(zip(indexes.tolist(), starts.tolist(), ends.tolist(), strict=True))

    def offset_ranges(self, tiles: Array) -> Iterator[tuple[int, int]]:
        """Yields the half-open range of plus-strand offsets for each series of consecutive tile numbers."""
        breaks = np.flatnonzero(np.diff(tiles) != 1) + 1
        for series in np.split(tiles, breaks):
            yield int(self.edges[series[0]]), int(self.edges[series[-1] + 1])
