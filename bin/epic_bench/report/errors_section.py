"""The subsection of a comparison that lists and draws each entry's missed sites and false calls."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from epic_bench.leaderboard.board import Board
from epic_bench.oeb.names import folder_names
from epic_bench.report.group_tables import HeadedRows
from epic_bench.report.loci import marked_base
from epic_bench.report.pictures import Picture, Pictures, locus_subject
from epic_bench.report.rows import RowHead
from epic_bench.report.sections import Section
from epic_bench.scoring.result import Example


class ListedExample(NamedTuple):
    """An example under its number in the entry's list. If it was drawn, its picture has the id `anchor`."""

    number: int
    example: Example
    picture: Picture | None
    anchor: str

    @property
    def caption(self) -> str:
        """Its number and kind, and the marked base with its reads and score."""
        return f"Number {self.number}, {self.example.kind} at {marked_base(self.example)}."


class EntryErrors(NamedTuple):
    """One entry's examples, of which it has at least one."""

    head: RowHead
    listed: list[ListedExample]

    @property
    def drawn(self) -> list[ListedExample]:
        """The examples that have a picture."""
        return [each for each in self.listed if each.picture]

    @property
    def map_name(self) -> str:
        """The map that made the entry's scores a submission, or nothing if they were one already."""
        return self.listed[0].example.locus.map_name

    @property
    def read_decimals(self) -> int:
        """The decimals to show of the reads, which can be fractions."""
        are_whole = all(float(each.example.reads).is_integer() for each in self.listed)
        return 0 if are_whole else 2


def errors_section(
    board: Board, rows: HeadedRows, examples: Mapping[str, Sequence[Example]], pictures: Pictures
) -> Section | None:
    """The section for the `examples`, which are by entry, or None if no entry has any."""
    names_in_files = folder_names(examples)
    entries = []
    for row_number, (head, standing) in enumerate(rows, start=1):
        if standing.is_baseline or not examples.get(standing.name):
            continue
        listed = []
        for number, example in enumerate(examples[standing.name], start=1):
            picture = pictures.get(locus_subject(names_in_files[standing.name], number))
            listed.append(ListedExample(number, example, picture, anchor=f"locus-{row_number}-{number}"))
        entries.append(EntryErrors(head, listed))
    if not entries:
        return None
    return Section(
        f"errors-{board.challenge}", "Missed sites and false calls", "errors.html", {"entries": entries}
    )
