"""The ranks under each view of an analysis. A view is the official rules with one of them changed."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from epic_bench.evaluation.analysis import Analysis
from epic_bench.leaderboard.board import OVERALL
from epic_bench.leaderboard.ranks import SKIPPED, Ranks, overall_rank, rank
from epic_bench.scoring.result import RANKING_METRICS

Places = dict[str, int]
"""Each entry's rank by its name, from the best down. Tied entries are in the order of their names."""


def places(metrics: Mapping[str, Mapping[str, float]]) -> Places:
    """Each entry's rank on one challenge, by the product of its ranks on the ranking metrics.

    `metrics` holds the scores by entry name and then by metric.
    """
    scores = np.array([[entry[metric] for entry in metrics.values()] for metric in RANKING_METRICS])
    ranks_by_metric = rank(-scores)
    products = ranks_by_metric.prod(axis=0, keepdims=True)
    (ranks,) = rank(products)
    return _from_the_best(metrics, ranks)


def overall_places(challenges: Sequence[Places]) -> Places:
    """Each entry's overall rank: more challenges entered come first, then the smaller product of ranks."""
    names, ranks_by_challenge = _as_table(challenges)
    # `overall_rank` takes a row for each bootstrap draw, and here there is only the observed one.
    (ranks,) = overall_rank([row[np.newaxis] for row in ranks_by_challenge])
    return _from_the_best(names, ranks)


def ranked_views(analyses: Mapping[str, Analysis]) -> dict[str, dict[str, Places]]:
    """The ranks by challenge and then by view, from each challenge's analysis. `overall` comes first."""
    by_challenge = {}
    for challenge, analysis in analyses.items():
        by_challenge[challenge] = {view: places(metrics) for view, metrics in analysis.views.items()}
    return {OVERALL: _overall_views(by_challenge)} | by_challenge


def _overall_views(by_challenge: Mapping[str, Mapping[str, Places]]) -> dict[str, Places]:
    """The overall ranks by view, from the ranks by challenge and view.

    With several challenges, the views `mean_rank` and `without_<challenge>` are added.
    """
    view_names = next(iter(by_challenge.values()))
    overall = {view: overall_places([views[view] for views in by_challenge.values()]) for view in view_names}
    official = {challenge: views["official"] for challenge, views in by_challenge.items()}
    if len(official) > 1:
        overall["mean_rank"] = _places_by_mean_rank(list(official.values()))
        for left_out in official:
            others = [ranks for challenge, ranks in official.items() if challenge != left_out]
            overall[f"without_{left_out}"] = overall_places(others)
    return overall


def _places_by_mean_rank(challenges: Sequence[Places]) -> Places:
    """Each entry's overall rank: more challenges entered come first, then the smaller mean rank."""
    names, ranks_by_challenge = _as_table(challenges)
    is_skipped = ranks_by_challenge == SKIPPED
    # Among entries that entered equally many, the sums are in the order of the means.
    sums = ranks_by_challenge.sum(axis=0, where=~is_skipped, keepdims=True)
    # One skipped challenge must outweigh any difference in the sums.
    more_than_any_sum = sums.max() + 1
    (ranks,) = rank(np.count_nonzero(is_skipped, axis=0) * more_than_any_sum + sums)
    return _from_the_best(names, ranks)


def _as_table(challenges: Sequence[Places]) -> tuple[list[str], Ranks]:
    """All entries' sorted names, and their ranks as an array of shape (challenges, entries).

    The array holds `SKIPPED` where an entry did not enter a challenge.
    """
    names = sorted({name for ranks in challenges for name in ranks})
    return names, np.array([[ranks.get(name, SKIPPED) for name in names] for ranks in challenges])


def _from_the_best(names: Iterable[str], ranks: Iterable[int]) -> Places:
    """Each name with its rank, in the order of the ranks and then of the names."""
    return {name: int(place) for place, name in sorted(zip(ranks, names, strict=True))}
