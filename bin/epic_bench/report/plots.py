"""The plots that set a challenge's entries side by side.

A *board* is the challenge's leaderboard, and a *standing* is an entry's or a baseline's row in it. A *group*
is a subset of the positions with an entry's scores there. A *summit offset* is the distance from the base of
a locus that has the most reads to the base that has the best score. *Keyed* entries have their own colour and
legend item, and the other entries are *grey*.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullLocator

from epic_bench.array_types import Array
from epic_bench.leaderboard.board import Board, Standing
from epic_bench.report.canvas import drawable, text_width
from epic_bench.report.entry_plot import PANEL_HEIGHT, EntryLine, EntryPlot
from epic_bench.report.groups import GroupColumn, group_columns, group_title
from epic_bench.report.multiples import small_multiples
from epic_bench.report.palette import GREY, Palette
from epic_bench.report.strokes import joined_strokes
from epic_bench.report.text import escaped
from epic_bench.scoring.result import Group, Summits

# The first summit offset of each step of the histogram, and one past the last offset. Single bases in its
# tails would show only noise.
_OFFSET_STEPS = np.array([-99, -50, -30, -20, -15, *range(-10, 12), 16, 21, 31, 51, 100])
_OFFSET_TICKS = (-99, -20, -5, 0, 5, 20, 99)
_LINEAR_OFFSETS = 3  # The axis of offsets is about linear up to here, and logarithmic beyond.
_GROUP_NAME_WIDTH = 100
_MOST_DECADES_WITH_FINE_TICKS = 2.3


def board_plots(board: Board, palette: Palette) -> Iterator[tuple[str, Figure]]:
    """Yields (suffix of the file's name, figure) for each plot that has something to show.

    A line plot with grey entries is followed by its small multiples, which name every entry.
    """
    line_plots = {"curves": _curves, "summits": _summits, "resolution": _resolution}
    for subject, draw in line_plots.items():
        plot = draw(board, palette)
        if plot is None:
            continue
        yield subject, plot.figure
        if plot.grey:
            for number, figure in enumerate(small_multiples(plot), start=1):
                yield (f"{subject}_apart" if number == 1 else f"{subject}_apart_{number}"), figure
    sites = _sites(board, palette)
    if sites is not None:
        yield "sites", sites.figure


def _curves(board: Board, palette: Palette) -> EntryPlot | None:
    """The plot of precision against recall, or None if no result has a curve.

    Precision is on a log scale, since chance can be 0.0001.
    """
    lines = []
    for standing in board.standings:
        result = standing.result
        if result.recall:
            # As average precision counts it, a point's precision holds from the recall before it.
            lines.append(_staircase(standing, edges=[0, *result.recall], heights=result.precision))
    if not lines:
        return None
    plot = EntryPlot(board, palette, "Precision against recall", lines)
    lowest = min(line.ys[line.ys > 0].min(initial=1) for line in lines)
    plot.axes.set(xlabel="recall", xlim=(0, 1))
    plot.axes.set(ylabel="precision", yscale="log", ylim=(min(0.1, 0.7 * lowest), 1.1))
    plot.axes.set_xticks([0, 0.25, 0.5, 0.75, 1], ["0", "0.25", "0.5", "0.75", "1"])
    _tick_in_decimals(plot.axes.yaxis, multiples=(1,))
    plot.draw_grey()
    plot.draw_in_turn()
    return plot


def _summits(board: Board, palette: Palette) -> EntryPlot | None:
    """The histogram of summit offsets, or None if no result has a locus.

    The x scale is arcsinh and the y scale a square root, so that small offsets and small shares show.
    """
    lines = []
    for standing in board.standings:
        summits = standing.result.summits
        if summits and summits.loci:
            lines.append(_staircase(standing, edges=_OFFSET_STEPS - 0.5, heights=_percent_per_base(summits)))
    if not lines:
        return None
    plot = EntryPlot(board, palette, "Summit offsets", lines)
    axes = plot.axes
    axes.set_xscale("function", functions=(_squeezed_offset, _unsqueezed_offset))
    axes.set_yscale("function", functions=(_signed_root, np.square))
    top = 1.1 * max(line.ys.max() for line in lines)
    percents = [0, 1, 5, 10, 20, 40, 70, 100] if top > 10 else [0, 1, 2, 5, 10]
    axes.set_xticks(_OFFSET_TICKS, [f"{offset:+}" if offset else "0" for offset in _OFFSET_TICKS])
    axes.set_yticks(percents, [f"{percent}%" for percent in percents])
    axes.set(xlabel="bases downstream of the most-read base", xlim=(lines[0].xs[0], lines[0].xs[-1]))
    axes.set(ylabel="share of loci", ylim=(0, top))
    plot.draw_grey()
    plot.draw_in_turn()
    return plot


def _resolution(board: Board, palette: Palette) -> EntryPlot | None:
    """The plot of prauc as a multiple of chance by bin width, or None if no result has two widths.

    At each width, the keyed entries are set slightly apart.
    """
    widths = group_columns(board, "resolution")
    bins_of = {}
    lines = []
    for standing in board.standings:
        bins = [group for group in _groups_of(standing, widths) if group.enrichment]
        if len(bins) > 1:
            bins_of[standing.who] = bins
            decades = np.log10([int(group.name) for group in bins])
            lines.append(EntryLine(standing, decades, np.array([group.enrichment for group in bins])))
    if not lines:
        return None
    plot = EntryPlot(board, palette, "Right place or right base?", lines)
    axes = plot.axes
    plot.draw_grey()
    for line, shift in zip(plot.keyed, plot.shifts(), strict=True):
        colour = palette[line.standing].colour
        xs = line.xs + shift
        axes.plot(*_interval_bars(xs, bins_of[line.standing.who]), color=colour, lw=1)
        axes.plot(xs, line.ys, **plot.style_of(line.standing, marker="", lw=0.7), alpha=0.5, zorder=1.5)
        axes.plot(xs, line.ys, **plot.style_of(line.standing, ls=""), zorder=3)

    decades = np.unique(np.concatenate([line.xs for line in lines]))
    axes.set_xticks(decades, [f"{10**decade:.0f}" for decade in decades])
    axes.set(xlabel="bin width in bases (bars: 95% intervals)", xlim=(decades[0] - 0.5, decades[-1] + 0.5))
    for decade in decades[1:]:
        axes.axvline(decade - 0.5, color="0.9", lw=0.6, zorder=0)
    # Chance and twice chance are always shown, so that the log axis has two ticks.
    axes.update_datalim([(0, 1), (0, 2)], updatex=False)
    axes.set(ylabel="prauc as a multiple of chance", yscale="log")
    _tick_in_decimals(axes.yaxis, _multiples_to_tick(axes.yaxis))
    return plot


def _sites(board: Board, palette: Palette) -> EntryPlot | None:
    """The plot of the share of sites found, with a row for each group. None if no group has that share.

    Within a row, the keyed entries are set slightly apart.
    """
    columns = [column for column in group_columns(board, "region", "initiator", "count") if column.has_found]
    lines = []
    for standing in board.standings:
        rows = [row for row, column in enumerate(columns) if standing.who in column.groups]
        shares = np.array([group.found for group in _groups_of(standing, columns)], float)
        if rows:
            lines.append(EntryLine(standing, 100 * shares, np.array(rows)))
    if not lines:
        return None
    names = [drawable(escaped(group_title(column.first)), _GROUP_NAME_WIDTH) for column in columns]
    keyed_count = sum(not palette.is_grey(line.standing) for line in lines)
    row_height = 14 + 3 * keyed_count
    height = max(PANEL_HEIGHT, len(columns) * row_height)
    plot = EntryPlot(
        board, palette, "Which sites?", lines, height=height, left=14 + max(map(text_width, names))
    )
    axes = plot.axes
    plot.draw_grey(ls="", marker=GREY.marker, clip_on=False)
    for line, shift in zip(plot.keyed, plot.shifts(), strict=True):
        axes.plot(line.xs, line.ys + shift, **plot.style_of(line.standing, ls=""), clip_on=False)
    for row in range(1, len(columns)):
        is_new_kind = columns[row].first.by != columns[row - 1].first.by
        axes.axhline(row - 0.5, color="0.4" if is_new_kind else "0.9", lw=0.6)
    axes.set(xlabel="sites found (%)", xlim=(0, 100), ylim=(len(columns) - 0.5, -0.5))
    axes.set_yticks(range(len(columns)), names)
    return plot


def _groups_of(standing: Standing, columns: Sequence[GroupColumn]) -> list[Group]:
    """An entry's Group from each of the columns, skipping columns that lack the entry."""
    return [column.groups[standing.who] for column in columns if standing.who in column.groups]


def _staircase(
    standing: Standing, edges: Sequence[float] | Array, heights: Sequence[float] | Array
) -> EntryLine:
    """A step line that has `heights[i]` from `edges[i]` to `edges[i + 1]`."""
    starts_and_ends = np.column_stack([edges[:-1], edges[1:]])
    return EntryLine(standing, starts_and_ends.ravel(), np.repeat(heights, 2))


def _percent_per_base(summits: Summits) -> Array:
    """The height of each step of `_OFFSET_STEPS`: the mean percentage of loci at each offset in it."""
    # `summits.offsets` counts the loci at each offset from -99 up. `reduceat` sums each step's counts.
    first_indices = _OFFSET_STEPS[:-1] - _OFFSET_STEPS[0]
    loci_in_step = np.add.reduceat(summits.offsets, first_indices)
    return np.asarray(100 * loci_in_step / np.diff(_OFFSET_STEPS) / summits.loci)


def _squeezed_offset(offsets: Array) -> Array:
    """Where summit offsets lie on the x scale, which is linear near 0 and logarithmic further out."""
    return np.asarray(np.arcsinh(offsets / _LINEAR_OFFSETS))


def _unsqueezed_offset(squeezed: Array) -> Array:
    """The inverse of `_squeezed_offset`."""
    return np.asarray(_LINEAR_OFFSETS * np.sinh(squeezed))


def _signed_root(values: Array) -> Array:
    """The square root, extended below 0, where matplotlib looks for its margins."""
    return np.asarray(np.sign(values) * np.sqrt(np.abs(values)))


def _interval_bars(xs: Array, groups: Sequence[Group]) -> tuple[Array, Array]:
    """The xs and ys of vertical error bars: each group's prauc interval divided by chance, at its x.

    A group without an interval gets no bar.
    """
    bars = []
    for x, group in zip(xs, groups, strict=True):
        if group.interval:
            bars.append(([x, x], np.divide(group.interval, group.chance)))
    return joined_strokes(bars)


def _multiples_to_tick(axis: Axis) -> tuple[int, ...]:
    """Which multiples of each power of ten get a tick on a log axis: (1, 2, 5), or (1,) if crowded."""
    low, high = axis.get_view_interval()
    return (1, 2, 5) if np.log10(high / low) < _MOST_DECADES_WITH_FINE_TICKS else (1,)


def _tick_in_decimals(axis: Axis, multiples: tuple[int, ...]) -> None:
    """Ticks a log axis at these multiples of each power of ten, with labels such as 0.001."""
    axis.set_major_locator(LogLocator(subs=multiples))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(lambda value, _: np.format_float_positional(value, precision=8, trim="-"))
