"""Scores as a table of plain text."""

import math
from collections.abc import Iterable, Iterator

from epic_bench.scoring.intervals import Difference, interval
from epic_bench.scoring.result import METRICS, Result

PARTS = {"leaderboard": "the first half", "final": "the second half", "whole": "the whole test part"}


def table(rows: list[list[str]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ("  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def _decimals(size: float) -> int:
    """Four, or enough for two digits of `size`. On EPIC's genomes a baseline's prauc is near 0.001."""
    return min(max(4, 1 - math.floor(math.log10(size))), 9) if size > 0 else 4


def cell(metrics: dict[str, float], metric: str) -> str:
    if metric not in metrics:
        return "-"
    return f"{metrics[metric]:.{_decimals(metrics[metric]) if metric == 'prauc' else 4}f}"


def estimate(value: float, low: float, high: float, *, sign: str = "") -> str:
    style = f"{sign}.{_decimals(high - low)}f"
    return f"{value:{style}} ({low:{style}} to {high:{style}})"


def relation(gap: Difference) -> str:
    return "cannot be told from" if not gap.is_real else "is better than" if gap.low > 0 else "is worse than"


def verdict(first: str, second: str, metric: str, gap: Difference) -> str:
    return f"  {metric}: {first} {relation(gap)} {second}: {estimate(gap.value, gap.low, gap.high, sign='+')}"


def entry_row(name: str, result: Result) -> list[str]:
    cells = (
        estimate(result.metrics[metric], *interval(result.replicates[metric]))
        if metric in result.replicates
        else cell(result.metrics, metric)
        for metric in METRICS
    )
    return [name, *cells]


def score_table(results: Iterable[tuple[str, Result]]) -> Iterator[str]:
    return table([["entry", *METRICS], *(entry_row(*entry) for entry in results)])
