"""Every file of a report: a run's, or a comparison's."""

import shutil
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from epic_bench import __version__
from epic_bench.leaderboard.standings import challenge_board, overall_board
from epic_bench.report.figures import Figures, draw_figures
from epic_bench.report.page import write_page
from epic_bench.report.pens import Pens
from epic_bench.report.run import Entry, Run
from epic_bench.report.tables import write_tables
from epic_bench.scoring.result import Example, Result


def write_report(folder: Path, run: Run, provenance: dict[str, Any]) -> dict[str, Figures]:
    write_tables(folder, run)
    pens = Pens(run)
    figures = {board.challenge: draw_figures(folder / "plots", run, board, pens) for board in run.boards}
    write_page(folder / "report.html", run, pens, figures, provenance)
    return figures


def write_public_report(
    folder: Path, run: Run, provenance: dict[str, Any], figures: Mapping[str, Figures]
) -> None:
    """What anyone may see of the report that has these figures."""
    public = run.for_publication()
    challenges = [board.challenge for board in public.boards]
    write_tables(folder, public)
    for challenge in challenges:
        copy_plots(figures[challenge].files(), folder / "plots")
    fingerprints = {c: found for c, found in provenance["fingerprints"].items() if c in challenges}
    shown = {"software": provenance["software"], "fingerprints": fingerprints}
    write_page(folder / "index.html", public, Pens(run), figures, shown)


def copy_plots(files: Sequence[Path], folder: Path) -> None:
    for file in files:
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, folder / file.name)


def write_comparison(
    folder: Path,
    challenge_id: str,
    phase: str,
    results: Mapping[str, Result],
    baselines: Mapping[str, Result],
    examples: Mapping[str, Sequence[Example]],
) -> None:
    """The same report for the entries of `compare`, with each one's missed sites and false calls."""
    board = challenge_board(challenge_id, results, baselines, new=results)
    entries = [Entry(name, "ok") for name in sorted(results)]
    run = Run(phase, entries, [board], overall_board([board]), [], examples)
    fingerprints = {challenge_id: asdict(board.fingerprint)} if board.fingerprint else {}
    write_report(folder, run, {"software": {"epic-bench": __version__}, "fingerprints": fingerprints})
