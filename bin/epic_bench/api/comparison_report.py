"""Every file of a comparison's report. Drawing is slow to import, so only a report imports this.

A `Run` is what a report shows: the leaderboards and the entries' outcomes. A method's runs, in contrast, are
its entries, trained with different seeds. A board is one challenge's ranked entries or methods.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from epic_bench import __version__
from epic_bench.api.comparison_tables import Comparisons, ComparisonTables
from epic_bench.leaderboard.methods import MethodBoard
from epic_bench.leaderboard.standings import challenge_board, overall_board
from epic_bench.report.page import write_report_page
from epic_bench.report.paper import paper_section, write_methods_section
from epic_bench.report.pictures import Pictures
from epic_bench.report.run import EntryOutcome, Run
from epic_bench.report.sections import Section
from epic_bench.report.tables import write_analysis, write_tables
from epic_bench.report.tex_table import write_tex_table
from epic_bench.report.writing import write_report


def _run_of(comparisons: Mapping[str, ComparisonTables], phase: str) -> Run:
    """The leaderboards to report: among the published entries if any, or else of the compared alone."""
    placed = next(iter(comparisons.values())).placed
    if placed:
        return placed
    boards = [
        challenge_board(challenge, comparison.results, comparison.baselines, new=comparison.results)
        for challenge, comparison in comparisons.items()
    ]
    names = sorted({name for comparison in comparisons.values() for name in comparison.results})
    return Run(phase, [EntryOutcome(name, "ok") for name in names], boards, overall_board(boards), [])


def _sections(
    folder: Path, comparisons: Mapping[str, ComparisonTables], method_boards: Sequence[MethodBoard]
) -> list[Section]:
    """The page's sections for a paper's author: "Methods" if any were named, and "For your paper".

    For "Methods", it also writes the methods' tables and plots into `folder`.
    """
    runs_by_method = next(iter(comparisons.values())).runs_by_method
    origins = {challenge: each.provenance for challenge, each in comparisons.items() if each.provenance}
    sections = [write_methods_section(folder, method_boards)] if runs_by_method else []
    return [*sections, paper_section(origins, runs_by_method)]


def write_challenge_report(folder: Path, comparison: ComparisonTables, phase: str) -> None:
    """Writes the whole report on one challenge."""
    comparisons = {comparison.challenge_id: comparison}
    analyses = {comparison.challenge_id: comparison.analysis} if comparison.analysis else {}
    run = replace(_run_of(comparisons, phase), examples=comparison.examples, analyses=analyses)
    boards = [comparison.method_board]
    write_report(folder, run, sections=_sections(folder, comparisons, boards))
    write_tex_table(folder, boards, phase, of_methods=bool(comparison.runs_by_method))


def write_overall_report(folder: Path, comparisons: Comparisons, phase: str) -> None:
    """Writes the page and the tables for all challenges. Each challenge's own report is in a subfolder."""
    boards = comparisons.method_boards
    run = _run_of(comparisons, phase)
    sections = _sections(folder, comparisons, boards)
    if comparisons.placed:
        write_report(folder, run, sections=sections, challenge_pages=list(comparisons))
    else:
        # Each challenge's own page has its plots, and drawing them again would take as long once more.
        no_plots: dict[str, Pictures] = {challenge: {} for challenge in comparisons}
        provenance = {"software": {"epic-bench": __version__}}
        write_report_page(folder / "report.html", run, no_plots, provenance, sections, list(comparisons))
        write_tables(folder, run)
    write_tex_table(folder, boards, phase, of_methods=bool(comparisons.runs_by_method))
    analyses = {challenge: each.analysis for challenge, each in comparisons.items() if each.analysis}
    if analyses:
        write_analysis(folder, analyses)
