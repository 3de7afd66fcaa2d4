"""What follows from a challenge's truth, genome and regions alone. Each part is worked out once."""

import hashlib
from collections.abc import Iterator
from functools import cached_property
from itertools import permutations
from pathlib import Path
from typing import Self

import numpy as np

from epic_bench.advice.inspection import classes_for_checks
from epic_bench.array_types import Array
from epic_bench.challenge.folder import Challenge
from epic_bench.challenge.truth import Truth
from epic_bench.evaluation.regions import region_offsets
from epic_bench.evaluation.sites import Sites
from epic_bench.scoring import bootstrap
from epic_bench.scoring.accumulators import Segment
from epic_bench.scoring.bins import Resolutions
from epic_bench.scoring.result import Fingerprint
from epic_bench.scoring.spans import within
from epic_bench.scoring.summits import Loci
from epic_bench.scoring.tally import Tally
from epic_bench.vectors.counts import Counts
from epic_bench.vectors.mask import Mask


def _digest(*arrays: Array) -> str:
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(np.ascontiguousarray(array, array.dtype.newbyteorder("<")).reshape(-1).data)
    return digest.hexdigest()


def counts_at(counts: Counts, offsets: Array) -> Array:
    _, wanted, found = np.intersect1d(offsets, counts.offsets, True, return_indices=True)
    values = np.zeros(len(offsets))
    values[wanted] = counts.values[found]
    return values


class ScoringContext:
    """The offsets of the ranked reads are `noise` or `positives`, and `counts` are the positives'."""

    def __init__(self, truth: Truth, noise_threshold: float, regions: Path | None = None) -> None:
        self.truth, self.noise_threshold, self._regions_file = truth, noise_threshold, regions
        offsets, counts = truth.counts.offsets, truth.counts.values
        self.is_ranked = is_ranked = truth.ranked.at(offsets)
        is_positive = is_ranked & (counts > noise_threshold)
        self.positives, self.counts = offsets[is_positive], counts[is_positive]
        self.noise = offsets[is_ranked & ~is_positive]
        edges = truth.block_edges(bootstrap.BLOCKS)
        self.blocks = truth.template.on_both_strands(np.column_stack([edges[:-1], edges[1:]]))
        self.positive_blocks = self.block_at(self.positives)
        draws = bootstrap.raw_draws(truth.public.id)
        self.weights = bootstrap.exponential_weights(draws)
        self.fingerprint = Fingerprint(
            truth.phase,
            float(noise_threshold),
            truth=_digest(np.array([truth.template.length]), offsets[is_ranked], counts[is_ranked]),
            mask=_digest(truth.ranked.bits),
            bootstrap=_digest(draws, self.blocks[:, 0]),
        )

    def block_at(self, offsets: Array) -> Array:
        return np.asarray((self.blocks[:, 0].searchsorted(offsets, "right") - 1) % bootstrap.BLOCKS)

    def blocks_in(self, segment: Segment) -> Iterator[tuple[int, slice]]:
        """Each bootstrap block that reaches into the segment, and its part of the segment."""
        rows, spans = within(self.blocks, segment.start, segment.stop)
        for row, span in enumerate((spans - segment.start).tolist(), rows.start):
            yield row % bootstrap.BLOCKS, slice(*span)

    @cached_property
    def sites(self) -> Sites:
        return Sites(self.truth.template)

    @cached_property
    def resolutions(self) -> Resolutions:
        reads = self.sites.coordinates(self.positives)
        return Resolutions(self.sites, self.blocks[:, 0], bootstrap.BLOCKS, reads, self.counts)

    @cached_property
    def loci(self) -> Loci:
        return Loci(self.sites, self.sites.minus, self.sites.coordinates(self.positives), self.counts)

    @cached_property
    def regions(self) -> dict[str, Array]:
        """The spans of offsets in each class."""
        found = filter(Path.exists, [*self.truth.gold.regions_files, *self.truth.public.regions_files])
        file = self._regions_file or next(found, None)
        return region_offsets(file, self.truth.public, self.sites) if file else {}

    @cached_property
    def site_classes(self) -> Array:
        return classes_for_checks(self.truth.public)

    @cached_property
    def replicates(self) -> dict[str, Counts]:
        return self.truth.read_replicates()

    @cached_property
    def replicate_tallies(self) -> dict[tuple[str, str], Tally]:
        """The first replicate's counts as the scores, against the second's as the truth."""
        tallies = {}
        for (first, scored), (second, truth) in permutations(self.replicates.items(), 2):
            scores, is_positive = counts_at(scored, truth.offsets), truth.values > self.noise_threshold
            tallies[first, second] = tally = Tally(scores[is_positive], truth.values[is_positive])
            tally.add(np.sort(scored.values))
            tally.add(np.zeros(1), np.array([self.truth.ranked_positions - len(scored.values)]))
            tally.remove(scores[~is_positive])
        return tallies

    def save(self, file: Path) -> None:
        """All that was read, but for the template. It is the truth, so only its owner may read it."""
        arrays = {"ranked": self.truth.ranked.bits, "site_classes": self.site_classes}
        arrays |= {"replicates": np.array([*self.replicates], str), "regions": np.array([*self.regions], str)}
        for number, counts in enumerate([self.truth.counts, *self.replicates.values()]):
            arrays |= {f"offsets{number}": counts.offsets, f"counts{number}": counts.values}
        file.touch(0o600)
        np.savez(file, *self.regions.values(), allow_pickle=False, **arrays)

    @classmethod
    def load(cls, file: Path, challenge: Challenge, phase: str, noise_threshold: float) -> Self:
        """From what `save` wrote in the same run and phase."""
        with np.load(file) as saved:
            names, regions = saved["replicates"].tolist(), saved["regions"].tolist()
            counts, *replicates = (
                Counts(challenge.template.length, saved[f"offsets{number}"], saved[f"counts{number}"])
                for number in range(len(names) + 1)
            )
            self = cls(Truth(challenge, challenge, phase, counts, Mask(saved["ranked"])), noise_threshold)
            self.replicates = dict(zip(names, replicates, strict=True))
            self.regions = {name: saved[f"arr_{number}"] for number, name in enumerate(regions)}
            self.site_classes = saved["site_classes"]
        return self
