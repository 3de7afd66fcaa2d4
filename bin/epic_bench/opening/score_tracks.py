"""A track of scores, checked against a challenge and read in template order."""

import logging
from collections import Counter
from collections.abc import Iterator
from itertools import product

import numpy as np

from epic_bench.array_types import Array
from epic_bench.challenge.folder import Challenge
from epic_bench.challenge.template import Template
from epic_bench.errors import InputError, one_line
from epic_bench.storage.store import Store
from epic_bench.tracks.bigwig import is_bigwig
from epic_bench.tracks.track import STRANDS, TrackFiles, read_tracks

# A model may leave out a contig's end on both strands, for want of a whole tile, and a few bases anywhere.
_CUT_OFF_BASES, _END_BASES, _END_SHARE, _UNBROKEN_SHARE = 1000, 10_000, 0.01, 0.9

ByStrand = Counter[tuple[str, str]]  # By contig and strand.

log = logging.getLogger(__name__)


def _early_stops(last_ends: ByStrand, template: Template) -> ByStrand:
    """The positions that rows reach, where they stop long before the other strand's or one contig's end."""
    stops, short = ByStrand(), []
    for contig, size in template.contig_sizes.items():
        starts, ends = (each[template.contig_rows[contig]] for each in (template.starts, template.ends))
        reached = {
            (contig, strand): int((ends.clip(max=last_ends[contig, strand]) - starts).clip(0).sum())
            for strand in STRANDS
        }
        furthest = max(reached.values())
        stops.update({key: each for key, each in reached.items() if furthest - each >= _CUT_OFF_BASES})
        if size - furthest >= max(_END_BASES, _END_SHARE * size):
            short.append(ByStrand(reached))
    stops |= short[0] if len(short) == 1 else ByStrand()
    return ByStrand({key: each for key, each in stops.items() if each >= _CUT_OFF_BASES})


def forgotten(listed: ByStrand, last_ends: ByStrand, template: Template) -> list[tuple[str, str]]:
    """The contigs and strands that a dense track lacks, or in which it breaks off as a killed job's does.

    A sparse track, such as reads or called sites, may well have nothing on a contig.
    """
    stops = _early_stops(last_ends, template)
    cut = [key for key, reached in stops.items() if listed[key] >= _UNBROKEN_SHARE * reached]
    sizes = {key: template.contig_sizes[key[0]] for key in product(template.contigs, STRANDS)}
    expected = sum(stops[key] if key in cut else size for key, size in sizes.items() if listed[key])
    return [key for key in sizes if not listed[key]] + cut if 2 * listed.total() > expected else []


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
        for contig in template.contigs:
            track.check_rows(contig, challenge.contig_lengths[contig], are_counts=False)
        self._check_is_whole()
        for strand, stored in track.by_strand.items():
            if not any(contig in stored.contigs for contig in template.contigs):
                log.warning("%s has only zeros on the %s strand of the test contigs.", stored.path, strand)

    def _check_is_whole(self) -> None:
        template, listed, last_ends = self._template, ByStrand(), ByStrand()
        for strand, stored in self._track.by_strand.items():
            last_ends.update({(contig, strand): end for contig, end in stored.last_ends().items()})
        if last_ends.keys() >= {*product(template.contigs, STRANDS)} and not _early_stops(
            last_ends, template
        ):
            return
        for key, values in self._chunks(np.nan):
            listed[key] += int(np.count_nonzero(~np.isnan(values)))
        lacking = [
            f"{key[0]} ({key[1]})" + f" after base {last_ends[key]}" * (key in last_ends)
            for key in forgotten(listed, last_ends, template)
            if listed[key] or key not in last_ends
        ]
        if lacking:
            raise InputError(
                f"{self._track.name} scores most other bases, but has no row on "
                f"{one_line(', '.join(lacking), 200)}. Was it left out of the prediction, or the file cut "
                "short? If its scores are all 0, give it a row that says so."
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
