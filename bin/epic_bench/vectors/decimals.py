"""Floats of any length to text and back, exactly and many at a time, as the numbers of a JSON array.

orjson reads and writes such an array several times faster than Python handles its numbers one by one.
"""

import numpy as np

from epic_bench.array_types import Array

_NUMBER_BYTES = b"0123456789.eE+-\n"
# Between these, orjson writes no exponent, and a whole number's shortest digits are all of them.
_SMALL = 1e-5
_HUGE = 2.0**53
_LOWEST_EXPONENT = -324
_POWERS_OF_TEN = np.array([float(f"1e{exponent}") for exponent in range(_LOWEST_EXPONENT, 0)])


def parse_decimals(text: bytes) -> Array | None:
    """What `float` makes of each line, or None unless every line is a bare number as JSON spells them."""
    import orjson

    has_other_bytes = bool(text.translate(None, delete=_NUMBER_BYTES))
    if has_other_bytes or text == b"\n":
        return None
    items = text[:-1].replace(b"\n", b",")
    try:
        numbers = orjson.loads(b"[%b]" % items)
    except orjson.JSONDecodeError:
        return None
    return np.fromiter(numbers, np.float64, len(numbers))


def json_items(values: Array) -> bytes:
    """The array in JSON, without its outer brackets."""
    import orjson

    return orjson.dumps(np.ascontiguousarray(values), option=orjson.OPT_SERIALIZE_NUMPY)[1:-1]


def _ordinary_texts(values: Array) -> list[bytes]:
    """The text of values that orjson writes with no exponent. A whole number loses its `.0`."""
    text = json_items(values)
    if np.any(values == np.rint(values)):
        text = text.replace(b".0,", b",").removesuffix(b".0")
    return text.split(b",") if text else []


def _small_texts(values: Array, exponent: int) -> list[bytes]:
    """The text of tiny values that share a sign and an exponent: 1.5e-7 becomes 0.00000015.

    One replacement in the joined text drops each exponent, and puts the zeros before the next one's digits.
    """
    sign = b"-" if values[0] < 0 else b""
    zeros = sign + b"0." + b"0" * (-exponent - 1)
    without_points = json_items(np.abs(values)).replace(b".", b"") + b","
    text = zeros + without_points.replace(b"e%d," % exponent, b"," + zeros)
    return text.split(b",")[:-1]


def shortest(values: Array) -> list[bytes]:
    """The shortest decimals that read back as each finite value in double precision, with no exponent."""
    values = values.astype(np.float64, copy=False)
    sizes = np.abs(values)
    is_small = (sizes < _SMALL) & (sizes > 0)
    is_huge = sizes > _HUGE
    # The small and the huge get a stand-in here, and their own text below.
    texts = _ordinary_texts(np.where(is_small | is_huge, 0.5, values))

    for index in np.flatnonzero(is_huge):
        texts[index] = b"%.0f" % values[index]

    small = np.flatnonzero(is_small)
    exponents = _LOWEST_EXPONENT + _POWERS_OF_TEN.searchsorted(sizes[small], "right") - 1
    # One number for each pair of a sign and an exponent.
    kinds = np.copysign(exponents, values[small]).astype(np.int16)
    for kind in np.unique(kinds).tolist():
        alike = small[kinds == kind]
        alike_texts = _small_texts(values[alike], exponent=-abs(kind))
        for index, text in zip(alike.tolist(), alike_texts, strict=True):
            texts[index] = text
    return texts
