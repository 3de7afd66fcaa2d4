"""The shapes in which an array holds one strand or both, and arrays that hold the whole template.

The template lists a challenge's scored positions, for the plus strand and then for the minus.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from epic_bench import progress
from epic_bench.array_types import Array
from epic_bench.challenge.template import Template
from epic_bench.errors import InputError
from epic_bench.opening.chunks import Read
from epic_bench.vectors import binary
from epic_bench.vectors.faults import FaultLog
from epic_bench.vectors.lazy_array import LazyArray
from epic_bench.vectors.vector import Length

_NUMBER_KINDS = "biuf"  # NumPy's codes for booleans, signed and unsigned integers, and floats.
# NumPy does not know these types, and saves them as `void` items of 1 or 2 bytes.
_SMALL_FLOATS = {1: "float8", 2: "bfloat16"}


class StrandArray(NamedTuple):
    """One strand's values in an array. If `row` is None, the whole `array` is that strand.

    Otherwise `array` holds both strands, as halves, rows or columns, and `row` is 0 for plus or 1 for minus.
    """

    array: LazyArray
    row: int | None = None

    def read(self, indices: slice | Array) -> Array:
        """The values at `indices`, as floats in this machine's byte order."""
        values = self.array.read(indices, self.row)
        # Floats keep their width, since the test for five decimals depends on a value's precision.
        if values.dtype.kind == "f" and values.itemsize <= 8:
            return np.asarray(values, values.dtype.newbyteorder("="))
        return np.asarray(values, np.float64)


def check_is_numeric(array: LazyArray, name: str) -> None:
    """Raises unless the array holds real numbers in one of NumPy's own types."""
    dtype = array.dtype
    if dtype.kind in _NUMBER_KINDS:
        return
    if dtype.kind == "V" and not dtype.names and dtype.itemsize in _SMALL_FLOATS:
        raise InputError(
            f"{name}: it holds the type {dtype}, as an array of {_SMALL_FLOATS[dtype.itemsize]} does, which "
            "NumPy cannot read. Convert the scores with `astype(numpy.float32)` before they are saved."
        )
    raise InputError(f"{name}: it holds {describe(array)}, but scores must be real numbers.")


def describe(array: LazyArray) -> str:
    """The array's type and shape, for a message."""
    return f"{array.dtype} in the shape {array.shape}"


def _squeezed_shape(array: LazyArray) -> tuple[int, ...]:
    """The shape without its axes of length 1. An array with a single value gives (1,)."""
    return tuple(side for side in array.shape if side != 1) or (1,)


def holds_one_strand(array: LazyArray, length: int) -> bool:
    """Whether the array has the shape (`length`,), apart from axes of length 1."""
    return _squeezed_shape(array) == (length,)


def holds_both_strands(array: LazyArray, length: int) -> bool:
    """Whether the array has `length` values for each strand, in two halves, two rows or two columns.

    Axes of length 1 are ignored. The shape (2, 2) is ambiguous, and gives False.
    """
    shape = _squeezed_shape(array)
    if shape == (2, 2):  # The strands could be the rows or the columns.
        return False
    return shape in ((2 * length,), (2, length), (length, 2))


def from_whole_array(array: LazyArray, name: str, template: Template) -> Read:
    """A function that yields the scores in chunks, from an array with both strands of the whole template.

    Raises if the array has any other shape, or is not numeric. `name` is the array's source, for messages.
    """
    check_is_numeric(array, name)
    strand_length = template.strand_length
    if not holds_both_strands(array, strand_length):
        hint = ""
        if len(_squeezed_shape(array)) == 1:
            fault = Length(template.length).fault(array.size)
            hint = f" So {fault.what}. {fault.remedy}"
        raise InputError(
            f"{name}: it holds {describe(array)}, but the template needs numbers in the shape "
            f"({template.length},), (2, {strand_length}) or ({strand_length}, 2), with the plus strand "
            f"first.{hint}"
        )
    return partial(read_strands, [StrandArray(array, row=0), StrandArray(array, row=1)], name, template)


def read_strands(strands: Sequence[StrandArray], name: str, template: Template) -> Iterator[Array]:
    """The plus and then the minus strand in chunks.

    NaN and plus infinity are yielded as 0, and are reported together in an error after the last chunk.
    """
    fault_log = FaultLog(template.locate, allows_minus_infinity=True)
    offset = 0
    with progress.counting(name, template.length) as advance:
        for strand in strands:
            for start in range(0, template.strand_length, binary.CHUNK_VALUES):
                values = strand.read(slice(start, start + binary.CHUNK_VALUES))
                is_usable = values.max() < np.inf  # It is false for NaN too.
                yield values if is_usable else binary.finite_chunk(offset, values, name, fault_log).data
                offset += len(values)
                advance(len(values))
    fault_log.raise_errors()
