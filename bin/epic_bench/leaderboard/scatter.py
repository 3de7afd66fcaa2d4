"""The ranking metrics against each other, once for each of OEB's ways of classing participants."""

from collections import Counter
from functools import cache
from pathlib import Path

import matplotlib as mpl
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.font_manager import findfont, get_font
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike

from epic_bench.leaderboard.board import Board, Standing, has_replicates
from epic_bench.leaderboard.labels import Array, place_labels
from epic_bench.leaderboard.text import escaped
from epic_bench.oeb.classes import CLASSIFIERS, axis_scales, diagonal_cuts, pareto_frontier
from epic_bench.scoring.result import RANKING_METRICS

# Okabe and Ito's colours. Each class has a shape too, so none rests on colour.
_CLASS_STYLES = {1: ("o", "#0072B2"), 2: ("s", "#009E73"), 3: ("^", "#E69F00"), 4: ("v", "#CC79A7")}
_MOST_NAMES_ON_PLOT = 10
_KEY_ROWS, _KEY_COLUMN_INCHES = 32, 2.5
_LONGEST_NAME = 28
_POINTS_PER_INCH = 72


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
        axes, figure, legend_lines = _draw_common(board)
        for method, file in files.items():
            class_lines, boundaries = _draw_classes(axes, board.ranked, method)
            axes.set_title(f"{board.challenge}: classes by {method}", loc="left", weight="bold", y=1.0)
            axes.legend(
                handles=class_lines + legend_lines,
                loc="upper left",
                bbox_to_anchor=(-0.02, -0.09),
                ncols=4,
                frameon=False,
            )
            figure.savefig(file, metadata={"Date": None, "Creator": None, "Format": None, "Type": None})
            figure.savefig(file.with_suffix(".png"), dpi=130, pil_kwargs={"compress_level": 3})
            for artist in (*class_lines, *boundaries):
                artist.remove()
    return files


def _points(standings: list[Standing]) -> Array:
    return np.array([[s.result.metrics[metric] for metric in RANKING_METRICS] for s in standings])


def _draw_common(board: Board) -> tuple[Axes, Figure, list[Line2D]]:
    """All that the methods share, and the lines that the legend should explain."""
    key_columns = 0 if len(board.ranked) <= _MOST_NAMES_ON_PLOT else -(-len(board.ranked) // _KEY_ROWS)
    side, height = (7.0, 7.4) if key_columns else (6.4, 5.8)
    width = side + 1 + key_columns * _KEY_COLUMN_INCHES
    figure = Figure((width, height), dpi=_POINTS_PER_INCH)
    axes = figure.add_axes((0.8 / width, 1.1 / height, side / width, 1 - 1.5 / height))
    axes.set_xlabel("prauc (average precision)")
    axes.set_ylabel("spearman (dense ranks of the positives)")
    axes.spines[["top", "right"]].set_visible(False)
    axes.ticklabel_format(useOffset=False, style="plain")
    axes.locator_params(nbins=6)
    axes.margins(0.1)

    frontier = pareto_frontier(_points(board.ranked))
    lines = axes.plot(*frontier.T, "--", color="0.15", lw=1, label="Pareto frontier")
    if bars := _error_bars(board.ranked + board.baselines):
        lines += axes.plot(*np.array(bars).T, color="0.72", lw=0.8, zorder=1, label="95% interval")
    if board.baselines:
        lines += axes.plot(*_points(board.baselines).T, "X", color="0.3", ms=7, mew=0, label="baseline")
    if new := [standing for standing in board.ranked if standing.name in board.marked]:
        lines += axes.plot(
            *_points(new).T, "o", ms=14, mfc="none", mec="k", mew=1.5, zorder=4, label="this run"
        )
    axes.update_datalim(_points(board.ranked))
    axes.autoscale_view()
    axes.set(xlim=axes.get_xlim(), ylim=axes.get_ylim())
    _draw_labels(axes, board, with_key=key_columns > 0)
    return axes, figure, lines


def _error_bars(standings: list[Standing]) -> list[tuple[float, float]]:
    """One line, broken by NaN, is far quicker to draw than two per entry."""
    gap, line = (np.nan, np.nan), []
    for standing in standings:
        if has_replicates(standing.result):
            (x, y), bounds = _points([standing])[0], standing.intervals
            line += [
                *((end, y) for end in bounds["prauc"]),
                gap,
                *((x, end) for end in bounds["spearman"]),
                gap,
            ]
    return line


def _draw_classes(axes: Axes, ranked: list[Standing], method: str) -> tuple[list[Line2D], list[Artist]]:
    lines: list[Line2D] = []
    for number, (marker, colour) in _CLASS_STYLES.items():
        if members := [standing for standing in ranked if standing.classes[method] == number]:
            lines += axes.plot(
                *_points(members).T,
                marker,
                color=colour,
                ms=7,
                mec="w",
                mew=0.5,
                zorder=3,
                label=f"class {number}",
            )
    points = _points(ranked)
    boundaries: list[tuple[ArrayLike, ArrayLike]] = []
    xs, ys = np.array(axes.get_xlim()), np.array(axes.get_ylim())
    if method == "squares":
        x, y = np.median(points, axis=0)
        boundaries = [([x, x], ys), (xs, [y, y])]
    elif method == "diagonals":
        x_scale, y_scale = axis_scales(points)
        boundaries = [(xs, (cut - xs / x_scale) * y_scale) for cut in diagonal_cuts(points)]
    return lines, [axes.plot(*ends, ":", color="0.45", lw=1, zorder=0)[0] for ends in boundaries]


def _draw_labels(axes: Axes, board: Board, with_key: bool) -> None:
    """Points carry their rank. The names go beside them, or in a key when there are many."""
    texts = []
    for row, (standing, tag) in enumerate(zip(board.ranked, _tags(board.ranked), strict=True)):
        is_marked = standing.name in board.marked
        weight, full = "bold" if is_marked else "normal", f"{tag}. {_drawable(standing.name)}"
        is_named = not with_key or (is_marked and len(board.marked) <= 3)
        texts.append(axes.text(0, 0, full if is_named else tag, weight=weight, size=8 if with_key else 9))
        if with_key:
            column, line = divmod(row, _KEY_ROWS)
            x = 1 + (0.15 + column * _KEY_COLUMN_INCHES) * _POINTS_PER_INCH / axes.bbox.width
            axes.text(x, 1 - line / (_KEY_ROWS - 3), full, transform=axes.transAxes, weight=weight, size=8)
    texts += [axes.text(0, 0, _drawable(s.name), style="italic", color="0.3") for s in board.baselines]

    points = axes.transData.transform(_points(board.ranked + board.baselines))
    sizes = np.array([text.get_window_extent().size for text in texts]) + 3
    centres = place_labels(points, sizes, axes.bbox.get_points(), marker_radius=5 if with_key else 8)
    to_data = axes.transData.inverted().transform
    for text, centre in zip(texts, to_data(centres), strict=True):
        text.set(position=centre, ha="center", va="center", zorder=5)
    edges = np.clip(points, centres - sizes / 2 + 1, centres + sizes / 2 - 1)
    pointers = list(np.stack([to_data(points), to_data(edges)], axis=1))
    axes.add_collection(LineCollection(pointers, colors="0.25", linewidths=0.5, zorder=2))


def _tags(ranked: list[Standing]) -> list[str]:
    """Ranks, with letters to tell ties apart: 1, 2a, 2b, 4."""
    sharing, tags = Counter(standing.rank for standing in ranked), []
    for place, standing in enumerate(ranked, start=1):
        repeats, letter = divmod(place - (standing.rank or place), 26)
        tags.append(f"{standing.rank}{chr(ord('a') + letter) * (repeats + 1) * (sharing[standing.rank] > 1)}")
    return tags


@cache
def _glyphs() -> set[int]:
    faces = ("DejaVu Sans", "DejaVu Sans:bold")
    return set.intersection(*(set(get_font(findfont(face)).get_charmap()) for face in faces))


def _drawable(name: str) -> str:
    shown = escaped(name, lambda character: character.isprintable() and ord(character) in _glyphs())
    return shown if len(shown) <= _LONGEST_NAME else f"{shown[: _LONGEST_NAME - 11]}…{shown[-10:]}"
