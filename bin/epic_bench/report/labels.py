"""Entries' names in plots. A scatter plot has them in a column beside it, where none can hide a point."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from epic_bench.leaderboard.board import Board, Standing
from epic_bench.oeb.classes import Points
from epic_bench.report.canvas import drawable
from epic_bench.report.text import escaped

ROW, GAP = 12, 14


def label(board: Board, standing: Standing, weight: str = "normal") -> str:
    """The rank, with a letter to tell ties apart (1, 2a, 2b, 4), and the name."""
    if not standing.rank:
        return drawable(escaped(standing.name), weight=weight)
    tied = board.at_rank(standing.rank)
    rounds, letter = divmod(tied.index(standing.name), 26)
    suffix = chr(ord("a") + letter) * (rounds + 1) if len(tied) > 1 else ""
    return drawable(f"{standing.rank}{suffix}. {escaped(standing.name)}", weight=weight)


def draw_labels(axes: Axes, points: Points, texts: list[str], weights: list[str], colours: list[str]) -> None:
    """The limits must be final, and the axes at least `ROW` high for each point."""
    spots, x = axes.transData.transform(points), axes.bbox.x1 + GAP
    rows = _rows(spots[:, 1], axes.bbox.y0 + ROW / 2, axes.bbox.y1 - ROW / 2)
    waiting, to_data = list(range(len(spots))), axes.transData.inverted().transform
    for y in rows:
        # The steepest pointer leaves all other points and rows below its line, so no later one crosses it.
        i = max(waiting, key=lambda i: (spots[i, 1] - y) / (x - spots[i, 0]))
        waiting.remove(i)
        pointer = np.array([points[i], to_data((x, y))])
        axes.add_artist(Line2D(*pointer.T, color=colours[i], lw=0.5, alpha=0.8, clip_on=False, zorder=0.5))
        left, middle = to_data((x + 2, y))
        axes.text(left, middle, texts[i], weight=weights[i], va="center_baseline")


def _rows(wanted: Points, bottom: float, top: float) -> Points:
    """Heights from the top down, near those wanted and `ROW` apart."""
    steps = ROW * np.arange(len(wanted))
    packed = np.sort(wanted) - steps
    pushed_up, pushed_down = np.maximum.accumulate(packed), np.minimum.accumulate(packed[::-1])[::-1]
    rows: Points = np.clip((pushed_up + pushed_down) / 2, bottom, top - steps[-1]) + steps
    return rows[::-1]
