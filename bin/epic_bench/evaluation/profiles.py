"""The figures that papers on these networks report. They compare rates with reads, window by window."""

from collections.abc import Iterable, Mapping

import numpy as np

from epic_bench.array_types import Array
from epic_bench.errors import InputError
from epic_bench.evaluation.context import ScoringContext
from epic_bench.evaluation.scan import scan
from epic_bench.models.rates import log_rates
from epic_bench.scoring.accumulators import ScoresAt, Segment
from epic_bench.scoring.result import Profiles
from epic_bench.scoring.spans import ranges, within
from epic_bench.scoring.tally import correlation
from epic_bench.vectors.counts import Counts

SCALES = ("log", "linear", "log1p")
WINDOW_WIDTH = 1000
# A window with fewer reads, on both strands together, has too noisy a profile to be judged.
WINDOW_READS = 50

# Below any log rate, but finite, so that subtracting it from minus infinity gives no NaN.
_LOWEST_LOG_RATE = -np.finfo(float).max / 2
# A profile whose relative variance is below this is flat, but for rounding.
_FLAT = 1e-12


def _log_rates(scores: Array, scale: str) -> Array:
    """The natural logarithms of the rates that raw scores on this scale stand for."""
    if scale == "log":
        return scores
    if scale == "log1p":
        # Minus infinity stands for a base that a track leaves out, which has no rate.
        is_listed = scores != -np.inf
        return np.where(is_listed, log_rates(np.where(is_listed, scores, 0), scale), -np.inf)
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(scores.clip(0)))


class _WindowSums:
    """An accumulator for the papers' figures against one truth.

    A window's profiles are p, the share of its reads at each position, and q, the share of its rates. Where p
    is 0, the figures need q only through its sum and the sum of its squares. So the pass keeps the scores at
    the reads, and three sums for each window. Rates are summed as multiples of the window's highest so far,
    so that none overflows.
    """

    def __init__(self, context: ScoringContext, truth: Counts, scale: str) -> None:
        self._scale = scale
        sites = context.sites

        def window_at(coordinates: Array) -> Array:
            """Both strands of a base are in the same window."""
            return np.asarray(coordinates % sites.minus // WINDOW_WIDTH)

        is_ranked = context.truth.ranked.at(truth.offsets)
        is_positive = is_ranked & (truth.values > context.noise_threshold)
        self._noise = truth.offsets[is_ranked & ~is_positive]
        offsets = truth.offsets[is_positive]
        reads = truth.values[is_positive]

        windows = window_at(sites.coordinates(offsets))
        judged_windows = np.flatnonzero(np.bincount(windows, reads) >= WINDOW_READS)
        is_judged = np.isin(windows, judged_windows)
        self._scores_at_reads = ScoresAt(offsets[is_judged])
        self._reads = reads[is_judged]
        # From here on, a window's number is its place among the judged ones.
        self._window_of_read = judged_windows.searchsorted(windows[is_judged])

        plus_spans = np.column_stack([judged_windows, judged_windows + 1]) * WINDOW_WIDTH
        self._spans, span_starts = sites.find(np.concatenate([plus_spans, plus_spans + sites.minus]))
        self._window_of_span = judged_windows.searchsorted(window_at(span_starts))

        self._highest_log_rates = np.full(len(judged_windows), _LOWEST_LOG_RATE)
        self._positions = np.zeros(len(judged_windows))
        self._rate_sums = np.zeros(len(judged_windows))
        self._square_sums = np.zeros(len(judged_windows))

    def add(self, segment: Segment) -> None:
        """Takes in the next raw scores."""
        self._scores_at_reads.add(segment)
        rows, spans = within(self._spans, segment.start, segment.stop)
        sizes = spans[:, 1] - spans[:, 0]
        indices = ranges(spans[:, 0] - segment.start, sizes)
        windows = self._window_of_span[rows].repeat(sizes)
        is_scored = segment.without(self._noise)[indices]
        if is_scored.any():
            scores = segment.scores[indices[is_scored]].astype(float)
            self._add_to_sums(windows[is_scored], _log_rates(scores, self._scale))

    def _add_to_sums(self, windows: Array, logs: Array) -> None:
        """Adds each rate to its window's sums, which are first rescaled if the window has a new highest."""
        touched = slice(windows.min(), windows.max() + 1)
        highest_before = self._highest_log_rates[touched].copy()
        np.maximum.at(self._highest_log_rates, windows, logs)
        shrink = np.exp(highest_before - self._highest_log_rates[touched])
        self._rate_sums[touched] *= shrink
        self._square_sums[touched] *= shrink**2

        rates = np.exp(logs - self._highest_log_rates[windows])
        among_touched = windows - touched.start
        self._positions[touched] += np.bincount(among_touched)
        self._rate_sums[touched] += np.bincount(among_touched, rates)
        self._square_sums[touched] += np.bincount(among_touched, rates**2)

    def figures(self) -> Profiles:
        """The three figures over all judged windows, once the pass is over."""
        window_count = len(self._positions)
        if not window_count:
            return Profiles(0, None, None, None)
        windows = self._window_of_read
        read_sums = self._sum_by_window(self._reads)
        rate_sums = np.where(self._rate_sums > 0, self._rate_sums, 1)
        logs = _log_rates(self._scores_at_reads.scores, self._scale)
        p = self._reads / read_sums[windows]
        q = np.exp(logs - self._highest_log_rates[windows]) / rate_sums[windows]

        log_count_r = None
        if window_count > 1:
            log_count_r = float(correlation(np.log(read_sums), self._log_totals(rate_sums)))
        return Profiles(
            window_count,
            jsd=float(self._distances(p, q).mean()),
            profile_r=float(self._correlations(p, q, rate_sums).mean()),
            log_count_r=log_count_r,
        )

    def _sum_by_window(self, values_at_reads: Array) -> Array:
        return np.bincount(self._window_of_read, values_at_reads)

    def _distances(self, p: Array, q: Array) -> Array:
        """Each window's Jensen-Shannon distance in base 2, from the two profiles at its reads.

        A position with no reads adds just its q to twice the divergence, and those add up to 1 less the q at
        the reads.
        """
        from_reads = p * np.log2(2 * p / (p + q))
        from_rates = q * np.log2(np.where(q > 0, 2 * q / (p + q), 1))
        divergences = (1 + self._sum_by_window(from_reads + from_rates - q)) / 2
        return np.asarray(np.sqrt(divergences.clip(0, 1)))

    def _correlations(self, p: Array, q: Array, rate_sums: Array) -> Array:
        """Each window's Pearson's r between the two profiles, or 0 if either is flat."""
        mean_share = 1 / self._positions
        covariance = self._sum_by_window(p * q) - mean_share
        variance_p = self._sum_by_window(p * p) - mean_share
        variance_q = self._square_sums / rate_sums**2 - mean_share
        both_vary = np.minimum(variance_p, variance_q) > _FLAT / self._positions
        correlations = np.zeros(len(covariance))
        correlations[both_vary] = covariance[both_vary] / np.sqrt((variance_p * variance_q)[both_vary])
        return correlations.clip(-1, 1)

    def _log_totals(self, rate_sums: Array) -> Array:
        """The logarithm of each window's total rate. A window with no rate at all takes the lowest."""
        has_rates = self._rate_sums > 0
        log_totals = self._highest_log_rates + np.log(rate_sums)
        log_totals[~has_rates] = log_totals[has_rates].min() if has_rates.any() else 0
        return np.asarray(log_totals)


def _checked(scores: Array, scale: str) -> Array:
    """The scores as floats. Raises if they are said to be rates, but one is negative."""
    if scale == "linear":
        # Minus infinity stands for a base that a track leaves out.
        lowest = scores.min(initial=0, where=scores != -np.inf)
        if lowest < 0:
            raise InputError(f"The scale is linear, but {lowest:g} is no rate. Are the scores logarithms?")
    return scores if scores.dtype.kind == "f" else scores.astype(float)


def profiles(
    context: ScoringContext, truths: Mapping[str, Counts], scores: Iterable[Array], scale: str
) -> dict[str, Profiles]:
    """The papers' figures of raw scores against each of the truths, by its name, from one pass."""
    sums = {name: _WindowSums(context, truth, scale) for name, truth in truths.items()}
    checked_scores = (_checked(piece, scale) for piece in scores)
    scan(checked_scores, context.truth.ranked, list(sums.values()))
    return {name: window_sums.figures() for name, window_sums in sums.items()}
