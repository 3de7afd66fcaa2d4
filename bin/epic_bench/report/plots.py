"""The plots that set a challenge's entries side by side, and those of an entry that is grey in them."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, NullLocator

from epic_bench.leaderboard.board import Board, Standing
from epic_bench.report.canvas import LEFT, caption, drawable, sheet, text_width
from epic_bench.report.diagnosis import columns, title
from epic_bench.report.labels import label
from epic_bench.report.pens import GREY, Pens
from epic_bench.report.text import escaped
from epic_bench.scoring.result import Group
from epic_bench.scoring.tally import Array

_HEIGHT, _OWN_HEIGHT = 190, 140
_MULTIPLE = "prauc as a multiple of chance"


class Plots:
    def __init__(self, board: Board, pens: Pens) -> None:
        self.board, self.pens = board, pens
        self.with_curves = [s for s in board.standings if s.result.recall]
        self.with_offsets = [s for s in board.standings if s.result.summits and s.result.summits.loci]

    def overviews(self) -> Iterator[tuple[str, Figure]]:
        """Each that has something to show, by the last part of its file's name."""
        if self.with_curves:
            figure, axes = self._sheet("Precision against recall", self.with_curves)
            self._curve_axes(axes)
            self._draw(axes, self.with_curves, _curve)
            yield "curves", figure
        if self.with_offsets:
            figure, axes = self._sheet("Where the best score lies in a locus", self.with_offsets)
            self._offset_axes(axes)
            self._draw(axes, self.with_offsets, _offsets)
            yield "summits", figure
        yield from self._resolution()
        yield from self._sites()

    def own(self) -> Iterator[tuple[Standing, Figure]]:
        """One figure, changed for each entry: new axes would take most of a large run's time."""
        if not (grey := [standing for standing in self.with_curves if self.pens[standing] is GREY]):
            return
        others = [s for s in self.board.leaders[:1] + self.board.baselines if self.pens[s] is not GREY]
        figure, panels = sheet([_OWN_HEIGHT] * (1 + bool(self.with_offsets)), 1 + len(others))
        self._curve_axes(panels[0])
        if self.with_offsets:
            self._offset_axes(panels[1])
        parts = list(zip(panels, (_curve, _offsets), (self.with_curves, self.with_offsets), strict=False))
        for axes, draw, able in parts:
            # Placing a label by itself would lay out every tick again, for each entry.
            axes.xaxis.set_label_coords(0.5, -0.15)
            axes.yaxis.set_label_coords(-0.165, 0.5)
            self._draw(axes, [standing for standing in others if standing in able], draw)
        for standing in grey:
            pen = {"color": GREY.colour, "lw": 2.5}
            lines = [draw(axes, standing, pen) for axes, draw, able in parts if standing in able]
            key = [Line2D([], [], label=label(self.board, standing), color=GREY.colour, lw=2.5)]
            heading = "Precision, recall and summit offsets" if len(parts) > 1 else "Precision against recall"
            subject = f"{escaped(standing.name)} on {self.board.challenge}"
            words = caption(figure, heading, subject, key + self._key(others))
            yield standing, figure
            for artist in (*lines, *words):
                artist.remove()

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
                pen = pen | {"marker": self.pens[standing].marker}
                axes.plot(*_intervals(xs, groups), color=pen["color"], lw=1)
            return axes.plot(xs, [group.enrichment or 0 for group in groups], **pen)[0]

        figure, axes = self._sheet("Right place or right base?", rows, marked=True)
        self._draw(axes, rows, draw)
        axes.set(
            xscale="log", yscale="log", xlabel="bin width in bases (bars: 95% intervals)", ylabel=_MULTIPLE
        )
        _plain_log(axes.xaxis, (1,))
        _plain_log(axes.yaxis, _steps(axes.get_ylim()))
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
            return axes.plot(xs, list(found), **pen | {"ls": "", "marker": self.pens[standing].marker})[0]

        names = [drawable(escaped(title(kind.first)), 100) for kind in kinds]
        height = max(_HEIGHT, len(kinds) * (14 + 2 * len(named)))
        figure, axes = self._sheet("Which sites?", rows, True, height, 14 + max(map(text_width, names)))
        self._draw(axes, rows, draw)
        for y in range(1, len(kinds)):
            axes.axhline(
                y - 0.5, color="0.9" if kinds[y].first.by == kinds[y - 1].first.by else "0.4", lw=0.6
            )
        axes.set(xscale="log", xlabel=f"{_MULTIPLE} (bars: 95%)", ylim=(len(kinds) - 0.5, -0.5))
        axes.set_yticks(range(len(kinds)), names)
        _plain_log(axes.xaxis, _steps(axes.get_xlim()))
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
    ) -> None:
        for standing in reversed(rows):
            draw(axes, standing, self._pen(standing))

    def _curve_axes(self, axes: Axes) -> None:
        """Precision is on a log scale, since chance can be 0.0001."""
        lowest = min((value for s in self.with_curves for value in s.result.precision if value), default=1)
        limits = (min(0.1, 10 ** math.floor(math.log10(lowest))), 1.1)
        axes.set(xlabel="recall", ylabel="precision", yscale="log", xlim=(0, 1), ylim=limits)
        axes.set_xticks([0, 0.25, 0.5, 0.75, 1], ["0", "0.25", "0.5", "0.75", "1"])
        _plain_log(axes.yaxis, (1,))

    def _offset_axes(self, axes: Axes) -> None:
        """Both scales stretch what is small: an offset of one base matters, and so do the thin tails."""
        top = 1.1 * max(_shares(standing).max() for standing in self.with_offsets)
        axes.set_xscale("function", functions=(lambda x: np.arcsinh(x / 3), lambda x: 3 * np.sinh(x)))
        axes.set_yscale("function", functions=(lambda y: np.sign(y) * np.abs(y) ** 0.5, np.square))
        xs, ys = (
            [-99, -20, -5, 0, 5, 20, 99],
            [0, 1, 5, 10, 20, 40, 70, 100] if top > 10 else [0, 1, 2, 5, 10],
        )
        axes.set_xticks(xs, [f"{x:+}" if x else "0" for x in xs])
        axes.set_yticks(ys, [f"{y}%" for y in ys])
        axes.set(xlabel="bases downstream of the most-read base", ylabel="share of loci")
        axes.set(xlim=(-99.5, 99.5), ylim=(0, top))


def _curve(axes: Axes, standing: Standing, pen: dict[str, Any]) -> Line2D:
    """Steps, as average precision counts them: a point's precision holds from the recall before it."""
    recall, precision = standing.result.recall, standing.result.precision
    return axes.plot([0, *recall], [precision[0], *precision], drawstyle="steps-pre", **pen)[0]


def _shares(standing: Standing) -> Array:
    summits = standing.result.summits
    assert summits
    return 100 * np.array(summits.offsets) / summits.loci


def _offsets(axes: Axes, standing: Standing, pen: dict[str, Any]) -> Line2D:
    return axes.plot(np.arange(-99, 100), _shares(standing), **pen)[0]


def _intervals(places: Sequence[float], groups: list[Group]) -> tuple[list[float], list[float]]:
    """The places and ends of the bars, as one line broken by NaN."""
    bars = [(at, group) for at, group in zip(places, groups, strict=True) if group.interval]
    ends = [end / group.chance for _, group in bars for end in (*(group.interval or ()), np.nan)]
    return [at for at, _ in bars for _ in range(3)], ends


def _steps(limits: tuple[float, float]) -> tuple[int, ...]:
    return (1, 2, 5) if limits[1] / limits[0] < 200 else (1,)


def _plain_log(axis: Axis, steps: tuple[int, ...]) -> None:
    axis.set_major_locator(LogLocator(subs=steps))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(lambda value, _: np.format_float_positional(value, 8, trim="-"))
