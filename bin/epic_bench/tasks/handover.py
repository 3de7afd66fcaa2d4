"""The files that the workflow's tasks pass to one another. They live in Nextflow's work folder only."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from epic_bench.consolidation.records import Score, Verdict
from epic_bench.formats.documents import read_json, write_json
from epic_bench.scoring.result import Result


@dataclass(frozen=True)
class Check:
    """Validation of one entry on one challenge. `source` says what its values will come from."""

    challenge: str
    errors: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    is_absent: bool = False
    source: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Failure:
    """What the workflow noted of an entry's task that failed, or could not start."""

    participant_id: str
    status: Literal["corrupted", "interrupted"]
    reason: str


def write(path: Path, record: Check | Verdict | Score) -> None:
    write_json(path, asdict(record), f"handover.json#/$defs/{type(record).__name__.lower()}")


def _read(folder: Path, kind: str) -> list[Any]:
    return [read_json(path, f"handover.json#/$defs/{kind}") for path in sorted(folder.glob("*"))]


def read_checks(folder: Path) -> list[Check]:
    return sorted((Check(**stored) for stored in _read(folder, "check")), key=lambda check: check.challenge)


def read_verdicts(folder: Path) -> list[Verdict]:
    return [Verdict(**stored) for stored in _read(folder, "verdict")]


def read_scores(folder: Path) -> list[Score]:
    scores = [
        Score(**stored | {"result": Result.from_json(stored["result"])}) for stored in _read(folder, "score")
    ]
    return sorted(scores, key=lambda score: score.challenge)


def read_failures(folder: Path, participant_id: str) -> list[Failure]:
    noted = [Failure(**stored) for stored in _read(folder, "failure")]
    return sorted((each for each in noted if each.participant_id == participant_id), key=lambda f: f.reason)


def decide(
    participant_id: str, challenges: list[str], checks: list[Check], failures: list[Failure], may_skip: bool
) -> Verdict:
    """With `may_skip`, an entry takes part in the challenges that it has a vector for."""
    skipped = [check for check in checks if check.is_absent and may_skip]
    if len(skipped) == len(challenges):
        skipped = []
    entered = [check for check in checks if check not in skipped]
    errors = _by_challenge(entered, "errors")
    is_corrupted = errors or any(failure.status == "corrupted" for failure in failures)
    warnings = _by_challenge(entered, "warnings")
    warnings += [f"{check.challenge}: not entered. {check.errors[0]}" for check in skipped]
    return Verdict(
        participant_id,
        "corrupted" if is_corrupted else "interrupted" if failures else "ok",
        [challenge for challenge in challenges if all(check.challenge != challenge for check in skipped)],
        datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
        [failure.reason for failure in failures] + errors,
        warnings,
    )


def _by_challenge(checks: Iterable[Check], kind: str) -> list[str]:
    return [f"{check.challenge}: {message}" for check in checks for message in getattr(check, kind)]


def after_failures(verdict: Verdict, failures: list[Failure]) -> Verdict:
    """An entry that passed validation is still out if one of its later tasks failed."""
    return (
        replace(verdict, status="interrupted", reasons=[failure.reason for failure in failures])
        if failures and verdict.status == "ok"
        else verdict
    )
