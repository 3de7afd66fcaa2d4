"""A Bayesian bootstrap over genomic blocks.

Neighbouring positions rise and fall together, so the ranked genome is cut into 100 blocks. In each of 1,000
replicates, every block gets a random weight, and a metric is worked out as if each position counted by its
block's weight. No position drops out, so dense ranks stay fixed. The weights follow from the challenge's id
alone, so any two entries' replicates can be compared pair by pair, even years apart.

Throughout, `weights` has a row for each replicate and a column for each block.
"""

import hashlib
from collections.abc import Iterable

import numpy as np

from epic_bench.array_types import Array
from epic_bench.scoring.finding import Finding
from epic_bench.scoring.intervals import PERCENTILES, REPLICATES
from epic_bench.scoring.levels import TOP_LEVEL
from epic_bench.scoring.tally import dense_ranks, standardised, thinned, varies

BLOCKS = 100
GROUP_THRESHOLDS = 500
# With positives in fewer blocks, an entry's intervals get a warning, and a group gets no interval.
_FEW_BLOCKS = 30
_FEWEST_GROUP_BLOCKS = 10
_REPLICATES_AT_ONCE = 50
_DECIMALS = 10  # Matrix products differ in their last bits between machines.

# A block, levels in it, and how many positions have each, or None for one each.
BlockLevels = tuple[int, Array, Array | None]


def raw_draws(challenge_id: str) -> Array:
    """A random 64-bit number for each replicate and block, seeded by the challenge's id alone.

    They are the generator's raw output, the one stream that NumPy keeps the same across versions.
    """
    seed = int.from_bytes(hashlib.sha256(challenge_id.encode()).digest(), "little")
    return np.random.PCG64(seed).random_raw(REPLICATES * BLOCKS).reshape(REPLICATES, BLOCKS)


def exponential_weights(draws: Array) -> Array:
    """Turns random 64-bit numbers into exponential weights, none of which is 0 or infinite."""
    top_52_bits = draws >> np.uint64(12)
    uniform = (top_52_bits + 0.5) / 2**52
    return np.asarray(-np.log(uniform))


def few_blocks(positive_blocks: Array) -> list[Finding]:
    """A warning if the positives lie in too few blocks for the intervals to be trusted, and else nothing."""
    occupied = len(np.unique(positive_blocks))
    if 0 < occupied < _FEW_BLOCKS:
        return [Finding("few_blocks", {"occupied": occupied, "blocks": BLOCKS})]
    return []


def why_no_interval(positive_blocks: Array) -> Finding | None:
    """Why a group whose positives lie in these blocks gets no interval, or None if it gets one."""
    occupied = len(np.unique(positive_blocks))
    if occupied >= _FEWEST_GROUP_BLOCKS:
        return None
    numbers = {"occupied": occupied, "blocks": BLOCKS, "needed": _FEWEST_GROUP_BLOCKS}
    return Finding("small_group" if occupied else "empty_group", numbers)


def _weighted_praucs(weights: Array, found_at: Array, called: Array) -> Array:
    """The average precision under each row of weights.

    Both tables have a row for each block, and a column for each threshold, highest first. `found_at` counts
    the positives at the threshold, and `called` all positions that reach it.
    """
    praucs = []
    for start in range(0, len(weights), _REPLICATES_AT_ONCE):
        some_weights = weights[start : start + _REPLICATES_AT_ONCE]
        gained = some_weights @ found_at
        found = np.cumsum(gained, axis=1)
        all_positives = found[:, -1].copy()
        precision = np.divide(found, some_weights @ called, out=found)
        praucs.append(np.einsum("ij,ij->i", gained, precision) / all_positives)
    return np.concatenate(praucs)


def _reaching(histogram: Array, thresholds: Array) -> Array:
    """How many of a histogram's positions are at or above each of these descending levels."""
    between_thresholds = np.add.reduceat(histogram, thresholds[::-1])
    return np.asarray(between_thresholds[::-1].cumsum())


def prauc_replicates(weights: Array, histograms: Iterable[Array], levels: Array, blocks: Array) -> Array:
    """`prauc` in each replicate.

    Each block's histogram counts all its positions by level. `levels` and `blocks` are the positives'.
    """
    if not len(levels):
        return np.zeros(len(weights))
    negated_thresholds, threshold_of_positive = np.unique(-levels, return_inverse=True)
    thresholds = -negated_thresholds
    found_at = np.zeros((weights.shape[1], len(thresholds)))
    np.add.at(found_at, (blocks, threshold_of_positive), 1)
    called = np.array([_reaching(histogram, thresholds) for histogram in histograms], float)
    return _weighted_praucs(weights, found_at, called).round(_DECIMALS)


def group_interval(
    weights: Array, prauc: float, parts: Iterable[BlockLevels], levels: Array, blocks: Array
) -> list[float]:
    """The 95% interval of a group's `prauc`, as its low and its high end.

    The group's `parts` hold all its positions, and `levels` and `blocks` are its positives'. Each threshold
    costs a column in every replicate. So where there are many, neighbours are pooled, and the replicates are
    moved back by as much as pooling moves the score.
    """
    negated_thresholds, positives_at = np.unique(-levels, return_counts=True)
    thresholds = -negated_thresholds
    if len(thresholds) > GROUP_THRESHOLDS:
        thresholds = thresholds[thinned(np.cumsum(positives_at), GROUP_THRESHOLDS)]

    # A level's column is that of the highest threshold that it reaches. A last one is for reaching none.
    thresholds_reached = np.cumsum(np.bincount(thresholds, minlength=TOP_LEVEL + 1))
    column_of_level = len(thresholds) - thresholds_reached
    block_count = weights.shape[1]
    columns = len(thresholds) + 1
    found_at = np.zeros((block_count, columns))
    np.add.at(found_at, (blocks, column_of_level[levels]), 1)
    called_at = np.zeros((block_count, columns))
    for block, part_levels, times in parts:
        called_at[block] += np.bincount(column_of_level.take(part_levels), times, minlength=columns)

    even_then_random = np.vstack([np.ones(block_count), weights])
    praucs = _weighted_praucs(even_then_random, found_at[:, :-1], called_at[:, :-1].cumsum(axis=1))
    pooled_prauc = praucs[0]
    replicates = praucs[1:] + (prauc - pooled_prauc)
    ends = np.percentile(replicates, PERCENTILES)
    return [float(end) for end in ends.clip(0, 1).round(_DECIMALS)]


def _widening(count_ranks: Array, blocks: Array) -> float:
    """The factor by which `spearman`'s replicates are spread out, from the positives' standardised ranks.

    A few strong promoters hold most of the variance of the counts' ranks, so the blocks amount to only n. The
    bootstrap then understates the variance by (n - 1) / (n + 1), and Student's t asks for about as much
    again. The factor follows from the truth alone, so replicates stay paired.
    """
    share_of_variance = np.bincount(blocks, count_ranks**2)
    effective_blocks = max(1 / np.sum(share_of_variance**2), 2)
    return float((effective_blocks + 1) / (effective_blocks - 1))


def spearman_replicates(weights: Array, levels: Array, counts: Array, blocks: Array) -> Array:
    """`spearman` in each replicate, from the positives' `levels`, read `counts` and `blocks`."""
    if not (varies(levels) and varies(counts)):
        return np.zeros(len(weights))
    x = standardised(dense_ranks(levels))
    y = standardised(dense_ranks(counts))

    def weighted_sum(terms: Array | None) -> Array:
        """For each replicate, the sum over the positives of their terms, or of ones, times their weights."""
        return np.asarray(weights @ np.bincount(blocks, terms, minlength=weights.shape[1]))

    n = weighted_sum(None)
    sum_x = weighted_sum(x)
    sum_y = weighted_sum(y)
    covariance = n * weighted_sum(x * y) - sum_x * sum_y
    variance_x = n * weighted_sum(x * x) - sum_x * sum_x
    variance_y = n * weighted_sum(y * y) - sum_y * sum_y
    weighted = covariance / np.sqrt(variance_x * variance_y)

    observed = np.sum(x * y)
    widened = observed + _widening(y, blocks) * (weighted - observed)
    return np.asarray(widened).clip(-1, 1).round(_DECIMALS)
