"""The data from which the report and the summary are written.

A *board* is the leaderboard of one challenge, or the overall one. A *comparison* is a call of `compare`. A
*late* entry came after the challenge closed, and the others are *official*.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

from epic_bench.evaluation.analysis import Analysis
from epic_bench.leaderboard.board import Board
from epic_bench.leaderboard.robustness import Places, ranked_views
from epic_bench.report.palette import Palette
from epic_bench.scoring.result import Example


@dataclass(frozen=True)
class EntryOutcome:
    """How one entry of this run fared. `status` is OpenEBench's, and is `ok` if any file was scored."""

    name: str
    status: str
    reasons: list[str] = field(default_factory=list)
    """Why the entry was refused, or why some of its files were."""
    warnings: list[str] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)
    """The challenges on which the participant keeps its earlier scores."""
    replaced: dict[str, dict[str, float]] = field(default_factory=dict)
    """By challenge, the metrics of the participant's earlier file that this run has replaced."""

    @property
    def fate(self) -> str:
        """The status for people: "scored" for `ok`, "refused" for `corrupted`, and otherwise "not scored"."""
        return {"ok": "scored", "corrupted": "refused"}.get(self.status, "not scored")


@dataclass(frozen=True)
class Run:
    """The ranked results of a run of the workflow, or of a comparison."""

    phase: str
    entries: list[EntryOutcome]
    boards: list[Board]
    overall: Board
    notes: list[str]
    examples: Mapping[str, Sequence[Example]] = field(default_factory=dict)
    """By entry, a comparison's missed sites and false calls. They show the truth, so a workflow has none."""
    is_public: bool = False
    analyses: Mapping[str, Analysis] = field(default_factory=dict)
    """What `--analyse` found among the official entries, by challenge."""
    is_late: bool = False
    """Whether this is a comparison that ranks its entries together with the published ones."""

    def for_publication(self) -> Self:
        """A copy that anyone may see: the ranked rows and baselines of the boards of this run's phase.

        The entries' outcomes, the notes and `same_as` are left out, since messages may quote paths. So are
        boards of another phase and unranked rows, which may be of the second half.
        """
        boards = []
        for board in self.boards:
            shown = board.ranked + board.baselines
            if shown and board.is_of(self.phase):
                public_rows = [replace(row, same_as=()) if row.same_as else row for row in shown]
                # Reusing an unchanged board keeps its cached `pairs`, which are slow to compute.
                boards.append(
                    board if public_rows == board.standings else replace(board, standings=public_rows)
                )
        return replace(self, entries=[], boards=boards, notes=[], is_public=True)

    def examples_on(self, board: Board) -> Mapping[str, Sequence[Example]]:
        """The examples by entry if this is the board of the compared challenge, and otherwise none."""
        is_compared = any(standing.is_new for standing in board.standings)
        return self.examples if is_compared else {}

    @property
    def scored(self) -> list[EntryOutcome]:
        """The entries of which at least one file was scored."""
        return [entry for entry in self.entries if entry.status == "ok"]

    @property
    def refused(self) -> list[EntryOutcome]:
        """The entries of which nothing was scored."""
        return [entry for entry in self.entries if entry.status != "ok"]

    @property
    def partly_refused(self) -> list[EntryOutcome]:
        """The entries that were scored on some challenges, and refused on others."""
        return [entry for entry in self.scored if entry.reasons]

    @property
    def has_late(self) -> bool:
        """Whether any board has a late entry that is placed alone among the official ones."""
        return any(board.placed_alone for board in self.boards)

    @property
    def headline(self) -> Board | None:
        """The overall board if it combines several challenges, and otherwise None."""
        return self.overall if len(self.overall.parts) > 1 else None

    @property
    def boards_with_headline(self) -> list[Board]:
        """Each challenge's board, and then the overall board if it combines several challenges."""
        return [*self.boards, self.headline] if self.headline else self.boards

    @property
    def fingerprints(self) -> dict[str, dict[str, Any]]:
        """The fields of each challenge's fingerprint, where it is known."""
        return {board.challenge: vars(board.fingerprint) for board in self.boards if board.fingerprint}

    @cached_property
    def views(self) -> dict[str, dict[str, Places]]:
        """The analysed entries' ranks, by challenge and by view, which is a variant of the scoring."""
        return ranked_views(self.analyses) if self.analyses else {}

    @cached_property
    def palette(self) -> Palette:
        """The participants' colours. They go to the leader, this run's entries, and the next best."""
        ranked_names = [row.name for board in (self.overall, *self.boards) for row in board.ranked]
        best_first = list(dict.fromkeys(ranked_names))
        favoured = {*best_first[:1], *self.overall.marked}
        first = [name for name in best_first if name in favoured]
        others = [name for name in best_first if name not in favoured]
        return Palette(first + others)

    @cached_property
    def warnings(self) -> dict[str, list[str]]:
        """The warnings of each entry that has any: those of its validation, and then those of its scoring."""
        found = {}
        for entry in self.entries:
            warnings = entry.warnings + self._scoring_warnings(entry.name)
            if warnings:
                found[entry.name] = warnings
        return found

    def _scoring_warnings(self, name: str) -> list[str]:
        """The warnings from this run's scoring of the participant, each once, as `fly, worm: warning`."""
        challenges_by_warning = defaultdict(list)
        for board in self.boards:
            for standing in board.ranked:
                if standing.is_new and standing.name == name:
                    for warning in standing.result.warnings:
                        challenges_by_warning[warning].append(board.challenge)
        return [f"{', '.join(ids)}: {warning}" for warning, ids in challenges_by_warning.items()]
