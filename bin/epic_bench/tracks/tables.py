"""Rows of BED, bedGraph, CTSS and GFF files, as people save them, a block at a time."""

import csv
import re
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from epic_bench.array_types import Array
from epic_bench.errors import InputError
from epic_bench.storage.streams import open_bytes, open_text

BLOCK_CHARACTERS = 1 << 21
MAX_LINE_CHARACTERS = 100_000
MAX_POSITION = 2**40
MAX_TITLE_LINES = 5
BAM_MAGIC = b"BAM\1"
RECORD = np.dtype([("line", "i8"), ("start", "i8"), ("end", "i8"), ("value", "f8")])
CONTIG_NAME = re.compile(r'(?![#\ufeff])[^\s"\x00-\x1f]+')


_TYPES = {"contig": "O", "start": "i8", "end": "i8", "value": "f8"}  # Any other column is a strand.
_REMARK = re.compile(r"#|(track|browser)(?!\t\d+\t)(\s|$)", re.IGNORECASE)  # Or a contig's name.
_NUMBER = re.compile(r"[-+]?\d[\d.,'\s]*([eE][-+]?\d+)?")
# In some languages, 7.000 is seven thousand.
_ZERO_DECIMALS = re.compile(r"(\d+)\.(?!000$)0+")
_EXPONENT_FORM = re.compile(r"(\d)\.?(\d*)[eE]\+?(\d\d?)")
_BINARY_FORMATS = {
    BAM_MAGIC: "a BAM file. `prepare --bam` counts its reads",
    b"CRAM\3": "a CRAM file. Convert it with `samtools view -b`, and give that to `prepare --bam`",
    bytes.fromhex("ebf28987"): "a bigBed. Convert it with `bigBedToBed`",
    bytes.fromhex("26fc8f88"): "a bigWig, which holds values and no regions. Give a BED file",
}
_FIRST_SEPARATOR = re.compile(r" *[;,]| ")


class LineBlock(NamedTuple):
    """Consecutive lines of a file, and their numbers."""

    numbers: range
    lines: list[str]


Block = tuple[range, list[str]]


def concatenate_records(pieces: Sequence[Array]) -> Array:
    """The records end to end. `numpy.concatenate` takes far longer over each piece, to compare its fields."""
    if len(pieces) == 1:
        return pieces[0]
    return np.frombuffer(bytearray().join(piece.view(np.uint8).data for piece in pieces), RECORD)


@dataclass(frozen=True)
class Layout:
    """`columns` says where each field is. With no `start`, a row is the one base at its `end`."""

    description: str
    columns: dict[str, int]
    may_have_more: bool
    samples: int = 1
    first_base: int = 0

    def fitted(self, row: str) -> "Layout":
        """CTSS has a column of values for each sample, as many as its first row has."""
        if self is not CTSS or (samples := row.count("\t") - 2) < 2:
            return self
        return replace(self, description=f"CTSS with {samples} samples, like the first row", samples=samples)


BEDGRAPH = Layout(
    "bedGraph (contig, start, end, value)", {"contig": 0, "start": 1, "end": 2, "value": 3}, False
)
CTSS = Layout(
    "CTSS (contig, 1-based position, strand, a value for each sample)",
    {"contig": 0, "end": 1, "strand": 2, "value": 3},
    may_have_more=False,
    first_base=1,
)
TAGS = Layout(
    "a tag of HOMER (name, contig, 1-based position, strand as 0 or 1, reads)",
    {"contig": 0, "end": 1, "is_minus": 2, "value": 3},
    may_have_more=True,
    first_base=1,
)
GFF = Layout(
    "GFF or GTF (contig, source, feature, start, end, score, strand)",
    {"contig": 0, "start": 3, "end": 4, "any_strand": 6},
    may_have_more=True,
    first_base=1,
)
BED3 = Layout("BED (contig, start, end)", {"contig": 0, "start": 1, "end": 2}, True)
BED6 = Layout(
    "BED6 (contig, start, end, name, value, strand)", BED3.columns | {"value": 4, "strand": 5}, True
)
STRANDED_INTERVALS = Layout(
    "BED6 (contig, start, end, name, score, strand)", BED3.columns | {"strand": 5}, True
)
TRACK_LAYOUTS = (BEDGRAPH, BED6, CTSS)


@dataclass(frozen=True)
class Rows:
    """Row `i` lies on `contigs[row_contigs[i]]`, 0-based and half-open. A strand is +, - or a dot.

    The rows of a table also have their `lines`, with tabs between the fields.
    """

    contigs: list[str]
    row_contigs: Array
    strands: Array
    records: Array
    sample_values: Array | None = None
    lines: Sequence[str] = ()

    def where(self, is_kept: Array, sample: int = 0) -> "Rows":
        records = self.records[is_kept]
        records["value"] = self.values[is_kept, sample]
        return Rows(self.contigs, self.row_contigs[is_kept], self.strands[is_kept], records)

    @property
    def values(self) -> Array:
        """A column for each sample. The records hold the first."""
        return self.records["value"][:, None] if self.sample_values is None else self.sample_values


def _parse(lines: Sequence[str], numbers: Sequence[int], layout: Layout) -> Rows | None:
    """Only if every line is a row of plain fields between tabs."""
    try:
        # Before version 2.3, NumPy only warns as it cuts the decimals off a position.
        with warnings.catch_warnings(action="error"):
            table = np.loadtxt(
                lines,
                [
                    (name, _TYPES.get(name, "U2"), (layout.samples,) if name == "value" else ())
                    for name in layout.columns
                ],
                comments=None,
                delimiter="\t",
                usecols=list(layout.columns.values()) if layout.may_have_more else None,
                ndmin=1,
            )
    except (ValueError, Warning):
        return None
    names = table["contig"].tolist()
    contigs = {name: number for number, name in enumerate(dict.fromkeys(names))}
    strands = table["strand"] if "strand" in layout.columns else np.full(len(table), ".")
    if "is_minus" in layout.columns:
        strands = np.select([table["is_minus"] == "0", table["is_minus"] == "1"], ["+", "-"], "?")
    is_stranded = (strands == "+") | (strands == "-") | (strands == ".")
    if len(table) != len(lines) or not all(map(CONTIG_NAME.fullmatch, contigs)) or not is_stranded.all():
        return None
    records = np.zeros(len(table), RECORD)
    records["line"], records["end"] = numbers, table["end"]
    records["start"] = table["start" if "start" in layout.columns else "end"] - layout.first_base
    records["value"] = table["value"][:, 0] if "value" in layout.columns else np.nan
    row_contigs = np.fromiter(map(contigs.get, names), np.int64)
    sample_values = table["value"] if layout.samples > 1 else None
    return Rows(list(contigs), row_contigs, strands.copy(), records, sample_values, lines)


def plain_position(field: str) -> str:
    """The digits of a position that is whole and exact, however it is spelled. Any other field is unchanged.

    pandas writes 100.0, NumPy 1.000000e+02, and R 1.25e+08 where that is shorter. Other programs leave digits
    out by rounding: awk writes 1.23457e+06, and a spreadsheet 1.25E+08.
    """
    if field.isdigit():
        return field
    if match := _ZERO_DECIMALS.fullmatch(field):
        return match[1]
    if match := _EXPONENT_FORM.fullmatch(field):
        digits, width = match[1] + match[2], int(match[3]) + 1
        is_exact = len(digits) >= width or ("e" in field and (len(digits) <= 2 or len(field) < width))
        if is_exact and field[1] in ".eE" and not digits[width:].strip("0"):
            return digits[:width].ljust(width, "0")
    return field


def tidied(line: str, layout: Layout = BED3) -> str:
    """The line's fields between single tabs, or nothing for a blank line or a remark."""
    line = line.lstrip("\ufeff").strip()
    # What follows the first field separates them all. Later ones may hold spaces, commas or semicolons.
    separator = after[0][-1] if "\t" not in line and (after := _FIRST_SEPARATOR.search(line)) else "\t"
    if '"' in line or separator == " ":
        fields = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    else:
        fields = line.split(separator)
    fields = [field.strip() for field in fields]
    positions = slice(layout.columns.get("start", 1), layout.columns["end"] + 1)
    fields[positions] = map(plain_position, fields[positions])
    tidy = "\t".join(fields).rstrip("\t")
    return "" if _REMARK.match(tidy) else tidy


def _is_title(line: str, row: str) -> bool:
    """A damaged row must not pass for a title. It has a number in a column, or starts as a row does."""
    if len({next((mark for mark in "\t;," if mark in each.strip()), " ") for each in (line, row)}) == 1:
        return not any(map(_NUMBER.fullmatch, tidied(line).split("\t")[1:]))
    words = tidied(line).split()
    return len(words) < 3 or not all(map(_NUMBER.fullmatch, words[1:3]))


def _misfit(path: Path, number: int, line: str, layouts: Sequence[Layout]) -> InputError:
    return InputError(
        f"{path}, line {number}: found {line[:80]!r}, which is not "
        f"{' or '.join(layout.description for layout in layouts)}. Put one tab between fields and # before "
        "a remark, and write plain numbers: no thousands separator, no decimal comma, no rounded position."
    )


def _check_is_text(path: Path) -> None:
    if path.is_file():  # A look into a pipe would take its first rows away.
        with open_bytes(path) as stream:
            start = stream.read(8)
        for magic, advice in _BINARY_FORMATS.items():
            if start.startswith(magic):
                raise InputError(f"{path} is {advice}.")


def line_blocks(path: Path) -> Iterator[LineBlock]:
    """Lines, and their numbers."""
    _check_is_text(path)
    first = 1
    with open_text(path) as text:
        while block := text.read(BLOCK_CHARACTERS):
            lines = (block + text.readline(MAX_LINE_CHARACTERS + 1)).removesuffix("\n").split("\n")
            if max(map(len, lines)) > MAX_LINE_CHARACTERS:
                at = next(index for index, line in enumerate(lines) if len(line) > MAX_LINE_CHARACTERS)
                if at:  # The reader may stop before it, as at the genome that ends a GFF.
                    yield LineBlock(range(first, first + at), lines[:at])
                raise InputError(
                    f"{path}, line {first + at}: it is over {MAX_LINE_CHARACTERS} characters long, so this "
                    "is no table."
                )
            yield LineBlock(range(first, first + len(lines)), lines)
            first += len(lines)


def find_layout(
    path: Path, layouts: Sequence[Layout], blocks: Iterator[Block]
) -> tuple[Layout, Iterator[Block]]:
    """The layout that the first row of data fits, and the blocks from that row on."""
    above: list[tuple[int, str]] = []
    filled = ((block, index) for block in blocks for index, line in enumerate(block[1]) if tidied(line))
    for (numbers, lines), index in islice(filled, MAX_TITLE_LINES + 1):
        row = lines[index]
        for layout in (each.fitted(tidied(row)) for each in layouts):
            if _parse([tidied(row, layout)], [0], layout):
                if damaged := [each for each in above if not _is_title(each[1], row)]:
                    raise _misfit(path, *damaged[0], [layout])
                return layout, chain([(numbers[index:], lines[index:])], blocks)
        above.append((numbers[index], row))
    if above:
        likeliest = next((each for each in above if not _is_title(each[1], above[-1][1])), above[-1])
        raise _misfit(path, *likeliest, layouts)
    return layouts[0], blocks


def _parse_untidy(path: Path, lines: list[str], numbers: range, layout: Layout) -> Rows | None:
    kept = {
        number: tidy for number, line in zip(numbers, lines, strict=True) if (tidy := tidied(line, layout))
    }
    if rows := _parse(list(kept.values()), list(kept), layout):
        return rows
    for number, tidy in kept.items():
        if not _parse([tidy], [number], layout):
            raise _misfit(path, number, lines[number - numbers.start], [layout])
    return None


def parse_rows(path: Path, layout: Layout, blocks: Iterator[Block]) -> Iterator[Rows]:
    for numbers, lines in blocks:
        if rows := _parse(lines, numbers, layout) or _parse_untidy(path, lines, numbers, layout):
            starts, ends = rows.records["start"], rows.records["end"]
            # BED allows a point between two bases, but a value there would be lost.
            is_wrong = (starts < 0) | (ends - starts < (layout is not BED3)) | (ends > MAX_POSITION)
            if len(wrong := rows.records["line"][is_wrong]):
                raise InputError(
                    f"{path}, line {wrong[0]}: found {lines[wrong[0] - numbers.start][:80]!r}, which covers "
                    "no base of a contig. BED rows are 0-based with the end left out. GFF, GTF and CTSS "
                    "positions start at 1."
                )
            yield rows


def read_rows(path: Path, layouts: Sequence[Layout], blocks: Iterator[Block] | None = None) -> Iterator[Rows]:
    """`blocks` are the file's lines, if it is open already."""
    return parse_rows(path, *find_layout(path, layouts, blocks or line_blocks(path)))
