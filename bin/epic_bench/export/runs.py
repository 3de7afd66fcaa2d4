"""Turns a vector of scores into the rows of a track. Each is a *run* of consecutive bases with one value.

An *offset* is an index into the vector, which has the plus strand and then the minus. The template's *rows*
are the scored intervals, and a *position* is a 0-based coordinate on a contig.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np

from epic_bench.array_types import Array
from epic_bench.challenge.folder import Challenge
from epic_bench.opening.gaps import ListedPositions
from epic_bench.storage.store import Store
from epic_bench.tracks.bigwig import Runs
from epic_bench.tracks.track import STRANDS

# Small enough for the arrays to stay in the CPU's cache.
_VALUES_AT_ONCE = 1 << 15
_ROWS_AT_ONCE = 1 << 13


class StoredRuns:
    """The runs of a vector that is given in `chunks`, kept in the scratch file `store`.

    The runs are stored in template order, so that `of` can yield them sorted by contig name. The store's
    records have a `start`, an `end` and a `value`. Zeros get runs only with `keep_zeros`.
    """

    def __init__(self, challenge: Challenge, store: Store, chunks: Iterable[Array], keep_zeros: bool) -> None:
        template = challenge.template
        self.has_negative_values = False
        self._template = template
        self._store = store
        self._listed = ListedPositions(challenge)
        # By contig and strand, the (start, stop) indices of its runs in the store.
        self._store_spans: dict[tuple[str, str], list[tuple[int, int]]] = defaultdict(list)
        # For each template row on both strands: its first offset, and its position minus its offset.
        self._row_edges = np.append(template.on_both_strands(template.offsets[:-1]), template.length)
        self._row_shifts = np.tile(template.starts, len(STRANDS)) - self._row_edges[:-1]
        self._contig_starts = template.on_both_strands(template.run_offsets[:-1])

        start = 0
        for chunk in chunks:
            values = chunk.astype(store.dtype["value"], copy=False)
            is_listed = np.ones(len(values), bool) if keep_zeros else values != 0
            self._listed.add(is_listed)
            self._add_chunk(start, values, start + np.flatnonzero(is_listed))
            if values.min(initial=0) < 0:
                self.has_negative_values = True
            start += len(values)

    @property
    def needs_zeros(self) -> bool:
        """Whether zeros need rows of their own for the track to be read back correctly.

        They do if a score is negative, since a base with no row would rank below that score. They also do if
        the track would look dense with long gaps, which the reader refuses.
        """
        if self._listed.are_all:
            return False
        if self.has_negative_values:
            return True
        if self._listed.is_surely_sparse():
            return False
        return bool(self._listed.forbidden_gaps(with_rows=self._store_spans.keys()))

    @property
    def has_empty_strand(self) -> bool:
        """Whether one of the strands has no run at all."""
        strands_with_runs = {strand for _, strand in self._store_spans}
        return len(strands_with_runs) < len(STRANDS)

    def of(self, strand: str, sign: int) -> Iterator[Runs]:
        """A strand's runs by contig name, with their values multiplied by `sign`."""
        for contig in sorted(self._template.contigs):
            for first, last in self._store_spans.get((contig, strand), ()):
                for runs in self._store.pieces(first, last, _ROWS_AT_ONCE):
                    values = sign * runs["value"] + 0  # Adding 0 turns -0 into 0.
                    yield Runs(contig, runs["start"], runs["end"], values)

    def _add_chunk(self, start: int, values: Array, listed_offsets: Array) -> None:
        """Stores the runs of a chunk whose first value has the offset `start`.

        `listed_offsets` are the ascending offsets, in the whole vector, of the values that get a row.
        """
        # `listed_offsets` is cut into pieces that each lie on one strand of one contig, and have at most
        # `_VALUES_AT_ONCE` values.
        first, last = self._contig_starts.searchsorted((start, start + len(values)))
        at_new_contigs = listed_offsets.searchsorted(self._contig_starts[first:last])
        cuts = {
            *at_new_contigs.tolist(),
            *range(0, len(listed_offsets), _VALUES_AT_ONCE),
            len(listed_offsets),
        }
        for piece_start, piece_stop in pairwise(sorted(cuts)):
            offsets = listed_offsets[piece_start:piece_stop]
            strand_number, offset_on_strand = divmod(int(offsets[0]), self._template.strand_length)
            contig, _ = self._template.contig_at(offset_on_strand)
            store_spans = self._store_spans[contig, STRANDS[strand_number]]
            self._add_runs(store_spans, self._runs(self._positions(offsets), values[offsets - start]))

    def _positions(self, offsets: Array) -> Array:
        """The position on its contig of each of these ascending offsets."""
        # Counts the offsets in each template row that they span, and adds each row's shift to its offsets.
        first_row, last_row = self._row_edges.searchsorted(offsets[[0, -1]], "right") - 1
        offsets_per_row = np.diff(offsets.searchsorted(self._row_edges[first_row : last_row + 2]))
        return np.asarray(offsets + self._row_shifts[first_row : last_row + 1].repeat(offsets_per_row))

    def _runs(self, positions: Array, values: Array) -> Array:
        """A record for each run of consecutive `positions` that have the same value.

        The positions 3, 4, 5, 9 with the values 1, 1, 2, 2 give (3, 5, 1), (5, 6, 2) and (9, 10, 2).
        """
        breaks = np.flatnonzero((np.diff(positions) != 1) | (values[1:] != values[:-1])) + 1
        firsts = np.append(0, breaks)
        lasts = np.append(breaks, len(values)) - 1
        runs = np.empty(len(firsts), self._store.dtype)
        runs["start"] = positions[firsts]
        runs["end"] = positions[lasts] + 1
        runs["value"] = values[firsts]
        return runs

    def _add_runs(self, store_spans: list[tuple[int, int]], runs: Array) -> None:
        """Appends runs to the store, and adds their indices to the `store_spans` of their contig and strand.

        If the last span ends where these runs begin, that span is extended.
        """
        store_index = len(self._store)
        span_start = store_index
        follows_own_contig = bool(store_spans) and store_spans[-1][1] == store_index
        if follows_own_contig:
            span_start, _ = store_spans.pop()
            # A run that continues the last stored run is merged with it, so rows do not depend on the cuts.
            (previous,) = self._store.read(store_index - 1, store_index)
            if previous["end"] == runs["start"][0] and previous["value"] == runs["value"][0]:
                runs["start"][0] = previous["start"]
                store_index -= 1
        self._store.write(store_index, runs)
        store_spans.append((span_start, store_index + len(runs)))
