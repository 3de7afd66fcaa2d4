"""The subsections of a challenge that say where its entries fail.

A *board* is the challenge's leaderboard. A *standing* is one row of the board: an entry or a baseline. A
*group* is a subset of the positions that is scored apart. A *replicate* is a biological replicate.
"""

from typing import NamedTuple

from epic_bench.leaderboard.board import Board
from epic_bench.report.errors_section import errors_section
from epic_bench.report.group_tables import HeadedRows, against_replicates, entry_groups, side_by_side
from epic_bench.report.groups import ENTRY, group_columns, scored_and_truth
from epic_bench.report.pictures import Pictures, small_multiples_of
from epic_bench.report.rows import RowHead, headed_rows
from epic_bench.report.run import Run
from epic_bench.report.sections import Section
from epic_bench.scoring.result import Profiles

# If this run has no more entries than this, the tables of all their groups start open.
_MOST_OPEN_ENTRIES = 3


class ProfileRow(NamedTuple):
    """One row of the table of `jsd`, `profile_r` and `log_count_r`, for an entry or a replicate.

    `truth` names the replicate whose reads are the truth, and is empty for all reads together. `figures` is
    None if the three were not computed.
    """

    head: RowHead
    truth: str
    figures: Profiles | None


def diagnosis_sections(run: Run, board: Board, pictures: Pictures) -> list[Section]:
    """The diagnosis's subsections for one challenge, without those that have nothing to show."""
    rows = headed_rows(board, run.palette)
    sections = [
        _resolution_section(board, rows, pictures),
        _sites_section(board, rows, pictures),
        _replicates_section(board, rows),
        _profiles_section(board, rows),
        errors_section(board, rows, run.examples_on(board), pictures),
        _all_groups_section(board, rows),
    ]
    return [section for section in sections if section is not None]


def _is_diagnosed(board: Board) -> bool:
    """Whether some result on the board has the full diagnosis, of which summit offsets are the sign.

    Results stored by the first release, and results read from a table of scores, lack the diagnosis.
    """
    return any(standing.result.summits for standing in board.standings)


def _resolution_section(board: Board, rows: HeadedRows, pictures: Pictures) -> Section:
    """The subsection on the scores in wider bins, and on summit offsets."""
    values = {
        "is_diagnosed": _is_diagnosed(board),
        "pictures": pictures,
        "resolution_apart": small_multiples_of("resolution", pictures),
        "summits_apart": small_multiples_of("summits", pictures),
        "tables": side_by_side("By resolution", group_columns(board, "resolution"), rows),
        "summit_rows": [(head, standing.result.summits) for head, standing in rows],
    }
    return Section(f"resolution-{board.challenge}", "Right place or right base?", "resolution.html", values)


def _sites_section(board: Board, rows: HeadedRows, pictures: Pictures) -> Section | None:
    """The subsection on the share of sites found by region, by initiator and by read count.

    None if no result has such groups.
    """
    tables = side_by_side("By region", group_columns(board, "region"), rows)
    tables += side_by_side("By initiator and by reads", group_columns(board, "initiator", "count"), rows)
    if not tables:
        return None
    values = {"pictures": pictures, "tables": tables}
    return Section(f"sites-{board.challenge}", "Which sites?", "sites.html", values)


def _replicates_section(board: Board, rows: HeadedRows) -> Section | None:
    """The subsection that compares the entries with a replicate, or says that the challenge has none.

    None if no result has the diagnosis, since it is then unknown whether there are replicates.
    """
    tables = against_replicates(group_columns(board, "replicate"), rows)
    if not tables and not _is_diagnosed(board):
        return None
    return Section(
        f"replicates-{board.challenge}", "How good is good?", "replicates.html", {"tables": tables}
    )


def _profiles_section(board: Board, rows: HeadedRows) -> Section | None:
    """The subsection on `jsd`, `profile_r` and `log_count_r`, with the rows ordered by truth.

    Only entries whose scores are rates have these figures. None if there is no such entry.
    """
    with_rates = [(head, row.result.profiles) for head, row in rows if row.result.profiles]
    if not with_rates:
        return None
    # Every entry stores the same figures for the replicates, so the first entry's will do.
    _, first_profiles = with_rates[0]
    names_by_truth: dict[str, dict[str, str]] = {}
    for name in first_profiles:
        scored, truth = scored_and_truth(name)
        names_by_truth.setdefault(truth, {})[scored] = name

    profile_rows = []
    for truth, names in names_by_truth.items():
        for scored, name in names.items():
            if scored == ENTRY:
                profile_rows += [ProfileRow(head, truth, profiles.get(name)) for head, profiles in with_rates]
            else:
                profile_rows.append(ProfileRow(RowHead(scored, "replicate"), truth, first_profiles[name]))
    values = {"rows": profile_rows, "has_replicates": any(row.truth for row in profile_rows)}
    return Section(f"papers-{board.challenge}", "The papers' figures", "profiles.html", values)


def _all_groups_section(board: Board, rows: HeadedRows) -> Section | None:
    """The subsection with a table of all groups for each entry and baseline.

    Results read from a table of scores have no `fingerprint` and are left out. None if no result remains.
    """
    entries = [entry_groups(head, standing) for head, standing in rows if standing.result.fingerprint]
    if not entries:
        return None
    opened = [entry for entry in entries if entry.standing.is_new]
    if len(opened) > _MOST_OPEN_ENTRIES:
        opened = []
    opened_rows = {entry.standing.who for entry in opened}
    values = {
        "opened": opened,
        "folded": [entry for entry in entries if entry.standing.who not in opened_rows],
    }
    return Section(f"groups-{board.challenge}", "Every group, entry by entry", "all_groups.html", values)
