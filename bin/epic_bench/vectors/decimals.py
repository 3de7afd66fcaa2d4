"""Floats of any length to text and back, exactly and many at a time, as the numbers of a JSON array."""

from contextlib import suppress

import numpy as np

from epic_bench.array_types import Array

_NUMBER_BYTES = b"0123456789.eE+-\n"
# Between these, orjson writes no exponent, and a whole number's shortest digits are all of them.
_SMALL, _HUGE = 1e-5, 2.0**53
_POWERS = np.array([float(f"1e{exponent}") for exponent in range(-324, 0)])


def parse_decimals(text: bytes) -> Array | None:
    """What `float` makes of each line, if every line is a bare number as JSON spells them."""
    import orjson

    if text != b"\n" and not text.translate(None, _NUMBER_BYTES):
        with suppress(orjson.JSONDecodeError):
            numbers = orjson.loads(b"[%b]" % text[:-1].replace(b"\n", b","))
            return np.fromiter(numbers, np.float64, len(numbers))
    return None


def json_items(values: Array) -> bytes:
    """The array in JSON, without its outer brackets."""
    import orjson

    return orjson.dumps(np.ascontiguousarray(values), option=orjson.OPT_SERIALIZE_NUMPY)[1:-1]


def _plain(values: Array) -> list[bytes]:
    text = json_items(values)
    if np.any(values == np.rint(values)):
        text = text.replace(b".0,", b",").removesuffix(b".0")
    return text.split(b",") if text else []


def _small(values: Array, exponent: int) -> list[bytes]:
    """They share a sign and an exponent, so one replacement puts the zeros before each one's digits."""
    lead = b"-" * bool(values[0] < 0) + b"0." + b"0" * (-exponent - 1)
    digits = json_items(np.abs(values)).replace(b".", b"") + b","
    return (lead + digits.replace(b"e%d," % exponent, b"," + lead)).split(b",")[:-1]


def shortest(values: Array) -> list[bytes]:
    """The shortest decimals that read back as each finite value in double precision, with no exponent."""
    values = values.astype(np.float64, copy=False)
    sizes = np.abs(values)
    is_small, is_huge = (sizes < _SMALL) & (sizes > 0), sizes > _HUGE
    texts = _plain(np.where(is_small | is_huge, 0.5, values))
    for index in np.flatnonzero(is_huge):
        texts[index] = b"%.0f" % values[index]
    small = np.flatnonzero(is_small)
    exponents = _POWERS.searchsorted(sizes[small], "right") - len(_POWERS) - 1
    kinds = np.copysign(exponents, values[small]).astype(np.int16)
    for kind in np.unique(kinds).tolist():
        alike = small[kinds == kind]
        for index, text in zip(alike.tolist(), _small(values[alike], -abs(kind)), strict=True):
            texts[index] = text
    return texts
