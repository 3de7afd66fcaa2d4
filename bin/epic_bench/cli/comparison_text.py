"""A comparison as one screen of text.

Scores by group, and verdicts on entries that are not neighbours in rank, are left to the report and to JSON.
A method is a way to train a model, and its runs are entries that were trained with different seeds.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import islice, pairwise

from epic_bench.api.comparison_tables import Comparisons, ComparisonTables
from epic_bench.evaluation.comparison import Comparison
from epic_bench.leaderboard.board import OVERALL
from epic_bench.leaderboard.robustness import overall_places, places, ranked_views
from epic_bench.report.method_text import describe_methods
from epic_bench.report.winner import winner_sentence
from epic_bench.scoring.intervals import difference
from epic_bench.scoring.result import RANKING_METRICS, Result
from epic_bench.wording.score_table import PARTS, relation, score_table, table, verdict

# The table of sites found must fit a screen.
_MOST_GROUPS = 9
_MOST_COLUMNS = 5
_KINDS_OF_SITES = ("region", "initiator", "count")

_VERDICTS_HEADING = (
    "Each entry against its neighbours in rank. This is about these checkpoints; --method judges methods."
)
_JSD_NOTE = "  jsd is the Jensen-Shannon distance in base 2, not the divergence that bpnet-lite reports."


def _heading(comparison: Comparison, has_methods: bool) -> str:
    """The start of the line above the table of scores, which says which half was scored."""
    result = next(iter(comparison.results.values()))
    part = PARTS[result.fingerprint.phase if result.fingerprint else "whole"]
    subject = "\nEach run's scores" if has_methods else "Scores"
    return f"{subject} on {part}, with 95% intervals"


def _from_the_best(results_by_challenge: Iterable[Mapping[str, Result]]) -> list[str]:
    """The names in the results, best first by their overall rank on all these challenges."""
    places_by_challenge = []
    for results in results_by_challenge:
        places_by_challenge.append(places({name: result.metrics for name, result in results.items()}))
    return list(overall_places(places_by_challenge))


def _printing_order(comparisons: Collection[Comparison]) -> list[str]:
    """The names of the entries and baselines, best first.

    Ranks are by the product of the ranks on prauc and spearman, so adding baselines could reorder the
    entries. To avoid that, baselines take their places in the ranking of everyone, and the entries fill the
    other places in the order of the ranking of entries alone.
    """
    entries = _from_the_best(comparison.results for comparison in comparisons)
    everyone = _from_the_best(dict(comparison.everyone) for comparison in comparisons)
    next_entries = iter(entries)
    return [next(next_entries) if name in entries else name for name in everyone]


def _sites_found(results: Mapping[str, Result]) -> Iterator[str]:
    """Yields a table of the share of positives that each entry calls, by region, initiator and read count.

    An entry's calls are its top-scored positions, as many as there are positives. The table is cut to
    `_MOST_COLUMNS` entries and `_MOST_GROUPS` groups.
    """
    names = list(results)[:_MOST_COLUMNS]
    shares_by_group = defaultdict(list)
    for kind in _KINDS_OF_SITES:
        for name in names:
            for group in results[name].groups:
                if group.by == kind and group.positives:
                    shares_by_group[f"{kind} {group.name}"].append(f"{group.found:.1%}")
    rows = [[group, *shares] for group, shares in islice(shares_by_group.items(), _MOST_GROUPS)]
    if rows:
        yield ""
        yield from table([["sites found", *names], *rows])


def _profile_metric_lines(results: Mapping[str, Result]) -> list[str]:
    """A line for each entry that has jsd, profile_r and log_count_r, and a note on jsd if any has."""
    lines = []
    for name, result in results.items():
        figures = result.profiles.get("entry")
        if figures and figures.log_count_r is not None:
            lines.append(
                f"  {name}, in {figures.windows} windows: jsd {figures.jsd:.3f}, "
                f"profile_r {figures.profile_r:.3f}, log_count_r {figures.log_count_r:.3f}"
            )
    return [*lines, _JSD_NOTE] if lines else []


def _pair_verdict(comparisons: Mapping[str, Comparison], first: str, second: str, metric: str) -> str:
    """A line that says how `first` compares with `second` on a metric.

    For one challenge, it gives the difference and its interval. For several, it lists the challenges on which
    `first` is better, worse or indistinguishable, and is empty if no challenge has both entries.
    """
    gaps = {}
    for challenge, comparison in comparisons.items():
        results = dict(comparison.everyone)
        if first in results and second in results:
            gaps[challenge] = difference(results[first], results[second], metric)
    if len(comparisons) == 1:
        (gap,) = gaps.values()
        return verdict(first, second, metric, gap)

    challenges_by_relation = defaultdict(list)
    for challenge, gap in gaps.items():
        challenges_by_relation[relation(gap)].append(challenge)
    clauses = [f"{words} {second} on {', '.join(ids)}" for words, ids in challenges_by_relation.items()]
    return f"  {metric}: {first} {'; it '.join(clauses)}" if clauses else ""


def _verdicts(comparisons: Mapping[str, Comparison]) -> list[str]:
    """The verdict lines for each entry or baseline against the next in rank. Two baselines get none."""
    entry_names = {name for comparison in comparisons.values() for name in comparison.results}
    lines = []
    for first, second in pairwise(_printing_order(comparisons.values())):
        if first in entry_names or second in entry_names:
            lines += [_pair_verdict(comparisons, first, second, metric) for metric in RANKING_METRICS]
    return [line for line in lines if line]


def _advice(comparisons: Mapping[str, Comparison]) -> list[str]:
    """A line for each distinct warning, with the names of all the entries that got it."""
    names_by_warning = defaultdict(list)
    for challenge, comparison in comparisons.items():
        for name, result in comparison.results.items():
            for warning in result.warnings:
                names_by_warning[warning].append(f"{name} on {challenge}" if len(comparisons) > 1 else name)
    return [f"  {', '.join(names)}: {warning}" for warning, names in names_by_warning.items()]


def _conclusions(comparisons: Mapping[str, Comparison], has_methods: bool) -> Iterator[str]:
    """Yields the lines below the tables: verdicts, advice, and with `--analyse` a sentence on the winner.

    With methods, the verdicts on single entries are left out, since the methods have had theirs.
    """
    sections = {
        _VERDICTS_HEADING: [] if has_methods else _verdicts(comparisons),
        "Advice": _advice(comparisons),
    }
    for heading, lines in sections.items():
        if lines:
            yield f"\n{heading}"
            yield from lines
    analyses = {challenge: each.analysis for challenge, each in comparisons.items() if each.analysis}
    if analyses:
        yield f"\n{winner_sentence(ranked_views(analyses)[OVERALL])}"


def describe(comparison: ComparisonTables) -> Iterator[str]:
    """Yields the lines that `compare` prints for one challenge."""
    has_methods = bool(comparison.runs_by_method)
    if has_methods:
        yield from describe_methods([comparison.method_board])
    any_result = next(iter(comparison.results.values()))
    chance = any_result.positives / max(any_result.positions, 1)
    yield f"{_heading(comparison, has_methods)}, from the best down. Chance has a prauc of {chance:.2g}."

    everyone = dict(comparison.everyone)
    order = _printing_order([comparison])
    yield from score_table((name, everyone[name]) for name in order)
    entries = {name: everyone[name] for name in order if name in comparison.results}
    yield from _sites_found(entries)
    yield from _profile_metric_lines(entries)
    yield from _conclusions({comparison.challenge_id: comparison}, has_methods)


def describe_all(comparisons: Comparisons) -> Iterator[str]:
    """Yields the lines that `compare` prints for a folder of challenges."""
    has_methods = bool(comparisons.runs_by_method)
    if has_methods:
        yield from describe_methods(comparisons.method_boards)
    yield _heading(next(iter(comparisons.values())), has_methods)
    yield from table(comparisons.rows)
    yield from _conclusions(comparisons, has_methods)
