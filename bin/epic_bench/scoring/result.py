"""What scoring one entry on one challenge yields."""

from dataclasses import dataclass, field
from typing import Literal

from epic_bench.array_types import Array

METRICS = ("prauc", "spearman", "rocauc", "pearson")
RANKING_METRICS = ("prauc", "spearman")
_CORRELATIONS = ("pearson", "spearman")


@dataclass(frozen=True)
class Fingerprint:
    """What a result was scored against. Two can be compared only if their fingerprints are equal.

    `truth`, `mask` and `bootstrap` are digests of the ranked counts, the ranked positions and the weights.
    """

    phase: str
    noise_threshold: float
    truth: str
    mask: str
    bootstrap: str


@dataclass(frozen=True)
class Group:
    """The scores of a subset of the positions, such as one strand.

    `by` is part, strand, contig, count, resolution, region, initiator or replicate. A resolution or region
    group has the 95% `interval` of its prauc, or says in `no_interval` why not. `found` is the share of its
    positives that the entry calls, and None for a resolution or a replicate.
    """

    by: str
    name: str
    positions: int
    positives: int
    metrics: dict[str, float]
    interval: list[float] | None = None
    no_interval: str = ""
    found: float | None = None

    @property
    def defined(self) -> dict[str, float]:
        """`metrics` without EPIC's 0 for prauc with no positives, and for correlations with a constant."""
        if not self.positives:
            return {}
        is_constant = not any(self.metrics.get(metric) for metric in _CORRELATIONS)
        if is_constant:
            return {metric: value for metric, value in self.metrics.items() if metric not in _CORRELATIONS}
        return dict(self.metrics)

    @property
    def chance(self) -> float:
        """The prauc of a constant score."""
        return self.positives / self.positions if self.positions else 0.0

    @property
    def enrichment(self) -> float | None:
        """prauc as a multiple of chance."""
        return self.metrics["prauc"] / self.chance if self.chance and "prauc" in self.metrics else None


@dataclass(frozen=True)
class Summits:
    """The shares of the loci whose best-scored base is their most-read one, or lies within 5 bases of it.

    They are None if there are no loci. `offsets` counts the loci at each summit offset from -99 to 99.
    """

    loci: int
    exact: float | None
    within_5: float | None
    chance_exact: float | None
    chance_within_5: float | None
    offsets: list[int]


@dataclass(frozen=True)
class Profiles:
    """How well rates match reads in the `windows` of 1,000 bases that have 50 reads or more.

    `jsd` and `profile_r` are the means of the Jensen-Shannon distance in base 2 and of Pearson's r within a
    window. `log_count_r` is Pearson's r between the logarithms of the windows' sums. Too few windows give
    None.
    """

    windows: int
    jsd: float | None
    profile_r: float | None
    log_count_r: float | None


@dataclass(frozen=True)
class Result:
    """One entry's scores on the ranked part of one challenge.

    Only `metrics` is known of participants from other sources. `replicates` has each ranking metric's
    bootstrap values. `summits` is None where they were not computed. `profiles` are there only if the scores'
    scale was known: `entry` against the truth, and such as `entry against r2` and `r1 against r2`.
    """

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
    summits: Summits | None = None
    profiles: dict[str, Profiles] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Locus:
    """The reads and an entry's scores on a stretch of a contig.

    Both have the shape (2, width): plus, then minus, ascending from the 0-based `start`.
    They are NaN where a base is not scored or not ranked. Scores from `lowest_call` up are calls. A locus
    shows the truth, so no Result holds one.

    `scores` and `lowest_call` are in the entry's own units, before the map that `map_name` names. That is
    empty if the entry was scored as it is.
    """

    contig: str
    start: int
    reads: Array
    scores: Array
    lowest_call: float = float("inf")
    map_name: str = ""


@dataclass(frozen=True)
class Example:
    """A base where an entry errs.

    `position` is 0-based, and `rank` is 1 more than the number of positions that score higher. `distance` is
    the number of bases to the nearest read on that strand, or None if the contig has none there.
    """

    kind: Literal["missed", "false call"]
    contig: str
    position: int
    strand: Literal["+", "-"]
    reads: float
    score: float
    rank: int
    distance: int | None
    locus: Locus

    @property
    def own_score(self) -> float:
        """The score as the entry gave it. `score` is its value in the submission, with five decimals."""
        strand = "+-".index(self.strand)
        return float(self.locus.scores[strand, self.position - self.locus.start])
