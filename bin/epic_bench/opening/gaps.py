"""Finds the gaps in a track of scores, and decides whether they are forbidden.

A base is *listed* if a row of the track covers it. A *gap* is a contig's whole strand with no row, or 10,000
or more consecutive scored bases that are unlisted. If over half of the scored bases outside the gaps are
listed, the track looks dense. Then its gaps are *forbidden*, since they may come from a job that was killed.
N bases are ignored in both counts, and a *known* base is any other than N.

An *offset* is an index into the template's scored positions: all of the plus strand, then all of the minus.
"""

from collections.abc import Container, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from epic_bench.array_types import Array
from epic_bench.challenge.folder import Challenge
from epic_bench.challenge.initiator import UNKNOWN, template_classes
from epic_bench.scoring.spans import by_strand
from epic_bench.tracks.track import STRANDS

GAP_BASES = 10_000

# The first tenth of a strand is enough to prove most tracks of read counts sparse.
_SAMPLED_PARTS = 10


class TrackGap(NamedTuple):
    """A gap on one strand of a contig. `size` counts its scored bases that are not N.

    `ends` has its first and its last base, counted from 1, or is None if the gap is the whole strand.
    """

    contig: str
    strand: str
    size: int
    ends: tuple[int, int] | None = None

    def __str__(self) -> str:
        if self.ends is None:
            return f"all of {self.contig} ({self.strand})"
        first, last = self.ends
        return f"{self.contig}:{first}-{last} ({self.strand})"


class ListedPositions:
    """Which of a challenge's positions have a row in a track, held as one bit each."""

    def __init__(self, challenge: Challenge) -> None:
        self.count = 0
        self._challenge = challenge
        self._template = challenge.template
        self._packed: list[tuple[Array, int]] = []

    def add(self, is_listed: Array) -> None:
        """Appends a mask that says, for the next positions in template order, whether each has a row."""
        self.count += int(np.count_nonzero(is_listed))
        self._packed.append((np.packbits(is_listed), len(is_listed)))

    @property
    def are_all(self) -> bool:
        """Whether every position of the template has a row."""
        return self.count == self._template.length

    def forbidden_gaps(self, with_rows: Container[tuple[str, str]]) -> list[TrackGap]:
        """The track's gaps if over half of the bases outside the gaps are listed, or else an empty list.

        `with_rows` holds each (contig, strand) that has any row, even a row that covers no scored base.
        """
        if self.are_all:
            return []
        listed_count, spans = self._count_and_find_long_spans()
        gaps = list(self._strands_with_no_row(with_rows))
        for start, stop in spans:
            gaps += [gap for gap in self._gaps_in(start, stop) if (gap.contig, gap.strand) in with_rows]
        known_count = len(STRANDS) * self._count_known(0, self._template.strand_length)
        outside_gaps = known_count - sum(gap.size for gap in gaps)
        return gaps if listed_count > outside_gaps / 2 else []

    def is_surely_sparse(self) -> bool:
        """Whether the first tenth of the plus strand proves that no gap is forbidden. False proves nothing.

        This is a shortcut that reads little of the genome. Unlisted bases between two listed bases of a
        contig lie outside the gaps if there are fewer than `GAP_BASES` of them. If the sample has as many
        such bases as the whole track lists, then at most half of the bases outside the gaps are listed.
        """
        sample_length = self._template.strand_length // _SAMPLED_PARTS
        genome = self._challenge.genome_file
        if self.count >= sample_length or not genome.exists():
            return False
        sample = self._template.between(0, sample_length)
        classes = template_classes(genome, sample)
        unlisted_outside_gaps = 0
        start = 0
        for is_listed in self._pieces():
            if start >= sample_length:
                break
            is_known = classes[start : start + len(is_listed)] != UNKNOWN
            is_listed_and_known = is_listed[: len(is_known)] & is_known
            listed_offsets = start + np.flatnonzero(is_listed_and_known)
            contig_numbers = sample.run_offsets.searchsorted(listed_offsets, "right")
            # How many known bases lie between each listed base and the next: 1, 0, 0, 1, 1 gives 2, 0.
            unlisted_between = np.diff(np.flatnonzero(is_listed_and_known[is_known])) - 1
            is_outside_gaps = (unlisted_between < GAP_BASES) & (np.diff(contig_numbers) == 0)
            unlisted_outside_gaps += int(unlisted_between[is_outside_gaps].sum())
            start += len(is_listed)
        return unlisted_outside_gaps >= self.count

    def _pieces(self) -> Iterator[Array]:
        """The masks that were given to `add`, unpacked and in the same order."""
        for bits, size in self._packed:
            yield np.unpackbits(bits, count=size).view(bool)

    def _is_known(self, start: int, stop: int) -> Array:
        """A mask of the bases other than N, between two offsets within a strand. All true with no genome."""
        classes = self._challenge.site_classes
        if classes is None:
            return np.ones(stop - start, bool)
        return np.asarray(classes[start:stop] != UNKNOWN)

    def _count_known(self, start: int, stop: int) -> int:
        """How many bases between two offsets within a strand are other than N."""
        step = 1 << 20  # So that a whole chromosome takes little memory.
        pieces = (self._is_known(first, min(first + step, stop)) for first in range(start, stop, step))
        return sum(int(np.count_nonzero(is_known)) for is_known in pieces)

    def _count_and_find_long_spans(self) -> tuple[int, list[tuple[int, int]]]:
        """The number of listed known bases, and the (start, stop) offsets of the spans that may hold a gap.

        Such a span has no listed known base, and at least `GAP_BASES` offsets. The span after the last listed
        base is always included, whatever its length.
        """
        strand_length = self._template.strand_length
        count = 0
        spans: list[tuple[int, int]] = []
        after_last_listed = 0
        for start, is_listed in by_strand(self._pieces(), strand_length):
            start_on_strand = start % strand_length
            is_known = self._is_known(start_on_strand, start_on_strand + len(is_listed))
            listed_offsets = start + np.flatnonzero(is_listed & is_known)
            if not len(listed_offsets):
                continue
            # Each listed base ends a span, which starts just after the previous listed base.
            span_starts = np.append(after_last_listed, listed_offsets[:-1] + 1)
            is_long = listed_offsets - span_starts >= GAP_BASES
            spans += zip(span_starts[is_long].tolist(), listed_offsets[is_long].tolist(), strict=True)
            count += len(listed_offsets)
            after_last_listed = int(listed_offsets[-1]) + 1
        spans.append((after_last_listed, self._template.length))
        return count, spans

    def _gaps_in(self, start: int, stop: int) -> Iterator[TrackGap]:
        """The gaps in a span of unlisted offsets. The span may cover several contigs and both strands."""
        strand_length = self._template.strand_length
        for strand, strand_start in zip(STRANDS, (0, strand_length), strict=True):
            first = max(start - strand_start, 0)
            last = min(stop - strand_start, strand_length)
            if last - first >= GAP_BASES:
                yield from self._gaps_on_strand(strand, first, last)

    def _gaps_on_strand(self, strand: str, start: int, stop: int) -> Iterator[TrackGap]:
        """The gaps in a span of unlisted offsets within one strand.

        The span is cut wherever the contig changes. Each part with `GAP_BASES` known bases or more is a gap.
        """
        template = self._template
        contig_changes = template.run_offsets
        inner_changes = contig_changes[
            contig_changes.searchsorted(start, "right") : contig_changes.searchsorted(stop)
        ]
        for first, last in pairwise([start, *inner_changes.tolist(), stop]):
            size = self._count_known(first, last)
            if size >= GAP_BASES:
                # The gap's first and last offset become 1-based coordinates, through their template rows.
                offsets = np.array([first, last - 1])
                rows = template.rows_at(offsets)
                first_base, last_base = template.starts[rows] + (offsets - template.offsets[rows]) + 1
                contig = template.contigs[template.row_contigs[rows[0]]]
                yield TrackGap(contig, strand, size, (int(first_base), int(last_base)))

    def _strands_with_no_row(self, with_rows: Container[tuple[str, str]]) -> Iterator[TrackGap]:
        """A gap for each strand of a contig that has no row, unless all its scored bases are N."""
        template = self._template
        for contig in template.contigs:
            strands = [strand for strand in STRANDS if (contig, strand) not in with_rows]
            if not strands:
                continue
            size = sum(self._count_known(start, stop) for start, stop in template.contig_runs[contig])
            if size:
                yield from (TrackGap(contig, strand, size) for strand in strands)
