"""The one rule by which scores are a submission already, or raw."""

import numpy as np

from epic_bench.array_types import Array
from epic_bench.scoring.levels import TOP_LEVEL
from epic_bench.vectors.chunk import nearest_levels


class RawScoresError(Exception):
    """The scores turned out to be no submission."""


def exact_levels(values: Array) -> Array:
    """The levels, from 0 to 100,000, of values that lie in 0..1 and have five decimals. Any others raise.

    A value has five decimals if its type can come no nearer to such a number. Half precision has too few
    digits for that to mean anything, so it is always raw.
    """
    if values.dtype == np.float16 or values.min(initial=0) < 0 or values.max(initial=0) > 1:
        raise RawScoresError
    levels = nearest_levels(values)
    five_decimals = levels / TOP_LEVEL
    # Most values equal theirs. At a power of two, the five decimals may round to the next number below.
    differs = five_decimals.astype(values.dtype, copy=False) != values
    distances = np.abs(five_decimals[differs] - values[differs])
    if np.any(2 * distances > np.spacing(values[differs])):
        raise RawScoresError
    return levels
