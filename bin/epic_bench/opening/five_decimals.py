"""Whether scores are a submission already, which means in 0..1 with five decimals, or else are *raw*.

A *level* is a submission's value times 100,000.
"""

import numpy as np

from epic_bench.array_types import Array
from epic_bench.scoring.levels import TOP_LEVEL
from epic_bench.vectors.chunk import nearest_levels


class RawScoresError(Exception):
    """The scores turned out to be raw: not all of them lie in 0..1 and have at most five decimals."""


def exact_levels(values: Array) -> Array:
    """The values as levels. Raises `RawScoresError` unless all lie in 0..1 and have five decimals.

    A value has five decimals if it is within half a unit in the last place of such a number, in its own
    dtype. float16 has too few digits for that test to mean anything, so it is always raw.
    """
    if values.dtype == np.float16 or values.min(initial=0) < 0 or values.max(initial=0) > 1:
        raise RawScoresError
    levels = nearest_levels(values)
    five_decimals = levels / TOP_LEVEL
    # Most values equal their five-decimal number once that is cast to their dtype. Only the others are
    # measured: beside a power of two, the cast may give the next float below, and the value still passes.
    differs = five_decimals.astype(values.dtype, copy=False) != values
    distances = np.abs(five_decimals[differs] - values[differs])
    if np.any(2 * distances > np.spacing(values[differs])):
        raise RawScoresError
    return levels
