"""Writing every file of a report: for a workflow run, for `compare`, or a run's public version."""

import shutil
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from epic_bench import __version__
from epic_bench.report.figures import draw_figures
from epic_bench.report.page import write_report_page
from epic_bench.report.pictures import Picture, Pictures
from epic_bench.report.rendering import write_page
from epic_bench.report.run import Run
from epic_bench.report.sections import Section
from epic_bench.report.tables import write_tables


def write_report(
    folder: Path,
    run: Run,
    provenance: dict[str, Any] | None = None,
    *,
    sections: Sequence[Section] = (),
    challenge_pages: Collection[str] = (),
) -> dict[str, Pictures]:
    """Writes `report.html`, the tables and `plots/` into the folder, and returns the plots by challenge.

    The page also shows the further `sections`, and links to `<id>/report.html` for each of `challenge_pages`.
    """
    boards = list(run.boards)
    if run.analyses and run.headline:
        # The overall board's only plot is that of its ranks under other rules.
        boards.append(run.overall)
    figures = {board.challenge: draw_figures(folder / "plots", run, board) for board in boards}
    provenance = provenance or {"software": {"epic-bench": __version__}}
    write_report_page(folder / "report.html", run, figures, provenance, sections, challenge_pages)
    write_tables(folder, run)
    return figures


def write_public_report(
    folder: Path, public: Run, software: dict[str, str], figures: Mapping[str, Pictures]
) -> None:
    """Writes `index.html`, `README.md`, the tables and the plots of the `public` part of a run.

    `figures` holds the private report's saved plots by challenge. Those files are copied, not drawn again.
    """
    write_tables(folder, public)
    for board in (*public.boards, public.overall):
        copy_plots(figures.get(board.challenge, {}).values(), folder / "plots")
    provenance = {"software": software}
    write_report_page(folder / "index.html", public, figures, provenance)
    write_page(folder / "README.md", "README.md", run=public, provenance=provenance)


def copy_plots(pictures: Iterable[Picture], folder: Path) -> None:
    """Copies each picture's SVG file into the folder, and its PNG if it has one."""
    for picture in pictures:
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copy(picture.file, folder)
        if picture.has_png:
            shutil.copy(picture.file.with_suffix(".png"), folder)
