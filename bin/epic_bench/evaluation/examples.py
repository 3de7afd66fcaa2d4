"""The sites where an entry errs most."""

from collections.abc import Iterator
from typing import Literal

import numpy as np

from epic_bench.array_types import Array
from epic_bench.evaluation.context import ScoringContext
from epic_bench.evaluation.locus import FLANK, LocusWindow
from epic_bench.scoring.accumulators import LEVEL_SCORES, GroupHistograms, Segment
from epic_bench.scoring.levels import TOP_LEVEL
from epic_bench.scoring.result import Example
from epic_bench.scoring.summits import LOCUS_WIDTH
from epic_bench.scoring.tally import lowest_call
from epic_bench.storage.store import Store

EXAMPLES = 10
# So many positions are sure to lie in enough different bins.
_CANDIDATES = EXAMPLES * LOCUS_WIDTH


class Examples:
    """An accumulator. It keeps the ranked levels in `store`, since only the end tells which are drawn."""

    def __init__(self, context: ScoringContext, store: Store) -> None:
        self._context, self._store = context, store
        self._reads = context.truth.counts.offsets[context.is_ranked]
        # The offsets and levels of the best-scored positions with no read, best first.
        self._unread = np.zeros((2, 0), np.int64)

    def add(self, segment: Segment) -> None:
        if not segment.selected.any():
            return
        self._store.write(segment.start, segment.scores)
        floor = self._unread[1, -1] if self._unread.shape[1] == _CANDIDATES else -1
        if len(new := np.flatnonzero((segment.scores > floor) & segment.without(self._reads))):
            offsets, levels = both = np.hstack([self._unread, [segment.start + new, segment.scores[new]]])
            self._unread = both[:, np.lexsort((offsets, -levels))[:_CANDIDATES]]

    def found(self, counted: GroupHistograms) -> list[Example]:
        context, histogram = self._context, counted.histogram()
        ranks = histogram.sum() - np.cumsum(histogram) + 1
        lowest = lowest_call(histogram, len(context.positives))
        is_call = lowest <= LEVEL_SCORES
        is_missed = ~is_call[counted.reads.levels(context.positives)]
        missed = context.positives[is_missed][np.argsort(-context.counts[is_missed], kind="stable")]
        reads = np.sort(context.sites.coordinates(self._reads))
        return [
            *self._examples("missed", missed[:_CANDIDATES], reads, ranks, lowest),
            *self._examples("false call", self._unread[0, is_call[self._unread[1]]], reads, ranks, lowest),
        ]

    def _examples(
        self, kind: Literal["missed", "false call"], offsets: Array, reads: Array, ranks: Array, lowest: float
    ) -> Iterator[Example]:
        """Of the sites in one bin of 100 only the first is shown, or one peak would fill the list."""
        sites = self._context.sites
        coordinates = sites.coordinates(offsets)
        firsts = np.unique(coordinates // LOCUS_WIDTH, return_index=True)[1]
        for coordinate in coordinates[np.sort(firsts)[:EXAMPLES]]:
            contig, strand, base = sites.site(coordinate)
            start = max(base - FLANK, 0)
            window = LocusWindow(self._context.truth, sites, contig, start, base + FLANK + 1)
            levels = [self._store.read(at, at + 1)[0] for at in window.offsets.tolist()]
            locus = window.locus(np.divide(levels, TOP_LEVEL), lowest)
            after = reads.searchsorted(coordinate)
            neighbours = map(sites.site, reads[max(after - 1, 0) : after + 1])
            distances = (abs(at - base) for *place, at in neighbours if place == [contig, strand])
            count, score = (float(values[strand, base - start]) for values in (locus.reads, locus.scores))
            sign: Literal["+", "-"] = "-" if strand else "+"
            rank, distance = int(ranks[round(score * TOP_LEVEL)]), min(distances, default=None)
            yield Example(kind, contig, base, sign, count, score, rank, distance, locus)
