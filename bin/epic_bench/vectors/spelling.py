"""The general parser: any spelling of a number, and a name for whatever else a line may hold."""

import re
from collections import defaultdict

import numpy as np

from epic_bench.array_types import Array
from epic_bench.vectors.chunk import is_level
from epic_bench.vectors.decimals import parse_decimals
from epic_bench.vectors.faults import Fault, FaultLog

MAX_LINE_BYTES = 1000

# The values of some lines, and for each fault the indices of those among them that have it.
ValuesAndFaults = tuple[Array, dict[Fault, Array]]

TOO_LONG = Fault(f"a line longer than the limit of {MAX_LINE_BYTES} bytes", "Write one value per line.")
BLANK = Fault("a blank line, which would move every later value", "Remove it, or write the missing value.")
HEADER = Fault("a header or title line", "Remove it: the file holds values only.")
DECIMAL_COMMA = Fault(
    "a decimal comma", "Write one value per line, with a decimal point and no thousands separator."
)
BOOLEAN = Fault("a True/False value", "Write 1 and 0.")
COLUMNS = Fault(
    "more than one column",
    "Write the value alone, with no index or position. `epic-bench convert` reads BED and bedGraph tracks "
    "that are given as --plus and --minus, or as --both.",
    python_remedy="Write the value alone, with no index or position. `convert` reads BED and bedGraph tracks "
    "that are given as `TrackFiles`.",
)
COMMENT = Fault("a comment line", "Remove it: the file holds values only.")
MISSING = Fault("a missing value", "Give every position a finite number.")
BINARY = Fault(
    "binary data or UTF-16, not plain text",
    "Save it as UTF-8 text, packed with gzip alone. `convert` turns an array into a submission, "
    "from .npy, .npz or raw binary that is not gzipped.",
)
WEB_PAGE = Fault(
    "it is a web page",
    "A download link often gives such a page in place of the file. Download the file itself, and send that.",
)
NOT_A_NUMBER = Fault("which is not a number", "Write one number per line.")
NOT_FINITE = Fault("a NaN or infinite value", "Give every position a finite number.")
SPACES = Fault("with spaces around the value", "Remove them.", is_error=False)
CELL = Fault("with quotes or a separator around the value", "Write the value alone.", is_error=False)
SPELLING = Fault("a number spelled another way", "Write it as '%.5f' does, as in 0.00001.", is_error=False)

# What a line that is no number holds instead. The first pattern that fits names it.
_PATTERNS = {
    BLANK: rb"[\s,;]*",
    BINARY: rb"(?s).*[\x00-\x08\xfe\xff].*",
    DECIMAL_COMMA: rb'(?i)\s*"?[-+]?\d+,\d+(e[-+]?\d+)?"?\s*',
    BOOLEAN: rb'(?i)\s*"?(true|false)"?\s*',
    MISSING: rb'(?i)\s*(""|\.|<?na>?|#?n/a|null|none|#[\w/]+[!?])\s*',
    COMMENT: rb"\s*#.*",
    COLUMNS: rb".*[\d.]\s*[,;].*|.*\S[\s,;]+[-+.]?\d.*",
}
UNREADABLE = (*_PATTERNS, TOO_LONG, NOT_A_NUMBER)
_MATCHED_BYTES = 100
# One cell of a table: perhaps in quotes, and perhaps with empty cells after it.
_LONE_CELL = re.compile(rb"""(["']?)(?P<value>[^"',;]+)\1[,;]*""")


def name_fault(line: bytes) -> Fault:
    """What is wrong with a line that is not a number."""
    if len(line) > MAX_LINE_BYTES and b"\0" not in line:
        return TOO_LONG
    for fault, pattern in _PATTERNS.items():
        if re.fullmatch(pattern, line[:_MATCHED_BYTES]):
            return fault
    return NOT_A_NUMBER


def is_web_page(first_bytes: bytes) -> bool:
    """Whether a file that begins with these bytes is HTML."""
    return bool(re.match(rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype\s+html|html|head)\b", first_bytes))


def looks_like_header(line: bytes) -> bool:
    """Whether a file's first line is words or a comment, and neither a number nor a known missing value."""
    _, fault = _read_line(line)
    starts_with_a_word = bool(re.match(rb"""[\s,;"']*[A-Za-z#%]""", line))
    return starts_with_a_word and fault in (NOT_A_NUMBER, COLUMNS, COMMENT)


def _read_line(line: bytes) -> tuple[float, Fault]:
    """A line's value, or 0 if it has none, and how it differs from what EPIC's upload takes."""
    # As text, since copied numbers come with no-break spaces.
    trimmed = line.decode(errors="replace").strip().encode()
    # Python alone reads `1_0` as ten.
    could_be_number = len(line) <= MAX_LINE_BYTES and b"_" not in line
    cell = _LONE_CELL.fullmatch(trimmed) if could_be_number else None
    if cell is None:
        return 0, name_fault(line)
    try:
        value = float(cell["value"])
    except ValueError:
        return 0, name_fault(line)
    if cell["value"] != trimmed:
        return value, CELL
    if trimmed != line:
        return value, SPACES
    return value, SPELLING


def _has_short_lines(text: bytes) -> bool:
    """Whether no line can be past the limit: one that was would fill a stretch of half the limit."""
    stretch = MAX_LINE_BYTES // 2
    whole_stretches = len(text) // stretch
    is_line_end = np.frombuffer(text, np.uint8, whole_stretches * stretch) == ord("\n")
    return bool(is_line_end.reshape(-1, stretch).any(axis=1).all())


def _read_floats(lines: list[bytes]) -> ValuesAndFaults | None:
    """The lines' values if Python's `float` rightly takes them all, and otherwise None."""
    joined = b"".join(lines)
    if b"_" in joined or max(map(len, lines)) > MAX_LINE_BYTES:
        return None
    try:
        values = np.fromiter(map(float, lines), np.float64, len(lines))
    except ValueError:
        return None
    is_spaced = np.zeros(len(lines), bool)
    any_has_spaces = joined.split(maxsplit=1) != [joined]
    if any_has_spaces:
        is_spaced[:] = [line.strip() != line for line in lines]
    return values, {SPACES: np.flatnonzero(is_spaced), SPELLING: np.flatnonzero(~is_spaced)}


def _read_one_by_one(lines: list[bytes]) -> ValuesAndFaults:
    """The slow way, for lines in any form. Each distinct line is looked at once."""
    meanings = {line: _read_line(line) for line in set(lines)}
    values = np.zeros(len(lines))
    indices_by_fault = defaultdict(list)
    for index, line in enumerate(lines):
        value, fault = meanings[line]
        values[index] = value
        indices_by_fault[fault].append(index)
    return values, {fault: np.array(indices) for fault, indices in indices_by_fault.items()}


def _read_lines(text: bytes, wanted: Array) -> ValuesAndFaults:
    """The `wanted` lines of the text, read in the quickest of three ways that can take them all."""
    # Picking lines out costs more than reading those between them, unless they are few.
    are_many = len(text) < 100 * len(wanted)
    if are_many and _has_short_lines(text):
        values = parse_decimals(text)
        if values is not None:
            return values[wanted], {SPELLING: np.arange(len(wanted))}
    lines = text.split(b"\n")[:-1]
    if len(wanted) < len(lines):
        lines = [lines[index] for index in wanted.tolist()]
    return _read_floats(lines) or _read_one_by_one(lines)


def parse_lines(text: bytes, wanted: Array, fault_log: FaultLog) -> ValuesAndFaults:
    """The values of the `wanted` lines, which EPIC's upload would not take, and those with each fault.

    A line with an error has the value 0.
    """
    values, faults = _read_lines(text, wanted)
    is_finite = fault_log.is_allowed(values)
    # How a value is spelled matters only if it could be submitted.
    could_be_submitted = is_level(values)
    where_it_matters = {SPACES: could_be_submitted, SPELLING: could_be_submitted, CELL: is_finite}
    for fault, matters in where_it_matters.items():
        if fault in faults:
            indices = faults[fault]
            faults[fault] = indices[matters[indices]]
    faults[NOT_FINITE] = np.flatnonzero(~is_finite)
    values[~is_finite] = 0
    return values, faults
