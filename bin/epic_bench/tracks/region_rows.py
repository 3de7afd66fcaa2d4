"""The types that the readers of BED and GFF regions share: one parsed row, and the resulting regions."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from epic_bench.errors import InputError
from epic_bench.tracks.tables import line_error

# The starts and ends of regions, 0-based and half-open, by class, contig and strand.
SpansByClass = dict[tuple[str, str, str], list[tuple[int, int]]]

BOTH_STRANDS = "."

# R writes a star for no strand, and GFF3 a question mark for an unknown one.
_STRANDS = {"+": "+", "-": "-", ".": BOTH_STRANDS, "": BOTH_STRANDS, "*": BOTH_STRANDS, "?": BOTH_STRANDS}


@dataclass(frozen=True)
class Regions:
    """Classes of regions, such as promoters and enhancers.

    Attributes:
        names: The classes. The last class is for the bases that lie in no region.
        spans: The starts and ends, by class, contig and strand. A strand is +, - or a dot for both.
        are_exclusive: Whether a base in several classes belongs only to the earliest of them in `names`.
    """

    names: list[str]
    spans: SpansByClass
    are_exclusive: bool


class RegionRow(NamedTuple):
    """A row of BED or GFF, from this `line` of the file at `path`.

    `start` and `end` are 0-based and half-open in both formats. `fields` holds the text of every column.
    """

    path: Path
    line: int
    start: int
    end: int
    fields: list[str]

    @property
    def contig(self) -> str:
        return self.fields[0]

    def field(self, column: int) -> str:
        """The field in a column, counted from 0, without quotes. It is "" if the row is shorter."""
        return self.fields[column].strip().strip('"') if column < len(self.fields) else ""

    def strand(self, column: int) -> str:
        """The strand in a column, as +, - or a dot. Raises if the field is no strand."""
        written = self.field(column)
        if written not in _STRANDS:
            raise self.error(f"whose strand in column {column + 1} is not +, - or a dot.")
        return _STRANDS[written]

    def error(self, reason: str) -> InputError:
        """An error whose message names the file and line, quotes this row, and ends with `reason`."""
        return line_error(self.path, self.line, "\t".join(self.fields), reason)
