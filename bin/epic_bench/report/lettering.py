"""Hundreds of short texts in one figure, drawn quickly."""

from typing import Literal

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.font_manager import FontProperties

from epic_bench.report.canvas import FONT_SIZE, text_width

_SHARE_OF_WIDTH_TO_THE_LEFT = {"left": 0, "centre": 0.5, "right": 1}
_HALF_A_DIGIT = 0.36 * FONT_SIZE  # From a line's middle down to its baseline.


class Lettering(Artist):
    """A matplotlib artist that draws many single lines of text at data coordinates of an axes.

    It is faster than matplotlib's `Text`, which computes each text's layout several times.
    """

    zorder = 3

    def __init__(self, axes: Axes) -> None:
        super().__init__()
        self._texts: list[tuple[float, float, str, float, str]] = []
        axes.add_artist(self)

    def write(
        self, x: float, y: float, text: str, align: Literal["left", "centre", "right"], colour: str = "black"
    ) -> None:
        """Adds a text whose middle is at the height `y`, and whose left, centre or right is at `x`."""
        points_to_the_left = _SHARE_OF_WIDTH_TO_THE_LEFT[align] * text_width(text)
        self._texts.append((x, y, text, points_to_the_left, colour))

    def draw(self, renderer: RendererBase) -> None:
        """Hands each text straight to the renderer. matplotlib calls this when the figure is saved."""
        font = FontProperties(size=FONT_SIZE)
        pen = renderer.new_gc()
        pixels_per_point = np.asarray(renderer.points_to_pixels(1)).item()
        _, canvas_height = renderer.get_canvas_width_height()
        anchors = self.get_transform().transform([(x, y) for x, y, *_ in self._texts])
        for (x, y), (_, _, text, points_to_the_left, colour) in zip(anchors, self._texts, strict=True):
            left = x - points_to_the_left * pixels_per_point
            baseline = y - _HALF_A_DIGIT * pixels_per_point
            if renderer.flipy():
                baseline = canvas_height - baseline
            pen.set_foreground(colour)
            renderer.draw_text(pen, round(left, 1), round(baseline, 1), text, font, angle=0)
