"""Names and numbers as they are shown. Different names stay different."""

import math
from collections.abc import Callable, Iterable
from functools import cache
from itertools import count

from epic_bench.leaderboard.board import BAR, Board
from epic_bench.scoring.result import METRICS, RANKING_METRICS

BASELINE_PREFIX = "baseline:"
DASH = "\N{EN DASH}"
_DECIMALS, _MOST_DECIMALS = 4, 7


@cache
def escaped(text: str) -> str:
    """Backslash escapes for whatever would be invisible or break a line, outer spaces included."""
    shown = "".join(c if c != "\\" and c.isprintable() else c.encode("unicode_escape").decode() for c in text)
    if shown.startswith(" "):
        shown = r"\x20" + shown[1:]
    return shown[:-1] + r"\x20" if shown.endswith(" ") else shown


def sentence(text: str) -> str:
    """A message on one line, without the control characters that a terminal would obey."""
    return "".join(c if c.isprintable() else " " for c in text).strip()


@cache
def cell(text: str) -> str:
    """An apostrophe goes before what a spreadsheet would run, and what would pass for a baseline."""
    shown = escaped(text)
    return f"'{shown}" if shown.startswith(("=", "+", "-", "@", "'", BASELINE_PREFIX)) else shown


def number(value: float, least: int = _DECIMALS) -> str:
    """A score that stands alone."""
    return fixed(value, max(least, significant([value])))


def fixed(value: float | None, decimals: int = _DECIMALS) -> str:
    return DASH if value is None else f"{value:z.{decimals}f}"


def significant(values: Iterable[float]) -> int:
    """Four decimals, or enough for three digits of the smallest, since chance can be 0.0003."""
    smallest = min((abs(value) for value in values if value), default=1)
    return min(max(_DECIMALS, 2 - math.floor(math.log10(smallest))), _MOST_DECIMALS)


def distinguishing_decimals(board: Board, metric: str) -> int:
    """Enough decimals that scores which earn different ranks or verdicts look different."""
    judged = board.ranked + [standing for standing in board.baselines if standing.name == BAR]
    values = {standing.result.metrics[metric] for standing in judged}
    return next(n for n in count(_DECIMALS) if len({fixed(value, n) for value in values}) == len(values))


def column_decimals(board: Board) -> dict[str, int]:
    """For each metric's column of a challenge's table."""
    decimals = dict.fromkeys(METRICS, _DECIMALS)
    decimals |= {metric: distinguishing_decimals(board, metric) for metric in RANKING_METRICS}
    near_chance = significant(standing.result.metrics.get("prauc", 0) for standing in board.standings)
    return decimals | {"prauc": max(decimals["prauc"], near_chance)}


def places(rank_range: tuple[int, int]) -> str:
    low, high = rank_range
    return str(low) if low == high else f"{low} to {high}"


def robustness(views: dict[str, dict[str, int]]) -> str:
    """Whether the winner and the top three hold. `views` has each entry's rank under each."""

    def changed(last: int, part: Callable[[dict[str, int]], object]) -> str:
        tops = {view: {n: at for n, at in ranks.items() if at <= last} for view, ranks in views.items()}
        return ", ".join(escaped(view) for view in tops if part(tops[view]) != part(tops["official"]))

    winners = " and ".join(escaped(name) for name, place in views["official"].items() if place == 1)
    first = f"changes under {under}" if (under := changed(1, set)) else f"holds under all {len(views)} views"
    if len(views["official"]) < 3:
        return f"The winner ({winners}) {first}."
    if under := changed(3, set):
        three = f"change under {under}"
    else:
        three = (
            f"hold, but not their order under {under}" if (under := changed(3, dict)) else "hold, in order"
        )
    return f"The winner ({winners}) {first}; the top three {three}."
