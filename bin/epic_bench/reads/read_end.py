"""Which end of which mate is counted, and the site that this gives each record of a BAM.

A *site* is a contig, a strand and a position, packed into one integer.
"""

from collections.abc import Iterable
from functools import cache
from typing import Any, Literal, NamedTuple

from epic_bench.errors import InputError, option
from epic_bench.reads.added_gs import MAX_ADDED_GS, AddedGs, mark_on_minus, mark_on_plus
from epic_bench.reads.site_counts import CONTIG_STEP, MINUS_BIT

# The bits of a record's flag.
_UNMAPPED = 0x4
_REVERSE = 0x10
_SECOND_MATE = 0x80
_SECONDARY = 0x100
_QC_FAILED = 0x200
_SUPPLEMENTARY = 0x800
_NEVER_COUNTED = _UNMAPPED | _SECONDARY | _QC_FAILED | _SUPPLEMENTARY
# A flag has 16 bits, of which the upper four mean nothing.
_MEANINGFUL_FLAGS = 1 << 12
_UPPER_BIT_PATTERNS = 1 << 4

_Side = Literal["left", "right"]


class ReadEnd(NamedTuple):
    """Where an assay has the RNA's first base: in mate `read` (1 or 2), at the aligned `end` (5' or 3').

    If `antisense`, the RNA lies on the opposite strand to that mate.
    """

    read: int = 1
    end: int = 5
    antisense: bool = False

    def check(self) -> None:
        """Raises unless `read` is 1 or 2, `end` is 5 or 3, and `antisense` is a bool."""
        if self not in READ_ENDS:
            raise InputError(
                f"`read` is 1 or 2, `end` is 5 or 3, and `antisense` is a bool, not as in {self}."
            )

    @property
    def is_upstream_end(self) -> bool:
        """Whether this is the alignment's upstream end on the RNA's strand, as a true start would be."""
        return self.end == (3 if self.antisense else 5)

    def on_other_strand(self) -> "ReadEnd":
        """The same end of the same read, with the RNA on the opposite strand."""
        return self._replace(antisense=not self.antisense)

    def as_options(self) -> str:
        """The options that choose this end, for a message."""
        read = f"`{option('read', self.read)}`"
        end = f"`{option('end', self.end)}`"
        if self.antisense:
            return f"{read}, {end} and `{option('antisense', True)}`"
        return f"{read} and {end}"


# Every choice, the likelier ones first.
READ_ENDS = [
    ReadEnd(read, end, antisense) for antisense in (False, True) for read in (1, 2) for end in (5, 3)
]


@cache
def _counted_sides(read: int, end: int) -> list[_Side | None]:
    """A table, indexed by SAM flag, of the side of the alignment on which mate `read` has its `end`.

    An entry is None for the other mate, and for unmapped, secondary, supplementary and QC-failed records.
    """
    wanted_mate = _SECOND_MATE if read == 2 else 0
    forward_side: _Side = "left" if end == 5 else "right"
    reverse_side: _Side = "right" if end == 5 else "left"
    sides: list[_Side | None] = [None] * _MEANINGFUL_FLAGS
    for flag in range(_MEANINGFUL_FLAGS):
        if not flag & _NEVER_COUNTED and flag & _SECOND_MATE == wanted_mate:
            sides[flag] = reverse_side if flag & _REVERSE else forward_side
    # The table repeats for each value of the four unused bits, so that any 16-bit flag can index it.
    return sides * _UPPER_BIT_PATTERNS


class SiteFinder:
    """Turns the records of a BAM into packed sites. `contigs` is the number of contigs in its header.

    `added_gs` may be given only for an upstream end. A read that begins with G then gets a *mark* in its
    site's spare bits, for `AddedGs.clipped` to resolve. Nearly all the time for a BAM is spent here, so
    whatever does not depend on the record is precomputed.
    """

    def __init__(self, end: ReadEnd, min_mapq: int, contigs: int, added_gs: AddedGs | None) -> None:
        self._sides = _counted_sides(end.read, end.end)
        self._min_mapq = min_mapq
        self._added_gs = added_gs
        # An origin is the packed site of a contig's position 0. A record with no contig has the
        # `reference_id` -1, and so gets the last origin and a negative site.
        origins = [number * CONTIG_STEP for number in [*range(contigs), -1]]
        strand_on_left = 0 if end.is_upstream_end else MINUS_BIT
        strand_on_right = MINUS_BIT if end.is_upstream_end else 0
        self._left_origins = [origin + strand_on_left for origin in origins]
        # A record's end is one past its last base.
        self._right_origins = [origin + strand_on_right - 1 for origin in origins]

    def sites(self, records: Iterable[Any]) -> list[int]:
        """The site of each pysam record that passes the flag and MAPQ filters, marked if `added_gs`."""
        if self._added_gs:
            return self._marked_sites(records, self._added_gs)
        sites = []
        for record in records:
            side = self._sides[record.flag]
            if side is None or record.mapping_quality < self._min_mapq:
                continue
            if side == "left":
                sites.append(self._left_origins[record.reference_id] + record.reference_start)
            else:
                sites.append(self._right_origins[record.reference_id] + record.reference_end)
        return sites

    def _marked_sites(self, records: Iterable[Any], added_gs: AddedGs) -> list[int]:
        """The site of each record that passes the filters, with a mark if the read begins with G.

        A read with a gap among its first bases cannot be marked, so its added Gs are clipped at once.
        """
        sites = []
        for record in records:
            side = self._sides[record.flag]
            if side is None or record.mapping_quality < self._min_mapq:
                continue
            bases = record.query_alignment_sequence
            if side == "left":
                site = self._left_origins[record.reference_id] + record.reference_start
                if not bases or bases[0] not in "G=":
                    sites.append(site)
                    continue
                mark = mark_on_plus(record.cigarstring, bases[:MAX_ADDED_GS])
            else:
                site = self._right_origins[record.reference_id] + record.reference_end
                if not bases or bases[-1] not in "C=":
                    sites.append(site)
                    continue
                mark = mark_on_minus(record.cigarstring, bases[-MAX_ADDED_GS:])
            if mark is None:
                sites += added_gs.clipped_across_gap(site, record)
            else:
                sites.append(site + mark)
        return sites
