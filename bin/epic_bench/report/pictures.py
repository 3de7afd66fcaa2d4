"""A plot that has been saved, as a page refers to it."""

from pathlib import Path
from typing import NamedTuple

from matplotlib.figure import Figure

from epic_bench.report.canvas import save


class Picture(NamedTuple):
    """An SVG file, its size in points, and whether a PNG of the same name lies beside it."""

    file: Path
    width: int
    height: int
    has_png: bool


def save_picture(figure: Figure, file: Path, *, with_png: bool = False) -> Picture:
    """Saves a figure as the SVG `file`, and returns what a page needs to show it."""
    save(figure, file)
    if with_png:
        save(figure, file.with_suffix(".png"))
    return Picture(file, round(figure.bbox.width), round(figure.bbox.height), with_png)
