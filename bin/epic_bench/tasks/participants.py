"""The CSV of many entries, as a spreadsheet may save it."""

import unicodedata
from pathlib import Path

from epic_bench.errors import InputError
from epic_bench.storage.spreadsheet import read_table

COLUMNS = ("participant_id", "input")
MAX_NAME_CHARACTERS = 200
MAX_ENTRIES = 1000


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
    rows = read_table(path, COLUMNS)
    if not 0 < len(rows) <= MAX_ENTRIES:
        raise InputError(f"{path.name} must list 1 to {MAX_ENTRIES} entries, but lists {len(rows)}.")
    lines: dict[str, int] = {}
    inputs: dict[str, str] = {}
    for line, row in rows:
        typed, sent = (row[column] for column in COLUMNS)
        # An accent has two spellings, and a name must match its earlier results. A path is left as it is.
        name, where = unicodedata.normalize("NFC", typed), f"{path.name}, line {line}"
        _check_entry(name, sent, where)
        if lines.setdefault(name, line) != line:
            raise InputError(f"{where}: {name!r} is on line {lines[name]} too. Give each entry its own name.")
        inputs[name] = sent
    return inputs
