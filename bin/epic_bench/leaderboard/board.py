"""A leaderboard as data, from which the tables, plots, report and summary are all made.

A *board* is the leaderboard of one challenge, or the overall one, and a *standing* is one of its rows. A
*late* entry came after the challenge closed. It is *placed alone* if it is ranked against the *official*
entries only, and changes none of their rows. A *replicate* is a bootstrap replicate. A result's *fingerprint*
records its phase, noise threshold and truth.
"""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

from epic_bench.leaderboard.ranks import Ranks
from epic_bench.scoring.intervals import Difference, differences, interval
from epic_bench.scoring.result import RANKING_METRICS, Fingerprint, Result

OVERALL = "overall"
"""The `challenge` of the board that combines all challenges."""

BAR = "dinucleotide"
"""The baseline that an entry must beat to clear the bar."""


@dataclass(frozen=True)
class Standing:
    """One row of a board.

    `rank` is None for a baseline, and for a participant that lacks a ranking metric, or whose phase is
    unknown while the others' is known.
    """

    name: str
    result: Result
    is_baseline: bool = False
    is_new: bool = False
    """Whether this run scored the entry."""
    rank: int | None = None
    rank_range: tuple[int, int] | None = None
    rank_product: int | None = None
    factors: dict[str, int] = field(default_factory=dict)
    """The ranks that `rank_product` multiplies: by metric within a challenge, and by challenge overall."""
    versus_leader: str = ""
    clears_bar: str = ""
    classes: dict[str, int] = field(default_factory=dict)
    """The class from 1 to 4 by each of OpenEBench's methods: squares, diagonals and clusters."""
    may_be_best: dict[str, bool] = field(default_factory=dict)
    """By ranking metric, whether the entry may be the best. It is empty overall, and without replicates."""
    is_late: bool = False
    """Whether the entry came after the challenge closed, when its authors could see the truth."""
    is_placed_alone: bool = False
    """Whether the entry is ranked against the official rows only, and changes no other row."""
    ties_when_placed: bool = False
    """For an entry that is placed alone, whether it ties with an official entry in that ranking."""
    same_as: tuple[str, ...] = ()
    """The other participants whose values on this challenge are identical. This is private."""

    @property
    def kind(self) -> str:
        """`participant` or `baseline`."""
        return "baseline" if self.is_baseline else "participant"

    @property
    def who(self) -> tuple[str, str]:
        """The row's kind and name, which identify it. A participant may have a baseline's name."""
        return self.kind, self.name

    @cached_property
    def intervals(self) -> dict[str, tuple[float, float]]:
        """The 95% interval of each metric that has replicates."""
        return {metric: interval(values) for metric, values in self.result.replicates.items()}


class Pair(NamedTuple):
    """Two rows of a board. `gaps` has the first's score minus the second's, for each ranking metric."""

    first: Standing
    second: Standing
    gaps: dict[str, Difference]


@dataclass(frozen=True)
class Board:
    """The leaderboard of one challenge, or of all together.

    `standings` has the official participants from the best down, then the late ones that are each placed
    alone among those, then the unranked ones, and then the baselines.
    """

    challenge: str
    standings: list[Standing]
    draws: dict[str, Ranks] = field(default_factory=dict)
    """Each official participant's observed rank, followed by its rank in every replicate."""
    parts: list[str] = field(default_factory=list)
    """The ids of the challenges that the overall board combines. It is empty on a challenge's board."""

    @property
    def fingerprint(self) -> Fingerprint | None:
        """The fingerprint that the board's results share, or None if no result has one."""
        for standing in self.standings:
            if standing.result.fingerprint:
                return standing.result.fingerprint
        return None

    def is_of(self, phase: str) -> bool:
        """Whether the board's results are of this `phase`, or of an unknown phase."""
        return self.fingerprint is None or self.fingerprint.phase == phase

    @cached_property
    def ranked(self) -> list[Standing]:
        """Every row that has a rank: the official ones, and then those that are placed alone."""
        return [standing for standing in self.standings if standing.rank]

    @cached_property
    def official(self) -> list[Standing]:
        """The rows that are ranked together, from the best down."""
        return [standing for standing in self.ranked if not standing.is_placed_alone]

    @property
    def placed_alone(self) -> list[Standing]:
        """The late rows, each of which is ranked against the official ones only."""
        return [standing for standing in self.ranked if standing.is_placed_alone]

    @property
    def baselines(self) -> list[Standing]:
        return [standing for standing in self.standings if standing.is_baseline]

    @cached_property
    def has_bar(self) -> bool:
        """Whether any row has a verdict on clearing the dinucleotide bar."""
        return any(standing.clears_bar for standing in self.standings)

    @cached_property
    def marked(self) -> set[str]:
        """The names of the ranked participants that this run scored, for the report to highlight.

        The set is empty if there are several and the run scored them all, since none would stand out.
        """
        new_names = {standing.name for standing in self.ranked if standing.is_new}
        are_all_new = len(new_names) == len(self.ranked)
        if are_all_new and len(new_names) > 1:
            return set()
        return new_names

    @cached_property
    def pairs(self) -> list[Pair]:
        """Every pair among the ranked participants and the baselines, with the upper row first."""
        rows = self.ranked + self.baselines
        results = [row.result for row in rows]
        # Each of these yields its differences in the order of `combinations`.
        by_metric = {metric: differences(results, metric) for metric in RANKING_METRICS}
        pairs = []
        for first, second in combinations(rows, 2):
            gaps = {metric: next(by_metric[metric]) for metric in RANKING_METRICS}
            pairs.append(Pair(first, second, gaps))
        return pairs

    def rivals_count(self, standing: Standing) -> int:
        """The number of entries among which a row has its rank, itself included: the N of "rank 2 of N"."""
        if standing.is_placed_alone:
            return len(self.official) + 1
        return len(self.official)

    def row_of(self, name: str) -> Standing | None:
        """The ranked row of the participant of this name, or None if it has no rank here."""
        for standing in self.ranked:
            if standing.name == name:
                return standing
        return None

    def is_tied(self, standing: Standing) -> bool:
        """Whether a row shares its rank with another of the entries among which it is ranked."""
        if standing.is_placed_alone:
            return standing.ties_when_placed
        return len(self.at_rank(standing.rank)) > 1

    def contenders(self, metric: str) -> list[Standing]:
        """The official rows that may be the best on the metric, from its highest score down."""
        found = [standing for standing in self.official if standing.may_be_best.get(metric)]
        return sorted(found, key=lambda standing: standing.factors[metric])

    def at_rank(self, rank: int | None) -> list[str]:
        """The names of the official participants that have this rank."""
        return [standing.name for standing in self.official if standing.rank == rank]

    def skipped(self, standing: Standing) -> list[str]:
        """The challenges of the overall board that a row's participant did not enter."""
        return [challenge for challenge in self.parts if challenge not in standing.factors]

    def is_short(self, standing: Standing) -> bool:
        """Whether a row entered fewer challenges than the overall leader, and so ranks below the leader."""
        leader = self.standings[0]
        return len(self.skipped(standing)) > len(self.skipped(leader))
