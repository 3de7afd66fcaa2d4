"""The sites where an entry errs most."""

from collections.abc import Iterator
from typing import Literal, Self

import numpy as np

from epic_bench.evaluation.locus import FLANK, Window
from epic_bench.evaluation.reference import Reference
from epic_bench.formats.store import Store
from epic_bench.scoring.accumulators import Stretch, Tallies
from epic_bench.scoring.result import Example
from epic_bench.scoring.summits import LOCUS_WIDTH
from epic_bench.scoring.tally import TOP_LEVEL, Array

EXAMPLES = 10
# So many positions are sure to lie in enough different bins.
_CANDIDATES = EXAMPLES * LOCUS_WIDTH


class Examples:
    """An accumulator. It keeps the ranked levels in `store`, since only the end tells which are drawn."""

    def __init__(self, reference: Reference, store: Store) -> None:
        self._reference, self._store = reference, store
        self._stored: list[tuple[int, int]] = []
        self._reads = reference.truth.counts.offsets[reference.is_ranked]
        # The offsets and levels of the best-scored positions with no read, best first.
        self._unread = np.zeros((2, 0), np.int64)

    def add(self, stretch: Stretch) -> None:
        if not stretch.selected.any():
            return
        start, levels = stretch.start, stretch.scores
        self._store.write(start, levels)
        self._stored.append((start, start + len(levels)))
        floor = self._unread[1, -1] if self._unread.shape[1] == _CANDIDATES else -1
        is_candidate = (levels > floor) & stretch.selected
        is_candidate[self._reads[slice(*self._reads.searchsorted(self._stored[-1]))] - start] = False
        if len(own := np.flatnonzero(is_candidate)):
            self._keep_best(np.array([start + own, levels[own]]))

    def merge(self, other: Self) -> None:
        for start, stop in other._stored:
            self._store.write(start, other._store.read(start, stop))
        self._stored += other._stored
        self._keep_best(other._unread)

    def _keep_best(self, more: Array) -> None:
        offsets, levels = both = np.hstack([self._unread, more])
        self._unread = both[:, np.lexsort((offsets, -levels))[:_CANDIDATES]]

    def found(self, counted: Tallies) -> list[Example]:
        reference, histogram = self._reference, counted.histogram()
        # A call has fewer positions above it than there are positives, and some below it.
        up_to = np.cumsum(histogram)
        ranks = up_to[-1] - up_to + 1
        is_call = (ranks <= len(reference.positives)) & (up_to > histogram)
        is_missed = ~is_call[counted.reads.levels(reference.positives)]
        missed = reference.positives[is_missed][np.argsort(-reference.counts[is_missed], kind="stable")]
        reads = np.sort(reference.sites.coordinates(self._reads))
        return [
            *self._examples("missed", missed[:_CANDIDATES], reads, ranks),
            *self._examples("false call", self._unread[0, is_call[self._unread[1]]], reads, ranks),
        ]

    def _examples(
        self, kind: Literal["missed", "false call"], offsets: Array, reads: Array, ranks: Array
    ) -> Iterator[Example]:
        """Of the sites in one bin of 100 only the first is shown, or one peak would fill the list."""
        sites = self._reference.sites
        coordinates = sites.coordinates(offsets)
        firsts = np.unique(coordinates // LOCUS_WIDTH, return_index=True)[1]
        for coordinate in coordinates[np.sort(firsts)[:EXAMPLES]]:
            contig, strand, base = sites.site(coordinate)
            start = max(base - FLANK, 0)
            window = Window(self._reference.truth, sites, contig, start, base + FLANK + 1)
            levels = [self._store.read(at, at + 1)[0] for at in window.offsets.tolist()]
            locus = window.locus(np.divide(levels, TOP_LEVEL))
            after = reads.searchsorted(coordinate)
            neighbours = map(sites.site, reads[max(after - 1, 0) : after + 1])
            distances = (abs(at - base) for *place, at in neighbours if place == [contig, strand])
            count, score = (float(values[strand, base - start]) for values in (locus.reads, locus.scores))
            sign: Literal["+", "-"] = "-" if strand else "+"
            rank, distance = int(ranks[round(score * TOP_LEVEL)]), min(distances, default=None)
            yield Example(kind, contig, base, sign, count, score, rank, distance, locus)
