"""The ranking metrics against each other, once for each of OEB's ways of classing participants."""

from pathlib import Path

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike

from epic_bench.leaderboard.board import Board, Standing, has_replicates
from epic_bench.oeb.classes import CLASSIFIERS, Points, axis_scales, diagonal_cuts, pareto_frontier
from epic_bench.report.labels import KEY_COLUMN_INCHES, POINTS_PER_INCH, draw_labels, key_columns
from epic_bench.scoring.result import RANKING_METRICS

# Okabe and Ito's colours. Each class has a shape too, so nothing rests on colour.
_CLASS_STYLES = {1: ("o", "#0072B2"), 2: ("s", "#009E73"), 3: ("^", "#E69F00"), 4: ("v", "#CC79A7")}


def draw_scatters(board: Board, folder: Path) -> dict[str, Path]:
    """Writes an SVG and a PNG for each method of classing, and returns the SVG files by method."""
    folder.mkdir(parents=True, exist_ok=True)
    files = {method: folder / f"{board.challenge}_{method}.svg" for method in CLASSIFIERS}
    with mpl.rc_context():
        # A user's matplotlibrc must not change the results, nor make TeX read the names.
        mpl.rcdefaults()
        mpl.rcParams.update(
            {"text.parse_math": False, "font.size": 9, "svg.fonttype": "none", "svg.hashsalt": "epic-bench"}
        )
        figure, axes = _empty_plot(key_columns(board))
        explained = _draw_common(axes, board)
        for method, file in files.items():
            members = _draw_members(axes, board.ranked, method)
            boundaries = _draw_boundaries(axes, _points(board.ranked), method)
            axes.set_title(f"{board.challenge}: classes by {method}", loc="left", weight="bold", y=1.0)
            legend = figure.legend(
                handles=members + explained, loc="lower left", ncols=4, frameon=False, labelspacing=0.8
            )
            figure.savefig(file, metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
            figure.savefig(file.with_suffix(".png"), dpi=120, pil_kwargs={"compress_level": 3})
            for artist in (*members, *boundaries, legend):
                artist.remove()
    return files


def _points(standings: list[Standing]) -> Points:
    return np.array([[s.result.metrics[metric] for metric in RANKING_METRICS] for s in standings])


def _empty_plot(columns: int) -> tuple[Figure, Axes]:
    plot_width, height = (7.0, 7.4) if columns else (7.0, 5.8)
    width = plot_width + 1.1 + columns * KEY_COLUMN_INCHES
    figure = Figure((width, height), dpi=POINTS_PER_INCH)
    axes = figure.add_axes((0.85 / width, 1.1 / height, plot_width / width, 1 - 1.5 / height))
    axes.set_xlabel("prauc (average precision)")
    axes.set_ylabel("spearman (dense ranks of the positives)")
    axes.spines[["top", "right"]].set_visible(False)
    axes.ticklabel_format(useOffset=False, style="plain")
    axes.locator_params(nbins=7)
    axes.margins(0.1)
    return figure, axes


def _draw_common(axes: Axes, board: Board) -> list[Line2D]:
    """Draws all that the methods share, and returns what the legend should explain."""
    everyone, lines = board.ranked + board.baselines, []
    if len(frontier := pareto_frontier(_points(board.ranked))) > 1:
        lines += axes.plot(*frontier.T, "--", color="0.15", lw=1, label="Pareto frontier")
    if bars := _error_bars(everyone):
        lines += axes.plot(*np.array(bars).T, color="0.72", lw=0.8, zorder=1, label="95% interval")
    if board.baselines:
        lines += axes.plot(
            *_points(board.baselines).T, "X", color="0.3", ms=7, mew=0, zorder=3, label="baseline"
        )
    if new := [standing for standing in board.ranked if standing.name in board.marked]:
        lines += axes.plot(*_points(new).T, "ko", ms=14, mfc="none", mew=1.5, zorder=4, label="this run")
    axes.update_datalim(_points(everyone))
    axes.autoscale()
    axes.set(xlim=axes.get_xlim(), ylim=axes.get_ylim())
    draw_labels(axes, board, _points(everyone))
    return lines


def _error_bars(standings: list[Standing]) -> list[tuple[float, float]]:
    """One line, broken by NaN, is far quicker to draw than two for each entry."""
    gap, line = (np.nan, np.nan), []
    for standing, (x, y) in zip(standings, _points(standings), strict=True):
        if has_replicates(standing.result):
            (left, right), (bottom, top) = (standing.intervals[metric] for metric in RANKING_METRICS)
            line += [(left, y), (right, y), gap, (x, bottom), (x, top), gap]
    return line


def _draw_members(axes: Axes, ranked: list[Standing], method: str) -> list[Line2D]:
    lines = []
    for number, (marker, colour) in _CLASS_STYLES.items():
        if members := [standing for standing in ranked if standing.classes[method] == number]:
            xs, ys, label = *_points(members).T, f"class {number}"
            lines += axes.plot(xs, ys, marker, color=colour, ms=7.5, mec="w", mew=0.5, zorder=3, label=label)
    return lines


def _draw_boundaries(axes: Axes, points: Points, method: str) -> list[Line2D]:
    xs, ys = np.array(axes.get_xlim()), np.array(axes.get_ylim())
    boundaries: list[tuple[ArrayLike, ArrayLike]] = []
    if method == "squares":
        x, y = np.median(points, axis=0)
        boundaries = [([x, x], ys), (xs, [y, y])]
    elif method == "diagonals":
        x_scale, y_scale = axis_scales(points)
        boundaries = [(xs, (cut - xs / x_scale) * y_scale) for cut in diagonal_cuts(points)]
    return [axes.plot(*ends, ":", color="0.45", lw=1, zorder=0)[0] for ends in boundaries]
