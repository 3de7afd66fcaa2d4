"""A plot of a locus (a stretch of a contig): read counts above, an entry's scores below, on both strands.

A *stem* is the vertical line that shows one base's value. A *call* is a base whose score is at least
`Locus.lowest_call`. An *example* is a base at which the entry errs: a missed site or a false call.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from epic_bench.array_types import Array
from epic_bench.report.canvas import caption, sheet, style
from epic_bench.report.strokes import joined_strokes
from epic_bench.report.text import escaped, own_score, sentence
from epic_bench.scoring.result import Example, Locus

# Colours that no entry has.
_PLUS_COLOUR = "#40004b"
_MINUS_COLOUR = "#8c510a"
_UNSCORED_COLOUR = "0.88"
_MARK_COLOUR = "#ffe45c"
_CALL_LINE: dict[str, Any] = {"color": "0.2", "lw": 0.8, "ls": "--"}

_PANEL_HEIGHT = 105
_MOST_KEY_ITEMS = 5
_HEADROOM = 1.08
# In points. A stem is a little narrower than its base, but never too thin to see or thicker than a letter.
_STEM_SHARE = 0.8
_THINNEST_STEM = 0.8
_THICKEST_STEM = 8
# So many bases on either side of a marked one are magnified, to this share of the panel's width.
_CLOSE_UP_FLANK = 5
_CLOSE_UP_SHARE = 0.45


@dataclass(frozen=True)
class CloseUp:
    """An x scale that makes the bases around `centre` wider than the others, by the factor `zoom`."""

    centre: int
    zoom: float

    def stretch(self, positions: Array) -> Array:
        """Converts positions to places on the scale: distances from `centre`, in widths of an ordinary base.

        An offset counts `zoom` times within the magnified bases, and once beyond them.
        """
        offsets = positions - self.centre
        edge = _CLOSE_UP_FLANK + 0.5
        return np.asarray(offsets + (self.zoom - 1) * np.clip(offsets, -edge, edge))

    def unstretch(self, places: Array) -> Array:
        """Converts places on the scale back to positions. It is the inverse of `stretch`."""
        edge = (_CLOSE_UP_FLANK + 0.5) * self.zoom
        return np.asarray(self.centre + places - (1 - 1 / self.zoom) * np.clip(places, -edge, edge))


def marked_base(example: Example) -> str:
    """An example in words, such as "chrI:1,002 (+): 12 reads and a score of -1.37". Positions are 1-based."""
    place = f"{escaped(example.contig)}:{example.position + 1:,} ({example.strand})"
    return f"{place}: {_reads_and_score(example)}"


def locus_figure(locus: Locus, title: str, marked: Example | None = None) -> Figure:
    """The plot of a locus, with 1-based positions. A `marked` example's base is shaded and magnified."""
    positions = locus.start + 1 + np.arange(locus.reads.shape[1])
    span = f"{escaped(locus.contig)}:{positions[0]:,}-{positions[-1]:,}"
    notes = []
    if marked:
        fate = "not called" if marked.kind == "missed" else "called"
        notes.append(f"Marked: {_reads_and_score(marked)}, {fate}.")
    with style():
        heights = [_PANEL_HEIGHT, _PANEL_HEIGHT]
        figure, (above, below) = sheet(heights, _MOST_KEY_ITEMS, panel_gap=14, left=78, note_lines=len(notes))
        above.sharex(below)
        above.xaxis.set_visible(False)
        if marked:
            _use_close_up(below, positions, centre=marked.position + 1)
        else:
            _use_positions(below, positions)

        key: list[Artist] = [
            Line2D([], [], color=_PLUS_COLOUR, label="plus strand (up)"),
            Line2D([], [], color=_MINUS_COLOUR, label="minus strand (down)"),
        ]
        _draw_strands(above, positions, locus.reads, floor=0, least_top=0)
        above.set_ylabel("reads")
        key += _draw_scores(below, positions, locus)
        if np.isnan(locus.reads).any():
            key.append(Patch(color=_UNSCORED_COLOUR, label="not scored"))
        if marked:
            _mark(above, marked)
            _mark(below, marked)
            key.append(Patch(color=_MARK_COLOUR, label=f"{marked.position + 1:,} ({marked.strand})"))
        caption(figure, sentence(title), span, key, notes)
    return figure


def _reads_and_score(example: Example) -> str:
    """An example's read count and unmapped score, such as "12 reads and a score of -1.37".

    A score that is not finite is worded as "no listed score".
    """
    reads = "1 read" if example.reads == 1 else f"{example.reads:,.7g} reads"
    score = (
        f"a score of {own_score(example.own_score)}" if np.isfinite(example.own_score) else "no listed score"
    )
    return f"{reads} and {score}"


def _use_positions(axes: Axes, positions: Array) -> None:
    """Gives the axes a linear x scale, with a few of the positions as ticks."""
    axes.set(xlim=(positions[0] - 0.5, positions[-1] + 0.5), xlabel="position")
    axes.locator_params(axis="x", nbins=3, integer=True, min_n_ticks=1)
    axes.xaxis.set_major_formatter("{x:,.0f}")


def _use_close_up(axes: Axes, positions: Array, centre: int) -> None:
    """Gives the axes an x scale that magnifies the bases around `centre`. Ticks are offsets from `centre`."""
    magnified = np.count_nonzero(np.abs(positions - centre) <= _CLOSE_UP_FLANK)
    ordinary = len(positions) - magnified
    # At this zoom, the magnified bases take `_CLOSE_UP_SHARE` of the width.
    zoom = _CLOSE_UP_SHARE / (1 - _CLOSE_UP_SHARE) * ordinary / magnified
    close_up = CloseUp(centre, max(float(zoom), 1))
    axes.set_xscale("function", functions=(close_up.stretch, close_up.unstretch))

    first = positions[0] - centre
    last = positions[-1] - centre
    offsets = [offset for offset in (-_CLOSE_UP_FLANK, 0, _CLOSE_UP_FLANK) if first <= offset <= last]
    # An end of the locus gets a tick only if it is far enough from the close-up's ticks.
    offsets += [end for end in (first, last) if abs(end) > _CLOSE_UP_FLANK + 3 * close_up.zoom]
    axes.set_xticks(np.add(centre, offsets), [f"{offset:+}" if offset else "0" for offset in offsets])
    axes.set_xlim(positions[0] - 0.5, positions[-1] + 0.5)
    axes.set_xlabel("bases from the mark (middle magnified)")


def _mark(axes: Axes, example: Example) -> None:
    """Shades the example's one base: in the upper half for the plus strand, else in the lower half."""
    position = example.position + 1
    bottom, top = (0.5, 1) if example.strand == "+" else (0, 0.5)
    axes.axvspan(position - 0.5, position + 0.5, bottom, top, color=_MARK_COLOUR, lw=0, zorder=0.5)


def _draw_scores(axes: Axes, positions: Array, locus: Locus) -> list[Line2D]:
    """Draws the scores, and on each strand a dashed line at `lowest_call`.

    Returns the dashed line's legend handle in a list. If `lowest_call` is not finite, no dashed line is drawn
    and the list is empty.
    """
    floor = _score_floor(locus)
    axes.set_ylabel("score")
    if not np.isfinite(locus.lowest_call):
        _draw_strands(axes, positions, locus.scores, floor, least_top=floor)
        return []
    _draw_strands(axes, positions, locus.scores, floor, least_top=locus.lowest_call)
    height = locus.lowest_call - floor
    axes.axhline(-height, **_CALL_LINE)
    return [axes.axhline(height, label=f"called from {own_score(locus.lowest_call)}", **_CALL_LINE)]


def _score_floor(locus: Locus) -> float:
    """The score from which stems rise. It lies below `lowest_call`, so that every call has a stem.

    It is the first of the median score, the lowest score and 0 that is below `lowest_call`. If none is, it is
    1 below `lowest_call`, or 1 below the lowest score if `lowest_call` is not finite. The median comes first
    because stems from 0 would make log-scale scores one solid block.
    """
    scores = locus.scores[np.isfinite(locus.scores)]
    candidates = [float(np.median(scores)), float(scores.min())] if scores.size else []
    for floor in (*candidates, 0.0):
        if floor < locus.lowest_call:
            return floor
    # Every score here is a call, and the lowest call is not above 0.
    if np.isfinite(locus.lowest_call):
        return locus.lowest_call - 1
    return min(candidates, default=0) - 1


def _draw_strands(axes: Axes, positions: Array, values: Array, floor: float, least_top: float) -> None:
    """Draws a stem for each value above `floor`. `values` has the shape (2, positions).

    The plus strand, `values[0]`, points up, and the minus strand points down. Both halves of the y axis start
    at `floor` and reach at least to `least_top`. Positions whose value is NaN are shaded.
    """
    highest = values[np.isfinite(values)].max(initial=least_top)
    reach = _HEADROOM * (highest - floor) if highest > floor else 1
    thicknesses = _stem_thicknesses(axes, positions)
    for strand, direction, colour in zip(values, (1, -1), (_PLUS_COLOUR, _MINUS_COLOUR), strict=True):
        is_above_floor = strand > floor
        for thickness in np.unique(thicknesses[is_above_floor]):
            has_stem = is_above_floor & (thicknesses == thickness)
            heights = direction * (strand[has_stem] - floor)
            stems = [([x, x], [0, height]) for x, height in zip(positions[has_stem], heights, strict=True)]
            axes.plot(*joined_strokes(stems), color=colour, lw=thickness, solid_capstyle="butt")
        unscored = _stretches(positions, np.isnan(strand))
        if unscored:
            axes.broken_barh(unscored, (0, direction * reach), color=_UNSCORED_COLOUR, lw=0, zorder=0)
    axes.axhline(0, color="0.4", lw=0.5)
    axes.set_ylim(-reach, reach)
    _mirror_ticks(axes, floor, reach)


def _stem_thicknesses(axes: Axes, positions: Array) -> Array:
    """The thickness of each base's stem in points, which follows the base's width on the x scale."""
    edges = np.append(positions - 0.5, positions[-1] + 0.5)
    on_page = axes.transData.transform(np.column_stack([edges, np.zeros(len(edges))]))[:, 0]
    return np.asarray(np.clip(_STEM_SHARE * np.diff(on_page), _THINNEST_STEM, _THICKEST_STEM).round(1))


def _stretches(positions: Array, is_in: Array) -> list[tuple[float, int]]:
    """The (left edge, length) of each stretch of consecutive positions at which `is_in` is true."""
    # The indices at which `is_in` flips are starts and ends in turn: [0, 1, 1, 0] gives [1, 3].
    changes = np.flatnonzero(np.diff(is_in, prepend=False, append=False))
    return [(positions[start] - 0.5, end - start) for start, end in changes.reshape(-1, 2)]


def _mirror_ticks(axes: Axes, floor: float, reach: float) -> None:
    """Labels the y axis's middle with `floor`, and puts the same round values above and below the middle.

    `reach` is the distance from the middle to either end of the axis.
    """
    round_values = np.array(MaxNLocator(3, integer=True).tick_values(floor, floor + reach))
    heights = round_values - floor
    # A tick within the first quarter would run into the middle one.
    is_shown = (heights > reach / 4) & (heights <= reach)
    texts = [f"{value:g}" for value in round_values[is_shown]]
    axes.set_yticks([0, *heights[is_shown], *-heights[is_shown]], [f"{floor:.3g}", *texts, *texts])
