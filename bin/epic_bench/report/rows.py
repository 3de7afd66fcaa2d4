"""The first cell of a table's row, which says whose row it is."""

from dataclasses import dataclass
from typing import Self

from epic_bench.leaderboard.board import Board, Standing
from epic_bench.report.palette import Palette


@dataclass(frozen=True)
class RowHead:
    """A row's name, with all that marks it. `kind` is participant, baseline or replicate."""

    name: str
    kind: str
    colour: str | None = None
    """Its colour in the plots, if it has one of its own."""
    is_marked: bool = False
    """Whether it is pointed out as one of this run's entries."""
    is_late: bool = False

    @classmethod
    def of(cls, standing: Standing, board: Board, palette: Palette) -> Self:
        """The head of a board's row."""
        has_colour = not standing.is_baseline and not palette.is_grey(standing)
        return cls(
            standing.name,
            standing.kind,
            colour=palette[standing].colour if has_colour else None,
            is_marked=standing.is_new and standing.name in board.marked,
            is_late=standing.is_late,
        )


def headed_rows(board: Board, palette: Palette) -> list[tuple[RowHead, Standing]]:
    """Each row of a board with its head, in the board's order."""
    return [(RowHead.of(standing, board, palette), standing) for standing in board.standings]
