"""Rows of BED3, bedGraph, BED6 and CTSS files, as people save them."""

from collections.abc import Callable, Iterator
from pathlib import Path

from epic_bench.errors import InputError
from epic_bench.profiles.streams import open_text

# Line number, contig, 0-based start, end, strand ("." if the file names none), value.
Row = tuple[int, str, int, int, str, float]
Layout = Callable[[int, list[str]], Row]

MAX_LINE_CHARACTERS = 10_000
MAX_POSITION = 2**40
MAX_TITLE_LINES = 5
_SEPARATORS = (None, "\t", ";", ",")
_STRANDS = {"+": "+", "-": "-", ".": "."}


def _number(field: str) -> float:
    if "_" in field:
        raise ValueError(field)
    return float(field)


def _bed6(line: int, fields: list[str]) -> Row:
    return line, fields[0], int(fields[1]), int(fields[2]), _STRANDS[fields[5].strip()], _number(fields[4])


def _bedgraph(line: int, fields: list[str]) -> Row:
    contig, start, end, value = fields
    return line, contig, int(start), int(end), ".", _number(value)


def _ctss(line: int, fields: list[str]) -> Row:
    contig, position, strand, value = fields
    return line, contig, int(position) - 1, int(position), _STRANDS[strand.strip()], _number(value)


def _bed3(line: int, fields: list[str]) -> Row:
    return line, fields[0], int(fields[1]), int(fields[2]), ".", 1.0


TRACK_LAYOUTS: dict[str, Layout] = {
    "bedGraph (contig, start, end, value)": _bedgraph,
    "BED6 (contig, start, end, name, value, strand)": _bed6,
    "CTSS (contig, 1-based position, strand, value)": _ctss,
}
INTERVAL_LAYOUTS: dict[str, Layout] = {"BED (contig, start, end)": _bed3}


def _data_lines(path: Path) -> Iterator[tuple[int, str]]:
    with open_text(path) as text:
        for number, line in enumerate(iter(lambda: text.readline(MAX_LINE_CHARACTERS + 1), ""), 1):
            if len(line) > MAX_LINE_CHARACTERS:
                raise InputError(f"{path}, line {number}: it is over {MAX_LINE_CHARACTERS} characters long.")
            line = line.replace('"', "").strip().rstrip(" \t,;")
            if line and not line.lower().startswith(("#", "track ", "track\t", "browser ")):
                yield number, line


def _recognise(line: str, layouts: dict[str, Layout]) -> tuple[str, str | None] | None:
    for separator in _SEPARATORS:
        for name, layout in layouts.items():
            try:
                layout(0, line.split(separator))
            except (ValueError, LookupError):
                continue
            return name, separator
    return None


def _is_title(line: str) -> bool:
    """Data has a position in its second field; a title or the names of the columns have none."""
    fields = line.replace(",", " ").replace(";", " ").split()
    return len(fields) < 3 or not any(map(str.isdigit, fields[1][:1] + fields[1][-1:]))


def read_rows(path: Path, layouts: dict[str, Layout]) -> Iterator[Row]:
    """The first row of data decides the layout and the separator."""
    form, titles = None, []
    for number, line in _data_lines(path):
        if form is None and (form := _recognise(line, layouts)) is None:
            titles.append((number, line))
            if _is_title(line) and len(titles) <= MAX_TITLE_LINES:
                continue
            break
        name, separator = form
        try:
            row = layouts[name](number, line.split(separator))
        except (ValueError, LookupError):
            raise _misfit(path, number, line, name) from None
        if not 0 <= row[2] < row[3] <= MAX_POSITION:
            raise InputError(
                f"{path}, line {number}: found {line[:80]!r}, which covers no base of a contig. "
                "BED rows are 0-based with the end left out, and CTSS positions start at 1."
            )
        yield (row[0], row[1].strip(), *row[2:])
    if form is None and titles:
        raise _misfit(path, *titles[-1], " or ".join(layouts))


def _misfit(path: Path, number: int, line: str, expected: str) -> InputError:
    return InputError(
        f"{path}, line {number}: found {line[:80]!r}, which is not {expected}. "
        "Write plain numbers: no thousands separator, no decimal comma, no exponent in a position."
    )
