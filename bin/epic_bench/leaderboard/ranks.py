"""The ranking rules, in whole numbers. Arrays have one row per draw and one column per entry."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from epic_bench.scoring.intervals import PERCENTILES

Ranks = NDArray[np.int64]
SKIPPED = 0


def rank(keys: NDArray[Any]) -> Ranks:
    """The smallest key of each row comes first. Equal keys share the best of their places: 1, 1, 3."""
    ranks = [np.searchsorted(np.sort(row), row) + 1 for row in keys]
    return np.array(ranks, dtype=np.int64)


def rank_products(challenges: Sequence[Ranks]) -> NDArray[np.object_]:
    """They order entries as the sum of log ranks does, but as Python integers they keep ties exact."""
    products: NDArray[np.object_] = np.maximum(challenges, 1).astype(object).prod(axis=0)
    return products


def overall_rank(challenges: Sequence[Ranks]) -> Ranks:
    """By the number of challenges `SKIPPED`, then by the product of the other ranks.

    No finite penalty would do: entering a challenge can reorder one's rivals there.
    """
    products = rank_products(challenges)
    skipped = np.equal(challenges, SKIPPED).sum(axis=0).astype(object)
    return rank(skipped * (products.max() + 1) + products)


def rank_range(draws: Ranks) -> tuple[int, int] | None:
    """The central 95% of one entry's ranks, widened to hold the first, which is the observed one."""
    if len(draws) == 1:
        return None
    low = np.percentile(draws[1:], PERCENTILES[0], method="lower")
    high = np.percentile(draws[1:], PERCENTILES[1], method="higher")
    return int(min(low, draws[0])), int(max(high, draws[0]))
