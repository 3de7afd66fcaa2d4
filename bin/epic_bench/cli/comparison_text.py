"""A comparison as text for a terminal."""

from collections.abc import Iterator

from epic_bench.evaluation.comparison import Comparison
from epic_bench.evaluation.score_table import cell, estimate, score_table, table
from epic_bench.scoring.intervals import Difference
from epic_bench.scoring.result import METRICS, Group, Result

_PARTS = {"leaderboard": "the first half", "final": "the second half", "whole": "the whole test part"}


def _group_row(group: Group) -> list[str]:
    cells = [cell(group.defined, metric) for metric in METRICS]
    if group.interval:
        cells[0] = estimate(group.metrics["prauc"], *group.interval)
    times = "-" if group.enrichment is None else f"{group.enrichment:.1f}"
    return [f"{group.by} {group.name}", str(group.positives), f"{group.chance:.2g}", times, *cells]


def _diagnosis(result: Result) -> Iterator[str]:
    yield from table([["", "positives", "chance", "x chance", *METRICS], *map(_group_row, result.groups)])
    for group in result.groups:
        if group.no_interval and group.positives:
            yield f"  No interval for {group.by} {group.name}. {group.no_interval}"
    if (summits := result.summits) and summits.loci:
        yield (
            f"  Summits of {summits.loci} loci: "
            f"{summits.exact:.1%} exact (chance {summits.chance_exact:.1%}), "
            f"{summits.within_5:.1%} within 5 bases (chance {summits.chance_within_5:.1%})"
        )


def _verdict(first: str, second: str, metric: str, gap: Difference) -> str:
    words = "cannot be told from" if not gap.is_real else "is better than" if gap.low > 0 else "is worse than"
    return f"  {metric}: {first} {words} {second}: {estimate(gap.value, gap.low, gap.high, sign='+')}"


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
    yield from score_table(comparison.everyone)
    if warnings := [f"  {name}: {each}" for name, result in results.items() for each in result.warnings]:
        yield from ("\nWarnings", *warnings)
    if verdicts := [_verdict(*pair) for pair in comparison.differences()]:
        yield from ("\nPaired differences", *verdicts)
    for name, result in results.items():
        mapped = f" under the {comparison.maps[name]['map']} map" if name in comparison.maps else ""
        yield f"\n{name}: {result.distinct_values} distinct values{mapped}"
        yield from _diagnosis(result)
