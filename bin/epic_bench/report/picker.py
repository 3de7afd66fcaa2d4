"""What the page needs to compare any two entries. Its script only looks these differences up."""

from collections.abc import Mapping
from typing import Any

from epic_bench.report.run import Run
from epic_bench.scoring.result import RANKING_METRICS


class PairPicker:
    """`choices` numbers the participants from the best down, and then the baselines."""

    def __init__(self, run: Run, decimals: Mapping[str, Mapping[str, int]]) -> None:
        self.boards = run.boards
        rows = [standing for board in (run.overall, *run.boards) for standing in board.ranked]
        rows += [standing for board in run.boards for standing in board.baselines]
        self.choices = {who: number for number, who in enumerate(dict.fromkeys(row.who for row in rows))}
        self.decimals = {m: max((each[m] for each in decimals.values()), default=0) for m in RANKING_METRICS}
        newcomers = sorted(self.choices["participant", name] for name in run.overall.marked)
        self.opening = (0, next(filter(None, newcomers), 1))

    def data(self) -> dict[str, Any]:
        """A pair has, for each metric, the winner, the difference, and any interval's ends."""
        challenges = []
        for board in self.boards:
            pairs = {
                f"{self.choices[first.who]} {self.choices[second.who]}": [
                    [gap.winner, *(round(value, self.decimals[metric]) for value in (gap.value, *gap.ends))]
                    for metric, gap in gaps.items()
                ]
                for first, second, gaps in board.pairs
            }
            challenges.append({"id": board.challenge, "pairs": pairs})
        return {"decimals": list(self.decimals.values()), "challenges": challenges}
