"""What all figures share. Sizes are in points: a figure fits a paper's column, or a phone, at full size."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.lines import Line2D
from matplotlib.textpath import text_to_path

from epic_bench.storage.streams import replacing

WIDTH, FONT_SIZE, LINE = 360, 10, 13
LEFT, RIGHT, TOP, BELOW = 62, 20, 40, 42
NAME_WIDTH = 135
_PER_INCH = 72
# matplotlib writes millionths of a point, which would double the size of the curves.
_VERTEX = re.compile(rb"^L (\d+\.\d\d)\d* (\d+\.\d\d)\d* $", re.MULTILINE)
_BY_FORMAT: dict[str, dict[str, Any]] = {
    ".svg": {"metadata": dict.fromkeys(("Date", "Creator", "Format", "Type"))},
    ".png": {"pil_kwargs": {"compress_level": 3}},  # Twice as fast as the default, and no larger.
}


@contextmanager
def style() -> Iterator[None]:
    """A user's matplotlibrc must not change the results, nor make TeX read the names."""
    with mpl.rc_context():
        mpl.rcdefaults()
        mpl.rcParams.update(
            {
                "text.parse_math": False,
                "font.size": FONT_SIZE,
                "font.sans-serif": ["DejaVu Sans", "Arial"],
                "svg.fonttype": "none",
                "svg.hashsalt": "epic-bench",
                "axes.spines.top": False,
                "axes.spines.right": False,
                "axes.titley": 1.0,
                "lines.markersize": 5,
                "path.simplify_threshold": 0.25,
            }
        )
        yield


def sheet(
    heights: Sequence[float],
    keyed: int,
    *,
    width: float = WIDTH,
    left: float = LEFT,
    right: float = RIGHT,
    apart: float = BELOW,
    below: float = BELOW,
) -> tuple[Figure, list[Axes]]:
    """Panels one above another, with room for a title and a key of `keyed` items. Fixed, for speed."""
    total = TOP + sum(heights) + apart * (len(heights) - 1) + below + (LINE + 2) * -(-keyed // 2) + 6
    figure = Figure((width / _PER_INCH, total / _PER_INCH), dpi=_PER_INCH)
    panels, top = [], total - TOP
    for height in heights:
        box = (left / width, (top - height) / total, 1 - (left + right) / width, height / total)
        panels.append(figure.add_axes(box))
        top -= height + apart
    return figure, panels


def caption(figure: Figure, title: str, subject: str, keyed: Sequence[Artist]) -> list[Artist]:
    """Draws the title and the key, and returns them."""
    width, height = figure.bbox.size
    key = figure.legend(
        handles=keyed,
        loc="upper left",
        bbox_to_anchor=(0, (figure.axes[-1].bbox.y0 - BELOW) / height),
        ncols=2,
        frameon=False,
        borderaxespad=0.2,
        columnspacing=1,
        handletextpad=0.5,
        labelspacing=0.4,
    )
    return [
        figure.text(6 / width, 1 - 15 / height, drawable(title, width - 12, "bold"), weight="bold"),
        figure.text(6 / width, 1 - (15 + LINE) / height, drawable(subject, width - 12), color="0.3"),
        key,
    ]


def uncover(lines: Sequence[Line2D]) -> None:
    """Widens those that the last one would hide, so that they show around it."""
    for line in lines[:-1]:
        if np.array_equal(line.get_xydata(), lines[-1].get_xydata(), equal_nan=True):
            line.set(lw=min(line.get_linewidth() + 2.5, 9), ms=min(line.get_markersize() + 5, 20))


def save(figure: Figure, path: Path) -> None:
    """In the format of the name's extension, whole or not at all. Equal SVG figures give equal bytes."""
    with style(), replacing(path) as unfinished:
        figure.savefig(unfinished, dpi=150, **_BY_FORMAT.get(path.suffix, {}))
        if path.suffix == ".svg":
            unfinished.write_bytes(_VERTEX.sub(rb"L\1 \2", unfinished.read_bytes()))


def text_width(text: str, weight: str = "normal") -> float:
    font = FontProperties(size=FONT_SIZE, weight=weight)
    return text_to_path.get_text_width_height_descent(text, font, False)[0]


@cache
def drawable(text: str, width: float = NAME_WIDTH, weight: str = "normal") -> str:
    """With escapes for what the font lacks, and without its middle if it is too wide."""
    whole = shown = "".join(
        c if ord(c) in _glyphs(weight) else c.encode("unicode_escape").decode() for c in text
    )
    kept = min(len(whole), int(width / 4))
    while text_width(shown, weight) > width:
        kept -= 2
        shown = f"{whole[: kept - kept // 3]}…{whole[-(kept // 3) :]}"
    return shown


@cache
def _glyphs(weight: str) -> set[int]:
    return set(get_font(findfont(FontProperties(weight=weight))).get_charmap())
