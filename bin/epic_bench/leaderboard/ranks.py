"""The ranking rules, in whole numbers.

A *draw* is one set of scores to rank: the observed ones first, and then each bootstrap replicate's. Arrays
here have one row for each draw, and one column for each entry.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from epic_bench.scoring.intervals import PERCENTILES

Ranks = NDArray[np.int64]

SKIPPED = 0
"""Stands for the rank on a challenge that an entry did not enter."""


def rank(keys: NDArray[Any]) -> Ranks:
    """The ranks within each row, the smallest key first. Equal keys share their best place: 1, 1, 3."""
    # A key's first place in the sorted row is the number of smaller keys.
    ranks = [np.searchsorted(np.sort(row), row) + 1 for row in keys]
    return np.array(ranks, dtype=np.int64)


def rank_products(challenges: Sequence[Ranks]) -> NDArray[np.object_]:
    """Each entry's product of its ranks over the challenges that it entered, in every draw.

    `challenges` has an array of ranks for each challenge. Products order entries as the sum of log ranks
    does, but they are Python integers, so they cannot overflow and ties stay exact.
    """
    factors = np.where(np.equal(challenges, SKIPPED), 1, challenges)
    products: NDArray[np.object_] = factors.astype(object).prod(axis=0)
    return products


def overall_rank(challenges: Sequence[Ranks]) -> Ranks:
    """The ranks over all challenges: by the number that an entry skipped, and then by its product of ranks.

    `challenges` has an array of ranks for each challenge. No fixed penalty for skipping would do, since
    entering a challenge can reorder the rivals there.
    """
    products = rank_products(challenges)
    skipped_counts = np.equal(challenges, SKIPPED).sum(axis=0).astype(object)
    # One sort key for both rules: each skipped challenge outweighs any difference in the products.
    more_than_any_product = products.max() + 1
    return rank(skipped_counts * more_than_any_product + products)


def rank_range(draws: Ranks) -> tuple[int, int] | None:
    """The ends of the central 95% of an entry's ranks in the replicates, or None with no replicates.

    `draws` has the observed rank first, and then the rank in each replicate. The range is widened to hold the
    observed rank.
    """
    observed = draws[0]
    resampled = draws[1:]
    if len(resampled) == 0:
        return None
    low_percentile, high_percentile = PERCENTILES
    low = np.percentile(resampled, low_percentile, method="lower")
    high = np.percentile(resampled, high_percentile, method="higher")
    return int(min(low, observed)), int(max(high, observed))
