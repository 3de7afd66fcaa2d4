"""The pictures that EPIC's scorer draws for `--plots-dir`: one for each metric of one entry."""

from collections.abc import Mapping
from pathlib import Path
from uuid import uuid4

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from epic_bench.scoring.tally import Tally, dense_ranks
from epic_bench.storage.streams import replacing

CURVE_POINTS = 2000


def _draw(axes: Axes, metric: str, tally: Tally) -> None:
    if not tally.positives:
        axes.text(0.5, 0.5, "There are no positives.", ha="center", transform=axes.transAxes)
    elif metric == "rocauc":
        axes.plot(*tally.roc(CURVE_POINTS))
        axes.plot([0, 1], [0, 1], ":", color="grey")
        axes.set(xlabel="False positive rate", ylabel="True positive rate")
    elif metric == "prauc":
        recall, precision = tally.precision_recall(CURVE_POINTS)
        axes.step(np.r_[0, recall], np.r_[precision[0], precision], where="pre")
        axes.axhline(tally.positives / tally.positions, linestyle=":", color="grey")
        axes.set(xlabel="Recall", ylabel="Precision", ylim=(0, None))
    else:
        x, y = np.log1p(tally.counts), np.sign(tally.scores) * np.log1p(np.abs(tally.scores))
        labels = "log(1 + count)", "log(1 + prediction)"
        if metric == "spearman":
            x, y = np.log(dense_ranks(tally.counts) + 1), np.log(dense_ranks(tally.scores) + 1)
            labels = "log(dense rank of count)", "log(dense rank of prediction)"
        cells = axes.hexbin(x, y, gridsize=60, mincnt=1, bins="log")
        axes.figure.colorbar(cells, label="Positives")
        axes.set(xlabel=labels[0], ylabel=labels[1])


def plot_metrics(tally: Tally, metrics: Mapping[str, float | None], folder: Path) -> dict[str, str]:
    """Each metric's PNG file. Names end in a random part, so that runs can share a folder."""
    files = {}
    for metric, value in metrics.items():
        figure = Figure(layout="constrained")
        axes = figure.add_subplot(
            title=f"{metric} is undefined" if value is None else f"{metric} = {value:.4f}"
        )
        _draw(axes, metric, tally)
        files[metric] = str(folder / f"{metric}-{uuid4().hex}.png")
        with replacing(Path(files[metric])) as unfinished:
            figure.savefig(unfinished, dpi=150)
    return files
