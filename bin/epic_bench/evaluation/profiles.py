"""The metrics of papers on BPNet-like networks: jsd, profile_r and log_count_r.

They compare predicted rates (expected read counts) with observed reads in windows of `WINDOW_WIDTH` bases, on
both strands together. Only windows with at least `WINDOW_READS` reads are judged. A scale says whether a raw
score is the rate (linear), log(rate) or log(1 + rate). An offset is a position's index in a vector, and a
coordinate is its place on the contigs laid end to end, plus strand first.
"""

from collections.abc import Iterable, Mapping

import numpy as np

from epic_bench.array_types import Array
from epic_bench.errors import InputError
from epic_bench.evaluation.context import ScoringContext
from epic_bench.evaluation.scan import scan
from epic_bench.models.rates import log_rates
from epic_bench.scoring.accumulators import ScoresAt, Segment
from epic_bench.scoring.result import Profiles
from epic_bench.scoring.spans import overlapping, ranges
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
    """Converts raw scores on this scale to the natural logarithms of their rates."""
    if scale == "log":
        return scores
    if scale == "log1p":
        # Minus infinity stands for a base that a track leaves out, which has no rate.
        is_listed = scores != -np.inf
        return np.where(is_listed, log_rates(np.where(is_listed, scores, 0), scale), -np.inf)
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(scores.clip(0)))


class _WindowSums:
    """An accumulator for jsd, profile_r and log_count_r against one truth.

    A window has two profiles: p, each position's share of its reads, and q, each position's share of its
    rates. Where p is 0, the metrics need q only through its sum and the sum of its squares. So the pass keeps
    the scores at the positions with reads, and for each window the number of positions, the sum of rates and
    the sum of squared rates. Rates are divided by the window's highest so far, so that none overflows.
    """

    def __init__(self, context: ScoringContext, truth: Counts, scale: str) -> None:
        self._scale = scale
        sites = context.sites

        def window_at(coordinates: Array) -> Array:
            """The number of the window at each coordinate. Both strands of a base are in the same window."""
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
        # From here on, a window's number is its index in `judged_windows`.
        self._window_of_read = judged_windows.searchsorted(windows[is_judged])

        # The spans of offsets that the judged windows cover on both strands, and the window of each span.
        plus_spans = np.column_stack([judged_windows, judged_windows + 1]) * WINDOW_WIDTH
        self._spans, span_starts = sites.find(np.concatenate([plus_spans, plus_spans + sites.minus]))
        self._window_of_span = judged_windows.searchsorted(window_at(span_starts))

        self._highest_log_rates = np.full(len(judged_windows), _LOWEST_LOG_RATE)
        self._positions = np.zeros(len(judged_windows))
        self._rate_sums = np.zeros(len(judged_windows))
        self._square_sums = np.zeros(len(judged_windows))

    def add(self, segment: Segment) -> None:
        """Adds the next segment's raw scores to the sums of the judged windows that it overlaps."""
        self._scores_at_reads.add(segment)
        rows, spans = overlapping(self._spans, segment.start, segment.stop)
        sizes = spans[:, 1] - spans[:, 0]
        # For each position in a judged window: its index in the segment, and the window's number.
        indices = ranges(spans[:, 0] - segment.start, sizes)
        windows = self._window_of_span[rows].repeat(sizes)
        is_scored = segment.selected_except(self._noise)[indices]
        if is_scored.any():
            scores = segment.scores[indices[is_scored]].astype(float)
            self._add_to_sums(windows[is_scored], _log_rates(scores, self._scale))

    def _add_to_sums(self, windows: Array, logs: Array) -> None:
        """Adds each log rate in `logs` to the sums of its window, whose number is in `windows`.

        If a window's highest rate rises, its sums so far are first rescaled to the new highest.
        """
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
        """The three metrics over all judged windows. Call it after the pass.

        All are None if no window is judged, and `log_count_r` is None if only one is.
        """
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
        """Each window's Jensen-Shannon distance in base 2, from p and q at the positions with reads.

        A position with no reads adds exactly its q to twice the divergence. Together those positions add 1
        minus the sum of q at the positions with reads.
        """
        from_reads = p * np.log2(2 * p / (p + q))
        from_rates = q * np.log2(np.where(q > 0, 2 * q / (p + q), 1))
        divergences = (1 + self._sum_by_window(from_reads + from_rates - q)) / 2
        return np.asarray(np.sqrt(divergences.clip(0, 1)))

    def _correlations(self, p: Array, q: Array, rate_sums: Array) -> Array:
        """Each window's Pearson's r between the two profiles, or 0 if either is flat."""
        # p and q each sum to 1 over n positions, so n times their covariance is sum(p * q) - 1 / n.
        mean_share = 1 / self._positions
        covariance = self._sum_by_window(p * q) - mean_share
        variance_p = self._sum_by_window(p * p) - mean_share
        variance_q = self._square_sums / rate_sums**2 - mean_share
        both_vary = np.minimum(variance_p, variance_q) > _FLAT / self._positions
        correlations = np.zeros(len(covariance))
        correlations[both_vary] = covariance[both_vary] / np.sqrt((variance_p * variance_q)[both_vary])
        return correlations.clip(-1, 1)

    def _log_totals(self, rate_sums: Array) -> Array:
        """The logarithm of each window's total rate.

        A window whose total is 0 gets the lowest value of the other windows, or 0 if all totals are 0.
        """
        has_rates = self._rate_sums > 0
        log_totals = self._highest_log_rates + np.log(rate_sums)
        log_totals[~has_rates] = log_totals[has_rates].min() if has_rates.any() else 0
        return np.asarray(log_totals)


def _checked_floats(scores: Array, scale: str) -> Array:
    """The scores as floats. Raises if the scale is linear and a score is negative."""
    if scale == "linear":
        # Minus infinity stands for a base that a track leaves out.
        lowest = scores.min(initial=0, where=scores != -np.inf)
        if lowest < 0:
            raise InputError(f"The scale is linear, but {lowest:g} is no rate. Are the scores logarithms?")
    return scores if scores.dtype.kind == "f" else scores.astype(float)


def profiles(
    context: ScoringContext, truths: Mapping[str, Counts], scores: Iterable[Array], scale: str
) -> dict[str, Profiles]:
    """The jsd, profile_r and log_count_r of raw scores against each of the named truths, from one pass."""
    sums = {name: _WindowSums(context, truth, scale) for name, truth in truths.items()}
    checked_scores = (_checked_floats(piece, scale) for piece in scores)
    scan(checked_scores, context.truth.ranked, list(sums.values()))
    return {name: window_sums.figures() for name, window_sums in sums.items()}
