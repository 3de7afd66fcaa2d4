"""The general parser: any spelling of a number, and a name for whatever else a line may hold."""

import re
from collections import defaultdict
from contextlib import suppress

import numpy as np

from epic_bench.array_types import Array
from epic_bench.vectors.chunk import is_level
from epic_bench.vectors.decimals import parse_decimals
from epic_bench.vectors.faults import Fault, FaultLog

MAX_LINE_BYTES = 1000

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
NOT_A_NUMBER = Fault("which is not a number", "Write one number per line.")
NOT_FINITE = Fault("a NaN or infinite value", "Give every position a finite number.")
SPACES = Fault("with spaces around the value", "Remove them.", is_error=False)
CELL = Fault("with quotes or a separator around the value", "Write the value alone.", is_error=False)
SPELLING = Fault("a number spelled another way", "Write it as '%.5f' does, as in 0.00001.", is_error=False)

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
_LONE_CELL = re.compile(rb"""(["']?)([^"',;]+)\1[,;]*""")


def name_fault(line: bytes) -> Fault:
    if len(line) > MAX_LINE_BYTES and b"\0" not in line:
        return TOO_LONG
    return next(
        (kind for kind, pattern in _PATTERNS.items() if re.fullmatch(pattern, line[:100])), NOT_A_NUMBER
    )


def looks_like_header(line: bytes) -> bool:
    is_unknown = _read_line(line)[1] in (NOT_A_NUMBER, COLUMNS, COMMENT)
    return is_unknown and bool(re.match(rb"""[\s,;"']*[A-Za-z#%]""", line))


def _read_line(line: bytes) -> tuple[float, Fault]:
    """A line's value, or 0, and what there is to say of it. The slow way, for one line in any form."""
    # As text, since copied numbers come with no-break spaces.
    trimmed = line.decode(errors="replace").strip().encode()
    if len(line) <= MAX_LINE_BYTES and b"_" not in line and (cell := _LONE_CELL.fullmatch(trimmed)):
        with suppress(ValueError):
            return float(cell[2]), CELL if cell[2] != trimmed else SPACES if trimmed != line else SPELLING
    return 0, name_fault(line)


def _has_short_lines(text: bytes) -> bool:
    """A line that is too long would fill one of these steps."""
    step = MAX_LINE_BYTES // 2
    is_end = np.frombuffer(text, np.uint8, len(text) // step * step) == ord("\n")
    return bool(is_end.reshape(-1, step).any(axis=1).all())


def _read_lines(text: bytes, wanted: Array) -> tuple[Array, dict[Fault, Array]]:
    # Picking lines out costs more than reading those between them, unless they are few.
    are_many = len(text) < 100 * len(wanted)
    if are_many and _has_short_lines(text) and (values := parse_decimals(text)) is not None:
        return values[wanted], {SPELLING: np.arange(len(wanted))}
    every = text.split(b"\n")[:-1]
    lines = every if len(wanted) == len(every) else [every[index] for index in wanted.tolist()]
    joined = b"".join(lines)
    # Python alone reads `1_0` as ten.
    if b"_" not in joined and max(map(len, lines)) <= MAX_LINE_BYTES:
        with suppress(ValueError):
            values = np.fromiter(map(float, lines), np.float64, len(lines))
            spaced = np.zeros(len(lines), bool)
            if joined.split(maxsplit=1) != [joined]:
                spaced[:] = [line.strip() != line for line in lines]
            return values, {SPACES: np.flatnonzero(spaced), SPELLING: np.flatnonzero(~spaced)}
    meanings = {line: _read_line(line) for line in set(lines)}
    values, indices = np.zeros(len(lines)), defaultdict(list)
    for index, line in enumerate(lines):
        values[index], fault = meanings[line]
        indices[fault].append(index)
    return values, {fault: np.array(at) for fault, at in indices.items()}


def parse_lines(text: bytes, wanted: Array, fault_log: FaultLog) -> tuple[Array, dict[Fault, Array]]:
    """The values of the `wanted` lines, which EPIC's upload would not take, and those with each fault.

    A line with an error has the value 0.
    """
    values, faults = _read_lines(text, wanted)
    finite = fault_log.is_allowed(values)
    # How a value is spelled matters only if it could be submitted.
    could_be_submitted = is_level(values)
    for fault, kept in ((SPACES, could_be_submitted), (SPELLING, could_be_submitted), (CELL, finite)):
        if fault in faults:
            faults[fault] = faults[fault][kept[faults[fault]]]
    values[~finite] = 0
    return values, faults | {NOT_FINITE: np.flatnonzero(~finite)}
