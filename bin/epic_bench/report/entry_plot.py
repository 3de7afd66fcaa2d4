"""A panel with a line or some points for each entry, drawn so that no entry in its key can be hidden.

The best entries are often nearly equal, and their lines then cover each other. So every entry in the key (the
legend) gets places of its own: dashes and markers that alternate with the other entries' along the line, or a
place beside the other entries within each group of points. A *standing* is an entry's row in a leaderboard,
the *board*.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.lines import Line2D

from epic_bench.array_types import Array
from epic_bench.leaderboard.board import Board, Standing
from epic_bench.report.canvas import LEFT, caption, sheet
from epic_bench.report.labels import label
from epic_bench.report.palette import GREY, Palette
from epic_bench.report.strokes import joined_strokes

PANEL_HEIGHT = 190
_MARKER_ROOM = 9  # The least distance between two markers along the x axis, in points.
_MOST_MARKERS_ON_A_LINE = 4
_DASH = 3  # The length of one entry's turn, in thicknesses of its line.
_GROUP_SHARE = 0.8  # The share of the distance between two groups over which a group's entries are spread.
_GREY_LINE: dict[str, Any] = {"color": GREY.colour, "lw": 0.5, "alpha": 0.5, "zorder": 1}


class EntryLine(NamedTuple):
    """The points of one entry in a plot, in the data's units."""

    standing: Standing
    xs: Array
    ys: Array


class EntryPlot:
    """A figure of one panel, `axes`, with a title, and a key to the entries that the `lines` belong to.

    `keyed` holds the lines of the entries that have their own colour and their own item in the key. `grey`
    holds the other lines, which share the key's last item. The `draw_` methods draw the lines.
    """

    def __init__(
        self,
        board: Board,
        palette: Palette,
        title: str,
        lines: Sequence[EntryLine],
        *,
        height: float = PANEL_HEIGHT,
        left: float = LEFT,
    ) -> None:
        self.board = board
        self.palette = palette
        self.title = title
        self.lines = lines
        self.keyed = [line for line in lines if not palette.is_grey(line.standing)]
        self.grey = [line for line in lines if palette.is_grey(line.standing)]
        key = self._key()
        self.figure, (self.axes,) = sheet([height], len(key), left=left)
        caption(self.figure, title, board.challenge, key)

    def draw_grey(self, **changes: Any) -> None:
        """Draws the grey entries behind the keyed entries. `changes` override the line's properties."""
        if self.grey:
            xs, ys = joined_strokes((line.xs, line.ys) for line in self.grey)
            self.axes.plot(xs, ys, **_GREY_LINE | changes)

    def draw_in_turn(self) -> None:
        """Draws the keyed entries' lines, whose colours and markers alternate where the lines overlap.

        The xs of each line must ascend and span the x axis. The axis's scale and limits must be final.
        """
        if not self.keyed:
            return  # All the entries with a colour are in other challenges.
        # The best is drawn last, and so lies on top.
        for line in reversed(self.keyed):
            self.axes.plot(line.xs, line.ys, **self.style_of(line.standing, marker=""))
        # Then each participant but the best is drawn again in dashes, which show where its line was covered.
        participants = [line for line in self.keyed if not line.standing.is_baseline]
        for turn, line in enumerate(participants[1:], start=1):
            # (offset, (on, off)): one dash in each cycle, which has a turn for every participant.
            dashes = (-turn * _DASH, (_DASH, _DASH * (len(participants) - 1)))
            self.axes.plot(line.xs, line.ys, **self.style_of(line.standing, marker="", ls=dashes))
        for line, xs in zip(self.keyed, self._marker_places(), strict=True):
            ys = np.interp(xs, line.xs, line.ys)
            self.axes.plot(xs, ys, **self.style_of(line.standing, ls=""), zorder=3, clip_on=False)

    def shifts(self) -> list[float]:
        """Each keyed entry's offset from the middle of a group of points, where groups are 1 apart.

        Two entries get -0.2 and 0.2.
        """
        count = len(self.keyed)
        return [_GROUP_SHARE * ((number + 0.5) / count - 0.5) for number in range(count)]

    def style_of(self, standing: Standing, **changes: Any) -> dict[str, Any]:
        """The keyword arguments of `Axes.plot` for a keyed entry's line, overridden by `changes`."""
        colour, marker, dashes = self.palette[standing]
        thickness = 1 if standing.is_baseline else 1.5
        return {"color": colour, "marker": marker, "ls": dashes, "lw": thickness, **changes}

    def _key(self) -> list[Line2D]:
        """The legend's handles: one for each keyed entry, and one for all grey entries together."""
        key = [
            Line2D([], [], label=label(self.board, line.standing), **self.style_of(line.standing))
            for line in self.keyed
        ]
        if self.grey:
            # Even a lone grey entry is not named here, since the keyed entries may cover its line.
            others = "1 other" if len(self.grey) == 1 else f"{len(self.grey)} others"
            key.append(Line2D([], [], label=others, **_GREY_LINE))
        return key

    def _marker_places(self) -> Array:
        """The x of each marker in data units, as an array with a row for each keyed entry.

        Evenly spaced slots across the panel are dealt to the entries in turn. With two entries and four
        slots, the first entry gets slots 0 and 2, and the second gets slots 1 and 3.
        """
        entries = len(self.keyed)
        rounds_that_fit = int(self.axes.bbox.width / (_MARKER_ROOM * entries))
        rounds = min(max(rounds_that_fit, 1), _MOST_MARKERS_ON_A_LINE)
        slots = rounds * entries
        shares_of_width = (np.arange(slots) + 0.5) / slots
        to_data = (self.axes.transAxes - self.axes.transData).transform
        xs = to_data(np.column_stack([shares_of_width, np.zeros(slots)]))[:, 0]
        return np.asarray(xs.reshape(rounds, entries).T)
