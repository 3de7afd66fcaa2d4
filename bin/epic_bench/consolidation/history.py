"""Everything that a season knows of one challenge.

A result's *fingerprint* records the phase, noise threshold and truth with which it was scored; results from
other workflows have none. A *standing file* is the file behind a participant's current scores.
"""

from collections.abc import Collection
from dataclasses import dataclass, field

from epic_bench.consolidation.datasets import measurements
from epic_bench.consolidation.records import Score
from epic_bench.consolidation.stored import LedgerLine, StandingFile
from epic_bench.evaluation.analysis import Analysis
from epic_bench.leaderboard.season_boards import Contest
from epic_bench.oeb.assess_dir import Aggregations
from epic_bench.scoring.result import Fingerprint, Result


@dataclass
class History:
    """One challenge's results, and the files behind them. Each dict is by participant or baseline name."""

    aggregations: Aggregations = field(default_factory=Aggregations)
    participants: dict[str, Result] = field(default_factory=dict)
    baselines: dict[str, Result] = field(default_factory=dict)
    files: dict[str, StandingFile] = field(default_factory=dict)
    ledger: list[LedgerLine] = field(default_factory=list)
    analysis: Analysis | None = None
    new: list[str] = field(default_factory=list)
    """The participants that this run scored."""

    @property
    def names(self) -> list[str]:
        """Everyone who has a result, as `inventory.json` lists them: participants, and then baselines."""
        baseline_names = [f"baseline:{name}" for name in sorted(self.baselines)]
        return sorted(self.participants) + baseline_names

    @property
    def fingerprint(self) -> Fingerprint | None:
        """The fingerprint that the challenge's results share, or None if no result has one."""
        for result in (*self.participants.values(), *self.baselines.values()):
            if result.fingerprint:
                return result.fingerprint
        return None

    def is_of(self, phase: str) -> bool:
        """Whether the challenge's results are of this `phase`, or of an unknown phase."""
        return self.fingerprint is None or self.fingerprint.phase == phase

    @property
    def known_results(self) -> dict[str, Result]:
        """The participants' results that have a fingerprint, and so a known phase."""
        return {name: result for name, result in self.participants.items() if result.fingerprint}

    def official_results(self, late: Collection[str]) -> dict[str, Result]:
        """The participants' results that have a fingerprint, without those of the `late` names."""
        return {name: result for name, result in self.known_results.items() if name not in late}

    def as_contest(self, challenge: str) -> Contest:
        """The participants' and baselines' results as the `Contest` that `rank_season` takes."""
        return Contest(challenge, self.participants, self.baselines, self.new)

    def add(self, score: Score) -> None:
        """Stores a participant's or baseline's score, in place of any earlier score of that name.

        A participant is also listed in `new`, and its standing file becomes `score.path`, or none if that is
        empty.
        """
        name = score.participant_id
        if score.is_baseline:
            self.baselines[name] = score.result
            return
        self.aggregations.rows[name] = measurements(score.result)
        self.participants[name] = score.result
        self.new.append(name)
        self.files.pop(name, None)
        if score.path:
            self.files[name] = StandingFile(score.path, score.source["sha256"], is_kept=True)

    def remove(self, name: str) -> None:
        """Removes a participant from the plots, the results, the standing files and the ledger."""
        self.aggregations.remove(name)
        self.participants.pop(name, None)
        self.files.pop(name, None)
        self.ledger = [line for line in self.ledger if line.participant_id != name]
