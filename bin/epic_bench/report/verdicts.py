"""The one verdict that a row of a leaderboard gets, in words that say what was tested.

A challenge has two tests. The paired difference from the leader judges one pair, and so finds a few false
differences among many equal entries. `may_be_best` corrects for the number of entries. A verdict joins the
two tests: a gap that only the paired test finds is worded as "may be chance".

A *board* is one challenge's leaderboard, or the overall one, which has `parts`. A *standing* is a row of a
board. A gap is *real* if its 95% interval excludes zero. Replicates are bootstrap replicates.
"""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from epic_bench.leaderboard.board import Board, Standing
from epic_bench.report.text import escaped, fixed, listed, significant
from epic_bench.scoring.intervals import Difference, difference
from epic_bench.scoring.result import RANKING_METRICS

Gaps = Mapping[str, Difference]
"""One entry's score minus another's, for each ranking metric."""


class RowVerdict(NamedTuple):
    """A few `words` for a row, the `explanation` of the test behind them, and a `tone` to show them in."""

    words: str
    explanation: str = ""
    tone: Literal["ahead", "level", "behind", "untested"] = "untested"


class Rivals(NamedTuple):
    """The names of the entries that are really better than one entry on a metric, level with it, or worse."""

    better: list[str]
    within_noise: list[str]
    worse: list[str]


_NO_REPLICATES = RowVerdict(
    "no replicates to tell",
    "Some scores came without bootstrap replicates, so the entries are ranked by value alone.",
)
_ONLY_RANKS_COUNT = "This tests the overall rank alone. On one challenge, either may still be really better."
_OVERALL_VERDICTS = {
    "indistinguishable": RowVerdict(
        "overall rank within noise of the leader's",
        f"It ranks with or above the leader in over 2.5% of the bootstrap replicates. {_ONLY_RANKS_COUNT}",
        "level",
    ),
    "behind": RowVerdict(
        "overall rank really below the leader's",
        f"It ranks below the leader in at least 97.5% of the bootstrap replicates. {_ONLY_RANKS_COUNT}",
        "behind",
    ),
}


def leaders_of(board: Board) -> list[Standing]:
    """The official entries of rank 1. A late entry that is ranked apart from them is never a leader."""
    return [standing for standing in board.official if standing.rank == 1]


def verdict_on(standing: Standing, board: Board) -> RowVerdict:
    """The verdict on an entry against the board's leader. Its `words` are empty for an unranked row."""
    if not standing.rank:
        return RowVerdict("")
    if standing.rank == 1:
        return _first_place(standing, board)
    if board.parts:
        return _overall_verdict(standing, board)
    if not standing.versus_leader:
        return _NO_REPLICATES
    return _challenge_verdict(standing, board)


def rivals_of(standing: Standing, board: Board, metric: str) -> Rivals:
    """The other entries, sorted into really better than `standing` on `metric`, within noise, and worse.

    Late entries are left out. So is any rival for which the difference has no interval.
    """
    rivals = Rivals([], [], [])
    for rival in board.ranked:
        if rival is standing or rival.is_late:
            continue
        gap = difference(standing.result, rival.result, metric)
        if gap.winner < 0:
            rivals.better.append(rival.name)
        elif gap.winner > 0:
            rivals.worse.append(rival.name)
        elif gap.ends:
            rivals.within_noise.append(rival.name)
    return rivals


def _first_place(standing: Standing, board: Board) -> RowVerdict:
    """The verdict for rank 1: the sole leader, a joint leader, or a late entry that would have led."""
    ranks = "the challenges" if board.parts else " and ".join(RANKING_METRICS)
    explanation = f"No entry has a smaller product of its ranks on {ranks}."
    if board.parts:
        explanation += " Only entries that entered the most challenges can lead."
    if standing.is_placed_alone:
        return RowVerdict(
            "would have come first", f"It is placed alone among the official entries. {explanation}", "ahead"
        )
    words = "leader" if len(leaders_of(board)) == 1 else "shares the lead"
    return RowVerdict(words, explanation, "ahead")


def _overall_verdict(standing: Standing, board: Board) -> RowVerdict:
    """The verdict on an entry below rank 1 on the overall board.

    An entry that entered fewer challenges than the leader is behind for that reason. For any other entry, the
    verdict words `versus_leader`, or says that there are no replicates.
    """
    if board.is_short(standing):
        words = f"below the leader for skipping {', '.join(board.skipped(standing))}"
        return RowVerdict(words, "Whoever entered more challenges ranks higher, whatever the scores.")
    return _OVERALL_VERDICTS.get(standing.versus_leader, _NO_REPLICATES)


def _challenge_verdict(standing: Standing, board: Board) -> RowVerdict:
    """The verdict on a ranked entry that has replicates and does not lead."""
    leader, gaps = _nearest_leader(standing, board)
    rival = "the leader" if len(leaders_of(board)) == 1 else "the nearest leader"
    above = [metric for metric, gap in gaps.items() if gap.winner > 0]
    below = [metric for metric, gap in gaps.items() if gap.winner < 0]
    perhaps_below = [metric for metric in below if standing.may_be_best.get(metric)]
    surely_below = [metric for metric in below if metric not in perhaps_below]
    by_chance = f"which among {board.rivals_count(standing)} entries may be chance"

    explanation = _explained_gaps(leader, gaps)
    if perhaps_below:
        explanation += (
            f" That tests one pair. Allowing for the number of entries, it cannot be ruled out as the best "
            f"on {listed(perhaps_below)}."
        )

    if above:
        words = f"really above {rival} on {_metrics_in_words(above)}"
        if surely_below:
            words += f", and really below on {listed(surely_below)}"
        elif perhaps_below:
            words += f", and below on {listed(perhaps_below)}, {by_chance}"
        return RowVerdict(words, explanation, "level")
    if surely_below:
        return RowVerdict(f"really below {rival} on {_metrics_in_words(surely_below)}", explanation, "behind")
    if perhaps_below:
        return RowVerdict(
            f"below {rival} on {_metrics_in_words(perhaps_below)}, {by_chance}", explanation, "level"
        )
    return RowVerdict(f"within noise of {rival}", explanation, "level")


def _metrics_in_words(names: list[str]) -> str:
    """The name of one ranking metric, or "both metrics"."""
    return names[0] if len(names) == 1 else "both metrics"


def _nearest_leader(standing: Standing, board: Board) -> tuple[Standing, Gaps]:
    """The leader against which the entry does best, and the entry's scores minus that leader's."""
    candidates = []
    for leader in leaders_of(board):
        gaps = {metric: difference(standing.result, leader.result, metric) for metric in RANKING_METRICS}
        candidates.append((leader, gaps))
    return min(candidates, key=lambda candidate: _remoteness(candidate[1]))


def _remoteness(gaps: Gaps) -> int:
    """A sort key for how far an entry is from a leader, given the entry's scores minus the leader's.

    It is 0 if no gap is real, 1 if the entry is really above on some metric, and 2 otherwise.
    """
    if not any(gap.is_real for gap in gaps.values()):
        return 0
    if any(gap.winner > 0 for gap in gaps.values()):
        return 1
    return 2


def _explained_gaps(leader: Standing, gaps: Gaps) -> str:
    """Two sentences: the entry's differences from `leader` with their intervals, and when one is real."""
    figures = []
    for metric, gap in gaps.items():
        decimals = significant([gap.value, gap.low, gap.high])
        interval = f"{fixed(gap.low, decimals)} to {fixed(gap.high, decimals)}"
        figures.append(f"{metric} {fixed(gap.value, decimals)} ({interval})")
    return (
        f"Its scores minus those of {escaped(leader.name)}: {' and '.join(figures)}. "
        "A difference is real if its 95% interval excludes zero."
    )
