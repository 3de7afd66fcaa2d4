"""The figures that papers on these networks report. They compare rates with reads, window by window."""

from collections.abc import Iterable, Mapping

import numpy as np

from epic_bench.array_types import Array
from epic_bench.errors import InputError
from epic_bench.evaluation.context import ScoringContext
from epic_bench.evaluation.scan import scan
from epic_bench.scoring.accumulators import ScoresAt, Segment
from epic_bench.scoring.result import Profiles
from epic_bench.scoring.spans import ranges, within
from epic_bench.scoring.tally import correlation
from epic_bench.vectors.counts import Counts

WINDOW_WIDTH, WINDOW_READS = 1000, 50


class _WindowSums:
    """An accumulator. Each window's rates are summed as multiples of its highest, so that none overflows."""

    def __init__(self, context: ScoringContext, truth: Counts, scale: str) -> None:
        sites, is_ranked, self._scale = context.sites, context.truth.ranked.at(truth.offsets), scale
        is_positive = is_ranked & (truth.values > context.noise_threshold)
        self._noise = truth.offsets[is_ranked & ~is_positive]
        offsets, reads = truth.offsets[is_positive], truth.values[is_positive]
        numbers = sites.coordinates(offsets) % sites.minus // WINDOW_WIDTH
        counted = np.flatnonzero(np.bincount(numbers, reads) >= WINDOW_READS)
        is_counted = np.isin(numbers, counted)
        self._at_reads, self._reads = ScoresAt(offsets[is_counted]), reads[is_counted]
        self._read_windows = counted.searchsorted(numbers[is_counted])
        spans = np.column_stack([counted, counted + 1]) * WINDOW_WIDTH
        self._rows, coordinates = sites.find(np.concatenate([spans, spans + sites.minus]))
        self._row_windows = counted.searchsorted(coordinates % sites.minus // WINDOW_WIDTH)
        self._highest = np.full(len(counted), -np.finfo(float).max / 2)
        self._powers = np.zeros((3, len(counted)))  # The sums of the rates to the powers 0, 1 and 2.

    def _logs(self, scores: Array) -> Array:
        with np.errstate(divide="ignore"):
            return scores if self._scale == "log" else np.log(scores.clip(0))

    def add(self, segment: Segment) -> None:
        self._at_reads.add(segment)
        rows, spans = within(self._rows, segment.start, segment.stop)
        sizes, is_scored = spans[:, 1] - spans[:, 0], segment.without(self._noise)
        at, windows = ranges(spans[:, 0] - segment.start, sizes), self._row_windows[rows].repeat(sizes)
        if not (kept := is_scored[at]).any():
            return
        logs, windows = self._logs(segment.scores[at[kept]].astype(float)), windows[kept]
        here = slice(windows.min(), windows.max() + 1)
        before = self._highest[here].copy()
        np.maximum.at(self._highest, windows, logs)
        rates, shrink = np.exp(logs - self._highest[windows]), np.exp(before - self._highest[here])
        for power, sums in enumerate(self._powers):
            sums[here] = sums[here] * shrink**power + np.bincount(windows - here.start, rates**power)

    def figures(self) -> Profiles:
        """Bases with no reads enter only through the sums. A correlation with a constant counts as 0."""
        (size, total, squares), windows = self._powers, self._read_windows
        if not len(size):
            return Profiles(0, None, None, None)
        reads, has_rates = np.bincount(windows, self._reads), total > 0
        total = np.where(has_rates, total, 1)
        p = self._reads / reads[windows]
        q = np.exp(self._logs(self._at_reads.scores) - self._highest[windows]) / total[windows]
        terms = p * np.log2(2 * p / (p + q)) + q * np.log2(np.where(q > 0, 2 * q / (p + q), 1)) - q
        distances = np.sqrt(((1 + np.bincount(windows, terms)) / 2).clip(0, 1))

        covariance, spread_p = (np.bincount(windows, p * other) - 1 / size for other in (q, p))
        spread_q = squares / total**2 - 1 / size
        varies = np.minimum(spread_p, spread_q) > 1e-12 / size
        r = np.where(varies, covariance, 0) / np.sqrt(np.where(varies, spread_p * spread_q, 1))

        # A window with no rate at all has no logarithm, so it takes the lowest that there is.
        log_rates = self._highest + np.log(total)
        log_rates[~has_rates] = log_rates[has_rates].min() if has_rates.any() else 0
        count_r = float(correlation(np.log(reads), log_rates)) if len(size) > 1 else None
        return Profiles(len(size), float(distances.mean()), float(r.clip(-1, 1).mean()), count_r)


def _checked(values: Array, scale: str) -> Array:
    """Minus infinity stands for a base that a track leaves out."""
    if scale == "linear" and (lowest := values.min(initial=0, where=values != -np.inf)) < 0:
        raise InputError(f"The scale is linear, but {lowest:g} is no rate. Are the scores logarithms?")
    return values if values.dtype.kind == "f" else values.astype(float)


def profiles(
    context: ScoringContext, truths: Mapping[str, Counts], scores: Iterable[Array], scale: str
) -> dict[str, Profiles]:
    """Of raw scores on the `scale` log or linear, against each of the truths."""
    sums = {name: _WindowSums(context, truth, scale) for name, truth in truths.items()}
    scan((_checked(values, scale) for values in scores), context.truth.ranked, [*sums.values()])
    return {name: each.figures() for name, each in sums.items()}
