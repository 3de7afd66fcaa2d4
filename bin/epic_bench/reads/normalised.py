"""The factor by which whole counts were multiplied, from the rounded products alone."""

import math

import numpy as np

from epic_bench.array_types import Array

# HOMER writes two decimals, and deepTools six digits. The latter cannot tell the very largest counts apart.
MIN_DECIMALS, DIGITS_ERROR, COUNT_ERROR = 2, 6e-6, 1e-4
MIN_VALUES = 3
MIN_ROUNDED_FACTOR = 12  # Raw counts are often cut off at 10 or fewer, and a few might fit a smaller one.


def common_factor(values: Array) -> float:
    """`values` are distinct, positive and ascending. The smallest is taken for one read.

    Raises `ValueError` with the reason if no one count fits each value.
    """
    if len(values) < MIN_VALUES:
        raise ValueError("there are too few values to tell a factor")
    # Decimals that no value shows are zeros, or else they were rounded off.
    try:
        return _narrowed(values, MIN_DECIMALS)
    except ValueError:
        if values[0] < MIN_ROUNDED_FACTOR:
            raise
        return _narrowed(values, 0)


def _narrowed(values: Array, fewest_decimals: int) -> float:
    """Each value narrows the range of the factor."""
    decimals = (n for n in range(fewest_decimals, 12) if np.allclose(values, values.round(n), 1e-7, 0))
    errors = 0.5 * 10.0 ** -next(decimals, 99) + DIGITS_ERROR * values
    low, high = values[0] - errors[0], values[0] + errors[0]
    for value, error in zip(values, errors, strict=True):
        fewest, most = math.ceil((value - error) / high), math.floor((value + error) / low)
        if most < fewest:
            raise ValueError(f"{value:.9g} is no multiple of the smallest value, {values[0]:.9g}")
        if most - fewest > COUNT_ERROR * fewest:
            raise ValueError(f"with so few digits, {value:.9g} could be from {fewest} to {most} reads")
        low, high = max(low, (value - error) / most), min(high, (value + error) / fewest)
    return float(low + high) / 2
