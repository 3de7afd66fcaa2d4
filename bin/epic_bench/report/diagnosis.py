"""A board's groups, set side by side for its tables and plots."""

from dataclasses import dataclass, field, replace

from epic_bench.leaderboard.board import Board, Standing
from epic_bench.scoring.result import Group

_MOST_CONTIGS = 6
_ENTRY = "entry against "
_TITLES = {
    ("resolution", "1"): "single bases",
    ("initiator", "yes"): "initiator",
    ("initiator", "no"): "no initiator",
    ("count", "1"): "1 read",
}
_PATTERNS = {"resolution": "bins of {}", "count": "{} reads"}


@dataclass(frozen=True)
class GroupColumn:
    """One subset of the positions. `groups` has its scores by `Standing.who`, where they were computed."""

    groups: dict[tuple[str, str], Group]
    other_replicates: dict[str, Group] = field(default_factory=dict)
    """Their scores, where the truth is one replicate."""

    @property
    def first(self) -> Group:
        return next(iter(self.groups.values()))


def title(group: Group) -> str:
    name = group.name.removeprefix("entry ") if group.by == "replicate" else group.name
    return _TITLES.get((group.by, name)) or _PATTERNS.get(group.by, "{}").format(name)


def columns(board: Board, *kinds: str) -> list[GroupColumn]:
    """Regions can change between runs, so only groups of the same size share a column."""
    found: dict[tuple[str, str, int, int], dict[tuple[str, str], Group]] = {}
    for standing in board.standings:
        result = standing.result
        interval = list(standing.intervals.get("prauc", ())) or None
        single_bases = Group("resolution", "1", result.positions, result.positives, result.metrics, interval)
        for group in (single_bases, *result.groups) if result.positions else ():
            if group.by in kinds:
                key = group.by, group.name, group.positions, group.positives
                found.setdefault(key, {})[standing.who] = replace(group, metrics=group.defined)
    return sorted(map(GroupColumn, found.values()), key=lambda column: kinds.index(column.first.by))


def replicate_columns(board: Board) -> list[GroupColumn]:
    """One for each replicate as the truth."""
    every = columns(board, "replicate")
    by_truth = {c.first.name.removeprefix(_ENTRY): c for c in every if c.first.name.startswith(_ENTRY)}
    for column in every:
        name, _, truth = column.first.name.partition(" against ")
        if name != "entry":
            by_truth[truth].other_replicates[name] = column.first
    return list(by_truth.values())


def main_groups(standing: Standing) -> list[Group]:
    """Of the contigs, which can be hundreds, only those with the most positives."""
    groups = standing.result.groups
    contigs = sorted((group for group in groups if group.by == "contig"), key=lambda group: -group.positives)
    shown = [group for group in groups if group.by != "contig"] + contigs[:_MOST_CONTIGS]
    return [replace(group, metrics=group.defined) for group in shown]
