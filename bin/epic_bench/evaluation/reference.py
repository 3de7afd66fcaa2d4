"""What follows from a challenge's truth, genome and regions alone. Each part is worked out once."""

import logging
from functools import cached_property
from itertools import permutations
from pathlib import Path

import numpy as np

from epic_bench.challenge.truth import Truth
from epic_bench.errors import InputError
from epic_bench.evaluation.regions import region_offsets
from epic_bench.evaluation.sites import Sites
from epic_bench.formats.counts import Counts
from epic_bench.scoring import bootstrap
from epic_bench.scoring.accumulators import Stretch
from epic_bench.scoring.bins import Resolutions
from epic_bench.scoring.summits import Loci
from epic_bench.scoring.tally import Array, Tally

log = logging.getLogger(__name__)


class Reference:
    """`positives` are the offsets of the ranked reads that are no noise, and `counts` their counts."""

    def __init__(self, truth: Truth, noise_threshold: float, regions: Path | None = None) -> None:
        self.truth, self.noise_threshold = truth, noise_threshold
        offsets, counts = truth.counts.offsets, truth.counts.values
        self.is_ranked = truth.ranked.at(offsets)
        is_positive = self.is_ranked & (counts > noise_threshold)
        self.positives, self.counts = offsets[is_positive], counts[is_positive]
        self._noise = offsets[self.is_ranked & ~is_positive]
        edges = truth.block_edges(bootstrap.BLOCKS)
        self.blocks = truth.template.on_both_strands(np.column_stack([edges[:-1], edges[1:]]))
        self.positive_blocks = self.block_at(self.positives)
        self.draws = bootstrap.raw_draws(truth.public.id)
        self.weights = bootstrap.exponential_weights(self.draws)
        found = filter(Path.exists, [*truth.gold.regions_files, *truth.public.regions_files])
        self._regions_file = regions or next(found, None)

    def block_at(self, offsets: Array | int) -> Array:
        return np.asarray((self.blocks[:, 0].searchsorted(offsets, "right") - 1) % bootstrap.BLOCKS)

    def kept_levels(self, stretch: Stretch) -> Array | None:
        """With -1 where a position is noise or not ranked. None if no position is ranked."""
        ranked, levels = np.count_nonzero(stretch.selected), stretch.scores
        if not ranked:
            return None
        noise = self._noise[slice(*self._noise.searchsorted((stretch.start, stretch.start + len(levels))))]
        if ranked < len(levels) or len(noise):
            levels = np.where(stretch.selected, levels, -1)
            levels[noise - stretch.start] = -1
        return levels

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
        return region_offsets(self._regions_file, self.truth.public, self.sites) if self._regions_file else {}

    @cached_property
    def site_classes(self) -> Array | None:
        """The scores need no genome, so a faulty one does not stop them."""
        try:
            return self.truth.public.site_classes
        except InputError as fault:
            log.warning("Initiators are not scored apart. %s", fault)
            return None

    @cached_property
    def replicates(self) -> dict[str, Counts]:
        return self.truth.read_replicates()

    @cached_property
    def yardsticks(self) -> dict[tuple[str, str], Tally]:
        """One replicate's counts as the scores, against another's as the truth."""
        return {
            (scored, judge): self._yardstick(self.replicates[scored], self.replicates[judge])
            for scored, judge in permutations(self.replicates, 2)
        }

    def _yardstick(self, scored: Counts, judge: Counts) -> Tally:
        _, own, theirs = np.intersect1d(scored.offsets, judge.offsets, True, return_indices=True)
        scores = np.zeros(len(judge.offsets))
        scores[theirs] = scored.values[own]
        is_positive = judge.values > self.noise_threshold
        tally = Tally(scores[is_positive], judge.values[is_positive])
        tally.add(np.sort(scored.values))
        tally.add(np.zeros(1), np.array([self.truth.ranked_positions - len(scored.values)]))
        tally.remove(scores[~is_positive])
        return tally
