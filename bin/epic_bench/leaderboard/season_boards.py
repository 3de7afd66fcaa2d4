"""All the boards of a season, with its late entries placed among the official ones.

A *board* is the leaderboard of one challenge, or the overall one. A *late* entry came after the challenge
closed. The other, *official* entries are ranked as if no late entry had come. Each late entry is then *placed
alone*: it is ranked with the official entries only, and just its own rows are taken from that ranking. So no
late entry changes another entry's row.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from epic_bench.leaderboard import verdicts
from epic_bench.leaderboard.board import OVERALL, Board, Standing
from epic_bench.leaderboard.standings import challenge_board, overall_board
from epic_bench.scoring.result import Result


@dataclass(frozen=True)
class Contest:
    """The results on one challenge by name. `new` are the participants that this run scored."""

    challenge: str
    participants: Mapping[str, Result]
    baselines: Mapping[str, Result]
    new: Collection[str] = ()


class SeasonBoards(NamedTuple):
    """A board for each challenge, and the overall board."""

    challenges: list[Board]
    overall: Board


def rank_season(
    contests: Sequence[Contest], phase: str, late: Collection[str], known_only: bool
) -> SeasonBoards:
    """Each challenge's board and the overall one, where the names in `late` are each placed alone.

    With `known_only`, results that have no fingerprint get no rank. A challenge counts overall if it is of
    this `phase` and has an official entry.
    """
    official = {contest.challenge: _board_without(late, contest, known_only) for contest in contests}
    counted = [board.challenge for board in official.values() if board.ranked and board.is_of(phase)]
    overall = overall_board([official[challenge] for challenge in counted])

    late_rows: dict[str, list[Standing]] = {challenge: [] for challenge in official}
    overall_late_rows = []
    for name in sorted(late):
        other_late = set(late) - {name}
        joined = dict(official)
        for contest in contests:
            if name in contest.participants:
                joined[contest.challenge] = _board_without(other_late, contest, known_only)
                late_rows[contest.challenge] += _late_row(
                    name, joined[contest.challenge], official[contest.challenge]
                )
        joined_overall = overall_board([joined[challenge] for challenge in counted])
        overall_late_rows += _late_row(name, joined_overall, overall)

    boards = [_with_late_rows(board, late_rows[board.challenge]) for board in official.values()]
    return SeasonBoards(boards, _with_late_rows(overall, overall_late_rows))


def _board_without(left_out: Collection[str], contest: Contest, known_only: bool) -> Board:
    """The challenge's board of its baselines, and of its participants that are not in `left_out`."""
    participants = {name: result for name, result in contest.participants.items() if name not in left_out}
    return challenge_board(contest.challenge, participants, contest.baselines, contest.new, known_only)


def _late_row(name: str, joined: Board, official: Board) -> list[Standing]:
    """A list of this late participant's row, marked as late, or an empty list if it has no rank.

    `joined` ranks the participant together with the official entries, and `official` ranks those alone.
    """
    row = joined.row_of(name)
    if row is None:
        return []
    late_row = replace(
        row,
        is_late=True,
        is_placed_alone=True,
        ties_when_placed=joined.is_tied(row),
        versus_leader=_versus_official_leader(row, joined, official),
    )
    return [late_row]


def _versus_official_leader(row: Standing, joined: Board, official: Board) -> str:
    """The `versus_leader` of a late `row` of the `joined` board, against the leader of the `official` one.

    A late entry shifts the others' ranks on each metric, so `joined` may have another leader, whom no reader
    sees in first place. A row of rank 1 stays "leader", and a row with no replicates keeps no verdict.
    """
    if row.rank == 1 or not row.versus_leader:
        return row.versus_leader
    leaders = [standing for standing in official.ranked if standing.rank == 1]
    if official.challenge == OVERALL:
        return verdicts.versus_overall_leader(joined.draws[row.name], joined.draws[leaders[0].name])
    return verdicts.versus_leaders(row.result, [leader.result for leader in leaders])


def _with_late_rows(board: Board, late_rows: list[Standing]) -> Board:
    """The board with the `late_rows`, best rank first, between its official rows and its unranked rows."""
    if not late_rows:
        return board
    best_first = sorted(late_rows, key=lambda row: (row.rank, row.name))
    without_rank = [row for row in board.standings if not row.rank]
    return replace(board, standings=[*board.official, *best_first, *without_rank])
