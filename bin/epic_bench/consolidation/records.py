"""What the earlier steps hand to consolidation."""

from dataclasses import dataclass, field
from typing import Any, Literal

from epic_bench.scoring.result import Result


@dataclass(frozen=True)
class Verdict:
    """The fate of one entry. `challenges` are those it entered; `reasons` is empty if it is `ok`."""

    participant_id: str
    status: Literal["ok", "corrupted", "missing", "interrupted"]
    challenges: list[str]
    date: str
    reasons: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Score:
    """One entry's or baseline's result on one challenge, and where its values came from."""

    participant_id: str
    challenge: str
    result: Result
    is_baseline: bool = False
    source: dict[str, Any] = field(default_factory=dict)
