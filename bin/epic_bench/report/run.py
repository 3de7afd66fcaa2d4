"""All that the report and the summary tell of."""

from dataclasses import dataclass, field

from epic_bench.leaderboard.board import Board


@dataclass(frozen=True)
class Entry:
    """One entry of this run. `kept` are the challenges where its earlier scores still stand."""

    name: str
    status: str
    reasons: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Run:
    phase: str
    entries: list[Entry]
    boards: list[Board]
    overall: Board
    notes: list[str]

    @property
    def refused(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.status != "ok"]

    @property
    def headline(self) -> Board | None:
        """The overall board, unless it would only repeat the one challenge."""
        return self.overall if len(self.overall.parts) > 1 else None
