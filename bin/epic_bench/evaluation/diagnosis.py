"""The breakdowns that count for themselves, and the summits. They cost time, so `sweep` does without."""

from collections.abc import Iterator
from typing import Self

import numpy as np

from epic_bench.challenge.initiator import MINUS, PLUS
from epic_bench.evaluation.block_histogram import BlockHistogram
from epic_bench.evaluation.breakdowns import Breakdown
from epic_bench.evaluation.reference import Reference
from epic_bench.formats.store import Store
from epic_bench.scoring.accumulators import Picker, Stretch, Tallies, tally_of
from epic_bench.scoring.result import Group, Summits
from epic_bench.scoring.spans import within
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
    by = "region"

    def __init__(self, reference: Reference, store: Store) -> None:
        super().__init__(reference, store)
        self._histograms = {name: BlockHistogram(store) for name in reference.regions}

    def add(self, stretch: Stretch) -> None:
        if not self._histograms or (levels := self.reference.kept_levels(stretch)) is None:
            return
        start = stretch.start
        for first, last in within(self.reference.blocks, start, start + len(levels))[1].tolist():
            block = int(self.reference.block_at(first))
            for name, spans in self.reference.regions.items():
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
            group = self.group(name, tally_of(levels[inside], reference.counts[inside], histogram.total()))
            yield self.with_interval(
                group, histogram.parts(), levels[inside], reference.positive_blocks[inside]
            )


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
        ranked = counted.histogram() + np.bincount(counted.reads.levels(reference.noise), minlength=_LEVELS)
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
