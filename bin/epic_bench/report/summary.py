"""A few lines about this run's entries, for the end of its log."""

import textwrap
from collections.abc import Iterator, Sequence
from functools import partial

from epic_bench.errors import some_of
from epic_bench.leaderboard.board import Board, Standing
from epic_bench.report.run import Run
from epic_bench.report.text import distinguishing_decimals, escaped, number, places, sentence
from epic_bench.scoring.result import RANKING_METRICS

_MOST_IN_DETAIL = 3
_MOST_IN_A_LIST = 10
_BAR = {
    "yes": "clears the dinucleotide bar",
    "by value": "clears the dinucleotide bar by value",
    "within noise": "above the dinucleotide bar, but within noise",
    "no": "does not clear the dinucleotide bar",
}
_VERDICTS = ("really worse than", "within noise of", "really better than")
_LEADER = {
    "indistinguishable": "cannot be told from the leader",
    "trade-off": "beats the leader on one metric",
}


def summarise(run: Run, withdrawn: Sequence[str] = ()) -> str:
    """Only the log names the `withdrawn`."""
    scored = [entry for entry in run.entries if entry.status == "ok"]
    done = f"{len(scored)} scored, {len(run.refused)} refused" if run.entries else "ranked again"
    lines = [f"EPIC Bench, {run.phase} phase: {done}"]
    if 0 < len(scored) <= _MOST_IN_DETAIL:
        names = {entry.name for entry in scored}
        best_first = (s.name for board in (run.overall, *run.boards) for s in board.ranked if s.name in names)
        for name in dict.fromkeys(best_first):
            lines.append(escaped(name))
            lines += [
                f"  {board.challenge}: {_describe(standing, board)}"
                for board in filter(None, [*run.boards, run.headline])
                for standing in board.ranked
                if standing.is_new and standing.name == name
            ]
    else:
        for board in [run.headline] if run.headline else run.boards:
            lines += _section(
                f"{'Best of this run' if scored else 'Standings'}, {board.challenge}",
                [f"{escaped(s.name)}: {_describe(s, board)}" for s in board.ranked if s.is_new or not scored],
            )
    lines += [run.robustness()] if run.analyses else []
    kept = [f"{escaped(entry.name)}: {', '.join(entry.kept)}" for entry in scored if entry.kept]
    lines += _section("Earlier scores kept", kept)
    if withdrawn:
        lines.append(f"Withdrawn: {', '.join(map(escaped, withdrawn))}")
    warnings = [f"{escaped(name)}: {warning}" for name, found in run.warnings.items() for warning in found]
    refusals = [
        f"{escaped(entry.name)} ({entry.fate}{', earlier scores stand' if entry.kept else ''}): "
        + "; ".join(entry.reasons)
        for entry in run.refused
    ]
    lines += _section("Warnings", warnings) + _section("Refused", refusals) + _section("Notes", run.notes)
    return "\n".join(lines)


def describe_late(run: Run) -> Iterator[str]:
    """Each late entry's place, and its paired verdicts against the published entries."""
    for board in filter(None, [*run.boards, run.headline]):
        for late in (standing for standing in board.ranked if standing.is_new):
            yield f"{escaped(late.name)} (late), {board.challenge}: {_describe(late, board)}"
            for metric in RANKING_METRICS if late.rank_range and not board.parts else ():
                rivals: dict[int, list[str]] = {-1: [], 0: [], 1: []}
                for first, second, gaps in board.pairs:
                    rival, sign = (second, 1) if first is late else (first, -1)
                    if (first is late or second is late) and rival.rank and not rival.is_new:
                        rivals[sign * gaps[metric].winner].append(escaped(rival.name))
                for verdict, names in zip(_VERDICTS, rivals.values(), strict=True):
                    if names:
                        yield f"  {metric} is {verdict} {some_of(names)}"
    yield from run.notes


def _describe(standing: Standing, board: Board) -> str:
    scores = []
    for metric in () if board.parts else RANKING_METRICS:
        shown = partial(number, least=distinguishing_decimals(board, metric))
        interval = " [{}, {}]".format(*map(shown, standing.intervals[metric])) if standing.intervals else ""
        scores.append(f"{metric} {shown(standing.result.metrics[metric])}{interval}")
    is_tied = len(board.at_rank(standing.rank)) > 1
    rank = f"{'joint ' * is_tied}rank {standing.rank} of {len(board.ranked)}"
    if standing.rank_range and len(set(standing.rank_range)) > 1:
        rank += f" (could be {places(standing.rank_range)})"
    if len(standing.factors) < len(board.parts):
        rank += f", having entered {len(standing.factors)} of {len(board.parts)} challenges"
        rank += f" (not {some_of(board.skipped(standing))})"
    metrics = " and ".join(metric for metric, may in standing.may_be_best.items() if may)
    best = f"may be the best on {metrics}" if metrics and len(board.ranked) > 1 else None
    verdicts = [best, _LEADER.get(standing.versus_leader), _BAR.get(standing.clears_bar)]
    return "; ".join(filter(None, [", ".join(scores), rank, *verdicts]))


def _section(title: str, items: list[str]) -> list[str]:
    lines = [f"  {textwrap.shorten(sentence(item), 500)}" for item in items[:_MOST_IN_A_LIST]]
    if len(items) > _MOST_IN_A_LIST:
        lines.append(f"  and {len(items) - _MOST_IN_A_LIST} more in report.html")
    return [f"{title}:", *lines] if items else []
