"""OEB's quartile classes, 1 being the best, and the Pareto frontier. A point has a column for each metric."""

import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.float64]
_CLUSTERS = 4


def squares(points: Points) -> list[int]:
    is_bad = points < np.median(points, axis=0)
    return [1 + int(penalty) for penalty in is_bad @ 2 ** np.arange(points.shape[1])]


def diagonals(points: Points) -> list[int]:
    cuts = diagonal_cuts(points)
    return [4 - int(np.sum(score > cuts)) for score in _scores(points)]


def clusters(points: Points) -> list[int]:
    centres, labels = np.unique(points, axis=0, return_inverse=True)
    # Up to four distinct points are their own clusters, which saves the seconds that this import takes.
    if len(centres) > _CLUSTERS:
        from sklearn.cluster import KMeans

        fitted = KMeans(_CLUSTERS, n_init=50, random_state=0).fit(points)
        centres, labels = fitted.cluster_centers_, fitted.labels_
    best_first = np.argsort(-_scores(centres), kind="stable").tolist()
    return [1 + best_first.index(label) for label in labels.ravel()]


CLASSIFIERS = {"squares": squares, "diagonals": diagonals, "clusters": clusters}


def axis_scales(points: Points) -> Points:
    largest = points.max(axis=0)
    return np.where(largest == 0, 1.0, largest)


def diagonal_cuts(points: Points) -> Points:
    """The sums of scaled axes that part one diagonal class from the next."""
    return np.percentile(_scores(points), [25, 50, 75])


def pareto_frontier(points: Points) -> Points:
    """From the best x leftwards, each point whose y is as good as any before it."""
    ordered = points[np.lexsort((-points[:, 1], -points[:, 0]))]
    frontier: Points = ordered[ordered[:, 1] >= np.maximum.accumulate(ordered[:, 1])]
    return frontier


def _scores(points: Points) -> Points:
    scores: Points = (points / axis_scales(points)).sum(axis=1)
    return scores
