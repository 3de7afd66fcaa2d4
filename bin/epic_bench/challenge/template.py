"""The order of a challenge's positions: every whitelist row on the plus strand, then again on the minus.

A *row* is one scored interval. A *position* is a scored base on one strand, given by its 0-based coordinate
on its contig. A *vector* has one value for each position in that order, and an *offset* is an index into a
vector. A *run* is a stretch of consecutive rows on the same contig.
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

# The number of bases to process at once: enough to hide NumPy's overhead per call, while arrays stay small.
CHUNK_BASES = 1 << 19


@dataclass(frozen=True, eq=False)
class Template:
    """The scored intervals, 0-based and half-open. Within a row, coordinates ascend on both strands.

    Row `i` lies on `contigs[row_contigs[i]]`. Its plus values start at `offsets[i]` of a vector, and its
    minus values at `strand_length + offsets[i]`.

    Example:
        >>> template = load_template("test_data/toyFly")
        >>> for contig, start, end in template.rows():
        ...     print(contig, end - start)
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
        """The plus-strand offset at which each row begins, then `strand_length`."""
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
        """The largest end among each contig's rows, which is the least length that the contig can have."""
        ends = np.zeros(len(self.contigs), np.int64)
        np.maximum.at(ends, self.row_contigs, self.ends)
        return dict(zip(self.contigs, ends.tolist(), strict=True))

    @cached_property
    def contig_names(self) -> ContigNames:
        """A lookup of the contigs that also accepts other spellings, such as 1 for chr1."""
        return ContigNames(self.contigs)

    @cached_property
    def contig_rows(self) -> dict[str, Integers]:
        """The indices of each contig's rows."""
        rows_by_contig = np.argsort(self.row_contigs, kind="stable")
        # Contig `i` has the rows `rows_by_contig[edges[i] : edges[i + 1]]`.
        edges = [0, *np.cumsum(np.bincount(self.row_contigs)).tolist()]
        return {
            contig: rows_by_contig[first:last]
            for contig, (first, last) in zip(self.contigs, pairwise(edges), strict=True)
        }

    @cached_property
    def _run_edges(self) -> Integers:
        """The index of each run's first row, followed by the number of rows.

        For example, rows on the contigs A, A, B give 0, 2, 3.
        """
        no_contig = -1
        return np.flatnonzero(np.diff(self.row_contigs, prepend=no_contig, append=no_contig))

    @cached_property
    def run_offsets(self) -> Integers:
        """The plus-strand offset at which each run of rows on one contig begins, then `strand_length`."""
        return self.offsets[self._run_edges]

    @cached_property
    def contig_runs(self) -> dict[str, list[tuple[int, int]]]:
        """For each contig, the half-open (start, end) plus-strand offsets of each of its runs."""
        run_contigs = self.row_contigs[self._run_edges[:-1]].tolist()
        runs = defaultdict(list)
        for number, run in zip(run_contigs, pairwise(self.run_offsets.tolist()), strict=True):
            runs[self.contigs[number]].append(run)
        return runs

    def rows_at(self, offsets: Integers) -> Integers:
        """The index of the row that holds each offset, of either strand."""
        return self.offsets.searchsorted(offsets % self.strand_length, "right") - 1

    def chunks(self, contig: str | None = None) -> Iterator[tuple[str, int, Integers]]:
        """Yields the plus strand's positions, or only those on `contig`, in chunks of up to `CHUNK_BASES`.

        Each chunk lies on one contig, and is given as (contig, first offset, 0-based coordinates).
        """
        runs = pairwise(self.run_offsets) if contig is None else self.contig_runs[contig]
        for first, last in runs:
            run_contig, _ = self.contig_at(first)
            for start in range(first, last, CHUNK_BASES):
                stop = min(start + CHUNK_BASES, last)
                yield run_contig, start, self.positions(start, stop)

    def contig_at(self, offset: int) -> tuple[str, int]:
        """The contig of a plus-strand offset, and the offset at which that contig's run ends."""
        row = self.offsets.searchsorted(offset, "right") - 1
        next_run = self.run_offsets.searchsorted(offset, "right")
        return self.contigs[self.row_contigs[row]], int(self.run_offsets[next_run])

    def on_both_strands(self, rows: ArrayLike) -> Integers:
        """The plus-strand offsets in `rows`, followed by the offsets of the same bases on the minus strand.

        `rows` is a flat array of offsets, or an array of (start, end) pairs of offsets.
        """
        return np.concatenate([rows, np.add(rows, self.strand_length)])

    def positions(self, start: int, stop: int) -> Integers:
        """The 0-based position on its contig of each plus-strand offset from `start` up to `stop`."""
        first_row, last_row = self.rows_at(np.array([start, stop - 1]))
        rows = slice(first_row, last_row + 1)
        # Within a row, position minus offset is constant. That difference is repeated for each of the row's
        # offsets in `start:stop`, and added to them.
        edges = self.offsets[first_row : last_row + 2].clip(start, stop)
        offset_to_position = self.starts[rows] - self.offsets[rows]
        return np.arange(start, stop) + np.repeat(offset_to_position, np.diff(edges))

    def rows(self) -> Iterator[tuple[str, int, int]]:
        """The contig, start and end of each row."""
        contigs = (self.contigs[number] for number in self.row_contigs.tolist())
        return zip(contigs, self.starts.tolist(), self.ends.tolist(), strict=True)

    def between(self, start: int, stop: int) -> Self:
        """A template of only the plus-strand offsets `start:stop`. Rows that cross an edge are trimmed."""
        bases_before = np.maximum(start - self.offsets[:-1], 0)
        bases_after = np.maximum(self.offsets[1:] - stop, 0)
        starts = self.starts + bases_before
        ends = self.ends - bases_after
        is_kept = starts < ends
        contigs = (self.contigs[number] for number in self.row_contigs[is_kept].tolist())
        return self.of(contigs, starts[is_kept], ends[is_kept])

    def locate(self, offset: int) -> str | None:
        """An offset's genomic position for a message, such as "chr1:101:+, 1-based".

        None if the offset is past the vector's end.
        """
        if offset >= self.length:
            return None
        (row,) = self.rows_at(np.array([offset]))
        contig = self.contigs[self.row_contigs[row]]
        into_row = offset % self.strand_length - self.offsets[row]
        position = self.starts[row] + into_row + 1
        strand = "+" if offset < self.strand_length else "-"
        return f"{contig}:{position}:{strand}, 1-based"


def check_contigs(names: Iterable[str], known: Collection[str], where: str) -> None:
    """Raises for the first of `names` that is not in `known`. `where` describes `known` in the message."""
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

    # The stacked array has a column for each line of the file, with its contig number, start and end.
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
