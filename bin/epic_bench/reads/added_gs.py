"""The Gs that an assay adds before an RNA's first base, where the aligner kept them.

Reverse transcriptase adds Cs opposite the cap, so CAGE's reads often begin with a G, and those of template
switching with up to four. An aligner that clips nothing aligns them as mismatches, which moves the read's
start upstream. So among a read's first four aligned bases, the leading Gs up to the last that differs from
the genome do not count. An N in the genome never differs.

A *site* is a contig, a strand and a position, packed into one integer. Reads come in any order, and a genome
lookup for each read would be slow. So a read's site is only *marked*: spare bits of the integer record which
of the read's first bases are Gs. Reads are summed by marked site, and then all marked sites are compared with
the genome at once.

A BAM holds the plus strand's sequence, so the minus strand's leading Gs are trailing Cs. A BAM may also
write a base as "=", which means the same base as the genome has.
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

# Marks lie in the high bits of a site's position, which no BAM reaches. From this bit up, each of the read's
# first four bases has one bit, which is set if the base is a G.
_FIRST_G_BIT = 1 << 35
# This bit marks a site that has been moved past its added Gs already.
_CLIPPED_ALREADY = _FIRST_G_BIT << MAX_ADDED_GS

_G = ALPHABET.index("G")
_C = ALPHABET.index("C")

_CIGAR_OPERATION = re.compile(r"(\d+)(\D)")
_CACHED_MARKS = 1 << 16


def _gapless_bases(operations: list[tuple[str, str]]) -> int:
    """The number of aligned bases before a CIGAR's first insertion, deletion or intron.

    `operations` are the CIGAR's (length, letter) pairs. Soft and hard clips are skipped.
    """
    bases = 0
    for length, letter in operations:
        if letter in "M=X":
            bases += int(length)
        elif letter not in "SH":
            break
    return bases


def _mark(first_bases: str, letter: str) -> int:
    """The mark for a read's `first_bases`, which are in the RNA's 5' to 3' order: a bit for each leading G.

    `letter` is how the BAM writes a G of the RNA: "G" on the plus strand and "C" on the minus. A "=" sets no
    bit, and any other base ends the leading Gs.
    """
    mark = 0
    for distance, base in enumerate(first_bases):
        if base == letter:
            mark += _FIRST_G_BIT << distance
        elif base != "=":
            break
    return mark


# The next two functions are called for millions of reads, which have few distinct CIGARs and first bases.
@lru_cache(_CACHED_MARKS)
def mark_on_plus(cigar: str, first_bases: str) -> int | None:
    """The mark to add to the site of a plus-strand RNA, whose read begins with `first_bases`.

    None if the alignment ends, or has an indel or an intron, after at most `MAX_ADDED_GS` bases.
    """
    operations = _CIGAR_OPERATION.findall(cigar)
    if _gapless_bases(operations) <= MAX_ADDED_GS:
        return None
    return _mark(first_bases, "G")


@lru_cache(_CACHED_MARKS)
def mark_on_minus(cigar: str, last_bases: str) -> int | None:
    """The mark to add to the site of a minus-strand RNA, whose read ends with `last_bases` in the BAM.

    None if, counted from the right, the alignment ends or has an indel or an intron after at most
    `MAX_ADDED_GS` bases.
    """
    operations = _CIGAR_OPERATION.findall(cigar)
    if _gapless_bases(operations[::-1]) <= MAX_ADDED_GS:
        return None
    return _mark(last_bases[::-1], "C")


def _differs(genome_codes: Array, read_code: Array | int) -> Array:
    """Whether each base of the genome differs from the read's base. An N in the genome never differs."""
    return np.asarray((genome_codes != read_code) & (genome_codes != N))


class AddedGs:
    """Moves the sites of reads past the Gs that the assay added, by comparing them with the genome."""

    def __init__(self, reference: Reference) -> None:
        self._reference = reference

    def clipped_across_gap(self, site: int, record: Any) -> list[int]:
        """The site of one pysam record after its added Gs, as a list of one site.

        This is the slow path for the rare read that cannot be marked, because it has an indel, an intron or
        its end among its first bases. A site that was moved carries `_CLIPPED_ALREADY`. The list is empty if
        nothing but added Gs is aligned.
        """
        # Each aligned base's index in the read and its position, from the RNA's start on.
        pairs = record.get_aligned_pairs(matches_only=True)
        letter = "G"
        if site & MINUS_BIT:
            pairs.reverse()
            letter = "C"
        code = ALPHABET.index(letter)
        # The packed site of position 0 on the same contig and strand.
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
        """The sites without their marks and moved past any added Gs, and whether each had added Gs."""
        # A mark is the bits of the position from `_FIRST_G_BIT` up.
        marks = positions(marked_sites) - marked_sites % _FIRST_G_BIT
        sites = marked_sites - marks
        has_added_gs = marks == _CLIPPED_ALREADY

        candidates = np.flatnonzero((marks > 0) & ~has_added_gs & self._reference.has_bases(sites))
        added = self._count_added(sites[candidates], marks[candidates])
        has_added_gs[candidates] = added > 0
        sites[candidates] += np.where(is_on_minus(sites[candidates]), -added, added)
        return sites, has_added_gs

    def _count_added(self, sites: Array, marks: Array) -> Array:
        """The number of added Gs at each site: the leading Gs up to the last that differs from the genome.

        For example, a read GGGA on the genome's GTGA has 2.
        """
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
