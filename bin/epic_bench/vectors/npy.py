"""NumPy's `.npy` and `.npz`. An array's shape is known, and can be refused, before its values are read."""

import io
import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from tokenize import TokenError
from typing import Any, Self

import numpy as np

from epic_bench.array_types import Array
from epic_bench.errors import InputError, one_line
from epic_bench.storage.archives import Member, naming_damage, zip_members
from epic_bench.storage.store import Store, scratch
from epic_bench.storage.streams import replacing

NPY_MAGIC = b"\x93NUMPY"
MAX_HEADER_BYTES = 10_000


@dataclass(frozen=True)
class LazyArray:
    """`get` maps a file anew each time. Call it for each piece, so that the pages are given back."""

    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    get: Callable[[], Array]

    @classmethod
    def of(cls, get: Callable[[], Array]) -> Self:
        array = get()
        return cls(array.shape, array.dtype, get)


@dataclass(frozen=True)
class _Header:
    shape: tuple[int, ...]
    is_fortran: bool
    dtype: np.dtype[Any]
    size: int

    def array(self, content: Array) -> Array:
        return np.ndarray(self.shape, self.dtype, content, self.size, order="F" if self.is_fortran else "C")


def _header(start: bytes, size: int) -> _Header:
    """From the `start` of a file of this `size`. NumPy itself would first read a header of any length."""
    stream = io.BytesIO(start[:MAX_HEADER_BYTES])
    is_short = np.lib.format.read_magic(stream) == (1, 0)
    if int.from_bytes(start[8 : 10 if is_short else 12], "little") > MAX_HEADER_BYTES - 12:
        raise ValueError(f"its header is past the limit of {MAX_HEADER_BYTES:,} bytes")
    read = np.lib.format.read_array_header_1_0 if is_short else np.lib.format.read_array_header_2_0
    try:
        header = _Header(*read(stream), stream.tell())
    except (TokenError, SyntaxError, TypeError, IndexError, RecursionError, MemoryError) as fault:
        raise ValueError("its header is garbled") from fault
    if header.dtype.hasobject:
        raise ValueError("it holds Python objects")
    promised = header.size + math.prod(header.shape) * header.dtype.itemsize
    if promised != size or not all(0 <= side < 2**48 for side in header.shape):
        raise ValueError(f"{header.dtype} in the shape {header.shape} does not make its {size} bytes")
    return header


def map_npy(path: str | Path) -> Array:
    try:
        content = np.memmap(path, mode="r")
        return _header(content[:MAX_HEADER_BYTES].tobytes(), len(content)).array(content)
    except OSError as fault:
        raise InputError(f"{path}: cannot be opened: {fault.strerror}.") from fault
    except ValueError as fault:
        raise InputError(
            f"{path}: this is not a whole, uncompressed .npy of numbers ({one_line(fault, 200)}). "
            "Write it with one call of numpy.save."
        ) from fault


def write_npy(path: Path, pieces: Iterable[Array], dtype: np.dtype[Any], length: int) -> None:
    with replacing(path) as unfinished, unfinished.open("wb") as file:
        header = {"descr": dtype.str, "fortran_order": False, "shape": (length,)}
        np.lib.format.write_array_header_1_0(file, header)  # type: ignore[no-untyped-call,unused-ignore]
        file.writelines(piece.astype(dtype, copy=False).data for piece in pieces)


def _zipped_array(member: Member, path: Path, store: Store) -> LazyArray:
    with naming_damage(str(path)):
        start = next(filter(None, member.pieces()), b"")
    try:
        header = _header(start, member.size)
    except ValueError as fault:
        reason = one_line(fault, 200)
        raise InputError(
            f"{path}: {member.name} cannot be read as an array of numbers ({reason})."
        ) from fault

    @cache
    def unpacked() -> int:
        offset = len(store)
        with naming_damage(str(path)):
            for piece in member.pieces():
                store.append(np.frombuffer(piece, np.uint8))
            if len(store) != offset + member.size:
                raise EOFError(f"{member.name} is shorter than it says")
        return offset

    def get() -> Array:
        return header.array(store.mapped(unpacked(), unpacked() + member.size))

    return LazyArray(header.shape, header.dtype, get)


@contextmanager
def open_npz(path: Path) -> Iterator[list[tuple[str, Callable[[], LazyArray]]]]:
    """The name of each array, and a function that reads its header. Values go to scratch when asked for."""
    with zip_members(path) as members, scratch(np.uint8) as store:
        yield [
            (Path(each.name).stem, cache(partial(_zipped_array, each, path, store)))
            for each in members
            if each.name.endswith(".npy") and not Path(each.name).name.startswith("._")
        ]
