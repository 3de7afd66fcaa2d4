"""The order of a challenge's positions: every whitelist row on the plus strand, then again on the minus.

A *vector* has one value for each position in that order, and an *offset* is an index into it. A *position*
is a 0-based coordinate on a contig.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from epic_bench.array_types import Integers
from epic_bench.errors import InputError, some_of
from epic_bench.tracks.contigs import ContigNames
from epic_bench.tracks.tables import STRANDED_INTERVALS, read_rows

# Work on so many bases at a time keeps NumPy busy, and its arrays small.
CHUNK_BASES = 1 << 19


@dataclass(frozen=True, eq=False)
class Template:
    """The rows of one strand, 0-based and half-open. Both strands ascend within a row.

    Row `i` lies on `contigs[row_contigs[i]]`. Its plus values start at `offsets[i]` of a vector, and its
    minus values at `strand_length + offsets[i]`.
    """

    contigs: tuple[str, ...]
    row_contigs: Integers
    starts: Integers
    ends: Integers

    @classmethod
    def of(cls, contigs: Iterable[str], starts: ArrayLike, ends: ArrayLike) -> Self:
        """The template whose rows have these contigs, starts and ends."""
        numbers: dict[str, int] = {}
        row_contigs = [numbers.setdefault(contig, len(numbers)) for contig in contigs]
        return cls(
            contigs=tuple(numbers),
            row_contigs=np.array(row_contigs, np.int64),
            starts=np.array(starts, np.int64),
            ends=np.array(ends, np.int64),
        )

    @cached_property
    def offsets(self) -> Integers:
        """The plus-strand offset at which each row begins, and last `strand_length`."""
        return np.concatenate(([0], np.cumsum(self.ends - self.starts)))

    @property
    def strand_length(self) -> int:
        """The number of positions on one strand."""
        return int(self.offsets[-1])

    @property
    def length(self) -> int:
        """The number of positions on both strands, which is the length of a vector."""
        return 2 * self.strand_length

    @cached_property
    def contig_sizes(self) -> dict[str, int]:
        """The number of positions that each contig has on one strand."""
        sizes = np.bincount(self.row_contigs, weights=self.ends - self.starts).astype(np.int64)
        return dict(zip(self.contigs, sizes.tolist(), strict=True))

    @cached_property
    def contig_ends(self) -> dict[str, int]:
        """The furthest end among each contig's rows, which is the least length that it can have."""
        ends = np.zeros(len(self.contigs), np.int64)
        np.maximum.at(ends, self.row_contigs, self.ends)
        return dict(zip(self.contigs, ends.tolist(), strict=True))

    @cached_property
    def contig_names(self) -> ContigNames:
        """The contigs, to be found under other spellings too, such as 1 for chr1."""
        return ContigNames(self.contigs)

    @cached_property
    def contig_rows(self) -> dict[str, Integers]:
        """The indices of each contig's rows."""
        rows_by_contig = np.argsort(self.row_contigs, kind="stable")
        edges = [0, *np.cumsum(np.bincount(self.row_contigs)).tolist()]
        return {
            contig: rows_by_contig[first:last]
            for contig, (first, last) in zip(self.contigs, pairwise(edges), strict=True)
        }

    @cached_property
    def _run_edges(self) -> Integers:
        """The rows at which the contig changes, with 0 first and the number of rows last."""
        no_contig = -1
        return np.flatnonzero(np.diff(self.row_contigs, prepend=no_contig, append=no_contig))

    @cached_property
    def contig_offsets(self) -> Integers:
        """The plus-strand offsets where the contig changes, with 0 first and `strand_length` last."""
        return self.offsets[self._run_edges]

    @cached_property
    def contig_runs(self) -> dict[str, list[tuple[int, int]]]:
        """For each contig, the first and the end offset of each unbroken run of its plus-strand rows."""
        run_contigs = self.row_contigs[self._run_edges[:-1]].tolist()
        runs = defaultdict(list)
        for number, run in zip(run_contigs, pairwise(self.contig_offsets.tolist()), strict=True):
            runs[self.contigs[number]].append(run)
        return runs

    def rows_at(self, offsets: Integers) -> Integers:
        """The index of the row that holds each offset, of either strand."""
        return self.offsets.searchsorted(offsets % self.strand_length, "right") - 1

    def chunks(self, contig: str | None = None) -> Iterator[tuple[str, int, Integers]]:
        """Pieces of one strand, or of one contig's share of it: the contig, first offset and positions."""
        runs = pairwise(self.contig_offsets) if contig is None else self.contig_runs[contig]
        for first, last in runs:
            run_contig, _ = self.contig_at(first)
            for start in range(first, last, CHUNK_BASES):
                stop = min(start + CHUNK_BASES, last)
                yield run_contig, start, self.positions(start, stop)

    def contig_at(self, offset: int) -> tuple[str, int]:
        """The contig of a plus-strand offset, and the offset at which the next contig begins."""
        row = self.offsets.searchsorted(offset, "right") - 1
        next_run = self.contig_offsets.searchsorted(offset, "right")
        return self.contigs[self.row_contigs[row]], int(self.contig_offsets[next_run])

    def on_both_strands(self, rows: ArrayLike) -> Integers:
        """These plus-strand offsets, or rows of them, followed by the same on the minus strand."""
        return np.concatenate([rows, np.add(rows, self.strand_length)])

    def positions(self, start: int, stop: int) -> Integers:
        """The 0-based position on its contig of each plus-strand offset from `start` up to `stop`."""
        first_row, last_row = self.rows_at(np.array([start, stop - 1]))
        rows = slice(first_row, last_row + 1)
        edges = self.offsets[first_row : last_row + 2].clip(start, stop)
        offset_to_position = self.starts[rows] - self.offsets[rows]
        return np.arange(start, stop) + np.repeat(offset_to_position, np.diff(edges))

    def rows(self) -> Iterator[tuple[str, int, int]]:
        """The contig, start and end of each row."""
        contigs = (self.contigs[number] for number in self.row_contigs.tolist())
        return zip(contigs, self.starts.tolist(), self.ends.tolist(), strict=True)

    def between(self, start: int, stop: int) -> Self:
        """The template of the plus-strand offsets from `start` up to `stop`."""
        bases_before = np.maximum(start - self.offsets[:-1], 0)
        bases_after = np.maximum(self.offsets[1:] - stop, 0)
        starts = self.starts + bases_before
        ends = self.ends - bases_after
        is_kept = starts < ends
        contigs = (self.contigs[number] for number in self.row_contigs[is_kept].tolist())
        return self.of(contigs, starts[is_kept], ends[is_kept])

    def locate(self, offset: int) -> str | None:
        """An offset's place for a message, as in "chr1:101:+, 1-based", or None past the vector's end."""
        if offset >= self.length:
            return None
        (row,) = self.rows_at(np.array([offset]))
        contig = self.contigs[self.row_contigs[row]]
        into_row = offset % self.strand_length - self.offsets[row]
        position = self.starts[row] + into_row + 1
        strand = "+" if offset < self.strand_length else "-"
        return f"{contig}:{position}:{strand}, 1-based"


def check_contigs(names: Iterable[str], known: Collection[str], where: str) -> None:
    """Raises for the first of the names that is not `known`. The message says that it is not in `where`."""
    for name in names:
        if name not in known:
            raise InputError(f"There is no contig {name!r} in {where}, which has: {some_of(known, 20)}")


def read_template(path: Path) -> Template:
    """The template in a BED6 file, which lists all rows as + and then the same rows as -."""
    contig_numbers: dict[str, int] = {}
    interval_blocks = []
    strand_blocks = []
    for rows in read_rows(path, [STRANDED_INTERVALS]):
        numbers = np.array([contig_numbers.setdefault(name, len(contig_numbers)) for name in rows.contigs])
        interval_blocks.append([numbers[rows.row_contigs], rows.records["start"], rows.records["end"]])
        strand_blocks.append(rows.strands)
    if not interval_blocks:
        raise InputError(f"{path}: the template has no rows.")

    first_half, second_half = np.array_split(np.hstack(interval_blocks), 2, axis=1)
    first_strands, second_strands = np.array_split(np.concatenate(strand_blocks), 2)
    is_plus_then_minus = np.all(first_strands == "+") and np.all(second_strands == "-")
    if not (is_plus_then_minus and np.array_equal(first_half, second_half)):
        raise InputError(
            f"{path}: a template lists its rows as +, then the same rows in the same order as -."
        )
    # A copy, so that the second half is freed.
    row_contigs, starts, ends = first_half.copy()
    return Template(tuple(contig_numbers), row_contigs, starts, ends)
