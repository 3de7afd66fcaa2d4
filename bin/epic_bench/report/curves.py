"""Precision-recall curves as SVG paths, so that the report can hold each once and show it many times."""

import math

import numpy as np

from epic_bench.leaderboard.board import Board, Standing

_MOST_IN_COLOUR = 5
_BASELINE_STYLES = 3


class Curves:
    """Recall runs across; precision runs down from 1 on a log scale, since chance can be 0.0001."""

    width, height = 1200, 720

    def __init__(self, board: Board) -> None:
        self.board = board
        self.shown = [standing for standing in board.standings if standing.result.recall]
        lowest = min((value for s in self.shown for value in s.result.precision if value > 0), default=1)
        self.decades = max(1, math.ceil(-math.log10(lowest)))

        # Colour goes to the best entry, then to this run's, then to the next best.
        ranked, marked = [standing for standing in self.shown if standing.rank], board.marked
        wanted = sorted(ranked, key=lambda s: s is not ranked[0] and s.name not in marked)[:_MOST_IN_COLOUR]
        baselines = [standing for standing in self.shown if standing.is_baseline]
        self._styles = {self.key(s): f"participant-{i}" for i, s in enumerate(wanted)}
        self._styles |= {self.key(s): f"baseline-{i % _BASELINE_STYLES}" for i, s in enumerate(baselines)}
        self.named = [standing for standing in self.shown if self.key(standing) in self._styles]

    def key(self, standing: Standing) -> int:
        return self.board.standings.index(standing)

    def style(self, standing: Standing) -> str:
        return self._styles.get(self.key(standing), "other")

    def path(self, standing: Standing) -> str:
        """Steps, as average precision counts them: a point's precision holds from the recall before it."""
        xs = np.rint(np.multiply(standing.result.recall, self.width)).astype(int)
        depths = -np.log10(np.maximum(standing.result.precision, 10.0**-self.decades)) / self.decades
        ys = np.rint(depths * self.height).astype(int)
        moves = zip(np.diff(ys, prepend=ys[0]).tolist(), np.diff(xs, prepend=0).tolist(), strict=True)
        return f"M0 {ys[0]}" + "".join(f"v{dy}" * bool(dy) + f"h{dx}" * bool(dx) for dy, dx in moves)
