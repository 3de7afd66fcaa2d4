"""A comparison as text for a terminal."""

from collections.abc import Iterator

from epic_bench.scoring.intervals import interval
from epic_bench.scoring.result import METRICS, RANKING_METRICS, Result
from epic_bench.steps.comparison import Comparison


def _table(rows: list[list[str]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ("  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def _cells(metrics: dict[str, float]) -> list[str]:
    return [f"{metrics[metric]:.4f}" if metric in metrics else "undefined" for metric in METRICS]


def _with_intervals(result: Result) -> list[str]:
    bounds = {
        metric: " ({:.4f} to {:.4f})".format(*interval(result.replicates[metric]))
        for metric in RANKING_METRICS
    }
    return [
        cell + bounds.get(metric, "") for metric, cell in zip(METRICS, _cells(result.metrics), strict=True)
    ]


def describe(comparison: Comparison) -> Iterator[str]:
    results = comparison.results
    yield "Scores, with 95% intervals"
    yield from _table(
        [["entry", *METRICS], *([name, *_with_intervals(result)] for name, result in results.items())]
    )
    if len(results) > 1:
        yield "\nPaired differences"
    for first, second, metric, gap in comparison.differences():
        verdict = (
            "cannot be told from" if not gap.is_real else "is better than" if gap.low > 0 else "is worse than"
        )
        yield f"  {metric}: {first} {verdict} {second}: {gap.value:+.4f} ({gap.low:+.4f} to {gap.high:+.4f})"
    for name, result in results.items():
        mapped = f" under the {comparison.maps[name]['map']} map" if name in comparison.maps else ""
        yield f"\n{name}: {result.distinct_values} distinct values{mapped}"
        groups = (
            [f"{group.by} {group.name}", str(group.positives), *_cells(group.metrics)]
            for group in result.groups
        )
        yield from _table([["", "positives", *METRICS], *groups])
        yield from (f"  WARNING: {warning}" for warning in result.warnings)
