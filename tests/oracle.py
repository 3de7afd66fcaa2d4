"""EPIC's metrics, computed the naive way with scikit-learn and SciPy. It shares no code with the package."""

import gzip
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import pearsonr, rankdata
from sklearn.metrics import average_precision_score, roc_auc_score


def correlation(x, y):
    return pearsonr(x, y).statistic if len(set(x)) > 1 and len(set(y)) > 1 else 0


def dense_ranks(values):
    return rankdata(values, "dense").astype(float)


def metrics(counts, scores, threshold=0):
    """The four metrics. Positions with reads up to the noise `threshold` are left out."""
    counts = np.asarray(counts, float)
    is_kept = (counts == 0) | (counts > threshold)
    counts = counts[is_kept]
    scores = np.asarray(scores, float)[is_kept]
    positive = counts > 0
    return {
        "rocauc": roc_auc_score(positive, scores) if 0 < positive.sum() < len(positive) else None,
        "prauc": average_precision_score(positive, scores) if positive.any() else 0.0,
        "pearson": correlation(scores[positive], counts[positive]),
        "spearman": correlation(dense_ranks(scores[positive]), dense_ranks(counts[positive])),
    }


def parts(counts, scores, mask, threshold=0):
    """The metrics of the masked positions, of the others and of all, as EPIC's scorer names those."""
    chosen = {"mask": mask == 1, "inverted_mask": mask == 0, "total": slice(None)}
    return {part: metrics(counts[at], scores[at], threshold) for part, at in chosen.items()}


def weighted(counts, scores, weights):
    """The two ranking metrics, with each position counting as much as its weight."""
    positive = counts > 0
    covariance = np.cov(
        dense_ranks(scores[positive]), dense_ranks(counts[positive]), aweights=weights[positive]
    )
    return {
        "prauc": average_precision_score(positive, scores, sample_weight=weights),
        "spearman": covariance[0, 1] / np.sqrt(covariance[0, 0] * covariance[1, 1]),
    }


def replicate(counts, scores, blocks, block_weights):
    """One bootstrap replicate, as docs/metrics.md defines it."""
    plain = weighted(counts, scores, np.ones(len(counts)))
    drawn = weighted(counts, scores, block_weights[blocks])
    ranks = dense_ranks(counts[counts > 0])
    positive_blocks = blocks[counts > 0]
    squares = (ranks - ranks.mean()) ** 2
    spreads = np.array([np.sum(squares[positive_blocks == block]) for block in set(positive_blocks)])
    effective_blocks = max(spreads.sum() ** 2 / np.sum(spreads**2), 2)
    step = (drawn["spearman"] - plain["spearman"]) * (effective_blocks + 1) / (effective_blocks - 1)
    return drawn | {"spearman": plain["spearman"] + step}


def close_to(expected):
    """Equal, to 1e-9, to a number or to dictionaries of numbers."""
    if isinstance(expected, dict):
        return {key: close_to(value) for key, value in expected.items()}
    return expected if expected is None else pytest.approx(expected, rel=0, abs=1e-9)


def read_vector(path):
    return np.array(gzip.decompress(Path(path).read_bytes()).split(), float)
