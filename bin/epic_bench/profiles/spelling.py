"""The general parser: any spelling of a number, and a name for whatever else a line may hold."""

import re
from collections import defaultdict
from contextlib import suppress

import numpy as np

from epic_bench.profiles.chunk import Array, is_level
from epic_bench.profiles.findings import Fault

MAX_LINE_BYTES = 1000

TOO_LONG = Fault(f"a line longer than the limit of {MAX_LINE_BYTES} bytes", "Write one value per line.")
BLANK = Fault("a blank line, which would move every later value", "Remove it, or write the missing value.")
HEADER = Fault("a header or title line", "Remove it: the file holds values only.")
DECIMAL_COMMA = Fault("a decimal comma", "Write a decimal point, as in 0.5, and one value per line.")
BOOLEAN = Fault("a True/False value", "Write 1 and 0.")
COLUMNS = Fault("more than one column", "Write the value alone, with no index, position or separator.")
QUOTED = Fault("a value in quotes", "Write it without them.")
BINARY = Fault(
    "binary data or UTF-16, not plain text",
    "Save it as ASCII or UTF-8 text. `epic-bench convert` turns an array into a submission.",
)
NOT_A_NUMBER = Fault("which is not a number", "Write one number per line.")
NOT_FINITE = Fault("a NaN or infinite value", "Give every position a finite number.")
SPACES = Fault("with spaces around the value", "Remove them.", is_error=False)
SPELLING = Fault("a number spelled another way", "Write it as '%.5f' does, as in 0.00001.", is_error=False)

_PATTERNS = {
    BLANK: rb"\s*",
    BINARY: rb"(?s).*[\x00-\x08\xfe\xff].*",
    DECIMAL_COMMA: rb'(?i)\s*"?[-+]?\d+,\d+(e[-+]?\d+)?"?\s*',
    BOOLEAN: rb'(?i)\s*"?(true|false)"?\s*',
    QUOTED: rb"""\s*["'][-+.\deE]+["']\s*""",
    NOT_FINITE: rb"(?i)\s*(na|#?n/a|null|none)\s*",
    COLUMNS: rb".*[\d.]\s*[,;].*|.*\S[\s,;]+[-+.]?\d.*",
}
UNREADABLE = (*_PATTERNS, TOO_LONG, NOT_A_NUMBER)


def name_fault(line: bytes) -> Fault:
    if len(line) > MAX_LINE_BYTES and b"\0" not in line:
        return TOO_LONG
    return next(
        (kind for kind, pattern in _PATTERNS.items() if re.fullmatch(pattern, line[:100])), NOT_A_NUMBER
    )


def looks_like_header(line: bytes) -> bool:
    return name_fault(line) in (NOT_A_NUMBER, COLUMNS) and bool(re.match(rb"""[\s,;"']*[A-Za-z#%]""", line))


def _trimmed(line: bytes) -> bytes:
    """Without spaces of any kind, such as the no-break ones of copied text."""
    return line.strip() if line.isascii() else line.decode(errors="replace").strip().encode()


def _floats(lines: list[bytes]) -> Array:
    # Python alone reads `1_0` as ten.
    if max(map(len, lines)) > MAX_LINE_BYTES or b"_" in b"".join(lines):
        raise ValueError
    return np.fromiter(map(float, lines), np.float64, len(lines))


def _float_or_fault(line: bytes) -> float | Fault:
    with suppress(ValueError):
        return float(_floats([_trimmed(line) if len(line) <= MAX_LINE_BYTES else line])[0])
    return name_fault(line)


def parse_lines(lines: list[bytes]) -> tuple[Array, dict[Fault, Array]]:
    """The values of lines that EPIC's upload would not take, and the indices that each fault applies to.

    A line with an error has the value 0.
    """
    unreadable = defaultdict(list)
    try:
        values = _floats(lines)
    except ValueError:
        values = np.zeros(len(lines))
        meanings = {line: _float_or_fault(line) for line in set(lines)}
        for index, line in enumerate(lines):
            if isinstance(meaning := meanings[line], Fault):
                unreadable[meaning].append(index)
            else:
                values[index] = meaning
    unreadable[NOT_FINITE] = sorted(unreadable[NOT_FINITE] + np.flatnonzero(~np.isfinite(values)).tolist())
    faults = {fault: np.array(indices, np.int64) for fault, indices in unreadable.items()}

    errors = np.concatenate(list(faults.values()))
    values[errors] = 0
    respelled = is_level(values)
    respelled[errors] = False
    spaced = np.zeros(len(lines), bool)
    if respelled.any():
        spaced = np.array([_trimmed(line) != line for line in lines])
    return values, faults | {
        SPACES: np.flatnonzero(respelled & spaced),
        SPELLING: np.flatnonzero(respelled & ~spaced),
    }
