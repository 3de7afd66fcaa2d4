"""Scatter plots of spearman against prauc, one for each of OpenEBench's methods of classing participants.

The methods are `squares`, `diagonals` and `clusters`. A *board* is a challenge's leaderboard, and a
*standing* is an entry's or a baseline's row in it. `Board.marked` names this run's entries.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike

from epic_bench.array_types import Array
from epic_bench.leaderboard.board import Board, Standing
from epic_bench.oeb.classes import CLASSIFIERS, axis_scales, diagonal_cuts, pareto_frontier
from epic_bench.report.canvas import LEFT, WIDTH, caption, sheet, text_width
from epic_bench.report.labels import GAP, ROW, PointLabel, draw_labels, label
from epic_bench.report.palette import BASELINE_COLOUR, Palette
from epic_bench.report.strokes import joined_strokes
from epic_bench.scoring.result import RANKING_METRICS

_CLASS_MARKERS = {1: "o", 2: "s", 3: "^", 4: "v"}
_OTHER_KEY_ITEMS = 5  # The frontier, intervals, baselines, this run's entries and the class boundaries.
_LEAST_HEIGHT = 220
# More points than this cannot be told apart in a panel that fits a phone, so the panel is widened.
_MOST_IN_A_NARROW_PANEL = 24
_WIDEST_PANEL = 520
_TICK_ROOM = 45

# A marker grows by `_RING_GROWTH` for each marker that is drawn over it within `_COVERING_DISTANCE`, at
# most `_MOST_RINGS` times. Sizes are in typographic points.
_COVERING_DISTANCE = 2
_MARKER_SIZE = 7
_RING_GROWTH = 5
_MOST_RINGS = 3


def scatters(board: Board, palette: Palette) -> Iterator[tuple[str, Figure]]:
    """Yields (method, figure) for each method of classing.

    The same Figure is redrawn for each method, so save it before taking the next item.
    """
    everyone = board.ranked + board.baselines
    labels = [_point_label(board, palette, standing) for standing in everyone]
    figure, axes = _empty_plot(labels, class_count=min(len(board.ranked), len(_CLASS_MARKERS)))
    shared_key = _draw_what_all_methods_share(axes, board)
    draw_labels(axes, _points(everyone), labels)

    for method in CLASSIFIERS:
        markers = _draw_participants(axes, board, palette, method)
        boundaries = _draw_boundaries(axes, _points(board.official), method)
        key = _class_key(board, method) + shared_key + boundaries
        words = caption(figure, "The ranking metrics", f"{board.challenge}, with classes by {method}", key)
        yield method, figure
        for artist in (*markers, *boundaries, *words):
            artist.remove()


def _points(standings: Sequence[Standing]) -> Array:
    """An array of shape (entries, 2) with each entry's prauc and spearman."""
    scores = [[each.result.metrics[metric] for metric in RANKING_METRICS] for each in standings]
    return np.reshape(scores, (len(standings), len(RANKING_METRICS)))


def _point_label(board: Board, palette: Palette, standing: Standing) -> PointLabel:
    """The label of an entry's or a baseline's point, in bold for one of this run's entries."""
    is_marked = not standing.is_baseline and standing.name in board.marked
    weight = "bold" if is_marked else "normal"
    return PointLabel(label(board, standing, weight), weight, palette[standing].colour)


def _empty_plot(labels: Sequence[PointLabel], class_count: int) -> tuple[Figure, Axes]:
    """A figure and its labelled axes, with room to the right of the axes for a column of the `labels`."""
    widest_label = max(text_width(each.text, each.weight) for each in labels)
    right = GAP + round(widest_label) + 6
    height = max(_LEAST_HEIGHT, ROW * len(labels))
    width: float = WIDTH
    if len(labels) > _MOST_IN_A_NARROW_PANEL:
        width = LEFT + min(0.8 * height, _WIDEST_PANEL) + right
    figure, (axes,) = sheet([height], key_length=class_count + _OTHER_KEY_ITEMS, width=width, right=right)
    axes.set(xlabel="prauc (average precision)", ylabel="spearman (dense ranks)")
    axes.ticklabel_format(useOffset=False, style="plain")
    axes.locator_params(axis="x", nbins=int(axes.bbox.width // _TICK_ROOM))
    axes.margins(0.08)
    return figure, axes


def _draw_what_all_methods_share(axes: Axes, board: Board) -> list[Line2D]:
    """Draws the Pareto frontier, the intervals, the baselines and a ring round each of this run's entries.

    Also freezes the axes' limits. Returns the legend handles of what was drawn.
    """
    everyone = board.ranked + board.baselines
    key = []
    frontier = pareto_frontier(_points(board.official))
    if len(frontier) > 1:
        key += axes.plot(*frontier.T, "--", color="0.15", lw=1, label="Pareto frontier")
    with_intervals = [standing for standing in everyone if standing.intervals]
    if with_intervals:
        key += axes.plot(
            *_interval_crosses(with_intervals), color="0.6", lw=1, zorder=1, label="95% interval"
        )
    if board.baselines:
        xs, ys = _points(board.baselines).T
        key += axes.plot(xs, ys, "X", color=BASELINE_COLOUR, ms=7, mew=0, zorder=3, label="baseline")
    marked = [standing for standing in board.ranked if standing.name in board.marked]
    if marked:
        xs, ys = _points(marked).T
        key += axes.plot(xs, ys, "o", color="black", ms=15, mfc="none", mew=1.2, zorder=4, label="this run")
    axes.update_datalim(_points(everyone))
    axes.autoscale()
    axes.set(xlim=axes.get_xlim(), ylim=axes.get_ylim())
    return key


def _interval_crosses(standings: Sequence[Standing]) -> tuple[Array, Array]:
    """The xs and ys of horizontal and vertical error bars, over the intervals of each entry's two scores."""
    strokes = []
    for standing, (x, y) in zip(standings, _points(standings), strict=True):
        strokes.append((standing.intervals["prauc"], (y, y)))
        strokes.append(((x, x), standing.intervals["spearman"]))
    return joined_strokes(strokes)


def _draw_participants(axes: Axes, board: Board, palette: Palette, method: str) -> list[Line2D]:
    """Draws each entry's point in the shape of its class, and returns the artists.

    Larger markers are drawn first, so that smaller markers lie on top.
    """
    points = _points(board.ranked)
    # The baselines lie on top of all participants.
    from_the_top = axes.transData.transform(_points(board.baselines + board.ranked))
    sizes = _marker_sizes(from_the_top)[len(board.baselines) :]
    # Points that look alike are drawn together, for speed.
    points_by_look: dict[tuple[int, str, str], list[Array]] = defaultdict(list)
    for standing, point, size in zip(board.ranked, points, sizes, strict=True):
        points_by_look[size, _CLASS_MARKERS[standing.classes[method]], palette[standing].colour].append(point)

    drawn = []
    worst_first = reversed(points_by_look)
    for size, marker, colour in sorted(worst_first, key=lambda look: look[0], reverse=True):
        xs, ys = np.transpose(points_by_look[size, marker, colour])
        drawn += axes.plot(xs, ys, marker, color=colour, ms=size, mec="white", mew=0.4)
    return drawn


def _marker_sizes(spots: Array) -> list[int]:
    """The marker size for each of the `spots`, which are display coordinates, from the top layer down.

    A marker grows for each earlier spot that would cover it, and so shows as a ring around those markers.
    """
    sizes = []
    for number, spot in enumerate(spots):
        distances_to_upper = np.linalg.norm(spots[:number] - spot, axis=1)
        covering = int(np.count_nonzero(distances_to_upper < _COVERING_DISTANCE))
        sizes.append(_MARKER_SIZE + _RING_GROWTH * min(covering, _MOST_RINGS))
    return sizes


def _class_key(board: Board, method: str) -> list[Line2D]:
    """A key item with the shape of each class that has a member."""
    classes = sorted({standing.classes[method] for standing in board.ranked})
    return [
        Line2D([], [], ls="", marker=_CLASS_MARKERS[number], color="0.2", mfc="none", label=f"class {number}")
        for number in classes
    ]


def _draw_boundaries(axes: Axes, points: Array, method: str) -> list[Line2D]:
    """Draws the boundaries between the classes of the `points`, and returns the artists.

    The list is empty for the method `clusters`, which has no boundaries, and if there is no point, as on a
    board with only late entries.
    """
    if len(points) == 0:
        return []
    x_limits = np.array(axes.get_xlim())
    y_limits = np.array(axes.get_ylim())
    strokes: list[tuple[ArrayLike, ArrayLike]]
    if method == "squares":
        x, y = np.median(points, axis=0)
        strokes = [([x, x], y_limits), (x_limits, [y, y])]
    elif method == "diagonals":
        # Along a boundary, the sum of the two scaled metrics is constant.
        x_scale, y_scale = axis_scales(points)
        strokes = [(x_limits, (cut - x_limits / x_scale) * y_scale) for cut in diagonal_cuts(points)]
    else:
        return []
    return axes.plot(*joined_strokes(strokes), ":", color="0.45", lw=1, zorder=0, label="class boundary")
