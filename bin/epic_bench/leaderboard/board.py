"""A leaderboard as data, from which the tables, plots, report and summary are all made."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

from epic_bench.leaderboard.ranks import Ranks
from epic_bench.scoring.intervals import Difference, differences, interval
from epic_bench.scoring.result import RANKING_METRICS, Fingerprint, Result

OVERALL = "overall"
BAR = "dinucleotide"


@dataclass(frozen=True)
class Standing:
    """One row. Baselines, and participants who lack a ranking metric or a known phase, have no rank."""

    name: str
    result: Result
    is_baseline: bool = False
    is_new: bool = False
    rank: int | None = None
    rank_range: tuple[int, int] | None = None
    rank_product: int | None = None
    factors: dict[str, int] = field(default_factory=dict)
    """The ranks in that product: by metric within a challenge, by challenge overall."""
    versus_leader: str = ""
    clears_bar: str = ""
    classes: dict[str, int] = field(default_factory=dict)
    may_be_best: dict[str, bool] = field(default_factory=dict)
    """By ranking metric, within a challenge. Without replicates it is not known."""

    @property
    def kind(self) -> str:
        return "baseline" if self.is_baseline else "participant"

    @property
    def who(self) -> tuple[str, str]:
        """The same on every board. A participant may share a baseline's name."""
        return self.kind, self.name

    @cached_property
    def intervals(self) -> dict[str, tuple[float, float]]:
        return {metric: interval(values) for metric, values in self.result.replicates.items()}


class Pair(NamedTuple):
    """`gaps` has the first's score minus the second's, for each ranking metric."""

    first: Standing
    second: Standing
    gaps: dict[str, Difference]


@dataclass(frozen=True)
class Board:
    """The ranked participants from the best down, then the unranked ones, then the baselines."""

    challenge: str
    standings: list[Standing]
    draws: dict[str, Ranks] = field(default_factory=dict)
    """Each ranked participant's observed rank, followed by its rank in every replicate."""
    parts: list[str] = field(default_factory=list)
    """The challenges that the overall board combines."""

    @property
    def fingerprint(self) -> Fingerprint | None:
        return next((s.result.fingerprint for s in self.standings if s.result.fingerprint), None)

    def is_of(self, phase: str) -> bool:
        return not self.fingerprint or self.fingerprint.phase == phase

    @cached_property
    def ranked(self) -> list[Standing]:
        return [standing for standing in self.standings if standing.rank]

    @property
    def baselines(self) -> list[Standing]:
        return [standing for standing in self.standings if standing.is_baseline]

    @cached_property
    def has_bar(self) -> bool:
        return any(standing.clears_bar for standing in self.standings)

    @cached_property
    def marked(self) -> set[str]:
        """The participants to point out: those of this run, unless that is every one of several."""
        new = {standing.name for standing in self.ranked if standing.is_new}
        return set() if len(new) == len(self.ranked) > 1 else new

    @cached_property
    def pairs(self) -> list[Pair]:
        """Every two of a challenge's ranked participants and baselines, the upper row first."""
        rows = self.ranked + self.baselines
        found = {metric: differences([row.result for row in rows], metric) for metric in RANKING_METRICS}
        return [Pair(a, b, {m: next(found[m]) for m in found}) for a, b in combinations(rows, 2)]

    def contenders(self, metric: str) -> list[Standing]:
        """Those that may be the best on the metric, from its highest score down."""
        found = [standing for standing in self.standings if standing.may_be_best.get(metric)]
        return sorted(found, key=lambda standing: standing.factors[metric])

    def at_rank(self, rank: int | None) -> list[str]:
        """The names of the participants that have this rank."""
        return [standing.name for standing in self.ranked if standing.rank == rank]

    def skipped(self, standing: Standing) -> list[str]:
        return [challenge for challenge in self.parts if challenge not in standing.factors]

    def is_short(self, standing: Standing) -> bool:
        """Whether it entered fewer challenges than the overall leader, which settles their order."""
        return len(self.skipped(standing)) > len(self.skipped(self.standings[0]))
