"""The first cell of a table's row, which says whose row it is."""

from dataclasses import dataclass
from typing import Self

from epic_bench.leaderboard.board import Board, Standing
from epic_bench.report.palette import Palette


@dataclass(frozen=True)
class RowHead:
    """A row's name, colour and tags. `kind` is participant, baseline or replicate."""

    name: str
    kind: str
    colour: str | None = None
    """The entry's colour in the plots. None for grey entries, baselines and replicates."""
    is_marked: bool = False
    """Whether the row is highlighted as one of this run's entries."""
    is_late: bool = False

    @classmethod
    def of(cls, standing: Standing, board: Board, palette: Palette) -> Self:
        """The RowHead for `standing`, which is one row of the leaderboard `board`."""
        has_colour = not standing.is_baseline and not palette.is_grey(standing)
        return cls(
            standing.name,
            standing.kind,
            colour=palette[standing].colour if has_colour else None,
            is_marked=standing.is_new and standing.name in board.marked,
            is_late=standing.is_late,
        )


def headed_rows(board: Board, palette: Palette) -> list[tuple[RowHead, Standing]]:
    """A (RowHead, Standing) for each row of a leaderboard, in the leaderboard's order."""
    return [(RowHead.of(standing, board, palette), standing) for standing in board.standings]
