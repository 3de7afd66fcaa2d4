"""Rows of BED, bedGraph and CTSS files, as people save them, a block at a time."""

import csv
import re
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from epic_bench.errors import InputError
from epic_bench.formats.streams import open_text
from epic_bench.scoring.tally import Array

BLOCK_CHARACTERS = 1 << 21
MAX_LINE_CHARACTERS = 10_000
MAX_POSITION = 2**40
MAX_TITLE_LINES = 5
RECORD = np.dtype([("line", "i8"), ("start", "i8"), ("end", "i8"), ("value", "f8")])
CONTIG_NAME = re.compile(r'(?![#\ufeff])[^\s"\x00-\x1f]+')

Block = tuple[range, list[str]]

_TYPES = {"contig": "O", "start": "i8", "end": "i8", "strand": "U2", "value": "f8"}
_REMARK = re.compile(r"#|(track|browser)(?!\t\d+\t)(\s|$)", re.IGNORECASE)  # Or a contig's name.
_NUMBER = re.compile(r"[-+]?\d[\d.,]*([eE][-+]?\d+)?")
_WHOLE_FLOAT = re.compile(r"\d+\.0|\d(\.\d+)?e\+\d\d")


@dataclass(frozen=True)
class Layout:
    """`columns` says where each field is. With no `start`, the end is a 1-based position."""

    description: str
    columns: dict[str, int]
    may_have_more: bool
    samples: int = 1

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
    False,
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
    """Row `i` lies on `contigs[row_contigs[i]]`, 0-based and half-open. A strand is +, - or a dot."""

    contigs: list[str]
    row_contigs: Array
    strands: Array
    records: Array
    sample_values: Array | None = None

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
                    (name, _TYPES[name], (layout.samples,) if name == "value" else ())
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
    is_stranded = (strands == "+") | (strands == "-") | (strands == ".")
    if len(table) != len(lines) or not all(map(CONTIG_NAME.fullmatch, contigs)) or not is_stranded.all():
        return None
    records = np.zeros(len(table), RECORD)
    records["line"], records["end"] = numbers, table["end"]
    records["start"] = table["start"] if "start" in layout.columns else table["end"] - 1
    records["value"] = table["value"][:, 0] if "value" in layout.columns else np.nan
    row_contigs = np.fromiter(map(contigs.get, names), np.int64)
    return Rows(
        list(contigs), row_contigs, strands.copy(), records, table["value"] if layout.samples > 1 else None
    )


def _whole(field: str) -> str:
    """pandas writes 100.0, and R writes 1e+05 where that is shorter. A longer exponent form is rounded."""
    if _WHOLE_FLOAT.fullmatch(field):
        plain = f"{float(field):.0f}"
        return plain if field.endswith(".0") or len(field) < len(plain) else field
    return field


def _separator(line: str) -> str:
    return next((each for each in "\t;," if each in line.strip()), " ")


def tidied(line: str) -> str:
    """The line's fields between single tabs, or nothing for a blank line or a remark."""
    line = line.lstrip("\ufeff").strip()
    reader = csv.reader([line], delimiter=_separator(line), skipinitialspace=True)
    fields = [field.strip() for field in next(reader)]
    fields[1:3] = map(_whole, fields[1:3])
    tidy = "\t".join(fields).rstrip("\t")
    return "" if _REMARK.match(tidy) else tidy


def _is_title(line: str, row: str) -> bool:
    """A damaged row must not pass for a title. It has a number in a column, or starts as a row does."""
    if _separator(line) == _separator(row):
        return not any(map(_NUMBER.fullmatch, tidied(line).split("\t")[1:]))
    words = tidied(line).split()
    return len(words) < 3 or not all(map(_NUMBER.fullmatch, words[1:3]))


def _misfit(path: Path, number: int, line: str, layouts: Sequence[Layout]) -> InputError:
    return InputError(
        f"{path}, line {number}: found {line[:80]!r}, which is not "
        f"{' or '.join(layout.description for layout in layouts)}. Put one tab between fields and # before "
        "a remark, and write plain numbers: no thousands separator, no decimal comma, no rounded position."
    )


def line_blocks(path: Path) -> Iterator[Block]:
    """Lines, and their numbers."""
    first = 1
    with open_text(path) as text:
        while block := text.read(BLOCK_CHARACTERS):
            lines = (block + text.readline(MAX_LINE_CHARACTERS + 1)).removesuffix("\n").split("\n")
            if len(longest := max(lines, key=len)) > MAX_LINE_CHARACTERS:
                raise InputError(
                    f"{path}, line {first + lines.index(longest)}: it is over {MAX_LINE_CHARACTERS} "
                    "characters long, so this is no table."
                )
            yield range(first, first + len(lines)), lines
            first += len(lines)


def _no_first_row(path: Path, above: list[tuple[int, str]], layouts: Sequence[Layout]) -> InputError:
    likeliest = next((each for each in above if not _is_title(each[1], above[-1][1])), above[-1])
    return _misfit(path, *likeliest, layouts)


def _data_blocks(
    path: Path, blocks: Iterator[Block], layouts: Sequence[Layout]
) -> Iterator[tuple[Layout, range, list[str]]]:
    """From the first row of data on, which decides the layout."""
    above: list[tuple[int, str]] = []
    for numbers, lines in blocks:
        for index, tidy in enumerate(map(tidied, lines)):
            if not tidy:
                continue
            fitted = (each.fitted(tidy) for each in layouts)
            if layout := next((each for each in fitted if _parse([tidy], [0], each)), None):
                if damaged := [each for each in above if not _is_title(each[1], lines[index])]:
                    raise _misfit(path, *damaged[0], [layout])
                yield layout, numbers[index:], lines[index:]
                yield from ((layout, *block) for block in blocks)
                return
            above.append((numbers[index], lines[index]))
            if len(above) > MAX_TITLE_LINES:
                raise _no_first_row(path, above, layouts)
    if above:
        raise _no_first_row(path, above, layouts)


def _parse_untidy(path: Path, lines: list[str], numbers: range, layout: Layout) -> Rows | None:
    kept = {number: tidy for number, tidy in zip(numbers, map(tidied, lines), strict=True) if tidy}
    if rows := _parse(list(kept.values()), list(kept), layout):
        return rows
    for number, tidy in kept.items():
        if not _parse([tidy], [number], layout):
            raise _misfit(path, number, lines[number - numbers.start], [layout])
    return None


def read_rows(path: Path, layouts: Sequence[Layout], blocks: Iterator[Block] | None = None) -> Iterator[Rows]:
    """`blocks` are the file's lines, if it is open already."""
    for layout, numbers, lines in _data_blocks(path, blocks or line_blocks(path), layouts):
        if rows := _parse(lines, numbers, layout) or _parse_untidy(path, lines, numbers, layout):
            starts, ends = rows.records["start"], rows.records["end"]
            if len(wrong := rows.records["line"][(starts < 0) | (ends <= starts) | (ends > MAX_POSITION)]):
                raise InputError(
                    f"{path}, line {wrong[0]}: found {lines[wrong[0] - numbers.start][:80]!r}, which covers "
                    "no base of a contig. BED rows are 0-based with the end left out, and CTSS positions "
                    "start at 1."
                )
            yield rows
