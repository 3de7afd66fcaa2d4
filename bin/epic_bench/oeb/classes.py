"""OEB's quartile classes, 1 being the best, and the Pareto frontier.

Points are rows with one column per metric. `minimised` says of each axis whether less is better.
"""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.float64]
Axes = bool | Sequence[bool]
_CLUSTERS = 4


def squares(points: Points, minimised: Axes = False) -> list[int]:
    is_bad = (points < np.median(points, axis=0)) != minimised
    return [1 + int(penalty) for penalty in is_bad @ 2 ** np.arange(points.shape[1])]


def diagonals(points: Points, minimised: Axes = False) -> list[int]:
    cuts = diagonal_cuts(points, minimised)
    return [4 - int(np.sum(score > cuts)) for score in _scores(points, minimised)]


def clusters(points: Points, minimised: Axes = False) -> list[int]:
    centres, labels = np.unique(points, axis=0, return_inverse=True)
    # Up to four distinct points are their own clusters, which saves the seconds that this import takes.
    if len(centres) > _CLUSTERS:
        from sklearn.cluster import KMeans

        fitted = KMeans(_CLUSTERS, n_init=50, random_state=0).fit(points)
        centres, labels = fitted.cluster_centers_, fitted.labels_
    best_first = np.argsort(-_scores(centres, minimised), kind="stable").tolist()
    return [1 + best_first.index(label) for label in labels.ravel()]


CLASSIFIERS: dict[str, Callable[[Points, Axes], list[int]]] = {
    "squares": squares,
    "diagonals": diagonals,
    "clusters": clusters,
}


def axis_scales(points: Points) -> Points:
    largest = points.max(axis=0)
    return np.where(largest == 0, 1.0, largest)


def diagonal_cuts(points: Points, minimised: Axes = False) -> Points:
    """The sums of scaled axes that part one diagonal class from the next."""
    return np.percentile(_scores(points, minimised), [25, 50, 75])


def pareto_frontier(points: Points) -> Points:
    """From the best x leftwards, each point whose y is as good as any before it. Both axes are maximised."""
    ordered = points[np.lexsort((-points[:, 1], -points[:, 0]))]
    frontier: Points = ordered[ordered[:, 1] >= np.maximum.accumulate(ordered[:, 1])]
    return frontier


def _scores(points: Points, minimised: Axes) -> Points:
    scaled = points / axis_scales(points)
    scores: Points = np.where(minimised, 1 - scaled, scaled).sum(axis=1)
    return scores
