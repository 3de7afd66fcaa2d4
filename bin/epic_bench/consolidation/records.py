"""What the earlier steps hand to consolidation."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any, Literal

from epic_bench.scoring.result import Result

PUBLIC_FOLDER = "for_publication"


@dataclass(frozen=True)
class Verdict:
    """The fate of one entry. `challenges` are those it entered; `reasons` is empty if it is `ok`.

    `skipped` says of each other challenge of the run why no file was found for it.
    """

    participant_id: str
    status: Literal["ok", "corrupted", "missing", "interrupted"]
    challenges: list[str]
    date: str
    reasons: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)

    def all_warnings(self, kept: Collection[str] = ()) -> list[str]:
        """`kept` are the challenges where it has earlier scores, and so needs no file."""
        return self.warnings + [
            f"{c}: not entered. {why}" for c, why in self.skipped.items() if c not in kept
        ]


@dataclass(frozen=True)
class Score:
    """One entry's or baseline's result on one challenge, and where its values came from.

    `path` is that of the scored file. It is apart from `source`, which the report shows.
    """

    participant_id: str
    challenge: str
    result: Result
    is_baseline: bool = False
    source: dict[str, Any] = field(default_factory=dict)
    path: str | None = None
