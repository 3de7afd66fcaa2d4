"""A board's groups, set side by side for its tables and plots."""

from collections.abc import Iterator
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
class Column:
    """One subset of the positions. `groups` has its scores by `Standing.who`, where they were computed."""

    groups: dict[tuple[str, str], Group]
    yardsticks: dict[str, Group] = field(default_factory=dict)
    """The other replicates' scores, where the truth is one replicate."""

    @property
    def first(self) -> Group:
        return next(iter(self.groups.values()))


def title(group: Group) -> str:
    name = group.name.removeprefix("entry ") if group.by == "replicate" else group.name
    return _TITLES.get((group.by, name)) or _PATTERNS.get(group.by, "{}").format(name)


def columns(board: Board, *kinds: str) -> list[Column]:
    """Regions can change between runs, so only groups of the same size share a column."""
    found: dict[tuple[str, str, int, int], dict[tuple[str, str], Group]] = {}
    for standing in board.standings:
        for group in _groups(standing, kinds):
            found.setdefault((group.by, group.name, group.positions, group.positives), {})[standing.who] = (
                group
            )
    return sorted(map(Column, found.values()), key=lambda column: kinds.index(column.first.by))


def replicate_columns(board: Board) -> list[Column]:
    """One for each replicate as the truth."""
    every = columns(board, "replicate")
    judged = {c.first.name.removeprefix(_ENTRY): c for c in every if c.first.name.startswith(_ENTRY)}
    for column in every:
        name, _, judge = column.first.name.partition(" against ")
        if name != "entry":
            judged[judge].yardsticks[name] = column.first
    return list(judged.values())


def main_groups(standing: Standing) -> list[Group]:
    """Of the contigs, which can be hundreds, only those with the most positives."""
    groups = standing.result.groups
    contigs = sorted((group for group in groups if group.by == "contig"), key=lambda group: -group.positives)
    return list(map(_defined, [group for group in groups if group.by != "contig"] + contigs[:_MOST_CONTIGS]))


def _groups(standing: Standing, kinds: tuple[str, ...]) -> Iterator[Group]:
    result = standing.result
    if "resolution" in kinds and result.positions:
        interval = list(standing.intervals.get("prauc", ())) or None
        yield _defined(Group("resolution", "1", result.positions, result.positives, result.metrics, interval))
    yield from (_defined(group) for group in result.groups if group.by in kinds)


def _defined(group: Group) -> Group:
    return replace(group, metrics=group.defined)
