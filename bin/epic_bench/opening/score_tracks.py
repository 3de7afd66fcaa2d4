"""A track of scores, checked against a challenge and read in template order.

A base is *listed* if a row of the track covers it. A *gap* is a long stretch of unlisted scored bases, or a
contig's whole strand with no row.
"""

import logging
from collections.abc import Iterator

import numpy as np

from epic_bench.array_types import Array
from epic_bench.challenge.folder import Challenge
from epic_bench.errors import InputError, one_line, option, some_of
from epic_bench.opening.chunks import chunk_bases, chunk_starts
from epic_bench.opening.gaps import ListedPositions
from epic_bench.storage.store import Store
from epic_bench.tracks.bigwig import is_bigwig
from epic_bench.tracks.track import STRANDS, Track, TrackFiles, read_tracks

_SHOWN_GAPS = 6

log = logging.getLogger(__name__)


class ScoreTrack:
    """The scores in a track's files. The constructor copies the rows to the scratch `store` and checks them.

    Gaps in a track that looks dense raise, unless `sparse` is set. `share_listed` is the share of the
    template's positions that have a row.
    """

    def __init__(self, files: TrackFiles, challenge: Challenge, store: Store, *, sparse: bool) -> None:
        challenge.check_genome()
        self._challenge = challenge
        self._template = challenge.template
        self._track = _only_track(read_tracks(files, store, challenge.contig_lengths, keep_zeros=True))
        # bigWig's values stay float32, since the test for five decimals depends on a value's precision.
        self._dtype = np.float32 if is_bigwig(files.plus) and is_bigwig(files.minus) else np.float64

        self._check_is_for_this_challenge()
        self._track.check_signs()
        lengths = {contig: challenge.contig_lengths[contig] for contig in self._template.contigs}
        self._track.check(lengths, are_counts=False)

        listed = ListedPositions(challenge)
        for values in self._chunks(unlisted=np.nan):
            listed.add(~np.isnan(values))
        self.share_listed = listed.count / self._template.length
        if not sparse:
            self._check_gaps(listed)
        self._say_what_is_listed(listed)

    def read_for_ranking(self) -> Iterator[Array]:
        """The scores in chunks, for ranking: an unlisted base is minus infinity, and so below a listed 0."""
        return self._chunks(unlisted=-np.inf)

    def read(self) -> Iterator[Array]:
        """The scores in chunks. An unlisted base is 0, or minus infinity if any score is negative."""
        return self._chunks(unlisted=-np.inf if self._track.has_negative_values else 0)

    def _chunks(self, unlisted: float) -> Iterator[Array]:
        """The scores in template order, with `unlisted` for each base that has no row."""
        for strand in STRANDS:
            for start in chunk_starts(self._template):
                values = self._track.values_at(strand, chunk_bases(self._template, start), unlisted)
                yield values.astype(self._dtype, copy=False)

    def _check_is_for_this_challenge(self) -> None:
        """Raises if the track has rows, but none on a contig of the template."""
        with_rows = {contig for stored in self._track.by_strand.values() for contig in stored.contigs}
        if with_rows and with_rows.isdisjoint(self._template.contigs):
            raise InputError(
                f"{self._track.name} has rows on {one_line(', '.join(sorted(with_rows)), 100)}, but none in "
                f"the {self._challenge.part} part of {self._challenge.id}. "
                "Is it for another challenge, such as a held-out one?"
            )

    def _check_gaps(self, listed: ListedPositions) -> None:
        """Raises if the track has gaps although it lists over half of the scored bases outside them."""
        by_strand = self._track.by_strand
        with_rows = {(contig, strand) for strand in STRANDS for contig in by_strand[strand].contigs}
        gaps = listed.forbidden_gaps(with_rows)
        if gaps:
            named = some_of([str(gap) for gap in gaps], _SHOWN_GAPS)
            raise InputError(
                f"{self._describe(listed)}, and most of those outside its gaps, but has no row on {named}. "
                "Was that left out of the prediction, or the file cut short? If the gaps are meant, as in "
                f"predictions on peaks alone, give `{option('sparse', True)}`."
            )

    def _say_what_is_listed(self, listed: ListedPositions) -> None:
        """Logs the share of the positions that have a row, as a warning unless every position has one.

        Also warns of a strand that has no row on any of the template's contigs.
        """
        if listed.are_all:
            log.info("%s.", self._describe(listed))
        else:
            log.warning("%s. The others get the lowest score.", self._describe(listed))
        for strand, stored in self._track.by_strand.items():
            if not any(contig in stored.contigs for contig in self._template.contigs):
                log.warning("%s has no row on the %s strand of the test contigs.", stored.path, strand)

    def _describe(self, listed: ListedPositions) -> str:
        """The start of a sentence that says what share of the positions the track lists."""
        counts = f"{listed.count:,} of {self._template.length:,}"
        return (
            f"The track {self._track.name} lists {100 * self.share_listed:.4g}% of the positions ({counts})"
        )


def _only_track(tracks: list[Track]) -> Track:
    """The single track in `tracks`. Raises if there are several, from several columns of values."""
    if len(tracks) > 1:
        raise InputError(
            f"{tracks[0].name} has {len(tracks)} columns of values. Keep the one with the scores."
        )
    return tracks[0]
