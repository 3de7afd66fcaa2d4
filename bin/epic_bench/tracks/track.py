"""Tracks: values along a genome, read from bigWig, WIG, bedGraph, BED6 or CTSS, with rows in any order.

A track holds either read counts or a model's scores. Its rows wait in a `Store`, an array in a scratch file.
To search many contigs at once, they are laid end to end on one *axis*. A *place* is a coordinate on that
axis.
"""

import logging
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from epic_bench.array_types import Array
from epic_bench.errors import InputError, worded
from epic_bench.scoring.spans import ranges
from epic_bench.storage.store import Store
from epic_bench.storage.streams import as_path
from epic_bench.tracks.bigwig import is_bigwig, read_bigwig
from epic_bench.tracks.contigs import match_contigs
from epic_bench.tracks.signs import NOT_NEGATED_NOTE, Signs, is_ambiguous, is_negated, noted_negation
from epic_bench.tracks.stored_rows import JoinedRows, StoredRows
from epic_bench.tracks.tables import MAX_POSITION, TRACK_LAYOUTS, Rows, line_blocks, read_rows
from epic_bench.tracks.tidying import tidied
from epic_bench.tracks.wig import DECLARATION, wig_rows

STRANDS = ("+", "-")

_NOT_FINITE = "is not a finite number."
_OVERLAP = "overlaps another. Each base needs one value: sum repeated rows, and count reads' 5' ends first."
_NEGATIVE = "is negative, as only a whole minus strand may be. Are the strands swapped, or in one file?"
_STRAY_POSITIVE = "is positive, but the rest of the minus strand is negative. Give a strand one sign."

# Gives a file's rows, and fills the dict with the lengths that the file states for its contigs.
RowReader = Callable[[Path, dict[str, int]], Iterator[Rows]]

log = logging.getLogger(__name__)


class TrackFiles(NamedTuple):
    """The two files of a track, which can be given wherever scores can.

    Args:
        plus, minus: The file of each strand. A BED6 or CTSS with both strands is given twice.

    Example:
        >>> convert(TrackFiles("plus.bw", "minus.bw"), "test_data/toyFly", "toyFly.txt.gz")
    """

    plus: Path
    minus: Path


class Bases(NamedTuple):
    """Positions on several contigs, grouped: `positions[edges[i] : edges[i + 1]]` lie on `contigs[i]`."""

    contigs: Sequence[str]
    edges: Array
    positions: Array


def pair_files(plus: Sequence[Path], minus: Sequence[Path], both: Sequence[Path] = ()) -> list[TrackFiles]:
    """A `TrackFiles` for each sample: `plus[i]` with `minus[i]`, and then each file of `both` with itself.

    With no `minus` files, each of the `plus` files is taken to hold both strands.
    """
    if minus and len(plus) != len(minus):
        raise InputError(
            f"There are {len(plus)} plus and {len(minus)} minus files. Give one of each per sample."
        )
    samples = [TrackFiles(*pair) for pair in zip(plus, minus or plus, strict=True)]
    samples += [TrackFiles(file, file) for file in both]
    if not samples:
        raise InputError("Give a track: a file for each strand, or one that holds both.")
    return samples


def _on_one_axis(contig_numbers: Array, positions: Array | int) -> Array:
    """Coordinates on an axis that has the contigs end to end, so that one search serves many contigs."""
    return np.asarray(contig_numbers * MAX_POSITION + positions)


def _spans_on_one_axis(batch: JoinedRows) -> tuple[Array, Array]:
    """The starts and the ends of a batch's rows, on the axis that has all contigs end to end."""
    origins = _on_one_axis(batch.row_contigs, 0)
    return origins + batch.records["start"], origins + batch.records["end"]


def _covered_places(batch: JoinedRows, places: Array) -> tuple[Array, Array]:
    """Two arrays over the rows: the index of the first place that a row covers, and how many it covers.

    `places` must ascend. With the places 2, 5, 6 and 9, the row from 4 up to 7 gives index 1 and count 2.
    """
    starts, ends = _spans_on_one_axis(batch)
    firsts = places.searchsorted(starts)
    # In a dense track most rows end where the next one starts, which spares them a second search.
    stops = np.append(firsts[1:], 0)
    needs_search = np.append(ends[:-1] != starts[1:], True)
    stops[needs_search] = places.searchsorted(ends[needs_search])
    return firsts, stops - firsts


class Track:
    """Both strands of one sample. A negated minus strand (written as negative numbers) is flipped back."""

    def __init__(self, files: TrackFiles, store: Store) -> None:
        self.name = str(files.plus) if files.plus == files.minus else f"{files.plus} and {files.minus}"
        self.by_strand = {"+": StoredRows(store, files.plus), "-": StoredRows(store, files.minus)}
        self._files = files
        self._signs = {"+": Signs(), "-": Signs()}
        self._noted_negation: bool | None = None

    def add(self, strand: str, rows: Rows) -> None:
        """Stores some more rows of a strand, and counts their signs."""
        self._signs[strand].add(rows.records["value"])
        self.by_strand[strand].add(rows)

    @property
    def is_negated(self) -> bool:
        """Whether the minus strand is negated.

        A note that `check_signs` found in the file decides. With no note, the signs of the values do.
        """
        if self._noted_negation is not None:
            return self._noted_negation
        return is_negated(self._signs["+"], self._signs["-"])

    @property
    def has_negative_values(self) -> bool:
        """Whether any value is negative, once a negated minus strand has been flipped back."""
        minus = self._signs["-"]
        negative_on_minus = minus.positive_rows if self.is_negated else minus.negative_rows
        return self._signs["+"].negative_rows + negative_on_minus > 0

    def check_signs(self) -> None:
        """For a track of scores: settles whether the minus strand is negated, and logs a message if it is.

        A note that `convert` left in the file decides. Raises if there is no note and the signs are
        ambiguous, or if the file that is noted as negated was given as the plus strand.
        """
        self._noted_negation = noted_negation(self._files.minus)
        if not self._noted_negation and noted_negation(self._files.plus):
            raise InputError(f"{self._files.plus} holds a negated minus strand, but is given as the plus.")
        plus = self._signs["+"]
        minus = self._signs["-"]
        if self._noted_negation is None and is_ambiguous(plus, minus):
            raise InputError(
                f"{self.name}: the sign is ambiguous. On the plus strand {plus.negative_rows} of {plus.rows} "
                f"rows are negative, and on the minus {minus.negative_rows} of {minus.rows}; weighed by "
                f"their squares, {plus.peak_share:.0%} and {minus.peak_share:.0%}. If one strand was "
                "negated, undo that. If these are the true scores, add one number to all of them, so that "
                f"none is negative, or begin a text file with the line `{NOT_NEGATED_NOTE.decode().strip()}`"
            )
        if self.is_negated:
            log.info("%s: the minus strand is written as negative numbers, which is undone.", self.name)

    def check(self, lengths: Mapping[str, int], *, are_counts: bool) -> None:
        """Raises if a row runs past its contig's end, overlaps another row, or has an invalid value.

        Only the contigs in `lengths` are checked. `are_counts` is true for read counts and false for scores.
        """
        for strand, stored in self.by_strand.items():
            contigs = [contig for contig in lengths if contig in stored.contigs]
            for contig in contigs:
                stored.check_ends(contig, lengths[contig])
            previous_end = 0
            for batch in stored.joined(contigs):
                self._check_values(strand, batch, are_counts=are_counts)
                starts, ends = _spans_on_one_axis(batch)
                # A row overlaps if it starts before the previous row ends, which may be in the last batch.
                stored.refuse_rows(batch, starts < np.append(previous_end, ends[:-1]), _OVERLAP)
                previous_end = ends[-1]

    def _check_values(self, strand: str, batch: JoinedRows, *, are_counts: bool) -> None:
        """Raises for a score of plus infinity, and for a count that is not finite or has the wrong sign."""
        stored = self.by_strand[strand]
        values = batch.records["value"]
        if not are_counts:
            stored.refuse_rows(batch, self._without_negation(strand, values) == np.inf, _NOT_FINITE)
            return
        stored.refuse_rows(batch, ~np.isfinite(values), _NOT_FINITE)
        # A minus strand with both signs is refused either way. The message blames the rarer sign.
        signs = self._signs[strand]
        if strand == "-" and signs.negative_rows > signs.positive_rows:
            stored.refuse_rows(batch, values > 0, _STRAY_POSITIVE)
        else:
            stored.refuse_rows(batch, values < 0, _NEGATIVE)

    def _without_negation(self, strand: str, values: Array) -> Array:
        """A strand's values with any negation undone, and with 0 in place of -0."""
        if strand == "-" and self.is_negated:
            return np.asarray(0.0 - values)
        return np.asarray(0.0 + values)

    def values_at(self, strand: str, bases: Bases, unlisted: float = 0) -> Array:
        """The value of each of the `bases` on a strand: that of the row which covers it, or else `unlisted`.

        The bases may be in any order. Raises if a row with the value NaN covers one of them.
        """
        # On each contig, only the rows between the lowest and the highest wanted position are loaded.
        firsts = bases.edges[:-1]
        lows = np.minimum.reduceat(bases.positions, firsts)
        highs = np.maximum.reduceat(bases.positions, firsts) + 1
        batches = self.by_strand[strand].near(bases.contigs, lows.tolist(), highs.tolist())

        contig_numbers = np.repeat(np.arange(len(firsts)), np.diff(bases.edges))
        places = _on_one_axis(contig_numbers, bases.positions)
        if np.all(places[:-1] <= places[1:]):
            return self._values_at_ascending(strand, batches, places, unlisted)
        order = np.argsort(places)
        values = np.empty(len(places))
        values[order] = self._values_at_ascending(strand, batches, places[order], unlisted)
        return values

    def _values_at_ascending(
        self, strand: str, batches: Iterator[JoinedRows], places: Array, unlisted: float
    ) -> Array:
        """The value at each of the ascending `places`: that of the row which covers it, or `unlisted`."""
        values = np.full(len(places), unlisted, np.float64)
        for batch in batches:
            firsts, place_counts = _covered_places(batch, places)
            row_values = self._without_negation(strand, batch.records["value"])
            # pyBigWig writes its gaps as rows of NaN, which do no harm on bases that are not asked for.
            self.by_strand[strand].refuse_rows(batch, np.isnan(row_values) & (place_counts > 0), _NOT_FINITE)
            values[ranges(firsts, place_counts)] = np.repeat(row_values, place_counts)
        return values


def track_rows(path: Path, stated_lengths: dict[str, int]) -> Iterator[Rows]:
    """The rows of a bigWig, WIG, bedGraph, BED6 or CTSS file. The format is detected from the content.

    For a bigWig, the contig lengths in its header are added to `stated_lengths` as the rows are read.
    """
    if is_bigwig(path):
        return read_bigwig(path, stated_lengths)
    blocks = line_blocks(path)
    for numbers, lines in blocks:
        first_line = next((line for line in lines if tidied(line)), None)
        if first_line is None:
            continue
        remaining = chain([(numbers, lines)], blocks)
        if DECLARATION.match(first_line):
            return wig_rows(path, remaining)
        return read_rows(path, TRACK_LAYOUTS, remaining)
    return iter(())


def read_tracks(
    files: TrackFiles,
    store: Store,
    lengths: Mapping[str, int],
    *,
    keep_zeros: bool = False,
    reader: RowReader = track_rows,
) -> list[Track]:
    """A track for each column of values in the files, on a genome with contigs of these `lengths`.

    Files with no rows give one empty track. Contigs get the genome's names, and rows on other contigs are
    dropped. Rows with the value 0, and a bigWig's rows of NaN, are dropped unless `keep_zeros` is set. Scores
    need `keep_zeros`, since a score of 0 differs from a missing row, while a count of 0 does not.
    """
    files = TrackFiles(as_path(files.plus), as_path(files.minus))
    strands_by_file = _strands_by_file(files)
    stated_lengths: dict[Path, dict[str, int]] = {path: {} for path in strands_by_file}
    tracks: list[Track] = []
    # Both files are opened before either is read, so that a change to the second is noticed from the start.
    bigwigs = [path for path in strands_by_file if is_bigwig(path)]
    for path, strands in strands_by_file.items():
        nan_is_no_row = path in bigwigs
        for rows in reader(path, stated_lengths[path]):
            _check_strands(path, rows, strands)
            samples = rows.values.shape[1]
            if not tracks:
                tracks = [Track(files, store) for _ in range(samples)]
            if samples != len(tracks):
                raise InputError(
                    f"{files.plus} has columns for {len(tracks)} samples, but {files.minus} for {samples}."
                )
            is_kept = np.ones(rows.values.shape, bool) if keep_zeros else _has_reads(rows, nan_is_no_row)
            _add_to_tracks(rows, is_kept, strands, tracks)
    for path, contigs in _matched_contigs(tracks, strands_by_file, lengths, stated_lengths).items():
        for stored in _stored_rows(tracks, strands_by_file[path]):
            stored.rename(contigs)
    return tracks or [Track(files, store)]


def _strands_by_file(files: TrackFiles) -> dict[Path, Sequence[str]]:
    """The strands that each distinct file holds."""
    if files.plus.resolve() == files.minus.resolve():
        return {files.plus: STRANDS}
    return {files.plus: ["+"], files.minus: ["-"]}


def _check_strands(path: Path, rows: Rows, strands: Sequence[str]) -> None:
    """Raises if a row does not fit the `strands` that its file was given for.

    In a file for both strands, every row must name its strand. In a file for one, no row may name the other.
    """
    lines = rows.records["line"]
    is_unstranded = rows.strands == "."
    if len(strands) > 1:
        if is_unstranded.any():
            line = lines[is_unstranded][0]
            where = f"{path}, line {line}" if line else path
            raise InputError(f"{where} names no strand, so each strand needs a file of its own.")
        return
    on_other_strand = lines[~is_unstranded & (rows.strands != strands[0])]
    if len(on_other_strand):
        how = worded("once, with --both", "as both files of `TrackFiles`")
        raise InputError(
            f"{path}, line {on_other_strand[0]}: a row of the other strand in the file for the {strands[0]} "
            f"strand. A file that holds both strands is given {how}."
        )


def _has_reads(rows: Rows, nan_is_no_row: bool) -> Array:
    """A mask of the shape (rows, samples): whether the count is not 0 and, with `nan_is_no_row`, not NaN."""
    has_reads = rows.values != 0
    if nan_is_no_row:
        has_reads &= ~np.isnan(rows.values)
    return np.asarray(has_reads)


def _add_to_tracks(rows: Rows, is_kept: Array, strands: Sequence[str], tracks: Sequence[Track]) -> None:
    """Adds the rows to each sample's track. The mask `is_kept` has the shape (rows, samples).

    A row with no strand goes to the strand that its file was given for.
    """
    for strand in strands:
        is_on_strand = (rows.strands == ".") | (rows.strands == strand)
        for sample, track in enumerate(tracks):
            track.add(strand, rows.where(is_on_strand & is_kept[:, sample], sample))


def _stored_rows(tracks: Sequence[Track], strands: Sequence[str]) -> list[StoredRows]:
    """The rows that each of the tracks has on each of these strands."""
    return [track.by_strand[strand] for track in tracks for strand in strands]


def _matched_contigs(
    tracks: Sequence[Track],
    strands_by_file: Mapping[Path, Sequence[str]],
    lengths: Mapping[str, int],
    stated_lengths: Mapping[Path, Mapping[str, int]],
) -> dict[Path, dict[str, str]]:
    """For each file, a dict from its contig names to the genome's. Unmatched contigs are left out."""
    last_ends = Counter[str]()
    for stored in _stored_rows(tracks, STRANDS):
        last_ends |= stored.last_ends()
    matched = {}
    for path, strands in strands_by_file.items():
        row_counts = Counter[str]()
        for stored in _stored_rows(tracks, strands):
            row_counts.update(stored.row_counts())
        matched[path] = match_contigs(path, row_counts, lengths, stated_lengths[path], last_ends)
    return matched
