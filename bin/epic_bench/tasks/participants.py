"""The CSV of many entries, as a spreadsheet may save it."""

import unicodedata
from pathlib import Path

from epic_bench.errors import InputError
from epic_bench.storage.spreadsheet import read_table

COLUMNS = ("participant_id", "input")
MAX_NAME_CHARACTERS = 200
MAX_ENTRIES = 1000


def read_participants(path: Path) -> dict[str, str]:
    """Each entry's input by its name. A bad input is no fault here: it fails its own entry, later."""
    rows = read_table(path, COLUMNS)
    if not 0 < len(rows) <= MAX_ENTRIES:
        raise InputError(f"{path.name} must list 1 to {MAX_ENTRIES} entries, but lists {len(rows)}.")
    first_lines: dict[str, int] = {}
    inputs: dict[str, str] = {}
    for line, row in rows:
        where = f"{path.name}, line {line}"
        # An accent has two spellings, and a name must match its earlier results. A path is left as it is.
        name = unicodedata.normalize("NFC", row["participant_id"])
        _check_name(name, where)
        _check_is_one_line(row["input"], "input", where)
        if name in first_lines:
            raise InputError(
                f"{where}: {name!r} is on line {first_lines[name]} too. Give each entry its own name."
            )
        first_lines[name] = line
        inputs[name] = row["input"]
    return inputs


def _check_name(name: str, where: str) -> None:
    """Refuses a name that is empty, too long, or more than one line."""
    if not name:
        raise InputError(f"{where}: its participant_id is empty. Fill it in, or delete the row.")
    _check_is_one_line(name, "participant_id", where)
    if len(name) > MAX_NAME_CHARACTERS:
        raise InputError(f"{where}: its participant_id is longer than {MAX_NAME_CHARACTERS} characters.")


def _check_is_one_line(cell: str, column: str, where: str) -> None:
    """Refuses a cell with a character of Unicode's category of control characters."""
    if any(unicodedata.category(character) == "Cc" for character in cell):
        raise InputError(
            f"{where}: its {column} holds a tab, a line break or another control character: "
            f"{cell[:80]!r}. Remove that."
        )
