"""The plots that set a challenge's entries side by side."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, NullLocator

from epic_bench.leaderboard.board import BAR, Board, Standing
from epic_bench.report.canvas import LEFT, caption, drawable, sheet, text_width, uncover
from epic_bench.report.diagnosis import columns, title
from epic_bench.report.labels import label
from epic_bench.report.multiples import multiples
from epic_bench.report.palette import GREY, Palette
from epic_bench.report.text import escaped
from epic_bench.scoring.result import Group

_HEIGHT = 190
# The first offset of each step of a histogram. Single bases in its tails would show only noise.
_STEPS = np.array([-99, -50, -30, -20, -15, *range(-10, 12), 16, 21, 31, 51, 100])
# Chance and twice chance, so that a log axis has two ticks.
_ALWAYS_SHOWN = [(1, 1), (2, 2)]
_MULTIPLE = "prauc as a multiple of chance"


class EntryPlot:
    """One panel with a line for each of the `rows`, and their key."""

    def __init__(
        self, board: Board, palette: Palette, heading: str, rows: list[Standing], marked: bool
    ) -> None:
        self.board, self.palette, self.heading, self.marked = board, palette, heading, marked
        self.coloured = [standing for standing in rows if palette[standing] is not GREY]
        self.grey = [standing for standing in rows if palette[standing] is GREY]
        # The best is drawn last, and so on top.
        self.rows, self.lines = rows[::-1], list[Line2D]()

    def open(self, height: float = _HEIGHT, left: float = LEFT) -> Figure:
        key = [self._keyed(standing) for standing in self.coloured + self.grey[:1]]
        if self.grey[1:]:
            key[-1].set_label(f"{len(self.grey)} others")
        figure, (self.axes,) = sheet([height], len(key), left=left)
        caption(figure, self.heading, self.board.challenge, key)
        return figure

    def draw(self, standing: Standing, xs: Any, ys: Any, **changes: Any) -> None:
        self.lines += self.axes.plot(xs, ys, **self._style(standing) | changes)
        uncover(self.lines)

    def apart(self) -> Figure:
        """The same lines, in a cell for each entry."""
        drawn = list(zip(self.rows, self.lines, strict=True))[::-1]
        bar = [(standing, line) for standing, line in drawn if standing.who == ("baseline", BAR)]
        named = [(label(self.board, standing), line) for standing, line in drawn if not standing.is_baseline]
        figure = multiples(self.axes, named, [line for _, line in bar])
        key = [Line2D([], [], color=GREY.colour, label="the entry named"), *(self._keyed(s) for s, _ in bar)]
        caption(figure, f"{self.heading}, entry by entry", self.board.challenge, key)
        return figure

    def _style(self, standing: Standing) -> dict[str, Any]:
        colour, marker, dashes = self.palette[standing]
        style = {"color": colour, "ls": dashes, "marker": marker if self.marked else ""}
        if self.palette[standing] is GREY:
            return style | {"lw": 0.5, "alpha": 0.5, "zorder": 1}
        return style | {"lw": 1 if standing.is_baseline else 1.5}

    def _keyed(self, standing: Standing) -> Line2D:
        return Line2D([], [], label=label(self.board, standing), **self._style(standing))


def board_plots(board: Board, palette: Palette) -> Iterator[tuple[str, Figure]]:
    """Each that has something to show, by the last part of its file's name."""
    for draw in (_curves, _summits, _resolution, _sites):
        yield from draw(board, palette)


def _curves(board: Board, palette: Palette) -> Iterator[tuple[str, Figure]]:
    """Precision is on a log scale, since chance can be 0.0001."""
    if not (rows := [standing for standing in board.standings if standing.result.recall]):
        return
    plot = EntryPlot(board, palette, "Precision against recall", rows, marked=False)
    figure, axes = plot.open(), plot.axes
    lowest = min((value for standing in rows for value in standing.result.precision if value), default=1)
    axes.set(
        xlabel="recall", ylabel="precision", yscale="log", xlim=(0, 1), ylim=(min(0.1, 0.7 * lowest), 1.1)
    )
    axes.set_xticks([0, 0.25, 0.5, 0.75, 1], ["0", "0.25", "0.5", "0.75", "1"])
    _plain_log(axes.yaxis, (1,))
    for standing in plot.rows:
        # Steps, as average precision counts them: a point's precision holds from the recall before it.
        recall, precision = standing.result.recall, standing.result.precision
        plot.draw(standing, [0, *recall], [precision[0], *precision], drawstyle="steps-pre")
    yield "curves", figure
    if plot.grey:
        yield "curves_apart", plot.apart()


def _summits(board: Board, palette: Palette) -> Iterator[tuple[str, Figure]]:
    """Both scales stretch what is small: an offset of one base matters, and so do the thin tails."""
    percent_per_base = {
        s.who: 100
        * np.add.reduceat(summits.offsets, _STEPS[:-1] - _STEPS[0])
        / np.diff(_STEPS)
        / summits.loci
        for s in board.standings
        if (summits := s.result.summits) and summits.loci
    }
    if not (rows := [standing for standing in board.standings if standing.who in percent_per_base]):
        return
    plot = EntryPlot(board, palette, "Summit offsets", rows, marked=False)
    figure, axes = plot.open(), plot.axes
    top = 1.1 * np.max(list(percent_per_base.values()))
    axes.set_xscale("function", functions=(lambda x: np.arcsinh(x / 3), lambda x: 3 * np.sinh(x)))
    axes.set_yscale("function", functions=(lambda y: np.sign(y) * np.abs(y) ** 0.5, np.square))
    xs = [-99, -20, -5, 0, 5, 20, 99]
    ys = [0, 1, 5, 10, 20, 40, 70, 100] if top > 10 else [0, 1, 2, 5, 10]
    axes.set_xticks(xs, [f"{x:+}" if x else "0" for x in xs])
    axes.set_yticks(ys, [f"{y}%" for y in ys])
    axes.set(xlabel="bases downstream of the most-read base", ylabel="share of loci")
    axes.set(xlim=(-99.5, 99.5), ylim=(0, top))
    for standing in plot.rows:
        plot.draw(standing, np.repeat(_STEPS - 0.5, 2)[1:-1], np.repeat(percent_per_base[standing.who], 2))
    yield "summits", figure
    if plot.grey:
        yield "summits_apart", plot.apart()


def _resolution(board: Board, palette: Palette) -> Iterator[tuple[str, Figure]]:
    widths = columns(board, "resolution")
    series = {s.who: [c.groups[s.who] for c in widths if s.who in c.groups] for s in board.standings}
    series = {who: [group for group in groups if group.enrichment] for who, groups in series.items()}
    if not (rows := [standing for standing in board.standings if len(series[standing.who]) > 1]):
        return
    plot = EntryPlot(board, palette, "Right place or right base?", rows, marked=True)
    figure, axes = plot.open(), plot.axes
    for standing in plot.rows:
        groups = series[standing.who]
        xs, ys = [int(group.name) for group in groups], [group.enrichment for group in groups]
        if palette[standing] is GREY:
            plot.draw(standing, xs, ys, marker="")
        else:
            axes.plot(*_intervals(xs, groups), color=palette[standing].colour, lw=1)
            plot.draw(standing, xs, ys)
    axes.update_datalim(_ALWAYS_SHOWN, updatex=False)
    axes.set(xscale="log", yscale="log", xlabel="bin width in bases (bars: 95% intervals)", ylabel=_MULTIPLE)
    _plain_log(axes.xaxis, (1,))
    _plain_log(axes.yaxis)
    yield "resolution", figure


def _sites(board: Board, palette: Palette) -> Iterator[tuple[str, Figure]]:
    kinds = columns(board, "region", "initiator", "count")
    kinds = [kind for kind in kinds if any(group.found is not None for group in kind.groups.values())]
    if not (rows := [s for s in board.standings if any(s.who in kind.groups for kind in kinds)]):
        return
    plot = EntryPlot(board, palette, "Which sites?", rows, marked=True)
    names = [drawable(escaped(title(kind.first)), 100) for kind in kinds]
    height = max(_HEIGHT, len(kinds) * (14 + 2 * len(plot.coloured)))
    figure, axes = plot.open(height, 14 + max(map(text_width, names))), plot.axes
    shifts = {s.who: 0.7 * ((i + 0.5) / len(plot.coloured) - 0.5) for i, s in enumerate(plot.coloured)}
    for standing in plot.rows:
        groups = [kind.groups[standing.who] for kind in kinds if standing.who in kind.groups]
        ys = [y + shifts.get(standing.who, 0) for y, kind in enumerate(kinds) if standing.who in kind.groups]
        shares = np.array([group.found for group in groups], float)
        plot.draw(standing, 100 * shares, ys, ls="", clip_on=False)
    for y in range(1, len(kinds)):
        is_new_kind = kinds[y].first.by != kinds[y - 1].first.by
        axes.axhline(y - 0.5, color="0.4" if is_new_kind else "0.9", lw=0.6)
    axes.set(xlim=(0, 100), xlabel="sites found (%)", ylim=(len(kinds) - 0.5, -0.5))
    axes.set_yticks(range(len(kinds)), names)
    yield "sites", figure


def _intervals(places: Sequence[float], groups: list[Group]) -> tuple[list[float], list[float]]:
    """The places and ends of the bars, as one line broken by NaN."""
    bars = [(at, group) for at, group in zip(places, groups, strict=True) if group.interval]
    ends = [end / group.chance for _, group in bars for end in (*(group.interval or ()), np.nan)]
    return [at for at, _ in bars for _ in range(3)], ends


def _plain_log(axis: Axis, steps: tuple[int, ...] = ()) -> None:
    low, high = axis.get_view_interval()
    axis.set_major_locator(LogLocator(subs=steps or ((1, 2, 5) if high / low < 200 else (1,))))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(lambda value, _: np.format_float_positional(value, 8, trim="-"))
