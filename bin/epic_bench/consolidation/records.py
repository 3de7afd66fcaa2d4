"""What the earlier steps of a run hand to consolidation."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from epic_bench.scoring.result import Fingerprint, Result

if TYPE_CHECKING:
    from epic_bench.evaluation.analysis import Analysis

PUBLIC_FOLDER = "for_publication"
"""The folder in an `outdir` that is safe to publish."""

EntryStatus = Literal["ok", "corrupted", "missing", "interrupted"]
"""OpenEBench's words for an entry's fate."""


@dataclass(frozen=True)
class SeasonSettings:
    """How a run judges its entries. A season carries these on from one run to the next."""

    phase: str = "leaderboard"
    noise_threshold: float = 0
    baselines: bool = False

    def agree_with(self, fingerprint: Fingerprint) -> bool:
        """Whether scores with this fingerprint were made in this phase and with this noise threshold."""
        return fingerprint.phase == self.phase and fingerprint.noise_threshold == self.noise_threshold


@dataclass(frozen=True)
class Refusal:
    """An entry's file for one challenge that was not scored. `sha256` is empty if it could not be read."""

    challenge: str
    status: EntryStatus
    reasons: list[str]
    sha256: str = ""


@dataclass(frozen=True)
class Verdict:
    """The fate of one entry. Its `status` is `ok` if any of its files was accepted."""

    participant_id: str
    status: EntryStatus
    challenges: list[str]
    """Those on which it was accepted, or else all that it entered."""
    date: str
    reasons: list[str] = field(default_factory=list)
    """Why the whole entry was refused. There are none if it is `ok`."""
    warnings: list[str] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)
    """For each other challenge of the run, why no file was found for it."""
    refusals: list[Refusal] = field(default_factory=list)

    @property
    def accepted(self) -> list[str]:
        """The challenges on which its file was accepted."""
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
    """The fingerprints that this run's truths give, each by its challenge."""
    found_files: Mapping[tuple[str, str], str | None] = field(default_factory=dict)
    """By participant and challenge, where an earlier standing file is now, or None if it has gone."""
    notes: Sequence[str] = ()
    record: dict[str, Any] = field(default_factory=dict)
    """How the run was launched, for `provenance.json`."""
