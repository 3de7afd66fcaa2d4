"""The general parser, for the lines that the fast parser leaves.

It reads a number however it is written, and finds the `Fault` that describes each line.
"""

import re
from collections import defaultdict

import numpy as np

from epic_bench.array_types import Array
from epic_bench.vectors.chunk import is_level
from epic_bench.vectors.decimals import parse_decimals
from epic_bench.vectors.faults import Fault, FaultLog

MAX_LINE_BYTES = 1000

# The values of some lines, and for each fault, the indices into those values of the lines that have it.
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

# The faults of a line that is not a number. The first pattern that matches the line decides.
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
    """A line's value and its fault. A line that is not a number has the value 0.

    A number always gets a fault too: `CELL` with quotes or separators, `SPACES` with spaces, and otherwise
    `SPELLING`.
    """
    # Stripped as text and not as bytes, since pasted numbers come with no-break spaces.
    trimmed = line.decode(errors="replace").strip().encode()
    # Python's `float` would read `1_0` as ten, so a line with an underscore is never given to it.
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


def _has_only_short_lines(text: bytes) -> bool:
    """A quick test that no line is longer than `MAX_LINE_BYTES`. It may also fail for a shorter line.

    The text is cut into stretches of half that limit. A line past the limit would cover a whole stretch, so
    it is enough that every stretch has a line feed.
    """
    stretch = MAX_LINE_BYTES // 2
    whole_stretches = len(text) // stretch
    is_line_end = np.frombuffer(text, np.uint8, whole_stretches * stretch) == ord("\n")
    return bool(is_line_end.reshape(-1, stretch).any(axis=1).all())


def _read_floats(lines: list[bytes]) -> ValuesAndFaults | None:
    """The lines' values by Python's `float`, with the fault `SPACES` or `SPELLING` for each line.

    None if any line is not a number, is too long, or has an underscore, which `float` would accept.
    """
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
    """The values and faults of lines in any form. It is slow, but parses each distinct line only once."""
    meanings = {line: _read_line(line) for line in set(lines)}
    values = np.zeros(len(lines))
    indices_by_fault = defaultdict(list)
    for index, line in enumerate(lines):
        value, fault = meanings[line]
        values[index] = value
        indices_by_fault[fault].append(index)
    return values, {fault: np.array(indices) for fault, indices in indices_by_fault.items()}


def _read_lines(text: bytes, wanted: Array) -> ValuesAndFaults:
    """The values and faults of the lines of `text` at the indices `wanted`.

    It uses the first of three parsers that can read all those lines: orjson, Python's `float`, or
    `_read_line`.
    """
    # With more than one wanted line in 100 bytes, parsing every line is quicker than picking those out.
    are_many = len(text) < 100 * len(wanted)
    if are_many and _has_only_short_lines(text):
        values = parse_decimals(text)
        if values is not None:
            return values[wanted], {SPELLING: np.arange(len(wanted))}
    lines = text.split(b"\n")[:-1]
    if len(wanted) < len(lines):
        lines = [lines[index] for index in wanted.tolist()]
    return _read_floats(lines) or _read_one_by_one(lines)


def parse_lines(text: bytes, wanted: Array, fault_log: FaultLog) -> ValuesAndFaults:
    """The values and faults of the lines of `text` at the indices `wanted`, which the fast parser left.

    The faults' indices count within `wanted`. A line with an error has the value 0. Nothing is logged here:
    `fault_log` only says whether minus infinity is allowed.
    """
    values, faults = _read_lines(text, wanted)
    is_finite = fault_log.is_allowed(values)
    # A warning about spaces or spelling is kept only for a value that a submission may hold, and one about
    # quotes or separators only for a finite value.
    could_be_submitted = is_level(values)
    where_it_matters = {SPACES: could_be_submitted, SPELLING: could_be_submitted, CELL: is_finite}
    for fault, matters in where_it_matters.items():
        if fault in faults:
            indices = faults[fault]
            faults[fault] = indices[matters[indices]]
    faults[NOT_FINITE] = np.flatnonzero(~is_finite)
    values[~is_finite] = 0
    return values, faults
