"""What scoring one entry on one challenge yields. `dataclasses.asdict` of these is plain JSON."""

from dataclasses import dataclass, field
from typing import Any, Self

METRICS = ("prauc", "spearman", "rocauc", "pearson")
RANKING_METRICS = ("prauc", "spearman")


@dataclass(frozen=True)
class Fingerprint:
    """Two results can be compared only where all of these are equal."""

    phase: str
    noise_threshold: float
    truth: str
    mask: str
    bootstrap: str


@dataclass(frozen=True)
class Group:
    """The scores of a subset of the positions, such as one strand. Undefined metrics are left out."""

    by: str
    name: str
    positions: int
    positives: int
    metrics: dict[str, float]


@dataclass(frozen=True)
class Result:
    """Scores on the ranked part. Only `metrics` is known of participants from other sources."""

    metrics: dict[str, float]
    fingerprint: Fingerprint | None = None
    positions: int = 0
    positives: int = 0
    distinct_values: int = 0
    replicates: dict[str, list[float]] = field(default_factory=dict)
    recall: list[float] = field(default_factory=list)
    precision: list[float] = field(default_factory=list)
    groups: list[Group] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        nested: dict[str, Any] = {
            "fingerprint": Fingerprint(**stored["fingerprint"]),
            "groups": [Group(**group) for group in stored["groups"]],
        }
        return cls(**stored | nested)
