"""The paragraph above a leaderboard, which says who leads, and how entries that share the lead differ.

A *board* is one challenge's leaderboard, or the overall one, whose `parts` are the challenges. A *standing*
is a row of a board. The *official* entries are those ranked together, without late ones.
"""

from dataclasses import dataclass
from typing import NamedTuple

from epic_bench.leaderboard.board import Board, Standing
from epic_bench.report.text import column_decimals, fixed
from epic_bench.report.verdicts import leaders_of
from epic_bench.scoring.intervals import difference
from epic_bench.scoring.result import RANKING_METRICS

_MOST_TIES_EXPLAINED = 3
_MOST_CONTENDERS_NAMED = 8


class Remark(NamedTuple):
    """A sentence on two entries, in pieces, so that a page can set the names in bold."""

    first_name: str
    between: str
    second_name: str
    ending: str


class Contenders(NamedTuple):
    """The entries that may be the best on a metric: the first few `names`, and a count of how many `more`."""

    metric: str
    names: list[str]
    more: int


@dataclass(frozen=True)
class Lead:
    """What is said above a board's table."""

    leaders: list[str]
    participants: int
    has_late: bool
    """Whether the board also has late entries, which never lead."""
    remarks: list[Remark]
    """How the first of several joint leaders differs from up to three of the others."""
    close_behind: int
    """How many other participants are within noise of the leader."""
    contenders: list[Contenders]
    passes_over: bool
    """Whether some list of contenders lacks an entry that scores higher than one on the list."""


def lead_of(board: Board) -> Lead:
    """The facts for the paragraph on who leads among a board's official entries."""
    leaders = leaders_of(board)
    remarks = []
    for other in leaders[1 : 1 + _MOST_TIES_EXPLAINED]:
        if board.parts:
            remarks += _remarks_on_ranks(leaders[0], other)
        else:
            remarks += _remarks_on_scores(leaders[0], other, board)
    return Lead(
        leaders=[leader.name for leader in leaders],
        participants=len(board.official),
        has_late=bool(board.placed_alone),
        remarks=remarks,
        close_behind=sum(standing.versus_leader == "indistinguishable" for standing in board.official),
        contenders=_contenders(board),
        passes_over=any(_passes_over(board, metric) for metric in RANKING_METRICS),
    )


def _remarks_on_scores(first: Standing, second: Standing, board: Board) -> list[Remark]:
    """A remark for each ranking metric: which of two entries is higher, or that their scores are equal.

    A remark gives the difference, and, if there is an interval, whether the difference is real.
    """
    decimals = column_decimals(board)
    remarks = []
    for metric in RANKING_METRICS:
        if first.result.metrics[metric] == second.result.metrics[metric]:
            remarks.append(Remark(first.name, "and", second.name, f"have the same {metric}."))
            continue
        lower, upper = sorted((first, second), key=lambda standing: standing.result.metrics[metric])
        gap = difference(upper.result, lower.result, metric)
        ending = f"on {metric} by {fixed(gap.value, decimals[metric])}"
        if gap.ends:
            interval = " to ".join(fixed(end, decimals[metric]) for end in gap.ends)
            ending += f" ({interval}), which is {'a real difference' if gap.is_real else 'within noise'}"
        remarks.append(Remark(upper.name, "is above", lower.name, f"{ending}."))
    return remarks


def _remarks_on_ranks(first: Standing, second: Standing) -> list[Remark]:
    """Remarks that list the challenges on which each of two overall entries ranks above the other.

    `factors` holds an entry's rank by challenge. Entering a challenge that the other entry skipped counts as
    ranking above. Entries with equal ranks everywhere get one remark that says so.
    """
    if first.factors == second.factors:
        return [Remark(first.name, "and", second.name, "have the same rank in every challenge.")]
    remarks = []
    for one, other in ((first, second), (second, first)):
        won = [
            challenge
            for challenge, rank in one.factors.items()
            if challenge not in other.factors or rank < other.factors[challenge]
        ]
        if won:
            remarks.append(Remark(one.name, "ranks above", other.name, f"on {', '.join(won)}."))
    return remarks


def _passes_over(board: Board, metric: str) -> bool:
    """Whether an entry is ruled out as the best on `metric` although a lower-scoring entry is not."""
    contenders = board.contenders(metric)
    if not contenders:
        return False
    lowest_listed = min(standing.result.metrics[metric] for standing in contenders)
    ruled_out = [standing for standing in board.official if standing.may_be_best.get(metric) is False]
    return any(standing.result.metrics[metric] > lowest_listed for standing in ruled_out)


def _contenders(board: Board) -> list[Contenders]:
    """The entries that may be the best, for each ranking metric on which that test was made.

    The list is empty if the board has fewer than two official entries.
    """
    found = []
    for metric in RANKING_METRICS:
        names = [standing.name for standing in board.contenders(metric)]
        if names and len(board.official) > 1:
            named = names[:_MOST_CONTENDERS_NAMED]
            found.append(Contenders(metric, named, more=len(names) - len(named)))
    return found
