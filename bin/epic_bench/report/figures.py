"""The files in `plots/`."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from matplotlib.figure import Figure

from epic_bench.leaderboard.board import Board
from epic_bench.oeb.classes import CLASSIFIERS
from epic_bench.oeb.names import folder_names
from epic_bench.report.canvas import save, style
from epic_bench.report.loci import locus_figure
from epic_bench.report.pens import Pens
from epic_bench.report.plots import Plots
from epic_bench.report.run import Run
from epic_bench.report.scatter import scatters
from epic_bench.report.text import escaped
from epic_bench.scoring.result import Example

_ERRORS = {"missed": "Missed site", "false call": "False call"}
# The entries share these, since each is slow to draw and adds to the page.
_MOST_OF_A_KIND = 20


@dataclass(frozen=True)
class Picture:
    """An SVG file, and its size in points."""

    file: Path
    width: int
    height: int


@dataclass(frozen=True)
class Figures:
    """A challenge's pictures: `shared` ones by subject, and `examples` by entry and number in its list."""

    shared: dict[str, Picture] = field(default_factory=dict)
    examples: dict[str, dict[int, Picture]] = field(default_factory=dict)

    def scatter_files(self) -> list[Path]:
        drawn = [self.shared[method].file for method in CLASSIFIERS if method in self.shared]
        return drawn + [file.with_suffix(".png") for file in drawn]

    def files(self) -> list[Path]:
        """All but the examples."""
        return sorted({*self.scatter_files(), *(picture.file for picture in self.shared.values())})


def draw_figures(folder: Path, run: Run, board: Board, pens: Pens) -> Figures:
    def saved(figure: Figure, suffix: str) -> Picture:
        save(figure, file := folder / f"{board.challenge}{suffix}.svg")
        return Picture(file, *map(round, figure.bbox.size))

    figures = Figures()
    slugs = folder_names(run.examples)
    with style():
        for method, figure in scatters(board, pens) if board.ranked else ():
            figures.shared[method] = saved(figure, f"_{method}")
            save(figure, figures.shared[method].file.with_suffix(".png"))
        for subject, figure in Plots(board, pens).figures():
            figures.shared[subject] = saved(figure, f"_{subject}")
        for name, examples in run.examples.items():
            figures.examples[name] = {
                number: saved(figure, f"_{slugs[name]}_locus_{number}")
                for number, figure in _loci(name, examples, max(1, _MOST_OF_A_KIND // len(run.examples)))
            }
    return figures


def _loci(name: str, examples: Sequence[Example], most: int) -> Iterator[tuple[int, Figure]]:
    seen: Counter[str] = Counter()
    for number, example in enumerate(examples, start=1):
        seen[example.kind] += 1
        if seen[example.kind] <= most:
            title = f"{number}. {_ERRORS[example.kind]} of {escaped(name)}"
            yield number, locus_figure(example.locus, title, (example.position, example.strand))
