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
# One row. Its `line` in the file is 0 if the file is no text.
RECORD = np.dtype([("line", "i8"), ("start", "i8"), ("end", "i8"), ("value", "f8")])
CONTIG_NAME = re.compile(r'(?![#\ufeff])[^\s"\x00-\x1f]+')

# The numbers of consecutive lines of a file, and those lines.
Block = tuple[range, list[str]]

# A strand has room for two characters, so that a longer field is not cut down to a valid one.
_COLUMN_TYPES = {
    "contig": "O",
    "start": "i8",
    "end": "i8",
    "value": "f8",
    "strand": "U2",
    "is_minus": "U2",
    "any_strand": "U2",
}


@dataclass(frozen=True)
class TableLayout:
    """A kind of table.

    Attributes:
        description: What messages call it.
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
        """The columns that hold a start or an end."""
        end = self.columns["end"]
        return slice(self.columns.get("start", end), end + 1)

    def fitted(self, first_row: str) -> "TableLayout":
        """For CTSS, the layout with as many samples as the first row has values. Any other is unchanged."""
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
    """Row `i` is `records[i]`, 0-based and half-open, on `contigs[row_contigs[i]]` and `strands[i]`.

    A strand is +, - or a dot. With several samples, `sample_values` has a column for each, and the records
    hold the first. The rows of a table also have their `lines`, with tabs between the fields.
    """

    contigs: list[str]
    row_contigs: Array
    strands: Array
    records: Array
    sample_values: Array | None = None
    lines: Sequence[str] = ()

    @property
    def values(self) -> Array:
        """The values, with a row for each row and a column for each sample."""
        return self.records["value"][:, None] if self.sample_values is None else self.sample_values

    def where(self, is_kept: Array, sample: int = 0) -> "Rows":
        """The rows that are kept, with the values of this one sample."""
        records = self.records.compress(is_kept)
        if self.sample_values is not None:
            records["value"] = self.sample_values[is_kept, sample]
        return Rows(self.contigs, self.row_contigs[is_kept], self.strands[is_kept], records)


class _Line(NamedTuple):
    number: int
    text: str


def concatenate_records(pieces: Sequence[Array]) -> Array:
    """The records end to end. `numpy.concatenate` takes far longer over each piece, to compare its fields."""
    if len(pieces) == 1:
        return pieces[0]
    return np.frombuffer(bytearray().join(piece.data for piece in pieces), RECORD)


def read_rows(
    path: Path, layouts: Sequence[TableLayout], blocks: Iterator[Block] | None = None
) -> Iterator[Rows]:
    """The rows of a table that has one of the `layouts`. `blocks` are its lines, if it is open already."""
    layout, blocks = find_layout(path, layouts, blocks or line_blocks(path))
    return parse_rows(path, layout, blocks)


def line_blocks(path: Path) -> Iterator[Block]:
    """A text file's lines, without their ends, in blocks that come with the lines' numbers."""
    refuse_foreign_table(path)
    first_number = 1
    with open_text(path) as file:
        for text in iter(lambda: file.read(BLOCK_CHARACTERS), ""):
            rest_of_line = file.readline(MAX_LINE_CHARACTERS + 1)
            lines = (text + rest_of_line).removesuffix("\n").split("\n")
            usable = _count_before_overlong(lines)
            # The reader may stop before an overlong line, as at the genome that ends a GFF.
            if usable:
                yield range(first_number, first_number + usable), lines[:usable]
            first_number += usable
            if usable < len(lines):
                raise InputError(
                    f"{path}, line {first_number}: it is over {MAX_LINE_CHARACTERS} characters long, so this "
                    "is no table."
                )


def _count_before_overlong(lines: list[str]) -> int:
    """How many lines come before the first that is too long, or all if none is."""
    if max(map(len, lines)) <= MAX_LINE_CHARACTERS:
        return len(lines)
    return next(index for index, line in enumerate(lines) if len(line) > MAX_LINE_CHARACTERS)


def find_layout(
    path: Path, layouts: Sequence[TableLayout], blocks: Iterator[Block]
) -> tuple[TableLayout, Iterator[Block]]:
    """The layout that the first row of data fits, and the blocks from that row on.

    A few lines before that row may be titles. A file with no row at all gets the first layout.
    """
    misfits: list[_Line] = []
    for numbers, lines, index in islice(_filled_lines(blocks), MAX_TITLE_LINES + 1):
        layout = _fitting_layout(lines[index], layouts)
        if layout is None:
            misfits.append(_Line(numbers[index], lines[index]))
            continue
        for line in misfits:
            if not is_title(line.text, first_row=lines[index]):
                raise _misfit(path, line, [layout])
        return layout, chain([(numbers[index:], lines[index:])], blocks)
    if misfits:
        last = misfits[-1]
        likeliest_row = next((line for line in misfits if not is_title(line.text, last.text)), last)
        raise _misfit(path, likeliest_row, layouts)
    return layouts[0], blocks


def _filled_lines(blocks: Iterator[Block]) -> Iterator[tuple[range, list[str], int]]:
    """For each line that is neither blank nor a remark: its block's numbers and lines, and its index."""
    for numbers, lines in blocks:
        for index, line in enumerate(lines):
            if tidied(line):
                yield numbers, lines, index


def _fitting_layout(line: str, layouts: Sequence[TableLayout]) -> TableLayout | None:
    """The first of the layouts of which the line is a row."""
    for layout in layouts:
        fitted = layout.fitted(tidied(line))
        if _parse_plain([tidied(line, fitted.positions)], [0], fitted):
            return fitted
    return None


def parse_rows(path: Path, layout: TableLayout, blocks: Iterator[Block]) -> Iterator[Rows]:
    """The rows in each block of lines. Raises for a line that is not a row, a blank line or a remark."""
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
    """The rows of lines that need tidying, or None if all are blank or remarks. Raises for any other line."""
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
                raise _misfit(path, _Line(number, lines[number - numbers.start]), [layout])
    return rows


def _parse_plain(lines: Sequence[str], numbers: Sequence[int], layout: TableLayout) -> Rows | None:
    """The rows of these lines, or None unless each of them is a row of plain fields between tabs."""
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
    """The layout's columns as NumPy parses them, or None if it cannot. `value` has one for each sample."""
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
    """Each row's strand as it is written, with a dot for none. HOMER's 0 and 1 become + and -."""
    if "strand" in layout.columns:
        return np.array(table["strand"])
    if "is_minus" in layout.columns:
        return np.select([table["is_minus"] == "0", table["is_minus"] == "1"], ["+", "-"], "?")
    return np.full(len(table), ".")


def line_error(path: Path, number: int, line: str, reason: str) -> InputError:
    """The error for a line of a file. It quotes the line, and goes on with the `reason`."""
    return InputError(f"{path}, line {number}: found {line[:SHOWN_CHARACTERS]!r}, {reason}")


def _misfit(path: Path, line: _Line, layouts: Sequence[TableLayout]) -> InputError:
    """The error for a line that is no row of any of these layouts."""
    expected = " or ".join(layout.description for layout in layouts)
    general_advice = (
        f"which is not {expected}. Put one tab between fields and # before a remark, and write plain "
        "numbers: no thousands separator, no decimal comma, no rounded position."
    )
    return line_error(
        path, line.number, line.text, advice_on_foreign_row(tidied(line.text)) or general_advice
    )
