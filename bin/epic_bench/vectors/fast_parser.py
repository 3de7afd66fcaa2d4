"""The fast parser. A line that EPIC's upload accepts fits one 64-bit word, so NumPy reads many at once.

It takes `0` or `1`, then optionally a point and up to five digits, and leaves any other line alone. Each
function takes whole lines that end in a line feed, and gives levels: the values times 100,000.

The idea: a line XOR `0.00000\\n` leaves each digit's value in its byte, and 0 for the point and the line
feed. Any other character leaves a byte that is too large, which one test finds in all lines together.
Three multiplications then join the eight bytes into one number.
"""

from typing import NamedTuple

import numpy as np

from epic_bench.array_types import Array
from epic_bench.scoring.levels import TOP_LEVEL

NEWLINE = ord("\n")
NONE = np.empty(0, np.int64)

_WORD_BYTES = 8
_ZERO_LINE = np.uint64(int.from_bytes(b"0.00000\n", "little"))
# The most that each byte of a line may be after the XOR: the first digit, the point, five digits, the end.
_BYTE_LIMITS = (1, 0, 9, 9, 9, 9, 9, 0)
# Added to such a word, this sets the high bit of every byte that is past its limit.
_HEADROOM = np.uint64(int.from_bytes(bytes(0x7F - limit for limit in _BYTE_LIMITS), "little"))
_FIXED_BITS = np.uint64(0xFF0000000000FFFE)  # The line feed, the point, and all but a bit of the first digit.
_HIGH_BITS = np.uint64(0x8080808080808080)
# At index n, the mask that keeps a word's first n bytes.
_FIRST_BYTES = np.array([(1 << 8 * width) - 1 for width in range(_WORD_BYTES + 1)], np.uint64)
_ONE = 1_000_000  # What `1.00000` comes to when its point is read as a digit 0.

_COMMON_LINES = {b"0\n": 0, b"1\n": 1, b"0.0\n": 0, b"1.0\n": 1}
_SAMPLE_BYTES = 1024
# Skipping a common line pays only if runs of it fill this share of the text.
_LEAST_COMMON_SHARE = 0.6


def _decode(digits: Array) -> tuple[Array, Array]:
    """Levels, and the indices of malformed lines. It overwrites `digits`, the lines XOR `0.00000\\n`."""
    malformed = NONE
    if np.bitwise_or.reduce(digits) & _FIXED_BITS or digits.view(np.uint8).max() > 9:
        malformed = np.flatnonzero(((digits + _HEADROOM) | digits) & _HIGH_BITS)
        digits[malformed] = 0

    # With the line feed shifted out, each round joins neighbours: digits into pairs, fours and the number.
    digits <<= np.uint64(8)
    for lane_type, scale in (("<u2", 10), ("<u4", 100), ("<u8", 10_000)):
        lanes = digits.view(lane_type)
        half_lane_bits = 4 * lanes.itemsize
        # The upper half becomes `scale` times the lower half, which comes first in the text, plus itself.
        lanes *= (scale << half_lane_bits) | 1
        lanes >>= half_lane_bits

    levels = digits.view(np.int64)
    if levels.max(initial=0) >= _ONE:
        above_one = np.flatnonzero(levels > _ONE)
        malformed = np.union1d(malformed, above_one)
        np.minimum(levels, TOP_LEVEL, out=levels)
    return levels, malformed


def _may_be_fixed_width(text: bytes) -> bool:
    """Whether the text is whole words, and its first eight each end in a line feed."""
    last_bytes = text[_WORD_BYTES - 1 : 8 * _WORD_BYTES : _WORD_BYTES]
    return len(text) % _WORD_BYTES == 0 and last_bytes == b"\n" * len(last_bytes)


def parse_words(text: bytes) -> tuple[Array, Array]:
    """A level for each line, and the indices of the lines that this parser cannot read."""
    if _may_be_fixed_width(text):
        levels, malformed = _decode(np.frombuffer(text, "<u8") ^ _ZERO_LINE)
        if not len(malformed):
            return levels, malformed

    ends = np.flatnonzero(np.frombuffer(text, np.uint8) == NEWLINE)
    starts = np.empty_like(ends)
    starts[0] = 0
    np.add(ends[:-1], 1, out=starts[1:])
    widths = np.subtract(ends, starts, out=ends)

    word_at_each_byte = np.ndarray(len(text), "<u8", text + bytes(_WORD_BYTES), strides=(1,))
    digits = word_at_each_byte[starts]
    digits ^= _ZERO_LINE
    # What follows a short line counts as zeros. A longer one is malformed: its word has no line feed.
    digits &= _FIRST_BYTES.take(widths, mode="clip")
    if widths.min() == 0:
        digits[widths == 0] = _HIGH_BITS  # An empty line is malformed too.
    return _decode(digits)


def parse_bits(text: bytes) -> Array | None:
    """The levels if the lines are a mix of `0` and `1`, or of `0.0` and `1.0`, as a mask's are. Else None."""
    zero_line = b"0\n" if text[1:2] == b"\n" else b"0.0\n"
    width = len(zero_line)
    if len(text) % width or text[:width] not in _COMMON_LINES:
        return None
    bits = np.frombuffer(text, f"<u{width}") ^ int.from_bytes(zero_line, "little")
    is_mix = bits.max() == 1 and not bits.all()
    return np.multiply(bits, TOP_LEVEL, dtype=np.int32) if is_mix else None


class MostlyCommon(NamedTuple):
    """Text of `size` lines, which have the `common_value` of 0 or 1, but for those at `other_indices`."""

    size: int
    common_value: int
    other_indices: Array
    other_lines: bytes


def _common_line(text: bytes) -> bytes | None:
    """The spelling of 0 or 1 whose runs fill most of the text's start, if there is one."""
    sample = text[:_SAMPLE_BYTES]
    common = max(_COMMON_LINES, key=lambda line: sample.count(b"\n" + line + line))
    bytes_in_runs = sample.count(common + common) * 2 * len(common)
    return common if bytes_in_runs >= _LEAST_COMMON_SHARE * len(sample) else None


def split_common(text: bytes) -> MostlyCommon | None:
    """Sets the other lines apart if most are `0`, or most are `1`, so that only they need be parsed."""
    common = _common_line(text)
    if common is None:
        return None
    width = len(common)
    if text == common * (len(text) // width):
        return MostlyCommon(len(text) // width, _COMMON_LINES[common], NONE, b"")

    # Index i of `is_line_start` and `is_common` stands for the line that would start at byte i.
    padded = np.frombuffer(b"\n" + text + bytes(width), np.uint8)
    is_line_start = padded[: len(text) + 1] == NEWLINE
    is_common = is_line_start.copy()
    for index, byte in enumerate(common, 1):
        is_common &= padded[index : index + len(is_line_start)] == byte
    other_starts = np.flatnonzero(is_line_start ^ is_common)[:-1]
    # Without the starts that follow a common line, there remain the text's own and the other lines' ends.
    is_line_start[width:] ^= is_common[:-width]
    other_widths = np.flatnonzero(is_line_start)[1:] - other_starts

    other_bytes_before = np.cumsum(other_widths) - other_widths
    common_bytes_before = other_starts - other_bytes_before
    places = np.repeat(common_bytes_before, other_widths) + np.arange(other_widths.sum())
    other_lines = padded[1:][places].tobytes()
    other_indices = common_bytes_before // width + np.arange(len(other_starts))
    size = (len(text) - len(other_lines)) // width + len(other_starts)
    return MostlyCommon(size, _COMMON_LINES[common], other_indices, other_lines)
