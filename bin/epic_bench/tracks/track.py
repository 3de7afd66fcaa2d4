"""Values along a genome, from bigWig, WIG or a table in any order, by sample, contig and strand."""

import logging
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from epic_bench.array_types import Array
from epic_bench.errors import InputError, worded
from epic_bench.storage.store import Store
from epic_bench.storage.streams import as_path
from epic_bench.tracks.bigwig import is_bigwig, read_bigwig
from epic_bench.tracks.contigs import match_contigs
from epic_bench.tracks.signs import Signs, is_ambiguous, is_negated
from epic_bench.tracks.stored_rows import StoredRows
from epic_bench.tracks.tables import TRACK_LAYOUTS, Rows, line_blocks, read_rows, tidied
from epic_bench.tracks.wig import DECLARATION, wig_rows

STRANDS = ("+", "-")
_NOT_FINITE = "is not a finite number."
_OVERLAP = "overlaps another. Each base needs one value: sum repeated rows, and count reads' 5' ends first."
_NEGATIVE = "is negative, as only a whole minus strand may be. Are the strands swapped, or in one file?"
_STRAY_POSITIVE = "is positive, but the rest of the minus strand is negative. Give a strand one sign."

log = logging.getLogger(__name__)


class TrackFiles(NamedTuple):
    """A track's two strands. BED6 and CTSS hold both, so then the two are the same file."""

    plus: Path
    minus: Path


def pair_files(plus: Sequence[Path], minus: Sequence[Path], both: Sequence[Path] = ()) -> list[TrackFiles]:
    if minus and len(plus) != len(minus):
        raise InputError(
            f"There are {len(plus)} plus and {len(minus)} minus files. Give one of each per sample."
        )
    samples = [TrackFiles(*pair) for pair in zip([*plus, *both], [*(minus or plus), *both], strict=True)]
    if not samples:
        raise InputError("Give a track: a file for each strand, or one that holds both.")
    return samples


class Track:
    """Both strands of one sample. A minus strand that is written as negative numbers is made positive."""

    def __init__(self, files: TrackFiles, store: Store) -> None:
        self.name = " and ".join(dict.fromkeys(map(str, files)))
        self.by_strand = {
            strand: StoredRows(store, file) for strand, file in zip(STRANDS, files, strict=True)
        }
        self._signs = {strand: Signs() for strand in STRANDS}

    def add(self, strand: str, rows: Rows) -> None:
        self._signs[strand].add(rows.records["value"])
        self.by_strand[strand].add(rows)

    def _sign(self, strand: str) -> int:
        return -1 if strand == "-" and is_negated(*self._signs.values()) else 1

    @property
    def negative_rows(self) -> int:
        """Once a negated minus strand has been made positive."""
        plus, minus = self._signs.values()
        return plus.negative_rows + (
            minus.negative_rows if self._sign("-") > 0 else minus.rows - minus.negative_rows
        )

    def check_signs(self) -> None:
        """For scores, which may be negative in their own right."""
        plus, minus = self._signs.values()
        if is_ambiguous(plus, minus):
            raise InputError(
                f"{self.name}: the sign is ambiguous. Of the rows, {plus.share:.0%} are negative on the plus "
                f"strand and {minus.share:.0%} on the minus; weighed by their squares, "
                f"{plus.peak_share:.0%} and {minus.peak_share:.0%}. If one strand was negated, undo that. "
                "If these are the true scores, add one number to all of them, so that none is negative."
            )
        if is_negated(plus, minus) and self.negative_rows:
            log.warning(
                "%s: the minus strand is taken as negated. Rows with the other sign than the rest of "
                "their strand count as negative scores (%d in all).",
                *(self.name, self.negative_rows),
            )

    def check_rows(self, contig: str, length: int, *, are_counts: bool) -> None:
        for strand, stored in self.by_strand.items():
            stored.check_ends(contig, length)
            reached = 0
            for records in stored.batches(contig):
                values = self._sign(strand) * records["value"]
                faults = {
                    _NOT_FINITE: ~np.isfinite(values) if are_counts else values == np.inf,
                    _OVERLAP: records["start"] < np.append(reached, records["end"][:-1]),
                }
                if are_counts:
                    faults[_NEGATIVE if self._sign(strand) > 0 else _STRAY_POSITIVE] = values < 0
                for what, is_wrong in faults.items():
                    stored.refuse(contig, records[is_wrong], what)
                reached = records["end"][-1]

    def values_at(self, contig: str, strand: str, positions: Array, unlisted: float = 0) -> Array:
        """The value of each position: that of the row that covers it, or else `unlisted`."""
        values = np.full(len(positions), unlisted, np.float64)
        for records in self.by_strand[strand].batches(contig, positions.min(), positions.max() + 1):
            near = np.flatnonzero((positions >= records["start"][0]) & (positions < records["end"][-1]))
            rows = records[records["start"].searchsorted(positions[near], "right") - 1]
            is_listed = positions[near] < rows["end"]
            # pyBigWig writes its gaps as rows of NaN, which do no harm on bases that are not asked for.
            self.by_strand[strand].refuse(contig, rows[is_listed & np.isnan(rows["value"])], _NOT_FINITE)
            listed = self._sign(strand) * rows["value"] + 0.0  # Adding 0 turns -0 into 0.
            values[near] = np.where(is_listed, listed, unlisted)
        return values


def track_rows(path: Path, stated_lengths: dict[str, int]) -> Iterator[Rows]:
    """The content chooses the reader. A format that states its contigs' lengths fills them in."""
    if is_bigwig(path):
        return read_bigwig(path, stated_lengths)
    blocks = line_blocks(path)
    for block in blocks:
        if first := next(filter(tidied, block[1]), None):
            text = chain([block], blocks)
            return wig_rows(path, text) if DECLARATION.match(first) else read_rows(path, TRACK_LAYOUTS, text)
    return iter(())


def _check_strands(path: Path, rows: Rows, strands: Sequence[str]) -> None:
    lines, is_unstranded = rows.records["line"], rows.strands == "."
    if len(strands) > 1 and is_unstranded.any():
        where = f"{path}, line {line}" if (line := lines[is_unstranded][0]) else path
        raise InputError(f"{where} names no strand, so each strand needs a file of its own.")
    if len(strands) == 1 and len(wrong := lines[~is_unstranded & (rows.strands != strands[0])]):
        raise InputError(
            f"{path}, line {wrong[0]}: a row of the other strand in the file for the {strands[0]} "
            "strand. A file that holds both strands is given "
            + worded("once, with --both.", "as both files of `TrackFiles`.")
        )


def read_tracks(
    files: TrackFiles,
    store: Store,
    lengths: Mapping[str, int],
    *,
    keep_zeros: bool = False,
    reader: Callable[[Path, dict[str, int]], Iterator[Rows]] = track_rows,
) -> list[Track]:
    """One for each sample that the files have a column for, on the contigs of a genome with these `lengths`.

    A count of 0 says no more than a missing row does. A score of 0 does, so scores need `keep_zeros`.
    """
    plus, minus = files = TrackFiles(*map(as_path, files))
    sources = {plus: STRANDS} if plus.resolve() == minus.resolve() else {plus: ("+",), minus: ("-",)}
    stated_lengths: dict[Path, dict[str, int]] = {path: {} for path in sources}
    tracks: list[Track] = []
    for path, strands in sources.items():
        has_gaps = is_bigwig(path)
        for rows in reader(path, stated_lengths[path]):
            _check_strands(path, rows, strands)
            samples = rows.values.shape[1]
            tracks = tracks or [Track(files, store) for _ in range(samples)]
            if samples != len(tracks):
                raise InputError(f"{plus} has columns for {len(tracks)} samples, but {minus} for {samples}.")
            for strand in strands:
                on_strand = (rows.strands == ".") | (rows.strands == strand)
                for sample, track in enumerate(tracks):
                    values = rows.values[:, sample]
                    is_kept = on_strand & (keep_zeros | ((values != 0) & ~(has_gaps & np.isnan(values))))
                    track.add(strand, rows.where(is_kept, sample))
    tables = [(strand, stored) for track in tracks for strand, stored in track.by_strand.items()]
    last_ends = Counter[str]()
    for _, stored in tables:
        last_ends |= stored.last_ends()
    for path, strands in sources.items():
        of_file = [stored for strand, stored in tables if strand in strands]
        row_counts = sum((stored.row_counts() for stored in of_file), Counter[str]())
        contigs = match_contigs(path, row_counts, lengths, stated_lengths[path], last_ends)
        for stored in of_file:
            stored.rename(contigs)
    return tracks or [Track(files, store)]
