"""Rows of BED, bedGraph, CTSS and GFF files, as people save them, a block of lines at a time.

NumPy parses a block whose lines are all plain fields between tabs. Only a block that has any other line is
tidied line by line, and parsed again.
"""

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
from epic_bench.storage.streams import open_text
from epic_bench.tracks.foreign_tables import advice_on_foreign_row, refuse_foreign_table
from epic_bench.tracks.tidying import is_title, tidied

BLOCK_CHARACTERS = 1 << 21
MAX_LINE_CHARACTERS = 100_000
MAX_POSITION = 2**40
MAX_TITLE_LINES = 5
SHOWN_CHARACTERS = 80
BAM_MAGIC = b"BAM\1"
# One parsed row. `line` is its line number, or 0 for a binary file such as a bigWig.
RECORD = np.dtype([("line", "i8"), ("start", "i8"), ("end", "i8"), ("value", "f8")])
CONTIG_NAME = re.compile(r'(?![#\ufeff])[^\s"\x00-\x1f]+')

# Consecutive lines of a file: their line numbers, counted from 1, and their text.
Block = tuple[range, list[str]]

# A strand has room for two characters, so that a longer field is not cut down to a valid one.
_COLUMN_TYPES = {
    "contig": "O",
    "start": "i8",
    "end": "i8",
    "value": "f8",
    "strand": "U2",
    "is_minus": "U2",
    "any_strand": "U2",  # A GFF's strand. It is read only so that a row must have the column.
}


@dataclass(frozen=True)
class TableLayout:
    """The columns of one text format, such as bedGraph or BED6.

    Attributes:
        description: The format's name and columns, for messages.
        columns: The column, from 0, of each field that is read. With no `start`, a row is the base at `end`.
        may_have_more: Whether a row may have other columns too.
        samples: How many columns of values there are.
        first_base: The position of a contig's first base.
    """

    description: str
    columns: dict[str, int]
    may_have_more: bool
    samples: int = 1
    first_base: int = 0

    @property
    def positions(self) -> slice:
        """The slice of a row's fields from its start column to its end column, or the end column alone."""
        end = self.columns["end"]
        return slice(self.columns.get("start", end), end + 1)

    def fitted(self, first_row: str) -> "TableLayout":
        """For CTSS, a layout with a sample for each value in `first_row`. For any other format, `self`."""
        if self is not CTSS:
            return self
        samples = len(first_row.split("\t")) - self.columns["value"]
        if samples < 2:
            return self
        return replace(self, description=f"CTSS with {samples} samples, like the first row", samples=samples)


BEDGRAPH = TableLayout(
    "bedGraph (contig, start, end, value)",
    {"contig": 0, "start": 1, "end": 2, "value": 3},
    may_have_more=False,
)
CTSS = TableLayout(
    "CTSS (contig, 1-based position, strand, a value for each sample)",
    {"contig": 0, "end": 1, "strand": 2, "value": 3},
    may_have_more=False,
    first_base=1,
)
TAGS = TableLayout(
    "a tag of HOMER (name, contig, 1-based position, strand as 0 or 1, reads)",
    {"contig": 0, "end": 1, "is_minus": 2, "value": 3},  # Once the name has been taken off.
    may_have_more=True,
    first_base=1,
)
GFF = TableLayout(
    "GFF or GTF (contig, source, feature, start, end, score, strand)",
    {"contig": 0, "start": 3, "end": 4, "any_strand": 6},
    may_have_more=True,
    first_base=1,
)
BED3 = TableLayout(
    "BED (contig, start, end)",
    {"contig": 0, "start": 1, "end": 2},
    may_have_more=True,
)
BED6 = TableLayout(
    "BED6 (contig, start, end, name, value, strand)",
    {"contig": 0, "start": 1, "end": 2, "value": 4, "strand": 5},
    may_have_more=True,
)
STRANDED_INTERVALS = TableLayout(
    "BED6 (contig, start, end, name, score, strand)",
    {"contig": 0, "start": 1, "end": 2, "strand": 5},
    may_have_more=True,
)
# No row fits two of these.
TRACK_LAYOUTS = (BEDGRAPH, BED6, CTSS)


@dataclass(frozen=True)
class Rows:
    """Parsed rows. Row `i` is `records[i]`, on the contig `contigs[row_contigs[i]]` and on `strands[i]`.

    Coordinates are 0-based and half-open. A strand is +, - or a dot for none. With several samples,
    `sample_values` has a column for each sample, and `records` holds the first sample's value. `lines` has
    the rows' tab-separated text if they were parsed from a table, and is otherwise empty.
    """

    contigs: list[str]
    row_contigs: Array
    strands: Array
    records: Array
    sample_values: Array | None = None
    lines: Sequence[str] = ()

    @property
    def values(self) -> Array:
        """The values as a matrix of the shape (rows, samples)."""
        return self.records["value"][:, None] if self.sample_values is None else self.sample_values

    def where(self, is_kept: Array, sample: int = 0) -> "Rows":
        """The rows that the mask `is_kept` selects, with only this sample's values and without `lines`."""
        records = self.records.compress(is_kept)
        if self.sample_values is not None:
            records["value"] = self.sample_values[is_kept, sample]
        return Rows(self.contigs, self.row_contigs[is_kept], self.strands[is_kept], records)


class _Line(NamedTuple):
    number: int
    text: str


def concatenate_records(pieces: Sequence[Array]) -> Array:
    """Arrays of `RECORD`, concatenated as bytes.

    `numpy.concatenate` is far slower on many small arrays, since it compares the fields of each.
    """
    if len(pieces) == 1:
        return pieces[0]
    return np.frombuffer(bytearray().join(piece.data for piece in pieces), RECORD)


def read_rows(
    path: Path, layouts: Sequence[TableLayout], blocks: Iterator[Block] | None = None
) -> Iterator[Rows]:
    """The rows of a table that has one of the `layouts`, a block at a time.

    A caller that has begun to read the file passes its lines as `blocks`, so that it is not opened again.
    """
    layout, blocks = find_layout(path, layouts, blocks or line_blocks(path))
    return parse_rows(path, layout, blocks)


def line_blocks(path: Path) -> Iterator[Block]:
    """A text file's lines in blocks, without line ends and with their line numbers.

    Raises for a known binary format, and on reaching a line of over `MAX_LINE_CHARACTERS`.
    """
    refuse_foreign_table(path)
    first_number = 1
    with open_text(path) as file:
        for text in iter(lambda: file.read(BLOCK_CHARACTERS), ""):
            rest_of_line = file.readline(MAX_LINE_CHARACTERS + 1)
            lines = (text + rest_of_line).removesuffix("\n").split("\n")
            usable_lines = _count_before_overlong(lines)
            # The reader may stop before an overlong line, as at the genome that ends a GFF.
            if usable_lines:
                yield range(first_number, first_number + usable_lines), lines[:usable_lines]
            first_number += usable_lines
            if usable_lines < len(lines):
                raise InputError(
                    f"{path}, line {first_number}: it is over {MAX_LINE_CHARACTERS} characters long, so this "
                    "is no table."
                )


def _count_before_overlong(lines: list[str]) -> int:
    """The index of the first line of over `MAX_LINE_CHARACTERS`, or `len(lines)` if there is no such line."""
    if max(map(len, lines)) <= MAX_LINE_CHARACTERS:
        return len(lines)
    return next(index for index, line in enumerate(lines) if len(line) > MAX_LINE_CHARACTERS)


def find_layout(
    path: Path, layouts: Sequence[TableLayout], blocks: Iterator[Block]
) -> tuple[TableLayout, Iterator[Block]]:
    """The layout that the first row of data fits, and the blocks from that row on.

    Up to `MAX_TITLE_LINES` title lines may come before that row. Any other line that fits no layout raises. A
    file with only blank lines and comments gets the first of the `layouts`.
    """
    unparsed_lines: list[_Line] = []
    for numbers, lines, index in islice(_content_lines(blocks), MAX_TITLE_LINES + 1):
        layout = _fitting_layout(lines[index], layouts)
        if layout is None:
            unparsed_lines.append(_Line(numbers[index], lines[index]))
            continue
        for line in unparsed_lines:
            if not is_title(line.text, first_row=lines[index]):
                raise _wrong_layout_error(path, line, [layout])
        return layout, chain([(numbers[index:], lines[index:])], blocks)
    if unparsed_lines:
        last = unparsed_lines[-1]
        likeliest_row = next((line for line in unparsed_lines if not is_title(line.text, last.text)), last)
        raise _wrong_layout_error(path, likeliest_row, layouts)
    return layouts[0], blocks


def _content_lines(blocks: Iterator[Block]) -> Iterator[tuple[range, list[str], int]]:
    """Yields `(numbers, lines, index)` for each line that is neither blank nor a comment.

    `numbers` and `lines` are the block that holds the line, and `lines[index]` is the line.
    """
    for numbers, lines in blocks:
        for index, line in enumerate(lines):
            if tidied(line):
                yield numbers, lines, index


def _fitting_layout(line: str, layouts: Sequence[TableLayout]) -> TableLayout | None:
    """The first of the `layouts` under which the line parses as a row, or None if there is none."""
    for layout in layouts:
        fitted = layout.fitted(tidied(line))
        if _parse_plain([tidied(line, fitted.positions)], [0], fitted):
            return fitted
    return None


def parse_rows(path: Path, layout: TableLayout, blocks: Iterator[Block]) -> Iterator[Rows]:
    """The rows in each block of lines. Blank lines and comments are skipped.

    Raises for any other line that does not fit the layout, and for a row with impossible coordinates.
    """
    for numbers, lines in blocks:
        rows = _parse_plain(lines, numbers, layout) or _parse_untidy(path, lines, numbers, layout)
        if rows is None:
            continue
        starts = rows.records["start"]
        ends = rows.records["end"]
        # BED allows a point between two bases, but a value there would be lost.
        fewest_bases = 0 if layout is BED3 else 1
        wrong_lines = rows.records["line"][
            (starts < 0) | (ends - starts < fewest_bases) | (ends > MAX_POSITION)
        ]
        if len(wrong_lines):
            number = int(wrong_lines[0])
            raise line_error(
                path,
                number,
                lines[number - numbers.start],
                "which covers no base of a contig. BED rows are 0-based with the end left out. GFF, GTF and "
                "CTSS positions start at 1.",
            )
        yield rows


def _parse_untidy(path: Path, lines: list[str], numbers: range, layout: TableLayout) -> Rows | None:
    """Tidies each line and parses the result. Returns None if every line is blank or a comment.

    Raises for the first line that still does not fit the layout.
    """
    positions = layout.positions
    tidy_rows = {}
    for number, line in zip(numbers, lines, strict=True):
        tidy = tidied(line, positions)
        if tidy:
            tidy_rows[number] = tidy
    rows = _parse_plain(list(tidy_rows.values()), list(tidy_rows), layout)
    if rows is None:
        for number, tidy in tidy_rows.items():
            if not _parse_plain([tidy], [number], layout):
                raise _wrong_layout_error(path, _Line(number, lines[number - numbers.start]), [layout])
    return rows


def _parse_plain(lines: Sequence[str], numbers: Sequence[int], layout: TableLayout) -> Rows | None:
    """The rows of these lines, or None if any line is not plain tab-separated fields in this layout.

    `numbers` are the line numbers. No lines at all give None too.
    """
    table = _load_columns(lines, layout)
    if table is None or len(table) != len(lines):  # NumPy passes over blank lines.
        return None
    names = table["contig"].tolist()
    contig_numbers = {name: number for number, name in enumerate(dict.fromkeys(names))}
    strands = _strands(table, layout)
    is_strand = (strands == "+") | (strands == "-") | (strands == ".")
    if not is_strand.all() or not all(map(CONTIG_NAME.fullmatch, contig_numbers)):
        return None

    records = np.zeros(len(table), RECORD)
    records["line"] = numbers
    records["start"] = table["start" if "start" in layout.columns else "end"] - layout.first_base
    records["end"] = table["end"]
    records["value"] = table["value"][:, 0] if "value" in layout.columns else np.nan
    row_contigs = np.fromiter(map(contig_numbers.get, names), np.int64)
    sample_values = table["value"] if layout.samples > 1 else None
    return Rows(list(contig_numbers), row_contigs, strands, records, sample_values, lines)


def _load_columns(lines: Sequence[str], layout: TableLayout) -> Array | None:
    """The layout's columns as a structured array, or None if NumPy cannot parse the lines.

    The field `value` has the shape (rows, samples).
    """
    fields = [
        (name, _COLUMN_TYPES[name], (layout.samples,) if name == "value" else ()) for name in layout.columns
    ]
    used_columns = list(layout.columns.values()) if layout.may_have_more else None
    try:
        # Before version 2.3, NumPy only warns as it cuts the decimals off a position.
        with warnings.catch_warnings(action="error"):
            return np.loadtxt(lines, fields, comments=None, delimiter="\t", usecols=used_columns, ndmin=1)
    except (ValueError, Warning):
        return None


def _strands(table: Array, layout: TableLayout) -> Array:
    """Each row's strand as it is written, or a dot if the layout has no strand to read.

    HOMER's 0 and 1 become + and -. Anything else in that column becomes ?, which the caller rejects.
    """
    if "strand" in layout.columns:
        return np.array(table["strand"])
    if "is_minus" in layout.columns:
        return np.select([table["is_minus"] == "0", table["is_minus"] == "1"], ["+", "-"], "?")
    return np.full(len(table), ".")


def line_error(path: Path, number: int, line: str, reason: str) -> InputError:
    """An error whose message names the file and line number, quotes the line, and ends with `reason`."""
    return InputError(f"{path}, line {number}: found {line[:SHOWN_CHARACTERS]!r}, {reason}")


def _wrong_layout_error(path: Path, line: _Line, layouts: Sequence[TableLayout]) -> InputError:
    """The error for a line that is no row of any of these layouts."""
    expected = " or ".join(layout.description for layout in layouts)
    general_advice = (
        f"which is not {expected}. Put one tab between fields and # before a remark, and write plain "
        "numbers: no thousands separator, no decimal comma, no rounded position."
    )
    return line_error(
        path, line.number, line.text, advice_on_foreign_row(tidied(line.text)) or general_advice
    )
