"""Scores in an array for each contig and strand, gathered into chunks in template order.

The template lists the scored intervals, which are its *rows*. An *offset* counts scored bases along one
strand of the template, and a *position* is a 0-based coordinate on a contig.
"""

from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from epic_bench.array_types import Array
from epic_bench.challenge.template import Template
from epic_bench.errors import InputError
from epic_bench.opening.chunks import chunk_bases, chunk_starts
from epic_bench.opening.shapes import StrandArray
from epic_bench.storage.store import Store
from epic_bench.tracks.track import STRANDS, Bases

# A chunk of more contigs than this is quicker to read back from a scratch file than to gather again.
MANY_CONTIGS = 16


class ContigArray(NamedTuple):
    """One strand of one contig, from the array called `label`.

    With `has_every_base`, `values` is indexed by position. Otherwise `values` has only the scored bases.
    """

    label: str
    values: StrandArray
    has_every_base: bool


class _Part(NamedTuple):
    """The values that a chunk takes from one array, and their indices in it."""

    label: str
    indices: slice | Array
    values: Array


class _CachedValues(NamedTuple):
    """Where gathered values lie in the scratch file, in bytes, and their dtype."""

    start: int
    stop: int
    dtype: np.dtype[Any]


class ContigReader:
    """Reads `arrays`, by contig and strand, in template order. `name` is their source, for messages.

    Raw scores are read in several passes, and each small array in a file takes a call of its own. So a chunk
    with over `MANY_CONTIGS` contigs is gathered once and cached in `store`, a scratch file of bytes. With no
    `store`, nothing is cached.
    """

    def __init__(
        self,
        arrays: Mapping[tuple[str, str], ContigArray],
        name: str,
        template: Template,
        store: Store | None,
    ) -> None:
        self._arrays = arrays
        self._name = name
        self._template = template
        self._store = store
        self._cached: dict[tuple[str, int], list[_CachedValues]] = {}
        self._scored_before = _scored_before(template)

    def read(self) -> Iterator[Array]:
        """All the scores in chunks. Raises at the first NaN or plus infinity."""
        for strand in STRANDS:
            for start in chunk_starts(self._template):
                yield from self._chunk(strand, start)

    def _chunk(self, strand: str, start: int) -> list[Array]:
        """The values of the chunk at the offset `start`: one array, or several if dtypes differ."""
        store = self._store
        if store is not None and (strand, start) in self._cached:
            return [
                store.read(cached.start, cached.stop).view(cached.dtype)
                for cached in self._cached[strand, start]
            ]

        bases = chunk_bases(self._template, start)
        # Two dtypes are never joined, since the test for five decimals depends on a value's precision.
        by_type = groupby(self._parts(strand, start, bases), key=lambda part: part.values.dtype)
        pieces = [self._concatenate_checked(list(parts)) for _, parts in by_type]
        if store is not None and len(bases.contigs) > MANY_CONTIGS:
            self._cached[strand, start] = [_cache(values, store) for values in pieces]
        return pieces

    def _parts(self, strand: str, start: int, bases: Bases) -> Iterator[_Part]:
        """A `_Part` for each contig among `bases`, which are those of the chunk at the offset `start`."""
        firsts = bases.edges[:-1]
        rows = self._template.rows_at(start + firsts)
        # For each contig, the index of its first base in this chunk among the contig's scored bases.
        scored_before = self._scored_before[rows] + (start + firsts - self._template.offsets[rows])
        # A jump is an index where the position is not the previous one plus 1. A contig with no jump inside
        # it is read as a slice, which is faster than reading by an array of indices.
        jumps = np.flatnonzero(np.diff(bases.positions) != 1) + 1
        has_jumps = jumps.searchsorted(bases.edges[1:]) > jumps.searchsorted(firsts, "right")

        edges = bases.edges.tolist()
        for number, contig in enumerate(bases.contigs):
            array = self._arrays[contig, strand]
            positions = bases.positions[edges[number] : edges[number + 1]]
            indices: slice | Array = positions
            if not array.has_every_base:
                indices = _consecutive(int(scored_before[number]), len(positions))
            elif not has_jumps[number]:
                indices = _consecutive(int(positions[0]), len(positions))
            yield _Part(array.label, indices, array.values.read(indices))

    def _concatenate_checked(self, parts: list[_Part]) -> Array:
        """The parts' values end to end. Raises if one is NaN or plus infinity."""
        joined = np.concatenate([part.values for part in parts])
        if joined.max() < np.inf:
            return joined
        label, indices, values = next(part for part in parts if not part.values.max() < np.inf)
        first_wrong = np.flatnonzero(~(values < np.inf))[0]
        index = indices.start + first_wrong if isinstance(indices, slice) else indices[first_wrong]
        raise InputError(f"{self._name}: {label} has a NaN or infinite value at index {index}.")


def _consecutive(first: int, count: int) -> slice:
    return slice(first, first + count)


def _cache(values: Array, store: Store) -> _CachedValues:
    """Appends the values to a store of bytes, and returns where they lie."""
    start = store.append(values.view(np.uint8))
    return _CachedValues(start, start + values.nbytes, values.dtype)


def _scored_before(template: Template) -> Array:
    """For each row of the template, how many scored bases its contig has in the rows before it.

    Rows of 5 bases on chr1, 7 on chr2 and 3 on chr1 give 0, 0 and 5.
    """
    # With the rows sorted by contig, this is a running total minus the total at the contig's first row.
    by_contig = np.argsort(template.row_contigs, kind="stable")
    sizes = np.diff(template.offsets)[by_contig]
    in_earlier_rows = np.cumsum(sizes) - sizes
    contig_numbers = template.row_contigs[by_contig]
    first_row_of_contig = contig_numbers.searchsorted(contig_numbers)
    scored_before = np.empty_like(sizes)
    scored_before[by_contig] = in_earlier_rows - in_earlier_rows[first_row_of_contig]
    return scored_before
