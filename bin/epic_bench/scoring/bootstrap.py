"""A Bayesian bootstrap over genomic blocks.

Neighbouring positions rise and fall together, so the ranked genome is cut into 100 blocks. In each of 1,000
replicates, every block gets a random weight, and a metric is worked out as if each position counted by its
block's weight. No position drops out, so dense ranks stay fixed. The weights follow from the challenge's id
alone, so any two entries' replicates can be compared pair by pair, even years apart.

Throughout, a replicate is a bootstrap replicate, and `weights` has a row for each replicate and a column for
each block. A level is a score times 100,000, as an integer. `prauc` is the average precision.
"""

import hashlib
from collections.abc import Iterable

import numpy as np

from epic_bench.array_types import Array
from epic_bench.scoring.finding import Finding
from epic_bench.scoring.intervals import PERCENTILES, REPLICATES
from epic_bench.scoring.levels import TOP_LEVEL
from epic_bench.scoring.tally import centred_unit_vector, curve_indices, dense_ranks, varies

BLOCKS = 100
# The most precision-recall thresholds that the interval of a group, such as a class of regions, is worked out
# from.
GROUP_THRESHOLDS = 500
# If the positives lie in fewer blocks than this, an entry's intervals get a warning.
_FEW_BLOCKS = 30
# If a group's positives lie in fewer blocks than this, the group gets no interval.
_FEWEST_GROUP_BLOCKS = 10
_REPLICATES_AT_ONCE = 50
_DECIMALS = 10  # Matrix products differ in their last bits between machines.

# A block's number, levels that occur in the block, and how many positions have each of those levels. None
# means one position each.
BlockLevels = tuple[int, Array, Array | None]


def raw_draws(challenge_id: str) -> Array:
    """A random 64-bit number for each replicate and block, seeded by the challenge's id alone.

    The numbers are the bit generator's raw output, the one stream that NumPy keeps the same across versions.
    """
    seed = int.from_bytes(hashlib.sha256(challenge_id.encode()).digest(), "little")
    return np.random.PCG64(seed).random_raw(REPLICATES * BLOCKS).reshape(REPLICATES, BLOCKS)


def exponential_weights(draws: Array) -> Array:
    """Turns random 64-bit numbers into exponential weights, none of which is 0 or infinite."""
    top_52_bits = draws >> np.uint64(12)
    uniform = (top_52_bits + 0.5) / 2**52
    return np.asarray(-np.log(uniform))


def few_blocks(positive_blocks: Array) -> list[Finding]:
    """A list with one warning if the positives lie in too few blocks for the intervals to be trusted.

    `positive_blocks` has the block of each positive. The list is empty if there are enough blocks, or no
    positives at all.
    """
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
    """The average precision under each row of `weights`.

    `found_at` and `called` have a row for each block, and a column for each threshold, highest first.
    `found_at` counts the positives that first pass at the threshold. `called` counts all positions that score
    at or above it.
    """
    praucs = []
    for start in range(0, len(weights), _REPLICATES_AT_ONCE):
        some_weights = weights[start : start + _REPLICATES_AT_ONCE]
        gained = some_weights @ found_at
        found = np.cumsum(gained, axis=1)
        all_positives = found[:, -1].copy()
        precision = np.divide(found, some_weights @ called, out=found)
        # Row by row, the mean of the precisions, each weighted by the positives gained at its threshold.
        praucs.append(np.einsum("ij,ij->i", gained, precision) / all_positives)
    return np.concatenate(praucs)


def _positions_at_or_above(histogram: Array, thresholds: Array) -> Array:
    """How many of the histogram's positions are at or above each of the descending `thresholds`."""
    # Sum from each threshold up to the next higher one, and then accumulate from the top down.
    between_thresholds = np.add.reduceat(histogram, thresholds[::-1])
    return np.asarray(between_thresholds[::-1].cumsum())


def prauc_replicates(weights: Array, histograms: Iterable[Array], levels: Array, blocks: Array) -> Array:
    """`prauc` in each replicate, or zeros if there are no positives.

    `histograms` has one histogram for each block, which counts all the block's positions by level. `levels`
    and `blocks` have the level and the block of each positive.
    """
    if not len(levels):
        return np.zeros(len(weights))
    negated_thresholds, threshold_of_positive = np.unique(-levels, return_inverse=True)
    thresholds = -negated_thresholds
    found_at = np.zeros((weights.shape[1], len(thresholds)))
    np.add.at(found_at, (blocks, threshold_of_positive), 1)
    called = np.array([_positions_at_or_above(histogram, thresholds) for histogram in histograms], float)
    return _weighted_praucs(weights, found_at, called).round(_DECIMALS)


def group_interval(
    weights: Array, prauc: float, parts: Iterable[BlockLevels], levels: Array, blocks: Array
) -> list[float]:
    """The 95% interval around a group's observed `prauc`, as its low and its high end.

    `parts` together hold the levels of all the group's positions, block by block. `levels` and `blocks` have
    the level and the block of each of the group's positives.

    Each distinct level of a positive is a threshold, and costs a column in every replicate. So at most
    `GROUP_THRESHOLDS` are kept, and the others are pooled with the next lower one. Pooling changes the score
    a little, so the replicates are shifted by the exact `prauc` minus the pooled one.
    """
    negated_thresholds, positives_at = np.unique(-levels, return_counts=True)
    thresholds = -negated_thresholds
    if len(thresholds) > GROUP_THRESHOLDS:
        thresholds = thresholds[curve_indices(np.cumsum(positives_at), GROUP_THRESHOLDS)]

    # A level's column is that of the highest threshold at or below it. One more column, the last, is for the
    # levels below every threshold.
    thresholds_reached = np.cumsum(np.bincount(thresholds, minlength=TOP_LEVEL + 1))
    column_of_level = len(thresholds) - thresholds_reached
    block_count = weights.shape[1]
    columns = len(thresholds) + 1
    found_at = np.zeros((block_count, columns))
    np.add.at(found_at, (blocks, column_of_level[levels]), 1)
    called_at = np.zeros((block_count, columns))
    for block, part_levels, times in parts:
        called_at[block] += np.bincount(column_of_level.take(part_levels), times, minlength=columns)

    # The first row weights all blocks alike, and so gives the observed score with pooled thresholds.
    even_then_random = np.vstack([np.ones(block_count), weights])
    praucs = _weighted_praucs(even_then_random, found_at[:, :-1], called_at[:, :-1].cumsum(axis=1))
    pooled_prauc = praucs[0]
    replicates = praucs[1:] + (prauc - pooled_prauc)
    ends = np.percentile(replicates, PERCENTILES)
    return [float(end) for end in ends.clip(0, 1).round(_DECIMALS)]


def _spread_factor(count_ranks: Array, blocks: Array) -> float:
    """The factor by which the distance of each `spearman` replicate from the observed value is multiplied.

    `count_ranks` has the rank of each positive's read count, centred and scaled so that the squares add up
    to 1. `blocks` has each positive's block. A few strong promoters hold most of the variance of those ranks,
    so the effective number of blocks, n, is small. The bootstrap then understates the variance, and an
    interval on so few blocks needs Student's t. Each of the two widens the spread by about
    sqrt((n + 1) / (n - 1)), so the factor is (n + 1) / (n - 1). It depends on the truth alone, so two
    entries' replicates stay paired.
    """
    share_of_variance = np.bincount(blocks, count_ranks**2)
    effective_blocks = max(1 / np.sum(share_of_variance**2), 2)
    return float((effective_blocks + 1) / (effective_blocks - 1))


def spearman_replicates(weights: Array, levels: Array, counts: Array, blocks: Array) -> Array:
    """`spearman` in each replicate, from the positives' `levels`, read `counts` and `blocks`.

    It is the weighted Pearson correlation of the dense ranks. All replicates are 0 if the levels or the
    counts are constant.
    """
    if not (varies(levels) and varies(counts)):
        return np.zeros(len(weights))
    x = centred_unit_vector(dense_ranks(levels))
    y = centred_unit_vector(dense_ranks(counts))

    def weighted_sum(terms: Array | None) -> Array:
        """For each replicate, the sum of each positive's term times its block's weight.

        With None, every term is 1.
        """
        return np.asarray(weights @ np.bincount(blocks, terms, minlength=weights.shape[1]))

    n = weighted_sum(None)
    sum_x = weighted_sum(x)
    sum_y = weighted_sum(y)
    covariance = n * weighted_sum(x * y) - sum_x * sum_y
    variance_x = n * weighted_sum(x * x) - sum_x * sum_x
    variance_y = n * weighted_sum(y * y) - sum_y * sum_y
    weighted = covariance / np.sqrt(variance_x * variance_y)

    observed = np.sum(x * y)
    widened = observed + _spread_factor(y, blocks) * (weighted - observed)
    return np.asarray(widened).clip(-1, 1).round(_DECIMALS)
