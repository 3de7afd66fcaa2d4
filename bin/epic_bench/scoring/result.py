"""What scoring one entry on one challenge yields.

The ranked positions are those that the phase scores. An entry's calls are its top-scored positions, as many
as there are positives.
"""

from dataclasses import dataclass, field
from typing import Literal

from epic_bench.array_types import Array

METRICS = ("prauc", "spearman", "rocauc", "pearson")
RANKING_METRICS = ("prauc", "spearman")
_CORRELATIONS = ("pearson", "spearman")


@dataclass(frozen=True)
class Fingerprint:
    """What a result was scored against. Two results can be compared only if their fingerprints are equal.

    `truth` is a digest of the ranked read counts, `mask` of the ranked positions, and `bootstrap` of the
    bootstrap's random draws and blocks.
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
    positives that the entry calls. It is None for a resolution, a replicate, or a group with no positives.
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
        """`metrics` without those that are undefined, for which EPIC's scorer gives 0.

        With no positives the dict is empty. If both correlations are 0, the scores or the counts are taken to
        be constant, and the correlations are left out.
        """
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
        """prauc as a multiple of `chance`, or None if the group has no positives or no prauc."""
        return self.metrics["prauc"] / self.chance if self.chance and "prauc" in self.metrics else None


@dataclass(frozen=True)
class Summits:
    """How often a locus's best-scored base is its summit: its base with most reads.

    A locus is a bin of 100 bases on one strand with at least 10 reads. The shares are None if there are no
    loci.

    Attributes:
        loci: The number of loci.
        exact: The share of the loci whose best-scored base is the summit.
        within_5: The share of the loci whose best-scored base lies within 5 bases of the summit.
        chance_exact, chance_within_5: Those two shares as expected of a base picked at random.
        offsets: The number of loci whose best-scored base lies -99, ..., 99 bases downstream of the summit.
    """

    loci: int
    exact: float | None
    within_5: float | None
    chance_exact: float | None
    chance_within_5: float | None
    offsets: list[int]


@dataclass(frozen=True)
class Profiles:
    """How well predicted rates match the reads, in the windows of 1,000 bases with 50 reads or more.

    `windows` is the number of those windows. `jsd` and `profile_r` are the means over the windows of the
    Jensen-Shannon distance in base 2 and of Pearson's r. `log_count_r` is Pearson's r between the logarithms
    of the windows' total rates and total reads. All three are None with no window, and `log_count_r` also
    with one.
    """

    windows: int
    jsd: float | None
    profile_r: float | None
    log_count_r: float | None


@dataclass(frozen=True)
class Result:
    """One entry's scores on the ranked part of one challenge.

    A result that was imported from another source, such as a table of scores, has only `metrics`.

    Attributes:
        metrics: prauc, spearman, pearson and rocauc by name. rocauc is missing if it is undefined.
        fingerprint: What the entry was scored against. Results are comparable only if this is equal.
        positions, positives: The number of scored positions, and of the positives among them.
        distinct_values: The number of different five-decimal values at the scored positions.
        replicates: The bootstrap replicates of prauc and of spearman, from which intervals are made.
        recall, precision: The points of the precision-recall curve.
        groups: The metrics of subsets of the positions, such as a strand or a contig.
        warnings: Advice to the entry's author.
        summits: How often a locus's best-scored base is its base with most reads. None if not computed.
        profiles: jsd, profile_r and log_count_r, if the scores' scale is known. The key `entry` is against
            the truth. Keys such as `entry against r2` and `r1 against r2` are against a biological replicate.

    Example:
        >>> result = compare({"mine": "model.npz"}, "held/toyFly").results["mine"]
        >>> result.metrics["prauc"]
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

    `reads` and `scores` have the shape (2, width): plus, then minus, ascending from the 0-based `start`.
    Both are NaN where a base is not scored or not ranked. Scores from `lowest_call` up are calls. A locus
    shows the truth, so no Result holds one.

    `scores` and `lowest_call` are in the entry's own units, before the map to five decimals that
    `map_name` names. `map_name` is empty if the entry was scored as it is.
    """

    contig: str
    start: int
    reads: Array
    scores: Array
    lowest_call: float = float("inf")
    map_name: str = ""


@dataclass(frozen=True)
class Example:
    """A base where an entry errs: a positive that it does not call, or a call with no reads.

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
