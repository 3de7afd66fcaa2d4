"""A table with named columns, as a spreadsheet may save it."""

import csv
import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from epic_bench.errors import InputError
from epic_bench.storage.streams import open_text

MAX_CHARACTERS = 10_000_000
# Pasted text brings these along. They would make two names of what looks like one.
_INVISIBLE = str.maketrans("", "", "\u200b\u2060\ufeff")


@dataclass(frozen=True)
class _Row:
    line: int
    text: str
    cells: list[str]

    @property
    def as_header(self) -> list[str]:
        return ["_".join(cell.lower().replace("-", " ").split()) for cell in self.cells]

    def names(self, columns: Sequence[str]) -> bool:
        return all(self.as_header.count(column) == 1 for column in columns)

    def under(self, header: "_Row") -> dict[str, str]:
        return dict.fromkeys(header.as_header, "") | dict(zip(header.as_header, self.cells, strict=False))


def read_table(path: Path, columns: Sequence[str]) -> list[tuple[int, dict[str, str]]]:
    """Each row's line, and its cells by their headings in lower case. It must have the `columns`."""
    with open_text(path) as file:
        text = file.read(MAX_CHARACTERS + 1)
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"{path.name} is longer than the limit of {MAX_CHARACTERS} characters.")
    try:
        return list(_entry_rows(text.translate(_INVISIBLE), path.name, columns))
    except csv.Error as fault:
        raise InputError(f"{path.name}: this is not CSV ({fault}).") from fault


def _rows(text: str, separator: str) -> Iterator[_Row]:
    lines, done = io.StringIO(text).readlines(), 0
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    for cells in reader:
        if any(stripped := [cell.strip() for cell in cells]):
            yield _Row(done + 1, "".join(lines[done : reader.line_num]), stripped)
        done = reader.line_num


def _swallows_lines(row: _Row, separator: str) -> bool:
    """A quote that is left open takes the next rows into its cell, and their entries would be lost."""
    try:
        list(csv.reader(io.StringIO(row.text), delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        return "\n" in row.text.strip()
    return False


def _entry_rows(text: str, file: str, columns: Sequence[str]) -> Iterator[tuple[int, dict[str, str]]]:
    """The separator is the one that gives the header, and rows above the header are titles."""
    for separator in ",;\t":
        rows = list(_rows(text, separator))
        if header := next((row for row in rows if row.names(columns)), None):
            break
    else:
        raise InputError(
            f"{file}: no row names the columns {' and '.join(columns)}, once each. Add that header, with "
            "commas, semicolons or tabs between its cells."
        )
    first_line = header.line
    for row in rows:
        where = f"{file}, line {row.line}"
        if _swallows_lines(row, separator):
            raise InputError(f"{where}: a double quote is left open. Close it, or remove it.")
        if row.names(columns):
            header = row  # Tables that were joined need not have their columns in one order.
        elif row.line < first_line:
            if all(map(row.under(header).get, columns)):
                raise InputError(
                    f"{where}: this looks like an entry, but is above the header on line {first_line}. "
                    "Move it below the header, or delete it."
                )
        elif any(row.cells[len(header.cells) :]):
            raise InputError(
                f"{where}: it has more cells than the header. "
                f"Put a name or path that holds {separator!r} in double quotes."
            )
        else:
            yield row.line, row.under(header)
