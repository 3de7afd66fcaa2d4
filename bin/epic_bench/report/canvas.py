"""What all figures share: their style, layout, lettering and saving.

Sizes are in points. At its usual width, a figure fits a paper's column or a phone without shrinking.
"""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.textpath import text_to_path

from epic_bench.report.text import backslashed
from epic_bench.storage.outputs import replacing

WIDTH = 340  # A screen of 360 pixels, less the page's margins.
FONT_SIZE = 10
LINE = 13  # The height of a line of text.
NAME_WIDTH = 130  # Two names fit side by side in a key.

# The margins around the panels, which hold the title and the axes' labels.
LEFT = 62
RIGHT = 20
TOP = 40
BELOW = 42

_POINTS_PER_INCH = 72
_PNG_DOTS_PER_INCH = 150
_EDGE = 6  # Between the figure's edge and its title or key.
_TITLE_BASELINE = 15  # Below the figure's top.
_KEY_COLUMNS = 2
_KEY_ROW = LINE + 2
_NARROW_LETTER = 4  # In points. Few letters are narrower, so this bounds how many letters can fit.

# matplotlib writes millionths of a point, which would double the size of the curves.
_LONG_SVG_VERTEX = re.compile(rb"^L (\d+\.\d\d)\d* (\d+\.\d\d)\d* $", re.MULTILINE)
_SHORT_SVG_VERTEX = rb"L\1 \2"
_SAVE_OPTIONS: dict[str, dict[str, Any]] = {
    ".svg": {"metadata": dict.fromkeys(("Date", "Creator", "Format", "Type"))},
    ".png": {"pil_kwargs": {"compress_level": 3}},  # Twice as fast as the default, and no larger.
}


@contextmanager
def style() -> Iterator[None]:
    """Replaces the user's matplotlibrc with our style while the context is open.

    The user's settings could change a plot, or pass entries' names to TeX.
    """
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
    key_length: int,
    *,
    width: float = WIDTH,
    left: float = LEFT,
    right: float = RIGHT,
    panel_gap: float = BELOW,
    below: float = BELOW,
    note_lines: int = 0,
) -> tuple[Figure, list[Axes]]:
    """An empty figure, and its panels (axes), which have these `heights` and stand one above another.

    There is room above the panels for a title with `note_lines` further lines, and below the panels for a key
    (legend) of `key_length` items. The margins are given, since matplotlib's own layout would take longer
    than the drawing.
    """
    title_height = TOP + LINE * note_lines
    panels_height = sum(heights) + panel_gap * (len(heights) - 1)
    key_height = _KEY_ROW * math.ceil(key_length / _KEY_COLUMNS)
    total_height = title_height + panels_height + below + key_height + _EDGE
    figure = Figure((width / _POINTS_PER_INCH, total_height / _POINTS_PER_INCH), dpi=_POINTS_PER_INCH)

    panels = []
    panel_width = width - left - right
    top = total_height - title_height
    for height in heights:
        bottom = top - height
        box = (left / width, bottom / total_height, panel_width / width, height / total_height)
        panels.append(figure.add_axes(box))
        top = bottom - panel_gap
    return figure, panels


def caption(
    figure: Figure, title: str, subject: str, key_items: Sequence[Artist], notes: Sequence[str] = ()
) -> list[Artist]:
    """Draws the title, with `subject` and `notes` below it, and a legend of `key_items` under the panels.

    Returns the artists that were added, so that the caller can remove them again.
    """
    width, height = figure.bbox.size
    key_top = figure.axes[-1].bbox.y0 - BELOW
    key = figure.legend(
        handles=key_items,
        loc="upper left",
        bbox_to_anchor=(0, key_top / height),
        ncols=_KEY_COLUMNS,
        frameon=False,
        borderaxespad=0.2,
        columnspacing=1,
        handletextpad=0.5,
        labelspacing=0.4,
    )
    lines = [(title, "bold", "black")]
    lines += [(words, "normal", "0.3") for words in (subject, *notes)]
    drawn: list[Artist] = []
    for line_number, (words, weight, colour) in enumerate(lines):
        baseline = height - _TITLE_BASELINE - LINE * line_number
        fitted = drawable(words, width - 2 * _EDGE, weight)
        drawn.append(figure.text(_EDGE / width, baseline / height, fitted, weight=weight, color=colour))
    return [*drawn, key]


def save(figure: Figure, path: Path) -> None:
    """Saves a figure atomically, in the format of the path's suffix. An SVG's bytes are reproducible."""
    with style(), replacing(path) as unfinished:
        figure.savefig(unfinished, dpi=_PNG_DOTS_PER_INCH, **_SAVE_OPTIONS.get(path.suffix, {}))
        if path.suffix == ".svg":
            unfinished.write_bytes(_LONG_SVG_VERTEX.sub(_SHORT_SVG_VERTEX, unfinished.read_bytes()))


@cache
def text_width(text: str, weight: str = "normal") -> float:
    """The width of a line of text in the figures' font, in points."""
    font = FontProperties(size=FONT_SIZE, weight=weight)
    width, _, _ = text_to_path.get_text_width_height_descent(text, font, ismath=False)
    return width


@cache
def drawable(text: str, width: float = NAME_WIDTH, weight: str = "normal") -> str:
    """The text as a plot can show it within `width` points.

    Characters that the font lacks become backslash escapes. If the text is too wide, an ellipsis replaces its
    middle.
    """
    in_font = _code_points_in_font(weight)
    whole = "".join(letter if ord(letter) in in_font else backslashed(letter) for letter in text)
    shown = whole
    letters_kept = min(len(whole), int(width / _NARROW_LETTER))
    while text_width(shown, weight) > width:
        letters_kept -= 2
        # The end is kept too, since names often differ only there.
        from_end = letters_kept // 3
        from_start = letters_kept - from_end
        shown = f"{whole[:from_start]}…{whole[len(whole) - from_end :]}"
    return shown


@cache
def _code_points_in_font(weight: str) -> set[int]:
    font = get_font(findfont(FontProperties(weight=weight)))
    return set(font.get_charmap())
