"""A comparison as text for a terminal."""

import math
from collections.abc import Iterator

from epic_bench.evaluation.comparison import Comparison
from epic_bench.scoring.intervals import Difference, interval
from epic_bench.scoring.result import METRICS, Group, Result

_PARTS = {"leaderboard": "the first half", "final": "the second half", "whole": "the whole test part"}


def _table(rows: list[list[str]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ("  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def _decimals(size: float) -> int:
    """Four, or enough for two digits of `size`. On EPIC's genomes a baseline's prauc is near 0.001."""
    return min(max(4, 1 - math.floor(math.log10(size))), 9) if size > 0 else 4


def _cell(metrics: dict[str, float], metric: str) -> str:
    if metric not in metrics:
        return "undefined"
    return f"{metrics[metric]:.{_decimals(metrics[metric]) if metric == 'prauc' else 4}f}"


def _estimate(value: float, low: float, high: float, sign: str = "") -> str:
    style = f"{sign}.{_decimals(high - low)}f"
    return f"{value:{style}} ({low:{style}} to {high:{style}})"


def _entry_row(name: str, result: Result) -> list[str]:
    cells = (
        _estimate(result.metrics[metric], *interval(result.replicates[metric]))
        if metric in result.replicates
        else _cell(result.metrics, metric)
        for metric in METRICS
    )
    return [name, *cells]


def _group_row(group: Group) -> list[str]:
    return [f"{group.by} {group.name}", str(group.positives), *(_cell(group.metrics, m) for m in METRICS)]


def _verdict(first: str, second: str, metric: str, gap: Difference) -> str:
    words = "cannot be told from" if not gap.is_real else "is better than" if gap.low > 0 else "is worse than"
    return f"  {metric}: {first} {words} {second}: {_estimate(gap.value, gap.low, gap.high, '+')}"


def _heading(result: Result) -> str:
    part = _PARTS[result.fingerprint.phase] if result.fingerprint else "the ranked part"
    chance = result.positives / max(result.positions, 1)
    return (
        f"Scores on {part}, with 95% intervals\n"
        f"  {result.positives} of {result.positions} positions are positive, "
        f"so chance has a prauc of {chance:.2g}."
    )


def describe(comparison: Comparison) -> Iterator[str]:
    results = comparison.results
    yield _heading(next(iter(results.values())))
    yield from _table([["entry", *METRICS], *(_entry_row(*entry) for entry in results.items())])
    if warnings := [f"  {name}: {each}" for name, result in results.items() for each in result.warnings]:
        yield from ("\nWarnings", *warnings)
    if verdicts := [_verdict(*pair) for pair in comparison.differences()]:
        yield from ("\nPaired differences", *verdicts)
    for name, result in results.items():
        mapped = f" under the {comparison.maps[name]['map']} map" if name in comparison.maps else ""
        yield f"\n{name}: {result.distinct_values} distinct values{mapped}"
        yield from _table([["", "positives", *METRICS], *map(_group_row, result.groups)])
