"""Which end of which read is counted, and the site that this gives each record of a BAM."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from epic_bench.errors import InputError, option
from epic_bench.reads.added_gs import AddedGs
from epic_bench.reads.site_counts import CONTIG_STEP, MINUS_BIT

# The bits of a record's flag.
_UNMAPPED = 0x4
_REVERSE = 0x10
_SECOND_MATE = 0x80
_SECONDARY = 0x100
_QC_FAILED = 0x200
_SUPPLEMENTARY = 0x800
_NEVER_COUNTED = _UNMAPPED | _SECONDARY | _QC_FAILED | _SUPPLEMENTARY


class ReadEnd(NamedTuple):
    """Where an assay has the RNA's first base: in mate 1 or 2, at the 5' or 3' end of its aligned part.

    If `antisense`, the RNA lies on the other strand than that read.
    """

    read: int = 1
    end: int = 5
    antisense: bool = False

    def check(self) -> None:
        """Raises if a field has none of its values."""
        if self not in READ_ENDS:
            raise InputError(
                f"`read` is 1 or 2, `end` is 5 or 3, and `antisense` is a bool, not as in {self}."
            )

    @property
    def is_upstream_end(self) -> bool:
        """Whether the rest of the read lies downstream on the RNA's strand, as it does of a true start."""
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

    def sites(self, records: Iterable[Any], min_mapq: int, added_gs: AddedGs | None) -> list[int]:
        """The packed site of each of pysam's records that counts.

        With `added_gs`, which only an upstream end can have, a site is marked if its read begins with G.
        Nearly all of a BAM's time is spent here, so each record is asked only for what it needs.
        """
        tested_bits = _NEVER_COUNTED | _SECOND_MATE
        wanted_bits = _SECOND_MATE if self.read == 2 else 0
        # The 5' end of a reverse read is on the right, as is the 3' end of a forward one.
        reverse_bit_if_right = _REVERSE if self.end == 5 else 0
        strand_if_left = 0 if self.is_upstream_end else MINUS_BIT
        strand_if_right = MINUS_BIT if self.is_upstream_end else 0

        sites = []
        for record in records:
            flag = record.flag
            if flag & tested_bits != wanted_bits or record.mapping_quality < min_mapq:
                continue
            bases = record.query_alignment_sequence if added_gs else None
            if flag & _REVERSE == reverse_bit_if_right:
                site = record.reference_id * CONTIG_STEP + (record.reference_end - 1 | strand_if_right)
                if added_gs and bases and bases[-1] == "C":
                    site = added_gs.marked_on_minus(site, record, bases)
            else:
                site = record.reference_id * CONTIG_STEP + (record.reference_start | strand_if_left)
                if added_gs and bases and bases[0] == "G":
                    site = added_gs.marked_on_plus(site, record, bases)
            sites.append(site)
        return sites


# Every choice, the likelier ones first.
READ_ENDS = [
    ReadEnd(read, end, antisense) for antisense in (False, True) for read in (1, 2) for end in (5, 3)
]
