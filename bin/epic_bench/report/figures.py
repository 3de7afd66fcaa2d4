"""The files in `plots/`."""

from collections import Counter
from itertools import chain
from pathlib import Path

from matplotlib.figure import Figure

from epic_bench.leaderboard.board import Board
from epic_bench.oeb.names import folder_names
from epic_bench.report.analysis import analysis_plots
from epic_bench.report.canvas import style
from epic_bench.report.loci import locus_figure
from epic_bench.report.pictures import Picture, save_picture
from epic_bench.report.plots import board_plots
from epic_bench.report.run import Run
from epic_bench.report.scatter import scatters
from epic_bench.report.text import escaped

_ERRORS = {"missed": "Missed site", "false call": "False call"}
# The entries share these, since each is slow to draw and adds to the page.
_MOST_OF_A_KIND = 20


Pictures = dict[str | tuple[str, int], Picture]
"""A challenge's, by subject. That of an example is its entry and its number in the entry's list."""


def draw_figures(folder: Path, run: Run, board: Board) -> Pictures:
    def saved(figure: Figure, ending: str, has_png: bool = False) -> Picture:
        return save_picture(figure, folder / f"{board.challenge}_{ending}.svg", with_png=has_png)

    pictures: Pictures = {}
    with style():
        for method, figure in scatters(board, run.palette) if board.ranked and not board.parts else ():
            pictures[method] = saved(figure, method, has_png=True)
        for subject, figure in chain(board_plots(board, run.palette), analysis_plots(run, board)):
            pictures[subject] = saved(figure, subject)
        for name, slug in folder_names(run.examples_on(board)).items():
            seen: Counter[str] = Counter()
            for number, example in enumerate(run.examples[name], start=1):
                seen[example.kind] += 1
                if seen[example.kind] <= max(1, _MOST_OF_A_KIND // len(run.examples)):
                    title = f"{number}. {_ERRORS[example.kind]} of {escaped(name)}"
                    figure = locus_figure(example.locus, title, (example.position, example.strand))
                    pictures[name, number] = saved(figure, f"{slug}_locus_{number}")
    return pictures
