"""Whether a method is better than another, given runs of each that were trained with different seeds.

A method's mean score is uncertain for two independent reasons. Another stretch of the genome would score its
runs differently, and the bootstrap over blocks measures that. Other seeds would give other runs, and the
spread of the runs measures that. The two variances are added. Each is itself only an estimate, the second
from very few runs, so the interval takes Student's t, with Satterthwaite's degrees of freedom.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Literal, NamedTuple

import numpy as np

from epic_bench.array_types import Array
from epic_bench.leaderboard.board import OVERALL
from epic_bench.leaderboard.robustness import places
from epic_bench.scoring.bootstrap import BLOCKS
from epic_bench.scoring.intervals import Difference
from epic_bench.scoring.result import RANKING_METRICS, Result

# The upper end of a central 95% interval.
_UPPER_SHARE = 0.975
_BLOCK_FREEDOM = BLOCKS - 1
# Two runs say too little about the spread between seeds for an interval to keep its promise.
TOO_FEW_RUNS = 2

MethodKind = Literal["own", "published", "baseline"]


@dataclass(frozen=True)
class MethodEstimate(Difference):
    """A method's mean, or the difference between two methods' means, with its 95% interval.

    `seed_share` is the share of the variance that comes from the seeds, and not from the genome's blocks.
    It is NaN if there is no interval, as are the interval's ends.
    """

    seed_share: float = math.nan

    @property
    def has_interval(self) -> bool:
        return not math.isnan(self.low)


@dataclass(frozen=True)
class Method:
    """The results of a method's runs on one challenge, by name. A single run is a fixed checkpoint."""

    name: str
    runs: Mapping[str, Result]
    kind: MethodKind = "own"

    @property
    def is_checkpoint(self) -> bool:
        return len(self.runs) == 1

    @property
    def why_no_interval(self) -> str:
        """The reason in a few words, or an empty string if the method gets an interval."""
        if len(self.runs) == TOO_FEW_RUNS:
            return "only two runs"
        if not all(result.replicates for result in self.runs.values()):
            return "no bootstrap replicates"
        return ""

    def scores(self, metric: str) -> Array:
        """The score of each run."""
        return np.array([result.metrics[metric] for result in self.runs.values()], float)

    def mean(self, metric: str) -> float:
        return float(self.scores(metric).mean())

    def sd(self, metric: str) -> float:
        """The sample standard deviation of the runs' scores, which is 0 for a fixed checkpoint."""
        return 0.0 if self.is_checkpoint else float(self.scores(metric).std(ddof=1))

    def mean_replicates(self, metric: str) -> Array:
        """The mean of the runs' scores in each bootstrap replicate."""
        return np.asarray(np.mean([result.replicates[metric] for result in self.runs.values()], axis=0))

    def estimate(self, metric: str) -> MethodEstimate:
        """The method's mean score, with its interval."""
        if self.why_no_interval:
            return MethodEstimate(self.mean(metric), math.nan, math.nan)
        return _with_interval(self.mean(metric), self.mean_replicates(metric), [self], metric)


def _with_interval(value: float, replicates: Array, methods: Sequence[Method], metric: str) -> MethodEstimate:
    """The `value` with its interval, from its bootstrap `replicates` and the runs of the methods in it."""
    from scipy.special import stdtrit

    block_variance = float(np.var(replicates, ddof=1))
    seed_variance = 0.0
    # Satterthwaite's denominator: each variance squared, over its own degrees of freedom.
    unsureness = block_variance**2 / _BLOCK_FREEDOM
    for method in methods:
        if not method.is_checkpoint:
            run_count = len(method.runs)
            variance_of_mean = method.sd(metric) ** 2 / run_count
            seed_variance += variance_of_mean
            unsureness += variance_of_mean**2 / (run_count - 1)

    variance = block_variance + seed_variance
    if unsureness == 0:
        # Nothing varies, as between two copies of one checkpoint.
        return MethodEstimate(value, value, value, seed_share=0.0)
    degrees_of_freedom = variance**2 / unsureness
    margin = float(stdtrit(degrees_of_freedom, _UPPER_SHARE)) * math.sqrt(variance)
    return MethodEstimate(value, value - margin, value + margin, seed_share=seed_variance / variance)


def method_difference(first: Method, second: Method, metric: str) -> MethodEstimate:
    """The first method's mean minus the second's, with its interval.

    All runs share each replicate's weights, so whatever a block does to both methods cancels.
    """
    value = first.mean(metric) - second.mean(metric)
    if first.why_no_interval or second.why_no_interval:
        return MethodEstimate(value, math.nan, math.nan)
    replicates = first.mean_replicates(metric) - second.mean_replicates(metric)
    return _with_interval(value, replicates, [first, second], metric)


class MethodPair(NamedTuple):
    """Two methods, and for each ranking metric the first one's mean minus the second's."""

    first: Method
    second: Method
    gaps: dict[str, MethodEstimate]


@dataclass(frozen=True)
class MethodBoard:
    """A challenge's methods: the user's own, the published entries and the baselines, each best first."""

    challenge: str
    methods: list[Method]

    @property
    def own(self) -> list[Method]:
        return [method for method in self.methods if method.kind == "own"]

    @cached_property
    def pairs(self) -> list[MethodPair]:
        """Every two methods of which the first is the user's own."""
        pairs = []
        for first, second in combinations(self.methods, 2):
            if first.kind == "own":
                gaps = {metric: method_difference(first, second, metric) for metric in RANKING_METRICS}
                pairs.append(MethodPair(first, second, gaps))
        return pairs


def _from_the_best(methods: Sequence[Method]) -> list[Method]:
    """The methods in the order that the official rule gives their means."""
    if not methods:
        return []
    by_name = {method.name: method for method in methods}
    means = {name: {metric: by_name[name].mean(metric) for metric in RANKING_METRICS} for name in by_name}
    return [by_name[name] for name in places(means)]


def _board(challenge: str, methods: Sequence[Method]) -> MethodBoard:
    """The board of these methods, in its order."""
    ordered = []
    for kind in ("own", "published", "baseline"):
        ordered += _from_the_best([method for method in methods if method.kind == kind])
    return MethodBoard(challenge, ordered)


def method_board(
    challenge: str,
    runs_by_method: Mapping[str, Sequence[str]],
    results: Mapping[str, Result],
    *,
    published: Mapping[str, Result],
    baselines: Mapping[str, Result],
) -> MethodBoard:
    """One challenge's methods. Whatever is no run of a named method is a method of one run."""
    methods = []
    lone_results = dict(results)
    for name, runs in runs_by_method.items():
        methods.append(Method(name, {run: lone_results.pop(run) for run in runs}))
    methods += [Method(name, {name: result}) for name, result in lone_results.items()]
    methods += [Method(name, {name: result}, "published") for name, result in published.items()]
    methods += [Method(name, {name: result}, "baseline") for name, result in baselines.items()]
    return _board(challenge, methods)


def _mean_over_challenges(results: Sequence[Result]) -> Result:
    """One run's mean ranking metrics, and the mean of its replicates if it has them on every challenge.

    Each challenge seeds its own bootstrap, so the replicates that are averaged are independent.
    """
    metrics = {}
    replicates = {}
    for metric in RANKING_METRICS:
        metrics[metric] = float(np.mean([result.metrics[metric] for result in results]))
        if all(result.replicates for result in results):
            replicates[metric] = np.mean([result.replicates[metric] for result in results], axis=0).tolist()
    return Result(metrics, replicates=replicates)


def with_overall_board(boards: Sequence[MethodBoard]) -> list[MethodBoard]:
    """The boards, led by one of each run's mean over them if there are several.

    A method that lacks one of the challenges has no such mean.
    """
    if len(boards) == 1:
        return list(boards)
    by_challenge = [{(method.kind, method.name): method for method in board.methods} for board in boards]
    overall_methods = []
    for (kind, name), method in by_challenge[0].items():
        if all((kind, name) in methods for methods in by_challenge):
            runs = {
                run: _mean_over_challenges([methods[kind, name].runs[run] for methods in by_challenge])
                for run in method.runs
            }
            overall_methods.append(Method(name, runs, kind))
    return [_board(OVERALL, overall_methods), *boards]
