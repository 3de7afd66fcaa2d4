"""Calls, the papers' figures and the analysis, worked out from whole vectors with SciPy and pandas."""

import numpy as np
import pandas as pd
from scipy import stats
from scipy.spatial.distance import jensenshannon
from sklearn.metrics import average_precision_score

import oracle


def call_weights(reads, scores):
    """The share of a tie's places that lie among the first P."""
    first, last = (stats.rankdata(-np.asarray(scores, float), method) for method in ("min", "max"))
    return np.clip((np.sum(reads > 0) - first + 1) / (last - first + 1), 0, 1)


def profiles(contigs, bases, reads, rates):
    """Of the scored positions."""
    table = pd.DataFrame({"contig": contigs, "window": bases // 1000, "reads": reads, "rates": rates})
    windows = [each for _, each in table.groupby(["contig", "window"]) if each.reads.sum() >= 50]
    sums = np.log([[each.reads.sum(), each.rates.sum()] for each in windows])
    return {
        "windows": len(windows),
        "jsd": np.mean([jensenshannon(each.reads, each.rates, base=2) for each in windows]),
        "profile_r": np.mean([stats.pearsonr(each.reads, each.rates).statistic for each in windows]),
        "log_count_r": stats.pearsonr(*sums.T).statistic,
    }


def default_map(scores, is_n):
    mapped = np.zeros(len(scores))
    mapped[~is_n] = np.rint(stats.rankdata(-scores[~is_n]) ** -0.3 * 1e5) / 1e5
    return mapped


def ranking_metrics(reads, scores, threshold):
    kept, positive = (reads == 0) | (reads > threshold), reads > threshold
    ranks = (oracle.dense_ranks(values[positive]) for values in (reads, scores))
    return {
        "prauc": average_precision_score(positive[kept], scores[kept]),
        "spearman": oracle.correlation(*ranks),
    }


def views(reads, scores, is_n, ranked, threshold, is_final):
    official = ranking_metrics(reads[ranked], scores[ranked], threshold)
    positive = ranked & (reads > threshold)
    varies = len(set(scores[positive])) > 1
    found = {
        "official": official,
        "textbook": official | {"spearman": varies and stats.spearmanr(reads[positive], scores[positive])[0]},
        "common_map": ranking_metrics(reads[ranked], default_map(scores, is_n)[ranked], threshold),
        "threshold_1": ranking_metrics(reads[ranked], scores[ranked], 1),
        "threshold_4": ranking_metrics(reads[ranked], scores[ranked], 4),
    }
    found["textbook"]["spearman"] += 0.0
    return found | (
        {"other_half": ranking_metrics(reads[~ranked], scores[~ranked], threshold)} if is_final else {}
    )


def consensus(members, is_n):
    quantiles = [stats.norm.ppf((stats.rankdata(scores) - 0.5) / len(scores)) for scores in members]
    return default_map(np.mean(quantiles, axis=0), is_n)


def official_ranks(metrics):
    """`metrics` is a DataFrame with a column for each ranking metric."""
    return metrics.rank(method="min", ascending=False).prod(axis=1).rank(method="min").astype(int)
