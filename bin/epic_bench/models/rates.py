"""A network's values, on any scale, as natural logarithms of the reads that it expects."""

import numpy as np

from epic_bench.array_types import Array

# Rates are clipped to at least this, since the logarithm of 0 is not finite.
_LEAST_RATE = np.finfo(np.float32).tiny
# Values of log(1 + reads) are inverted exactly down to this floor, far below any rate that reads can show.
_LEAST_LOG1P = 1e-9


def log_rates(values: Array, scale: str) -> Array:
    """Returns the natural logarithms of the rates that `values` state on the scale log, linear or log1p."""
    if scale == "log1p":
        return _from_log1p(values)
    values = at_least_single_precision(values)
    if scale == "log":
        return values
    return np.asarray(np.log(values.clip(_LEAST_RATE)))


def _from_log1p(values: Array) -> Array:
    """Returns log(reads) for values of log(1 + reads), in double precision. It is strictly increasing.

    A network may predict 0 or less, which no number of reads gives. To clip those values would tie them
    all. So below a tiny floor, the logarithm goes on falling by as much as the value does.
    """
    values = values.astype(np.float64)
    floored = values.clip(_LEAST_LOG1P)
    # This is log(exp(x) - 1), in a form that cannot overflow.
    above_floor = floored + np.log(-np.expm1(-floored))
    shortfall = floored - values
    return np.asarray(above_floor - shortfall)


def at_least_single_precision(values: Array) -> Array:
    """Returns the values as floats of 32 bits or more, without a copy if they are that already."""
    return values.astype(np.promote_types(values.dtype, np.float32), copy=False)


def spread_total(profile: Array, total: Array, scale: str) -> Array:
    """Spreads each total over its profile, and returns log(reads) per value, in the shape of `profile`.

    `profile` is (tiles, strands, values). `total` is (tiles, 1) if a tile's strands share one total, or
    (tiles, 2) if each has its own. `scale` is the total's. For `linear` the profile holds weights, and
    otherwise logits.
    """
    sharing_axes = (1, 2) if total.shape[1] == 1 else 2
    profile = at_least_single_precision(profile)
    total = total[:, :, None]
    if scale == "linear":
        weights = profile.clip(0)
        shares = weights / weights.sum(sharing_axes, keepdims=True).clip(_LEAST_RATE)
        return log_rates(shares * total, "linear")
    if scale == "log1p":
        total = _from_log1p(total).astype(profile.dtype)
    logits = profile - profile.max(sharing_axes, keepdims=True)
    log_shares = logits - np.log(np.exp(logits).sum(sharing_axes, keepdims=True))
    return np.asarray(log_shares + total)
