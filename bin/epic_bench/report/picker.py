"""What the page needs to compare any two entries. Its script only looks these differences up."""

from collections.abc import Mapping
from typing import Any

from epic_bench.leaderboard.board import Board, Pair
from epic_bench.report.run import Run
from epic_bench.scoring.result import RANKING_METRICS

_MOST_WITHOUT_SCRIPT = 5


class Picker:
    """`choices` numbers the participants from the best down, and then the baselines."""

    def __init__(self, run: Run, decimals: Mapping[str, Mapping[str, int]]) -> None:
        self.boards = run.boards
        rows = [standing for board in (run.overall, *run.boards) for standing in board.ranked]
        rows += [standing for board in run.boards for standing in board.baselines]
        self.choices = {who: number for number, who in enumerate(dict.fromkeys(row.who for row in rows))}
        self.decimals = {m: max((each[m] for each in decimals.values()), default=0) for m in RANKING_METRICS}
        newcomers = sorted(self.choices["participant", name] for name in run.overall.marked)
        self.opening = (0, next(filter(None, newcomers), 1))

    def listed(self) -> list[tuple[Board, Pair]]:
        """The pairs to show where scripts are off."""
        return [
            (board, pair)
            for board in self.boards
            for pair in board.pairs
            if max(self.choices[pair.first.who], self.choices[pair.second.who]) < _MOST_WITHOUT_SCRIPT
        ]

    def data(self) -> dict[str, Any]:
        challenges = [
            {
                "id": board.challenge,
                "pairs": {
                    f"{self.choices[pair.first.who]} {self.choices[pair.second.who]}": self._gaps(pair)
                    for pair in board.pairs
                },
            }
            for board in self.boards
        ]
        return {"decimals": list(self.decimals.values()), "challenges": challenges}

    def _gaps(self, pair: Pair) -> list[list[float]]:
        """For each metric: the winner, the difference, and any interval's ends."""
        return [
            [gap.winner]
            + [
                round(value, self.decimals[metric])
                for value in (gap.value, gap.low, gap.high)
                if value is not None
            ]
            for metric, gap in pair.gaps.items()
        ]
