"""Every file of a run's report."""

from pathlib import Path
from typing import Any

from epic_bench.report import tables
from epic_bench.report.page import write_page
from epic_bench.report.run import Run
from epic_bench.report.scatter import draw_scatters


def write_report(folder: Path, run: Run, provenance: dict[str, Any]) -> None:
    tables.write_leaderboard(folder / "leaderboard.tsv", run.boards, run.overall)
    tables.write_breakdown(folder / "breakdown.tsv", run.boards)
    tables.write_entries(folder / "entries.tsv", run.entries)
    boards = [board for board in run.boards if board.ranked]
    scatters = {board.challenge: draw_scatters(board, folder / "plots")["diagonals"] for board in boards}
    write_page(folder / "report.html", run, scatters, provenance)
