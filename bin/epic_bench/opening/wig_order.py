"""Whether a WIG pair that is read as a vector really has its values in the template's order."""

from epic_bench.challenge.template import Template
from epic_bench.errors import InputError, worded
from epic_bench.vectors.wig_pair import WigSection


class WigOrder:
    """Checks each section of one reading of the pair against the place where its values will be put.

    A section that names a contig of the template must fall on that contig. Whatever the names, the file may
    go to another contig, or back within one, only where the template does.
    """

    def __init__(self, template: Template) -> None:
        self._template = template
        self._previous: WigSection | None = None

    def check(self, section: WigSection) -> None:
        """Raises if the section's coordinates contradict the template's at its offset."""
        is_past_the_end = section.offset >= self._template.length  # The count of values will tell that.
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
        """Whether the section names the contig at its offset, and moves only as the template does."""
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
