"""One replicate's counts of 5' ends, as whole reads on single bases: from a BAM, a track or HOMER's tags.

Normalised counts are divided by their scale *factor*. Their *drift* is the floating-point error that a value
may have, and a *residue* is a value within the drift of 0, which means no reads. A *place* is an index into
the genome with its contigs joined end to end.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np

from epic_bench.array_types import Array
from epic_bench.challenge.joined_genome import JoinedGenome
from epic_bench.errors import InputError
from epic_bench.reads.bam import Bam
from epic_bench.reads.homer import tag_rows
from epic_bench.reads.normalised import NoFactorError, Normalisation, find_normalisation, largest_drift
from epic_bench.reads.thresholds import FEW_BASES, how_to_overrule
from epic_bench.scoring.spans import ranges
from epic_bench.storage.store import Store
from epic_bench.tracks.stored_rows import StoredRows
from epic_bench.tracks.tables import Rows
from epic_bench.tracks.track import Track, TrackFiles, read_tracks, track_rows

Source = Literal["bam", "track", "tags"]

# In real 5' ends, a run of equal counts is at most 1.1 bases long on average, and a peak is under 2 wide.
WIDE_RUN_BASES = 2
WIDE_PEAK_BASES = 8

# With a factor below 1, every lone read is a fraction, so at least this share of the rows is.
MIN_FRACTION_SHARE = 0.25


@dataclass(frozen=True)
class CountTrack:
    """A checked track of one replicate's read counts.

    `factors` has the scale factor of each strand whose values are normalised: value = reads * factor. `notes`
    tell the user how the input was interpreted.
    """

    track: Track
    genome: JoinedGenome
    source: Source
    factors: dict[str, float] = field(default_factory=dict)
    notes: Sequence[str] = ()

    def counts(self, contigs: Sequence[str], strand: str) -> tuple[Array, Array]:
        """The ascending places with reads on this strand of these contigs, and the read count at each."""
        row_contigs, records = self.track.by_strand[strand].records_of(contigs)
        first_places = self.genome.origins_of(contigs)[row_contigs] + records["start"]
        widths = records["end"] - records["start"]
        reads = np.rint(np.abs(records["value"]) / self.factors.get(strand, 1))
        return ranges(first_places, widths), np.repeat(reads, widths)


def _check_single_bases(track: Track) -> None:
    """Raises if the track looks like bins, peaks or the coverage of whole reads.

    Bins and peaks give neighbouring bases one count, so runs of equal counts are long. In coverage, the
    count climbs where a read starts, so the area under the track over all its climbs is a read's length.
    """
    bases = 0
    runs = 0
    area = 0.0
    climb = 0.0
    for stored in track.by_strand.values():
        for batch in stored.joined():
            starts = batch.records["start"]
            ends = batch.records["end"]
            values = np.abs(batch.records["value"])
            # A step is the change in count at a row's start: from the previous row if adjacent, else from 0.
            touches_previous = (starts[1:] == ends[:-1]) & (np.diff(batch.row_contigs) == 0)
            values_before = np.concatenate([[0], np.where(touches_previous, values[:-1], 0)])
            steps = values - values_before
            bases += int((ends - starts).sum())
            runs += int(np.count_nonzero(steps))
            area += (ends - starts) @ values
            climb += steps[steps > 0].sum()
    has_long_runs = bases >= WIDE_RUN_BASES * runs
    has_wide_peaks = area >= WIDE_PEAK_BASES * climb
    if bases > FEW_BASES and (has_long_runs or has_wide_peaks):
        width = max(area / climb, bases / runs)
        raise InputError(
            f"{track.name}: these are not single-base 5' ends. A read spans about {width:.0f} bases, as in "
            "bins, peaks or the coverage of whole reads, and each of those bases would become a positive. "
            "Count each read at its first base alone, as `bedtools genomecov -5 -bg -strand +` does for the "
            f"plus strand. {how_to_overrule()}"
        )


class _StrandValues:
    """A summary of one strand's finite values, from which to tell whether they were normalised.

    `distinct` has the distinct absolute values, ascending. `rows` is the number of finite values, and
    `fractions` is the number of those that are not whole numbers.
    """

    def __init__(self, stored: StoredRows) -> None:
        self.rows = 0
        self.fractions = 0
        distinct = [np.zeros(0)]
        for batch in stored.joined():
            values = batch.records["value"]
            sizes = np.abs(values[np.isfinite(values)])
            self.rows += len(sizes)
            self.fractions += int(np.count_nonzero(sizes % 1))
            distinct.append(np.unique(sizes))
        self.distinct = np.unique(np.concatenate(distinct))

    def normalisation(self, as_given: bool) -> Normalisation | None:
        """How the counts were normalised, or None for raw counts.

        With `as_given`, whole values are always taken for raw counts, and a factor that fits is never
        doubted. Raises `NoFactorError` if there are fractions that no scale factor explains.
        """
        if not self.fractions:
            return None if as_given else self._factor_of_whole_values()
        found = find_normalisation(self.distinct)
        value_of_one_read = self.distinct[self.distinct > found.drift][0]
        has_few_fractions = self.fractions < MIN_FRACTION_SHARE * self.rows
        if value_of_one_read < 1 and has_few_fractions and not as_given:
            raise NoFactorError("most rows are whole, as when a read that maps twice counts half")
        return found

    def _factor_of_whole_values(self) -> Normalisation | None:
        """The normalisation of values that are all whole numbers, or None if they are raw counts.

        They count as normalised only if there are over `FEW_BASES` rows, the smallest value is not 1, and all
        are multiples of the smallest, within rounding.
        """
        if self.rows <= FEW_BASES or self.distinct[0] == 1:
            return None
        try:
            return find_normalisation(self.distinct)
        except NoFactorError:
            return None


def _without_residues(track: Track, drifts: dict[str, float], store: Store) -> Track:
    """A copy of the track without the rows whose absolute value is at most their strand's drift."""
    cleaned = Track(TrackFiles(track.by_strand["+"].path, track.by_strand["-"].path), store)
    for strand, stored in track.by_strand.items():
        for batch in stored.joined():
            is_residue = np.abs(batch.records["value"]) <= drifts.get(strand, 0)
            records = batch.records[~is_residue]
            strands = np.full(len(records), strand)
            cleaned.add(strand, Rows(list(batch.contigs), batch.row_contigs[~is_residue], strands, records))
    return cleaned


def _refuse_fractions(stored: StoredRows, reason: NoFactorError) -> None:
    """Raises for the first row whose value is not a whole number, with `reason` in the message."""
    what = (
        f"is not a count, and no factor gives whole reads back: {reason}. Give raw read counts, or the BAM."
    )
    for batch in stored.joined():
        stored.refuse_rows(batch, batch.records["value"] % 1 != 0, what)


def _as_whole_reads(
    track: Track, genome: JoinedGenome, source: Source, store: Store, as_given: bool
) -> CountTrack:
    """The checked track, with the scale factors that turn its values back into read counts.

    Each strand has its own factor, because deepTools normalises each strand separately. Raises if the values
    are not counts or, unless `as_given`, not on single bases.
    """
    factors = {}
    drifts = {}
    failures = []
    for strand, stored in track.by_strand.items():
        values = _StrandValues(stored)
        try:
            normalisation = values.normalisation(as_given)
        except NoFactorError as reason:
            # Fractions are refused last, since a wrong sign or width would be the better explanation.
            failures.append((stored, reason))
            drifts[strand] = largest_drift(values.distinct)
            continue
        if normalisation:
            factors[strand] = normalisation.factor
            drifts[strand] = normalisation.drift

    # Residues fill the gaps and have either sign, so they are removed before signs and widths are checked.
    if any(drifts.values()):
        track = _without_residues(track, drifts, store)
    track.check(genome.lengths, are_counts=True)
    if not as_given:
        _check_single_bases(track)
    for stored, failure in failures:
        _refuse_fractions(stored, failure)

    notes = [
        f"{track.by_strand[strand].path}: {strand} strand divided by {factor:.6g} to give whole reads"
        for strand, factor in factors.items()
    ]
    return CountTrack(track, genome, source, factors, notes)


def read_count_tracks(
    files: TrackFiles, genome: JoinedGenome, store: Store, as_given: bool
) -> list[CountTrack]:
    """A `CountTrack` for each replicate in a track's files or in a HOMER tag directory.

    There are several only if the files have several count columns, as a CTSS table may.
    """

    def rows(path: Path, stated_lengths: dict[str, int]) -> Iterator[Rows]:
        return tag_rows(path, as_given) if path.is_dir() else track_rows(path, stated_lengths)

    source: Source = "tags" if files.plus.is_dir() else "track"
    tracks = read_tracks(files, store, genome.lengths, reader=rows)
    return [_as_whole_reads(track, genome, source, store, as_given) for track in tracks]


def read_bam_track(bam: Bam, genome: JoinedGenome, store: Store) -> CountTrack:
    """The read counts of a BAM file, as one replicate."""
    (track,) = read_tracks(TrackFiles(bam.path, bam.path), store, genome.lengths, reader=bam.rows)
    return CountTrack(track, genome, "bam", notes=[bam.note])
