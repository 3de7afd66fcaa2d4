"""Reads summed by site, in memory that follows the sites. A site is one number: contig, strand, position."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from epic_bench.array_types import Array
from epic_bench.tracks.tables import MAX_POSITION, RECORD, Rows

MINUS_BIT, CONTIG_STEP = MAX_POSITION, 2 * MAX_POSITION
BATCH_SITES = 1 << 18


def _merged(batches: Sequence[tuple[Array, Array]]) -> tuple[Array, Array]:
    sites, reads = map(np.concatenate, zip(*batches, strict=True))
    order = sites.argsort(kind="stable")  # It merges ascending runs, and the earlier sums are one.
    firsts = np.flatnonzero(np.diff(sites[order], prepend=-1))
    return sites[order[firsts]], np.add.reduceat(reads[order], firsts)


def summed_rows(batches: Iterable[tuple[Array, Array]], contigs: Iterable[str]) -> Iterator[Rows]:
    """A row for each site of the batches, which hold sites and their reads. `contigs` are read after them."""
    waiting, size = [(np.zeros(0, np.int64), np.zeros(0))], 0
    for batch in batches:
        waiting.append(batch)
        if (size := size + len(batch[0])) > len(waiting[0][0]) // 2:
            waiting, size = [_merged(waiting)], 0
    (all_sites, reads), names = _merged(waiting), list(contigs)
    for first in range(0, len(reads), BATCH_SITES):
        sites = all_sites[first : first + BATCH_SITES]
        records = np.zeros(len(sites), RECORD)
        records["start"], records["value"] = sites % MINUS_BIT, reads[first : first + BATCH_SITES]
        records["end"] = records["start"] + 1
        yield Rows(names, sites // CONTIG_STEP, np.where(sites & MINUS_BIT, "-", "+"), records)
