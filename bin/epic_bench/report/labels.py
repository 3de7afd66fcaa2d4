"""The labels of a scatter plot. Points carry their rank; names go beside them, or in a key if many."""

from collections import Counter
from functools import cache

import textalloc
from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.textpath import text_to_path

from epic_bench.leaderboard.board import Board, Standing
from epic_bench.oeb.classes import Points
from epic_bench.report.text import escaped

POINTS_PER_INCH = 72
KEY_COLUMN_INCHES = 2.5
_KEY_ROWS, _KEY_FONT_SIZE = 30, 8
_WIDEST_NAME_POINTS = 145
_MOST_NAMES_ON_PLOT, _MOST_NEW_NAMES_ON_PLOT = 10, 3


def key_columns(board: Board) -> int:
    return 0 if len(board.ranked) <= _MOST_NAMES_ON_PLOT else -(-len(board.ranked) // _KEY_ROWS)


def draw_labels(axes: Axes, board: Board, points: Points) -> None:
    """`points` are those of the ranked participants, then of the baselines. The limits must be final."""
    has_key, marked = key_columns(board) > 0, board.marked
    texts, weights = [], []
    for row, (standing, tag) in enumerate(zip(board.ranked, _tags(board.ranked), strict=True)):
        weight = "bold" if standing.name in marked else "normal"
        full = f"{tag}. {_drawable(standing.name, weight)}"
        is_named = not has_key or (standing.name in marked and len(marked) <= _MOST_NEW_NAMES_ON_PLOT)
        texts.append(full if is_named else tag)
        weights.append(weight)
        if has_key:
            column, line = divmod(row, _KEY_ROWS)
            x = 1 + (0.2 + column * KEY_COLUMN_INCHES) * POINTS_PER_INCH / axes.bbox.width
            y = 1 - (line + 0.5) / _KEY_ROWS
            axes.text(x, y, full, transform=axes.transAxes, weight=weight, size=_KEY_FONT_SIZE)

    _, _, labels, _ = textalloc.allocate(
        axes,
        x=points[:, 0],
        y=points[:, 1],
        text_list=texts + [_drawable(standing.name) for standing in board.baselines],
        fontweight=weights + ["normal"] * len(board.baselines),
        textsize=8 if has_key else 9,
        x_scatter=points[:, 0],
        y_scatter=points[:, 1],
        scatter_sizes=[3] * len(points),
        min_distance=0.018,
        max_distance=0.4,
        nbr_candidates=3000,  # enough for 60 entries on one spot
        linecolor="0.3",
        linewidth=0.5,
        va="bottom",
        bbox={"facecolor": "w", "linewidth": 0, "pad": 0.5},
    )
    for label in labels[len(board.ranked) :]:
        label.set(style="italic", color="0.3")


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
