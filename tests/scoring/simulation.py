"""How often the intervals are right on simulated genomes. As a script, it prints tables for the docs."""

import numpy as np

from epic_bench.leaderboard.best import may_be_best
from epic_bench.scoring import bootstrap
from epic_bench.scoring.intervals import difference, interval
from epic_bench.scoring.result import RANKING_METRICS, Result

LEVELS = 200
PROMOTER_WIDTH = 20
BACKGROUND_PER_PROMOTER = 2000
BACKGROUND_RATE = 0.0005
# The standard deviations by which a model errs in the logarithm of a rate.
USUAL_ERROR = 1.5
LARGE_ERROR = 6


def to_levels(log_rates):
    return np.rint((log_rates + 12) * 10).clip(0, LEVELS - 1).astype(int)


def at_or_above(histogram):
    return np.cumsum(histogram[::-1])[::-1]


def observed(histogram, levels, counts):
    """Both metrics from their definitions, apart from the code under test."""
    found = at_or_above(np.bincount(levels, minlength=LEVELS))
    called = at_or_above(histogram)
    _, level_ranks = np.unique(levels, return_inverse=True)
    _, count_ranks = np.unique(counts, return_inverse=True)
    return {
        "prauc": np.mean(found[levels] / called[levels]),
        "spearman": np.corrcoef(level_ranks, count_ranks)[0, 1],
    }


class Simulation:
    """Genomes of promoters in a quiet background, and models of them, from one seed."""

    def __init__(self):
        self.rng = np.random.default_rng(0)
        self.weights = bootstrap.exponential_weights(bootstrap.raw_draws("simulation"))
        background_levels = to_levels(self.rng.normal(np.log(BACKGROUND_RATE), USUAL_ERROR, 10**6))
        self.background = np.bincount(background_levels, minlength=LEVELS) / 10**6

    def trial(self, promoters, errors=(USUAL_ERROR, USUAL_ERROR)):
        """The results on one new genome of models that err by so much, by base and by whole promoter."""
        rng = self.rng
        shape = (promoters, PROMOTER_WIDTH)
        rates = 0.3 * (rng.pareto(1.2, (promoters, 1)) + 0.05) * rng.lognormal(0, 1, shape)
        quiet_bases = BACKGROUND_PER_PROMOTER * promoters
        stray_reads = rng.binomial(quiet_bases, BACKGROUND_RATE)
        counts = np.r_[rng.poisson(rates).ravel(), np.ones(stray_reads, int)]
        promoter_blocks = rng.integers(bootstrap.BLOCKS, size=promoters).repeat(PROMOTER_WIDTH)
        blocks = np.r_[promoter_blocks, rng.integers(bootstrap.BLOCKS, size=stray_reads)]
        empty_bases_in_block = (quiet_bases - stray_reads) // bootstrap.BLOCKS

        results = []
        for error in errors:
            beliefs = np.log(rates) + rng.normal(0, error, shape) + rng.normal(-2, error, (promoters, 1))
            levels = np.r_[to_levels(beliefs).ravel(), rng.choice(LEVELS, stray_reads, p=self.background)]
            histograms = rng.multinomial(empty_bases_in_block, self.background, bootstrap.BLOCKS)
            np.add.at(histograms, (blocks, levels), 1)
            is_positive = counts > 0
            results.append(
                self.result(histograms, levels[is_positive], counts[is_positive], blocks[is_positive])
            )
        return results

    def result(self, histograms, levels, counts, blocks):
        """One model's scores and replicates. `levels`, `counts` and `blocks` are the positives'."""
        replicates = {
            "prauc": bootstrap.prauc_replicates(self.weights, histograms, levels, blocks),
            "spearman": bootstrap.spearman_replicates(self.weights, levels, counts, blocks),
        }
        metrics = observed(histograms.sum(axis=0), levels, counts)
        return Result(metrics, positives=len(levels), replicates=replicates)


def contest(genomes, promoters, entries):
    """By metric, the shares of runs in which the truly best may be the best, and a clearly worse one may.

    All others are equally good, which is the hardest case. So each counts as the truly best in its turn.
    """
    simulation = Simulation()
    errors = [USUAL_ERROR] * (entries - 1) + [LARGE_ERROR]
    verdicts = {metric: [] for metric in RANKING_METRICS}
    for _ in range(genomes):
        results = dict(enumerate(simulation.trial(promoters, errors)))
        for metric, runs in verdicts.items():
            runs.append(list(may_be_best(results, metric).values()))
    of_the_best = {metric: np.mean(np.array(runs)[:, :-1]) for metric, runs in verdicts.items()}
    of_the_worse = {metric: np.mean(np.array(runs)[:, -1]) for metric, runs in verdicts.items()}
    return of_the_best, of_the_worse


def simulate(genomes, promoters):
    """The mean positives, and by metric the shares of intervals that cover and of pairs called different."""
    simulation = Simulation()
    pairs = [simulation.trial(promoters) for _ in range(genomes)]
    results = [result for pair in pairs for result in pair]
    covered = {}
    called_different = {}
    for metric in RANKING_METRICS:
        mean = np.mean([result.metrics[metric] for result in results])
        low, high = np.array([interval(result.replicates[metric]) for result in results]).T
        covered[metric] = np.mean((low <= mean) & (mean <= high))
        called_different[metric] = np.mean([difference(*pair, metric).is_real for pair in pairs])
    return np.mean([result.positives for result in results]), covered, called_different


def cells(*shares_by_metric):
    return " | ".join(f"{share:.1%}" for shares in shares_by_metric for share in shares.values())


if __name__ == "__main__":
    for size in (250, 1000, 3500):
        positives, covered, called_different = simulate(genomes=1000, promoters=size)
        print(f"| {size:,} | {round(positives, -2):,.0f} | {cells(covered, called_different)} |")
    for entries, genomes in ((5, 1000), (60, 200)):
        print(f"| {entries} | {cells(*contest(genomes, promoters=1000, entries=entries))} |")
