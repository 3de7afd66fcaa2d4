"""Finds the crop: how many bases at the ends of a network's output are spoiled by padding in its layers.

A *tile* (one input sequence) is compared with an overlapping tile further along the same sequence. At the
centre of the overlap, the two agree as well as this network ever does. A value towards the ends is *spoiled*
if it disagrees by much more, since it then depends on where the tile ends.
"""

import math
from typing import NamedTuple

import numpy as np

from epic_bench.array_types import Array
from epic_bench.models.layouts import BinLayout
from epic_bench.models.prober import FEWEST_BINS, ROUNDING, Prober, centre_of, power_of_two_up_to

# A bin is spoiled if its disagreement exceeds this multiple of the largest among the central bins.
_SPOILED_FACTOR = 3


class _Disagreement(NamedTuple):
    """The root mean square difference between two tiles' values, over the values' standard deviation."""

    by_bin: Array
    at_centre: float  # the worst of the central bins

    @property
    def is_exact(self) -> bool:
        """Whether the centre agrees but for rounding."""
        return _SPOILED_FACTOR * self.at_centre <= ROUNDING


def _compare(first: Array, moved: Array, centre_width: int) -> _Disagreement:
    """Returns the disagreement of two tiles' values for the same bases, each (sequences, strands, bins)."""
    # A softmax, say, shifts or scales all values of a tile alike. So the two tiles are first brought to the
    # same mean and standard deviation, as measured on their central bins.
    first = first - centre_of(first, centre_width).mean(axis=2, keepdims=True)
    moved = moved - centre_of(moved, centre_width).mean(axis=2, keepdims=True)
    first_spread = centre_of(first, centre_width).std(axis=2, keepdims=True)
    moved_spread = centre_of(moved, centre_width).std(axis=2, keepdims=True)
    spread = first.std()
    varies = moved_spread > ROUNDING * spread
    factors = np.divide(first_spread, moved_spread, out=np.ones_like(moved_spread), where=varies)

    squared_errors = np.square(first - moved * factors)
    by_bin = np.sqrt(squared_errors.mean(axis=(0, 1))) / (spread or 1)
    return _Disagreement(by_bin, float(centre_of(by_bin, centre_width).max()))


def _disagreement(prober: Prober, layout: BinLayout, step: int) -> _Disagreement:
    """Returns the disagreement between a tile and the tile that lies `step` bins further on.

    If all values are positive and the centres do not agree exactly, the logarithms are compared.
    """
    first, moved = prober.shared_values(layout, step)
    centre_width = max(layout.bins // 16, 4)
    found = _compare(first, moved, centre_width)
    if found.is_exact or min(first.min(), moved.min()) <= 0:
        return found
    # These may be rates, among which a few peaks would hold all the error.
    return _compare(np.log(first), np.log(moved), centre_width)


def _disagreement_at_best_step(prober: Prober, layout: BinLayout) -> _Disagreement:
    """Returns the disagreement after the step that best suits the network's pooling.

    The first step is a power of two, up to an eighth of the output. Unless that agrees exactly, the steps
    from a tenth to a quarter of the output that divide it evenly are tried, and such a step is preferred if
    it halves the centre's disagreement.
    """
    best = _disagreement(prober, layout, power_of_two_up_to(layout.bins // 8))
    # A network that pools by 5, say, agrees with itself only after a step of whole windows.
    steps = [layout.bins // parts for parts in range(10, 3, -1) if layout.bins % parts == 0]
    for step in steps:
        if best.is_exact:
            break
        found = _disagreement(prober, layout, step)
        if found.at_centre < best.at_centre / 2:
            best = found
    return best


def _spoiled_from_start(is_spoiled: Array, longest_gap: int) -> int:
    """Returns the number of bins from the start through the last spoiled bin of the first half.

    It stops early where the next spoiled bin is more than `longest_gap` bins further on. With the spoiled
    bins 0, 1 and 9 and a `longest_gap` of 4, it returns 2.
    """
    first_half = is_spoiled[: len(is_spoiled) // 2]
    # The candidate results: 0, and the end of each spoiled bin. The last is followed by an endless gap.
    reaches = np.concatenate([[0], np.flatnonzero(first_half) + 1])
    is_before_gap = np.diff(reaches, append=np.inf) > longest_gap
    return int(reaches[is_before_gap][0])


def find_crop(prober: Prober, layout: BinLayout) -> int:
    """Returns the number of bases at either end of the output whose values depend on where the tile ends."""
    if layout.bins < FEWEST_BINS:
        return 0
    found = _disagreement_at_best_step(prober, layout)
    shared_bins = len(found.by_bin)
    limit = max(_SPOILED_FACTOR * found.at_centre, ROUNDING)
    is_spoiled = found.by_bin > limit
    # If even the centre does not agree exactly, a lone error far from the edge is noise, not padding.
    longest_gap = shared_bins if found.is_exact else max(shared_bins // 16, 2)
    spoiled_bins = max(
        _spoiled_from_start(is_spoiled, longest_gap),
        _spoiled_from_start(np.flip(is_spoiled), longest_gap),
    )
    if not spoiled_bins:
        return 0

    # The shortest step after which the centre agrees is the network's pooling window. The crop is rounded up
    # to whole windows, so that pooling groups the same bases in every tile.
    step = layout.bins - shared_bins
    divisors = (each for each in range(1, step + 1) if step % each == 0)
    window = next(each for each in divisors if _disagreement(prober, layout, each).at_centre <= limit)
    whole_windows = window * math.ceil(spoiled_bins / window)
    leaves_some = 2 * whole_windows < layout.bins
    return layout.bin_size * (whole_windows if leaves_some else spoiled_bins)
