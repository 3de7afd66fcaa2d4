"""What BED and GFF files of regions have in common: their rows, and the regions that those make."""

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
    """Classes of regions. `spans` has each class's by contig and strand, which is +, - or a dot for both.

    The last of the `names` is for all that is in no region. If they `are_exclusive`, an earlier name wins.
    """

    names: list[str]
    spans: SpansByClass
    are_exclusive: bool


class RegionRow(NamedTuple):
    """A row with all its fields, on this `line` of the file at `path`. It is 0-based and half-open."""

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
        """The error that quotes this row, and goes on with the `reason`."""
        return line_error(self.path, self.line, "\t".join(self.fields), reason)
