"""A comparison as text for a terminal."""

from collections.abc import Iterator, Mapping

from epic_bench.evaluation.comparison import Comparison
from epic_bench.leaderboard.board import OVERALL
from epic_bench.leaderboard.robustness import ranked_views
from epic_bench.report.text import robustness
from epic_bench.scoring.result import METRICS, Group, Result
from epic_bench.wording.score_table import cell, estimate, score_table, table, verdict

_PARTS = {"leaderboard": "the first half", "final": "the second half", "whole": "the whole test part"}


def _group_row(group: Group) -> list[str]:
    cells = [cell(group.defined, metric) for metric in METRICS]
    if group.interval:
        cells[0] = estimate(group.metrics["prauc"], *group.interval)
    found = "-" if group.found is None else f"{group.found:.1%}"
    return [f"{group.by} {group.name}", str(group.positives), found, f"{group.chance:.2g}", *cells]


def _diagnosis(result: Result) -> Iterator[str]:
    yield from table([["", "positives", "found", "chance", *METRICS], *map(_group_row, result.groups)])
    for group in result.groups:
        if group.no_interval and group.positives:
            yield f"  No interval for {group.by} {group.name}. {group.no_interval}"
    if (summits := result.summits) and summits.loci:
        yield (
            f"  Summits of {summits.loci} loci: "
            f"{summits.exact:.1%} exact (chance {summits.chance_exact:.1%}), "
            f"{summits.within_5:.1%} within 5 bases (chance {summits.chance_within_5:.1%})"
        )
    if (profiles := result.profiles.get("entry")) and profiles.log_count_r is not None:
        yield (
            f"  In {profiles.windows} windows: jsd {profiles.jsd:.3f}, profile_r {profiles.profile_r:.3f}, "
            f"log_count_r {profiles.log_count_r:.3f}"
        )


def _robustness(comparisons: Mapping[str, Comparison]) -> Iterator[str]:
    if analyses := {name: each.analysis for name, each in comparisons.items() if each.analysis}:
        yield f"\n{robustness(ranked_views(analyses)[OVERALL])}"


def _part(result: Result) -> str:
    return _PARTS[result.fingerprint.phase] if result.fingerprint else "the ranked part"


def _heading(result: Result) -> str:
    chance = result.positives / max(result.positions, 1)
    return (
        f"Scores on {_part(result)}, with 95% intervals\n"
        f"  {result.positives} of {result.positions} positions are positive, "
        f"so chance has a prauc of {chance:.2g}."
    )


def describe(comparison: Comparison) -> Iterator[str]:
    results = comparison.results
    yield _heading(next(iter(results.values())))
    yield from score_table(comparison.everyone)
    if warnings := [f"  {name}: {each}" for name, result in results.items() for each in result.warnings]:
        yield from ("\nWarnings", *warnings)
    if verdicts := [verdict(*pair) for pair in comparison.differences()]:
        yield from ("\nPaired differences", *verdicts)
    yield from _robustness({comparison.challenge_id: comparison})
    for name, result in results.items():
        mapped = f" under the {comparison.maps[name]['map']} map" if name in comparison.maps else ""
        yield f"\n{name}: {result.distinct_values} distinct values{mapped}"
        yield from _diagnosis(result)


def describe_all(comparisons: Mapping[str, Comparison]) -> Iterator[str]:
    """`comparisons` prints as one table. Each challenge's diagnosis is left to its report."""
    everyone = [(name, *entry) for name, each in comparisons.items() for entry in each.results.items()]
    yield f"Scores on {_part(everyone[0][2])}, with 95% intervals\n{comparisons!r}"
    if warnings := [
        f"  {name}, {entry}: {each}" for name, entry, result in everyone for each in result.warnings
    ]:
        yield from ("\nWarnings", *warnings)
    for name, comparison in comparisons.items():
        if verdicts := [verdict(*pair) for pair in comparison.differences()]:
            yield from (f"\nPaired differences on {name}", *verdicts)
    yield from _robustness(comparisons)
