"""EPIC's four metrics, from the positives' scores and counts, and from how many positions score below each.

Under 1% of the positions are positives. Their distinct scores are the only thresholds at which the
precision-recall and ROC curves turn, so the other positions need only be counted around those, never sorted.

A level is a score times 100,000, as an integer. A position is called if it scores at or above a threshold.
"""

import numpy as np

from epic_bench.array_types import Array
from epic_bench.scoring.finding import Finding
from epic_bench.scoring.levels import TOP_LEVEL


def dense_ranks(values: Array) -> Array:
    """Each value's dense rank: its index among the sorted distinct values. EPIC's `spearman` uses these."""
    _, places = np.unique(values, return_inverse=True)
    return places


def mean_ranks(values: Array) -> Array:
    """The textbook's ranks, from 1, in which ties share their mean rank."""
    _, places, ties = np.unique(values, return_inverse=True, return_counts=True)
    last_ranks = np.cumsum(ties)
    return np.asarray((last_ranks - (ties - 1) / 2)[places])


def call_weights(histogram: Array, positives: int) -> Array:
    """For each level, the share of its positions that are among an entry's top `positives` positions.

    `histogram` counts the positions at each level. The share is 1 above the cut and 0 below it. At the level
    of the cut, the tied positions share the remaining calls equally.
    """
    positions_above = histogram.sum() - np.cumsum(histogram)
    calls_left = positives - positions_above
    return np.asarray((calls_left / histogram.clip(min=1)).clip(0, 1))


def lowest_call(histogram: Array, positives: int) -> float:
    """The lowest score among an entry's top `positives` positions, or infinity if none of them counts.

    `histogram` counts the positions at each level. Positions with the entry's very lowest score never count.
    """
    called_levels = np.flatnonzero(histogram * call_weights(histogram, positives))
    lowest_level = np.argmax(histogram > 0)
    called_scores = called_levels[called_levels > lowest_level] / TOP_LEVEL
    return float(np.min(called_scores, initial=np.inf))


def varies(values: Array) -> bool:
    """Whether there are at least two different values."""
    return len(values) > 1 and bool(values.min() < values.max())


def centred_unit_vector(values: Array) -> Array:
    """The values shifted and scaled so that they add up to 0, and their squares to 1."""
    # Scaling by a power of two is exact, and keeps sums of huge or tiny floats in range.
    _, exponent = np.frexp(np.abs(values).max())
    centred = np.ldexp(values.astype(np.float64), -exponent)
    # Subtracting the first value before the mean keeps the precision of large values that differ little.
    centred -= centred[0]
    centred -= centred.mean()
    return np.asarray(centred / np.sqrt(np.sum(centred * centred)))


def correlation(x: Array, y: Array) -> float:
    """Pearson's correlation, or the integer 0 where it is undefined, as EPIC's scorer has it."""
    if not (varies(x) and varies(y)):
        return 0
    return float(np.clip(np.sum(centred_unit_vector(x) * centred_unit_vector(y)), -1, 1))


def curve_indices(running_count: Array, points: int) -> Array:
    """Up to `points` distinct indices into the ascending `running_count`, at which to sample a curve.

    The counts at those indices grow quadratically, so the indices are densest at the start, where a
    precision-recall curve changes most.
    """
    if not len(running_count):
        return running_count
    wanted_counts = running_count[-1] * np.linspace(0, 1, points) ** 2
    return np.unique(running_count.searchsorted(wanted_counts))


def counts_below(ascending: Array, thresholds: Array) -> Array:
    """Counts the `ascending` scores on the lower side of each threshold, in an array of two rows.

    Row 0 has the number of scores below each threshold, and row 1 the number at or below it.
    """
    # If the thresholds had a wider dtype, each search would first copy all the scores. So the thresholds take
    # the scores' dtype where that loses nothing. Otherwise the scores are converted once.
    with np.errstate(over="ignore"):
        narrow_thresholds = thresholds.astype(ascending.dtype, copy=False)
    if np.array_equal(narrow_thresholds, thresholds):
        thresholds = narrow_thresholds
    else:
        ascending = ascending.astype(np.float64, copy=False)

    below = ascending.searchsorted(thresholds)
    not_above = below.copy()
    if len(ascending):
        # Only a threshold that equals some score needs the second search.
        tied = np.flatnonzero(ascending.take(below, mode="clip") == thresholds)
        not_above[tied] = ascending.searchsorted(thresholds[tied], "right")
    return np.stack([below, not_above])


class Tally:
    """The counts from which EPIC's metrics follow, for one set of positions.

    It is made from the positives' `scores` and read `counts`. Then `add` must be given the score of every
    position, the positives included. The `thresholds` are the positives' distinct scores, ascending.
    """

    def __init__(self, scores: Array, counts: Array) -> None:
        self.scores = scores
        self.counts = counts
        self.thresholds, self._positives_at = np.unique(scores, return_counts=True)
        self.positions = 0
        self._below = np.zeros(len(self.thresholds), np.int64)
        self._not_above = np.zeros(len(self.thresholds), np.int64)

    def add(self, ascending: Array, times: Array | None = None) -> None:
        """Counts one position for each of the `ascending` scores, or `times[i]` positions for score i.

        A negative number in `times` removes positions that were added before.
        """
        places = counts_below(ascending, self.thresholds)
        if times is None:
            self.add_counted(len(ascending), places)
        else:
            positions_before = np.concatenate(([0], np.cumsum(times, dtype=np.int64)))
            self.add_counted(int(positions_before[-1]), positions_before[places])

    def add_counted(self, positions: int, around_thresholds: Array) -> None:
        """Adds this many `positions`, given `counts_below` of their scores and the `thresholds`."""
        below, not_above = around_thresholds
        self.positions += positions
        self._below += below
        self._not_above += not_above

    def remove(self, scores: Array) -> None:
        """Removes one position for each of these scores. The positions must have been added before."""
        self.add(np.sort(scores), np.full(len(scores), -1))

    @property
    def positives(self) -> int:
        return len(self.scores)

    @property
    def negatives(self) -> int:
        return self.positions - self.positives

    def hits(self) -> tuple[Array, Array]:
        """For each threshold, highest first: how many positives score at or above it, and how many positions.

        The two arrays are called `found` and `called` in this class.
        """
        found = np.cumsum(self._positives_at[::-1])
        called = self.positions - self._below[::-1]
        return found, called

    def prauc(self) -> float:
        """The average precision: the mean, over the positives, of the precision at each one's score."""
        found, called = self.hits()
        precision = found / called
        return float(np.sum(self._positives_at[::-1] * precision) / max(self.positives, 1))

    def precision_recall(self, points: int) -> tuple[Array, Array]:
        """The recall and the precision at up to `points` of the thresholds, highest threshold first."""
        found, called = self.hits()
        kept = curve_indices(found, points)
        recall = found[kept] / max(self.positives, 1)
        precision = found[kept] / called[kept]
        return recall, precision

    def roc(self, points: int) -> tuple[Array, Array]:
        """The ROC curve, as false positive rates and true positive rates from (0, 0) to (1, 1).

        Each of up to `points` thresholds gives two points: without and with the positions that tie with it.
        """
        found, called = self.hits()
        found_before = found - self._positives_at[::-1]
        called_before = self.positions - self._not_above[::-1]
        kept = curve_indices(found, points)
        true_positives = np.column_stack([found_before, found])[kept].ravel()
        false_positives = np.column_stack([called_before, called])[kept].ravel() - true_positives
        false_rates = false_positives / max(self.negatives, 1)
        true_rates = true_positives / max(self.positives, 1)
        return np.r_[0, false_rates, 1], np.r_[0, true_rates, 1]

    def rocauc(self) -> float | None:
        """The chance that a positive outscores a negative, with a tie counted as a half.

        None if there are no positives or no negatives.
        """
        if not self.positives or not self.negatives:
            return None
        positives_not_above = np.cumsum(self._positives_at)
        positives_below = positives_not_above - self._positives_at
        negatives_below = self._below - positives_below
        negatives_not_above = self._not_above - positives_not_above
        share_outscored = (negatives_below + negatives_not_above) / (2 * self.negatives)
        return float(np.sum(self._positives_at * share_outscored) / self.positives)

    def metrics(self) -> dict[str, float | None]:
        """The four metrics, in the order of EPIC's scorer. The correlations are of the positives alone."""
        return {
            "rocauc": self.rocauc(),
            "prauc": self.prauc(),
            "pearson": correlation(self.scores, self.counts),
            "spearman": correlation(dense_ranks(self.scores), dense_ranks(self.counts)),
        }

    def defined_metrics(self) -> dict[str, float]:
        """The same as `metrics`, but without `rocauc` if that is None."""
        return {metric: value for metric, value in self.metrics().items() if value is not None}

    def degeneracies(self) -> list[Finding]:
        """A finding for each reason why a metric is undefined, and so is 0 or None. Usually there is none."""
        if not self.positions and not self.positives:
            return [Finding("no_positions")]
        if not self.positives:
            return [Finding("no_positives")]
        causes = []
        if not self.negatives:
            causes.append(Finding("no_negatives"))
        if self.positives == 1:
            causes.append(Finding("one_positive"))
        elif not varies(self.scores):
            causes.append(Finding("constant_scores"))
        elif not varies(self.counts):
            causes.append(Finding("constant_counts"))
        return causes
