"""The costlier diagnostics: summit accuracy, and metrics by resolution, region, initiator and replicate.

Each needs its own counting during the pass over an entry, so `sweep` and `blend` skip them.

A level is a submitted value times 100,000: an integer from 0 to `TOP_LEVEL`. A histogram counts positions by
level. An offset is a position's index in a vector. A block is one of the stretches of the genome that the
bootstrap reweights. Noise is the positions with reads, but no more than the noise threshold. `calls` has, for
each level, the share of its positions that are among the entry's top-scored ones, of which there are as many
as positives.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from epic_bench.advice.inspection import on_initiators
from epic_bench.array_types import Array
from epic_bench.challenge.initiator import MINUS, PLUS
from epic_bench.evaluation.breakdowns import group_of
from epic_bench.evaluation.context import ScoringContext
from epic_bench.evaluation.sites import PLUS_STRAND
from epic_bench.scoring import bootstrap
from epic_bench.scoring.accumulators import GroupHistograms, ScoresAt, Segment, tally_of
from epic_bench.scoring.levels import TOP_LEVEL
from epic_bench.scoring.result import Group, Summits
from epic_bench.scoring.spans import lie_in, overlapping
from epic_bench.storage.store import Store
from epic_bench.wording.findings import describe

_LEVELS = TOP_LEVEL + 1
# The level given to positions that are not scored. As an index it is the last cell, so a histogram with one
# spare cell can count a whole segment, with no copy that leaves them out.
_UNSCORED = -1


class _BlockHistogram:
    """Counts one group's positions by level, for each bootstrap block and in `total`.

    A hundred whole histograms for each group would be too large. The pass goes block by block, so when the
    next block begins, the levels that occurred and their counts are moved to `store`.
    """

    def __init__(self, store: Store) -> None:
        self.total = np.zeros(_LEVELS, np.int64)
        self._store = store
        # Each finished block's number, and where its levels and counts start and stop in the store.
        self._stored: list[tuple[int, int, int]] = []
        self._current_block = 0
        self._current_counts = np.zeros(_LEVELS + 1, np.int32)

    def add(self, block: int, levels: Array) -> None:
        """Counts one position of this block for each value in `levels`."""
        if block != self._current_block:
            self.finish_block()
            self._current_block = block
        np.add.at(self._current_counts, levels, np.int32(1))

    def finish_block(self) -> None:
        """Moves the current block's counts to the store, and adds them to `total`."""
        counts = self._current_counts[:_LEVELS]
        levels = np.flatnonzero(counts > 0)
        start = self._store.append(np.concatenate([levels, counts.take(levels)]))
        self._stored.append((self._current_block, start, start + 2 * len(levels)))
        self.total += counts
        self._current_counts.fill(0)

    def by_block(self) -> Iterator[bootstrap.BlockLevels]:
        """Yields each finished block's number, the levels that occur in it, and the count of each level."""
        for block, start, stop in self._stored:
            levels, counts = self._store.read(start, stop).reshape(2, -1)
            yield block, levels, counts


class Diagnosis:
    """Collects the diagnostics: call `add` with each segment of an entry, and then `summits` and `groups`.

    `store` is a scratch file of integers, for the histograms of the regions.
    """

    def __init__(self, context: ScoringContext, store: Store) -> None:
        self._context = context
        self._best_in_bins = context.resolutions.empty()
        self._best_in_loci = context.loci.empty()
        self._region_histograms = {name: _BlockHistogram(store) for name in context.regions}
        self._initiator_histogram = np.zeros(_LEVELS + 1, np.int64)
        self._at_replicate_reads = {
            name: ScoresAt(counts.offsets) for name, counts in context.replicates.items()
        }

    def add(self, segment: Segment) -> None:
        """Counts the levels of the next segment, which must lie on one strand."""
        if not segment.selected.any():
            return
        is_scored = segment.selected_except(self._context.noise)
        levels = segment.scores if is_scored.all() else np.where(is_scored, segment.scores, _UNSCORED)
        self._context.resolutions.fill(self._best_in_bins, segment.start, levels)
        self._context.loci.fill(self._best_in_loci, segment.start, levels)
        self._count_regions(segment, levels)
        self._count_initiators(segment.start, levels)
        for at_reads in self._at_replicate_reads.values():
            at_reads.add(segment)

    def _count_regions(self, segment: Segment, levels: Array) -> None:
        """Adds the segment's levels to the histogram of each class of regions, block by block."""
        for block, overlap in self._context.blocks_in(segment):
            for name, region_spans in self._context.regions.items():
                _, spans = overlapping(
                    region_spans, segment.start + overlap.start, segment.start + overlap.stop
                )
                pieces = [levels[start:stop] for start, stop in (spans - segment.start).tolist()]
                if pieces:
                    self._region_histograms[name].add(block, np.concatenate(pieces))

    def _count_initiators(self, start: int, levels: Array) -> None:
        """Adds to the initiator histogram those `levels` that lie at an initiator on their own strand.

        `levels` begin at the offset `start`. An initiator is a purine that follows a pyrimidine.
        """
        strand, first_base = divmod(start, self._context.truth.template.strand_length)
        initiator_flag = PLUS if strand == PLUS_STRAND else MINUS
        classes = self._context.site_classes[first_base : first_base + len(levels)]
        is_initiator = (classes & initiator_flag) > 0
        np.add.at(self._initiator_histogram, levels.compress(is_initiator), 1)

    def summits(self) -> Summits:
        """How far each locus's best-scored base lies from its base with most reads, after the pass."""
        return self._context.loci.summits(self._best_in_loci)

    def groups(self, histograms: GroupHistograms, calls: Array) -> Iterator[Group]:
        """Yields the groups by resolution, region, initiator and replicate. Call it after the pass.

        `histograms` must have been filled by the same pass. Without a genome there are no initiator groups.
        """
        positive_levels = histograms.reads.levels(self._context.positives)
        yield from self._by_resolution()
        yield from self._by_region(positive_levels, calls)
        if len(self._context.site_classes):
            yield from self._by_initiator(positive_levels, histograms.histogram(), calls)
        yield from self._by_replicate(histograms.histogram_with_noise())

    def _with_interval(
        self,
        group: Group,
        levels_by_block: Iterable[bootstrap.BlockLevels],
        positive_levels: Array,
        positive_blocks: Array,
    ) -> Group:
        """The group with the interval of its prauc, or with the reason why it has none.

        `levels_by_block` has the levels of all the group's positions, block by block.
        """
        reason = bootstrap.why_no_interval(positive_blocks)
        if reason:
            return replace(group, no_interval=describe(reason))
        interval = bootstrap.group_interval(
            self._context.weights, group.metrics["prauc"], levels_by_block, positive_levels, positive_blocks
        )
        return replace(group, interval=interval)

    def _by_resolution(self) -> Iterator[Group]:
        """Yields a group for each bin width, in which bins are scored in place of positions.

        A bin's score is the highest level in it, and its count is the sum of its reads.
        """
        # A bin holds its highest level plus 1, so that 0 is left for bins with no scored position.
        for bins, highest in self._context.resolutions.highest_by_width(self._best_in_bins):
            histogram = np.zeros(_LEVELS, np.int64)
            for _, block_bins in bins.by_block(highest):
                np.add.at(histogram, block_bins[block_bins > 0] - 1, 1)
            positive_levels = highest[bins.positives] - 1
            group = group_of("resolution", str(bins.width), tally_of(positive_levels, bins.counts, histogram))
            levels_by_block = (
                (block, block_bins[block_bins > 0] - 1, None) for block, block_bins in bins.by_block(highest)
            )
            yield self._with_interval(group, levels_by_block, positive_levels, bins.positive_blocks)

    def _by_region(self, positive_levels: Array, calls: Array) -> Iterator[Group]:
        """Yields the scores within each class of regions."""
        context = self._context
        for name, histogram in self._region_histograms.items():
            histogram.finish_block()
            is_inside = lie_in(context.regions[name], context.positives)
            levels = positive_levels[is_inside]
            tally = tally_of(levels, context.counts[is_inside], histogram.total)
            group = group_of("region", name, tally, calls)
            yield self._with_interval(group, histogram.by_block(), levels, context.positive_blocks[is_inside])

    def _by_initiator(self, positive_levels: Array, histogram: Array, calls: Array) -> Iterator[Group]:
        """Yields the group "yes" for initiators (purines after a pyrimidine), and "no" for all other bases.

        `histogram` counts all scored positions.
        """
        context = self._context
        at_initiators = self._initiator_histogram[:_LEVELS]
        is_initiator = on_initiators(context.site_classes, context.positives)
        sides = {"yes": (is_initiator, at_initiators), "no": (~is_initiator, histogram - at_initiators)}
        for name, (is_member, own_histogram) in sides.items():
            tally = tally_of(positive_levels[is_member], context.counts[is_member], own_histogram)
            yield group_of("initiator", name, tally, calls)

    def _by_replicate(self, ranked_histogram: Array) -> Iterator[Group]:
        """With each biological replicate as the truth, yields a group for the entry and each other replicate.

        `ranked_histogram` counts all ranked positions, noise included, since which are noise depends on the
        replicate.
        """
        for truth_name, truth in self._context.replicates.items():
            levels = self._at_replicate_reads[truth_name].levels(truth.offsets)
            is_positive = truth.values > self._context.noise_threshold
            noise_histogram = np.bincount(levels[~is_positive], minlength=_LEVELS)
            tally = tally_of(
                levels[is_positive], truth.values[is_positive], ranked_histogram - noise_histogram
            )
            yield group_of("replicate", f"entry against {truth_name}", tally)
            for (first, second), replicate_tally in self._context.replicate_tallies.items():
                if second == truth_name:
                    yield group_of("replicate", f"{first} against {truth_name}", replicate_tally)
