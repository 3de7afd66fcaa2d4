"""The CSV of many entries, as a spreadsheet may save it."""

import csv
import io
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from epic_bench.errors import InputError
from epic_bench.formats.streams import open_text

COLUMNS = ("participant_id", "input")
MAX_NAME_CHARACTERS = 200
MAX_ENTRIES = 1000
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

    @property
    def is_header(self) -> bool:
        return all(self.as_header.count(column) == 1 for column in COLUMNS)

    def under(self, header: "_Row") -> list[str]:
        """Its name and input."""
        named = dict(zip(header.as_header, self.cells, strict=False))
        return [named.get(column, "") for column in COLUMNS]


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


def _entry_rows(text: str, file: str) -> Iterator[tuple[int, list[str]]]:
    """The separator is the one that gives the header, and rows above the header are titles."""
    for separator in ",;\t":
        rows = list(_rows(text, separator))
        if header := next((row for row in rows if row.is_header), None):
            break
    else:
        raise InputError(
            f"{file}: no row names the columns {' and '.join(COLUMNS)}, once each. Add that header, with "
            "commas, semicolons or tabs between its cells."
        )
    first_line = header.line
    for row in rows:
        where = f"{file}, line {row.line}"
        if _swallows_lines(row, separator):
            raise InputError(f"{where}: a double quote is left open. Close it, or remove it.")
        if row.is_header:
            header = row  # Tables that were joined need not have their columns in one order.
        elif row.line < first_line:
            if all(row.under(header)):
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


def _check_entry(name: str, sent: str, where: str) -> None:
    if not name:
        raise InputError(f"{where}: its participant_id is empty. Fill it in, or delete the row.")
    for column, cell in zip(COLUMNS, (name, sent), strict=True):
        if any(unicodedata.category(character) == "Cc" for character in cell):
            raise InputError(
                f"{where}: its {column} holds a tab, a line break or another control character: "
                f"{cell[:80]!r}. Remove that."
            )
    if len(name) > MAX_NAME_CHARACTERS:
        raise InputError(f"{where}: its participant_id is longer than {MAX_NAME_CHARACTERS} characters.")


def read_participants(path: Path) -> dict[str, str]:
    """Each entry's input by its name. A bad input fails its own entry, later."""
    with open_text(path) as file:
        text = file.read(MAX_CHARACTERS + 1)
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"{path.name} is longer than the limit of {MAX_CHARACTERS} characters.")
    try:
        rows = list(_entry_rows(text.translate(_INVISIBLE), path.name))
    except csv.Error as fault:
        raise InputError(f"{path.name}: this is not CSV ({fault}).") from fault
    if not 0 < len(rows) <= MAX_ENTRIES:
        raise InputError(f"{path.name} must list 1 to {MAX_ENTRIES} entries, but lists {len(rows)}.")
    lines: dict[str, int] = {}
    inputs: dict[str, str] = {}
    for line, (typed, sent) in rows:
        # An accent has two spellings, and a name must match its earlier results. A path is left as it is.
        name, where = unicodedata.normalize("NFC", typed), f"{path.name}, line {line}"
        _check_entry(name, sent, where)
        if lines.setdefault(name, line) != line:
            raise InputError(f"{where}: {name!r} is on line {lines[name]} too. Give each entry its own name.")
        inputs[name] = sent
    return inputs
