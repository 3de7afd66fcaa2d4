"""A track of scores, checked against a challenge and read in template order."""

import logging
from collections import Counter
from collections.abc import Iterator, Mapping

import numpy as np

from epic_bench.challenge.folder import Challenge
from epic_bench.challenge.template import Template
from epic_bench.errors import InputError, one_line
from epic_bench.formats.bigwig import is_bigwig
from epic_bench.formats.store import Store
from epic_bench.formats.tracks import STRANDS, TrackFiles, read_tracks
from epic_bench.scoring.tally import Array

_CUT_OFF_BASES = 1000

log = logging.getLogger(__name__)


def forgotten(listed: Mapping[tuple[str, str], int], template: Template) -> list[tuple[str, str]]:
    """The contigs and strands with no listed position, of a track that lists most positions of the others.

    A sparse track, such as reads or called sites, may well have nothing on a contig.
    """
    sizes = {(contig, strand): size for contig, size in template.contig_sizes.items() for strand in STRANDS}
    empty = [key for key in sizes if not listed.get(key)]
    is_dense = 2 * sum(listed.values()) > sum(size for key, size in sizes.items() if listed.get(key))
    return empty if is_dense else []


class ScoreTrack:
    def __init__(self, files: TrackFiles, challenge: Challenge, store: Store) -> None:
        challenge.check_genome()
        self._template = template = challenge.template
        track, *others = read_tracks(files, store, challenge.contig_lengths, keep_zeros=True)
        self._track, self._dtype = track, np.float32 if all(map(is_bigwig, files)) else np.float64
        if others:
            raise InputError(
                f"{track.name} has {1 + len(others)} columns of values. Keep the one with the scores."
            )
        with_rows = {contig for stored in track.by_strand.values() for contig in stored.contigs}
        if with_rows and with_rows.isdisjoint(template.contigs):
            raise InputError(
                f"{track.name} has rows on {one_line(', '.join(sorted(with_rows)), 100)}, but none in the "
                f"{challenge.part} part of {challenge.id}. "
                "Is it for another challenge, such as a held-out one?"
            )
        track.check_signs()
        last_ends = [stored.last_ends() for stored in track.by_strand.values()]
        for contig in template.contigs:
            track.check_rows(contig, challenge.contig_lengths[contig], are_counts=False)
            self._warn_if_cut_off(contig, [each[contig] for each in last_ends])
        if any(
            contig not in stored.contigs for contig in template.contigs for stored in track.by_strand.values()
        ):
            self._check_is_sparse()
        for strand, stored in track.by_strand.items():
            if not any(contig in stored.contigs for contig in template.contigs):
                log.warning("%s has only zeros on the %s strand of the test contigs.", stored.path, strand)

    def _warn_if_cut_off(self, contig: str, last_ends: list[int]) -> None:
        """A killed job leaves a strand that has every base up to some point, and none after it."""
        rows = self._template.contig_rows[contig]
        starts, ends = self._template.starts[rows], self._template.ends[rows]
        reached = [int((ends.clip(max=last) - starts).clip(0).sum()) for last in last_ends]
        if min(reached) and max(reached) - min(reached) >= _CUT_OFF_BASES:
            stored = self._track.by_strand[strand := STRANDS[np.argmin(reached)]]
            if sum((each["end"] - each["start"]).sum() for each in stored.batches(contig)) >= min(reached):
                message = "%s has every base of %s (%s) up to %d, and then none. Was it cut short?"
                log.warning(message, stored.path, contig, strand, min(last_ends))

    def _check_is_sparse(self) -> None:
        listed: Counter[tuple[str, str]] = Counter()
        for key, values in self._chunks(np.nan):
            listed[key] += int(np.count_nonzero(~np.isnan(values)))
        missing = forgotten(listed, self._template)
        if missing := [key for key in missing if key[0] not in self._track.by_strand[key[1]].contigs]:
            names = one_line(", ".join(f"{contig} ({strand})" for contig, strand in missing), 200)
            raise InputError(
                f"{self._track.name} scores most bases of the other contigs, but has no row on {names}. "
                "Was it left out of the prediction? If its scores are all 0, give it a row that says so."
            )

    def _chunks(self, unlisted: float) -> Iterator[tuple[tuple[str, str], Array]]:
        for strand in STRANDS:
            for contig, _, positions in self._template.chunks():
                values = self._track.values_at(contig, strand, positions, unlisted)
                yield (contig, strand), values.astype(self._dtype, copy=False)

    def to_rank(self) -> Iterator[Array]:
        """A base with no row ranks below every other, and so below a listed 0."""
        return (values for _, values in self._chunks(-np.inf))

    def read(self) -> Iterator[Array]:
        """A base with no row is 0, as in a browser, unless that would lift it above negative scores."""
        return (values for _, values in self._chunks(-np.inf if self._track.negative_rows else 0))
