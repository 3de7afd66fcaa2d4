"""The plots that set a challenge's entries side by side."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, NullLocator

from epic_bench.leaderboard.board import BAR, Board, Standing
from epic_bench.report.canvas import LEFT, caption, drawable, sheet, text_width
from epic_bench.report.diagnosis import columns, title
from epic_bench.report.labels import label
from epic_bench.report.multiples import multiples
from epic_bench.report.pens import GREY, Pens
from epic_bench.report.text import escaped
from epic_bench.scoring.result import Group
from epic_bench.scoring.tally import Array

_HEIGHT = 190
# The first offset of each step of a histogram. Single bases in its tails would show only noise.
_STEPS = np.array([-99, -50, -30, -20, -15, *range(-10, 12), 16, 21, 31, 51, 100])
# Chance and twice chance, so that a log axis has two ticks.
_ALWAYS_SHOWN = [(1, 1), (2, 2)]
_MULTIPLE = "prauc as a multiple of chance"


class Plots:
    def __init__(self, board: Board, pens: Pens) -> None:
        self.board, self.pens = board, pens
        self.with_curves = [s for s in board.standings if s.result.recall]
        self.with_offsets = [s for s in board.standings if s.result.summits and s.result.summits.loci]

    def figures(self) -> Iterator[tuple[str, Figure]]:
        """Each that has something to show, by the last part of its file's name."""
        for subject, heading, rows, set_up, draw in (
            ("curves", "Precision against recall", self.with_curves, self._curve_axes, _curve),
            ("summits", "Summit offsets", self.with_offsets, self._offset_axes, _offsets),
        ):
            if rows:
                figure, axes = self._sheet(heading, rows)
                set_up(axes)
                lines = self._draw(axes, rows, draw)
                yield subject, figure
                if any(self.pens[standing] is GREY for standing in rows):
                    yield f"{subject}_apart", self._apart(heading, axes, rows, lines)
        yield from self._resolution()
        yield from self._sites()

    def _apart(self, heading: str, axes: Axes, rows: list[Standing], lines: list[Line2D]) -> Figure:
        pairs = list(zip(rows, lines, strict=True))
        bar = [(standing, line) for standing, line in pairs if standing.who == ("baseline", BAR)]
        named = [(label(self.board, standing), line) for standing, line in pairs if not standing.is_baseline]
        figure = multiples(axes, named, [line for _, line in bar])
        key = [Line2D([], [], color=GREY.colour, label="the entry named"), *self._key([s for s, _ in bar])]
        caption(figure, f"{heading}, entry by entry", self.board.challenge, key)
        return figure

    def _resolution(self) -> Iterator[tuple[str, Figure]]:
        widths = columns(self.board, "resolution")
        series = {s.who: [c.groups[s.who] for c in widths if s.who in c.groups] for s in self.board.standings}
        series = {who: [group for group in groups if group.enrichment] for who, groups in series.items()}
        if not (rows := [standing for standing in self.board.standings if len(series[standing.who]) > 1]):
            return

        def draw(axes: Axes, standing: Standing, pen: dict[str, Any]) -> Line2D:
            groups = series[standing.who]
            xs = [int(group.name) for group in groups]
            if self.pens[standing] is not GREY:
                pen.update(marker=self.pens[standing].marker)
                axes.plot(*_intervals(xs, groups), color=pen["color"], lw=1)
            return axes.plot(xs, [group.enrichment or 0 for group in groups], **pen)[0]

        figure, axes = self._sheet("Right place or right base?", rows, marked=True)
        self._draw(axes, rows, draw)
        axes.update_datalim(_ALWAYS_SHOWN, updatex=False)
        axes.set(
            xscale="log", yscale="log", xlabel="bin width in bases (bars: 95% intervals)", ylabel=_MULTIPLE
        )
        _plain_log(axes.xaxis, (1,))
        _plain_log(axes.yaxis, _log_steps(axes.get_ylim()))
        yield "resolution", figure

    def _sites(self) -> Iterator[tuple[str, Figure]]:
        kinds = [c for c in columns(self.board, "region", "initiator", "count") if c.first.positives]
        rows = [s for s in self.board.standings if any(s.who in kind.groups for kind in kinds)]
        if not rows:
            return
        named = [standing.who for standing in rows if self.pens[standing] is not GREY]

        def draw(axes: Axes, standing: Standing, pen: dict[str, Any]) -> Line2D:
            who = standing.who
            shift = 0.7 * ((named.index(who) + 0.5) / len(named) - 0.5) if who in named else 0
            found = {y + shift: kind.groups[who] for y, kind in enumerate(kinds) if who in kind.groups}
            if who in named:
                axes.plot(*_intervals(list(found), list(found.values()))[::-1], color=pen["color"], lw=1)
            xs = [group.enrichment or np.nan for group in found.values()]
            pen.update(ls="", marker=self.pens[standing].marker)
            return axes.plot(xs, list(found), **pen)[0]

        names = [drawable(escaped(title(kind.first)), 100) for kind in kinds]
        height = max(_HEIGHT, len(kinds) * (14 + 2 * len(named)))
        figure, axes = self._sheet("Which sites?", rows, True, height, 14 + max(map(text_width, names)))
        self._draw(axes, rows, draw)
        axes.update_datalim(_ALWAYS_SHOWN, updatey=False)
        for y in range(1, len(kinds)):
            is_new_kind = kinds[y].first.by != kinds[y - 1].first.by
            axes.axhline(y - 0.5, color="0.4" if is_new_kind else "0.9", lw=0.6)
        axes.set(xscale="log", xlabel=f"{_MULTIPLE} (bars: 95%)", ylim=(len(kinds) - 0.5, -0.5))
        axes.set_yticks(range(len(kinds)), names)
        _plain_log(axes.xaxis, _log_steps(axes.get_xlim()))
        yield "sites", figure

    def _sheet(
        self,
        heading: str,
        rows: list[Standing],
        marked: bool = False,
        height: float = _HEIGHT,
        left: float = LEFT,
    ) -> tuple[Figure, Axes]:
        key = self._key(rows, marked)
        figure, (axes,) = sheet([height], len(key), left=left)
        caption(figure, heading, self.board.challenge, key)
        return figure, axes

    def _pen(self, standing: Standing) -> dict[str, Any]:
        pen = self.pens[standing]
        if pen is GREY:
            return {"color": pen.colour, "lw": 0.5, "alpha": 0.5, "zorder": 1}
        return {"color": pen.colour, "ls": pen.dashes, "lw": 1 if standing.is_baseline else 1.5}

    def _key(self, rows: list[Standing], marked: bool = False) -> list[Line2D]:
        grey = [standing for standing in rows if self.pens[standing] is GREY]
        names = [(s, label(self.board, s)) for s in rows if self.pens[s] is not GREY]
        names += [(s, f"{len(grey)} others" if grey[1:] else label(self.board, s)) for s in grey[:1]]
        return [
            Line2D([], [], label=name, marker=self.pens[s].marker if marked else "", **self._pen(s))
            for s, name in names
        ]

    def _draw(
        self, axes: Axes, rows: list[Standing], draw: Callable[[Axes, Standing, dict[str, Any]], Line2D]
    ) -> list[Line2D]:
        """The best is drawn last, and so on top."""
        return [draw(axes, standing, self._pen(standing)) for standing in reversed(rows)][::-1]

    def _curve_axes(self, axes: Axes) -> None:
        """Precision is on a log scale, since chance can be 0.0001."""
        lowest = min((value for s in self.with_curves for value in s.result.precision if value), default=1)
        limits = (min(0.1, 0.7 * lowest), 1.1)
        axes.set(xlabel="recall", ylabel="precision", yscale="log", xlim=(0, 1), ylim=limits)
        axes.set_xticks([0, 0.25, 0.5, 0.75, 1], ["0", "0.25", "0.5", "0.75", "1"])
        _plain_log(axes.yaxis, (1,))

    def _offset_axes(self, axes: Axes) -> None:
        """Both scales stretch what is small: an offset of one base matters, and so do the thin tails."""
        top = 1.1 * max(_shares(standing).max() for standing in self.with_offsets)
        axes.set_xscale("function", functions=(lambda x: np.arcsinh(x / 3), lambda x: 3 * np.sinh(x)))
        axes.set_yscale("function", functions=(lambda y: np.sign(y) * np.abs(y) ** 0.5, np.square))
        xs = [-99, -20, -5, 0, 5, 20, 99]
        ys = [0, 1, 5, 10, 20, 40, 70, 100] if top > 10 else [0, 1, 2, 5, 10]
        axes.set_xticks(xs, [f"{x:+}" if x else "0" for x in xs])
        axes.set_yticks(ys, [f"{y}%" for y in ys])
        axes.set(xlabel="bases downstream of the most-read base", ylabel="share of loci")
        axes.set(xlim=(-99.5, 99.5), ylim=(0, top))


def _curve(axes: Axes, standing: Standing, pen: dict[str, Any]) -> Line2D:
    """Steps, as average precision counts them: a point's precision holds from the recall before it."""
    recall, precision = standing.result.recall, standing.result.precision
    return axes.plot([0, *recall], [precision[0], *precision], drawstyle="steps-pre", **pen)[0]


def _shares(standing: Standing) -> Array:
    """The percentage of loci for each base of each step."""
    summits = standing.result.summits
    assert summits
    counts = np.add.reduceat(summits.offsets, _STEPS[:-1] - _STEPS[0])
    return np.asarray(100 * counts / np.diff(_STEPS) / summits.loci)


def _offsets(axes: Axes, standing: Standing, pen: dict[str, Any]) -> Line2D:
    return axes.plot(np.repeat(_STEPS - 0.5, 2)[1:-1], np.repeat(_shares(standing), 2), **pen)[0]


def _intervals(places: Sequence[float], groups: list[Group]) -> tuple[list[float], list[float]]:
    """The places and ends of the bars, as one line broken by NaN."""
    bars = [(at, group) for at, group in zip(places, groups, strict=True) if group.interval]
    ends = [end / group.chance for _, group in bars for end in (*(group.interval or ()), np.nan)]
    return [at for at, _ in bars for _ in range(3)], ends


def _log_steps(limits: tuple[float, float]) -> tuple[int, ...]:
    return (1, 2, 5) if limits[1] / limits[0] < 200 else (1,)


def _plain_log(axis: Axis, steps: tuple[int, ...]) -> None:
    axis.set_major_locator(LogLocator(subs=steps))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(lambda value, _: np.format_float_positional(value, 8, trim="-"))
