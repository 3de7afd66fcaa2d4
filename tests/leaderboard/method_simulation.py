"""How often methods are called different, on real genomes and counts. As a script, it prints a table.

    python tests/leaderboard/method_simulation.py ../shared/data

A run's score at a position is the sum of four parts:

- what a simple model makes of the real sequence there;
- the run's quality times the logarithm of the real reads, which is what it has learnt beyond that;
- its method's own errors, by base and by stretch, which all runs of that method share;
- its own errors, likewise.

Equal methods draw their errors and their runs' qualities from the same distributions. So on the genome at
hand one is a little ahead, by luck that a verdict must see through. Many methods are scored once, and each
trial compares two of them.
"""

import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from epic_bench.challenge.folder import Challenge
from epic_bench.evaluation.scorer import Scorer
from epic_bench.leaderboard.methods import Method, method_difference
from epic_bench.scoring import bootstrap
from epic_bench.scoring.intervals import difference
from epic_bench.scoring.result import RANKING_METRICS, Result

RUN_COUNTS = (3, 5)
USUAL_QUALITY = 1.0
BETTER_QUALITY = 1.2
# Standard deviations of the errors, in the units of a log rate.
METHOD_ERROR = 0.5
RUN_ERROR = 0.3
STRETCH_BASES = 200
# Scores are cut into so many levels, which keeps the bootstrap quick.
LEVELS = 400
LEVELS_PER_UNIT = 20
LOWEST_SCORE = -8


class Genome:
    """The first half of a challenge, on which runs are made up and scored."""

    def __init__(self, folder, simple_model, seed):
        challenge = Challenge.at(folder)
        context = Scorer(challenge, challenge, "leaderboard", 0, diagnose=False).context
        offsets = np.flatnonzero(context.truth.ranked.between(0, challenge.template.length))
        self.rng = np.random.default_rng(seed)
        self.weights = context.weights
        self.counts = context.counts
        self.positive_blocks = context.positive_blocks
        self.positives = offsets.searchsorted(context.positives)
        self.first_cells = context.block_at(offsets) * LEVELS

        log_rates = np.log(np.loadtxt(simple_model)[offsets] + 1e-4)
        self.from_sequence = ((log_rates - log_rates.mean()) / log_rates.std()).astype(np.float32)
        # Drawing millions of numbers anew for each run would take most of the time.
        self.normal_numbers = self.rng.standard_normal(4 * len(offsets), np.float32)

    def errors(self, size):
        """An error for each position: half of its variance is its own, and half that of its stretch."""
        length = len(self.from_sequence)
        start = self.rng.integers(len(self.normal_numbers) - length)
        by_base = self.normal_numbers[start : start + length]
        by_stretch = self.rng.standard_normal(length // STRETCH_BASES + 1, np.float32)
        return (by_base + by_stretch.repeat(STRETCH_BASES)[:length]) * np.float32(size / np.sqrt(2))

    def result(self, scores):
        """Both metrics from their definitions, with the package's bootstrap replicates."""
        levels = ((scores - LOWEST_SCORE) * LEVELS_PER_UNIT).astype(np.int32).clip(0, LEVELS - 1)
        cells = np.bincount(self.first_cells + levels, minlength=bootstrap.BLOCKS * LEVELS)
        block_histograms = cells.reshape(bootstrap.BLOCKS, LEVELS)
        own_levels = levels[self.positives].astype(np.int64)

        positives_from_level_up = np.bincount(own_levels, minlength=LEVELS)[::-1].cumsum()[::-1]
        positions_from_level_up = block_histograms.sum(axis=0)[::-1].cumsum()[::-1]
        precisions = positives_from_level_up[own_levels] / positions_from_level_up[own_levels]
        _, level_ranks = np.unique(own_levels, return_inverse=True)
        _, count_ranks = np.unique(self.counts, return_inverse=True)
        metrics = {"prauc": precisions.mean(), "spearman": np.corrcoef(level_ranks, count_ranks)[0, 1]}

        blocks = self.positive_blocks
        replicates = {
            "prauc": bootstrap.prauc_replicates(self.weights, block_histograms, own_levels, blocks),
            "spearman": bootstrap.spearman_replicates(self.weights, own_levels, self.counts, blocks),
        }
        return Result(metrics, replicates=replicates)

    def runs_of_a_new_method(self, quality, seed_spread):
        """The results of a method's runs, whose qualities vary by the share `seed_spread`."""
        shared_by_runs = self.from_sequence + self.errors(METHOD_ERROR)
        results = []
        for _ in range(max(RUN_COUNTS)):
            scores = shared_by_runs + self.errors(RUN_ERROR)
            run_quality = quality * self.rng.lognormal(0, seed_spread)
            scores[self.positives] += run_quality * np.log1p(self.counts)
            results.append(self.result(scores))
        return results


@dataclass
class Rates:
    """Shares of the trials, by metric."""

    checkpoints_called_different: dict
    equals_called_different: dict
    better_called_better: dict
    mean_seed_share: dict


def first_runs(results, run_count):
    return Method("method", dict(enumerate(results[:run_count])))


def rates_of_verdicts(equal_pairs, unequal_pairs, run_count):
    """How the pairs are judged from their first few runs. Of an unequal pair, the first is the better."""

    def gaps(pairs, metric):
        return [
            method_difference(first_runs(first, run_count), first_runs(second, run_count), metric)
            for first, second in pairs
        ]

    rates = Rates({}, {}, {}, {})
    for metric in RANKING_METRICS:
        between_checkpoints = [difference(first[0], second[0], metric) for first, second in equal_pairs]
        between_equals = gaps(equal_pairs, metric)
        rates.checkpoints_called_different[metric] = np.mean([gap.is_real for gap in between_checkpoints])
        rates.equals_called_different[metric] = np.mean([gap.is_real for gap in between_equals])
        rates.mean_seed_share[metric] = np.mean([gap.seed_share for gap in between_equals])
        rates.better_called_better[metric] = np.mean([gap.low > 0 for gap in gaps(unequal_pairs, metric)])
    return rates


def mean_metrics(methods):
    results = [result for runs in methods for result in runs]
    return {metric: np.mean([result.metrics[metric] for result in results]) for metric in RANKING_METRICS}


def simulate(genome, seed_spread, methods, trials):
    """The `Rates` by the number of runs, and the mean metrics of the usual and of the better methods."""
    usual = [genome.runs_of_a_new_method(USUAL_QUALITY, seed_spread) for _ in range(methods)]
    better = [genome.runs_of_a_new_method(BETTER_QUALITY, seed_spread) for _ in range(methods // 8)]
    equal_pairs = []
    unequal_pairs = []
    for _ in range(trials):
        first, second = genome.rng.choice(len(usual), 2, replace=False)
        equal_pairs.append((usual[first], usual[second]))
        unequal_pairs.append((better[genome.rng.integers(len(better))], usual[second]))
    rates = {count: rates_of_verdicts(equal_pairs, unequal_pairs, count) for count in RUN_COUNTS}
    return rates, mean_metrics(usual), mean_metrics(better)


def print_table(data):
    """Each cell has prauc's figure and then spearman's."""

    def cell(by_metric, style):
        return ", ".join(format(by_metric[metric], style) for metric in RANKING_METRICS)

    print(
        "| Genome | Seeds | Runs | Equal | Better | Checkpoints | Seeds' share | Usual score | Better score |"
    )
    for name in ("sacCer3", "hg19-chr22"):
        genome = Genome(data / "epic-layout" / name, data / f"submissions/hexamer/{name}.txt.gz", seed=0)
        for seed_spread in (0.02, 0.1):
            rates_by_runs, usual, better = simulate(genome, seed_spread, methods=400, trials=4000)
            for run_count, rates in rates_by_runs.items():
                cells = [
                    name,
                    f"{seed_spread:.0%}",
                    str(run_count),
                    cell(rates.equals_called_different, ".1%"),
                    cell(rates.better_called_better, ".0%"),
                    cell(rates.checkpoints_called_different, ".0%"),
                    cell(rates.mean_seed_share, ".0%"),
                    cell(usual, ".3f"),
                    cell(better, ".3f"),
                ]
                print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    print_table(Path(sys.argv[1]))
