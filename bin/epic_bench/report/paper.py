"""What `compare` adds to a report for a paper's author: the methods, a LaTeX table and a paragraph.

A method's runs are entries that were trained with different seeds. A board is one challenge's methods.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from epic_bench.evaluation.origins import ComparisonOrigin
from epic_bench.leaderboard.methods import MethodBoard
from epic_bench.report import method_text
from epic_bench.report.canvas import style
from epic_bench.report.method_plot import runs_figure
from epic_bench.report.method_tables import write_method_tables
from epic_bench.report.paragraph import checksum_rows, methods_paragraph
from epic_bench.report.pictures import save_picture
from epic_bench.report.sections import Section
from epic_bench.wording.score_table import gap_estimate


def _board_values(folder: Path, board: MethodBoard) -> dict[str, Any]:
    """Saves the plot of a board's runs in the report's folder, and returns the values for `methods.html`."""
    with style():
        picture = save_picture(runs_figure(board), folder / "plots" / f"{board.challenge}_runs.svg")
    return {"board": board, "picture": picture, "words": method_text, "gap_estimate": gap_estimate}


def write_methods_section(folder: Path, boards: Sequence[MethodBoard]) -> Section:
    """Writes the methods' tables and plots, and returns the section that leads the page.

    `boards` is one challenge's board, or the overall board followed by each challenge's. In the second case
    each challenge gets a subsection.
    """
    write_method_tables(folder, boards)
    headline, *by_challenge = boards
    subsections = [
        Section(
            f"methods-{board.challenge}",
            f"Methods on {board.challenge}",
            "methods.html",
            _board_values(folder, board) | {"explains": False},
        )
        for board in by_challenge
    ]
    values = _board_values(folder, headline) | {"explains": True}
    return Section("methods", "Methods", "methods.html", values, leads=True, subsections=subsections)


def paper_section(
    origins: Mapping[str, ComparisonOrigin], runs_by_method: Mapping[str, Sequence[str]]
) -> Section:
    """The section with the paragraph to copy and the checksums. `origins` are by challenge."""
    values = {
        "paragraph": methods_paragraph(origins, runs_by_method),
        "checksums": list(checksum_rows(origins)),
    }
    return Section("paper", "For your paper", "paper.html", values)
