"""A plot that has been saved, as a page refers to it."""

import re
from pathlib import Path
from typing import NamedTuple

from matplotlib.figure import Figure

from epic_bench.report.canvas import WIDTH, save


class Picture(NamedTuple):
    """An SVG file, its size in points, and whether a PNG of the same name lies beside it."""

    file: Path
    width: int
    height: int
    has_png: bool

    @property
    def is_wide(self) -> bool:
        """Whether the picture is wider than a phone's screen."""
        return self.width > WIDTH


Pictures = dict[str, Picture]
"""A board's pictures by subject, which is the last part of the file's name, such as `curves`."""


def save_picture(figure: Figure, file: Path, *, with_png: bool = False) -> Picture:
    """Saves a figure as the SVG `file`, and returns what a page needs to show it."""
    save(figure, file)
    if with_png:
        save(figure, file.with_suffix(".png"))
    return Picture(file, round(figure.bbox.width), round(figure.bbox.height), with_png)


def locus_subject(folder_name: str, number: int) -> str:
    """The subject (file name suffix) of the plot of an entry's missed site or false call with this number.

    `folder_name` is the entry's name, made safe for file names.
    """
    return f"{folder_name}_locus_{number}"


def small_multiples_of(subject: str, pictures: Pictures) -> list[Picture]:
    """The pictures that repeat the plot `subject` with a cell for each entry. Empty if there are none."""
    return [picture for name, picture in pictures.items() if re.fullmatch(rf"{subject}_apart(_\d+)?", name)]
