"""Every file of a report: a run's, or a comparison's."""

import shutil
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from epic_bench import __version__
from epic_bench.leaderboard.standings import challenge_board, overall_board
from epic_bench.report.figures import Pictures, draw_figures
from epic_bench.report.page import write_page
from epic_bench.report.pictures import Picture
from epic_bench.report.run import EntryOutcome, Run
from epic_bench.report.sections import Section
from epic_bench.report.tables import write_tables
from epic_bench.scoring.result import Result


def write_report(
    folder: Path,
    run: Run,
    provenance: dict[str, Any] | None = None,
    *,
    sections: Sequence[Section] = (),
    challenge_pages: Collection[str] = (),
) -> dict[str, Pictures]:
    boards = [*run.boards, run.overall] if run.analyses and run.headline else run.boards
    figures = {board.challenge: draw_figures(folder / "plots", run, board) for board in boards}
    write_page(
        folder / "report.html",
        run,
        figures,
        provenance or {"software": {"epic-bench": __version__}},
        sections=sections,
    )
    write_tables(folder, run)  # Last, since tables with no page would be taken for a user's own files.
    return figures


def write_public_report(
    folder: Path, public: Run, software: dict[str, str], figures: Mapping[str, Pictures]
) -> None:
    """What anyone may see of the report that has these figures."""
    write_tables(folder, public)
    for board in (*public.boards, public.overall):
        copy_plots(figures.get(board.challenge, {}).values(), folder / "plots")
    write_page(folder / "index.html", public, figures, {"software": software})
    write_page(folder / "README.md", public, figures, {"software": software}, "README.md")


def copy_plots(pictures: Iterable[Picture], folder: Path) -> None:
    for picture in pictures:
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copy(picture.file, folder)
        if picture.has_png:
            shutil.copy(picture.file.with_suffix(".png"), folder)


def comparison_run(
    challenge_id: str, phase: str, results: Mapping[str, Result], baselines: Mapping[str, Result]
) -> Run:
    """The entries of `compare`, ranked among themselves."""
    board = challenge_board(challenge_id, results, baselines, new=results)
    return Run(
        phase, [EntryOutcome(name, "ok") for name in sorted(results)], [board], overall_board([board]), []
    )
