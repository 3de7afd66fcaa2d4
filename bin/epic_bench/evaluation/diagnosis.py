"""The summits, and the groups that need counts of their own. They cost time, so `sweep` does without."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from epic_bench.advice.inspection import on_initiators
from epic_bench.array_types import Array
from epic_bench.challenge.initiator import MINUS, PLUS
from epic_bench.evaluation.breakdowns import group_of
from epic_bench.evaluation.context import ScoringContext
from epic_bench.scoring import bootstrap
from epic_bench.scoring.accumulators import GroupHistograms, ScoresAt, Segment, tally_of
from epic_bench.scoring.levels import TOP_LEVEL
from epic_bench.scoring.result import Group, Summits
from epic_bench.scoring.spans import inside, within
from epic_bench.storage.store import Store
from epic_bench.wording.findings import describe

_LEVELS = TOP_LEVEL + 1


class _BlockHistogram:
    """The pass goes block by block, so each block's counts are put in `store` when the next one begins."""

    def __init__(self, store: Store) -> None:
        self._store, self._block = store, 0
        self._stored: list[tuple[int, int, int]] = []
        self._open = np.zeros(_LEVELS + 1, np.int32)  # The last cell takes the level -1.
        self.total = np.zeros(_LEVELS, np.int64)

    def add(self, block: int, levels: Array) -> None:
        if block != self._block:
            self.close()
            self._block = block
        np.add.at(self._open, levels, np.int32(1))

    def close(self) -> None:
        levels = np.flatnonzero(self._open[:-1] > 0)
        start = self._store.append(np.concatenate([levels, self._open.take(levels)]))
        self._stored.append((self._block, start, start + 2 * len(levels)))
        self.total += self._open[:-1]
        self._open.fill(0)

    def parts(self) -> Iterator[bootstrap.BlockLevels]:
        for block, start, stop in self._stored:
            levels, times = self._store.read(start, stop).reshape(2, -1)
            yield block, levels, times


class Diagnosis:
    """An accumulator. `store` takes integers that are too many for memory."""

    def __init__(self, context: ScoringContext, store: Store) -> None:
        self._context = context
        self._bins, self._loci = context.resolutions.empty(), context.loci.empty()
        self._regions = {name: _BlockHistogram(store) for name in context.regions}
        self._initiators = np.zeros(_LEVELS + 1, np.int64)  # The last cell takes the level -1.
        self._replicates = {name: ScoresAt(counts.offsets) for name, counts in context.replicates.items()}

    def add(self, segment: Segment) -> None:
        context, start = self._context, segment.start
        if not segment.selected.any():
            return
        is_scored = segment.without(context.noise)
        levels = segment.scores if is_scored.all() else np.where(is_scored, segment.scores, -1)
        context.resolutions.fill(self._bins, start, levels)
        context.loci.fill(self._loci, start, levels)
        for block, part in context.blocks_in(segment):
            for name, spans in context.regions.items():
                if rows := (within(spans, start + part.start, start + part.stop)[1] - start).tolist():
                    self._regions[name].add(block, np.concatenate([levels[low:high] for low, high in rows]))
        strand, offset = divmod(start, context.truth.template.strand_length)
        classes = context.site_classes[offset : offset + len(levels)]
        np.add.at(self._initiators, levels.compress(classes & (PLUS, MINUS)[strand] > 0), 1)
        for picked in self._replicates.values():
            picked.add(segment)

    def summits(self) -> Summits:
        return self._context.loci.summits(self._loci)

    def groups(self, counted: GroupHistograms, calls: Array) -> Iterator[Group]:
        levels = counted.reads.levels(self._context.positives)
        yield from self._by_resolution()
        yield from self._by_region(levels, calls)
        if len(self._context.site_classes):
            yield from self._by_initiator(levels, counted.histogram(), calls)
        yield from self._by_replicate(counted.histogram_with_noise())

    def _with_interval(
        self, group: Group, parts: Iterable[bootstrap.BlockLevels], levels: Array, blocks: Array
    ) -> Group:
        """`levels` and `blocks` are those of the group's positives."""
        if reason := bootstrap.why_no_interval(blocks):
            return replace(group, no_interval=describe(reason))
        weights, prauc = self._context.weights, group.metrics["prauc"]
        return replace(group, interval=bootstrap.group_interval(weights, prauc, parts, levels, blocks))

    def _by_resolution(self) -> Iterator[Group]:
        for bins, highest in self._context.resolutions.widened(self._bins):
            histogram = np.zeros(_LEVELS, np.int64)
            for _, part in bins.by_block(highest):
                np.add.at(histogram, part[part > 0] - 1, 1)
            levels = highest[bins.positives] - 1
            group = group_of("resolution", str(bins.width), tally_of(levels, bins.counts, histogram))
            parts = ((block, part[part > 0] - 1, None) for block, part in bins.by_block(highest))
            yield self._with_interval(group, parts, levels, bins.positive_blocks)

    def _by_region(self, levels: Array, calls: Array) -> Iterator[Group]:
        context = self._context
        for name, histogram in self._regions.items():
            histogram.close()
            here = inside(context.regions[name], context.positives)
            group = group_of(
                "region", name, tally_of(levels[here], context.counts[here], histogram.total), calls
            )
            yield self._with_interval(group, histogram.parts(), levels[here], context.positive_blocks[here])

    def _by_initiator(self, levels: Array, histogram: Array, calls: Array) -> Iterator[Group]:
        """Whether the base is a purine that follows a pyrimidine, on its own strand."""
        context, initiators = self._context, self._initiators[:-1]
        yes = on_initiators(context.site_classes, context.positives)
        yield group_of("initiator", "yes", tally_of(levels[yes], context.counts[yes], initiators), calls)
        yield group_of(
            "initiator", "no", tally_of(levels[~yes], context.counts[~yes], histogram - initiators), calls
        )

    def _by_replicate(self, ranked: Array) -> Iterator[Group]:
        """The entry and each other replicate, with one replicate as the truth, which says what is noise."""
        for truth, counts in self._context.replicates.items():
            levels = self._replicates[truth].levels(counts.offsets)
            is_positive = counts.values > self._context.noise_threshold
            histogram = ranked - np.bincount(levels[~is_positive], minlength=_LEVELS)
            tally = tally_of(levels[is_positive], counts.values[is_positive], histogram)
            yield group_of("replicate", f"entry against {truth}", tally)
            for (first, second), tally in self._context.replicate_tallies.items():
                if second == truth:
                    yield group_of("replicate", f"{first} against {truth}", tally)
