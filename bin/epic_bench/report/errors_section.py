"""The subsection of a comparison that lists and draws each entry's missed sites and false calls.

An *example* is one such error: a single base with reads that is not called, or a call with no reads.
"""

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
    """An example with its number in the entry's list.

    `picture` is None if the example was not drawn. `anchor` is the picture's HTML id.
    """

    number: int
    example: Example
    picture: Picture | None
    anchor: str

    @property
    def caption(self) -> str:
        """The picture's caption: the example's number, kind, position, read count and score."""
        return f"Number {self.number}, {self.example.kind} at {marked_base(self.example)}."


class EntryErrors(NamedTuple):
    """One entry's examples. `listed` is never empty."""

    head: RowHead
    listed: list[ListedExample]

    @property
    def drawn(self) -> list[ListedExample]:
        """The examples that have a picture."""
        return [each for each in self.listed if each.picture]

    @property
    def map_name(self) -> str:
        """The name of the map from the entry's raw scores to a submission. Empty if no map was used."""
        return self.listed[0].example.locus.map_name

    @property
    def read_decimals(self) -> int:
        """The number of decimals for read counts: 0 if all counts are whole, and otherwise 2."""
        are_whole = all(float(each.example.reads).is_integer() for each in self.listed)
        return 0 if are_whole else 2


def errors_section(
    board: Board, rows: HeadedRows, examples: Mapping[str, Sequence[Example]], pictures: Pictures
) -> Section | None:
    """The subsection for `examples`, which is keyed by entry name. None if no entry has an example."""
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
