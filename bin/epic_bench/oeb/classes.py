"""OpenEBench's three ways to sort participants into classes from 1, the best, to 4; and the Pareto frontier.

`points` have a row for each participant, and a column for each metric. Higher is better on all.
"""

import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.float64]

_CLASSES = 4
# As OEB's own server sets k-means up, so that the clusters are its clusters.
_KMEANS_STARTS = 50
_KMEANS_SEED = 0


def squares(points: Points) -> list[int]:
    """Each point's class: 1, plus 1 if it is below the median of x, plus 2 if it is below that of y."""
    is_below_median = points < np.median(points, axis=0)
    axis_penalties = 2 ** np.arange(points.shape[1])
    penalties = np.where(is_below_median, axis_penalties, 0).sum(axis=1)
    return [1 + int(penalty) for penalty in penalties]


def diagonals(points: Points) -> list[int]:
    """Each point's class by its sum of scaled axes: 4, less 1 for each quartile that the sum is above."""
    quartiles = diagonal_cuts(points)
    return [_CLASSES - int(np.count_nonzero(total > quartiles)) for total in _scaled_sums(points)]


def clusters(points: Points) -> list[int]:
    """Each point's class by k-means, with the clusters numbered by their centres' sums of scaled axes."""
    # Up to four distinct points are their own clusters, which saves the seconds that the import takes.
    centres, labels = np.unique(points, axis=0, return_inverse=True)
    if len(centres) > _CLASSES:
        from sklearn.cluster import KMeans

        fitted = KMeans(_CLASSES, n_init=_KMEANS_STARTS, random_state=_KMEANS_SEED).fit(points)
        centres = fitted.cluster_centers_
        labels = fitted.labels_
    best_first = np.argsort(-_scaled_sums(centres), kind="stable").tolist()
    return [1 + best_first.index(label) for label in labels.ravel()]


CLASSIFIERS = {"squares": squares, "diagonals": diagonals, "clusters": clusters}


def axis_scales(points: Points) -> Points:
    """What each axis is divided by before the axes are added: its largest value, or 1 if that is 0."""
    largest = points.max(axis=0)
    return np.where(largest == 0, 1.0, largest)


def diagonal_cuts(points: Points) -> Points:
    """The three sums of scaled axes that part one diagonal class from the next, which are the quartiles."""
    return np.percentile(_scaled_sums(points), [25, 50, 75])


def pareto_frontier(points: Points) -> Points:
    """From the best x leftwards, each point whose y is as good as that of any point before it."""
    x, y = points.T
    by_falling_x_then_y = np.lexsort((-y, -x))
    ordered = points[by_falling_x_then_y]
    ordered_y = y[by_falling_x_then_y]
    frontier: Points = ordered[ordered_y >= np.maximum.accumulate(ordered_y)]
    return frontier


def _scaled_sums(points: Points) -> Points:
    """Each point's sum over the axes, after each axis is divided by its largest value."""
    sums: Points = (points / axis_scales(points)).sum(axis=1)
    return sums
