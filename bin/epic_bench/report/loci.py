"""One stretch of a contig: the reads above, the prediction below, both strands."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from epic_bench.report.canvas import caption, sheet, style
from epic_bench.report.text import escaped, sentence
from epic_bench.scoring.result import Locus
from epic_bench.scoring.tally import Array

# Colours that no entry has.
_STRANDS = {"plus strand (up)": "#40004b", "minus strand (down)": "#8c510a"}
_UNSCORED, _MARK = "0.88", "#ffe45c"


def locus_figure(locus: Locus, title: str, marked: tuple[int, str] | None = None) -> Figure:
    """`marked` is a 0-based position and a strand to point out. The figure counts from 1, as browsers do."""
    first, last = locus.start + 1, locus.start + locus.reads.shape[1]
    key = [Line2D([], [], color=colour, label=strand) for strand, colour in _STRANDS.items()]
    patches = [Patch(color=_UNSCORED, label="not scored")] if np.isnan(locus.reads).any() else []
    with style():
        figure, (above, below) = sheet([105, 105], keyed=4, apart=14, right=24)
        above.sharex(below)
        above.tick_params(labelbottom=False)
        for axes, values, name in ((above, locus.reads, "reads"), (below, locus.scores, "prediction")):
            _draw_strands(axes, first, values)
            axes.set_ylabel(name)
            if marked:
                half = (0.5, 1) if marked[1] == "+" else (0, 0.5)
                axes.axvline(marked[0] + 1, *half, color=_MARK, lw=6, solid_capstyle="butt", zorder=0.5)
        if marked:
            patches.append(Patch(color=_MARK, label=f"{marked[0] + 1:,} ({marked[1]})"))
        below.set(xlim=(first - 0.5, last + 0.5), xlabel="position")
        below.locator_params(axis="x", nbins=3, integer=True, min_n_ticks=1)
        below.xaxis.set_major_formatter("{x:,.0f}")
        caption(figure, sentence(title), f"{escaped(locus.contig)}:{first:,}-{last:,}", [*key, *patches])
    return figure


def _draw_strands(axes: Axes, start: int, values: Array) -> None:
    """Stems from 0, or from the lowest value if that is negative, as a model's logarithms can be."""
    finite = values[np.isfinite(values)]
    floor = finite.min(initial=0)
    reach = 1.08 * (finite.max(initial=floor) - floor) or 1
    thickness = np.clip(0.8 * axes.bbox.width / values.shape[1], 0.8, 8)
    for strand, sign, colour in zip(values, (1, -1), _STRANDS.values(), strict=True):
        at = np.flatnonzero(strand > floor)
        # One line, broken by NaN, is far smaller and quicker than one for each base.
        ends = np.outer(sign * (strand[at] - floor), [0, 1, np.nan]).ravel()
        axes.plot(np.repeat(start + at, 3), ends, color=colour, lw=thickness, solid_capstyle="butt")
        edges = np.flatnonzero(np.diff(np.isnan(strand), prepend=False, append=False)).reshape(-1, 2)
        gaps = [(start + left - 0.5, right - left) for left, right in edges]
        axes.broken_barh(gaps, (0, sign * reach), color=_UNSCORED, lw=0, zorder=0)
    axes.axhline(0, color="0.4", lw=0.5)
    axes.set_ylim(-reach, reach)
    axes.locator_params(axis="y", nbins=5)
    axes.yaxis.set_major_formatter(lambda height, _: f"{abs(height) + floor:.4g}")
