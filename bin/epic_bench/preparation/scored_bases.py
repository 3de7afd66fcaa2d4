"""The bases that a new challenge scores, and the replicates' reads on them.

A *place* is an index into the genome with its contigs joined end to end, and a *span* is a half-open interval
of places. A *template* lists a part's scored intervals, its *rows*. An *offset* is an index into the bases of
those rows.
"""

from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

import numpy as np

from epic_bench.array_types import Array
from epic_bench.challenge.folder import Part
from epic_bench.challenge.joined_genome import JoinedGenome
from epic_bench.challenge.template import Template
from epic_bench.reads.count_track import CountTrack
from epic_bench.reads.replicates import StrandSites
from epic_bench.scoring.spans import lie_in
from epic_bench.storage.store import Store
from epic_bench.tracks.contigs import match_contigs
from epic_bench.tracks.stored_rows import StoredRows
from epic_bench.tracks.tables import BED3, read_rows
from epic_bench.tracks.track import STRANDS
from epic_bench.vectors.counts import Counts

# In ASCII, every upper-case letter comes before "a".
_FIRST_LOWER_CASE = ord("a")


def read_whitelist(path: Path, genome: JoinedGenome, store: Store) -> StoredRows:
    """The rows of a BED file, under the genome's contig names. Raises if a row ends past its contig."""
    whitelist = StoredRows(store, path)
    for rows in read_rows(path, [BED3]):
        whitelist.add(rows)
    whitelist.rename(match_contigs(path, whitelist.row_counts(), genome.lengths))
    for contig in whitelist.contigs:
        whitelist.check_ends(contig, genome.lengths[contig])
    return whitelist


def _allowed_spans(
    genome: JoinedGenome, contigs: Sequence[str], whitelist: StoredRows | None
) -> Iterator[tuple[int, int]]:
    """Yields the span of each whitelist row on these contigs, or of each contig if there is no whitelist."""
    if whitelist is None:
        for contig in contigs:
            yield genome.span([contig])
        return
    origins = genome.origins_of(contigs)
    for batch in whitelist.joined(contigs):
        starts = origins[batch.row_contigs] + batch.records["start"]
        ends = origins[batch.row_contigs] + batch.records["end"]
        yield from zip(starts.tolist(), ends.tolist(), strict=True)


def _scored_spans(genome: JoinedGenome, whitelist: StoredRows | None, exclude_soft_masked: bool) -> Array:
    """The ascending spans of scored bases, as an array with a (start, end) row for each."""
    spans = []
    for contigs in genome.batches():
        first_place, end_place = genome.span(contigs)
        # An unscored base on either side makes each run begin and end with a change.
        padded = np.zeros(end_place - first_place + 2, bool)
        is_scored = padded[1:-1]
        for start, end in _allowed_spans(genome, contigs, whitelist):
            is_scored[start - first_place : end - first_place] = True
        if exclude_soft_masked:
            is_scored &= genome.letters(first_place, end_place) < _FIRST_LOWER_CASE
        # The changes alternate between a start and an end: the bases 0, 1, 1, 0 give the span (1, 3).
        changes = np.flatnonzero(padded[1:] != padded[:-1])
        spans.append(first_place + changes.reshape(-1, 2))
    return np.concatenate(spans)


class ScoredPart:
    """The train or the test part. `spans` are the rows of its `template` as ascending spans of places."""

    def __init__(self, template: Template, spans: Array, genome: JoinedGenome) -> None:
        self.template = template
        self._spans = spans
        self._starts = spans[:, 0].copy()
        self._genome = genome

    def batches(self) -> Iterator[list[str]]:
        """Yields the part's contigs in order, in lists of one long contig or of many short ones."""
        return self._genome.batches(self.template.contigs)

    def sites(self, replicates: Sequence[CountTrack], contigs: Sequence[str], strand: str) -> StrandSites:
        """The scored places on these contigs where any replicate has reads, and each replicate's counts."""
        by_replicate = [replicate.counts(contigs, strand) for replicate in replicates]
        # The union of the places. A stable sort merges sorted arrays far more quickly than `np.unique` does.
        all_places = np.sort(np.concatenate([places for places, _ in by_replicate]), kind="stable")
        places = all_places[np.diff(all_places, prepend=-1) > 0]
        counts = np.zeros((len(replicates), len(places)))
        for row, (own_places, reads) in zip(counts, by_replicate, strict=True):
            row[places.searchsorted(own_places)] = reads
        is_scored = lie_in(self._spans, places)
        return StrandSites(places[is_scored], counts[:, is_scored])

    def vector(self, replicates: Sequence[CountTrack]) -> Iterator[Counts]:
        """Yields the replicates' summed counts in the template's order, plus strand first.

        Each piece covers one batch of contigs on one strand, and its offsets count from the piece's own
        start.
        """
        for strand in STRANDS:
            first_offset = 0
            for contigs in self.batches():
                sites = self.sites(replicates, contigs, strand)
                # A site's offset is the offset of its template row, plus its distance into that row.
                rows = self._starts.searchsorted(sites.places, "right") - 1
                offsets = self.template.offsets[rows] + sites.places - self._starts[rows]
                length = sum(self.template.contig_sizes[contig] for contig in contigs)
                yield Counts(length, offsets - first_offset, sites.counts.sum(axis=0))
                first_offset += length


def scored_parts(
    genome: JoinedGenome,
    test_contigs: Collection[str],
    whitelist: StoredRows | None,
    exclude_soft_masked: bool,
) -> dict[Part, ScoredPart]:
    """The train and the test part.

    The scored bases are those in the whitelist, or all if there is none. `exclude_soft_masked` leaves out the
    lower-case bases.
    """
    contigs = list(genome.lengths)
    origins = genome.origins_of(contigs)
    spans = _scored_spans(genome, whitelist, exclude_soft_masked)
    # The index in `contigs` of the contig that each span lies on.
    span_contigs = origins.searchsorted(spans[:, 0], "right") - 1
    is_test = np.array([contig in test_contigs for contig in contigs])[span_contigs]

    def part_of(is_in_part: Array) -> ScoredPart:
        numbers = span_contigs[is_in_part]
        starts, ends = spans[is_in_part].T - origins[numbers]
        template = Template.of((contigs[number] for number in numbers.tolist()), starts, ends)
        return ScoredPart(template, spans[is_in_part], genome)

    return {"train": part_of(~is_test), "test": part_of(is_test)}
