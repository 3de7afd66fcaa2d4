"""The CSV of many entries, as a spreadsheet may save it."""

import csv
import io
import unicodedata
from pathlib import Path

from epic_bench.errors import InputError
from epic_bench.oeb.names import folder_names
from epic_bench.profiles.streams import open_text

COLUMNS = ("participant_id", "input")
MAX_NAME_CHARACTERS = 200
MAX_ENTRIES = 1000
MAX_CHARACTERS = 10_000_000


def _rows_under_header(text: str, name: str) -> list[tuple[int, list[str]]]:
    """The separator is the one that gives the header, and rows above the header are titles."""
    for separator in ",;\t":
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
        for index, (_, row) in enumerate(rows):
            header = ["_".join(cell.lower().replace("-", " ").split()) for cell in row]
            if all(header.count(column) == 1 for column in COLUMNS):
                entries = []
                for line, cells in rows[index + 1 :]:
                    if any(cells[len(header) :]):
                        raise InputError(
                            f"{name}, line {line}: it has more cells than the header. "
                            f"Put a name or path that holds {separator!r} in double quotes."
                        )
                    cells += [""] * len(header)
                    if any(cells) and cells[: len(row)] != row:
                        entries.append((line, [cells[header.index(column)] for column in COLUMNS]))
                return entries
    raise InputError(f"{name}: no row names the columns {' and '.join(COLUMNS)}, once each. Add that header.")


def read_participants(path: Path) -> list[dict[str, str]]:
    """Each entry's name, input, and a key that is safe in paths. A bad input fails its own entry, later."""
    with open_text(path) as file:
        text = file.read(MAX_CHARACTERS + 1)
    try:
        rows = _rows_under_header(text[:MAX_CHARACTERS], path.name)
    except csv.Error as fault:
        raise InputError(f"{path.name}: this is not CSV ({fault}).") from fault
    if len(text) > MAX_CHARACTERS or not 0 < len(rows) <= MAX_ENTRIES:
        raise InputError(
            f"{path.name} must list 1 to {MAX_ENTRIES} entries, in under {MAX_CHARACTERS} characters."
        )
    lines: dict[str, int] = {}
    for line, (name, sent) in rows:
        where = f"{path.name}, line {line}"
        if not 0 < len(name) <= MAX_NAME_CHARACTERS or any(
            unicodedata.category(c) == "Cc" for c in name + sent
        ):
            raise InputError(
                f"{where}: a participant_id has 1 to {MAX_NAME_CHARACTERS} characters, and no cell holds a "
                f"tab or a line break, but the row is {name[:80]!r}, {sent[:80]!r}. Is a quote left open?"
            )
        if lines.setdefault(name, line) != line:
            raise InputError(f"{where}: {name!r} is on line {lines[name]} too. Give each entry its own name.")
    keys = folder_names(lines)
    return [{"participant_id": name, "input": sent, "key": keys[name]} for _, (name, sent) in rows]
