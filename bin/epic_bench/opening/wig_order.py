"""Checks that a WIG pair, whose values are taken in file order, really follows the template's order.

The template lists a challenge's scored positions, and an *offset* is an index into that list. A *section* is
a `fixedStep` line with its values.
"""

from epic_bench.challenge.template import Template
from epic_bench.errors import InputError, worded
from epic_bench.vectors.wig_pair import WigSection


class WigOrder:
    """Checks each section, during one pass over the pair, against the template at the section's offset.

    A section that names a contig of the template must fall on that contig. Whatever the names, the file may
    change contig, or jump backwards within a contig, only where the template does.
    """

    def __init__(self, template: Template) -> None:
        self._template = template
        self._previous: WigSection | None = None

    def check(self, section: WigSection) -> None:
        """Raises if the section's coordinates contradict the template's at its offset."""
        is_past_the_end = section.offset >= self._template.length  # The length check reports this case.
        if not is_past_the_end and not self._fits(section):
            raise InputError(
                f"{section.where}: the sections are not in the template's order, in which a pair named X.wig "
                "is read. To read them by their coordinates, give the two files as "
                + worded(command="--plus and --minus.", python="`TrackFiles`.")
            )
        self._previous = section

    def _site(self, offset: int) -> tuple[str, int]:
        """The contig and the position of an offset of the template."""
        along_strand = offset % self._template.strand_length
        contig, _ = self._template.contig_at(along_strand)
        (position,) = self._template.positions(along_strand, along_strand + 1)
        return contig, int(position)

    def _fits(self, section: WigSection) -> bool:
        """Whether the section agrees with the template at its offset, by the two rules of `WigOrder`."""
        contig, position = self._site(section.offset)
        named_contigs = self._template.contig_names.candidates(section.contig)
        if named_contigs and contig not in named_contigs:
            return False

        starts_a_strand = section.offset % self._template.strand_length == 0
        if self._previous is None or starts_a_strand:
            return True
        contig_before, position_before = self._site(section.offset - 1)
        if section.contig != self._previous.contig:
            return contig != contig_before
        if section.start < self._previous.start:
            return contig != contig_before or position < position_before
        return True
