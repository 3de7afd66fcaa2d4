"""One stretch of a contig: the reads above, the prediction below, both strands."""

import numpy as np
from matplotlib.figure import Figure

from epic_bench.scoring.result import Locus


def locus_figure(locus: Locus, title: str) -> Figure:
    figure = Figure(layout="constrained")
    for axes, values in zip(figure.subplots(2, sharex=True), (locus.reads, locus.scores), strict=True):
        axes.plot(locus.start + np.arange(values.shape[1]), (values * [[1], [-1]]).T)
    figure.suptitle(title, parse_math=False)
    return figure
