"""The plots of `--analyse`. Each has a named row for every official entry, so that none can hide another.

A *board* is a leaderboard, and a *standing* is one entry's row in it. The *official* entries are those ranked
together, without late ones. A *view* is one set of ranking rules. Sizes are in points.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.collections import PolyCollection
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from epic_bench.evaluation.analysis import Analysis
from epic_bench.leaderboard.board import Board
from epic_bench.leaderboard.robustness import Places
from epic_bench.report.canvas import NAME_WIDTH, WIDTH, caption, drawable, sheet, text_width
from epic_bench.report.labels import ROW, label, rank_label
from epic_bench.report.lettering import Lettering
from epic_bench.report.palette import Palette
from epic_bench.report.run import Run
from epic_bench.report.text import fixed
from epic_bench.scoring.result import RANKING_METRICS


class SimilarityStyle(NamedTuple):
    """How a measure of two entries' likeness is drawn. Its colours run from `lowest` to 1."""

    title: str
    note: str
    colours: str
    lowest: float


_SIMILARITIES = {
    "shared_calls": SimilarityStyle(
        "Shared calls", "A call that is one base off counts as disagreement.", "Blues", 0
    ),
    "spearman": SimilarityStyle(
        "Spearman's correlation over the positives", "Scores are compared base by base.", "RdBu", -1
    ),
}

_NAME_PADDING = 16  # A tick, and the figure's edge.
_ROW_HEIGHT = 1.2 * ROW
_RANK_AXIS_WIDTH = 45
_LEAST_VIEW_WIDTH = 15  # At less, the slanted names of the views would touch.
_SHORTEST_NAME_WIDTH = 90
_TIE_SPREAD = 0.6  # The share of a rank's row over which tied entries are spread.
_CELL_HEIGHT = 18
_WIDEST_CELL = 45
_DARK_CELL = 0.6  # From this similarity on, of either sign, a cell is too dark for black digits.
_TICK_ROOM = 50


def analysis_plots(run: Run, board: Board) -> Iterator[tuple[str, Figure]]:
    """Yields each plot of a board's analysis as (suffix of the file's name, figure).

    The overall board has only the plot of ranks. The similarity plots need two entries, and the plot of the
    halves needs the view `other_half`. A board that was not analysed yields nothing.
    """
    if board.challenge in run.views:
        yield "ranks", _ranks(board, run.palette, run.views[board.challenge])
    analysis = run.analyses.get(board.challenge)
    if analysis is None:
        return
    if analysis.pairs:
        for measure in _SIMILARITIES:
            yield f"similarity_{measure}", _similarity(board, analysis, measure)
    if "other_half" in analysis.views:
        yield "halves", _halves(board, run.palette, analysis)


def _row_names(board: Board, room: float) -> tuple[list[str], float]:
    """The official entries' labels, and the width of the left margin that the labels need.

    Labels are shortened to fit `room`, unless `room` is too small for readable names.
    """
    width = min(room - _NAME_PADDING, NAME_WIDTH)
    if width < _SHORTEST_NAME_WIDTH:
        # The figure will be wider than a phone in any case.
        width = NAME_WIDTH
    names = [label(board, standing, width=width) for standing in board.official]
    return names, _NAME_PADDING + max(map(text_width, names))


def _ranks(board: Board, palette: Palette, views: Mapping[str, Places]) -> Figure:
    """A plot with a line for each entry, from its name on the left through its rank under each view."""
    least_width = _LEAST_VIEW_WIDTH * len(views) + _RANK_AXIS_WIDTH
    names, left = _row_names(board, room=WIDTH - least_width)
    view_names = [drawable(view) for view in views]
    slanted_height = np.sin(np.pi / 4) * max(map(text_width, view_names))
    figure, (axes,) = sheet(
        [max(60, _ROW_HEIGHT * len(names))],
        key_length=0,
        width=max(WIDTH, left + least_width),
        left=left,
        right=_RANK_AXIS_WIDTH,
        below=18 + slanted_height,
    )
    left_edge = -0.6
    rows = range(1, len(names) + 1)
    # The best is drawn last, and so lies on top.
    for row, standing in zip(reversed(rows), reversed(board.official), strict=True):
        heights = [_rank_apart_from_ties(places, standing.name) for places in views.values()]
        colour, marker, _ = palette[standing]
        axes.plot(heights, color=colour, marker=marker, lw=1.2)
        axes.plot([left_edge, 0], [row, heights[0]], color=colour, lw=0.6)
    axes.set(xlim=(left_edge, len(views) - 0.6), ylim=(len(names) + 0.5, 0.5))
    axes.set_xticks(range(len(views)), view_names, rotation=45, ha="right", rotation_mode="anchor")
    axes.set_yticks(rows, names)
    axes.secondary_yaxis("right", ylabel="rank").set_yticks(rows)
    caption(figure, "Ranks under other rules", board.challenge, [])
    return figure


def _rank_apart_from_ties(places: Places, name: str) -> float:
    """An entry's rank plus a small offset that keeps tied entries from hiding each other.

    Two entries tied at rank 1 get 0.85 and 1.15. Returns NaN if the entry has no rank in `places`.
    """
    if name not in places:
        return np.nan
    tied = [other for other, place in places.items() if place == places[name]]
    from_the_middle = (tied.index(name) + 0.5) / len(tied) - 0.5
    return places[name] + _TIE_SPREAD * from_the_middle


def _similarity(board: Board, analysis: Analysis, measure: str) -> Figure:
    """The lower triangle of a matrix of `measure`, with a coloured, numbered cell for each pair of entries.

    Rows are labelled with the entries' names, and columns with the entries' ranks.
    """
    similarity = _SIMILARITIES[measure]
    row_of = {standing.name: row for row, standing in enumerate(board.official)}
    values = {}
    for pair in analysis.pairs:
        column, row = sorted((row_of[pair["a"]], row_of[pair["b"]]))
        values[column, row] = pair[measure]

    column_count = len(row_of) - 1
    least_cell_width = 4 + max(text_width(fixed(value, 2)) for value in values.values())
    right = 4
    names, left = _row_names(board, room=WIDTH - right - column_count * least_cell_width)
    cell_width = min(max((WIDTH - left - right) / column_count, least_cell_width), _WIDEST_CELL)
    panel_width = column_count * cell_width
    width = max(WIDTH, left + panel_width + right)
    figure, (axes,) = sheet(
        [_CELL_HEIGHT * len(names)], 0, width=width, left=left, right=width - left - panel_width, note_lines=1
    )
    axes.set(xlim=(-0.5, column_count - 0.5), ylim=(len(names) - 0.5, -0.5), xticks=[], yticks=[])
    axes.spines[:].set_visible(False)
    axes.set_xlabel("the other entry, by its rank", labelpad=20, loc="left")

    square = np.array([(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)])
    colours = colormaps[similarity.colours](Normalize(similarity.lowest, 1)(list(values.values())))
    cells = PolyCollection([square + centre for centre in values], facecolors=colours, edgecolors="white")
    axes.add_collection(cells)
    lettering = Lettering(axes)
    for (column, row), value in values.items():
        lettering.write(
            column, row, fixed(value, 2), "centre", "white" if abs(value) > _DARK_CELL else "black"
        )
    for row, name in enumerate(names):
        lettering.write(-0.65, row, name, "right")
    for column, standing in enumerate(board.official[:-1]):
        lettering.write(column, len(names), rank_label(board, standing), "centre")
    caption(figure, similarity.title, board.challenge, [], [similarity.note])
    return figure


def _halves(board: Board, palette: Palette, analysis: Analysis) -> Figure:
    """A plot that joins each entry's scores on the two halves of the test positions.

    It has a panel for each ranking metric, and in each panel a row for each entry.
    """
    names, left = _row_names(board, room=WIDTH)
    height = _ROW_HEIGHT * (len(names) + 1)
    figure, panels = sheet([height] * len(RANKING_METRICS), key_length=2, left=left, right=26)
    colours = [palette[standing].colour for standing in board.official]
    rows = np.arange(len(names))
    for axes, metric in zip(panels, RANKING_METRICS, strict=True):
        first_half = [analysis.views["other_half"][each.name][metric] for each in board.official]
        second_half = [analysis.views["official"][each.name][metric] for each in board.official]
        axes.hlines(rows, first_half, second_half, colors=colours, lw=1)
        # The ring is the larger, so that both show where the two scores are equal.
        axes.scatter(first_half, rows, s=64, facecolors="white", edgecolors=colours, zorder=2)
        axes.scatter(second_half, rows, s=20, c=colours, zorder=3)
        axes.set(xlabel=metric, ylim=(len(names), -1))
        axes.margins(x=0.08)
        axes.set_yticks(rows, names)
        axes.grid(axis="y", color="0.93")
        axes.set_axisbelow(True)
        axes.ticklabel_format(axis="x", useOffset=False, style="plain")
        axes.locator_params(axis="x", nbins=int(axes.bbox.width // _TICK_ROOM))
    key = [
        Line2D([], [], ls="", marker="o", ms=8, color="0.2", mfc="white", label="first half"),
        Line2D([], [], ls="", marker="o", color="0.2", label="second half (official)"),
    ]
    caption(figure, "One half against the other", board.challenge, key)
    return figure
