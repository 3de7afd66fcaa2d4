"""The maps that keep the scores' proportions: division by the highest score, and mere rounding.

A *level* is a submission's value times 100,000. Each call of a `Read` yields all the scores in chunks.
"""

from dataclasses import dataclass

import numpy as np

from epic_bench.array_types import Array
from epic_bench.errors import InputError, option
from epic_bench.opening.chunks import Read
from epic_bench.scoring.levels import TOP_LEVEL
from epic_bench.vectors.chunk import nearest_levels


@dataclass(frozen=True)
class Scaling:
    """Maps a score x to the level nearest to (x - `floor`) / `divisor`.

    `lowest` and `highest` are the extremes of the fitted scores. A score outside them is clipped first.
    """

    lowest: float
    highest: float
    floor: float = 0
    divisor: float = 1

    def __call__(self, scores: Array) -> Array:
        """The level of each score."""
        # N bases, which are about to become 0, may lie outside the range.
        within_range = np.asarray(scores, np.float64).clip(self.lowest, self.highest)
        return nearest_levels((within_range - self.floor) / self.divisor)

    def lowest_scores(self, levels: Array) -> Array:
        """For each of `levels`, the lowest score that maps to at least that level, within the fitted range.

        A level above that of the `highest` score gives plus infinity.
        """
        lowest_that_round_up = (levels - 0.5) / TOP_LEVEL * self.divisor + self.floor
        is_reached = levels <= self(np.array(self.highest))
        return np.where(is_reached, lowest_that_round_up.clip(self.lowest, self.highest), np.inf)


def division(read: Read) -> Scaling:
    """The map that divides the scores by the highest. If any is negative, all are first shifted up to 0."""
    lowest, highest = _extremes(read)
    floor = min(lowest, 0)
    width = highest - floor
    if not np.isfinite(width):
        raise InputError(
            f"The scores run from {lowest} to {highest}, too far apart to subtract. Scale them down."
        )
    return Scaling(lowest, highest, floor, divisor=width or 1)


def rounding(read: Read) -> Scaling:
    """The map that only rounds the scores. Raises unless they lie in 0..1."""
    lowest, highest = _extremes(read)
    if lowest < 0 or highest > 1:
        raise InputError(
            f"The scores run from {lowest:g} to {highest:g}, but `{option('round_only')}` takes "
            "only values from 0 to 1. Leave it out, and they are mapped by their ranks."
        )
    return Scaling(lowest, highest)


def _extremes(read: Read) -> tuple[float, float]:
    """The lowest and the highest score."""
    by_chunk = np.array([(scores.min(), scores.max()) for scores in read() if len(scores)], np.float64)
    return float(by_chunk.min()), float(by_chunk.max())
