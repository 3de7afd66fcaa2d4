"""The page's tables of groups: a few groups side by side for all entries, or all groups of one entry.

A *group* is a subset of the positions, such as promoters, with an entry's scores on that subset. A *standing*
is an entry's or a baseline's row in the leaderboard. A *replicate* is a biological replicate.
"""

from collections.abc import Sequence
from typing import NamedTuple

from epic_bench.leaderboard.board import Standing
from epic_bench.report.groups import (
    ENTRY,
    GroupColumn,
    group_title,
    groups_with_top_contigs,
    scored_and_truth,
)
from epic_bench.report.rows import RowHead
from epic_bench.report.text import DASH, commas, fixed, share, significant
from epic_bench.scoring.result import METRICS, Group

# More would not fit a printed page.
_MOST_COLUMNS = 6
# No calls are made in bins or against one replicate, so these groups have no share of sites found.
_KINDS_WITHOUT_CALLS = ("resolution", "replicate")

HeadedRows = Sequence[tuple[RowHead, Standing]]


class GroupCell(NamedTuple):
    """One entry's scores in one group: the main `figure` as text, its `value` to sort by, and small print."""

    figure: str
    value: float | None
    small_print: list[str]


class SideBySide(NamedTuple):
    """A table with a column for each of a few groups, and a row for each entry.

    A cell without scores is a string that says why, such as "not computed".
    """

    title: str
    headings: list[tuple[str, Group]]
    rows: list[tuple[RowHead, list[GroupCell | str]]]
    missing_intervals: list[tuple[str, str]]
    """A column's title, and why it has no interval."""


class GroupLine(NamedTuple):
    """One row of the table of all an entry's groups, with its numbers written out."""

    group: Group
    found: str
    prauc: str
    interval: str
    chance: str
    other_metrics: list[str]
    positions: str
    positives: str


class EntryGroups(NamedTuple):
    """The table of all an entry's groups. `contigs_left_out` counts the contigs that get no line."""

    head: RowHead
    standing: Standing
    lines: list[GroupLine]
    contigs_left_out: int


def side_by_side(title: str, columns: Sequence[GroupColumn], rows: HeadedRows) -> list[SideBySide]:
    """Tables that show the `columns` for each of the `rows`. A further table starts after six columns."""
    tables: list[SideBySide] = []
    for first in range(0, len(columns), _MOST_COLUMNS):
        shown = columns[first : first + _MOST_COLUMNS]
        table = SideBySide(
            title=f"{title}, continued" if tables else title,
            headings=[(group_title(column.first), column.first) for column in shown],
            rows=[(head, [_cell(column.groups.get(row.who)) for column in shown]) for head, row in rows],
            missing_intervals=_missing_intervals(shown),
        )
        tables.append(table)
    return tables


def against_replicates(columns: Sequence[GroupColumn], rows: HeadedRows) -> list[SideBySide]:
    """Tables with a column for each replicate as the truth. Rows for replicates precede the entries' rows.

    `columns` holds the groups named like `entry against r2`, which fill the entries' rows, and the groups
    named like `r1 against r2`, which fill the replicates' rows.
    """
    entry_columns = []
    replicate_scores: dict[str, dict[str, Group]] = {}
    for column in columns:
        scored, truth = scored_and_truth(column.first.name)
        if scored == ENTRY:
            entry_columns.append(column)
        else:
            replicate_scores.setdefault(scored, {})[truth] = column.first

    tables = side_by_side("Against one replicate", entry_columns, rows)
    for table in tables:
        truths = [scored_and_truth(group.name)[1] for _, group in table.headings]
        for place, (replicate, by_truth) in enumerate(sorted(replicate_scores.items())):
            cells = ["the truth" if truth == replicate else _cell(by_truth.get(truth)) for truth in truths]
            table.rows.insert(place, (RowHead(replicate, "replicate"), cells))
    return tables


def entry_groups(head: RowHead, standing: Standing) -> EntryGroups:
    """The table of one entry's groups. `prauc` and chance get enough decimals for their smallest values."""
    groups = groups_with_top_contigs(standing)
    prauc_decimals = significant(group.defined.get("prauc", 0) for group in groups)
    chance_decimals = significant(group.chance for group in groups)
    lines = []
    for group in groups:
        metrics = group.defined
        line = GroupLine(
            group,
            found=share(group.found),
            prauc=fixed(metrics.get("prauc"), prauc_decimals),
            interval=_interval(group, prauc_decimals),
            chance=fixed(group.chance, chance_decimals),
            other_metrics=[fixed(metrics.get(metric)) for metric in METRICS if metric != "prauc"],
            positions=commas(group.positions),
            positives=commas(group.positives),
        )
        lines.append(line)
    return EntryGroups(head, standing, lines, contigs_left_out=len(standing.result.groups) - len(groups))


def _cell(group: Group | None) -> GroupCell | str:
    """The cell for one entry's scores in one group, or "not computed" if `group` is None.

    The main figure is `enrichment` (prauc as a multiple of chance) for resolutions and replicates, and
    `found` (the share of sites found) for other groups.
    """
    if group is None:
        return "not computed"
    if group.by in _KINDS_WITHOUT_CALLS:
        value = group.enrichment
        figure = DASH if value is None else f"{value:,.1f}\N{MULTIPLICATION SIGN}"
    else:
        value = group.found
        figure = share(value)

    metrics = group.defined
    decimals = significant([group.chance])
    small_print = [f"prauc {fixed(metrics.get('prauc'), decimals)}"]
    if group.interval:
        small_print.append(_interval(group, decimals))
    elif group.no_interval:
        small_print.append("no interval")
    small_print.append(f"spearman {fixed(metrics.get('spearman'))}")
    return GroupCell(figure, value, small_print)


def _interval(group: Group, decimals: int) -> str:
    """The interval of a group's prauc as "0.21 to 0.25", or an empty string if there is no interval."""
    return " to ".join(fixed(end, decimals) for end in group.interval or ())


def _missing_intervals(columns: Sequence[GroupColumn]) -> list[tuple[str, str]]:
    """Each distinct pair of a column's title and a reason why one of its cells has no interval."""
    pairs = [
        (group_title(group), group.no_interval)
        for column in columns
        for group in column.groups.values()
        if group.no_interval
    ]
    return list(dict.fromkeys(pairs))
