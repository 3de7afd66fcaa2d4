"""Scores as a table of plain text."""

import math
from collections.abc import Iterable, Iterator

from epic_bench.scoring.intervals import Difference, interval
from epic_bench.scoring.result import METRICS, Result

# The positions that each phase ranks.
PARTS = {"leaderboard": "the first half", "final": "the second half", "whole": "the whole test part"}

_FEWEST_DECIMALS = 4
_MOST_DECIMALS = 9


def table(rows: list[list[str]]) -> Iterator[str]:
    """Yields each row as an indented line, with its cells aligned in columns."""
    widths = [max(len(cell) for cell in column) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = [cell.ljust(width) for cell, width in zip(row, widths, strict=True)]
        yield "  " + "  ".join(cells).rstrip()


def decimals_for(size: float) -> int:
    """How many decimals show two significant digits of `size`, but at least 4 and at most 9.

    A fixed four would be too few, since on EPIC's genomes a baseline's prauc is about 0.001.
    """
    if not size > 0:
        return _FEWEST_DECIMALS
    for_two_digits = 1 - math.floor(math.log10(size))
    return min(max(_FEWEST_DECIMALS, for_two_digits), _MOST_DECIMALS)


def estimate(value: float, low: float, high: float, *, sign: str = "") -> str:
    """A value with its interval, as in `0.2140 (0.1987 to 0.2301)`, or alone if the interval is NaN.

    `sign` is the sign option of Python's format: "+" puts a sign on positive numbers too.
    """
    if math.isnan(low):
        return f"{value:{sign}.{decimals_for(abs(value))}f}"
    style = f"{sign}.{decimals_for(high - low)}f"
    return f"{value:{style}} ({low:{style}} to {high:{style}})"


def gap_estimate(gap: Difference) -> str:
    """A difference with its interval and its signs, as in `+0.0140 (-0.0013 to +0.0301)`."""
    return estimate(gap.value, gap.low, gap.high, sign="+")


def relation(gap: Difference) -> str:
    """`is better than` or `is worse than` if the interval excludes 0, and else `cannot be told from`."""
    if not gap.is_real:
        return "cannot be told from"
    return "is better than" if gap.low > 0 else "is worse than"


def verdict(first: str, second: str, metric: str, gap: Difference) -> str:
    """An indented line that says whether `first` is better than `second`, and by how much."""
    return f"  {metric}: {first} {relation(gap)} {second}: {gap_estimate(gap)}"


def score_cell(result: Result, metric: str) -> str:
    """One score, with its interval if it has one, or a dash if it is undefined."""
    if metric not in result.metrics:
        return "-"
    value = result.metrics[metric]
    if metric in result.replicates:
        low, high = interval(result.replicates[metric])
        return estimate(value, low, high)
    decimals = decimals_for(value) if metric == "prauc" else _FEWEST_DECIMALS
    return f"{value:.{decimals}f}"


def entry_row(name: str, result: Result) -> list[str]:
    """The cells of an entry's row: its name and its four scores."""
    return [name, *(score_cell(result, metric) for metric in METRICS)]


def score_table(results: Iterable[tuple[str, Result]]) -> Iterator[str]:
    """Yields the lines of a table with a row for each name and result."""
    rows = [entry_row(name, result) for name, result in results]
    return table([["entry", *METRICS], *rows])
