"""How often the intervals are right on simulated genomes. As a script, it prints tables for the docs."""

import numpy as np

from epic_bench.leaderboard.best import may_be_best
from epic_bench.scoring import bootstrap
from epic_bench.scoring.intervals import difference, interval
from epic_bench.scoring.result import RANKING_METRICS, Result

LEVELS, PROMOTER_WIDTH = 200, 20
BACKGROUND_PER_PROMOTER, BACKGROUND_RATE = 2000, 0.0005


def to_levels(log_rates):
    return np.rint((log_rates + 12) * 10).clip(0, LEVELS - 1).astype(int)


def observed(histogram, levels, counts):
    """Both metrics from their definitions, apart from the code under test."""
    found, called = (np.cumsum(each[::-1])[::-1] for each in (np.bincount(levels, None, LEVELS), histogram))
    ranks = [np.unique(each, return_inverse=True)[1] for each in (levels, counts)]
    return {"prauc": np.mean(found[levels] / called[levels]), "spearman": np.corrcoef(*ranks)[0, 1]}


def trial(rng, promoters, weights, background, errors=(1.5, 1.5)):
    """One genome's positives, and models that err by so much, by base and by whole promoter."""
    shape = (promoters, PROMOTER_WIDTH)
    rates = 0.3 * (rng.pareto(1.2, (promoters, 1)) + 0.05) * rng.lognormal(0, 1, shape)
    quiet = BACKGROUND_PER_PROMOTER * promoters
    strays = rng.binomial(quiet, BACKGROUND_RATE)
    counts = np.r_[rng.poisson(rates).ravel(), np.ones(strays, int)]
    blocks = rng.integers(bootstrap.BLOCKS, size=promoters).repeat(PROMOTER_WIDTH)
    blocks = np.r_[blocks, rng.integers(bootstrap.BLOCKS, size=strays)]
    positive, results = counts > 0, []
    for error in errors:
        beliefs = np.log(rates) + rng.normal(0, error, shape) + rng.normal(-2, error, (promoters, 1))
        levels = np.r_[to_levels(beliefs).ravel(), rng.choice(LEVELS, strays, p=background)]
        histograms = rng.multinomial((quiet - strays) // bootstrap.BLOCKS, background, bootstrap.BLOCKS)
        np.add.at(histograms.reshape(-1), blocks * LEVELS + levels, 1)
        own = levels[positive]
        replicates = {
            "prauc": bootstrap.prauc_replicates(weights, histograms, own, blocks[positive]),
            "spearman": bootstrap.spearman_replicates(weights, own, counts[positive], blocks[positive]),
        }
        metrics = observed(histograms.sum(axis=0), own, counts[positive])
        results.append(Result(metrics, positives=len(own), replicates=replicates))
    return results


def setting():
    rng = np.random.default_rng(0)
    weights = bootstrap.exponential_weights(bootstrap.raw_draws("simulation"))
    background = np.bincount(to_levels(rng.normal(np.log(BACKGROUND_RATE), 1.5, 10**6)), None, LEVELS) / 10**6
    return rng, weights, background


def contest(genomes, promoters, entries):
    """By metric, the shares of runs in which the truly best may be the best, and a clearly worse one may.

    All others are equally good, which is the hardest case. So each counts as the truly best in its turn.
    """
    rng, weights, background = setting()
    found = {metric: [] for metric in RANKING_METRICS}
    for _ in range(genomes):
        results = dict(enumerate(trial(rng, promoters, weights, background, [1.5] * (entries - 1) + [6])))
        for metric, runs in found.items():
            runs.append(list(may_be_best(results, metric).values()))
    best = {metric: np.mean(np.array(runs)[:, :-1]) for metric, runs in found.items()}
    return best, {metric: np.mean(np.array(runs)[:, -1]) for metric, runs in found.items()}


def simulate(genomes, promoters):
    """The mean positives, and by metric the shares of intervals that cover and of pairs called different."""
    rng, weights, background = setting()
    pairs = [trial(rng, promoters, weights, background) for _ in range(genomes)]
    results = [result for pair in pairs for result in pair]
    covered, called = {}, {}
    for metric in RANKING_METRICS:
        mean = np.mean([result.metrics[metric] for result in results])
        low, high = np.array([interval(result.replicates[metric]) for result in results]).T
        covered[metric] = np.mean((low <= mean) & (mean <= high))
        called[metric] = np.mean([difference(*pair, metric).is_real for pair in pairs])
    return np.mean([result.positives for result in results]), covered, called


if __name__ == "__main__":
    for size in (250, 1000, 3500):
        positives, *rates = simulate(1000, size)
        shares = " | ".join(f"{share:.1%}" for each in rates for share in each.values())
        print(f"| {size:,} | {round(positives, -2):,.0f} | {shares} |")
    for entries, genomes in ((5, 1000), (60, 200)):
        rates = contest(genomes, 1000, entries)
        print(f"| {entries} |", *(f"{share:.1%} |" for each in rates for share in each.values()))
