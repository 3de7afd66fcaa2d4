"""A crowded plot drawn again as small multiples, with a named cell for each entry.

A *sheet* is one figure of up to 20 cells. All its cells are drawn in one `Axes` whose units are points, since
an `Axes` for each cell would take seconds to draw. `crowded` is the original plot's `Axes`.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from epic_bench.array_types import Array
from epic_bench.leaderboard.board import BAR
from epic_bench.report.canvas import LEFT, WIDTH, caption, sheet
from epic_bench.report.entry_plot import EntryLine, EntryPlot
from epic_bench.report.labels import label
from epic_bench.report.lettering import Lettering
from epic_bench.report.palette import GREY
from epic_bench.report.strokes import joined_strokes

# A sheet is as narrow as a phone, and no taller than a printed page.
_COLUMNS = 2
_CELLS_ON_A_SHEET = 20
_CELL_WIDTH = 116
_CELL_HEIGHT = 62
_COLUMN_PITCH = (WIDTH - LEFT) / _COLUMNS
_ROW_PITCH = 86
_MOST_TICKS = 3
_TEXT_OFFSET = 9  # From a cell's edge to the middle of the text above or below it.
_TICK_LENGTH = 3

Stroke = tuple[Array, Array]


def small_multiples(plot: EntryPlot) -> Iterator[Figure]:
    """Yields sheets with a cell for each participant of a finished plot, on that plot's scales and limits."""
    participants = [line for line in plot.lines if not line.standing.is_baseline]
    for first in range(0, len(participants), _CELLS_ON_A_SHEET):
        yield _sheet_of_cells(plot, participants[first : first + _CELLS_ON_A_SHEET])


def _sheet_of_cells(plot: EntryPlot, lines: Sequence[EntryLine]) -> Figure:
    """A figure with a cell for each line. Each also shows the dinucleotide baseline, if `plot` has it."""
    rows = math.ceil(len(lines) / _COLUMNS)
    height = rows * _ROW_PITCH
    figure, (axes,) = sheet([height], key_length=2, right=0)
    axes.set(xlim=(0, WIDTH - LEFT), ylim=(0, height), xticks=[], yticks=[])
    axes.spines[:].set_visible(False)
    axes.set_xlabel(plot.axes.get_xlabel(), labelpad=20)
    axes.set_ylabel(plot.axes.get_ylabel(), labelpad=42)

    corners = []
    for number in range(len(lines)):
        row, column = divmod(number, _COLUMNS)
        corners.append((column * _COLUMN_PITCH, height - (row + 1) * _ROW_PITCH))
    lettering = Lettering(axes)
    _draw_frames(axes, lettering, plot.axes, corners)

    key = [Line2D([], [], color=GREY.colour, label="the entry named")]
    for bar in (line for line in plot.lines if line.standing.who == ("baseline", BAR)):
        strokes = [_in_cell(plot.axes, bar, corner) for corner in corners]
        bar_style = plot.style_of(bar.standing, marker="", lw=0.7)
        key += axes.plot(*joined_strokes(strokes), **bar_style, label=BAR)

    strokes_by_colour: dict[str, list[Stroke]] = defaultdict(list)
    for line, corner in zip(lines, corners, strict=True):
        strokes_by_colour[plot.palette[line.standing].colour].append(_in_cell(plot.axes, line, corner))
        left, bottom = corner
        lettering.write(left, bottom + _CELL_HEIGHT + _TEXT_OFFSET, label(plot.board, line.standing), "left")
    for colour, strokes in strokes_by_colour.items():
        axes.plot(*joined_strokes(strokes), color=colour, lw=1.4)
    caption(figure, plot.title, f"{plot.board.challenge}, entry by entry", key)
    return figure


def _in_cell(crowded: Axes, line: EntryLine, corner: tuple[float, float]) -> Stroke:
    """The xs and ys of a line of the crowded plot, scaled into the cell whose lower left is `corner`."""
    to_shares = (crowded.transScale + crowded.transLimits).transform
    shares = to_shares(np.column_stack([line.xs, line.ys])).clip(0, 1)
    left, bottom = corner
    return left + shares[:, 0] * _CELL_WIDTH, bottom + shares[:, 1] * _CELL_HEIGHT


def _draw_frames(
    axes: Axes, lettering: Lettering, crowded: Axes, corners: Sequence[tuple[float, float]]
) -> None:
    """Draws each cell's two axes with ticks, and labels the ticks along the sheet's left and lower edges."""
    x_ticks = _few_ticks(crowded.xaxis)
    y_ticks = _few_ticks(crowded.yaxis)
    strokes = []
    for number, (left, bottom) in enumerate(corners):
        strokes.append(([left, left, left + _CELL_WIDTH], [bottom + _CELL_HEIGHT, bottom, bottom]))
        for share, text in x_ticks:
            x = left + share * _CELL_WIDTH
            strokes.append(([x, x], [bottom, bottom - _TICK_LENGTH]))
            if number >= len(corners) - _COLUMNS:
                lettering.write(x, bottom - _TEXT_OFFSET, text, "centre")
        for share, text in y_ticks:
            y = bottom + share * _CELL_HEIGHT
            strokes.append(([left, left - _TICK_LENGTH], [y, y]))
            if number % _COLUMNS == 0:
                lettering.write(left - 2 * _TICK_LENGTH, y, text, "right")
    axes.plot(*joined_strokes(strokes), color="0.6", lw=0.6, clip_on=False)


def _few_ticks(axis: Axis) -> list[tuple[float, str]]:
    """Up to three of an axis's ticks, each as (position from 0 to 1 along the axis, label)."""
    values = axis.get_majorticklocs()
    texts = axis.get_major_formatter().format_ticks(list(values))
    scale = axis.get_transform().transform
    start, end = scale(axis.get_view_interval())
    shares = (scale(values) - start) / (end - start)
    visible = [(share, text) for share, text in zip(shares, texts, strict=True) if 0 <= share <= 1]
    step = max(1, math.ceil(len(visible) / _MOST_TICKS))
    return visible[::step]
