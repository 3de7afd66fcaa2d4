"""Entries' names in plots. A scatter plot has the names in a column beside it, so that they hide no point.

A *board* is a leaderboard, and a *standing* is an entry's or a baseline's row in the board.
"""

from collections.abc import Sequence
from string import ascii_lowercase
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from epic_bench.array_types import Array
from epic_bench.leaderboard.board import Board, Standing
from epic_bench.report.canvas import NAME_WIDTH, drawable
from epic_bench.report.text import escaped

ROW = 12  # The height of a name in a column of names, in points.
GAP = 14  # Between a plot and its column of names.
_AFTER_POINTER = 2


class PointLabel(NamedTuple):
    """The text that names a point of a scatter plot, its font's weight, and the colour of its pointer."""

    text: str
    weight: str
    colour: str


def rank_label(board: Board, standing: Standing) -> str:
    """A ranked entry's rank, with a letter that tells tied entries apart: 1, 2a, 2b, 4. After z comes aa."""
    tied = board.at_rank(standing.rank)
    if len(tied) < 2 or standing.name not in tied:
        return str(standing.rank)
    full_alphabets, letter = divmod(tied.index(standing.name), len(ascii_lowercase))
    return f"{standing.rank}{ascii_lowercase[letter] * (full_alphabets + 1)}"


def label(board: Board, standing: Standing, weight: str = "normal", width: float = NAME_WIDTH) -> str:
    """An entry's name as plots show it, such as "2a. my-net" or "3. my-net (late)", cut to `width` points."""
    text = escaped(standing.name)
    if standing.rank:
        text = f"{rank_label(board, standing)}. {text}"
    if standing.is_late:
        text += " (late)"
    return drawable(text, width, weight)


def draw_labels(axes: Axes, points: Array, labels: Sequence[PointLabel]) -> None:
    """Writes each point's label in a column right of the axes, joined to the point by a straight pointer.

    No pointers cross. The column is filled from the top, and each slot takes the unlabelled point whose
    pointer falls most steeply to that slot. All other points and slots then lie below that pointer's line, so
    no later pointer crosses it. The axes' limits must be final, and the axes must be at least `ROW` high for
    each point.
    """
    spots = axes.transData.transform(points)
    to_data = axes.transData.inverted().transform
    column_x = axes.bbox.x1 + GAP
    row_heights = _spread_out(spots[:, 1], bottom=axes.bbox.y0 + ROW / 2, top=axes.bbox.y1 - ROW / 2)

    unlabelled = list(range(len(points)))
    pointers = []
    colours = []
    for row_y in row_heights:
        slopes = (spots[unlabelled, 1] - row_y) / (column_x - spots[unlabelled, 0])
        steepest = unlabelled.pop(int(np.argmax(slopes)))
        text, weight, colour = labels[steepest]
        pointers.append(np.array([points[steepest], to_data((column_x, row_y))]))
        colours.append(colour)
        left, middle = to_data((column_x + _AFTER_POINTER, row_y))
        axes.text(left, middle, text, weight=weight, va="center_baseline")
    lines = LineCollection(pointers, colors=colours, linewidths=0.5, alpha=0.8, clip_on=False, zorder=0.5)
    axes.add_collection(lines, autolim=False)


def _spread_out(wanted: Array, bottom: float, top: float) -> Array:
    """Heights between `bottom` and `top`, near the `wanted` heights but at least `ROW` apart, highest first.

    Subtract `i * ROW` from the i-th lowest height. The heights are at least `ROW` apart exactly if these
    remainders never decrease. A running maximum achieves that by pushing labels up, and a running minimum
    from the top by pushing labels down. The mean of the two centres each cluster of labels on its points:
    with `ROW` 12, the wanted heights [50, 50] become [56, 44].
    """
    room_below = ROW * np.arange(len(wanted))
    slack = np.sort(wanted) - room_below
    pushed_up = np.maximum.accumulate(slack)
    pushed_down = np.flip(np.minimum.accumulate(np.flip(slack)))
    centred = np.clip((pushed_up + pushed_down) / 2, bottom, top - room_below[-1])
    return np.asarray(np.flip(centred + room_below))
