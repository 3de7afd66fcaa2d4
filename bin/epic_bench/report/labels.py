"""The labels of a scatter plot. Points carry their rank; names go beside them, or in a key if many."""

from collections import Counter
from functools import cache

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.textpath import text_to_path

from epic_bench.leaderboard.board import Board, Standing
from epic_bench.report.placement import Array, place_labels
from epic_bench.report.text import escaped

POINTS_PER_INCH = 72
KEY_COLUMN_INCHES = 2.5
_KEY_ROWS, _KEY_FONT_SIZE = 30, 8
_WIDEST_NAME_POINTS = 145
_MOST_NAMES_ON_PLOT, _MOST_NEW_NAMES_ON_PLOT = 10, 3
_CORNERS = np.array([(-1, -1), (-1, 1), (1, 1), (1, -1)])


def key_columns(board: Board) -> int:
    return 0 if len(board.ranked) <= _MOST_NAMES_ON_PLOT else -(-len(board.ranked) // _KEY_ROWS)


def draw_labels(axes: Axes, board: Board, points: Array) -> None:
    """`points` are those of the ranked participants, then of the baselines. The limits must be final."""
    has_key, marked, texts = key_columns(board) > 0, board.marked, []
    for row, (standing, tag) in enumerate(zip(board.ranked, _tags(board.ranked), strict=True)):
        weight = "bold" if standing.name in marked else "normal"
        full = f"{tag}. {_drawable(standing.name, weight)}"
        is_named = not has_key or (standing.name in marked and len(marked) <= _MOST_NEW_NAMES_ON_PLOT)
        texts.append(axes.text(0, 0, full if is_named else tag, weight=weight, size=8 if has_key else 9))
        if has_key:
            column, line = divmod(row, _KEY_ROWS)
            x = 1 + (0.2 + column * KEY_COLUMN_INCHES) * POINTS_PER_INCH / axes.bbox.width
            y = 1 - (line + 0.5) / _KEY_ROWS
            axes.text(x, y, full, transform=axes.transAxes, weight=weight, size=_KEY_FONT_SIZE)
    texts += [axes.text(0, 0, _drawable(s.name), style="italic", color="0.3") for s in board.baselines]

    on_page, to_data = axes.transData.transform(points), axes.transData.inverted().transform
    sizes = np.array([text.get_window_extent().size for text in texts])
    centres = place_labels(on_page, sizes + 3, axes.bbox.get_points(), marker_radius=6 if has_key else 8)
    for text, centre in zip(texts, to_data(centres), strict=True):
        text.set(position=centre, ha="center", va="center", zorder=5)
    pointers = [to_data([point, centre]) for point, centre in zip(on_page, centres, strict=True)]
    backings = [
        to_data(centre + _CORNERS * (size / 2 + 0.5)) for centre, size in zip(centres, sizes, strict=True)
    ]
    axes.add_collection(LineCollection(pointers, colors="0.3", linewidths=0.5, zorder=2))
    axes.add_collection(PolyCollection(backings, facecolors="w", linewidths=0, zorder=2.5))


def _tags(ranked: list[Standing]) -> list[str]:
    """Ranks, with letters to tell ties apart: 1, 2a, 2b, 4."""
    sharing, tags = Counter(standing.rank for standing in ranked), []
    for place, standing in enumerate(ranked, start=1):
        rounds, letter = divmod(place - (standing.rank or place), 26)
        suffix = chr(ord("a") + letter) * (rounds + 1) if sharing[standing.rank] > 1 else ""
        tags.append(f"{standing.rank}{suffix}")
    return tags


@cache
def _glyphs(weight: str) -> set[int]:
    return set(get_font(findfont(FontProperties(weight=weight))).get_charmap())


@cache
def _drawable(name: str, weight: str = "normal") -> str:
    """With escapes for what the font lacks, and without its middle if it is too wide for the key."""
    whole = shown = escaped(name, lambda c: c.isprintable() and ord(c) in _glyphs(weight))
    font, kept = FontProperties(size=_KEY_FONT_SIZE, weight=weight), min(len(whole), 40)
    while text_to_path.get_text_width_height_descent(shown, font, False)[0] > _WIDEST_NAME_POINTS:
        kept -= 3
        shown = f"{whole[: kept - kept // 3]}…{whole[-(kept // 3) :]}"
    return shown
