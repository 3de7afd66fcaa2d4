"""How each entry is drawn: the same way in every plot and table of a report."""

from typing import NamedTuple

from epic_bench.leaderboard.board import BAR, Standing


class LineStyle(NamedTuple):
    """An entry's colour, and its marker and dashes in matplotlib's notation."""

    colour: str
    marker: str
    dashes: str = "-"


# Okabe and Ito's six colours, then four darker ones. Each has its own shape, so that less rests on colour.
_OWN_STYLES = (
    LineStyle("#0072b2", "o"),
    LineStyle("#d55e00", "s"),
    LineStyle("#009e73", "^"),
    LineStyle("#e69f00", "D"),
    LineStyle("#cc79a7", "v"),
    LineStyle("#56b4e9", "p"),
    LineStyle("#882255", "<"),
    LineStyle("#999933", ">"),
    LineStyle("#332288", "P"),
    LineStyle("#7f4f24", "d"),
)
BASELINE_COLOUR = "#222222"
_BASELINE_STYLES = {
    BAR: LineStyle(BASELINE_COLOUR, "x", "--"),
    "hexamer": LineStyle(BASELINE_COLOUR, "+", "-."),
}
_CHANCE_STYLE = LineStyle(BASELINE_COLOUR, "1", ":")
GREY = LineStyle("#8f979f", ".")
"""The style that all further entries share."""


class Palette:
    """The LineStyle of each row of a leaderboard, as `palette[standing]`.

    The first ten of the `names` each get their own style, and other entries are `GREY`. Baselines are black.
    """

    def __init__(self, names: list[str]) -> None:
        self._own_styles = dict(zip(names, _OWN_STYLES, strict=False))

    def __getitem__(self, standing: Standing) -> LineStyle:
        if standing.is_baseline:
            return _BASELINE_STYLES.get(standing.name, _CHANCE_STYLE)
        return self._own_styles.get(standing.name, GREY)

    def is_grey(self, standing: Standing) -> bool:
        """Whether the entry has the shared style `GREY`."""
        return self[standing] is GREY
