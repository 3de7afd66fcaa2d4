"""A table with named columns, as a spreadsheet may save it."""

import csv
import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from epic_bench.errors import InputError
from epic_bench.storage.streams import open_text

MAX_CHARACTERS = 10_000_000
SEPARATORS = (",", ";", "\t")
# Zero-width characters, which come with pasted text. They are removed, or two names that look the same would
# differ.
_INVISIBLE = str.maketrans("", "", "\u200b\u2060\ufeff")


@dataclass(frozen=True)
class _Row:
    """A row that is not empty: its first `line` in the file, its `text` there, and its trimmed cells."""

    line: int
    text: str
    cells: list[str]

    @property
    def headings(self) -> list[str]:
        """The cells as names of columns: `Participant ID` becomes `participant_id`."""
        return ["_".join(cell.lower().replace("-", " ").split()) for cell in self.cells]

    def is_header_for(self, columns: Sequence[str]) -> bool:
        """Whether this row's headings include each of the `columns` exactly once."""
        return all(self.headings.count(column) == 1 for column in columns)

    def by_heading(self, header: "_Row") -> dict[str, str]:
        """This row's cells, keyed by the headings of `header`. Cells missing at the row's end are empty."""
        empty_cells = dict.fromkeys(header.headings, "")
        return empty_cells | dict(zip(header.headings, self.cells, strict=False))


def read_table(path: Path, columns: Sequence[str]) -> list[tuple[int, dict[str, str]]]:
    """The rows below the header of a CSV or TSV file, each as its line number and its cells by heading.

    The header must name the `columns`, and may name others. Headings are in lower case, with underscores for
    spaces and hyphens. Empty rows and title rows are skipped.
    """
    with open_text(path) as file:
        text = file.read(MAX_CHARACTERS + 1)
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"{path.name} is longer than the limit of {MAX_CHARACTERS} characters.")
    try:
        return list(_entry_rows(text.translate(_INVISIBLE), path.name, columns))
    except csv.Error as fault:
        raise InputError(f"{path.name}: this is not CSV ({fault}).") from fault


def _rows(text: str, separator: str) -> Iterator[_Row]:
    """Yields the rows that are not empty. A row spans several lines if a quoted cell holds a line break."""
    lines = io.StringIO(text).readlines()
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    lines_done = 0
    for cells in reader:
        trimmed = [cell.strip() for cell in cells]
        if any(trimmed):
            yield _Row(lines_done + 1, "".join(lines[lines_done : reader.line_num]), trimmed)
        lines_done = reader.line_num


def _swallows_lines(row: _Row, separator: str) -> bool:
    """Whether the row has an unclosed quote, which took the following lines into its cell."""
    try:
        list(csv.reader(io.StringIO(row.text), delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        return "\n" in row.text.strip()
    return False


def _find_header(text: str, file: str, columns: Sequence[str]) -> tuple[str, _Row]:
    """The first of the `SEPARATORS` under which some row names the `columns`, and the first such row."""
    for separator in SEPARATORS:
        for row in _rows(text, separator):
            if row.is_header_for(columns):
                return separator, row
    raise InputError(
        f"{file}: no row names the columns {' and '.join(columns)}, once each. Add that header, with "
        "commas, semicolons or tabs between its cells."
    )


def _entry_rows(text: str, file: str, columns: Sequence[str]) -> Iterator[tuple[int, dict[str, str]]]:
    """Yields the line number and the cells by heading of each row below the header.

    A row above the header is skipped as a title, unless it fills all the `columns`, which is an error. A
    later header replaces the first for the rows below it.
    """
    separator, header = _find_header(text, file, columns)
    first_header_line = header.line
    for row in _rows(text, separator):
        where = f"{file}, line {row.line}"
        if _swallows_lines(row, separator):
            raise InputError(f"{where}: a double quote is left open. Close it, or remove it.")
        if row.is_header_for(columns):
            header = row  # Tables that were joined need not have their columns in one order.
            continue

        cells = row.by_heading(header)
        if row.line < first_header_line:
            if all(cells[column] for column in columns):
                raise InputError(
                    f"{where}: this looks like an entry, but is above the header on line "
                    f"{first_header_line}. Move it below the header, or delete it."
                )
            continue
        if any(row.cells[len(header.cells) :]):
            raise InputError(
                f"{where}: it has more cells than the header. "
                f"Put a name or path that holds {separator!r} in double quotes."
            )
        yield row.line, cells
