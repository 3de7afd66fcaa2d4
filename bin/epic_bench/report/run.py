"""All that the report and the summary tell of."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

from epic_bench.evaluation.analysis import Analysis
from epic_bench.leaderboard.board import OVERALL, Board
from epic_bench.leaderboard.robustness import Places, ranked_views
from epic_bench.report.palette import Palette
from epic_bench.report.text import robustness
from epic_bench.scoring.result import Example


@dataclass(frozen=True)
class EntryOutcome:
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
    entries: list[EntryOutcome]
    boards: list[Board]
    overall: Board
    notes: list[str]
    examples: Mapping[str, Sequence[Example]] = field(default_factory=dict)
    """By entry, for the one challenge of a comparison. They show the truth, so a leaderboard has none."""
    is_public: bool = False
    analyses: Mapping[str, Analysis] = field(default_factory=dict)
    is_late: bool = False
    """Whether the entries came after the truth was opened."""

    def for_publication(self) -> Self:
        """The standings alone. Messages may quote paths, and another or an unknown phase may be secret."""
        boards = []
        for board in self.boards:
            if board.is_of(self.phase) and (shown := board.ranked + board.baselines):
                boards.append(board if shown == board.standings else replace(board, standings=shown))
        return replace(self, entries=[], boards=boards, notes=[], is_public=True)

    def examples_on(self, board: Board) -> Mapping[str, Sequence[Example]]:
        return self.examples if any(standing.is_new for standing in board.standings) else {}

    @property
    def refused(self) -> list[EntryOutcome]:
        return [entry for entry in self.entries if entry.status != "ok"]

    @property
    def headline(self) -> Board | None:
        """The overall board, unless it would only repeat the one challenge."""
        return self.overall if len(self.overall.parts) > 1 else None

    @property
    def fingerprints(self) -> dict[str, dict[str, Any]]:
        return {board.challenge: vars(board.fingerprint) for board in self.boards if board.fingerprint}

    @cached_property
    def views(self) -> dict[str, dict[str, Places]]:
        """The ranks by challenge and view, if the entries were analysed."""
        return ranked_views(self.analyses) if self.analyses else {}

    def robustness(self, challenge: str = OVERALL) -> str:
        return robustness(self.views[challenge])

    @cached_property
    def palette(self) -> Palette:
        """Colour goes to the overall leader, then to this run's entries, then to the next best."""
        names = list(dict.fromkeys(s.name for board in (self.overall, *self.boards) for s in board.ranked))
        return Palette(sorted(names, key=lambda name: name != names[0] and name not in self.overall.marked))

    @cached_property
    def warnings(self) -> dict[str, list[str]]:
        """By entry, those of its validation, then those of its scoring with their challenges."""
        found = {}
        for entry in self.entries:
            challenges: dict[str, list[str]] = {}
            for board in self.boards:
                for standing in board.ranked:
                    for warning in (
                        standing.result.warnings if standing.is_new and standing.name == entry.name else ()
                    ):
                        challenges.setdefault(warning, []).append(board.challenge)
            if warnings := entry.warnings + [f"{', '.join(ids)}: {text}" for text, ids in challenges.items()]:
                found[entry.name] = warnings
        return found
