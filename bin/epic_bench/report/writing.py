"""Every file of a report: a run's, or a comparison's."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from epic_bench import __version__
from epic_bench.leaderboard.standings import challenge_board, overall_board
from epic_bench.report.figures import draw_figures
from epic_bench.report.page import write_page
from epic_bench.report.pens import Pens
from epic_bench.report.run import Entry, Run
from epic_bench.report.tables import write_tables
from epic_bench.scoring.result import Example, Result


def write_report(folder: Path, run: Run, provenance: dict[str, Any]) -> None:
    write_tables(folder, run)
    pens = Pens(run)
    figures = {board.challenge: draw_figures(folder / "plots", run, board, pens) for board in run.boards}
    write_page(folder / "report.html", run, pens, figures, provenance)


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
