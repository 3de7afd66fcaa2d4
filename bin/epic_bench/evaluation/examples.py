"""The sites where an entry errs most.

An entry's calls are its top-scored positions, as many as there are positives. A missed site is a positive
that is not called, and a false call is a called position with no reads. A level is a submitted value times
100,000, as an integer. An offset is a position's index in a vector, and a coordinate is its place on the
contigs laid end to end.
"""

from collections.abc import Iterator
from typing import Literal

import numpy as np

from epic_bench.array_types import Array
from epic_bench.evaluation.context import ScoringContext
from epic_bench.evaluation.locus import FLANK, LocusWindow
from epic_bench.evaluation.sites import PLUS_STRAND
from epic_bench.scoring.accumulators import LEVEL_SCORES, GroupHistograms, Segment
from epic_bench.scoring.levels import TOP_LEVEL
from epic_bench.scoring.result import Example
from epic_bench.scoring.summits import LOCUS_WIDTH
from epic_bench.scoring.tally import lowest_call
from epic_bench.storage.store import Store

EXAMPLES = 10
# Examples come from different bins of `LOCUS_WIDTH` bases. So many positions cover at least `EXAMPLES` bins.
_CANDIDATES = EXAMPLES * LOCUS_WIDTH


def window_around(context: ScoringContext, contig: str, base: int) -> LocusWindow:
    """The window that an example's plot shows: `FLANK` bases on either side of the 0-based `base`."""
    return LocusWindow(context.truth, context.sites, contig, max(base - FLANK, 0), base + FLANK + 1)


class Examples:
    """An accumulator for the strongest sites that an entry misses, and its most confident false calls.

    Those sites are known only after the pass, so the levels of all ranked positions are kept in `store`.
    """

    def __init__(self, context: ScoringContext, store: Store) -> None:
        self._context = context
        self._store = store
        self._read_offsets = context.truth.counts.offsets[context.is_ranked]
        self._read_coordinates = np.sort(context.sites.coordinates(self._read_offsets))
        # The candidates for false calls: the best-scored negatives (no reads) seen so far, best first.
        self._negative_offsets = np.zeros(0, np.int64)
        self._negative_levels = np.zeros(0, np.int64)

    def add(self, segment: Segment) -> None:
        """Stores the next segment's levels, and updates the candidates for false calls."""
        if not segment.selected.any():
            return
        self._store.write(segment.start, segment.scores)
        is_full = len(self._negative_levels) == _CANDIDATES
        level_to_beat = self._negative_levels[-1] if is_full else -1
        new = np.flatnonzero((segment.scores > level_to_beat) & segment.selected_except(self._read_offsets))
        if len(new):
            offsets = np.concatenate([self._negative_offsets, segment.start + new])
            levels = np.concatenate([self._negative_levels, segment.scores[new]])
            # Highest level first, and among equal levels the lowest offset.
            best = np.lexsort((offsets, -levels))[:_CANDIDATES]
            self._negative_offsets = offsets[best]
            self._negative_levels = levels[best]

    def found(self, histograms: GroupHistograms) -> list[Example]:
        """The missed sites, most reads first, and then the false calls, highest score first.

        Call it after the pass, with the histograms that the pass filled.
        """
        context = self._context
        histogram = histograms.histogram()
        # A level's rank is 1 plus the number of positions with a higher level.
        rank_of_level = histogram.sum() - np.cumsum(histogram) + 1
        lowest_called = lowest_call(histogram, len(context.positives))
        is_level_called = lowest_called <= LEVEL_SCORES

        is_missed = ~is_level_called[histograms.reads.levels(context.positives)]
        most_read_first = np.argsort(-context.counts[is_missed], kind="stable")
        missed = context.positives[is_missed][most_read_first[:_CANDIDATES]]
        false_calls = self._negative_offsets[is_level_called[self._negative_levels]]
        return [
            *self._examples("missed", missed, rank_of_level, lowest_called),
            *self._examples("false call", false_calls, rank_of_level, lowest_called),
        ]

    def _examples(
        self,
        kind: Literal["missed", "false call"],
        offsets: Array,
        rank_of_level: Array,
        lowest_called: float,
    ) -> Iterator[Example]:
        """Yields up to `EXAMPLES` examples at the `offsets`, which are ordered from the worst error on.

        Only the first offset in each bin of `LOCUS_WIDTH` bases is used, or one peak would fill the list.
        """
        coordinates = self._context.sites.coordinates(offsets)
        _, first_in_each_bin = np.unique(coordinates // LOCUS_WIDTH, return_index=True)
        for coordinate in coordinates[np.sort(first_in_each_bin)[:EXAMPLES]]:
            contig, strand, base = self._context.sites.site(coordinate)
            window = window_around(self._context, contig, base)
            levels = [self._store.read(offset, offset + 1)[0] for offset in window.offsets.tolist()]
            locus = window.locus(np.divide(levels, TOP_LEVEL), lowest_called)
            score = float(locus.scores[strand, base - locus.start])
            yield Example(
                kind,
                contig,
                position=base,
                strand="+" if strand == PLUS_STRAND else "-",
                reads=float(locus.reads[strand, base - locus.start]),
                score=score,
                rank=int(rank_of_level[round(score * TOP_LEVEL)]),
                distance=self._distance_to_nearest_read(coordinate),
                locus=locus,
            )

    def _distance_to_nearest_read(self, coordinate: int) -> int | None:
        """The distance in bases to the nearest ranked position with reads on the same contig and strand.

        Returns None if there is no such position.
        """
        sites = self._context.sites
        contig, strand, base = sites.site(coordinate)
        following = int(self._read_coordinates.searchsorted(coordinate))
        distances = []
        # The nearest is the last position with reads before the coordinate, or the first from it on.
        for neighbour in self._read_coordinates[max(following - 1, 0) : following + 1]:
            read_contig, read_strand, read_base = sites.site(neighbour)
            if (read_contig, read_strand) == (contig, strand):
                distances.append(abs(read_base - base))
        return min(distances, default=None)
