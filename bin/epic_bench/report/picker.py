"""The page's section that compares any two entries. Its JavaScript only looks up differences made here.

A *board* is the leaderboard of one challenge, or the overall one. `Standing.who` is (kind, name).
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

from epic_bench.leaderboard.board import Board
from epic_bench.report.run import Run
from epic_bench.report.sections import Section
from epic_bench.report.text import BASELINE_PREFIX, cell, column_decimals, escaped
from epic_bench.scoring.intervals import Difference
from epic_bench.scoring.result import RANKING_METRICS

# Without its script, the page lists the pairs among so many of the best entries.
_ENTRIES_IN_LISTED_PAIRS = 5


class Choice(NamedTuple):
    """An entry or a baseline that can be picked."""

    number: int
    label: str
    key: str
    """The choice's name in a pair's URL. It is spelt as in `differences.tsv`, so links outlast a run."""


class ListedPair(NamedTuple):
    """Two choices on one challenge, with the first's score minus the second's for each ranking metric."""

    challenge: str
    first: Choice
    second: Choice
    gaps: Mapping[str, Difference]


Choices = dict[tuple[str, str], Choice]
"""The choices, keyed by (kind, name)."""


def picker_section(run: Run) -> Section | None:
    """The section "Is A really better than B?", or None with fewer than two entries and baselines."""
    choices = _choices(run)
    if len(choices) < 2:
        return None
    # One column has the differences on all challenges, so it takes the most decimals that any needs.
    by_board = [column_decimals(board) for board in run.boards]
    decimals = {metric: max(each[metric] for each in by_board) for metric in RANKING_METRICS}
    data = {
        "decimals": list(decimals.values()),
        "challenges": [
            {"id": board.challenge, "pairs": _pairs_for_script(board, choices, decimals)}
            for board in run.boards
        ],
    }
    values = {
        "choices": list(choices.values()),
        "opening": {"A": 0, "B": _opening_rival(run, choices)},
        "decimals": decimals,
        "listed_pairs": _pairs_among_the_best(run, choices),
        "data": data,
    }
    return Section("pair", "Is A really better than B?", "picker.html", values)


def _choices(run: Run) -> Choices:
    """The picker's choices, numbered from 0: the participants from the best down, then the baselines."""
    rows = [standing for board in (run.overall, *run.boards) for standing in board.ranked]
    rows += [standing for board in run.boards for standing in board.baselines]
    choices: Choices = {}
    for row in rows:
        if row.who in choices:
            continue
        label = escaped(row.name)
        if row.is_baseline:
            choices[row.who] = Choice(len(choices), f"{label} (baseline)", BASELINE_PREFIX + label)
        else:
            choices[row.who] = Choice(
                len(choices), f"{label} (late)" if row.is_late else label, cell(row.name)
            )
    return choices


def _opening_rival(run: Run, choices: Choices) -> int:
    """The number of the choice that is preselected as B, against the leader as A.

    That is the best of this run's `marked` entries other than the leader, or else the runner-up.
    """
    newcomers = [choices["participant", name].number for name in run.overall.marked]
    return min((number for number in newcomers if number > 0), default=1)


def _pairs_for_script(board: Board, choices: Choices, decimals: Mapping[str, int]) -> dict[str, Any]:
    """The board's differences for the page's JavaScript, keyed by two choices' numbers, such as "0 3".

    Each value has a list for each metric: [winner, difference, low, high]. `winner` is 1 for the first
    choice, -1 for the second and 0 for neither. `low` and `high` are absent if there is no interval.
    """
    pairs = {}
    for first, second, gaps in board.pairs:
        figures = []
        for metric, gap in gaps.items():
            rounded = [round(value, decimals[metric]) for value in (gap.value, *gap.ends)]
            figures.append([gap.winner, *rounded])
        pairs[f"{choices[first.who].number} {choices[second.who].number}"] = figures
    return pairs


def _pairs_among_the_best(run: Run, choices: Choices) -> list[ListedPair]:
    """The pairs among the first five choices on each challenge, which the page lists without JavaScript."""
    best = {who for who, choice in choices.items() if choice.number < _ENTRIES_IN_LISTED_PAIRS}
    return [
        ListedPair(board.challenge, choices[first.who], choices[second.who], gaps)
        for board in run.boards
        for first, second, gaps in board.pairs
        if first.who in best and second.who in best
    ]
