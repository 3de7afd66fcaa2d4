"""A Bayesian bootstrap over genomic blocks. Every position stays in, so dense ranks stay fixed."""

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
_FEW_BLOCKS, _GROUP_BLOCKS = 30, 10
_REPLICATES_AT_ONCE = 50
_DECIMALS = 10  # Matrix products differ in their last bits between machines.

# A block, levels in it, and how many positions have each, or None for one each.
BlockLevels = tuple[int, Array, Array | None]


def raw_draws(challenge_id: str) -> Array:
    """Seeded by the challenge alone, from the one stream that NumPy keeps the same across versions."""
    seed = int.from_bytes(hashlib.sha256(challenge_id.encode()).digest(), "little")
    return np.random.PCG64(seed).random_raw(REPLICATES * BLOCKS).reshape(REPLICATES, BLOCKS)


def exponential_weights(draws: Array) -> Array:
    return np.asarray(-np.log(((draws >> np.uint64(12)) + 0.5) / 2**52))


def few_blocks(blocks: Array) -> list[Finding]:
    """`blocks` are the positives'."""
    is_few = 0 < (occupied := len(np.unique(blocks))) < _FEW_BLOCKS
    return [Finding("few_blocks", {"occupied": occupied, "blocks": BLOCKS})] if is_few else []


def prauc_replicates(weights: Array, histograms: Iterable[Array], levels: Array, blocks: Array) -> Array:
    """Each block's histogram counts all its positions by level; `levels` and `blocks` are the positives'."""
    if not len(levels):
        return np.zeros(len(weights))
    thresholds, threshold_of = np.unique(-levels, return_inverse=True)
    found_at = np.zeros((weights.shape[1], len(thresholds)))
    np.add.at(found_at, (blocks, threshold_of), 1)
    called = np.array([np.add.reduceat(each, -thresholds[::-1])[::-1].cumsum() for each in histograms], float)
    return _weighted_praucs(weights, found_at, called).round(_DECIMALS)


def _weighted_praucs(weights: Array, found_at: Array, called: Array) -> Array:
    """By block and descending threshold: the positives that it adds, and all positions that reach it."""
    values = []
    for start in range(0, len(weights), _REPLICATES_AT_ONCE):
        some = weights[start : start + _REPLICATES_AT_ONCE]
        gained = some @ found_at
        precision = np.cumsum(gained, axis=1)
        total = precision[:, -1].copy()
        precision /= some @ called
        values.append(np.einsum("ij,ij->i", gained, precision) / total)
    return np.concatenate(values)


def why_no_interval(blocks: Array) -> Finding | None:
    """`blocks` are those of a group's positives."""
    if (occupied := len(np.unique(blocks))) >= _GROUP_BLOCKS:
        return None
    numbers = {"occupied": occupied, "blocks": BLOCKS, "needed": _GROUP_BLOCKS}
    return Finding("small_group" if occupied else "empty_group", numbers)


def group_interval(
    weights: Array, prauc: float, parts: Iterable[BlockLevels], levels: Array, blocks: Array
) -> list[float]:
    """Of a group's `prauc`. Its `parts` hold all its positions; `levels` and `blocks` are the positives'.

    Each threshold costs a column in every replicate. So where there are many, neighbours are pooled, and
    the replicates are moved by as much as pooling moves the score.
    """
    thresholds, found = np.unique(-levels, return_counts=True)
    if len(thresholds) > GROUP_THRESHOLDS:
        thresholds = thresholds[thinned(np.cumsum(found), GROUP_THRESHOLDS)]
    # A level's step is the first threshold that it reaches. The last step is for those that reach none.
    step_of = len(thresholds) - np.cumsum(np.bincount(-thresholds, minlength=TOP_LEVEL + 1))
    found_at, called_at = np.zeros((2, weights.shape[1], len(thresholds) + 1))
    np.add.at(found_at, (blocks, step_of[levels]), 1)
    for block, part, times in parts:
        called_at[block] += np.bincount(step_of.take(part), times, len(thresholds) + 1)
    with_even = np.vstack([np.ones(weights.shape[1]), weights])
    praucs = _weighted_praucs(with_even, found_at[:, :-1], called_at[:, :-1].cumsum(axis=1))
    bounds = np.percentile(praucs[1:] + (prauc - praucs[0]), PERCENTILES)
    return list(map(float, bounds.clip(0, 1).round(_DECIMALS)))


def _widening(count_ranks: Array, blocks: Array) -> float:
    """A few strong promoters hold most of the variance of the counts' ranks, which are standardised.

    On what amounts to n blocks, the bootstrap understates the variance by (n - 1) / (n + 1), and Student's t
    asks for about as much again. The factor follows from the truth alone, so replicates stay paired.
    """
    effective_blocks = max(1 / np.sum(np.bincount(blocks, count_ranks**2) ** 2), 2)
    return float((effective_blocks + 1) / (effective_blocks - 1))


def spearman_replicates(weights: Array, levels: Array, counts: Array, blocks: Array) -> Array:
    if not (varies(levels) and varies(counts)):
        return np.zeros(len(weights))
    x, y = standardised(dense_ranks(levels)), standardised(dense_ranks(counts))
    terms = (None, x, y, x * x, y * y, x * y)
    n, sx, sy, sxx, syy, sxy = (weights @ np.bincount(blocks, term, weights.shape[1]) for term in terms)
    observed, weighted = (
        np.sum(x * y),
        (n * sxy - sx * sy) / np.sqrt((n * sxx - sx * sx) * (n * syy - sy * sy)),
    )
    return np.asarray(observed + _widening(y, blocks) * (weighted - observed)).clip(-1, 1).round(_DECIMALS)
