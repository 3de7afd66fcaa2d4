"""The pictures that EPIC's scorer draws for `--plots-dir`: one for each metric of one entry."""

from collections.abc import Mapping
from pathlib import Path
from uuid import uuid4

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from epic_bench.array_types import Array
from epic_bench.scoring.tally import Tally, dense_ranks
from epic_bench.storage.outputs import replacing

CURVE_POINTS = 2000


def plot_metrics(tally: Tally, metrics: Mapping[str, float | None], folder: Path) -> dict[str, str]:
    """Draws a PNG file for each metric, and returns the files' paths by metric.

    Their names end in a random part, so that runs can share a folder.
    """
    files = {}
    for metric, value in metrics.items():
        title = f"{metric} is undefined" if value is None else f"{metric} = {value:.4f}"
        figure = Figure(layout="constrained")
        axes = figure.add_subplot(title=title)
        if tally.positives:
            _DRAWERS[metric](axes, tally)
        else:
            axes.text(0.5, 0.5, "There are no positives.", ha="center", transform=axes.transAxes)
        file = folder / f"{metric}-{uuid4().hex}.png"
        with replacing(file) as unfinished:
            figure.savefig(unfinished, dpi=150)
        files[metric] = str(file)
    return files


def _draw_roc_curve(axes: Axes, tally: Tally) -> None:
    """The ROC curve, with chance as a dotted diagonal."""
    false_positive_rate, true_positive_rate = tally.roc(CURVE_POINTS)
    axes.plot(false_positive_rate, true_positive_rate)
    axes.plot([0, 1], [0, 1], ":", color="grey")
    axes.set(xlabel="False positive rate", ylabel="True positive rate")


def _draw_precision_recall(axes: Axes, tally: Tally) -> None:
    """Precision against recall in steps that begin at a recall of 0, with chance as a dotted line."""
    recall, precision = tally.precision_recall(CURVE_POINTS)
    axes.step([0, *recall], [precision[0], *precision], where="pre")
    axes.axhline(tally.positives / tally.positions, linestyle=":", color="grey")
    axes.set(xlabel="Recall", ylabel="Precision", ylim=(0, None))


def _draw_values(axes: Axes, tally: Tally) -> None:
    """The positives' scores against their counts, both as log(1 + value). A negative score keeps its sign."""
    log_scores = np.sign(tally.scores) * np.log1p(np.abs(tally.scores))
    _draw_density(axes, np.log1p(tally.counts), log_scores)
    axes.set(xlabel="log(1 + count)", ylabel="log(1 + prediction)")


def _draw_dense_ranks(axes: Axes, tally: Tally) -> None:
    """The dense ranks of the positives' scores against those of their counts, both from 1 and as logs."""
    _draw_density(axes, np.log(dense_ranks(tally.counts) + 1), np.log(dense_ranks(tally.scores) + 1))
    axes.set(xlabel="log(dense rank of count)", ylabel="log(dense rank of prediction)")


def _draw_density(axes: Axes, xs: Array, ys: Array) -> None:
    """Draws how many positives lie in each hexagonal bin of (x, y), on a log colour scale."""
    cells = axes.hexbin(xs, ys, gridsize=60, mincnt=1, bins="log")
    axes.figure.colorbar(cells, label="Positives")


_DRAWERS = {
    "rocauc": _draw_roc_curve,
    "prauc": _draw_precision_recall,
    "pearson": _draw_values,
    "spearman": _draw_dense_ranks,
}
