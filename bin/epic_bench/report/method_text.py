"""Methods and their verdicts in words, for the console and for the page.

A method's runs are entries that were trained with different seeds, and a method of one run is a fixed
checkpoint. A board is one challenge's methods: the user's own, published entries and baselines. An interval's
variance has two sources: the training seeds, and the blocks of the genome that the bootstrap reweights.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from epic_bench.errors import some_of
from epic_bench.leaderboard.methods import Method, MethodBoard, MethodEstimate, MethodPair
from epic_bench.report.text import escaped
from epic_bench.scoring.result import RANKING_METRICS
from epic_bench.wording.score_table import decimals_for, estimate, gap_estimate, relation, table

_MOST_NAMED_RIVALS = 3


def pair_verdict(pair: MethodPair) -> str:
    """Says in words how the first method compares with the second, on prauc and on spearman.

    If a method has no interval, it says why there is no verdict. If a method is a single checkpoint, it adds
    that the verdict is about that checkpoint only, except for a baseline against several runs.
    """
    first = escaped(pair.first.name)
    second = escaped(pair.second.name)
    for method in (pair.first, pair.second):
        if method.why_no_interval:
            reason = f"{escaped(method.name)} has {method.why_no_interval}"
            return f"No verdict on {first} against {second}: {reason}."

    on_prauc = relation(pair.gaps["prauc"])
    on_spearman = relation(pair.gaps["spearman"])
    if on_prauc == on_spearman:
        conjunction = "and" if pair.gaps["prauc"].is_real else "or"
        verdict = f"{first} {on_prauc} {second} on prauc {conjunction} spearman."
    else:
        verdict = f"{first} {on_prauc} {second} on prauc, and {on_spearman} it on spearman."

    if pair.first.is_checkpoint and pair.second.is_checkpoint:
        return f"{verdict} That is about these two checkpoints only."
    for method in (pair.first, pair.second):
        if method.is_checkpoint and method.kind != "baseline":
            return f"{verdict} That is about this one checkpoint of {escaped(method.name)}."
    return verdict


def main_source(method_estimate: MethodEstimate) -> str:
    """Whether seeds or blocks make most of an interval's variance, as in `seeds (82%)` or `blocks (60%)`.

    Returns an empty string if there is no interval, or if its width is 0.
    """
    if not method_estimate.has_interval or method_estimate.low == method_estimate.high:
        return ""
    if method_estimate.seed_share > 0.5:
        return f"seeds ({method_estimate.seed_share:.0%})"
    return f"blocks ({1 - method_estimate.seed_share:.0%})"


def _advice_on_runs(pair: MethodPair, metric: str) -> str:
    """A sentence on whether more runs would narrow the interval of the pair's difference.

    Returns an empty string if the interval is missing or has no width, or if both methods are single
    checkpoints.
    """
    gap = pair.gaps[metric]
    if not main_source(gap) or (pair.first.is_checkpoint and pair.second.is_checkpoint):
        return ""
    if gap.seed_share > 0.5:
        return f"Seeds make {gap.seed_share:.0%} of the uncertainty, so more runs would narrow it."
    block_share = 1 - gap.seed_share
    return (
        f"The genome's blocks make {block_share:.0%} of the uncertainty, and more runs would not reduce that."
    )


def mean_text(method: Method, metric: str) -> str:
    """A method's mean with its interval, as in `0.2140 (0.1987 to 0.2301)`."""
    mean = method.estimate(metric)
    return estimate(mean.value, mean.low, mean.high)


def sd_text(method: Method, metric: str) -> str:
    """The standard deviation of a method's runs, or a hyphen for a fixed checkpoint."""
    sd = method.sd(metric)
    return "-" if method.is_checkpoint else f"{sd:.{decimals_for(sd)}f}"


def _table_of_means(boards: Sequence[MethodBoard]) -> Iterator[str]:
    """Yields a table of the user's own methods, with a column of challenges if there are several."""
    rows = [["challenge", "method", "runs", "prauc", "sd", "spearman", "sd"]]
    for board in boards:
        for method in board.own:
            row = [board.challenge, escaped(method.name), str(len(method.runs))]
            for metric in RANKING_METRICS:
                row += [mean_text(method, metric), sd_text(method, metric)]
            rows.append(row)
    return table(rows if len(boards) > 1 else [row[1:] for row in rows])


def _verdicts_in_full(board: MethodBoard) -> Iterator[str]:
    """Yields the verdict on each pair of the user's own methods, with its differences below it."""
    for pair in board.pairs:
        if pair.second.kind == "own":
            yield f"  {pair_verdict(pair)}"
            for metric, gap in pair.gaps.items():
                yield f"    {metric}: {gap_estimate(gap)}. {_advice_on_runs(pair, metric)}".rstrip()


def _verdicts_on_rivals(board: MethodBoard) -> Iterator[str]:
    """Yields a line for each of the user's methods and each ranking metric, on its rivals.

    The rivals are the published entries and baselines, grouped by whether the method is better, worse,
    indistinguishable or has no verdict. With no rivals, nothing is yielded.
    """
    for method in board.own:
        pairs = [pair for pair in board.pairs if pair.first is method and pair.second.kind != "own"]
        for metric in RANKING_METRICS:
            rivals_by_relation = defaultdict(list)
            for pair in pairs:
                gap = pair.gaps[metric]
                words = relation(gap) if gap.has_interval else "has no verdict against"
                rivals_by_relation[words].append(escaped(pair.second.name))
            clauses = [
                f"{words} {some_of(rivals, _MOST_NAMED_RIVALS)}"
                for words, rivals in rivals_by_relation.items()
            ]
            if clauses:
                yield f"  {metric}: {escaped(method.name)} {'; it '.join(clauses)}"


def describe_methods(boards: Sequence[MethodBoard]) -> Iterator[str]:
    """Yields the console's lines on the methods: a table of means, and then the verdicts.

    `boards` is one challenge's board, or the overall board followed by each challenge's.
    """
    headline, *by_challenge = boards
    yield "Methods: the mean of their runs, with 95% intervals over seeds and the genome's blocks"
    yield from _table_of_means(boards)

    scope = ", on the mean over the challenges" if by_challenge else ""
    sections = {
        f"Each method against each other{scope}": list(_verdicts_in_full(headline)),
        "On each challenge": [
            f"  {board.challenge}: {pair_verdict(pair)}"
            for board in by_challenge
            for pair in board.pairs
            if pair.second.kind == "own"
        ],
        f"Against the fixed checkpoints of others{scope}": list(_verdicts_on_rivals(headline)),
    }
    for heading, lines in sections.items():
        if lines:
            yield f"\n{heading}"
            yield from lines
