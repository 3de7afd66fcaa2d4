"""A comparison as one screen of text. Its groups and its other pairs are left to the report and to JSON."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import pairwise, product

from epic_bench.evaluation.comparison import Comparison
from epic_bench.leaderboard.board import OVERALL
from epic_bench.leaderboard.robustness import Places, overall_places, places, ranked_views
from epic_bench.report.text import robustness
from epic_bench.scoring.intervals import difference
from epic_bench.scoring.result import RANKING_METRICS, Result
from epic_bench.wording.score_table import PARTS, relation, score_table, table, verdict

_MOST_GROUPS, _MOST_COLUMNS = 9, 5


def _heading(result: Result) -> str:
    return (
        f"Scores on {PARTS[result.fingerprint.phase if result.fingerprint else 'whole']}, with 95% intervals"
    )


def _ranked(challenges: Iterable[Iterable[tuple[str, Result]]]) -> Places:
    return overall_places([places({name: result.metrics for name, result in each}) for each in challenges])


def _order(comparisons: Collection[Comparison]) -> list[str]:
    """From the best down. Baselines stand among the entries, but do not change their order."""
    entries = _ranked(each.results.items() for each in comparisons)
    waiting = iter(entries)
    return [
        next(waiting) if name in entries else name for name in _ranked(each.everyone for each in comparisons)
    ]


def _sites_found(results: Mapping[str, Result]) -> Iterator[str]:
    names, rows = [*results][:_MOST_COLUMNS], defaultdict(list)
    for kind, name in product(("region", "initiator", "count"), names):
        for group in results[name].groups:
            if group.by == kind and group.positives:
                rows[f"{kind} {group.name}"].append(f"{group.found:.1%}")
    if rows:
        yield ""
        yield from table(
            [["sites found", *names], *([group, *rows[group]] for group in [*rows][:_MOST_GROUPS])]
        )
    for name, result in results.items():
        if (profiles := result.profiles.get("entry")) and profiles.log_count_r is not None:
            yield (
                f"  {name}, in {profiles.windows} windows: jsd {profiles.jsd:.3f}, "
                f"profile_r {profiles.profile_r:.3f}, log_count_r {profiles.log_count_r:.3f}"
            )


def _verdicts(comparisons: Mapping[str, Comparison]) -> Iterator[str]:
    """From the best down, each entry against the next. Of several challenges, only which way each goes."""
    everyone = {challenge: dict(each.everyone) for challenge, each in comparisons.items()}
    entries = {name for each in comparisons.values() for name in each.results}
    for first, second in (pair for pair in pairwise(_order(comparisons.values())) if entries & {*pair}):
        for metric in RANKING_METRICS:
            challenges = defaultdict(list)
            for challenge, results in everyone.items():
                if first in results and second in results:
                    gap = difference(results[first], results[second], metric)
                    challenges[relation(gap)].append(challenge)
            if len(everyone) == 1:
                yield verdict(first, second, metric, gap)
            elif challenges:
                ways = (f"{words} {second} on {', '.join(ids)}" for words, ids in challenges.items())
                yield f"  {metric}: {first} {'; it '.join(ways)}"


def _advice(comparisons: Mapping[str, Comparison]) -> Iterator[str]:
    """What holds for several entries is said once, with all their names."""
    whose = defaultdict(list)
    for challenge, comparison in comparisons.items():
        for name, result in comparison.results.items():
            for warning in result.warnings:
                whose[warning].append(f"{name} on {challenge}" if len(comparisons) > 1 else name)
    return (f"  {', '.join(names)}: {warning}" for warning, names in whose.items())


def _conclusions(comparisons: Mapping[str, Comparison]) -> Iterator[str]:
    for heading, lines in {"Each entry against its neighbours in rank": _verdicts, "Advice": _advice}.items():
        if found := list(lines(comparisons)):
            yield from (f"\n{heading}", *found)
    if analyses := {name: each.analysis for name, each in comparisons.items() if each.analysis}:
        yield f"\n{robustness(ranked_views(analyses)[OVERALL])}"


def describe(comparison: Comparison) -> Iterator[str]:
    first = next(iter(comparison.results.values()))
    chance = first.positives / max(first.positions, 1)
    yield f"{_heading(first)}, from the best down. Chance has a prauc of {chance:.2g}."
    everyone = dict(comparison.everyone)
    order = _order([comparison])
    yield from score_table((name, everyone[name]) for name in order)
    yield from _sites_found({name: everyone[name] for name in order if name in comparison.results})
    yield from _conclusions({comparison.challenge_id: comparison})


def describe_all(comparisons: Mapping[str, Comparison]) -> Iterator[str]:
    """`comparisons` prints as one table."""
    first = next(result for each in comparisons.values() for result in each.results.values())
    yield f"{_heading(first)}\n{comparisons!r}"
    yield from _conclusions(comparisons)
