"""Calls, the papers' figures and the analysis, worked out from whole vectors with SciPy and pandas."""

import numpy as np
import pandas as pd
from scipy import stats
from scipy.spatial.distance import jensenshannon
from sklearn.metrics import average_precision_score

import oracle


def call_weights(reads, scores):
    """For each position, the share of its tie's places that lie among as many as there are positives."""
    from_the_best = -np.asarray(scores, float)
    first_place = stats.rankdata(from_the_best, "min")
    last_place = stats.rankdata(from_the_best, "max")
    positives = np.sum(reads > 0)
    return np.clip((positives - first_place + 1) / (last_place - first_place + 1), 0, 1)


def profiles(contigs, bases, reads, rates):
    """The papers' figures, from four vectors with a value for each scored position."""
    table = pd.DataFrame({"contig": contigs, "window": bases // 1000, "reads": reads, "rates": rates})
    windows = [window for _, window in table.groupby(["contig", "window"]) if window.reads.sum() >= 50]
    log_reads = np.log([window.reads.sum() for window in windows])
    log_rates = np.log([window.rates.sum() for window in windows])
    return {
        "windows": len(windows),
        "jsd": np.mean([jensenshannon(window.reads, window.rates, base=2) for window in windows]),
        "profile_r": np.mean([stats.pearsonr(window.reads, window.rates).statistic for window in windows]),
        "log_count_r": stats.pearsonr(log_reads, log_rates).statistic,
    }


def default_map(scores, is_n):
    """The scores as rank^-0.3 with five decimals, and 0 on the N bases."""
    mapped = np.zeros(len(scores))
    ranks = stats.rankdata(-scores[~is_n])
    mapped[~is_n] = np.rint(ranks**-0.3 * 1e5) / 1e5
    return mapped


def ranking_metrics(reads, scores, threshold):
    """EPIC's prauc and spearman."""
    is_positive = reads > threshold
    is_kept = is_positive | (reads == 0)
    read_ranks = oracle.dense_ranks(reads[is_positive])
    score_ranks = oracle.dense_ranks(scores[is_positive])
    return {
        "prauc": average_precision_score(is_positive[is_kept], scores[is_kept]),
        "spearman": oracle.correlation(read_ranks, score_ranks),
    }


def views(reads, scores, is_n, is_ranked, threshold, phase):
    """An entry's ranking metrics under each view of the analysis."""
    official = ranking_metrics(reads[is_ranked], scores[is_ranked], threshold)
    is_positive = is_ranked & (reads > threshold)
    textbook_spearman = 0.0
    if len(set(scores[is_positive])) > 1:
        textbook_spearman = stats.spearmanr(reads[is_positive], scores[is_positive]).statistic
    found = {
        "official": official,
        "textbook": official | {"spearman": textbook_spearman},
        "common_map": ranking_metrics(reads[is_ranked], default_map(scores, is_n)[is_ranked], threshold),
        "threshold_1": ranking_metrics(reads[is_ranked], scores[is_ranked], 1),
        "threshold_4": ranking_metrics(reads[is_ranked], scores[is_ranked], 4),
    }
    if phase == "final":
        found["other_half"] = ranking_metrics(reads[~is_ranked], scores[~is_ranked], threshold)
    return found


def consensus(members, is_n):
    """The mean of the members' normal quantiles, under the default map."""
    quantiles = [stats.norm.ppf((stats.rankdata(scores) - 0.5) / len(scores)) for scores in members]
    return default_map(np.mean(quantiles, axis=0), is_n)


def official_ranks(metrics):
    """Each entry's rank by its rank product, from a DataFrame with a column for each ranking metric."""
    rank_products = metrics.rank(method="min", ascending=False).prod(axis=1)
    return rank_products.rank(method="min").astype(int)
