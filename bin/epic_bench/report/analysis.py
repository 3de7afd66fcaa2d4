"""The plots of `--analyse`."""

from collections.abc import Iterator

import numpy as np
from matplotlib.figure import Figure

from epic_bench.evaluation.analysis import Analysis
from epic_bench.leaderboard.board import Board
from epic_bench.leaderboard.robustness import Places
from epic_bench.report.canvas import NAME_WIDTH, caption, drawable, sheet, text_width, uncover
from epic_bench.report.labels import ROW, label
from epic_bench.report.palette import GREY, Palette
from epic_bench.report.run import Run
from epic_bench.scoring.result import RANKING_METRICS

_SIMILARITIES = {"shared_calls": "Shared calls", "spearman": "Spearman's correlation over the positives"}
_VIEW_WIDTH, _MATRIX_WIDTH = 30, 150


def _ranks(run: Run, board: Board, views: dict[str, Places]) -> Figure:
    """A line for each entry, from its official rank on the left."""
    names, left = [drawable(view) for view in views], _margin(board)
    height, width = max(60, 1.2 * ROW * len(board.ranked)), max(190, _VIEW_WIDTH * len(views))
    below = _margin_below(names)
    figure, (axes,) = sheet([height], 0, width=left + width + 45, left=left, right=45, below=below)
    for row, standing in reversed(list(enumerate(board.ranked, 1))):
        # Tied entries are set slightly apart, so that none hides another.
        ranks = [_apart(places, standing.name) for places in views.values()]
        colour, marker, _ = run.palette[standing]
        axes.plot(ranks, color=colour, marker=marker, lw=1.2)
        axes.plot([-0.6, 0], [row, ranks[0]], color=colour, lw=0.6)
    axes.set(xlim=(-0.6, len(views) - 0.6), ylim=(len(board.ranked) + 0.5, 0.5))
    axes.set_xticks(range(len(views)), names, rotation=45, ha="right", rotation_mode="anchor")
    axes.set_yticks(range(1, len(board.ranked) + 1), [label(board, each) for each in board.ranked])
    axes.secondary_yaxis("right", ylabel="rank").set_yticks(axes.get_yticks())
    caption(figure, "Ranks under other rules", board.challenge, [])
    return figure


def _apart(places: Places, name: str) -> float:
    if name not in places:
        return np.nan
    tied = [other for other, place in places.items() if place == places[name]]
    return places[name] + 0.6 * ((tied.index(name) + 0.5) / len(tied) - 0.5)


def _margin(board: Board) -> float:
    return 16 + min(NAME_WIDTH, max(text_width(label(board, each)) for each in board.ranked))


def _margin_below(slanted: list[str]) -> float:
    return 18 + 0.71 * max(map(text_width, slanted))


def _similarity(board: Board, analysis: Analysis, measure: str) -> Figure:
    names, labels = [each.name for each in board.ranked], [label(board, each) for each in board.ranked]
    matrix = np.ones((len(names), len(names)))
    for pair in analysis.pairs:
        a, b = names.index(pair["a"]), names.index(pair["b"])
        matrix[a, b] = matrix[b, a] = pair[measure]
    side, left = max(_MATRIX_WIDTH, ROW * len(names)), _margin(board)
    figure, (axes,) = sheet(
        [side], 0, width=left + side + 65, left=left, right=65, below=_margin_below(labels)
    )
    colours, lowest = ("Blues", 0) if measure == "shared_calls" else ("RdBu", -1)
    cells = axes.pcolormesh(range(len(names)), range(len(names)), matrix, cmap=colours, vmin=lowest, vmax=1)
    axes.invert_yaxis()
    axes.set_xticks(range(len(names)), labels, rotation=45, ha="right", rotation_mode="anchor")
    axes.set_yticks(range(len(names)), labels)
    caption(figure, _SIMILARITIES[measure], board.challenge, [])
    figure.colorbar(cells, axes.inset_axes((1 + 10 / side, 0, 10 / side, 1)))
    return figure


def _halves(board: Board, palette: Palette, analysis: Analysis) -> Figure:
    coloured = [standing for standing in board.ranked if palette[standing] is not GREY]
    figure, panels = sheet([130, 130], len(coloured))
    for axes, metric in zip(panels, RANKING_METRICS, strict=True):
        marks = {}
        for standing in reversed(board.ranked):
            point = [analysis.views[view][standing.name][metric] for view in ("other_half", "official")]
            colour, marker, _ = palette[standing]
            (marks[standing.name],) = axes.plot(*point, marker, color=colour, label=label(board, standing))
            uncover([*marks.values()])
        ends = min(*axes.get_xlim(), *axes.get_ylim()), max(*axes.get_xlim(), *axes.get_ylim())
        axes.plot(ends, ends, color="0.7", lw=0.6, zorder=0)
        axes.set(xlim=ends, ylim=ends, xlabel=f"{metric}, first half", ylabel=f"{metric}, second half")
    caption(figure, "One half against the other", board.challenge, [marks[each.name] for each in coloured])
    return figure


def analysis_plots(run: Run, board: Board) -> Iterator[tuple[str, Figure]]:
    if views := run.views.get(board.challenge):
        yield "ranks", _ranks(run, board, views)
    if analysis := run.analyses.get(board.challenge):
        for measure in _SIMILARITIES if analysis.pairs else ():
            yield f"similarity_{measure}", _similarity(board, analysis, measure)
        if "other_half" in analysis.views:
            yield "halves", _halves(board, run.palette, analysis)
