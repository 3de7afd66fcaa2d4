"""Reads the CSV in --participants, which lists many entries, in any form that a spreadsheet may save."""

import unicodedata
from pathlib import Path

from epic_bench.errors import InputError
from epic_bench.storage.spreadsheet import read_table

COLUMNS = ("participant_id", "input")
MAX_NAME_CHARACTERS = 200
MAX_ENTRIES = 1000


def read_participants(path: Path) -> dict[str, str]:
    """Reads the CSV, and returns each row's `input` by its `participant_id`.

    Raises `InputError` for too few or too many rows, an invalid or repeated name, or a control character. An
    `input` that is empty or does not exist is returned as it is, and later fails only its own entry.
    """
    rows = read_table(path, COLUMNS)
    if not 0 < len(rows) <= MAX_ENTRIES:
        raise InputError(f"{path.name} must list 1 to {MAX_ENTRIES} entries, but lists {len(rows)}.")
    first_lines: dict[str, int] = {}
    inputs: dict[str, str] = {}
    for line, row in rows:
        where = f"{path.name}, line {line}"
        # NFC, so that an accented name matches its earlier results. The path in `input` is not normalised.
        name = unicodedata.normalize("NFC", row["participant_id"])
        _check_name(name, where)
        _check_no_control_character(row["input"], "input", where)
        if name in first_lines:
            raise InputError(
                f"{where}: {name!r} is on line {first_lines[name]} too. Give each entry its own name."
            )
        first_lines[name] = line
        inputs[name] = row["input"]
    return inputs


def _check_name(name: str, where: str) -> None:
    """Raises `InputError` if the name is empty, is too long, or has a control character."""
    if not name:
        raise InputError(f"{where}: its participant_id is empty. Fill it in, or delete the row.")
    _check_no_control_character(name, "participant_id", where)
    if len(name) > MAX_NAME_CHARACTERS:
        raise InputError(f"{where}: its participant_id is longer than {MAX_NAME_CHARACTERS} characters.")


def _check_no_control_character(cell: str, column: str, where: str) -> None:
    """Raises `InputError` if the cell has a control character, such as a tab or a line break."""
    if any(unicodedata.category(character) == "Cc" for character in cell):
        raise InputError(
            f"{where}: its {column} holds a tab, a line break or another control character: "
            f"{cell[:80]!r}. Remove that."
        )
