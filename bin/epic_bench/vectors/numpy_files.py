"""NumPy's `.npy` and `.npz`. An array's shape is known, and can be refused, before its values are read."""

import io
import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache, lru_cache
from pathlib import Path, PurePosixPath
from tokenize import TokenError
from typing import Any

import numpy as np

from epic_bench.array_types import Array
from epic_bench.errors import InputError, one_line
from epic_bench.storage.archives import Member, naming_damage, zip_members
from epic_bench.storage.inputs import open_input, stamp_of
from epic_bench.storage.outputs import replacing
from epic_bench.storage.store import Store, scratch
from epic_bench.vectors.lazy_array import FileArray, LazyArray, ReadBytes, byte_reader

NPY_MAGIC = b"\x93NUMPY"
# NumPy is given at most this many bytes, since it would read a header of any length before it refused it.
MAX_HEADER_BYTES = 10_000
MAX_SIDE = 2**48  # Each axis of an array must be shorter than this.
# The magic, the version and the header's length take at most this many bytes. One may be a line feed.
_PREAMBLE_BYTES = 12

# A header is a Python literal, so a garbled one raises whatever Python's parser does.
_PARSER_ERRORS = (TokenError, SyntaxError, TypeError, IndexError, RecursionError, MemoryError)


@lru_cache(maxsize=4096)
def _parse_header(header_bytes: bytes) -> tuple[tuple[int, ...], bool, np.dtype[Any], int]:
    """What a `.npy` header says: the shape, whether the order is Fortran's, the dtype, and the data's offset.

    It is cached, because the arrays of thousands of scaffolds share few distinct headers, and parsing a
    header costs more than reading a small array.
    """
    header = io.BytesIO(header_bytes)
    version = np.lib.format.read_magic(header)
    try:
        if version == (1, 0):
            shape, is_fortran, dtype = np.lib.format.read_array_header_1_0(header)
        else:
            shape, is_fortran, dtype = np.lib.format.read_array_header_2_0(header)
    except _PARSER_ERRORS as fault:
        raise ValueError("its header is garbled") from fault
    return shape, is_fortran, dtype, header.tell()


def _described_array(first_bytes: bytes, file_size: int, read_bytes: ReadBytes) -> FileArray:
    """The array that a `.npy` file's header describes, given the file's `first_bytes`.

    Raises `ValueError` if the header is garbled, the array holds Python objects, or its size does not match
    `file_size`.
    """
    # The header ends at the first line feed after the preamble.
    line_feed = first_bytes.find(b"\n", _PREAMBLE_BYTES, MAX_HEADER_BYTES)
    header_end = MAX_HEADER_BYTES if line_feed < 0 else line_feed + 1
    shape, is_fortran, dtype, offset = _parse_header(first_bytes[:header_end])
    if dtype.hasobject:
        raise ValueError("it holds Python objects; save a dict of arrays with `numpy.savez(file, **arrays)`")
    promised_size = offset + math.prod(shape) * dtype.itemsize
    if promised_size != file_size or not all(0 <= side < MAX_SIDE for side in shape):
        raise ValueError(f"{dtype} in the shape {shape} does not make its {file_size} bytes")
    return FileArray(shape, dtype, read_bytes, offset, is_fortran)


def open_npy(path: str | Path) -> LazyArray:
    """The array in a `.npy` file. Reading its values is an error once the file has changed."""
    with open_input(path) as file:
        stamp = stamp_of(file)
        size = stamp.size if stamp else 0
        try:
            return _described_array(file.read(MAX_HEADER_BYTES), size, byte_reader(Path(path), stamp))
        except ValueError as fault:
            raise InputError(
                f"{path}: this is not a whole, uncompressed .npy of numbers ({one_line(fault, 200)}). "
                "Write it with one call of numpy.save."
            ) from fault


def write_npy(path: Path, pieces: Iterable[Array], dtype: np.dtype[Any], length: int) -> None:
    """Writes the `pieces`, which have `length` values in all, as one one-dimensional `.npy` array."""
    with replacing(path) as unfinished, unfinished.open("wb") as file:
        header = {"descr": dtype.str, "fortran_order": False, "shape": (length,)}
        np.lib.format.write_array_header_1_0(file, header)  # type: ignore[no-untyped-call,unused-ignore]
        for piece in pieces:
            file.write(np.ascontiguousarray(piece, dtype).data)


class _ZippedNpy:
    """One array of an `.npz`.

    A zip's member allows no random access. So when the values are first needed, the member is unpacked into
    `store`, a scratch file of bytes.
    """

    def __init__(self, member: Member, archive: Path, store: Store) -> None:
        self._member = member
        self._archive = archive
        self._store = store
        self._offset_in_store: int | None = None

    def open(self) -> LazyArray:
        """The member as a lazy array. Only its first piece, which holds the header, is unpacked now."""
        with naming_damage(str(self._archive)):
            pieces = filter(None, self._member.pieces())
            first_piece = next(pieces, b"")
            if len(first_piece) == self._member.size:
                # All of a small array has been read by now, and opening it again would cost more.
                self._offset_in_store = self._unpack([first_piece, *pieces])
        try:
            return _described_array(first_piece, self._member.size, self._read_bytes)
        except ValueError as fault:
            raise InputError(
                f"{self._archive}: {self._member.name} cannot be read as an array of numbers "
                f"({one_line(fault, 200)})."
            ) from fault

    def _unpack(self, pieces: Iterable[bytes]) -> int:
        """Appends the member's bytes to the store, and returns where they begin."""
        offset = len(self._store)
        for piece in pieces:
            self._store.append(np.frombuffer(piece, np.uint8))
        if len(self._store) != offset + self._member.size:
            raise EOFError(f"{self._member.name} is shorter than it says")
        return offset

    def _read_bytes(self, start: int, stop: int) -> Array:
        """The member's bytes from `start` up to `stop`. The first call unpacks it, unless `open` has."""
        if self._offset_in_store is None:
            with naming_damage(str(self._archive)):
                self._offset_in_store = self._unpack(self._member.pieces())
        return self._store.read(self._offset_in_store + start, self._offset_in_store + stop)


@contextmanager
def open_npz(path: Path) -> Iterator[list[tuple[str, Callable[[], LazyArray]]]]:
    """Each array's key, as `numpy.load` gives it, with a function that opens the array."""
    with zip_members(path) as members, scratch(np.uint8) as store:
        arrays: list[tuple[str, Callable[[], LazyArray]]] = []
        for member in members:
            # macOS adds a file `._NAME` of extended attributes for each file that it packs.
            is_attributes = PurePosixPath(member.name).name.startswith("._")
            if member.name.endswith(".npy") and not is_attributes:
                key = member.name.removesuffix(".npy")
                arrays.append((key, cache(_ZippedNpy(member, path, store).open)))
        yield arrays
