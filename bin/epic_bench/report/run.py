"""All that the report and the summary tell of."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from epic_bench.leaderboard.board import Board
from epic_bench.scoring.result import Example


@dataclass(frozen=True)
class Entry:
    """One entry of this run. `kept` are the challenges where its earlier scores still stand."""

    name: str
    status: str
    reasons: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)

    @property
    def fate(self) -> str:
        """For people. OEB's status calls even a Predictor that never started corrupted."""
        return {"ok": "scored", "corrupted": "refused"}.get(self.status, "not scored")


@dataclass(frozen=True)
class Run:
    phase: str
    entries: list[Entry]
    boards: list[Board]
    overall: Board
    notes: list[str]
    examples: Mapping[str, Sequence[Example]] = field(default_factory=dict)
    """By entry, for the one challenge of a comparison. They show the truth, so a leaderboard has none."""
    withdrawn: Sequence[str] = ()
    """For the log alone: no file names them."""
    is_public: bool = False

    def for_publication(self) -> Self:
        """The standings alone. Messages may quote paths and logs, and another phase may still be secret."""
        boards = [b for b in self.boards if not b.fingerprint or b.fingerprint.phase == self.phase]
        return replace(self, entries=[], boards=boards, notes=[], is_public=True)

    @property
    def refused(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.status != "ok"]

    @property
    def headline(self) -> Board | None:
        """The overall board, unless it would only repeat the one challenge."""
        return self.overall if len(self.overall.parts) > 1 else None

    def warnings(self, entry: Entry) -> list[str]:
        """Those of its validation, then those of its scoring, each with the challenges where it arose."""
        challenges: dict[str, list[str]] = {}
        for board in self.boards:
            for standing in board.standings:
                if standing.is_new and standing.name == entry.name:
                    for warning in standing.result.warnings:
                        challenges.setdefault(warning, []).append(board.challenge)
        return entry.warnings + [f"{', '.join(ids)}: {warning}" for warning, ids in challenges.items()]
