"""The order of a challenge's positions: every whitelist row on the plus strand, then again on the minus."""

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
        """From the three columns of its rows."""
        numbers: dict[str, int] = {}
        row_contigs = np.array([numbers.setdefault(contig, len(numbers)) for contig in contigs], np.int64)
        return cls(tuple(numbers), row_contigs, np.array(starts, np.int64), np.array(ends, np.int64))

    @cached_property
    def offsets(self) -> Integers:
        return np.concatenate(([0], np.cumsum(self.ends - self.starts)))

    @property
    def strand_length(self) -> int:
        return int(self.offsets[-1])

    @property
    def length(self) -> int:
        return 2 * self.strand_length

    @cached_property
    def contig_sizes(self) -> dict[str, int]:
        """The positions that each contig has on one strand."""
        sizes = np.bincount(self.row_contigs, self.ends - self.starts).astype(np.int64)
        return dict(zip(self.contigs, sizes.tolist(), strict=True))

    @cached_property
    def contig_names(self) -> ContigNames:
        return ContigNames(self.contigs)

    @cached_property
    def contig_rows(self) -> dict[str, Integers]:
        """The indices of each contig's rows."""
        cuts = np.cumsum(np.bincount(self.row_contigs))[:-1]
        return dict(
            zip(self.contigs, np.split(np.argsort(self.row_contigs, kind="stable"), cuts), strict=True)
        )

    @cached_property
    def contig_offsets(self) -> Integers:
        """The plus-strand offsets where the contig changes, with 0 first and `strand_length` last."""
        return self.offsets[np.flatnonzero(np.diff(self.row_contigs, prepend=-1, append=-1))]

    def rows_at(self, offsets: Integers) -> Integers:
        return self.offsets.searchsorted(offsets % self.strand_length, "right") - 1

    def chunks(self, contig: str | None = None) -> Iterator[tuple[str, int, Integers]]:
        """One strand in order, or one contig's share of it: contig, first offset, positions."""
        for first, last in pairwise(self.contig_offsets) if contig is None else self.contig_runs[contig]:
            for start in range(first, last, CHUNK_BASES):
                yield self.contig_at(start)[0], start, self.positions(start, min(start + CHUNK_BASES, last))

    def contig_at(self, offset: int) -> tuple[str, int]:
        """The contig of a plus-strand offset, and the offset at which the next one begins."""
        end = self.contig_offsets[self.contig_offsets.searchsorted(offset, "right")]
        return self.contigs[self.row_contigs[self.offsets.searchsorted(offset, "right") - 1]], int(end)

    def on_both_strands(self, rows: ArrayLike) -> Integers:
        """Rows of plus-strand offsets, followed by the same on the minus strand."""
        return np.concatenate([rows, np.add(rows, self.strand_length)])

    def positions(self, start: int, stop: int) -> Integers:
        """The 0-based positions of these plus-strand offsets."""
        first, last = self.rows_at(np.array([start, stop - 1]))
        rows = slice(first, last + 1)
        widths = np.diff(self.offsets[first : last + 2].clip(start, stop))
        return np.arange(start, stop) + np.repeat(self.starts[rows] - self.offsets[rows], widths)

    @cached_property
    def contig_runs(self) -> dict[str, list[tuple[int, int]]]:
        """The plus-strand offsets from which and up to which each contig's rows follow one another."""
        runs = defaultdict(list)
        for first, last in pairwise(self.contig_offsets.tolist()):
            runs[self.contig_at(first)[0]].append((first, last))
        return runs

    def rows(self) -> Iterator[tuple[str, int, int]]:
        contigs = (self.contigs[number] for number in self.row_contigs.tolist())
        return zip(contigs, self.starts.tolist(), self.ends.tolist(), strict=True)

    def between(self, start: int, stop: int) -> Self:
        """The template of these plus-strand offsets."""
        starts = self.starts + np.maximum(start - self.offsets[:-1], 0)
        ends = self.ends - np.maximum(self.offsets[1:] - stop, 0)
        kept = starts < ends
        return self.of(np.array(self.contigs, object)[self.row_contigs[kept]], starts[kept], ends[kept])

    def locate(self, offset: int) -> str | None:
        if offset >= self.length:
            return None
        row = self.rows_at(np.array([offset]))[0]
        position = self.starts[row] + offset % self.strand_length - self.offsets[row] + 1
        strand = "+" if offset < self.strand_length else "-"
        return f"{self.contigs[self.row_contigs[row]]}:{position}:{strand}, 1-based"


def check_contigs(names: Iterable[str], known: Collection[str], where: str) -> None:
    if unknown := [name for name in names if name not in known]:
        raise InputError(f"There is no contig {unknown[0]!r} in {where}, which has: {some_of(known, 20)}")


def read_template(path: Path) -> Template:
    numbers: dict[str, int] = {}
    blocks = []
    for rows in read_rows(path, [STRANDED_INTERVALS]):
        contigs = np.array([numbers.setdefault(contig, len(numbers)) for contig in rows.contigs])
        signs = (rows.strands == "+").astype(int) - (rows.strands == "-")
        blocks.append([contigs[rows.row_contigs], rows.records["start"], rows.records["end"], signs])
    if not blocks:
        raise InputError(f"{path}: the template has no rows.")
    plus, minus = np.array_split(np.hstack(blocks), 2, axis=1)
    if not np.array_equal(plus[:3], minus[:3]) or np.any(plus[3] != 1) or np.any(minus[3] != -1):
        raise InputError(
            f"{path}: a template lists its rows as +, then the same rows in the same order as -."
        )
    return Template(tuple(numbers), *plus[:3].copy())
