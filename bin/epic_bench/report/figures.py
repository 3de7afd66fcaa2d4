"""Drawing and saving all the files in `plots/` that belong to one board (leaderboard).

A plot's *subject*, such as `curves`, is the last part of its file's name.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path

from matplotlib.figure import Figure

from epic_bench.leaderboard.board import Board
from epic_bench.oeb.names import folder_names
from epic_bench.report.analysis_plots import analysis_plots
from epic_bench.report.canvas import style
from epic_bench.report.loci import locus_figure
from epic_bench.report.pictures import Pictures, locus_subject, save_picture
from epic_bench.report.plots import board_plots
from epic_bench.report.run import Run
from epic_bench.report.scatter import scatters
from epic_bench.report.text import escaped
from epic_bench.scoring.result import Example

_ERROR_TITLES = {"missed": "Missed site", "false call": "False call"}
# The most plots of missed sites, and of false calls, for all entries together. Each is slow to draw.
_MOST_OF_A_KIND = 20


def draw_figures(folder: Path, run: Run, board: Board) -> Pictures:
    """Saves a board's plots in the folder as `<challenge>_<subject>.svg`, and returns them by subject."""
    pictures = {}
    is_a_challenge = not board.parts
    with style():
        if is_a_challenge and board.ranked:
            for subject, figure in scatters(board, run.palette):
                # OpenEBench shows these as PNG.
                file = folder / f"{board.challenge}_{subject}.svg"
                pictures[subject] = save_picture(figure, file, with_png=True)
        others = chain(
            board_plots(board, run.palette),
            analysis_plots(run, board),
            _locus_plots(run.examples_on(board)),
        )
        for subject, figure in others:
            pictures[subject] = save_picture(figure, folder / f"{board.challenge}_{subject}.svg")
    return pictures


def _locus_plots(examples: Mapping[str, Sequence[Example]]) -> Iterator[tuple[str, Figure]]:
    """Yields (subject, figure) for each entry's first few missed sites and first few false calls.

    `examples` is keyed by entry name. The entries share `_MOST_OF_A_KIND` plots of each kind equally, but
    each entry gets at least one.
    """
    for name, folder_name in folder_names(examples).items():
        most_of_a_kind = max(1, _MOST_OF_A_KIND // len(examples))
        seen: Counter[str] = Counter()
        for number, example in enumerate(examples[name], start=1):
            seen[example.kind] += 1
            if seen[example.kind] <= most_of_a_kind:
                title = f"{number}. {_ERROR_TITLES[example.kind]} of {escaped(name)}"
                yield locus_subject(folder_name, number), locus_figure(example.locus, title, marked=example)
