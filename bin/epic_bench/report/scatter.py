"""The ranking metrics against each other, once for each of OEB's ways of classing participants."""

from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike

from epic_bench.leaderboard.board import Board, Standing
from epic_bench.oeb.classes import CLASSIFIERS, Points, axis_scales, diagonal_cuts, pareto_frontier
from epic_bench.report.canvas import LEFT, WIDTH, caption, sheet, text_width
from epic_bench.report.labels import GAP, ROW, draw_labels, label
from epic_bench.report.palette import Palette
from epic_bench.scoring.result import RANKING_METRICS

_CLASS_MARKERS = {1: "o", 2: "s", 3: "^", 4: "v"}


def scatters(board: Board, palette: Palette) -> Iterator[tuple[str, Figure]]:
    """Each method of classing, with one figure that is changed for the next."""
    everyone, marked = board.ranked + board.baselines, board.marked
    weights = ["bold" if standing.rank and standing.name in marked else "normal" for standing in everyone]
    texts = [label(board, standing, weight) for standing, weight in zip(everyone, weights, strict=True)]
    right = GAP + 6 + round(max(map(text_width, texts, weights)))
    height = max(220, ROW * len(everyone))
    width = max(WIDTH, LEFT + min(0.8 * height, 520) + right)
    figure, (axes,) = sheet([height], keyed=5 + min(len(board.ranked), 4), width=width, right=right)
    axes.set(xlabel="prauc (average precision)", ylabel="spearman (dense ranks)")
    axes.ticklabel_format(useOffset=False, style="plain")
    axes.locator_params(axis="x", nbins=int(axes.bbox.width // 45))
    axes.margins(0.08)
    explained = _draw_common(axes, board)
    draw_labels(axes, _points(everyone), texts, weights, [palette[standing].colour for standing in everyone])
    # A point that better ones would cover is drawn larger, and so shows as a ring around them.
    spots = axes.transData.transform(_points(board.ranked))
    sizes = [7 + 5 * min(3, sum(np.hypot(*(spots[:i] - spot).T) < 2)) for i, spot in enumerate(spots)]

    for method in CLASSIFIERS:
        members = [
            axes.plot(
                *point, _CLASS_MARKERS[s.classes[method]], color=palette[s].colour, ms=size, mec="w", mew=0.4
            )[0]
            for s, point, size in list(zip(board.ranked, _points(board.ranked), sizes, strict=True))[::-1]
        ]
        boundaries = _draw_boundaries(axes, _points(board.ranked), method)
        classes = [
            Line2D([], [], ls="", marker=_CLASS_MARKERS[n], color="0.2", mfc="none", label=f"class {n}")
            for n in sorted({standing.classes[method] for standing in board.ranked})
        ]
        subject = f"{board.challenge}, with classes by {method}"
        words = caption(figure, "The ranking metrics", subject, classes + explained + boundaries[:1])
        yield method, figure
        for artist in (*members, *boundaries, *words):
            artist.remove()


def _points(standings: list[Standing]) -> Points:
    return np.array([[s.result.metrics[metric] for metric in RANKING_METRICS] for s in standings])


def _draw_common(axes: Axes, board: Board) -> list[Line2D]:
    """Draws all that the methods share, and returns what the legend should explain."""
    everyone, lines = board.ranked + board.baselines, []
    if len(frontier := pareto_frontier(_points(board.ranked))) > 1:
        lines += axes.plot(*frontier.T, "--", color="0.15", lw=1, label="Pareto frontier")
    if bars := _error_bars(everyone):
        lines += axes.plot(*np.array(bars).T, color="0.6", lw=1, zorder=1, label="95% interval")
    if board.baselines:
        lines += axes.plot(
            *_points(board.baselines).T, "X", color="#222222", ms=7, mew=0, zorder=3, label="baseline"
        )
    if new := [standing for standing in board.ranked if standing.name in board.marked]:
        lines += axes.plot(*_points(new).T, "ko", ms=15, mfc="none", mew=1.2, zorder=4, label="this run")
    axes.update_datalim(_points(everyone))
    axes.autoscale()
    axes.set(xlim=axes.get_xlim(), ylim=axes.get_ylim())
    return lines


def _error_bars(standings: list[Standing]) -> list[tuple[float, float]]:
    """One line, broken by NaN, is far quicker to draw than two for each entry."""
    gap, line = (np.nan, np.nan), []
    for standing, (x, y) in zip(standings, _points(standings), strict=True):
        if standing.intervals:
            (left, right), (bottom, top) = (standing.intervals[metric] for metric in RANKING_METRICS)
            line += [(left, y), (right, y), gap, (x, bottom), (x, top), gap]
    return line


def _draw_boundaries(axes: Axes, points: Points, method: str) -> list[Line2D]:
    xs, ys = np.array(axes.get_xlim()), np.array(axes.get_ylim())
    boundaries: list[tuple[ArrayLike, ArrayLike]] = []
    if method == "squares":
        x, y = np.median(points, axis=0)
        boundaries = [([x, x], ys), (xs, [y, y])]
    elif method == "diagonals":
        x_scale, y_scale = axis_scales(points)
        boundaries = [(xs, (cut - xs / x_scale) * y_scale) for cut in diagonal_cuts(points)]
    return [
        axes.plot(*ends, ":", color="0.45", lw=1, zorder=0, label="class boundary")[0] for ends in boundaries
    ]
