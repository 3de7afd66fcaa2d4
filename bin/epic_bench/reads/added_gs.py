"""The Gs that an assay adds before an RNA's first base, where the aligner kept them.

Reverse transcriptase adds Cs opposite the cap, so CAGE's reads often begin with a G, and those of template
switching with up to four. An aligner that clips nothing aligns them as mismatches, which moves the read's
start upstream. So among a read's first four aligned bases, the leading Gs up to the last that differs from
the genome do not count. An N in the genome never differs.

Reads come in any order, and a look into the genome for each would be slow. So a read's packed site is only
*marked* with the places of its leading Gs. The marked sites are summed like any others, and then all compared
with the genome at once. A BAM spells the plus strand, so the minus strand's leading Gs are trailing Cs. It
may also spell a base as "=", which stands for the genome's.
"""

import re
from functools import lru_cache
from typing import Any

import numpy as np

from epic_bench.array_types import Array
from epic_bench.challenge.genome import ALPHABET, N
from epic_bench.reads.reference import Reference
from epic_bench.reads.site_counts import MINUS_BIT, is_on_minus, positions

MAX_ADDED_GS = 4

# Marks lie in the high bits of a site's position, which no BAM reaches. From this bit up, there is one for
# each of the first four bases, which is set if the read spells a G there.
_FIRST_G_BIT = 1 << 35
# This one marks a site that has been moved past its added Gs already.
_CLIPPED_ALREADY = _FIRST_G_BIT << MAX_ADDED_GS

_G = 1 << 36
_CLIPPED_ALREADY = 1 << 39

_G = ALPHABET.index("G")
_C = ALPHABET.index("C")

_CIGAR_OPERATION = re.compile(r"(\d+)(\D)")
_CACHED_MARKS = 1 << 16


def _gapless_bases(operations: list[tuple[str, str]]) -> int:
    """How many bases a CIGAR's lengths and letters align before the first insertion, deletion or intron."""
    bases = 0
    for length, letter in operations:
        if letter in "M=X":
            bases += int(length)
        elif letter not in "SH":
            break
    return bases


def _mark(first_bases: str, letter: str) -> int:
    """The bits of the Gs, spelt as `letter`, that only Gs and "=" precede. The bases go along the RNA."""
    mark = 0
    for distance, base in enumerate(first_bases):
        if base == letter:
            mark += _FIRST_G_BIT << distance
        elif base != "=":
            break
    return mark


# These two are asked about millions of reads, which have few distinct CIGARs and first bases.
@lru_cache(_CACHED_MARKS)
def mark_on_plus(cigar: str, first_bases: str) -> int | None:
    """What to add to the site of an RNA that starts on the left, or None if a gap or the end is too near."""
    operations = _CIGAR_OPERATION.findall(cigar)
    if _gapless_bases(operations) <= MAX_ADDED_GS:
        return None
    return _mark(first_bases, "G")


@lru_cache(_CACHED_MARKS)
def mark_on_minus(cigar: str, last_bases: str) -> int | None:
    """What to add to the site of an RNA that starts on the right, or None if a gap or the end is too near."""
    operations = _CIGAR_OPERATION.findall(cigar)
    if _gapless_bases(operations[::-1]) <= MAX_ADDED_GS:
        return None
    return _mark(last_bases[::-1], "C")


def _differs(genome_codes: Array, read_code: Array | int) -> Array:
    """Which of the genome's bases are known, and are not the read's."""
    return np.asarray((genome_codes != read_code) & (genome_codes != N))


class AddedGs:
    """Moves the sites of reads past the Gs that the assay added, by comparing them with the genome."""

    def __init__(self, reference: Reference) -> None:
        self._reference = reference

    def clipped_across_gap(self, site: int, record: Any) -> list[int]:
        """The final site of a rare pysam record with a gap or its end among its first bases, in a list.

        The list is empty if nothing but added Gs is aligned.
        """
        # Each aligned base's index in the read and its position, from the RNA's start on.
        pairs = record.get_aligned_pairs(matches_only=True)
        letter = "G"
        if site & MINUS_BIT:
            pairs.reverse()
            letter = "C"
        code = ALPHABET.index(letter)
        strand_start = site - site % MINUS_BIT
        added = 0
        for distance, (index, position) in enumerate(pairs[:MAX_ADDED_GS]):
            base_site = np.array([strand_start + position])
            spelt = record.query_sequence[index]
            if spelt not in (letter, "=") or not self._reference.has_bases(base_site).item():
                break
            genome_code = self._reference.around(base_site, flank=0)
            if spelt == "=" and genome_code.item() != code:
                break
            if _differs(genome_code, code).item():
                added = distance + 1
        if not added:
            return [site]
        if added == len(pairs):
            return []
        _, position = pairs[added]
        return [strand_start + position + _CLIPPED_ALREADY]

    def clipped(self, marked_sites: Array) -> tuple[Array, Array]:
        """The site at which each marked site's reads count, and whether they had added Gs."""
        marks = positions(marked_sites) - marked_sites % _FIRST_G_BIT
        sites = marked_sites - marks
        has_added_gs = marks == _CLIPPED_ALREADY

        candidates = np.flatnonzero((marks > 0) & ~has_added_gs & self._reference.has_bases(sites))
        added = self._count_added(sites[candidates], marks[candidates])
        has_added_gs[candidates] = added > 0
        sites[candidates] += np.where(is_on_minus(sites[candidates]), -added, added)
        return sites, has_added_gs

    def _count_added(self, sites: Array, marks: Array) -> Array:
        """For each site and its mark, how many Gs lead up to the last one that differs from the genome."""
        centre = MAX_ADDED_GS - 1
        words = self._reference.around(sites, flank=centre)
        is_minus = is_on_minus(sites)
        g_codes = np.where(is_minus, _C, _G)
        has_only_gs = np.ones(len(sites), bool)
        added = np.zeros(len(sites), np.int64)
        for distance in range(MAX_ADDED_GS):
            genome_codes = np.where(is_minus, words[:, centre - distance], words[:, centre + distance])
            spells_g = marks & (_FIRST_G_BIT << distance) != 0
            # An unmarked base before a marked one was spelt "=", so it is a G where the genome has one.
            has_only_gs &= spells_g | (genome_codes == g_codes)
            added[has_only_gs & _differs(genome_codes, g_codes)] = distance + 1
        return added
