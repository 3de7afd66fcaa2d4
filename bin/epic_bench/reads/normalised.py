"""The factor by which whole counts were multiplied, from the rounded products alone.

The smallest value is taken for one read, which fixes the factor to within that value's rounding. Each larger
value must then be a whole number of reads, and narrows the factor's range further. If a value fits no number
of reads, or several, the raw counts cannot be recovered.

HOMER writes a track as a running sum in single precision. Its values are therefore off by a *drift* that
grows with the track's largest value, whatever their own size. Between sites it may list a *residue*: a tiny
value in place of 0.
"""

import math
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from epic_bench.array_types import Array

MIN_VALUES = 3

# HOMER and deepTools 4 write two decimals.
USUAL_DECIMALS = 2
MAX_DECIMALS = 11
# Earlier deepTools writes six digits, so a value may be off by this share of itself.
DIGITS_ERROR = 6e-6
# Six digits cannot tell the very largest counts apart, so a count may be uncertain by this share of itself.
COUNT_ERROR = 1e-4
# bigWig holds single precision, which moves a decimal by up to this share.
SINGLE_PRECISION = 1e-7
# Values that were rounded to whole numbers are tried only if the smallest is at least this. Raw counts are
# often filtered at a minimum of up to 10 reads, and a few such counts might fit a factor by chance.
MIN_ROUNDED_FACTOR = 12

# The drifts that are tried, in units of float32's spacing (ULP) at the largest value.
DRIFT_STEPS = (1, 2, 4, 8, 16, 32)
# The value of one read must exceed this many times the drift, so that it cannot be taken for a residue.
MIN_READ_TO_DRIFT = 4


class NoFactorError(ValueError):
    """No factor turns the values into whole reads. The message is the reason."""


class Normalisation(NamedTuple):
    """How counts were scaled: a value is its read count times `factor`, give or take `drift`.

    So a value of at most `drift` means no reads.
    """

    factor: float
    drift: float = 0


def _drifts(values: Array) -> list[float]:
    """The drifts to try for these ascending values, smallest first."""
    step = float(np.spacing(np.float32(min(values[-1], np.finfo(np.float32).max / 2))))
    return [steps * step for steps in DRIFT_STEPS]


def largest_drift(values: Array) -> float:
    """The largest drift that is allowed for in a track with these ascending values."""
    return _drifts(values)[-1]


def _rounding_error(values: Array, fewest_decimals: int) -> float:
    """The most that rounding may have changed the values: half a unit of their last decimal place.

    The values are taken to have at least `fewest_decimals` decimals. Returns 0 if they have more than
    `MAX_DECIMALS`.
    """
    for decimals in range(fewest_decimals, MAX_DECIMALS + 1):
        if np.allclose(values, values.round(decimals), rtol=SINGLE_PRECISION, atol=0):
            return 0.5 * 10.0**-decimals
    return 0


def _factor(values: Array, error: float) -> float:
    """The factor of which all the ascending values are whole multiples, with the smallest as one read.

    Each value may be off by `error`, plus `DIGITS_ERROR` of itself. Returns the middle of the range of
    factors that fit. Raises `NoFactorError` if the values are too few, or if a value's read count is
    impossible or ambiguous.
    """
    if len(values) < MIN_VALUES:
        raise NoFactorError("there are too few values to tell a factor")
    lowest_products = (values * (1 - DIGITS_ERROR) - error).tolist()
    highest_products = (values * (1 + DIGITS_ERROR) + error).tolist()
    lowest_factor = lowest_products[0]
    highest_factor = highest_products[0]
    for value, lowest, highest in zip(values.tolist(), lowest_products, highest_products, strict=True):
        fewest_reads = math.ceil(lowest / highest_factor)
        most_reads = math.floor(highest / lowest_factor)
        if most_reads < fewest_reads:
            raise NoFactorError(f"{value:.9g} is no multiple of the smallest value, {values[0]:.9g}")
        if most_reads - fewest_reads > COUNT_ERROR * fewest_reads:
            raise NoFactorError(
                f"with so few digits, {value:.9g} could be from {fewest_reads} to {most_reads} reads"
            )
        lowest_factor = max(lowest_factor, lowest / most_reads)
        highest_factor = min(highest_factor, highest / fewest_reads)
    return float(lowest_factor + highest_factor) / 2


def _looser_errors(values: Array) -> Iterator[tuple[float, float]]:
    """Yields the (rounding error, drift) pairs to try when no factor fits with the usual rounding."""
    # Large values may have been rounded to fewer than `USUAL_DECIMALS` decimals, even to whole numbers.
    if values[0] >= MIN_ROUNDED_FACTOR:
        yield _rounding_error(values, fewest_decimals=0), 0
    # Whole values that fit no factor are raw counts, which have no drift.
    if np.any(values % 1):
        rounding_error = _rounding_error(values, USUAL_DECIMALS)
        for drift in _drifts(values):
            yield rounding_error, drift


def find_normalisation(values: Array) -> Normalisation:
    """The factor and drift that turn a strand's distinct, positive, ascending values into read counts.

    The usual rounding is tried first, and then coarser rounding and growing drifts. If none fits, the
    `NoFactorError` of the first attempt is raised.
    """
    try:
        return Normalisation(_factor(values, _rounding_error(values, USUAL_DECIMALS)))
    except NoFactorError:
        for rounding_error, drift in _looser_errors(values):
            largest_residue = drift + rounding_error if drift else 0
            with_reads = values[values > largest_residue]
            if len(with_reads) and with_reads[0] > MIN_READ_TO_DRIFT * largest_residue:
                with suppress(NoFactorError):
                    return Normalisation(_factor(with_reads, rounding_error + drift), largest_residue)
        raise
