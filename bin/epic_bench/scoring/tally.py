"""All four metrics follow from the positives' pairs and from counts of positions around their scores."""

import numpy as np

from epic_bench.array_types import Array
from epic_bench.scoring.finding import Finding
from epic_bench.scoring.levels import TOP_LEVEL


def dense_ranks(values: Array) -> Array:
    return np.unique(values, return_inverse=True)[1]


def mean_ranks(values: Array) -> Array:
    """The textbook's, in which ties share their mean rank."""
    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((np.cumsum(counts) - (counts - 1) / 2)[places])


def call_weights(histogram: Array, positives: int) -> Array:
    """By level. As many positions are called as there are positives, and ties at the cut share the rest."""
    above = histogram.sum() - np.cumsum(histogram)
    return np.asarray(((positives - above) / histogram.clip(1)).clip(0, 1))


def lowest_call(histogram: Array, positives: int) -> float:
    """The lowest score that is called at all, or infinity. An entry's lowest score is never a call."""
    levels = np.flatnonzero(histogram * call_weights(histogram, positives))
    return float(np.min(levels[levels > np.argmax(histogram > 0)] / TOP_LEVEL, initial=np.inf))


def varies(values: Array) -> bool:
    return len(values) > 1 and bool(values.min() < values.max())


def standardised(values: Array) -> Array:
    # Scaling by a power of two is exact, and keeps sums of huge or tiny floats in range.
    centred = np.ldexp(values.astype(np.float64), -np.frexp(np.abs(values).max())[1])
    centred -= centred[0]
    centred -= centred.mean()
    return np.asarray(centred / np.sqrt(np.sum(centred * centred)))


def correlation(x: Array, y: Array) -> float:
    """Pearson's, or the integer 0 where it is undefined, as EPIC's scorer has it."""
    if not (varies(x) and varies(y)):
        return 0
    return float(np.clip(np.sum(standardised(x) * standardised(y)), -1, 1))


def thinned(found: Array, points: int) -> Array:
    """Indices into a running count, closer together at its start, where curves move most."""
    if not len(found):
        return found
    return np.unique(found.searchsorted(found[-1] * np.linspace(0, 1, points) ** 2))


def around(ascending: Array, thresholds: Array) -> Array:
    """Two rows: how many of the sorted scores are below each threshold, and how many are not above it."""
    with np.errstate(over="ignore"):
        narrow = thresholds.astype(ascending.dtype, copy=False)
    # With thresholds of another type, each search would first copy all the scores.
    if np.array_equal(narrow, thresholds):
        thresholds = narrow
    else:
        ascending = ascending.astype(np.float64, copy=False)
    found = np.tile(ascending.searchsorted(thresholds), (2, 1))
    if len(ascending):
        tied = np.flatnonzero(ascending.take(found[0], mode="clip") == thresholds)
        found[1, tied] = ascending.searchsorted(thresholds[tied], "right")
    return found


class Tally:
    """Starts from the positives' scores and counts. Then `add` takes every position, the positives too."""

    def __init__(self, scores: Array, counts: Array) -> None:
        self.scores, self.counts = scores, counts
        self.thresholds, self.positives_at = np.unique(scores, return_counts=True)
        self.positions = 0
        self.below = np.zeros(len(self.thresholds), np.int64)
        self.up_to = np.zeros(len(self.thresholds), np.int64)

    def add(self, ascending: Array, times: Array | None = None) -> None:
        """Counts each of the sorted scores once, or as many `times`. A negative number takes it back."""
        found = around(ascending, self.thresholds)
        if times is None:
            self.add_counted(len(ascending), found)
        else:
            running = np.concatenate(([0], np.cumsum(times, dtype=np.int64)))
            self.add_counted(int(running[-1]), running[found])

    def add_counted(self, positions: int, found: Array) -> None:
        """`found` is what `around` gives for their scores and this tally's thresholds."""
        self.positions += positions
        self.below += found[0]
        self.up_to += found[1]

    def remove(self, scores: Array) -> None:
        self.add(np.sort(scores), np.full(len(scores), -1))

    @property
    def positives(self) -> int:
        return len(self.scores)

    @property
    def negatives(self) -> int:
        return self.positions - self.positives

    def hits(self) -> tuple[Array, Array]:
        """The positives, and all positions, that score at least each threshold, highest threshold first."""
        return np.cumsum(self.positives_at[::-1]), self.positions - self.below[::-1]

    def prauc(self) -> float:
        found, called = self.hits()
        return float(np.sum(self.positives_at[::-1] * (found / called)) / max(self.positives, 1))

    def precision_recall(self, points: int) -> tuple[Array, Array]:
        """Recall and precision, thinned to about as many points."""
        found, called = self.hits()
        kept = thinned(found, points)
        return found[kept] / max(self.positives, 1), (found / called)[kept]

    def roc(self, points: int) -> tuple[Array, Array]:
        """False and true positive rates, just before and after each threshold."""
        found, called = self.hits()
        kept = thinned(found, points)
        true = np.column_stack([found - self.positives_at[::-1], found])[kept].ravel()
        false = np.column_stack([self.positions - self.up_to[::-1], called])[kept].ravel() - true
        return np.r_[0, false / max(self.negatives, 1), 1], np.r_[0, true / max(self.positives, 1), 1]

    def rocauc(self) -> float | None:
        if not self.positives or not self.negatives:
            return None
        # Twice the negatives below each threshold, with ties counting one half.
        outranked = self.below + self.up_to - (2 * np.cumsum(self.positives_at) - self.positives_at)
        return float(np.sum(self.positives_at * (outranked / (2 * self.negatives))) / self.positives)

    def metrics(self) -> dict[str, float | None]:
        """In the order that EPIC's scorer prints them."""
        return {
            "rocauc": self.rocauc(),
            "prauc": self.prauc(),
            "pearson": correlation(self.scores, self.counts),
            "spearman": correlation(dense_ranks(self.scores), dense_ranks(self.counts)),
        }

    def defined_metrics(self) -> dict[str, float]:
        return {metric: value for metric, value in self.metrics().items() if value is not None}

    def degeneracies(self) -> list[Finding]:
        """Why a metric has its fallback value, if one has."""
        if not self.positives:
            return [Finding("no_positives" if self.positions else "no_positions")]
        causes = [] if self.negatives else [Finding("no_negatives")]
        if self.positives < 2:
            causes.append(Finding("one_positive"))
        elif not (varies(self.scores) and varies(self.counts)):
            causes.append(Finding("constant_counts" if varies(self.scores) else "constant_scores"))
        return causes
