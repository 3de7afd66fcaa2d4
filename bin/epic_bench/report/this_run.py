"""The page's sections on the entries that this run scored: their ranks, and who beats a late entry.

A *late* entry was made after the challenge closed. A *board* is one challenge's leaderboard, or the overall
one, which has `parts`. A *standing* is a row of a board, and `is_new` if this run scored it.
"""

from collections.abc import Collection
from typing import NamedTuple

from epic_bench.leaderboard.board import Board, Standing
from epic_bench.report.run import Run
from epic_bench.report.sections import Section
from epic_bench.report.standings import anchor_of
from epic_bench.report.text import column_decimals, fixed, listed, places
from epic_bench.report.verdicts import Rivals, rivals_of
from epic_bench.scoring.result import RANKING_METRICS

# The cards of more entries would only repeat the standings.
_MOST_ENTRIES_WITH_CARDS = 3


class Card(NamedTuple):
    """A box on the page with one entry's rank on one board. It links to the HTML id `anchor`."""

    anchor: str
    standing: Standing
    challenge: str
    rank: str
    """Such as "Rank 2 of 7" or "Joint rank 1 of 3"."""
    rank_range: str
    """Such as "2 to 5", or empty if the rank is certain or has no range."""
    scores: dict[str, str]


class RivalsRow(NamedTuple):
    """Who is really better than a late entry, within noise of it or really worse, on one metric."""

    name: str
    challenge: str
    metric: str
    rivals: Rivals

    @property
    def is_tested(self) -> bool:
        """Whether any rival could be tested, which takes bootstrap replicates of both entries."""
        return any(self.rivals)


def this_run_section(run: Run, challenge_pages: Collection[str]) -> Section | None:
    """The section with this run's cards, refusals, notes and warnings, and links to the challenges' pages.

    None if the run has neither entries nor notes.
    """
    if not (run.entries or run.notes):
        return None
    cards = {}
    if len(run.scored) <= _MOST_ENTRIES_WITH_CARDS:
        cards = {entry.name: _cards_of(entry.name, run) for entry in run.scored}
    values = {"run": run, "cards": cards, "copies": _copies(run), "challenge_pages": challenge_pages}
    return Section("run", "This run", "this_run.html", values)


def rivals_section(run: Run) -> Section | None:
    """The section that lists the official entries that are really better than a late one, level, or worse.

    It has a row for each late entry of this run, challenge and ranking metric. Other late entries are left
    out, and so is a rival whose difference has no interval. None if this run has no late entry.
    """
    rows = []
    for board in run.boards:
        for standing in board.ranked:
            if standing.is_late and standing.is_new:
                for metric in RANKING_METRICS:
                    rows.append(
                        RivalsRow(standing.name, board.challenge, metric, rivals_of(standing, board, metric))
                    )
    if not rows:
        return None
    rows.sort(key=lambda row: row.name)
    return Section("rivals", "Who is really better?", "rivals.html", {"rows": rows})


def _cards_of(name: str, run: Run) -> list[Card]:
    """An entry's cards: an overall card if there are several challenges, and one per challenge scored now."""
    boards = [run.headline, *run.boards] if run.headline else run.boards
    return [
        _card(standing, board)
        for board in boards
        for standing in board.ranked
        if standing.is_new and standing.name == name
    ]


def _card(standing: Standing, board: Board) -> Card:
    """The card of a ranked entry on one board. A card for the overall board has no scores."""
    kind_of_rank = "Joint rank" if board.is_tied(standing) else "Rank"
    rank = f"{kind_of_rank} {standing.rank} of {board.rivals_count(standing)}"
    rank_range = ""
    if standing.rank_range and standing.rank_range != (standing.rank, standing.rank):
        rank_range = places(standing.rank_range)
    scores = {}
    if not board.parts:
        decimals = column_decimals(board)
        scores = {
            metric: fixed(standing.result.metrics[metric], decimals[metric]) for metric in RANKING_METRICS
        }
    return Card(anchor_of(board), standing, board.challenge, rank, rank_range, scores)


def _copies(run: Run) -> list[str]:
    """A sentence for each set of participants whose predictions on a challenge are identical."""
    sentences = []
    for board in run.boards:
        sets = {tuple(sorted({row.name, *row.same_as})) for row in board.standings if row.same_as}
        for names in sorted(sets):
            sentences.append(f"On {board.challenge}, {listed(names, most=None)} have identical predictions.")
    return sentences
