"""Converts many floats to text and back at once, with no loss of precision.

The numbers are treated as a JSON array, which orjson reads and writes several times faster than Python
handles numbers one by one.
"""

import numpy as np

from epic_bench.array_types import Array

_NUMBER_BYTES = b"0123456789.eE+-\n"
# For absolute values from `_SMALL` to `_HUGE`, orjson writes no exponent, and writes a whole number with all
# its exact digits.
_SMALL = 1e-5
_HUGE = 2.0**53
_LOWEST_EXPONENT = -324  # That of the smallest float64, 5e-324.
_POWERS_OF_TEN = np.array([float(f"1e{exponent}") for exponent in range(_LOWEST_EXPONENT, 0)])


def parse_decimals(text: bytes) -> Array | None:
    """The number on each line of `text`, or None unless every line is a bare number in JSON's syntax."""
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
    """The text of each value, for values that orjson writes with no exponent. `3.0` becomes `3`."""
    text = json_items(values)
    if np.any(values == np.rint(values)):
        text = text.replace(b".0,", b",").removesuffix(b".0")
    return text.split(b",") if text else []


def _small_texts(values: Array, exponent: int) -> list[bytes]:
    """The text of each value, for tiny values that share a sign and an `exponent`: 1.5e-7 gives 0.00000015.

    The points are removed from the joined text, which leaves `15e-7,2e-7,`. Then one replacement drops each
    exponent, and puts `0.000000` before the next value's digits.
    """
    sign = b"-" if values[0] < 0 else b""
    zeros = sign + b"0." + b"0" * (-exponent - 1)
    without_points = json_items(np.abs(values)).replace(b".", b"") + b","
    text = zeros + without_points.replace(b"e%d," % exponent, b"," + zeros)
    return text.split(b",")[:-1]


def shortest(values: Array) -> list[bytes]:
    """For each finite value, the shortest decimal text with no exponent that reads back as the same float64.

    A value beyond 2**53 is written with all its exact digits.
    """
    values = values.astype(np.float64, copy=False)
    magnitudes = np.abs(values)
    is_small = (magnitudes < _SMALL) & (magnitudes > 0)
    is_huge = magnitudes > _HUGE
    # Small and huge values get the placeholder 0.5 here, and their own text below.
    texts = _ordinary_texts(np.where(is_small | is_huge, 0.5, values))

    for index in np.flatnonzero(is_huge):
        texts[index] = b"%.0f" % values[index]

    small = np.flatnonzero(is_small)
    exponents = _LOWEST_EXPONENT + _POWERS_OF_TEN.searchsorted(magnitudes[small], "right") - 1
    # Group the small values by sign and exponent. A kind is the exponent's magnitude with the value's sign,
    # so 1.5e-7 has the kind 7, and -1.5e-7 has -7.
    kinds = np.copysign(exponents, values[small]).astype(np.int16)
    for kind in np.unique(kinds).tolist():
        alike = small[kinds == kind]
        alike_texts = _small_texts(values[alike], exponent=-abs(kind))
        for index, text in zip(alike.tolist(), alike_texts, strict=True):
            texts[index] = text
    return texts
