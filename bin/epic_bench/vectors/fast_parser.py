"""The fast parser. A line that EPIC's upload accepts fits one 64-bit word, so NumPy reads many at once.

It reads `0` or `1`, then optionally a point and up to five digits, and leaves any other line to the general
parser. Its input is whole lines that end in a line feed, and its output is levels: the values times 100,000.

The idea: a line XOR `0.00000\\n` leaves each digit's value in its byte, and 0 for the point and the line
feed. Any other character leaves a byte that is too large, which one test finds in all lines together.
Three multiplications then join the eight bytes into one number.
"""

from typing import NamedTuple

import numpy as np

from epic_bench.array_types import Array
from epic_bench.scoring.levels import TOP_LEVEL

NEWLINE = ord("\n")
EMPTY = np.empty(0, np.int64)  # An empty array of indices or levels.

_WORD_BYTES = 8
_ZERO_LINE = np.uint64(int.from_bytes(b"0.00000\n", "little"))
# The most that each byte of a line may be after the XOR: the first digit, the point, five digits, the end.
_BYTE_LIMITS = (1, 0, 9, 9, 9, 9, 9, 0)
# Added to such a word, this sets the high bit of every byte that is past its limit.
_HEADROOM = np.uint64(int.from_bytes(bytes(0x7F - limit for limit in _BYTE_LIMITS), "little"))
# The bits that are 0 in every valid word: the line feed's, the point's, and the first digit's upper seven.
_FIXED_BITS = np.uint64(0xFF0000000000FFFE)
_HIGH_BITS = np.uint64(0x8080808080808080)
# At index n, the mask that keeps a word's first n bytes.
_FIRST_BYTES = np.array([(1 << 8 * width) - 1 for width in range(_WORD_BYTES + 1)], np.uint64)
_ONE = 1_000_000  # What `1.00000` comes to when its point is read as a digit 0.

# The lines that fill most of a mask or of a sparse file, with their values.
_COMMON_LINES = {b"0\n": 0, b"1\n": 1, b"0.0\n": 0, b"1.0\n": 1}
_SAMPLE_BYTES = 1024
# Skipping a common line pays only if runs of it fill this share of the text.
_LEAST_COMMON_SHARE = 0.6


def _decode(digits: Array) -> tuple[Array, Array]:
    """The level of each line, and the indices of the lines that are malformed or above 1.

    `digits` has a 64-bit word for each line: the line XOR the line `0.00000`. It is overwritten. The level of
    a malformed line means nothing.
    """
    malformed = EMPTY
    # A quick test of all lines together. Only if it fails are the malformed lines looked for.
    if np.bitwise_or.reduce(digits) & _FIXED_BITS or digits.view(np.uint8).max() > 9:
        malformed = np.flatnonzero(((digits + _HEADROOM) | digits) & _HIGH_BITS)
        digits[malformed] = 0

    # The shift drops the line feed, and leaves eight decimal digits, with the point as a 0. Each round then
    # joins neighbours: single digits into pairs, pairs into fours, and fours into the whole number.
    digits <<= np.uint64(8)
    for lane_type, scale in (("<u2", 10), ("<u4", 100), ("<u8", 10_000)):
        lanes = digits.view(lane_type)
        half_lane_bits = 4 * lanes.itemsize
        # A lane's lower half comes first in the text. The product's upper half is `scale` times the lower
        # half plus the upper half, and the shift keeps just that: 1 and 2 become 12.
        lanes *= (scale << half_lane_bits) | 1
        lanes >>= half_lane_bits

    levels = digits.view(np.int64)
    # The point was read as a digit, so `1.00000` came to `_ONE`. The minimum makes that the top level.
    if levels.max(initial=0) >= _ONE:
        above_one = np.flatnonzero(levels > _ONE)
        malformed = np.union1d(malformed, above_one)
        np.minimum(levels, TOP_LEVEL, out=levels)
    return levels, malformed


def _may_be_fixed_width(text: bytes) -> bool:
    """Whether all lines may be eight bytes long, going by the text's length and its first eight lines."""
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

    # With a stride of one byte, item i is the eight bytes from byte i on. So indexing by `starts` fetches the
    # first eight bytes of every line.
    word_at_each_byte = np.ndarray(len(text), "<u8", text + bytes(_WORD_BYTES), strides=(1,))
    digits = word_at_each_byte[starts]
    digits ^= _ZERO_LINE
    # The bytes past a short line's end count as zero digits. A line that is too long has no line feed in its
    # word, and so is malformed.
    digits &= _FIRST_BYTES.take(widths, mode="clip")
    if widths.min() == 0:
        digits[widths == 0] = _HIGH_BITS  # An empty line is malformed too.
    return _decode(digits)


def parse_bits(text: bytes) -> Array | None:
    """The levels if the lines are a mix of `0` and `1`, or of `0.0` and `1.0`, as in a mask.

    None for any other text, and also if all lines are the same.
    """
    zero_line = b"0\n" if text[1:2] == b"\n" else b"0.0\n"
    width = len(zero_line)
    if len(text) % width or text[:width] not in _COMMON_LINES:
        return None
    # Each line as one integer. The XOR leaves 0 for a line of zero, 1 for a line of one, and more for any
    # other.
    bits = np.frombuffer(text, f"<u{width}") ^ int.from_bytes(zero_line, "little")
    is_mix = bits.max() == 1 and not bits.all()
    return np.multiply(bits, TOP_LEVEL, dtype=np.int32) if is_mix else None


class MostlyCommon(NamedTuple):
    """A text of `size` lines, most of which have the `common_value`, 0 or 1.

    The remaining lines are at `other_indices`, and `other_lines` is their joined text.
    """

    size: int
    common_value: int
    other_indices: Array
    other_lines: bytes


def _common_line(text: bytes) -> bytes | None:
    """The one of `_COMMON_LINES` whose repeats fill most of the text's first kilobyte, or None."""
    sample = text[:_SAMPLE_BYTES]
    common = max(_COMMON_LINES, key=lambda line: sample.count(b"\n" + line + line))
    bytes_in_runs = sample.count(common + common) * 2 * len(common)
    return common if bytes_in_runs >= _LEAST_COMMON_SHARE * len(sample) else None


def split_common(text: bytes) -> MostlyCommon | None:
    """Separates the other lines from a text whose lines are mostly 0, or mostly 1. None if they are not.

    Only the other lines then need to be parsed.
    """
    common = _common_line(text)
    if common is None:
        return None
    width = len(common)
    if text == common * (len(text) // width):
        return MostlyCommon(len(text) // width, _COMMON_LINES[common], EMPTY, b"")

    # Index i of `is_line_start` and `is_common` stands for the line that would start at byte i.
    padded = np.frombuffer(b"\n" + text + bytes(width), np.uint8)
    is_line_start = padded[: len(text) + 1] == NEWLINE
    is_common = is_line_start.copy()
    for index, byte in enumerate(common, 1):
        is_common &= padded[index : index + len(is_line_start)] == byte
    # The last start is the end of the text, and no line.
    other_starts = np.flatnonzero(is_line_start ^ is_common)[:-1]
    # Clear each start that follows a common line. What remains is byte 0, and the end of each other line.
    is_line_start[width:] ^= is_common[:-width]
    other_widths = np.flatnonzero(is_line_start)[1:] - other_starts

    other_bytes_before = np.cumsum(other_widths) - other_widths
    common_bytes_before = other_starts - other_bytes_before
    # Byte i of `other_lines` is at i in the text, plus the bytes of the common lines before it.
    places = np.repeat(common_bytes_before, other_widths) + np.arange(other_widths.sum())
    other_lines = padded[1:][places].tobytes()
    other_indices = common_bytes_before // width + np.arange(len(other_starts))
    size = (len(text) - len(other_lines)) // width + len(other_starts)
    return MostlyCommon(size, _COMMON_LINES[common], other_indices, other_lines)
