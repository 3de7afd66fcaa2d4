"""Whether a method is better than another, given runs of each that were trained with different seeds.

A method's mean score is uncertain for two independent reasons. Another stretch of the genome would score its
runs differently, and the bootstrap over blocks measures that. Other seeds would give other runs, and the
spread of the runs measures that. The two variances are added. Each is itself only an estimate, the second
from very few runs, so the interval takes Student's t, with Satterthwaite's degrees of freedom.

A block is one of the stretches of the genome that the bootstrap reweights, and a replicate is one such
reweighting. A method's kind is `own` for the entries that the user compares, or `published` or `baseline`.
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
# Two runs say too little about the spread between seeds for an interval to have its 95% coverage.
TOO_FEW_RUNS = 2

MethodKind = Literal["own", "published", "baseline"]


@dataclass(frozen=True)
class MethodEstimate(Difference):
    """A method's mean, or the difference between two methods' means, with its 95% interval.

    `seed_share` is the share of the variance that comes from the seeds, and not from the genome's blocks.
    Without an interval, `seed_share`, `low` and `high` are NaN.
    """

    seed_share: float = math.nan

    @property
    def has_interval(self) -> bool:
        return not math.isnan(self.low)


@dataclass(frozen=True)
class Method:
    """A method's results on one challenge. `runs` has each run's result by the run's name.

    A method of a single run is treated as a fixed checkpoint, with no variance between seeds.
    """

    name: str
    runs: Mapping[str, Result]
    kind: MethodKind = "own"

    @property
    def is_checkpoint(self) -> bool:
        return len(self.runs) == 1

    @property
    def why_no_interval(self) -> str:
        """Why the method gets no interval, in a few words, or an empty string if it gets one."""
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
        """The method's mean score with its interval, whose ends are NaN if `why_no_interval` has a reason."""
        if self.why_no_interval:
            return MethodEstimate(self.mean(metric), math.nan, math.nan)
        return _with_interval(self.mean(metric), self.mean_replicates(metric), [self], metric)


def _with_interval(value: float, replicates: Array, methods: Sequence[Method], metric: str) -> MethodEstimate:
    """`value` with its 95% interval, where `value` is one method's mean or the difference of two means.

    The variance is that of the bootstrap `replicates` of `value`, plus the variance of the mean over the runs
    of each of the `methods`.
    """
    from scipy.special import stdtrit

    block_variance = float(np.var(replicates, ddof=1))
    seed_variance = 0.0
    # The sum of each variance squared, over its own degrees of freedom.
    satterthwaite_denominator = block_variance**2 / _BLOCK_FREEDOM
    for method in methods:
        if not method.is_checkpoint:
            run_count = len(method.runs)
            variance_of_mean = method.sd(metric) ** 2 / run_count
            seed_variance += variance_of_mean
            satterthwaite_denominator += variance_of_mean**2 / (run_count - 1)

    variance = block_variance + seed_variance
    if satterthwaite_denominator == 0:
        # Nothing varies, as between two copies of one checkpoint.
        return MethodEstimate(value, value, value, seed_share=0.0)
    degrees_of_freedom = variance**2 / satterthwaite_denominator
    margin = float(stdtrit(degrees_of_freedom, _UPPER_SHARE)) * math.sqrt(variance)
    return MethodEstimate(value, value - margin, value + margin, seed_share=seed_variance / variance)


def method_difference(first: Method, second: Method, metric: str) -> MethodEstimate:
    """The first method's mean minus the second's. It has an interval if both methods have one.

    The replicates are paired: all runs share each replicate's weights, so what a block does to both methods
    cancels.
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
        """Each of the user's own methods paired with every later method on the board, of any kind."""
        pairs = []
        for first, second in combinations(self.methods, 2):
            if first.kind == "own":
                gaps = {metric: method_difference(first, second, metric) for metric in RANKING_METRICS}
                pairs.append(MethodPair(first, second, gaps))
        return pairs


def _from_the_best(methods: Sequence[Method]) -> list[Method]:
    """The methods, best first by the product of the ranks of their mean prauc and mean spearman."""
    if not methods:
        return []
    by_name = {method.name: method for method in methods}
    means = {name: {metric: by_name[name].mean(metric) for metric in RANKING_METRICS} for name in by_name}
    return [by_name[name] for name in places(means)]


def _board(challenge: str, methods: Sequence[Method]) -> MethodBoard:
    """A board of the methods: the user's own, then the published, then the baselines, each best first."""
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
    """One challenge's board of methods.

    Besides the methods in `runs_by_method`, each other entry in `results`, each published entry and each
    baseline becomes a method of one run.
    """
    methods = []
    lone_results = dict(results)
    for name, runs in runs_by_method.items():
        methods.append(Method(name, {run: lone_results.pop(run) for run in runs}))
    methods += [Method(name, {name: result}) for name, result in lone_results.items()]
    methods += [Method(name, {name: result}, "published") for name, result in published.items()]
    methods += [Method(name, {name: result}, "baseline") for name, result in baselines.items()]
    return _board(challenge, methods)


def _mean_over_challenges(results: Sequence[Result]) -> Result:
    """One run's mean prauc and spearman over the challenges, given its result on each.

    If the run has bootstrap replicates on every challenge, those are averaged too, replicate by replicate.
    Each challenge seeds its own bootstrap, so the averaged replicates are independent.
    """
    metrics = {}
    replicates = {}
    for metric in RANKING_METRICS:
        metrics[metric] = float(np.mean([result.metrics[metric] for result in results]))
        if all(result.replicates for result in results):
            replicates[metric] = np.mean([result.replicates[metric] for result in results], axis=0).tolist()
    return Result(metrics, replicates=replicates)


def with_overall_board(boards: Sequence[MethodBoard]) -> list[MethodBoard]:
    """The challenges' boards, preceded by an overall board if there are several.

    On the overall board, a run's score is its mean over the challenges. A method that is missing from any
    challenge is left off that board.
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
