"""How many bases at the ends of a network's output are spoiled, because it pads inside.

A tile is compared with one that lies further on. At the centre of the bases that they share, the two agree
as well as this network ever does. Values towards the ends that disagree by much more depend on where the
tile ends, and are cropped.
"""

import math
from typing import NamedTuple

import numpy as np

from epic_bench.array_types import Array
from epic_bench.models.layouts import BinLayout
from epic_bench.models.prober import FEWEST_BINS, ROUNDING, Prober, centre_of, power_of_two_up_to

# A value is spoiled if it disagrees so many times as much as the worst at the centre.
_SPOILED_FACTOR = 3


class _Disagreement(NamedTuple):
    """How far two tiles disagree, as a share of the values' spread."""

    by_bin: Array
    at_centre: float  # the worst of the central bins

    @property
    def is_exact(self) -> bool:
        """Whether the centre agrees but for rounding."""
        return _SPOILED_FACTOR * self.at_centre <= ROUNDING


def _compare(first: Array, moved: Array, centre_width: int) -> _Disagreement:
    """Compares two tiles' values of the same bases, each (sequences, strands, bins)."""
    # A tile's values may share a term or a factor, as those of a softmax do. The centre shows both.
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
    """Compares a tile with one that lies `step` bins further on."""
    first, moved = prober.shared_values(layout, step)
    centre_width = max(layout.bins // 16, 4)
    found = _compare(first, moved, centre_width)
    if found.is_exact or min(first.min(), moved.min()) <= 0:
        return found
    # These may be rates, among which a few peaks would hold all the error.
    return _compare(np.log(first), np.log(moved), centre_width)


def _least_disagreement(prober: Prober, layout: BinLayout) -> _Disagreement:
    """Compares tiles after the step that suits the network, of about an eighth of the output."""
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
    """Returns how far spoiled bins reach from the start, up to the middle or to a longer gap between them."""
    first_half = is_spoiled[: len(is_spoiled) // 2]
    reaches = np.concatenate([[0], np.flatnonzero(first_half) + 1])
    is_before_gap = np.diff(reaches, append=np.inf) > longest_gap
    return int(reaches[is_before_gap][0])


def find_crop(prober: Prober, layout: BinLayout) -> int:
    """Returns the number of bases at either end of the output whose values depend on where the tile ends."""
    if layout.bins < FEWEST_BINS:
        return 0
    found = _least_disagreement(prober, layout)
    shared_bins = len(found.by_bin)
    limit = max(_SPOILED_FACTOR * found.at_centre, ROUNDING)
    is_spoiled = found.by_bin > limit
    # Where the centre does not agree exactly, a lone error far from the edge is only more of that.
    longest_gap = shared_bins if found.is_exact else max(shared_bins // 16, 2)
    spoiled_bins = max(
        _spoiled_from_start(is_spoiled, longest_gap),
        _spoiled_from_start(np.flip(is_spoiled), longest_gap),
    )
    if not spoiled_bins:
        return 0

    # The shortest step after which the centre agrees is the network's pooling window. With whole windows
    # cropped, they lie on the same bases in every tile.
    step = layout.bins - shared_bins
    divisors = (each for each in range(1, step + 1) if step % each == 0)
    window = next(each for each in divisors if _disagreement(prober, layout, each).at_centre <= limit)
    whole_windows = window * math.ceil(spoiled_bins / window)
    leaves_some = 2 * whole_windows < layout.bins
    return layout.bin_size * (whole_windows if leaves_some else spoiled_bins)
