"""A vector as the rows of a track: runs of neighbouring bases that have one value."""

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

# So few that the work stays in the cache.
_VALUES_AT_ONCE = 1 << 15
_ROWS_AT_ONCE = 1 << 13


class StoredRuns:
    """The runs of a vector, which comes in `chunks`. They wait in `store`, to leave by contig name.

    The store's records have a `start`, an `end` and a `value`. Zeros get runs only with `keep_zeros`.
    """

    def __init__(self, challenge: Challenge, store: Store, chunks: Iterable[Array], keep_zeros: bool) -> None:
        template = challenge.template
        self.has_negative_values = False
        self._template = template
        self._store = store
        self._listed = ListedPositions(challenge)
        # By contig and strand, from where up to where the store has its runs.
        self._places: dict[tuple[str, str], list[tuple[int, int]]] = defaultdict(list)
        # For the template's rows on both strands: their offsets, and what turns an offset into a base.
        self._row_edges = np.append(template.on_both_strands(template.offsets[:-1]), template.length)
        self._row_shifts = np.tile(template.starts, len(STRANDS)) - self._row_edges[:-1]
        self._contig_starts = template.on_both_strands(template.contig_offsets[:-1])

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
        """Whether the track would not read back without rows for its zeros.

        A base with no row would rank below negative scores, and a long stretch of them would be a gap.
        """
        if self._listed.are_all:
            return False
        if self.has_negative_values:
            return True
        if self._listed.is_surely_sparse():
            return False
        return bool(self._listed.forbidden_gaps(with_rows=self._places.keys()))

    @property
    def has_empty_strand(self) -> bool:
        """Whether one of the strands has no run at all."""
        strands_with_runs = {strand for _, strand in self._places}
        return len(strands_with_runs) < len(STRANDS)

    def of(self, strand: str, sign: int) -> Iterator[Runs]:
        """A strand's runs by contig name, with their values multiplied by `sign`."""
        for contig in sorted(self._template.contigs):
            for first, last in self._places.get((contig, strand), ()):
                for runs in self._store.pieces(first, last, _ROWS_AT_ONCE):
                    values = sign * runs["value"] + 0  # Adding 0 turns -0 into 0.
                    yield Runs(contig, runs["start"], runs["end"], values)

    def _add_chunk(self, start: int, values: Array, listed: Array) -> None:
        """Stores the runs at the `listed` offsets of a chunk, whose first value has the offset `start`."""
        first, last = self._contig_starts.searchsorted((start, start + len(values)))
        at_new_contigs = listed.searchsorted(self._contig_starts[first:last])
        cuts = {*at_new_contigs.tolist(), *range(0, len(listed), _VALUES_AT_ONCE), len(listed)}
        for piece_start, piece_stop in pairwise(sorted(cuts)):
            offsets = listed[piece_start:piece_stop]
            strand_number, offset_on_strand = divmod(int(offsets[0]), self._template.strand_length)
            contig, _ = self._template.contig_at(offset_on_strand)
            places = self._places[contig, STRANDS[strand_number]]
            self._add_runs(places, self._runs(self._bases(offsets), values[offsets - start]))

    def _bases(self, offsets: Array) -> Array:
        """The positions on their contig of these ascending offsets."""
        first_row, last_row = self._row_edges.searchsorted(offsets[[0, -1]], "right") - 1
        offsets_per_row = np.diff(offsets.searchsorted(self._row_edges[first_row : last_row + 2]))
        return np.asarray(offsets + self._row_shifts[first_row : last_row + 1].repeat(offsets_per_row))

    def _runs(self, bases: Array, values: Array) -> Array:
        """A record for each run of neighbouring `bases` that have the same value."""
        breaks = np.flatnonzero((np.diff(bases) != 1) | (values[1:] != values[:-1])) + 1
        firsts = np.append(0, breaks)
        lasts = np.append(breaks, len(values)) - 1
        runs = np.empty(len(firsts), self._store.dtype)
        runs["start"] = bases[firsts]
        runs["end"] = bases[lasts] + 1
        runs["value"] = values[firsts]
        return runs

    def _add_runs(self, places: list[tuple[int, int]], runs: Array) -> None:
        """Appends runs to the store, and adds their place to the `places` of their contig and strand."""
        offset = len(self._store)
        place_start = offset
        follows_own_contig = bool(places) and places[-1][1] == offset
        if follows_own_contig:
            place_start, _ = places.pop()
            # A run may go on from the last piece, so that the rows do not depend on where that ended.
            (previous,) = self._store.read(offset - 1, offset)
            if previous["end"] == runs["start"][0] and previous["value"] == runs["value"][0]:
                runs["start"][0] = previous["start"]
                offset -= 1
        self._store.write(offset, runs)
        places.append((place_start, offset + len(runs)))
