"""A table's rows, set aside on disk and found again by contig and position."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from epic_bench.array_types import Array
from epic_bench.errors import InputError
from epic_bench.storage.store import Store
from epic_bench.tracks.tables import RECORD, Rows


class _Piece(NamedTuple):
    """Rows by ascending start: the bases that they lie within, and their place in the store."""

    start: int
    end: int
    offset: int
    size: int


def _piece(records: Array, offset: int) -> _Piece:
    return _Piece(int(records["start"][0]), int(records["end"].max()), offset, len(records))


class StoredRows:
    def __init__(self, store: Store, path: Path) -> None:
        self.path = path
        self._pieces: dict[str, list[_Piece]] = defaultdict(list)
        self._unsorted: set[str] = set()
        self._store = store

    def add(self, rows: Rows) -> None:
        records = rows.records[np.lexsort((rows.records["start"], rows.row_contigs))]
        offset, done = self._store.append(records), 0
        for contig, count in zip(rows.contigs, np.bincount(rows.row_contigs).tolist(), strict=False):
            if count:
                self._pieces[contig].append(_piece(records[done : done + count], offset + done))
                self._unsorted.add(contig)
                done += count

    @property
    def contigs(self) -> Collection[str]:
        """Those with rows."""
        return self._pieces.keys()

    def row_counts(self) -> Counter[str]:
        return Counter({name: sum(each.size for each in pieces) for name, pieces in self._pieces.items()})

    def rename(self, contigs: Mapping[str, str]) -> None:
        """Drops the contigs that get no name."""
        self._pieces = {contigs[name]: pieces for name, pieces in self._pieces.items() if name in contigs}
        self._unsorted = set(self._pieces)

    def _read(self, piece: _Piece) -> Array:
        return self._store.read(piece.offset, piece.offset + piece.size)

    def _sorted_pieces(self, contig: str) -> list[_Piece]:
        """Only a contig whose rows came in no order is held whole, once, to be sorted where it lies."""
        pieces = self._pieces.get(contig, [])
        if contig in self._unsorted:
            self._unsorted.remove(contig)
            pieces.sort()
            if any(later.start < earlier.end for earlier, later in pairwise(pieces)):
                records = np.concatenate([self._read(piece) for piece in pieces])
                order = np.argsort(records["start"], kind="stable")
                for index, chosen in enumerate(
                    np.split(order, np.cumsum([each.size for each in pieces[:-1]]))
                ):
                    self._store.write(pieces[index].offset, records[chosen])
                    pieces[index] = _piece(records[chosen], pieces[index].offset)
        return pieces

    def batches(self, contig: str, start: int = 0, end: float = np.inf) -> Iterator[Array]:
        """By ascending start. They include every row that touches the bases from `start` to `end`."""
        return (
            self._read(each) for each in self._sorted_pieces(contig) if each.start < end and each.end > start
        )

    def __iter__(self) -> Iterator[tuple[str, Array]]:
        return ((contig, records) for contig in self.contigs for records in self.batches(contig))

    def records(self, contig: str) -> Array:
        """By ascending start."""
        return np.concatenate([np.empty(0, RECORD), *self.batches(contig)])

    def last_ends(self) -> Counter[str]:
        return Counter({name: max(each.end for each in pieces) for name, pieces in self._pieces.items()})

    def refuse(self, contig: str, records: Array, what: str) -> None:
        """Raises if there are any `records`, naming the first."""
        if len(records):
            line, start, end, value = records[np.argmin(records["line"])].tolist()
            where = f"{self.path}, line {line}" if line else self.path
            others = f" (and at least {len(records) - 1} more)" if len(records) > 1 else ""
            valued = "" if np.isnan(value) else f" with value {value:.9g}"
            raise InputError(f"{where}: the row {contig} {start} {end}{valued}{others} {what}")

    def check_ends(self, contig: str, length: int) -> None:
        for records in self.batches(contig, length):
            self.refuse(
                contig,
                records[records["end"] > length],
                f"runs past the contig's end at {length}. Is it from another assembly, or 1-based?",
            )
