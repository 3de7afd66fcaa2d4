"""A part of a contig: the reads above, the prediction below, both strands."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from epic_bench.array_types import Array
from epic_bench.report.canvas import caption, sheet, style
from epic_bench.report.text import escaped, sentence
from epic_bench.scoring.result import Locus

# Colours that no entry has.
_STRANDS = {"plus strand (up)": "#40004b", "minus strand (down)": "#8c510a"}
_UNSCORED, _MARK = "0.88", "#ffe45c"
_CALL: dict[str, Any] = {"color": "0.2", "lw": 0.8, "ls": "--"}


def locus_figure(locus: Locus, title: str, marked: tuple[int, str] | None = None) -> Figure:
    """`marked` is a 0-based position and a strand to point out. The figure counts from 1, as browsers do."""
    first, last = locus.start + 1, locus.start + locus.reads.shape[1]
    key = [Line2D([], [], color=colour, label=strand) for strand, colour in _STRANDS.items()]
    patches = [Patch(color=_UNSCORED, label="not scored")] if np.isnan(locus.reads).any() else []
    with style():
        figure, (above, below) = sheet([105, 105], keyed=5, apart=14, left=78, right=24)
        above.sharex(below)
        above.tick_params(labelbottom=False)
        # A score's scale is arbitrary. Drawn from 0, a model's logarithms would be one solid block.
        scored = locus.scores[np.isfinite(locus.scores)]
        median = float(np.median(scored)) if scored.size else 0
        median = median if median < locus.lowest_call else 0
        calls = [locus.lowest_call] if np.isfinite(locus.lowest_call) else []
        for axes, values, floor, shown, name in (
            (above, locus.reads, 0, 0, "reads"),
            (
                below,
                locus.scores,
                median,
                max([median, *calls]),
                "prediction" + ",\nfrom its median" * bool(median),
            ),
        ):
            _draw_strands(axes, first, values, floor, shown)
            axes.set_ylabel(name)
            if marked:
                half = (0.5, 1) if marked[1] == "+" else (0, 0.5)
                axes.axvline(marked[0] + 1, *half, color=_MARK, lw=6, solid_capstyle="butt", zorder=0.5)
        for call in calls:
            below.axhline(median - call, **_CALL)
            key.append(below.axhline(call - median, label=f"called from {call:.3g}", **_CALL))
        if marked:
            patches.append(Patch(color=_MARK, label=f"{marked[0] + 1:,} ({marked[1]})"))
        below.set(xlim=(first - 0.5, last + 0.5), xlabel="position")
        below.locator_params(axis="x", nbins=3, integer=True, min_n_ticks=1)
        below.xaxis.set_major_formatter("{x:,.0f}")
        caption(figure, sentence(title), f"{escaped(locus.contig)}:{first:,}-{last:,}", [*key, *patches])
    return figure


def _draw_strands(axes: Axes, start: int, values: Array, floor: float, shown: float) -> None:
    """The axis reaches at least to the value that is to be `shown`."""
    reach = 1.08 * (values[np.isfinite(values)].max(initial=shown) - floor) or 1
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
    ticks = np.array(MaxNLocator(3, integer=True).tick_values(floor, floor + reach))
    ticks = ticks[(floor + reach / 4 < ticks) & (ticks <= floor + reach)]
    labels = [f"{floor:.3g}", *[f"{tick:g}" for tick in ticks] * 2]
    axes.set_yticks([0, *(ticks - floor), *(floor - ticks)], labels)
