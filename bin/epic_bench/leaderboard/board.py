"""A leaderboard as data, from which the tables, plots, report and summary are all made."""

from dataclasses import dataclass, field

from epic_bench.leaderboard.ranks import Ranks
from epic_bench.scoring.intervals import interval
from epic_bench.scoring.result import RANKING_METRICS, Fingerprint, Result

OVERALL = "overall"
BAR = "dinucleotide"


@dataclass(frozen=True)
class Standing:
    """One row. Baselines, and participants who lack a ranking metric, have no rank."""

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

    @property
    def kind(self) -> str:
        return "baseline" if self.is_baseline else "participant"

    @property
    def intervals(self) -> dict[str, tuple[float, float]]:
        return {metric: interval(values) for metric, values in self.result.replicates.items()}


@dataclass(frozen=True)
class Board:
    """The ranked participants from the best down, then the unranked ones, then the baselines."""

    challenge: str
    standings: list[Standing]
    fingerprint: Fingerprint | None = None
    draws: dict[str, Ranks] = field(default_factory=dict)
    """Each ranked participant's observed rank, followed by its rank in every replicate."""
    parts: list[str] = field(default_factory=list)
    """The challenges that the overall board combines."""

    @property
    def ranked(self) -> list[Standing]:
        return [standing for standing in self.standings if standing.rank]

    @property
    def baselines(self) -> list[Standing]:
        return [standing for standing in self.standings if standing.is_baseline]

    @property
    def has_bar(self) -> bool:
        return any(standing.clears_bar for standing in self.standings)

    @property
    def marked(self) -> set[str]:
        """The participants to point out: those of this run, unless that is every one of several."""
        new = {standing.name for standing in self.ranked if standing.is_new}
        return set() if len(new) == len(self.ranked) > 1 else new


def is_rankable(result: Result) -> bool:
    return set(RANKING_METRICS) <= set(result.metrics)


def has_replicates(result: Result) -> bool:
    return set(RANKING_METRICS) <= set(result.replicates)
