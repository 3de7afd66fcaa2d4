"""The page's section on `--analyse`: whether the winner depends on the rules, and what the field learned.

A *board* is the leaderboard of one challenge, or the overall one. A *view* is one set of ranking rules.
"""

from collections.abc import Mapping

from epic_bench.leaderboard.board import Board
from epic_bench.report.pictures import Pictures
from epic_bench.report.rows import RowHead
from epic_bench.report.run import Run
from epic_bench.report.sections import Section
from epic_bench.report.winner import winner_sentence


def analysis_section(run: Run, figures: Mapping[str, Pictures]) -> Section | None:
    """The section with its subsections, or None without `--analyse`.

    `figures` holds the saved plots of each challenge.
    """
    if not run.analyses:
        return None
    subsections = []
    if run.headline:
        subsections.append(_rules_section(run, run.overall, figures[run.overall.challenge]))
    for board in run.boards:
        if board.challenge in run.analyses:
            subsections.append(_rules_section(run, board, figures[board.challenge]))
            subsections.append(_field_section(run, board, figures[board.challenge]))
    values = {
        "has_other_half": run.phase == "final",
        "has_several_challenges": run.headline is not None,
        "has_late": run.has_late,
    }
    return Section("analysis", "Analysis", "analysis.html", values, subsections=subsections)


def _rules_section(run: Run, board: Board, pictures: Pictures) -> Section:
    """The subsection with a table of each official entry's rank under each view."""
    views = run.views[board.challenge]
    rows = []
    for standing in board.official:
        ranks = [places.get(standing.name) for places in views.values()]
        rows.append((RowHead.of(standing, board, run.palette), ranks))
    values = {"sentence": winner_sentence(views), "pictures": pictures, "views": list(views), "rows": rows}
    subject = "Overall" if board.parts else board.challenge
    title = f"{subject}: does the winner depend on the rules?"
    return Section(f"rules-{board.challenge}", title, "rules.html", values)


def _field_section(run: Run, board: Board, pictures: Pictures) -> Section:
    """The subsection on how alike a challenge's entries are, and how well their consensus scores."""
    values = {"analysis": run.analyses[board.challenge], "leader": board.official[0], "pictures": pictures}
    title = f"{board.challenge}: what did the field learn?"
    return Section(f"field-{board.challenge}", title, "field.html", values)
