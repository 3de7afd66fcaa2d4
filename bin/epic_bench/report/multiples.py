"""A crowded plot drawn again as small multiples, a cell for each entry."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from epic_bench.array_types import Array
from epic_bench.report.canvas import LEFT, RIGHT, sheet

_COLUMNS = 6
_CELL, _PITCH = np.array([112, 62]), np.array([140, 86])
_FRAME = np.array([[0, 1], [0, 0], [1, 0]])


def multiples(crowded: Axes, lines: Sequence[tuple[str, Line2D]], beside: Sequence[Line2D]) -> Figure:
    """The named `lines`, and those `beside` them in every cell, are lines of the `crowded` plot.

    All cells are parts of one axes, measured in points: axes of their own would take seconds.
    """

    def placed(points: Array | Sequence[Sequence[float]]) -> Array:
        return np.asarray((crowded.transScale + crowded.transLimits).transform(points).clip(0, 1) * _CELL)

    rows = -(-len(lines) // _COLUMNS)
    corners = np.array([(i % _COLUMNS, rows - 1 - i // _COLUMNS) for i in range(len(lines))]) * _PITCH
    width, height = _PITCH * (_COLUMNS, rows)
    figure, (axes,) = sheet([height], keyed=2, width=LEFT + width + RIGHT)
    axes.set(xlim=(0, width), ylim=(0, height), xlabel=crowded.get_xlabel(), ylabel=crowded.get_ylabel())
    axes.spines[:].set_visible(False)
    for corner, (name, line) in zip(corners, lines, strict=True):
        axes.plot(*(corner + _FRAME * _CELL).T, color="0.6", lw=0.6, clip_on=False)
        for drawn in (*beside, line):
            points = corner + placed(np.asarray(drawn.get_path().vertices))
            axes.plot(
                *points.T, color=drawn.get_color(), ls=drawn.get_linestyle(), lw=1.4 if drawn is line else 0.7
            )
        axes.text(corner[0], corner[1] + _CELL[1] + 5, name)

    for side, (axis, source) in enumerate(((axes.xaxis, crowded.xaxis), (axes.yaxis, crowded.yaxis))):
        low, high = source.get_view_interval()
        ticks = [tick for tick in source.get_majorticklabels() if low <= tick.get_position()[side] <= high]
        ticks = ticks[:: -(-len(ticks) // 3)]
        at = placed([[tick.get_position()[side]] * 2 for tick in ticks])[:, side]
        starts = np.unique(corners[:, side])
        axis.set_ticks(np.add.outer(starts, at).ravel(), [tick.get_text() for tick in ticks] * len(starts))
    return figure
