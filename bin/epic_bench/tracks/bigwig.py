"""bigWig, as Kent et al. (2010) describe it. No library for it has wheels for every supported Python.

A file holds a header, a tree of its contigs, and compressed sections of rows with a tree that indexes them.
Each zoom level then holds summaries of the rows, with an index of its own.
"""

import struct
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate, chain, groupby, islice
from operator import itemgetter
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
from isal import isal_zlib

from epic_bench.array_types import Array
from epic_bench.errors import InputError
from epic_bench.scoring.cores import on_threads
from epic_bench.storage.store import Store, scratch
from epic_bench.storage.streams import open_bytes, writing
from epic_bench.tracks.tables import RECORD, Rows

BATCH_ROWS = 200_000
LONGEST_CONTIG = 2**32 - 1
MAGIC = (bytes.fromhex("26fc8f88"), bytes.fromhex("888ffc26"))  # Little-endian, and big-endian.
SECTION_ROWS, NODE_ITEMS = 1024, 256
ZOOM_BASES = [64 * 4**level for level in range(10)]

# Magic, version, zoom levels; the offsets of contigs, rows, index and total summary; a block's inflated size.
_HEADER = "4sHHQQQ12xQI8x"
_SECTION = "IIIIIBxH"  # Contig, start, end, step, span, kind and rows.
_ROW_FIELDS = {
    1: "<u4,<u4,<f4",
    2: "<u4,<f4",
    3: "<f4,",
}  # The kinds are bedGraph, variableStep and fixedStep.
_CONTIGS_MAGIC, _INDEX_MAGIC = 0x78CA8C91, 0x2468ACE0
_LARGEST_SECTION = 24 + 12 * 0xFFFF
_PLACE = [("contig", "<u4"), ("start", "<u4"), ("end", "<u4"), ("bases", "<u4")]
_ZOOM_ROW, _SUMMARY = (
    np.dtype([*_PLACE, *((name, kind) for name in ("min", "max", "sum", "squares"))])
    for kind in ("<f4", "f8")
)
_Block = tuple[Sequence[int], bytes]  # Its first and last contig and base, and its data.
_BLOCKS_AT_ONCE = 64


class Runs(NamedTuple):
    """Rows on one contig, 0-based and half-open."""

    contig: str
    starts: Array
    ends: Array
    values: Array


def is_bigwig(path: Path) -> bool:
    # A look into a pipe would take its first rows away.
    if not path.is_file():
        return False
    with open_bytes(path) as stream:
        return stream.read(4) in MAGIC


class _Reader:
    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._order, self._size = file, "<>"[MAGIC.index(file.read(4))], file.seek(0, 2)
        *_, self._contigs_at, self._rows_at, self._index_at, _, self._is_deflated = self._unpack(0, _HEADER)

    def _read(self, offset: int, size: int) -> bytes:
        if offset + size > self._size:
            raise EOFError
        self._file.seek(offset)
        return self._file.read(size)

    def _unpack(self, offset: int, fields: str) -> tuple[Any, ...]:
        return struct.unpack(self._order + fields, self._read(offset, struct.calcsize(self._order + fields)))

    def _leaves(self, root: int, key_size: int, fields: str) -> Iterator[tuple[Any, ...]]:
        waiting, seen = [root], set()
        while waiting:
            if (offset := waiting.pop()) in seen:
                raise ValueError("The tree has a loop.")
            seen.add(offset)
            is_leaf, count = self._unpack(offset, "?xH")
            item = struct.Struct(f"{self._order}{key_size}s{fields if is_leaf else 'Q'}")
            items = item.iter_unpack(self._read(offset + 4, count * item.size))
            if is_leaf:
                yield from items
            else:
                waiting += reversed([child for _, child in items])

    def contigs(self) -> dict[int, tuple[str, int]]:
        (key_size,) = self._unpack(self._contigs_at, "8xI")
        leaves = self._leaves(self._contigs_at + 32, key_size, "II")
        return {number: (name.rstrip(b"\0").decode(), length) for name, number, length in leaves}

    def sections(self) -> Iterator[tuple[int, Array]]:
        # pyBigWig writes no index for no rows. A file that it never closed lacks the last magic number too.
        if not self._index_at and self._read(self._size - 4, 4) in MAGIC:
            return
        magic, indexed = self._unpack(self._index_at, "I4xQ")
        leaves = list(self._leaves(self._index_at + 48, 16, "QQ"))
        if magic != _INDEX_MAGIC or len(leaves) < min(indexed, *self._unpack(self._rows_at, "Q")):
            raise ValueError("The index is not whole.")
        for _, offset, size in leaves:
            data = self._read(offset, size)
            if self._is_deflated:
                data = (inflater := isal_zlib.decompressobj()).decompress(data, _LARGEST_SECTION + 1)
                if not inflater.eof:
                    raise EOFError
            contig, start, _, step, span, kind, count = struct.unpack_from(self._order + _SECTION, data)
            rows = np.frombuffer(data, _ROW_FIELDS[kind].replace("<", self._order), count, 24)
            records = np.zeros(count, RECORD)
            records["start"] = start + step * np.arange(count) if kind == 3 else rows["f0"]
            records["end"] = rows["f1"] if kind == 1 else records["start"] + span
            records["value"] = rows[f"f{3 - kind}"]
            if np.any(records["end"] < records["start"]):
                raise ValueError("A row ends before it starts.")
            yield contig, records


def read_bigwig(path: Path, lengths: dict[str, int]) -> Iterator[Rows]:
    """Fills in the `lengths` that the file states."""
    with path.open("rb") as file:
        try:
            reader = _Reader(file)
            contigs = reader.contigs()
            lengths.update(contigs.values())
            for contig, sections in groupby(reader.sections(), itemgetter(0)):
                for _, first in sections:
                    rest = (
                        records
                        for _, records in islice(sections, BATCH_ROWS // max(len(first), SECTION_ROWS))
                    )
                    count = len(records := np.concatenate([first, *rest]))
                    yield Rows([contigs[contig][0]], np.zeros(count, int), np.full(count, "."), records)
        except (EOFError, KeyError, ValueError, struct.error, isal_zlib.error) as fault:
            raise InputError(
                f"{path}: the bigWig is damaged, cut short or gzipped. Write or copy it again."
            ) from fault


def _split(items: Any, size: int) -> list[Any]:
    return [items[at : at + size] for at in range(0, len(items), size)]


def _write_tree(
    file: IO[bytes], leaves: Sequence[tuple[bytes, bytes]], node_key: Callable[[bytes, bytes], bytes]
) -> None:
    """From the root down. `node_key` makes a node's key from its first and its last."""
    levels = [_split(leaves, NODE_ITEMS)]
    while len(levels[0]) > 1:
        parents = [(node_key(node[0][0], node[-1][0]), bytes(8)) for node in levels[0]]
        levels.insert(0, _split(parents, NODE_ITEMS))
    sizes = (4 + len(node) * len(b"".join(node[0])) for node in chain(*levels))
    children = islice(accumulate(sizes, initial=file.tell()), 1, None)
    for level in levels:
        for node in level:
            file.write(struct.pack("<?xH", is_leaf := level is levels[-1], len(node)))
            file.writelines(
                key + (value if is_leaf else struct.pack("<Q", next(children))) for key, value in node
            )


def _write_contigs(file: IO[bytes], lengths: dict[str, int]) -> None:
    width = max(len(name.encode()) for name in lengths)
    leaves = [
        (name.encode().ljust(width, b"\0"), struct.pack("<II", number, lengths[name]))
        for number, name in enumerate(sorted(lengths))
    ]
    file.write(struct.pack("<IIIIQ8x", _CONTIGS_MAGIC, min(NODE_ITEMS, len(leaves)), width, 8, len(leaves)))
    _write_tree(file, leaves, lambda first, _: first)


def _compressed(blocks: list[_Block]) -> list[_Block]:
    return [(bounds, isal_zlib.compress(data, 1)) for bounds, data in blocks]


def _write_indexed(file: IO[bytes], blocks: Iterator[_Block]) -> tuple[int, int]:
    """Gives the count of the blocks, and the index's offset."""
    leaves, batches = [], iter(lambda: list(islice(blocks, _BLOCKS_AT_ONCE)), [])
    for bounds, data in chain.from_iterable(on_threads(_compressed, batches)):
        place = file.tell(), file.write(data)
        leaves.append((struct.pack("<IIII", *bounds), struct.pack("<QQ", *place)))
    offset, whole = file.tell(), leaves[0][0][:8] + leaves[-1][0][8:]
    file.write(struct.pack("<IIQ16sQI4x", _INDEX_MAGIC, NODE_ITEMS, len(leaves), whole, offset, 1))
    _write_tree(file, leaves, lambda first, last: first[:8] + last[8:])
    return len(leaves), offset


def _merged(rows: Any, bases: int) -> Array:
    """A summary of the rows that start in each bin. A wider row has one value, and stays apart uncut."""
    contigs, starts, ends = rows["contig"], rows["start"], rows["end"]
    bins = starts // bases
    is_first = (contigs[1:] != contigs[:-1]) | (bins[1:] != bins[:-1]) | (ends[1:] - starts[1:] >= bases)
    firsts = np.flatnonzero(np.append(True, is_first))
    columns = [contigs[firsts], starts[firsts], ends[np.append(firsts[1:], len(ends)) - 1]]
    joins = {"bases": np.add, "min": np.minimum, "max": np.maximum, "sum": np.add, "squares": np.add}
    return np.rec.fromarrays(
        columns + [join.reduceat(rows[x], firsts) for x, join in joins.items()], _SUMMARY
    )


def _sections(batches: Iterable[Runs], numbers: dict[str, int], summaries: Store) -> Iterator[_Block]:
    for name, starts, ends, values in batches:
        contig, sums = numbers[name], (ends - starts) * values.astype(np.float64)
        columns = np.full(len(ends), contig), starts, ends, ends - starts, values, values, sums, sums * values
        summaries.append(_merged(dict(zip(_SUMMARY.fields or (), columns, strict=True)), ZOOM_BASES[0]))
        table = np.column_stack([starts, ends, values.astype(np.float32).view(np.uint32)]).astype("<u4")
        for rows in _split(table, SECTION_ROWS):
            start, end = rows[0, 0], rows[-1, 1]
            head = struct.pack(f"<{_SECTION}", contig, start, end, 0, 0, 1, len(rows))
            yield (contig, start, contig, end), head + rows.tobytes()


def _zoom_blocks(pieces: Iterable[Array]) -> Iterator[_Block]:
    for rows in pieces:
        with np.errstate(over="ignore"):
            data = rows.astype(_ZOOM_ROW).tobytes()
        yield (rows["contig"][0], rows["start"][0], rows["contig"][-1], rows["end"][-1]), data


def _write_zooms(file: IO[bytes], summaries: Store, finer_count: int) -> tuple[list[bytes], bytes]:
    """Gives the levels' headers, and the summary of all rows. Each level is made from the one before."""
    headers, start = [], 0
    for bases in ZOOM_BASES:
        stop = len(summaries)
        if 2 * (stop - start) <= finer_count:  # Or it would save a browser nothing.
            offset, finer_count = file.tell(), stop - start
            file.write(struct.pack("<I", finer_count))
            _, index = _write_indexed(file, _zoom_blocks(summaries.pieces(start, stop, SECTION_ROWS)))
            headers.append(struct.pack("<I4xQQ", bases, offset, index))
        for rows in summaries.pieces(start, stop):
            summaries.append(_merged(rows, 4 * bases))
        start = stop
    top = summaries.read(start, len(summaries))
    totals = top["bases"].sum(), top["min"].min(), top["max"].max(), top["sum"].sum(), top["squares"].sum()
    return headers, struct.pack("<Q4d", *totals)


def write_bigwig(path: Path, lengths: dict[str, int], batches: Iterable[Runs]) -> None:
    """The rows are sorted by contig name and position."""
    numbers = {name: number for number, name in enumerate(sorted(lengths))}
    # Readers do not expect an empty index, so a track with no rows gets one of 0.
    first = next(batches := iter(batches), Runs(next(iter(lengths)), *np.array([[0], [1], [0]])))
    totals_at = 64 + 24 * len(ZOOM_BASES)
    with scratch(_SUMMARY, path.parent) as summaries, writing(str(path)), path.open("wb") as file:
        file.write(bytes(contigs_at := totals_at + 40))
        _write_contigs(file, lengths)
        rows_at = file.tell()
        file.write(bytes(8))
        sections, index_at = _write_indexed(file, _sections(chain([first], batches), numbers, summaries))
        zooms, totals = _write_zooms(file, summaries, sections * SECTION_ROWS)
        file.write(MAGIC[0])
        offsets, largest = (contigs_at, rows_at, index_at, totals_at), SECTION_ROWS * _ZOOM_ROW.itemsize
        header = struct.pack(f"<{_HEADER}", MAGIC[0], 4, len(zooms), *offsets, largest) + b"".join(zooms)
        for offset, data in {0: header, totals_at: totals, rows_at: struct.pack("<Q", sections)}.items():
            file.seek(offset)
            file.write(data)
