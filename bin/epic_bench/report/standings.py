"""The page's sections that rank the entries: the overall one, and one for each challenge."""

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
    """The number of entries among which it has its rank."""
    verdict: RowVerdict
    clears_bar: str
    why_no_range: str
    same_as: str
    """The participants whose values are identical to its own."""
    warnings_anchor: str
    """The id of the box that has its warnings, or nothing if it has none."""
    earlier_warnings: list[str]
    """Warnings to show below the table, since they are not among those of this run at the page's top."""


def anchor_of(board: Board) -> str:
    """The id of a board's section."""
    return "overall" if board.parts else f"challenge-{board.challenge}"


def overall_section(run: Run) -> Section:
    """The standings over all challenges."""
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
    """A challenge's standings, which the subsections follow. Its own page is `<challenge>/report.html`."""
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
    """The plots of the ranking metrics and of precision against recall, if either was drawn."""
    if "diagonals" not in pictures and "curves" not in pictures:
        return None
    values = {"pictures": pictures, "curves_apart": small_multiples_of("curves", pictures)}
    return Section(f"plots-{board.challenge}", "The scores, drawn", "score_plots.html", values)


def _rows(run: Run, board: Board) -> list[StandingsRow]:
    """The rows of a board's table. A public page has no warnings, since they may quote file names."""
    rows = []
    for number, (head, standing) in enumerate(headed_rows(board, run.palette), start=1):
        warnings_anchor = ""
        earlier_warnings = []
        if standing.is_new and standing.name in run.warnings:
            warnings_anchor = f"warnings-{slug(standing.name)}"
        elif standing.result.warnings and not run.is_public:
            # No slug has a plus sign, so this is no entry's id.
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
    """Why a participant has no range of ranks. It is empty for one who has, and for a baseline."""
    if standing.rank_range or standing.is_baseline:
        return ""
    if standing.rank:
        return "no replicates"
    if any(metric not in standing.result.metrics for metric in RANKING_METRICS):
        return "lacks a ranking metric"
    return "phase unknown"
