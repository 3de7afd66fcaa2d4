"""A ranked row of a leaderboard in words, as the log and a team's message both give it.

A `Board` is one challenge's leaderboard, or the overall one, which alone has `parts` and has no scores. The
*bar* is the dinucleotide baseline, which an entry should beat.
"""

from epic_bench.errors import some_of
from epic_bench.leaderboard.board import Board, Standing
from epic_bench.report.text import distinguishing_decimals, number, places
from epic_bench.report.verdicts import verdict_on
from epic_bench.scoring.result import RANKING_METRICS

_BAR_WORDS = {
    "yes": "clears the dinucleotide bar",
    "by value": "clears the dinucleotide bar by value",
    "within noise": "above the dinucleotide bar, but within noise",
    "no": "does not clear the dinucleotide bar",
}


def describe_row(standing: Standing, board: Board) -> str:
    """A row's scores, rank and verdicts on one line, with semicolons between them."""
    parts = []
    if not board.parts:
        parts.append(", ".join(score_words(standing, board, metric) for metric in RANKING_METRICS))
    parts.append(rank_words(standing, board))
    parts += verdict_words(standing, board)
    return "; ".join(parts)


def score_words(standing: Standing, board: Board, metric: str) -> str:
    """A score with its 95% interval if it has one, such as `prauc 0.3012 [0.2871, 0.3150]`."""
    decimals = distinguishing_decimals(board, metric)
    words = f"{metric} {number(standing.result.metrics[metric], decimals)}"
    if standing.intervals:
        low, high = standing.intervals[metric]
        words += f" [{number(low, decimals)}, {number(high, decimals)}]"
    return words


def rank_words(standing: Standing, board: Board) -> str:
    """A rank with its range, such as `joint rank 2 of 9 (could be 1 to 4)`, and any skipped challenges."""
    words = f"rank {standing.rank} of {board.rivals_count(standing)}"
    if board.is_tied(standing):
        words = f"joint {words}"
    if standing.rank_range is not None:
        low, high = standing.rank_range
        if low != high:
            words += f" (could be {places(standing.rank_range)})"
    skipped = board.skipped(standing)
    if skipped:
        words += f", having entered {len(standing.factors)} of {len(board.parts)} challenges"
        words += f" (not {some_of(skipped)})"
    return words


def verdict_words(standing: Standing, board: Board) -> list[str]:
    """A phrase for the row's verdict against the leader, and one for its verdict against the bar.

    The first is left out at rank 1 and where nothing was tested, and the second where there is no bar.
    """
    words = []
    verdict = verdict_on(standing, board)
    if standing.rank != 1 and verdict.tone != "untested":
        words.append(verdict.words)
    if standing.clears_bar:
        words.append(_BAR_WORDS[standing.clears_bar])
    return words
