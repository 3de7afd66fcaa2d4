"""The ranks under each view of an analysis."""

from collections.abc import Iterable, Mapping

import numpy as np

from epic_bench.evaluation.analysis import Analysis
from epic_bench.leaderboard.board import OVERALL
from epic_bench.leaderboard.ranks import SKIPPED, overall_rank, rank
from epic_bench.scoring.result import RANKING_METRICS

Places = dict[str, int]


def places(metrics: Mapping[str, Mapping[str, float]]) -> Places:
    """By the official rule, from the best down. Ties are in the order of their names."""
    by_metric = rank(-np.array([[each[metric] for each in metrics.values()] for metric in RANKING_METRICS]))
    return _from_the_best(metrics, rank(by_metric.prod(axis=0, keepdims=True))[0])


def _from_the_best(names: Iterable[str], ranks: Iterable[int]) -> Places:
    return {name: int(place) for place, name in sorted(zip(ranks, names, strict=True))}


def overall_places(challenges: list[Places], *, by_mean: bool = False) -> Places:
    """As in the official rule, the number of challenges entered comes first."""
    names = sorted({name for each in challenges for name in each})
    ranks = np.array([[[each.get(name, SKIPPED) for name in names]] for each in challenges])
    if not by_mean:
        return _from_the_best(names, overall_rank(list(ranks))[0])
    sums = ranks.sum(axis=0)
    return _from_the_best(names, rank((ranks == SKIPPED).sum(axis=0) * (sums.max() + 1) + sums)[0])


def ranked_views(analyses: Mapping[str, Analysis]) -> dict[str, dict[str, Places]]:
    """By challenge, with `overall` first, and then by view."""
    found = {
        challenge: {view: places(metrics) for view, metrics in analysis.views.items()}
        for challenge, analysis in analyses.items()
    }
    overall = {
        view: overall_places([each[view] for each in found.values()]) for view in next(iter(found.values()))
    }
    if len(official := {challenge: views["official"] for challenge, views in found.items()}) > 1:
        overall["mean_rank"] = overall_places([*official.values()], by_mean=True)
        for left_out in official:
            overall[f"without_{left_out}"] = overall_places([official[c] for c in official if c != left_out])
    return {OVERALL: overall} | found
