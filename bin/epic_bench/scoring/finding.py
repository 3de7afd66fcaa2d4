"""Something that a user should know, as data. The package `epic_bench.wording` turns it into a sentence."""

from dataclasses import dataclass, field
from typing import Any, Literal


@dataclass(frozen=True)
class Finding:
    """A warning or a note on an entry's scores: its `kind`, and the `numbers` that its sentence quotes."""

    kind: str
    numbers: dict[str, Any] = field(default_factory=dict)
    severity: Literal["warning", "note"] = "warning"
