"""What the earlier steps of a run hand to consolidation.

An *entry* is what one participant sends, with a file for each challenge that it enters. A *standing file* is
the file behind a participant's current scores on a challenge.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from epic_bench.scoring.result import Fingerprint, Result

if TYPE_CHECKING:
    from epic_bench.evaluation.analysis import Analysis

PUBLIC_FOLDER = "for_publication"
"""The folder in an `outdir` that is safe to publish."""

EntryStatus = Literal["ok", "corrupted", "missing", "interrupted"]
"""OpenEBench's statuses of an entry: `corrupted` means refused, and `interrupted` that scoring failed."""


@dataclass(frozen=True)
class SeasonSettings:
    """How a run judges its entries. A season carries these on from one run to the next."""

    phase: str = "leaderboard"
    noise_threshold: float = 0
    baselines: bool = False

    def agree_with(self, fingerprint: Fingerprint) -> bool:
        """Whether the fingerprint has the same phase and noise threshold as these settings."""
        return fingerprint.phase == self.phase and fingerprint.noise_threshold == self.noise_threshold


@dataclass(frozen=True)
class Refusal:
    """Why an entry's file for one challenge was not scored. `sha256` is empty if no file could be read."""

    challenge: str
    status: EntryStatus
    reasons: list[str]
    sha256: str = ""


@dataclass(frozen=True)
class Verdict:
    """Whether one entry was accepted. Its `status` is `ok` if any of its files was."""

    participant_id: str
    status: EntryStatus
    challenges: list[str]
    """If `status` is `ok`, the challenges on which the entry was accepted. Otherwise, all that it entered."""
    date: str
    reasons: list[str] = field(default_factory=list)
    """Why the whole entry was refused. The list is empty if `status` is `ok`."""
    warnings: list[str] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)
    """By each challenge of the run that the entry has no file for, why none was found."""
    refusals: list[Refusal] = field(default_factory=list)

    @property
    def accepted(self) -> list[str]:
        """The challenges on which the entry's file was accepted, which are none if the entry was refused."""
        return self.challenges if self.status == "ok" else []


@dataclass(frozen=True)
class Score:
    """One entry's or baseline's result on one challenge, and where its values came from."""

    participant_id: str
    challenge: str
    result: Result
    is_baseline: bool = False
    source: dict[str, Any] = field(default_factory=dict)
    """What the private report says of the scored file. Its `sha256` is that of the bytes as sent."""
    path: str | None = None
    """Where the season's copy of the scored file is kept."""
    values_sha256: str = ""
    """The SHA-256 of the values themselves, which does not depend on how they were written or packed."""


@dataclass(frozen=True)
class ScoredRun:
    """All that one run adds to a season."""

    settings: SeasonSettings
    verdicts: Sequence[Verdict]
    scores: Sequence[Score]
    rescored: Collection[str] = ()
    """The challenges on which `--rescore` has scored the standing files anew."""
    late_names: Collection[str] = ()
    analyses: Mapping[str, "Analysis"] = field(default_factory=dict)
    truths: Sequence[Mapping[str, Fingerprint]] = ()
    """The fingerprints of this run's reference data, as mappings by challenge."""
    found_files: Mapping[tuple[str, str], str | None] = field(default_factory=dict)
    """By participant and challenge, where an earlier standing file is now, or None if it has gone."""
    notes: Sequence[str] = ()
    record: dict[str, Any] = field(default_factory=dict)
    """How the run was launched, for `provenance.json`."""
