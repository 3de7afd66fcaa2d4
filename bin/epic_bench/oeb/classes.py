"""OpenEBench's three ways to sort participants into classes from 1, the best, to 4; and the Pareto frontier.

`points` have a row for each participant, and a column for each metric. Higher is better on all.
"""

import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.float64]

_CLASSES = 4
# The k-means settings of OpenEBench's own server, so that both find the same clusters.
_KMEANS_STARTS = 50
_KMEANS_SEED = 0


def squares(points: Points) -> list[int]:
    """Each point's class: 1, plus 1 if its x is below the median x, plus 2 if its y is below the median y."""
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
    # The clusters' labels from the best centre down, so that a label's position gives its class.
    best_first = np.argsort(-_scaled_sums(centres), kind="stable").tolist()
    return [1 + best_first.index(label) for label in labels.ravel()]


CLASSIFIERS = {"squares": squares, "diagonals": diagonals, "clusters": clusters}


def axis_scales(points: Points) -> Points:
    """Each axis's largest value, or 1 if that is 0. Axes are divided by these before they are added."""
    largest = points.max(axis=0)
    return np.where(largest == 0, 1.0, largest)


def diagonal_cuts(points: Points) -> Points:
    """The three quartiles of the points' sums of scaled axes, which separate the diagonal classes."""
    return np.percentile(_scaled_sums(points), [25, 50, 75])


def pareto_frontier(points: Points) -> Points:
    """The points sorted by falling x, keeping only those whose y is at least that of every earlier point."""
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
