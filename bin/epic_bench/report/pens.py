"""How each entry is drawn: the same way in every plot and table of a report."""

from dataclasses import dataclass

from epic_bench.leaderboard.board import BAR, Standing
from epic_bench.report.run import Run


@dataclass(frozen=True)
class Pen:
    colour: str
    marker: str
    dashes: str = "-"


# Okabe and Ito's colours. Each has a shape too, so that less rests on colour.
_COLOURED = [
    Pen("#0072b2", "o"),
    Pen("#d55e00", "s"),
    Pen("#009e73", "^"),
    Pen("#e69f00", "D"),
    Pen("#cc79a7", "v"),
    Pen("#56b4e9", "p"),
]
_BASELINES = {BAR: Pen("#222222", "x", "--"), "hexamer": Pen("#222222", "+", "-.")}
_CHANCE = Pen("#222222", "1", ":")
GREY = Pen("#8f979f", ".")


class Pens:
    """Colour goes to the overall leader, then to this run's entries, then to the next best."""

    def __init__(self, run: Run) -> None:
        names = list(dict.fromkeys(s.name for board in (run.overall, *run.boards) for s in board.ranked))
        wanted = sorted(names, key=lambda name: name != names[0] and name not in run.overall.marked)
        self._coloured = dict(zip(wanted, _COLOURED, strict=False))

    def __getitem__(self, standing: Standing) -> Pen:
        if standing.is_baseline:
            return _BASELINES.get(standing.name, _CHANCE)
        return self._coloured.get(standing.name, GREY)
