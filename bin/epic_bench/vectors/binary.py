"""Vectors that are numbers already: EPIC's `.bin`, NumPy's `.npy`, and arrays in memory."""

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
BIN_TYPES = {"float": "<f8", "float32": "<f4", "int": "<i8", "byte": "u1", "mask": "u1"}


def checked(start: int, values: Array, name: str, fault_log: FaultLog) -> Chunk:
    if values.dtype not in (np.float32, np.float64):
        values = values.astype(np.float64)
    chunk = Chunk(start, len(values), values, False, name)
    finite = fault_log.is_allowed(values)
    if finite.all():
        return chunk
    chunk.report(fault_log, NOT_FINITE, np.flatnonzero(~finite))
    return chunk.with_data(np.where(finite, values, 0), are_levels=False)


def as_array(values: ArrayLike, name: str) -> Array:
    if type(values) is not np.ndarray and np.ma.is_masked(values):
        raise InputError(f"{name}: the array has masked values. Fill them in, and give a mask of its own.")
    try:
        return np.asarray(values)
    except (ValueError, TypeError, RuntimeError) as fault:  # The last two are a tensor's, as on a GPU.
        raise InputError(f"{name}: this is no array of numbers ({fault}).") from fault


def read_array(array: LazyArray, name: str, fault_log: FaultLog) -> Iterator[Chunk]:
    shape, dtype = array.shape, array.dtype
    if dtype.kind not in "biuf":
        raise InputError(f"{name}: the array holds {dtype}, not real numbers.")
    if sum(side != 1 for side in shape) > 1:
        raise InputError(
            f"{name}: the array has the shape {shape}. Give one value per position in one dimension, "
            "the plus strand and then the minus strand."
        )
    with progress.counting(name, array.size) as advance:
        for start in range(0, array.size, CHUNK_VALUES):
            values = array.read(slice(start, start + CHUNK_VALUES))
            yield checked(start, values, name, fault_log)
            advance(len(values))


def _other_wide_type(values: Array, dtype: str) -> str | None:
    """`int` and `float` are equally wide, but each one's bits are absurd as the other."""
    if dtype == "int" and (values.max() > 2**53 or values.min() < -(2**53)):
        return "float"
    bits = values.view("<i8") if dtype == "float" else None
    if bits is not None and bits.any() and bits.min() > -(2**40) and bits.max() < 2**40:
        return "int"
    return None


def _read_as(kinds: list[str]) -> str:
    types = " or ".join(np.dtype(BIN_TYPES[kind]).name for kind in kinds)
    return worded(f"--dtype {' or '.join(kinds)}", f"{types}, as read by `numpy.fromfile` with `offset=8`")


def _wrong_size(count: int, size: int, dtype: str) -> str:
    widths = {kind: np.dtype(code).itemsize for kind, code in BIN_TYPES.items()}
    fitting = [kind for kind, width in widths.items() if kind != "mask" and 0 < size == count * width]
    if not fitting:
        cause = f"It is {'cut short' if size < count * widths[dtype] else 'too long'}, or not a .bin file."
    elif dtype == "mask":
        cause = f"A mask has one byte per value{worded(', whatever --dtype says', '')}."
    else:
        cause = f"It fits {_read_as(fitting)}."
    follow = "more" if size > 8 * count else size
    return (
        f"the header promises {count} values in {count * widths[dtype]} bytes, but {follow} follow. {cause}"
    )


def read_bin(path: str | Path, name: str, dtype: str, fault_log: FaultLog) -> Iterator[Chunk]:
    width = np.dtype(BIN_TYPES[dtype]).itemsize
    with open_bytes(path, name) as stream:
        header = stream.read(8)
        count, size, other_type, is_plausible = int.from_bytes(header, "little"), 0, None, False
        # No type is wider than 8 bytes, so more than that is not worth reading.
        while size <= 8 * count and (piece := stream.read(CHUNK_VALUES * width)):
            start, size = size // width, size + len(piece)
            if size > count * width:
                continue
            values = np.frombuffer(piece, BIN_TYPES[dtype], len(piece) // width)
            if (dtype == "int" or not is_plausible) and values.any():
                suspected = _other_wide_type(values, dtype)
                other_type = other_type or suspected
                is_plausible = is_plausible or not suspected
            yield checked(start, values, name, fault_log)
    if len(header) < 8 or size != count * width:
        raise InputError(f"{name}: {_wrong_size(count, size, dtype)}")
    # Tiny floats may fill a stretch of a real file, whereas no count is past 2^53.
    if other_type and (dtype == "int" or not is_plausible):
        given = worded(f"--dtype {dtype}", dtype)
        raise InputError(f"{name}: the values make no sense as {given}. Try {_read_as([other_type])}.")
