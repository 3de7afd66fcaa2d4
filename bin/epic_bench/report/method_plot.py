"""A plot of each method's runs as points, beside its mean and interval.

A method's runs are entries that were trained with different seeds. A board is one challenge's methods.
"""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from epic_bench.leaderboard.methods import Method, MethodBoard
from epic_bench.report.canvas import caption, drawable, sheet, text_width
from epic_bench.report.text import escaped
from epic_bench.scoring.result import RANKING_METRICS

# Sizes in points.
_ROW_HEIGHT = 30
_WIDEST_NAME = 110
_NAME_MARGIN = 14
# Distances below the middle of a method's row, whose height is 1. The runs lie above the mean, each at a
# height of its own, so that none hides another.
_HIGHEST_RUN = -0.3
_LOWEST_RUN = -0.02
_MEAN = 0.24
# A closed challenge may have 60 entries, and the best few are those that matter.
_MOST_PUBLISHED = 3

_RUN_STYLE: dict[str, Any] = {"color": "#0072b2", "marker": "o", "ls": "", "mfc": "none", "mew": 1.2}
_MEAN_STYLE: dict[str, Any] = {"color": "#222222", "marker": "D", "ms": 4}
_INTERVAL_STYLE: dict[str, Any] = {"color": "#222222", "lw": 1.5, "solid_capstyle": "butt"}


def _draw_metric(axes: Axes, methods: list[Method], labels: list[str], metric: str) -> None:
    """Draws one metric's panel. Each method has a row, with its runs as points above its mean."""
    for row, method in enumerate(methods):
        scores = method.scores(metric)
        axes.plot(scores, row + np.linspace(_LOWEST_RUN, _HIGHEST_RUN, len(scores)), **_RUN_STYLE)
        mean = method.estimate(metric)
        height = row + _MEAN
        if mean.has_interval:
            axes.plot([mean.low, mean.high], [height, height], **_INTERVAL_STYLE)
        axes.plot([mean.value], [height], **_MEAN_STYLE)
        if row > 0:
            axes.axhline(row - 0.5, color="0.9", lw=0.6)
    axes.set(xlabel=metric, ylim=(len(methods) - 0.5, -0.5))
    axes.set_yticks(range(len(methods)), labels)
    axes.tick_params(axis="y", length=0)
    axes.locator_params(axis="x", nbins=4)
    axes.ticklabel_format(axis="x", style="plain", useOffset=False)


def runs_figure(board: MethodBoard) -> Figure:
    """A panel for each ranking metric, with the user's own methods and the best published entries.

    Baselines are left out, since their scores are so low that the axis would squeeze the runs together.
    """
    published = [method for method in board.methods if method.kind == "published"]
    methods = board.own + published[:_MOST_PUBLISHED]
    labels = [drawable(escaped(method.name), _WIDEST_NAME) for method in methods]
    key = [
        Line2D([], [], label="a run", **_RUN_STYLE),
        Line2D([], [], label="mean, 95% interval", **(_INTERVAL_STYLE | _MEAN_STYLE)),
    ]
    heights = [_ROW_HEIGHT * len(methods) for _ in RANKING_METRICS]
    figure, panels = sheet(heights, len(key), left=_NAME_MARGIN + max(text_width(label) for label in labels))
    for axes, metric in zip(panels, RANKING_METRICS, strict=True):
        _draw_metric(axes, methods, labels, metric)
    caption(figure, "Each method's runs", board.challenge, key)
    return figure
