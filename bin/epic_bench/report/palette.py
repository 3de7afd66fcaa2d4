"""How each entry is drawn: the same way in every plot and table of a report."""

from typing import NamedTuple

from epic_bench.leaderboard.board import BAR, Standing


class LineStyle(NamedTuple):
    colour: str
    marker: str
    dashes: str = "-"


# Okabe and Ito's colours. Each has a shape too, so that less rests on colour.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#e69f00", "#cc79a7", "#56b4e9")
_MARKERS = "os^Dvp"
_BASELINES = {BAR: LineStyle("#222222", "x", "--"), "hexamer": LineStyle("#222222", "+", "-.")}
_CHANCE = LineStyle("#222222", "1", ":")
GREY = LineStyle("#8f979f", ".")


class Palette:
    """The first of the `names` get a colour."""

    def __init__(self, names: list[str]) -> None:
        self._coloured = dict(zip(names, map(LineStyle, _COLOURS, _MARKERS), strict=False))

    def __getitem__(self, standing: Standing) -> LineStyle:
        if standing.is_baseline:
            return _BASELINES.get(standing.name, _CHANCE)
        return self._coloured.get(standing.name, GREY)
