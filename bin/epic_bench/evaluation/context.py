"""What scoring derives from a challenge's truth, genome and regions, computed once for all entries.

An offset is a position's index in a vector, and a span is a half-open range of offsets. The ranked positions
are those that the phase scores. A block is one of the stretches of the genome that the bootstrap reweights.
"Reads" are sequencing reads.
"""

import hashlib
from collections.abc import Iterator
from functools import cached_property
from itertools import permutations
from pathlib import Path
from typing import Self

import numpy as np

from epic_bench.advice.inspection import classes_for_checks, lengths_for_checks
from epic_bench.array_types import Array
from epic_bench.challenge.folder import Challenge
from epic_bench.challenge.truth import Truth
from epic_bench.evaluation.regions import region_offsets
from epic_bench.evaluation.sites import Sites
from epic_bench.scoring import bootstrap
from epic_bench.scoring.accumulators import Segment
from epic_bench.scoring.bins import Resolutions
from epic_bench.scoring.result import Fingerprint
from epic_bench.scoring.spans import overlapping
from epic_bench.scoring.summits import Loci
from epic_bench.scoring.tally import Tally
from epic_bench.vectors.counts import Counts
from epic_bench.vectors.mask import Mask

_ONLY_FOR_ITS_OWNER = 0o600


def _digest(*arrays: Array) -> str:
    """The SHA-256 of the arrays' values, which is the same on machines of either byte order."""
    digest = hashlib.sha256()
    for array in arrays:
        little_endian = np.ascontiguousarray(array, array.dtype.newbyteorder("<"))
        digest.update(little_endian.reshape(-1).data)
    return digest.hexdigest()


def counts_at(counts: Counts, offsets: Array) -> Array:
    """The read count at each of the `offsets`, which must be distinct. A position with no reads gets 0."""
    _, among_wanted, among_reads = np.intersect1d(
        offsets, counts.offsets, assume_unique=True, return_indices=True
    )
    values = np.zeros(len(offsets))
    values[among_wanted] = counts.values[among_reads]
    return values


class ScoringContext:
    """All that scoring needs to know of a challenge, in one phase and under one noise threshold.

    Attributes:
        is_ranked: For each position with reads, whether it lies in the part that the phase ranks.
        positives: The offsets of the ranked positions whose reads are above the noise threshold.
        counts: The read count of each positive.
        noise: The offsets of the other ranked positions with reads, which every metric leaves out.
        blocks: The span of offsets of each bootstrap block on the plus strand, and then on the minus strand.
        positive_blocks: The number of the block that each positive lies in.
        weights: The weight of each block, with a row for each bootstrap replicate.
        fingerprint: What must be equal for two results to be compared.
    """

    def __init__(self, truth: Truth, noise_threshold: float, regions: Path | None = None) -> None:
        self.truth = truth
        self.noise_threshold = noise_threshold
        self._regions_file = regions

        read_offsets = truth.counts.offsets
        read_counts = truth.counts.values
        self.is_ranked = truth.ranked.at(read_offsets)
        is_positive = self.is_ranked & (read_counts > noise_threshold)
        self.positives = read_offsets[is_positive]
        self.counts = read_counts[is_positive]
        self.noise = read_offsets[self.is_ranked & ~is_positive]

        edges = truth.block_edges(bootstrap.BLOCKS)
        self.blocks = truth.template.on_both_strands(np.column_stack([edges[:-1], edges[1:]]))
        self._block_starts = self.blocks[:, 0]
        self.positive_blocks = self.block_at(self.positives)
        draws = bootstrap.raw_draws(truth.public.id)
        self.weights = bootstrap.exponential_weights(draws)

        length = np.array([truth.template.length])
        self.fingerprint = Fingerprint(
            truth.phase,
            float(noise_threshold),
            truth=_digest(length, read_offsets[self.is_ranked], read_counts[self.is_ranked]),
            mask=_digest(truth.ranked.bits),
            bootstrap=_digest(draws, self._block_starts),
        )

    def block_at(self, offsets: Array) -> Array:
        """The number of the bootstrap block at each offset. Both strands of a base are in the same block."""
        # `blocks` has a row for each block on the plus strand, and then one for each on the minus strand.
        rows = self._block_starts.searchsorted(offsets, "right") - 1
        return np.asarray(rows % bootstrap.BLOCKS)

    def spans_of_block(self, block: int) -> Array:
        """A bootstrap block's two spans of offsets, one on each strand."""
        return self.blocks[[block, block + bootstrap.BLOCKS]]

    def blocks_in(self, segment: Segment) -> Iterator[tuple[int, slice]]:
        """Yields each bootstrap block that overlaps the segment: its number, and the overlap as a slice.

        The slice indexes the segment's own arrays.
        """
        rows, spans = overlapping(self.blocks, segment.start, segment.stop)
        for row, (start, stop) in enumerate(spans.tolist(), rows.start):
            yield row % bootstrap.BLOCKS, slice(start - segment.start, stop - segment.start)

    @cached_property
    def sites(self) -> Sites:
        """The translation between offsets and places on the genome."""
        return Sites(self.truth.template)

    @cached_property
    def resolutions(self) -> Resolutions:
        """The positives in bins of 10, 100 and 1,000 bases."""
        coordinates = self.sites.coordinates(self.positives)
        return Resolutions(self.sites, self._block_starts, bootstrap.BLOCKS, coordinates, self.counts)

    @cached_property
    def loci(self) -> Loci:
        """The 100-base bins on one strand that have enough reads for their summit to be judged."""
        coordinates = self.sites.coordinates(self.positives)
        return Loci(self.sites, self.sites.minus, coordinates, self.counts)

    @cached_property
    def regions(self) -> dict[str, Array]:
        """The spans of offsets in each class of regions, by the class's name.

        They come from the `regions` file if one was given, or else from the first regions file in the gold or
        the public folder. With no such file the dict is empty.
        """
        if self._regions_file:
            return region_offsets(self._regions_file, self.truth.public, self.sites)
        for file in (*self.truth.gold.regions_files, *self.truth.public.regions_files):
            if file.exists():
                return region_offsets(file, self.truth.public, self.sites)
        return {}

    @cached_property
    def site_classes(self) -> Array:
        """For each base, whether it is N or an initiator on either strand. Without a genome it is empty."""
        return classes_for_checks(self.truth.public)

    @cached_property
    def contig_lengths(self) -> Array:
        """The whole length of each of the template's contigs. It is empty if the genome has no index."""
        return lengths_for_checks(self.truth.public)

    @cached_property
    def replicates(self) -> dict[str, Counts]:
        """The read counts at ranked positions of each biological replicate, by a name such as r1."""
        return self.truth.read_replicates()

    @cached_property
    def replicate_tallies(self) -> dict[tuple[str, str], Tally]:
        """For each ordered pair of biological replicates, the tally of the first predicting the second."""
        return {
            (first, second): self._tally_of_reads(self.replicates[first], self.replicates[second])
            for first, second in permutations(self.replicates, 2)
        }

    def _tally_of_reads(self, predicting: Counts, truth: Counts) -> Tally:
        """The tally of the ranked positions, with the read counts of `predicting` as scores for `truth`."""
        scores_at_reads = counts_at(predicting, truth.offsets)
        is_positive = truth.values > self.noise_threshold
        tally = Tally(scores_at_reads[is_positive], truth.values[is_positive])
        # Count every ranked position by its score, and then take out those that are noise in `truth`.
        tally.add(np.sort(predicting.values))
        positions_scored_zero = self.truth.ranked_positions - len(predicting.values)
        tally.add(np.zeros(1), np.array([positions_scored_zero]))
        tally.remove(scores_at_reads[~is_positive])
        return tally

    def save(self, file: Path) -> None:
        """Writes the counts, mask, replicates, regions and genome facts to an `.npz` file for `load`.

        The template is not included. The file holds the truth, so only its owner may read it.
        """
        arrays = {
            "ranked": self.truth.ranked.bits,
            "site_classes": self.site_classes,
            "contig_lengths": self.contig_lengths,
            "replicates": np.array(list(self.replicates), str),
            "regions": np.array(list(self.regions), str),
        }
        for number, counts in enumerate([self.truth.counts, *self.replicates.values()]):
            arrays[f"offsets{number}"] = counts.offsets
            arrays[f"counts{number}"] = counts.values
        for number, spans in enumerate(self.regions.values()):
            arrays[f"region{number}"] = spans
        file.touch(_ONLY_FOR_ITS_OWNER)
        np.savez(file, allow_pickle=False, **arrays)

    @classmethod
    def load(cls, file: Path, challenge: Challenge, phase: str, noise_threshold: float) -> Self:
        """Rebuilds the context that `save` wrote earlier in the same workflow run, for the same phase."""
        with np.load(file) as saved:

            def saved_counts(number: int) -> Counts:
                """The truth's counts for the number 0, and a biological replicate's from 1 on."""
                return Counts(challenge.template.length, saved[f"offsets{number}"], saved[f"counts{number}"])

            truth = Truth(challenge, challenge, phase, saved_counts(0), Mask(saved["ranked"]))
            context = cls(truth, noise_threshold)
            replicate_names = saved["replicates"].tolist()
            context.replicates = {name: saved_counts(at) for at, name in enumerate(replicate_names, 1)}
            region_names = saved["regions"].tolist()
            context.regions = {name: saved[f"region{at}"] for at, name in enumerate(region_names)}
            context.site_classes = saved["site_classes"]
            context.contig_lengths = saved["contig_lengths"]
        return context
