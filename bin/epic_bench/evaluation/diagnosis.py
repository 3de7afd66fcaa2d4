"""The breakdowns that count for themselves, and the summits. They cost time, so `sweep` does without."""

from collections.abc import Iterable, Iterator
from typing import Self

import numpy as np

from epic_bench.challenge.initiator import MINUS, PLUS
from epic_bench.evaluation.block_histogram import BlockHistogram
from epic_bench.evaluation.breakdowns import Breakdown
from epic_bench.evaluation.reference import Reference
from epic_bench.formats.store import Store
from epic_bench.scoring.accumulators import Picker, Stretch, Tallies, tally_of
from epic_bench.scoring.bootstrap import BLOCKS
from epic_bench.scoring.result import Group, Summits
from epic_bench.scoring.spans import outside, within
from epic_bench.scoring.tally import TOP_LEVEL, Array

_LEVELS = TOP_LEVEL + 1


class ByResolution(Breakdown):
    by = "resolution"

    def __init__(self, reference: Reference, store: Store) -> None:
        super().__init__(reference, store)
        self._highest = reference.resolutions.empty()

    def add(self, stretch: Stretch) -> None:
        if (levels := self.reference.kept_levels(stretch)) is not None:
            self.reference.resolutions.fill(self._highest, stretch.start, levels)

    def merge(self, other: Self) -> None:
        np.maximum(self._highest, other._highest, out=self._highest)

    def scored(self, counted: Tallies) -> Iterator[Group]:
        for bins, highest in self.reference.resolutions.widened(self._highest):
            histogram = np.zeros(_LEVELS, np.int64)
            for _, own in bins.by_block(highest):
                np.add.at(histogram, own[own > 0] - 1, 1)
            levels = highest[bins.positives] - 1
            group = self.group(str(bins.width), tally_of(levels, bins.counts, histogram))
            parts = ((block, own[own > 0] - 1, None) for block, own in bins.by_block(highest))
            yield self.with_interval(group, parts, levels, bins.positive_blocks)


class ByRegion(Breakdown):
    """Of a class that holds most positions, it counts the rest and takes that from the whole."""

    by = "region"

    def __init__(self, reference: Reference, store: Store) -> None:
        super().__init__(reference, store)
        length, regions = self.truth.template.length, reference.regions
        self._large = {name for name, spans in regions.items() if np.diff(spans).sum() > length / 2}
        self._counted = regions | {name: outside(regions[name], length) for name in self._large}
        self._histograms = {name: BlockHistogram(store) for name in regions}

    def add(self, stretch: Stretch) -> None:
        if not self._histograms or (levels := self.reference.kept_levels(stretch)) is None:
            return
        start = stretch.start
        for first, last in within(self.reference.blocks, start, start + len(levels))[1].tolist():
            block = int(self.reference.block_at(first))
            for name, spans in self._counted.items():
                if own := (within(spans, first, last)[1] - start).tolist():
                    self._histograms[name].add(block, np.concatenate([levels[low:high] for low, high in own]))

    def merge(self, other: Self) -> None:
        for name, histogram in self._histograms.items():
            histogram.merge(other._histograms[name])

    def scored(self, counted: Tallies) -> Iterator[Group]:
        reference = self.reference
        levels = counted.reads.levels(reference.positives)
        for name, histogram in self._histograms.items():
            inside = reference.regions[name].ravel().searchsorted(reference.positives, "right") % 2 == 1
            total, parts = histogram.total(), histogram.parts()
            if name in self._large:
                total, parts = counted.histogram() - total, _rest(counted, parts)
            group = self.group(name, tally_of(levels[inside], reference.counts[inside], total))
            yield self.with_interval(group, parts, levels[inside], reference.positive_blocks[inside])


def _rest(counted: Tallies, parts: Iterable[tuple[int, Array, Array]]) -> Iterator[tuple[int, Array, Array]]:
    """Each block's positions, less those in the parts."""
    for block in range(BLOCKS):
        levels = np.flatnonzero((histogram := counted.histogram(block)) > 0)
        yield block, levels, histogram[levels]
    yield from ((block, levels, -times) for block, levels, times in parts)


class ByInitiator(Breakdown):
    """Whether the base is a purine that follows a pyrimidine, on its own strand. It needs the genome."""

    by = "initiator"

    def __init__(self, reference: Reference, store: Store) -> None:
        super().__init__(reference, store)
        self._classes = reference.site_classes
        self._histogram = np.zeros(_LEVELS + 1, np.int64)  # The last cell takes the level -1.

    def add(self, stretch: Stretch) -> None:
        if self._classes is not None and (levels := self.reference.kept_levels(stretch)) is not None:
            classes = self._classes[stretch.start % len(self._classes) :][: len(levels)]
            np.add.at(self._histogram, levels.compress(classes & (PLUS, MINUS)[stretch.strand] > 0), 1)

    def merge(self, other: Self) -> None:
        self._histogram += other._histogram

    def scored(self, counted: Tallies) -> Iterator[Group]:
        if self._classes is None:
            return
        levels, counts = counted.reads.levels(self.reference.positives), self.reference.counts
        strands, offsets = np.divmod(self.reference.positives, len(self._classes))
        inside, histogram = self._classes[offsets] & np.where(strands, MINUS, PLUS) > 0, self._histogram[:-1]
        yield self.group("yes", tally_of(levels[inside], counts[inside], histogram))
        yield self.group("no", tally_of(levels[~inside], counts[~inside], counted.histogram() - histogram))


class ByReplicate(Breakdown):
    """The entry, and each other replicate, with one replicate alone as the truth."""

    by = "replicate"

    def __init__(self, reference: Reference, store: Store) -> None:
        super().__init__(reference, store)
        self._pickers = {name: Picker(counts.offsets) for name, counts in reference.replicates.items()}

    def add(self, stretch: Stretch) -> None:
        for picker in self._pickers.values():
            picker.add(stretch)

    def merge(self, other: Self) -> None:
        for name, picker in self._pickers.items():
            picker.merge(other._pickers[name])

    def scored(self, counted: Tallies) -> Iterator[Group]:
        reference = self.reference
        # What is noise depends on which replicate is the truth.
        ranked = counted.histogram_with_noise()
        for judge, counts in reference.replicates.items():
            levels = self._pickers[judge].levels(counts.offsets)
            is_positive = counts.values > reference.noise_threshold
            histogram = ranked - np.bincount(levels[~is_positive], minlength=_LEVELS)
            tally = tally_of(levels[is_positive], counts.values[is_positive], histogram)
            yield self.group(f"entry against {judge}", tally)
            for name in reference.replicates:
                if name != judge:
                    yield self.group(f"{name} against {judge}", reference.yardsticks[name, judge])


DIAGNOSES: list[type[Breakdown]] = [ByResolution, ByRegion, ByInitiator, ByReplicate]


class SummitOffsets:
    """An accumulator."""

    def __init__(self, reference: Reference) -> None:
        self._reference = reference
        self._levels: Array = reference.loci.empty()

    def add(self, stretch: Stretch) -> None:
        if (levels := self._reference.kept_levels(stretch)) is not None:
            self._reference.loci.fill(self._levels, stretch.start, levels)

    def merge(self, other: Self) -> None:
        np.maximum(self._levels, other._levels, out=self._levels)

    def summits(self) -> Summits:
        return self._reference.loci.summits(self._levels)
