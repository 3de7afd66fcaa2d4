"""The factor by which whole counts were multiplied, from the rounded products alone."""

import math

import numpy as np

from epic_bench.scoring.tally import Array

# HOMER writes two decimals, and deepTools six digits. The latter cannot tell the very largest counts apart.
MIN_DECIMALS, DIGITS_ERROR, COUNT_ERROR = 2, 6e-6, 1e-4
MIN_VALUES = 3


def common_factor(values: Array) -> float:
    """`values` are distinct, positive and ascending. The smallest is taken for one read.

    Each value narrows the range of the factor. Raises `ValueError` with the reason if no one count fits it.
    """
    if len(values) < MIN_VALUES:
        raise ValueError("there are too few values to tell a factor")
    decimals = (n for n in range(MIN_DECIMALS, 12) if np.allclose(values, values.round(n), 1e-7, 0))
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
