"""Values along a genome, from bigWig or a table in any order, set aside on disk by contig and strand."""

import logging
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from epic_bench.errors import InputError
from epic_bench.formats.store import Store
from epic_bench.formats.streams import open_bytes
from epic_bench.formats.tables import RECORD, TRACK_LAYOUTS, Rows, read_rows
from epic_bench.scoring.tally import Array

STRANDS = ("+", "-")
BIGWIG_BATCH_ROWS = 200_000
_BIGWIG_MAGIC = (bytes.fromhex("26fc8f88"), bytes.fromhex("888ffc26"))

log = logging.getLogger(__name__)


class TrackFiles(NamedTuple):
    """One sample. BED6 and CTSS hold both strands, so then the two are the same file."""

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


class StoredRows:
    """Rows in a store of records, found again by contig."""

    def __init__(self, store: Store, path: Path) -> None:
        self.path = path
        self.pieces: dict[str, list[tuple[int, int]]] = defaultdict(list)
        self.row_counts: Counter[str] = Counter()
        self._store = store

    def add(self, rows: Rows) -> None:
        offset = self._store.append(rows.records[np.argsort(rows.row_contigs, kind="stable")])
        for contig, count in zip(rows.contigs, np.bincount(rows.row_contigs).tolist(), strict=False):
            if count:
                self.pieces[contig].append((offset, offset + count))
                self.row_counts[contig] += count
                offset += count

    def records(self, contig: str) -> Array:
        """By ascending start."""
        records = np.concatenate([self._store.read(*piece) for piece in self.pieces.get(contig, [(0, 0)])])
        return records.take(np.argsort(records["start"], kind="stable"))

    def refuse(self, contig: str, records: Array, what: str) -> None:
        """Raises if there are any `records`, naming the first and counting the rest."""
        if len(records):
            line, start, end, value = records[np.argmin(records["line"])].tolist()
            where = f"{self.path}, line {line}" if line else self.path
            others = f" ({len(records)} such rows on this contig)" if len(records) > 1 else ""
            valued = "" if np.isnan(value) else f" with value {value:.9g}"
            raise InputError(f"{where}: the row {contig} {start} {end}{valued}{others} {what}")

    def check_ends(self, contig: str, length: int) -> None:
        records = self.records(contig)
        self.refuse(
            contig,
            records[records["end"] > length],
            f"runs past the contig's end at {length}. Is it from another assembly, or 1-based?",
        )


def check_names(path: Path, row_counts: Counter[str], lengths: Mapping[str, int]) -> None:
    """Contigs that the genome lacks are only odd, unless they are its own under another name."""
    unknown = [contig for contig in row_counts if contig not in lengths]
    spellings = {_bare(contig): contig for contig in lengths} if unknown else {}
    for contig in unknown:
        if twin := spellings.get(_bare(contig)):
            raise InputError(f"{path} says {contig} where the genome says {twin}. Rename one side.")
    if unknown:
        rows = sum(row_counts[contig] for contig in unknown)
        if len(unknown) == len(row_counts):
            raise InputError(
                f"{path} shares no contig with the genome: it has {unknown[0]}, where the genome has "
                f"{next(iter(lengths))}. Are they of one assembly?"
            )
        message = "%s: %d rows on %d contigs that the genome lacks, such as %s, are left out."
        log.warning(message, path, rows, len(unknown), unknown[0])


def _bare(contig: str) -> str:
    return contig.lower().removeprefix("chr").replace("mt", "m")


def _is_bigwig(path: Path) -> bool:
    # A look into a pipe would take its first rows away.
    if not path.is_file():
        return False
    with open_bytes(path) as stream:
        return stream.read(4) in _BIGWIG_MAGIC


class Track:
    """Both strands of one sample. A minus strand that is written as negative numbers is made positive."""

    def __init__(self, files: TrackFiles, store: Store) -> None:
        plus, minus = map(Path, files)
        self.by_strand = {"+": StoredRows(store, plus), "-": StoredRows(store, minus)}
        self._stated_lengths: dict[Path, dict[str, int]] = {}
        self._signs: dict[str, set[bool]] = {strand: set() for strand in STRANDS}
        if plus.resolve() == minus.resolve():
            self._load(plus, STRANDS)
        else:
            for strand, stored in self.by_strand.items():
                self._load(stored.path, (strand,))
        self._minus_is_negative = self._signs["-"] == {False} and False not in self._signs["+"]

    def _bigwig_rows(self, path: Path) -> Iterator[Rows]:
        import pybigtools

        try:
            with path.open("rb") as file, pybigtools.open(file) as bigwig:
                self._stated_lengths[path] = bigwig.chroms()
                for contig in bigwig.chroms():
                    records = ((0, *record) for record in bigwig.records(contig))
                    while len(batch := np.fromiter(islice(records, BIGWIG_BATCH_ROWS), RECORD)):
                        yield Rows([contig], np.zeros(len(batch), int), np.full(len(batch), "."), batch)
        except (KeyboardInterrupt, GeneratorExit):
            raise
        except BaseException as fault:  # A panic in the library's Rust is no Exception.
            raise InputError(f"{path}: the bigWig is damaged, cut short or gzipped ({fault}).") from fault

    def _load(self, path: Path, strands: Sequence[str]) -> None:
        for rows in self._bigwig_rows(path) if _is_bigwig(path) else read_rows(path, TRACK_LAYOUTS):
            lines, is_unstranded = rows.records["line"], rows.strands == "."
            if len(strands) > 1 and is_unstranded.any():
                where = f"{path}, line {line}" if (line := lines[is_unstranded][0]) else path
                raise InputError(f"{where} names no strand, so each strand needs a file of its own.")
            if len(strands) == 1 and len(wrong := lines[~is_unstranded & (rows.strands != strands[0])]):
                raise InputError(
                    f"{path}, line {wrong[0]}: a row of the other strand in the file for the {strands[0]} "
                    "strand. A file that holds both strands is given once, with --both."
                )
            for strand in strands:
                own = rows.where((is_unstranded | (rows.strands == strand)) & (rows.records["value"] != 0))
                values = own.records["value"]
                self._signs[strand].update(np.unique(values[~np.isnan(values)] > 0).tolist())
                self.by_strand[strand].add(own)

    @property
    def has_negative_values(self) -> bool:
        return not self._minus_is_negative and any(False in signs for signs in self._signs.values())

    def warn_if_empty(self, contigs: Collection[str], where: str) -> None:
        for strand, stored in self.by_strand.items():
            if not any(contig in stored.row_counts for contig in contigs):
                log.warning("%s has only zeros on the %s strand of %s.", stored.path, strand, where)

    def check_ends(self, contig: str, length: int) -> None:
        for stored in self.by_strand.values():
            stored.check_ends(contig, length)

    def check_names(self, lengths: Mapping[str, int]) -> None:
        for path in dict.fromkeys(stored.path for stored in self.by_strand.values()):
            rows = sum(
                (stored.row_counts for stored in self.by_strand.values() if stored.path == path), Counter()
            )
            check_names(path, rows, lengths)
        for path, stated in self._stated_lengths.items():
            if differing := [name for name in stated if lengths.get(name, stated[name]) != stated[name]]:
                name = differing[0]
                message = "%s gives %s the length %d, but the genome gives it %d. Are they of one assembly?"
                log.warning(message, path, name, stated[name], lengths[name])

    def records(self, contig: str, strand: str, *, are_counts: bool) -> Array:
        """The non-zero rows, ascending and apart."""
        stored = self.by_strand[strand]
        records = stored.records(contig)
        values = records["value"]
        stored.refuse(contig, records[~np.isfinite(values)], "is not a finite number.")
        stored.refuse(
            contig,
            records[1:][records["start"][1:] < records["end"][:-1]],
            "overlaps another. Each base needs one value: sum repeated rows, and count reads' 5' ends first.",
        )
        is_flipped = strand == "-" and self._minus_is_negative
        if are_counts:
            stored.refuse(
                contig,
                records[values != np.rint(values)],
                "is not a count. Give raw read counts, not normalised ones such as tags per million.",
            )
            stored.refuse(
                contig,
                records[(values < 0) & (not is_flipped)],
                "is negative, as only a whole minus strand may be. Are the strands swapped, or in one file?",
            )
        if is_flipped:
            np.negative(values, out=values)
        return records


def values_at(records: Array, positions: Array) -> Array:
    """The value of each position: that of the row that covers it, or 0."""
    if not len(records):
        return np.zeros(len(positions))
    rows = records["start"].searchsorted(positions, "right") - 1
    return np.where((rows >= 0) & (positions < records["end"][rows]), records["value"][rows], 0)


def covered_bases(records: Array) -> tuple[Array, Array]:
    """Every position that the rows cover, and its value."""
    widths = records["end"] - records["start"]
    shifts = records["start"] - (np.cumsum(widths) - widths)
    return np.arange(widths.sum()) + np.repeat(shifts, widths), np.repeat(records["value"], widths)
