"""Reads summed by site, with memory use proportional to the number of sites and not of reads.

A *site* is a base on one strand, packed into one integer: its contig's number times `CONTIG_STEP`, plus
`MINUS_BIT` on the minus strand, plus its 0-based position.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from epic_bench.array_types import Array
from epic_bench.tracks.tables import MAX_POSITION, RECORD, Rows

MINUS_BIT = MAX_POSITION
CONTIG_STEP = 2 * MAX_POSITION
BATCH_SITES = 1 << 18


class SiteCounts(NamedTuple):
    """Packed sites, and the number of reads at each."""

    sites: Array
    reads: Array


def contig_numbers(sites: Array) -> Array:
    return np.asarray(sites // CONTIG_STEP)


def positions(sites: Array) -> Array:
    return np.asarray(sites % MINUS_BIT)


def is_on_minus(sites: Array) -> Array:
    return np.asarray(sites & MINUS_BIT != 0)


def _merged(batches: Sequence[SiteCounts]) -> SiteCounts:
    """The batches as one batch with distinct, ascending sites. The reads of equal sites are added up."""
    sites = np.concatenate([batch.sites for batch in batches])
    reads = np.concatenate([batch.reads for batch in batches])
    # A stable sort merges runs that ascend already, such as the sum so far.
    order = sites.argsort(kind="stable")
    # Where each group of equal sites begins in sorted order: the sites 3, 3, 7 give 0, 2.
    firsts = np.flatnonzero(np.diff(sites[order], prepend=-1))
    return SiteCounts(sites[order[firsts]], np.add.reduceat(reads[order], firsts))


def summed(batches: Iterable[SiteCounts]) -> SiteCounts:
    """The ascending sites of all the batches, each with the sum of its reads.

    Batches wait until they are half as large as the sum so far, and are then merged into it. So memory stays
    near that of the sum, and a large sum is not sorted again for each small batch.
    """
    total = SiteCounts(np.zeros(0, np.int64), np.zeros(0))
    waiting = []
    waiting_sites = 0
    for batch in batches:
        waiting.append(batch)
        waiting_sites += len(batch.sites)
        if waiting_sites > len(total.sites) // 2:
            total = _merged([total, *waiting])
            waiting = []
            waiting_sites = 0
    return _merged([total, *waiting])


def site_rows(counts: SiteCounts, contigs: list[str]) -> Iterator[Rows]:
    """Yields the counts as batches of track rows, one row per site. `contigs` names the contig numbers."""
    for first in range(0, len(counts.sites), BATCH_SITES):
        batch = slice(first, first + BATCH_SITES)
        sites = counts.sites[batch]
        records = np.zeros(len(sites), RECORD)
        records["start"] = positions(sites)
        records["end"] = records["start"] + 1
        records["value"] = counts.reads[batch]
        strands = np.where(is_on_minus(sites), "-", "+")
        yield Rows(contigs, contig_numbers(sites), strands, records)
