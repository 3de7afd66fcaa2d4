"""The Gs that an assay adds before an RNA's first base, where the aligner kept them.

Reverse transcriptase adds Cs opposite the cap, so CAGE's reads often begin with a G, and those of template
switching with up to four. An aligner that clips nothing aligns them as mismatches, which moves the read's
start upstream. So among a read's first four aligned bases, the leading Gs up to the last that differs from
the genome do not count. An N in the genome never differs.

Reads come in any order, and a look into the genome for each would be slow. So a read's packed site is only
*marked* with its number of leading Gs. The marked sites are summed like any others, and then all compared
with the genome at once. A BAM spells the plus strand, so the minus strand's leading Gs are trailing Cs.
"""

import re
from functools import cache, lru_cache
from itertools import pairwise
from typing import Any

import numpy as np

from epic_bench.array_types import Array
from epic_bench.challenge.genome import ALPHABET, N
from epic_bench.reads.reference import Reference
from epic_bench.reads.site_counts import MINUS_BIT, is_on_minus, positions

MAX_ADDED_GS = 4

# Marks lie in the high bits of a site's position, which no BAM reaches. A mark is the number of leading Gs
# times the first, or else the second for a site that has been moved past its added Gs already.
_ONE_LEADING_G = 1 << 36
_CLIPPED_ALREADY = 1 << 39

_G = ALPHABET.index("G")
_C = ALPHABET.index("C")

_CIGAR_OPERATION = re.compile(r"(\d+)(\D)")
_CACHED_CIGARS = 1 << 14


def _gapless_bases(operations: list[tuple[str, str]]) -> int:
    """How many bases a CIGAR's lengths and letters align before the first insertion, deletion or intron."""
    bases = 0
    for length, letter in operations:
        if letter in "M=X":
            bases += int(length)
        elif letter not in "SH":
            break
    return bases


# These four are asked about millions of reads, which have few distinct CIGARs and first bases.
@lru_cache(_CACHED_CIGARS)
def _starts_gapless(cigar: str) -> bool:
    """Whether the base after any added Gs on the left is aligned with no gap before it."""
    return _gapless_bases(_CIGAR_OPERATION.findall(cigar)) > MAX_ADDED_GS


@lru_cache(_CACHED_CIGARS)
def _ends_gapless(cigar: str) -> bool:
    """Whether the base before any added Gs on the right is aligned with no gap after it."""
    return _gapless_bases(_CIGAR_OPERATION.findall(cigar)[::-1]) > MAX_ADDED_GS


@cache
def _mark_of_leading_gs(first_bases: str) -> int:
    """What to add to the site of a read that starts with these bases."""
    gs = len(first_bases) - len(first_bases.lstrip("G"))
    return gs * _ONE_LEADING_G


@cache
def _mark_of_trailing_cs(last_bases: str) -> int:
    """What to add to the site of a read on the minus strand that ends with these bases."""
    cs = len(last_bases) - len(last_bases.rstrip("C"))
    return cs * _ONE_LEADING_G


def _differs(genome_codes: Array, read_code: int) -> Array:
    """Which of the genome's bases are known, and are not the read's."""
    return np.asarray((genome_codes != read_code) & (genome_codes != N))


class AddedGs:
    """Marks the sites of reads that begin with G, and then moves them past the Gs that the assay added."""

    def __init__(self, reference: Reference) -> None:
        self._reference = reference

    def marked_on_plus(self, site: int, record: Any, bases: str) -> int:
        """The marked site of an RNA that starts at the left of a pysam record with these aligned bases."""
        if _starts_gapless(record.cigarstring):
            return site + _mark_of_leading_gs(bases[:MAX_ADDED_GS])
        return self._clipped_across_gap(site, record, record.get_aligned_pairs(matches_only=True), "G")

    def marked_on_minus(self, site: int, record: Any, bases: str) -> int:
        """The marked site of an RNA that starts at the right of a pysam record with these aligned bases."""
        if _ends_gapless(record.cigarstring):
            return site + _mark_of_trailing_cs(bases[-MAX_ADDED_GS:])
        return self._clipped_across_gap(site, record, record.get_aligned_pairs(matches_only=True)[::-1], "C")

    def _clipped_across_gap(self, site: int, record: Any, pairs: list[tuple[int, int]], letter: str) -> int:
        """The final site of a rare read with an indel or an intron among its first bases, found base by base.

        `pairs` are each aligned base's index in the read and its position, from the RNA's start on.
        `letter` is G as the record spells it.
        """
        strand_start = site - site % MINUS_BIT
        for (index, position), (_, next_position) in pairwise(pairs[: MAX_ADDED_GS + 1]):
            base = np.array([strand_start + position])
            if record.query_sequence[index] != letter or not self._reference.has_bases(base).item():
                break
            if _differs(self._reference.around(base, flank=0), ALPHABET.index(letter)).item():
                site = strand_start + next_position + _CLIPPED_ALREADY
        return site

    def clipped(self, marked_sites: Array) -> tuple[Array, Array]:
        """The site at which each marked site's reads count, and whether they had added Gs."""
        marks = positions(marked_sites) - marked_sites % _ONE_LEADING_G
        sites = marked_sites - marks
        has_added_gs = marks == _CLIPPED_ALREADY
        leading_gs = marks % _CLIPPED_ALREADY // _ONE_LEADING_G

        candidates = np.flatnonzero((leading_gs > 0) & self._reference.has_bases(sites))
        added = self._count_added(sites[candidates], leading_gs[candidates])
        has_added_gs[candidates] = added > 0
        sites[candidates] += np.where(is_on_minus(sites[candidates]), -added, added)
        return sites, has_added_gs

    def _count_added(self, sites: Array, leading_gs: Array) -> Array:
        """For each site, the number of its leading Gs up to the last that differs from the genome."""
        centre = MAX_ADDED_GS - 1
        words = self._reference.around(sites, flank=centre)
        is_minus = is_on_minus(sites)
        added = np.zeros(len(sites), np.int64)
        for distance in range(MAX_ADDED_GS):
            differs_on_plus = _differs(words[:, centre + distance], _G)
            differs_on_minus = _differs(words[:, centre - distance], _C)
            differs = np.where(is_minus, differs_on_minus, differs_on_plus)
            added[differs & (distance < leading_gs)] = distance + 1
        return added
