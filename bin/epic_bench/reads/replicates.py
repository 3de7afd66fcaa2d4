"""How a challenge's replicates relate: how well they agree, and whether one is unstranded or given twice."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from epic_bench.array_types import Array
from epic_bench.errors import InputError
from epic_bench.reads.thresholds import FEW_BASES, how_to_overrule
from epic_bench.tracks.track import STRANDS

# Counts are unstranded if over this share of the sites has the same count on the other strand.
MAX_MIRRORED_SHARE = 0.5


class StrandSites(NamedTuple):
    """The sites with reads on one strand.

    `places` are their ascending indices into the genome with its contigs joined end to end. `counts` has a
    row for each replicate and a column for each place.
    """

    places: Array
    counts: Array


class _Correlation:
    """Pearson's r of pairs of values that arrive in batches."""

    def __init__(self) -> None:
        self._pairs = 0
        self._sums = np.zeros(2)
        self._products = np.zeros((2, 2))
        self._lowest = np.full(2, np.inf)
        self._highest = np.full(2, -np.inf)

    def add(self, values: Array) -> None:
        """Adds a batch of pairs. `values` has two rows, x and y, and a column for each pair."""
        self._pairs += values.shape[1]
        self._sums += values.sum(axis=1)
        self._products += values @ values.T
        self._lowest = np.minimum(self._lowest, values.min(axis=1, initial=np.inf))
        self._highest = np.maximum(self._highest, values.max(axis=1, initial=-np.inf))

    def r(self) -> float:
        """Pearson's r of all pairs so far, or NaN if x or y is constant."""
        # Rounding leaves a constant a tiny variance, so the extremes must tell.
        if not np.all(self._lowest < self._highest):
            return float("nan")
        covariances = self._pairs * self._products - np.outer(self._sums, self._sums)
        variance_product = covariances[0, 0] * covariances[1, 1]
        return float(covariances[0, 1] / np.sqrt(variance_product))


class ReplicateComparison:
    """Compares replicates as their counts arrive in batches. `names` are their names in messages."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names = names
        replicates = range(len(names))
        pairs = list(combinations(replicates, 2))
        self._correlations = {pair: _Correlation() for pair in pairs}
        # The pairs that are equal on a strand so far, and the replicates that equal the sum of the others.
        self._equal_pairs = {strand: list(pairs) for strand in STRANDS}
        self._equal_to_sum_of_rest = list(replicates)
        # For each replicate, the number of sites on each strand, and the number of mirrored sites: those with
        # the same count at the same position of the other strand.
        self._sites = {strand: np.zeros(len(names), np.int64) for strand in STRANDS}
        self._mirrored_sites = np.zeros(len(names), np.int64)

    def add(self, by_strand: Mapping[str, StrandSites]) -> None:
        """Adds the read counts of both strands on one batch of contigs."""
        for strand, sites in by_strand.items():
            self._add_strand(strand, sites.counts)
        plus = by_strand["+"]
        minus = by_strand["-"]
        _, on_plus, on_minus = np.intersect1d(
            plus.places, minus.places, assume_unique=True, return_indices=True
        )
        plus_counts = plus.counts[:, on_plus]
        is_mirrored = (plus_counts > 0) & (plus_counts == minus.counts[:, on_minus])
        # A mirrored position is a site on each of the two strands.
        self._mirrored_sites += len(STRANDS) * np.count_nonzero(is_mirrored, axis=1)

    def _add_strand(self, strand: str, counts: Array) -> None:
        """Updates the site counts and correlations, and drops the suspected copies that are ruled out.

        `counts` are one strand's, with a row for each replicate and a column for each site. A suspected copy
        is a pair of replicates that were equal so far, or a replicate that was the sum of the rest so far.
        """
        self._sites[strand] += np.count_nonzero(counts, axis=1)
        for (first, second), correlation in self._correlations.items():
            of_pair = counts[[first, second]]
            correlation.add(np.log1p(of_pair[:, of_pair.any(axis=0)]))
        self._equal_pairs[strand] = [
            (first, second)
            for first, second in self._equal_pairs[strand]
            if np.array_equal(counts[first], counts[second])
        ]
        total = counts.sum(axis=0)
        self._equal_to_sum_of_rest = [
            replicate
            for replicate in self._equal_to_sum_of_rest
            if np.array_equal(counts[replicate], total - counts[replicate])
        ]

    def agreement(self) -> dict[tuple[int, int], float]:
        """Pearson's r of log(1 + count) for each pair of replicates, over the sites where either has reads.

        Replicates are numbered from 1, so the first key is `(1, 2)`.
        """
        return {(first + 1, second + 1): each.r() for (first, second), each in self._correlations.items()}

    def check_stranded(self) -> None:
        """Raises if a replicate has an empty strand, or mostly the same counts on both."""
        for replicate, name in enumerate(self._names):
            for strand in STRANDS:
                if not self._sites[strand][replicate]:
                    raise InputError(
                        f"{name} has no reads on the scored bases of the {strand} strand. Count each read on "
                        f"its own strand, and leave out a sample that has none. {how_to_overrule()}"
                    )
            mirrored = self._mirrored_sites[replicate]
            share = mirrored / (self._sites["+"][replicate] + self._sites["-"][replicate])
            if mirrored > FEW_BASES and share > MAX_MIRRORED_SHARE:
                raise InputError(
                    f"{name} is not stranded: {share:.0%} of its sites have the same count on the other "
                    "strand. Count the reads of each strand apart, as `bedtools genomecov -5 -bg -strand +` "
                    f"and `-strand -` do. {how_to_overrule()}"
                )

    def repetition(self) -> str | None:
        """A message about a duplicated replicate, or None if there is none.

        A replicate is duplicated if its counts equal another's on a strand that has reads, or if they are the
        sum of all the other replicates' counts.
        """
        for strand, pairs in self._equal_pairs.items():
            for first, second in pairs:
                if self._sites[strand][first]:
                    return (
                        f"{self._names[second]} has the counts of replicate {first + 1} on the {strand} "
                        "strand, so its reads would count twice. Give each sample once."
                    )
        if self._equal_to_sum_of_rest:
            name = self._names[self._equal_to_sum_of_rest[0]]
            return (
                f"{name} is the sum of the others, so every read would count twice. "
                "Leave that file or column out."
            )
        return None
