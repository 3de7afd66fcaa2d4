"""The fast parser. A line that EPIC's upload accepts fits one 64-bit word, so NumPy reads many at once.

It takes `0` or `1`, then optionally a point and up to five digits, and leaves any other line alone.
Each function takes whole lines that end in a line feed.
"""

import numpy as np

from epic_bench.array_types import Array
from epic_bench.scoring.levels import TOP_LEVEL

NEWLINE = ord("\n")
NONE = np.empty(0, np.int64)

_ZERO_LINE = np.uint64(int.from_bytes(b"0.00000\n", "little"))
# Added to a line XOR the zero line, this sets the high bit of every byte that is past its limit.
_HEADROOM = np.uint64(int.from_bytes(bytes(0x7F - limit for limit in (1, 0, 9, 9, 9, 9, 9, 0)), "little"))
_FIXED_BITS = np.uint64(0xFF0000000000FFFE)  # The line feed, the point, and all but a bit of the first digit.
_HIGH_BITS = np.uint64(0x8080808080808080)
_FIRST_BYTES = np.array([(1 << 8 * width) - 1 for width in range(9)], np.uint64)
_ONE = 1_000_000  # What `1.00000` comes to when its point is read as a digit 0.
_COMMON_LINES = {b"0\n": 0, b"1\n": 1, b"0.0\n": 0, b"1.0\n": 1}
_SAMPLE_BYTES = 1024


def _decode(digits: Array) -> tuple[Array, Array]:
    """Levels, and the indices of malformed lines. It overwrites `digits`, the lines XOR the zero line."""
    odd = NONE
    if np.bitwise_or.reduce(digits) & _FIXED_BITS or digits.view(np.uint8).max() > 9:
        odd = np.flatnonzero(((digits + _HEADROOM) | digits) & _HIGH_BITS)
        digits[odd] = 0
    # With the line feed shifted out, each round joins neighbours: digits into pairs, fours and the number.
    digits <<= np.uint64(8)
    for lanes, scale in ((digits.view("<u2"), 10), (digits.view("<u4"), 100), (digits, 10_000)):
        half = 4 * lanes.itemsize
        lanes *= scale << half | 1
        lanes >>= half
    levels = digits.view(np.int64)
    if levels.max(initial=0) >= _ONE:
        odd = np.union1d(odd, np.flatnonzero(levels > _ONE))
        np.minimum(levels, TOP_LEVEL, out=levels)
    return levels, odd


def parse_words(text: bytes) -> tuple[Array, Array]:
    """A level for each line, and the indices of the lines that were left alone."""
    if len(text) % 8 == 0 and text[7:64:8] == b"\n" * min(8, len(text) // 8):
        levels, odd = _decode(np.frombuffer(text, "<u8") ^ _ZERO_LINE)
        if not len(odd):
            return levels, odd
    ends = np.flatnonzero(np.frombuffer(text, np.uint8) == NEWLINE)
    starts = np.empty_like(ends)
    starts[0] = 0
    np.add(ends[:-1], 1, out=starts[1:])
    widths = np.subtract(ends, starts, out=ends)
    digits = np.ndarray(len(text), "<u8", text + bytes(8), strides=(1,))[starts]
    digits ^= _ZERO_LINE
    # Eight bytes of a longer line hold no line feed, which marks it as malformed.
    digits &= _FIRST_BYTES.take(widths, mode="clip")
    if widths.min() == 0:
        digits[widths == 0] = _HIGH_BITS
    return _decode(digits)


def parse_bits(text: bytes) -> Array | None:
    """The levels, if the lines are a mix of `0` and `1`, or of `0.0` and `1.0`, as a mask's are."""
    zero = b"0\n" if text[1:2] == b"\n" else b"0.0\n"
    if len(text) % len(zero) or text[: len(zero)] not in _COMMON_LINES:
        return None
    bits = np.frombuffer(text, f"<u{len(zero)}") ^ int.from_bytes(zero, "little")
    return np.multiply(bits, TOP_LEVEL, dtype=np.int32) if bits.max() == 1 and not bits.all() else None


def split_common(text: bytes) -> tuple[int, int, Array, bytes] | None:
    """If most lines are `0`, or most are `1`: the line count, that value, the others' indices and text."""
    sample = text[:_SAMPLE_BYTES]
    common = max(_COMMON_LINES, key=lambda line: sample.count(b"\n" + line[:-1] + b"\n" + line))
    width = len(common)
    if sample.count(common * 2) * 2 * width < 0.6 * len(sample):
        return None
    if text == common * (len(text) // width):
        return len(text) // width, _COMMON_LINES[common], NONE, b""

    # Index i of `is_break` and `is_common` stands for the line that would start at byte i.
    padded = np.frombuffer(b"\n" + text + bytes(width), np.uint8)
    is_break = padded[: len(text) + 1] == NEWLINE
    is_common = is_break.copy()
    for index, byte in enumerate(common, 1):
        is_common &= padded[index : index + len(is_break)] == byte
    starts = np.flatnonzero(is_break ^ is_common)[:-1]
    is_break[width:] ^= is_common[:-width]
    widths = np.flatnonzero(is_break)[1:] - starts

    skipped = starts - (np.cumsum(widths) - widths)
    others = padded[1:][np.repeat(skipped, widths) + np.arange(widths.sum())].tobytes()
    lines = (len(text) - len(others)) // width + len(starts)
    return lines, _COMMON_LINES[common], skipped // width + np.arange(len(starts)), others
