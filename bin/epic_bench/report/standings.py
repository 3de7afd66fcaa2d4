"""The page's sections that rank the entries: the overall section, and one for each challenge.

A *board* is a leaderboard, and a *standing* is an entry's or a baseline's row in it. Only the overall board
has `parts`, the challenges that it combines. The *bar* is the dinucleotide baseline.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from epic_bench.leaderboard.board import BAR, Board, Standing
from epic_bench.oeb.names import slug
from epic_bench.report.lead import lead_of
from epic_bench.report.pictures import Pictures, small_multiples_of
from epic_bench.report.rows import RowHead, headed_rows
from epic_bench.report.run import Run
from epic_bench.report.sections import Section
from epic_bench.report.text import column_decimals, listed
from epic_bench.report.verdicts import RowVerdict, verdict_on
from epic_bench.scoring.result import METRICS, RANKING_METRICS

_OTHER_METRICS = [metric for metric in METRICS if metric not in RANKING_METRICS]


@dataclass(frozen=True)
class StandingsRow:
    """A board's row, with what its cells say in words."""

    head: RowHead
    standing: Standing
    rivals: int
    """The N of "rank 2 of N", which includes this entry."""
    verdict: RowVerdict
    clears_bar: str
    why_no_range: str
    same_as: str
    """The participants whose predictions are identical to this entry's."""
    warnings_anchor: str
    """The HTML id of the box with the entry's warnings. Empty if no warnings are shown."""
    earlier_warnings: list[str]
    """Stored warnings, shown below the table. This run's warnings are at the top of the page."""


def anchor_of(board: Board) -> str:
    """The HTML id of a board's section."""
    return "overall" if board.parts else f"challenge-{board.challenge}"


def overall_section(run: Run) -> Section:
    """The section with the standings over all challenges."""
    board = run.overall
    values = {
        "board": board,
        "lead": lead_of(board),
        "rows": _rows(run, board),
        "has_skippers": any(board.is_short(standing) for standing in board.standings),
    }
    return Section(anchor_of(board), "Overall", "overall.html", values)


def challenge_section(
    run: Run, board: Board, subsections: Sequence[Section], *, has_own_page: bool
) -> Section:
    """The section with a challenge's standings, followed by the `subsections`.

    With `has_own_page`, the section links to `<challenge>/report.html`.
    """
    results_with_size = (standing.result for standing in board.standings if standing.result.positions)
    values = {
        "board": board,
        "lead": lead_of(board),
        "rows": _rows(run, board),
        "decimals": column_decimals(board),
        "other_metrics": _OTHER_METRICS,
        "size": next(results_with_size, None),
        "has_own_page": has_own_page,
    }
    return Section(
        anchor_of(board),
        board.challenge,
        "challenge.html",
        values,
        subsections=subsections,
        is_long=len(run.boards) > 1,
    )


def score_plots_section(board: Board, pictures: Pictures) -> Section | None:
    """The subsection with the scatter plot and the precision-recall curves, or None if neither was drawn."""
    if "diagonals" not in pictures and "curves" not in pictures:
        return None
    values = {"pictures": pictures, "curves_apart": small_multiples_of("curves", pictures)}
    return Section(f"plots-{board.challenge}", "The scores, drawn", "score_plots.html", values)


def _rows(run: Run, board: Board) -> list[StandingsRow]:
    """The rows of a board's table. A public page gets no warnings, since warnings may quote file names."""
    rows = []
    for number, (head, standing) in enumerate(headed_rows(board, run.palette), start=1):
        warnings_anchor = ""
        earlier_warnings = []
        if standing.is_new and standing.name in run.warnings:
            warnings_anchor = f"warnings-{slug(standing.name)}"
        elif standing.result.warnings and not run.is_public:
            # No slug has a plus sign, so this id cannot clash with one from the branch above.
            warnings_anchor = f"warnings-{board.challenge}+{number}"
            earlier_warnings = standing.result.warnings
        row = StandingsRow(
            head,
            standing,
            rivals=board.rivals_count(standing),
            verdict=verdict_on(standing, board),
            clears_bar="the bar" if standing.who == ("baseline", BAR) else standing.clears_bar,
            why_no_range=_why_no_range(standing),
            same_as=listed(standing.same_as),
            warnings_anchor=warnings_anchor,
            earlier_warnings=earlier_warnings,
        )
        rows.append(row)
    return rows


def _why_no_range(standing: Standing) -> str:
    """The reason why a participant has no range of ranks, in a few words.

    Empty for a baseline, and for a participant that has a range. "Replicates" are bootstrap replicates.
    """
    if standing.rank_range or standing.is_baseline:
        return ""
    if standing.rank:
        return "no replicates"
    if any(metric not in standing.result.metrics for metric in RANKING_METRICS):
        return "lacks a ranking metric"
    return "phase unknown"
