"""Groups of positions, such as promoters or bins of 100, set side by side for tables and plots.

A `Group` holds one entry's scores on one subset of the positions, and `Group.by` is the kind of subset. A
*board* is a leaderboard, and a *standing* is an entry's or a baseline's row in the board.
"""

from dataclasses import dataclass

from epic_bench.leaderboard.board import Board, Standing
from epic_bench.scoring.result import Group

ENTRY = "entry"
"""What stands for the entry itself in a name such as `entry against r2`."""

_MOST_CONTIGS = 6
_SPECIAL_TITLES = {
    ("resolution", "1"): "single bases",
    ("initiator", "yes"): "initiator",
    ("initiator", "no"): "no initiator",
    ("count", "1"): "1 read",
}
_TITLE_PATTERNS = {"resolution": "bins of {}", "count": "{} reads"}


@dataclass(frozen=True)
class GroupColumn:
    """All entries' scores on one subset of the positions.

    `groups` is keyed by `Standing.who`, which is (kind, name). Entries without these scores are absent.
    """

    groups: dict[tuple[str, str], Group]

    @property
    def first(self) -> Group:
        """The first entry's Group. The subset's kind, name and size are the same for every entry."""
        return next(iter(self.groups.values()))

    @property
    def has_found(self) -> bool:
        """Whether some entry has a value for `found`, the share of the subset's sites that are called."""
        return any(group.found is not None for group in self.groups.values())


def scored_and_truth(name: str) -> tuple[str, str]:
    """Splits `r1 against r2` into what was scored and the truth: ("r1", "r2").

    The truth is an empty string for a name without " against ", such as `entry`.
    """
    scored, _, truth = name.partition(" against ")
    return scored, truth


def group_title(group: Group) -> str:
    """A group's heading, such as "bins of 10", "2-9 reads" or "against r2"."""
    if group.by == "replicate":
        _, truth = scored_and_truth(group.name)
        return f"against {truth}"
    if (group.by, group.name) in _SPECIAL_TITLES:
        return _SPECIAL_TITLES[group.by, group.name]
    return _TITLE_PATTERNS.get(group.by, "{}").format(group.name)


def group_columns(board: Board, *kinds: str) -> list[GroupColumn]:
    """A column for each group of these kinds, such as "region", in the order of the kinds.

    Regions can change between runs, so only groups of the same name and size share a column.
    """
    columns: dict[tuple[str, str, int, int], GroupColumn] = {}
    for standing in board.standings:
        if not standing.result.positions:
            continue
        for group in (_single_bases(standing), *standing.result.groups):
            if group.by in kinds:
                key = (group.by, group.name, group.positions, group.positives)
                columns.setdefault(key, GroupColumn({})).groups[standing.who] = group
    return sorted(columns.values(), key=lambda column: kinds.index(column.first.by))


def _single_bases(standing: Standing) -> Group:
    """An entry's main scores as a Group of the kind `resolution`, with bins of one base."""
    result = standing.result
    interval = list(standing.intervals["prauc"]) if "prauc" in standing.intervals else None
    return Group("resolution", "1", result.positions, result.positives, result.metrics, interval)


def groups_with_top_contigs(standing: Standing) -> list[Group]:
    """An entry's groups other than contigs, followed by the six contigs that have the most positives."""
    contigs = [group for group in standing.result.groups if group.by == "contig"]
    others = [group for group in standing.result.groups if group.by != "contig"]
    contigs.sort(key=lambda group: group.positives, reverse=True)
    return others + contigs[:_MOST_CONTIGS]
