"""A track's rows, kept in a `Store` (an array in a scratch file) and looked up by contig and position.

A *record* is one row as NumPy holds it. A *piece* is the records of one contig from one call of `add`.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from epic_bench.array_types import Array
from epic_bench.errors import InputError
from epic_bench.storage.store import Store
from epic_bench.tracks.tables import MAX_POSITION, RECORD, Rows, concatenate_records

# Short contigs are joined into batches of this many rows, since a call of NumPy costs as much as 1,000 rows.
JOINED_ROWS = 1 << 16


class JoinedRows(NamedTuple):
    """Rows of several contigs, contig after contig and by ascending start.

    Row `i` is `records[i]`, and lies on `contigs[row_contigs[i]]`.
    """

    contigs: Sequence[str]
    row_contigs: Array
    records: Array


class _Piece(NamedTuple):
    """`size` records of one contig, sorted by start, which begin at index `offset` of the store.

    `start` is the lowest start coordinate among the records, and `end` the highest end coordinate.
    """

    start: int
    end: int
    offset: int
    size: int


class StoredRows:
    """The rows of the file at `path`. They may be added in any order, and come back sorted by start.

    A row is a record of its `line` in the file, its `start` and `end`, and its `value`.
    """

    def __init__(self, store: Store, path: Path) -> None:
        self.path = path
        self._store = store
        self._pieces: dict[str, list[_Piece]] = defaultdict(list)
        self._unsorted: set[str] = set()

    def add(self, rows: Rows) -> None:
        """Stores the rows, as one sorted piece for each contig."""
        if not len(rows.records):
            return
        order = np.lexsort((rows.records["start"], rows.row_contigs))
        records = rows.records.take(order)
        offset = self._store.append(records)

        # The records are now grouped by contig. `firsts` is the index of each group's first record: groups of
        # sizes 3, 2 and 4 give 0, 3 and 5.
        counts = np.bincount(rows.row_contigs)
        contig_numbers = np.flatnonzero(counts)
        sizes = counts[contig_numbers]
        firsts = np.cumsum(sizes) - sizes
        starts = records["start"][firsts]
        ends = np.maximum.reduceat(records["end"], firsts)
        pieces = np.column_stack([starts, ends, offset + firsts, sizes])
        for number, piece in zip(contig_numbers.tolist(), pieces.tolist(), strict=True):
            contig = rows.contigs[number]
            self._pieces[contig].append(_Piece(*piece))
            self._unsorted.add(contig)

    @property
    def contigs(self) -> Collection[str]:
        """The contigs that have rows."""
        return self._pieces.keys()

    def row_counts(self) -> Counter[str]:
        """How many rows each contig has."""
        return Counter({name: sum(piece.size for piece in pieces) for name, pieces in self._pieces.items()})

    def last_ends(self) -> Counter[str]:
        """The highest end coordinate among each contig's rows."""
        return Counter({name: max(piece.end for piece in pieces) for name, pieces in self._pieces.items()})

    def rename(self, new_names: Mapping[str, str]) -> None:
        """Renames the contigs by `new_names`, from old name to new. Contigs with no new name are dropped."""
        self._pieces = {new_names[name]: pieces for name, pieces in self._pieces.items() if name in new_names}
        self._unsorted = set(self._pieces)

    def _batches(self, contig: str, start: int = 0, end: int = MAX_POSITION) -> Iterator[Array]:
        """Arrays of a contig's records by ascending start, with every row that overlaps `start` to `end`.

        A few rows that do not overlap the interval may be included.
        """
        for piece in self._sorted_pieces(contig):
            if piece.start >= end or piece.end <= start:
                continue
            records = self._read(piece)
            if piece.start < start or piece.end > end:
                # Trims the piece: from the first record that ends after `start`, to the last that starts
                # before `end`.
                first = np.argmax(records["end"] > start)
                stop = np.count_nonzero(records["start"] < end)
                records = records[first:stop]
            if len(records):
                yield records

    def records_of(self, contigs: Sequence[str]) -> tuple[Array, Array]:
        """Two arrays over all rows of these contigs: each row's index into `contigs`, and each row's record.

        The rows are in the order of `contigs`, and by ascending start within a contig.
        """
        batches = list(self.joined(contigs))
        if not batches:
            return np.empty(0, np.int64), np.empty(0, RECORD)
        row_contigs = np.concatenate([batch.row_contigs for batch in batches])
        return row_contigs, concatenate_records([batch.records for batch in batches])

    def joined(self, contigs: Iterable[str] | None = None) -> Iterator[JoinedRows]:
        """The rows of these contigs, or of all, in batches that may hold many contigs."""
        names = list(self.contigs if contigs is None else contigs)
        return self.near(names, [0] * len(names), [MAX_POSITION] * len(names))

    def near(
        self, contigs: Sequence[str], starts: Sequence[int], ends: Sequence[int]
    ) -> Iterator[JoinedRows]:
        """Batches with every row that overlaps an interval: `starts[i]` up to `ends[i]` on `contigs[i]`.

        A contig may be listed for several intervals. A batch's `row_contigs` holds each row's `i`. A few rows
        that overlap no interval may be included.
        """
        interval_numbers: list[int] = []
        waiting: list[Array] = []
        waiting_rows = 0
        for number, interval in enumerate(zip(contigs, starts, ends, strict=True)):
            for records in self._batches(*interval):
                if waiting and waiting_rows + len(records) > JOINED_ROWS:
                    yield _join(contigs, interval_numbers, waiting)
                    interval_numbers = []
                    waiting = []
                    waiting_rows = 0
                interval_numbers.append(number)
                waiting.append(records)
                waiting_rows += len(records)
        if waiting:
            yield _join(contigs, interval_numbers, waiting)

    def refuse(self, contig: str, records: Array, what: str) -> None:
        """Raises if there are any `records`. The message quotes the earliest line and ends with `what`."""
        if not len(records):
            return
        line, start, end, value = records[np.argmin(records["line"])].tolist()
        where = f"{self.path}, line {line}" if line else self.path
        others = f" (and at least {len(records) - 1} more)" if len(records) > 1 else ""
        with_value = "" if np.isnan(value) else f" with value {value:.9g}"
        raise InputError(f"{where}: the row {contig} {start} {end}{with_value}{others} {what}")

    def refuse_rows(self, batch: JoinedRows, is_wrong: Array, what: str) -> None:
        """Raises if the mask `is_wrong` marks any row. The message is about the first such row's contig."""
        if not is_wrong.any():
            return
        number = batch.row_contigs[is_wrong][0]
        self.refuse(batch.contigs[number], batch.records[is_wrong & (batch.row_contigs == number)], what)

    def check_ends(self, contig: str, length: int) -> None:
        """Raises if a row runs past the end of a contig of this `length`."""
        for records in self._batches(contig, start=length):
            what = f"runs past the contig's end at {length}. Is it from another assembly, or 1-based?"
            self.refuse(contig, records[records["end"] > length], what)

    def _read(self, piece: _Piece) -> Array:
        return self._store.read(piece.offset, piece.offset + piece.size)

    def _sorted_pieces(self, contig: str) -> list[_Piece]:
        """A contig's pieces, ordered so that the starts ascend through all of them. Sorts on first use."""
        pieces = self._pieces.get(contig, [])
        if contig in self._unsorted:
            self._unsorted.remove(contig)
            pieces.sort()
            if any(later.start < earlier.end for earlier, later in pairwise(pieces)):
                pieces[:] = self._sort_across(pieces)
        return pieces

    def _sort_across(self, pieces: list[_Piece]) -> list[_Piece]:
        """Sorts the records of overlapping pieces together, and returns the pieces with their new bounds.

        The sorted records are written back over the old, so each piece keeps its offset and size. Only here
        is a whole contig held in memory, and only if the file's rows were out of order or overlap.
        """
        records = concatenate_records([self._read(piece) for piece in pieces])
        order = np.argsort(records["start"], kind="stable")
        sorted_pieces = []
        records_written = 0
        for piece in pieces:
            piece_records = records.take(order[records_written : records_written + piece.size])
            self._store.write(piece.offset, piece_records)
            sorted_pieces.append(
                piece._replace(start=int(piece_records["start"][0]), end=int(piece_records["end"].max()))
            )
            records_written += piece.size
        return sorted_pieces


def _join(contigs: Sequence[str], numbers: list[int], pieces: list[Array]) -> JoinedRows:
    """One batch from `pieces` of records, of which the i-th lies on `contigs[numbers[i]]`."""
    row_contigs = np.repeat(numbers, [len(records) for records in pieces])
    return JoinedRows(contigs, row_contigs, concatenate_records(pieces))
