"""Reads all the rows of a bigWig, in the order of its index.

A *section* is the format's block of rows on one contig. An *offset* is a byte position in the file.
"""

import os
import struct
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
from isal import isal_zlib

from epic_bench.array_types import Array
from epic_bench.errors import InputError
from epic_bench.storage.inputs import open_input
from epic_bench.storage.streams import open_bytes
from epic_bench.tracks.bigwig import layout
from epic_bench.tracks.tables import RECORD, Rows

BATCH_ROWS = 200_000

_MAGIC_BYTES = 4
_SECTION_HEADER_BYTES = struct.calcsize("<" + layout.SECTION_HEADER)
# A section counts its rows in 16 bits, and the widest row has 12 bytes.
_LARGEST_SECTION_BYTES = _SECTION_HEADER_BYTES + 12 * 0xFFFF
# The exceptions that parsing a damaged file can raise.
_DAMAGE = (EOFError, KeyError, ValueError, struct.error, isal_zlib.error)


class _Section(NamedTuple):
    """Rows on the contig with this number, 0-based and half-open."""

    contig: int
    starts: Array
    ends: Array
    values: Array


def is_bigwig(path: Path) -> bool:
    """Whether the path is a file that starts as a bigWig does."""
    if not path.is_file():  # A look into a pipe would take its first rows away.
        return False
    with open_bytes(path) as stream:
        return stream.read(_MAGIC_BYTES) in layout.BYTE_ORDERS


def read_bigwig(path: Path, lengths: dict[str, int]) -> Iterator[Rows]:
    """The file's rows in batches. The contig lengths in the file are added to `lengths` before the first."""
    with open_input(path) as file:
        try:
            reader = _BigWigReader(file)
            contigs = reader.contigs()
            lengths.update(contigs.values())
            names = {number: name for number, (name, _) in contigs.items()}
            for sections in _in_batches(reader.sections()):
                yield _as_rows(sections, names)
        except InputError:
            raise
        except _DAMAGE as fault:
            raise InputError(
                f"{path}: the bigWig is damaged, cut short or gzipped. Write or copy it again."
            ) from fault


def _in_batches(sections: Iterator[_Section]) -> Iterator[list[_Section]]:
    """The sections in lists of about `BATCH_ROWS` rows."""
    batch = []
    rows = 0
    for section in sections:
        batch.append(section)
        rows += len(section.values)
        if rows >= BATCH_ROWS:
            yield batch
            batch = []
            rows = 0
    if batch:
        yield batch


def _as_rows(sections: list[_Section], names: Mapping[int, str]) -> Rows:
    """The sections end to end, as rows with no strand. `names` has each contig's name by its number."""
    sizes = [len(section.values) for section in sections]
    records = np.zeros(sum(sizes), RECORD)
    records["start"] = np.concatenate([section.starts for section in sections])
    records["end"] = np.concatenate([section.ends for section in sections])
    records["value"] = np.concatenate([section.values for section in sections])
    if np.any(records["end"] < records["start"]):
        raise ValueError("A row ends before it starts.")
    numbers, section_contigs = np.unique([section.contig for section in sections], return_inverse=True)
    contigs = [names[number] for number in numbers.tolist()]
    return Rows(contigs, np.repeat(section_contigs, sizes), np.full(len(records), "."), records)


class _BigWigReader:
    """The contigs and the sections of an open file. Damage raises one of the errors in `_DAMAGE`."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._order = layout.BYTE_ORDERS[file.read(_MAGIC_BYTES)]
        self._size = file.seek(0, os.SEEK_END)
        _, _, _, contigs_at, rows_at, index_at, _, inflated_size = self._unpack(0, layout.HEADER)
        self._contigs_at = contigs_at
        self._rows_at = rows_at
        self._index_at = index_at
        self._is_compressed = inflated_size > 0
        self._row_types = {
            kind: np.dtype(fields).newbyteorder("<" if self._order == "<" else ">")
            for kind, fields in layout.ROW_FIELDS.items()
        }

    def contigs(self) -> dict[int, tuple[str, int]]:
        """Each contig's name and length, by its number."""
        _, _, name_size, _, _ = self._unpack(self._contigs_at, layout.CONTIGS_HEADER)
        root = self._contigs_at + self._size_of(layout.CONTIGS_HEADER)
        leaves = self._leaves(root, name_size, layout.CONTIG)
        return {number: (name.rstrip(b"\0").decode(), length) for name, number, length in leaves}

    def sections(self) -> Iterator[_Section]:
        """Every section that the index lists, in the index's order."""
        # An empty file from pyBigWig has no index, but ends in the magic number. A file that was never
        # closed has neither, and is damaged.
        if not self._index_at and self._read(self._size - _MAGIC_BYTES, _MAGIC_BYTES) in layout.BYTE_ORDERS:
            return
        magic, _, count_in_index, *_ = self._unpack(self._index_at, layout.INDEX_HEADER)
        (count_before_rows,) = self._unpack(self._rows_at, "Q")
        root = self._index_at + self._size_of(layout.INDEX_HEADER)
        leaves = list(self._leaves(root, self._size_of(layout.BOUNDS), layout.BLOCK_PLACE))
        # Writers differ in which of the two counts is of sections and which of rows.
        if magic != layout.INDEX_MAGIC or len(leaves) < min(count_in_index, count_before_rows):
            raise ValueError("The index is not whole.")
        for _, offset, size in leaves:
            yield self._parse_section(self._inflated(self._read(offset, size)))

    def _inflated(self, block: bytes) -> bytes:
        """A block's bytes, decompressed if need be. Raises `EOFError` if they are cut short or too large."""
        if not self._is_compressed:
            return block
        inflater = isal_zlib.decompressobj()
        content: bytes = inflater.decompress(block, _LARGEST_SECTION_BYTES + 1)
        if not inflater.eof:
            raise EOFError
        return content

    def _parse_section(self, content: bytes) -> _Section:
        """The rows of a section. Ends, and for fixedStep also starts, are computed where none are stored."""
        header = struct.unpack_from(self._order + layout.SECTION_HEADER, content)
        contig, first_start, _, step, span, kind, count = header
        rows = np.frombuffer(content, self._row_types[kind], count, _SECTION_HEADER_BYTES)
        if kind == layout.BEDGRAPH_KIND:
            return _Section(contig, rows["start"], rows["end"], rows["value"])
        if kind == layout.VARIABLE_STEP_KIND:
            starts = rows["start"].astype(np.int64)
        else:
            starts = first_start + step * np.arange(count, dtype=np.int64)
        return _Section(contig, starts, starts + span, rows["value"])

    def _leaves(self, root: int, key_size: int, fields: str) -> Iterator[tuple[Any, ...]]:
        """The items in the leaves of the tree at the offset `root`, from left to right.

        Each item is a tuple: a key of `key_size` bytes, and then the values of the `struct` format `fields`.
        """
        waiting = [root]
        seen = set()
        while waiting:
            offset = waiting.pop()
            if offset in seen:
                raise ValueError("The tree has a loop.")
            seen.add(offset)
            is_leaf, count = self._unpack(offset, layout.NODE_HEADER)
            item = struct.Struct(f"{self._order}{key_size}s{fields if is_leaf else layout.CHILD}")
            content = self._read(offset + self._size_of(layout.NODE_HEADER), count * item.size)
            if is_leaf:
                yield from item.iter_unpack(content)
            else:
                children = [child for _, child in item.iter_unpack(content)]
                waiting += reversed(children)

    def _size_of(self, fields: str) -> int:
        return struct.calcsize(self._order + fields)

    def _unpack(self, offset: int, fields: str) -> tuple[Any, ...]:
        return struct.unpack(self._order + fields, self._read(offset, self._size_of(fields)))

    def _read(self, offset: int, size: int) -> bytes:
        if offset + size > self._size:
            raise EOFError
        self._file.seek(offset)
        return self._file.read(size)
