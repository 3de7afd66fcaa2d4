"""Readers of vectors that need no parsing: EPIC's `.bin`, NumPy's `.npy`, and arrays in memory."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from epic_bench import progress
from epic_bench.array_types import Array
from epic_bench.errors import InputError, worded
from epic_bench.storage.streams import open_bytes
from epic_bench.vectors.chunk import Chunk
from epic_bench.vectors.faults import FaultLog
from epic_bench.vectors.lazy_array import LazyArray
from epic_bench.vectors.spelling import NOT_FINITE

CHUNK_VALUES = 1 << 19
# A `.bin` file does not say its type, so EPIC's scorer is told one of these.
BIN_TYPES = {"float": "<f8", "float32": "<f4", "int": "<i8", "byte": "u1", "mask": "u1"}

_BIN_HEADER_BYTES = 8  # The number of values.
_WIDEST_TYPE_BYTES = 8
# The bits of an ordinary float64, read as an int64, give a number far beyond this.
_LARGEST_COUNT = 2**53
# A read count is an int64 below this. Read as a float64, such bits give less than 1e-311.
_TINY_FLOAT_BITS = 2**40


def finite_chunk(start: int, values: Array, name: str, fault_log: FaultLog) -> Chunk:
    """The values as a chunk of floats that begins at the offset `start` of the file `name`.

    A NaN or an infinity is logged in `fault_log` and replaced by 0. Minus infinity stays if the log allows
    it.
    """
    if values.dtype not in (np.float32, np.float64):
        values = values.astype(np.float64)
    chunk = Chunk(start, len(values), values, are_levels=False, file=name)
    is_finite = fault_log.is_allowed(values)
    if is_finite.all():
        return chunk
    chunk.report(fault_log, NOT_FINITE, np.flatnonzero(~is_finite))
    return chunk.with_data(np.where(is_finite, values, 0), are_levels=False)


def as_array(values: ArrayLike, name: str) -> Array:
    """A list, a series or a tensor as a NumPy array. Messages call it `name`. Masked values are refused."""
    if type(values) is not np.ndarray and np.ma.is_masked(values):
        raise InputError(f"{name}: the array has masked values. Fill them in, and give a mask of its own.")
    try:
        return np.asarray(values)
    except (ValueError, TypeError, RuntimeError) as fault:
        # A tensor raises if it is on a GPU, has a gradient, or is bfloat16.
        hint = " Give a tensor as `tensor.detach().float().cpu()`." if hasattr(values, "detach") else ""
        raise InputError(f"{name}: this is no array of numbers ({fault}).{hint}") from fault


def read_array(array: LazyArray, name: str, fault_log: FaultLog) -> Iterator[Chunk]:
    """Yields the array in chunks. It must hold real numbers, and have at most one axis longer than 1."""
    if array.dtype.kind not in "biuf":
        raise InputError(f"{name}: the array holds {array.dtype}, not real numbers.")
    long_sides = [side for side in array.shape if side != 1]
    if len(long_sides) > 1:
        raise InputError(
            f"{name}: the array has the shape {array.shape}. Give one value per position in one dimension, "
            "the plus strand and then the minus strand."
        )
    with progress.counting(name, array.size) as advance:
        for start in range(0, array.size, CHUNK_VALUES):
            values = array.read(slice(start, start + CHUNK_VALUES))
            yield finite_chunk(start, values, name, fault_log)
            advance(len(values))


def _width(dtype: str) -> int:
    """The bytes that one value of a `.bin` file's type takes."""
    return np.dtype(BIN_TYPES[dtype]).itemsize


def _how_to_read_as(dtypes: list[str]) -> str:
    """The words that tell a user to read a `.bin` file as one of these types."""
    numpy_names = " or ".join(np.dtype(BIN_TYPES[dtype]).name for dtype in dtypes)
    return worded(
        command=f"--dtype {' or '.join(dtypes)}",
        python=f"{numpy_names}, as read by `numpy.fromfile` with `offset=8`",
    )


class _TypeCheck:
    """Notices a `.bin` file of `int` that is read as `float`, or the reverse.

    Both types take eight bytes, so the file's size cannot tell them apart. But floats that are read as
    integers are huge, and counts that are read as floats are all tiny.
    """

    def __init__(self, dtype: str) -> None:
        self._dtype = dtype
        self._has_huge_integer = False
        self._has_tiny_floats = False
        self._has_ordinary_float = False

    def add(self, values: Array) -> None:
        """Notes whether these values look like the other type's bits."""
        if self._dtype == "int" and len(values):
            self._has_huge_integer |= values.max() > _LARGEST_COUNT or values.min() < -_LARGEST_COUNT
        elif self._dtype == "float" and not self._has_ordinary_float and values.any():
            bits = values.view("<i8")
            if bits.min() > -_TINY_FLOAT_BITS and bits.max() < _TINY_FLOAT_BITS:
                self._has_tiny_floats = True
            else:
                self._has_ordinary_float = True

    def refuse_other_type(self, name: str) -> None:
        """Raises if the values that were added make no sense in the type that was given."""
        if self._has_huge_integer:
            other_type = "float"
        # Tiny floats may fill a stretch of a real file, but not all of it.
        elif self._has_tiny_floats and not self._has_ordinary_float:
            other_type = "int"
        else:
            return
        given = worded(command=f"--dtype {self._dtype}", python=self._dtype)
        raise InputError(f"{name}: the values make no sense as {given}. Try {_how_to_read_as([other_type])}.")


def _wrong_size(count: int, size: int, dtype: str) -> str:
    """The message for a `.bin` file whose header promises `count` values, but is followed by `size` bytes.

    It names any other type than `dtype` that would fit that size.
    """
    promised_size = count * _width(dtype)
    fitting_types = [other for other in BIN_TYPES if other != "mask" and 0 < size == count * _width(other)]
    if not fitting_types:
        cause = f"It is {'cut short' if size < promised_size else 'too long'}, or not a .bin file."
    elif dtype == "mask":
        cause = f"A mask has one byte per value{worded(command=', whatever --dtype says', python='')}."
    else:
        cause = f"It fits {_how_to_read_as(fitting_types)}."
    found = "more" if size > _WIDEST_TYPE_BYTES * count else size
    return f"the header promises {count} values in {promised_size} bytes, but {found} follow. {cause}"


def read_bin(path: str | Path, name: str, dtype: str, fault_log: FaultLog) -> Iterator[Chunk]:
    """The chunks of EPIC's `.bin` format: the number of values, then the values, all little-endian."""
    width = _width(dtype)
    type_check = _TypeCheck(dtype)
    bytes_read = 0
    with open_bytes(path, name) as stream:
        header = stream.read(_BIN_HEADER_BYTES)
        count = int.from_bytes(header, "little")
        # Reading goes on past the promised size, to learn whether a wider type would fit the file. It stops
        # once even the widest type cannot.
        while bytes_read <= _WIDEST_TYPE_BYTES * count:
            piece = stream.read(CHUNK_VALUES * width)
            if not piece:
                break
            start = bytes_read // width
            bytes_read += len(piece)
            if bytes_read <= count * width:
                values = np.frombuffer(piece, BIN_TYPES[dtype], len(piece) // width)
                type_check.add(values)
                yield finite_chunk(start, values, name, fault_log)
    if len(header) < _BIN_HEADER_BYTES or bytes_read != count * width:
        raise InputError(f"{name}: {_wrong_size(count, bytes_read, dtype)}")
    type_check.refuse_other_type(name)
