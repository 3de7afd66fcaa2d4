"""The files that the workflow's tasks pass to one another. They live in Nextflow's work folder only."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime
from operator import itemgetter
from pathlib import Path
from typing import Any, Literal

import msgspec

from epic_bench.challenge.folder import Challenge
from epic_bench.consolidation.records import Score, Verdict
from epic_bench.scoring.result import Result


@dataclass(frozen=True)
class Check:
    """Validation of one entry on one challenge. `source` says what its values will come from."""

    challenge: str
    errors: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    is_absent: bool = False
    source: dict[str, Any] = field(default_factory=dict)
    path: str | None = None


@dataclass(frozen=True)
class Failure:
    """What the workflow noted of an entry's task that failed, or could not start."""

    participant_id: str
    status: Literal["corrupted", "interrupted"]
    reason: str


def staged_challenge(challenge_id: str) -> Challenge:
    """The workflow links in, side by side, only the files that the task may read."""
    folder = Path("challenge")
    return Challenge(challenge_id, folder, is_flat=not any(path.is_dir() for path in folder.iterdir()))


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def write(path: Path, record: Check | Verdict | Score) -> None:
    path.write_text(json.dumps(asdict(record)))


def _read(kind: str) -> list[Any]:
    """A task finds the records of each kind in a folder of their own."""
    return [json.loads(file.read_bytes()) for file in sorted(Path(f"{kind}s").glob("*"))]


def read_checks() -> list[Check]:
    return sorted((Check(**stored) for stored in _read("check")), key=lambda check: check.challenge)


def read_verdicts() -> list[Verdict]:
    return sorted((Verdict(**stored) for stored in _read("verdict")), key=lambda each: each.participant_id)


def read_scores() -> list[Score]:
    scores = [
        Score(**stored | {"result": msgspec.convert(stored["result"], Result)}) for stored in _read("score")
    ]
    return sorted(scores, key=lambda score: score.challenge)


def read_warnings() -> dict[str | None, list[str]]:
    """By entry, each once. Those of no entry's task are under None."""
    found = defaultdict(list)
    for name, text in sorted(
        {tuple(each) for noted in _read("warning") for each in noted}, key=itemgetter(1)
    ):
        found[name].append(text)
    return found


def read_failures(participant_id: str) -> list[Failure]:
    noted = [Failure(**stored) for stored in _read("failure") if stored["participant_id"] == participant_id]
    return sorted(noted, key=lambda failure: failure.reason)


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
    return Verdict(
        participant_id,
        "corrupted" if is_corrupted else "interrupted" if failures else "ok",
        [challenge for challenge in challenges if all(check.challenge != challenge for check in skipped)],
        datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
        [failure.reason for failure in failures] + errors,
        _by_challenge(entered, "warnings"),
        {check.challenge: check.errors[0] for check in skipped},
    )


def _by_challenge(checks: Iterable[Check], kind: str) -> list[str]:
    return [f"{check.challenge}: {message}" for check in checks for message in getattr(check, kind)]


def after_failures(verdict: Verdict) -> Verdict:
    """An entry that passed validation is still out if one of its later tasks failed."""
    if verdict.status == "ok" and (failures := read_failures(verdict.participant_id)):
        return replace(verdict, status="interrupted", reasons=[failure.reason for failure in failures])
    return verdict
