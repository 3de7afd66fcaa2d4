"""What the one pass over a prediction feeds. A submission's 100,001 levels are counted, not sorted."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from epic_bench.array_types import Array
from epic_bench.scoring.levels import TOP_LEVEL
from epic_bench.scoring.tally import Tally

# The score that each level stands for, from 0 to 1.
LEVEL_SCORES = np.arange(TOP_LEVEL + 1) / TOP_LEVEL

_UNSELECTED_ROW = -1


@dataclass(frozen=True)
class Segment:
    """Consecutive scores from the offset `start` on, and which of their positions the mask has `selected`.

    Integers are levels, which are a submission's values times 100,000. Floats are the scores themselves.
    """

    start: int
    scores: Array
    selected: Array

    @property
    def stop(self) -> int:
        return self.start + len(self.scores)

    @property
    def are_levels(self) -> bool:
        return self.scores.dtype.kind != "f"

    def among(self, offsets: Array) -> slice:
        """The slice of these ascending offsets that lies in the segment."""
        first, last = offsets.searchsorted((self.start, self.stop))
        return slice(first, last)

    def without(self, left_out: Array) -> Array:
        """Which of its positions are selected, and are not among the ascending offsets `left_out`."""
        is_kept = self.selected.copy()
        left_out_here = left_out[self.among(left_out)]
        is_kept[left_out_here - self.start] = False
        return is_kept


class ScoresAt:
    """Picks the scores at some ascending offsets out of the segments that pass."""

    def __init__(self, offsets: Array) -> None:
        self.offsets = offsets
        self.scores = np.zeros(len(offsets))

    def add(self, segment: Segment) -> None:
        here = segment.among(self.offsets)
        self.scores[here] = segment.scores[self.offsets[here] - segment.start]
        if segment.are_levels:
            self.scores[here] /= TOP_LEVEL

    def levels(self, offsets: Array) -> Array:
        """The picked scores times 100,000, at any of the offsets that it was made with."""
        scores = self.scores[self.offsets.searchsorted(offsets)]
        return np.asarray(np.rint(scores * TOP_LEVEL), np.int64)


def tally_of(levels: Array, counts: Array, histogram: Array) -> Tally:
    """The tally of positives with these `levels` and read `counts`, among positions counted by level."""
    tally = Tally(levels / TOP_LEVEL, counts)
    tally.add(LEVEL_SCORES, histogram)
    return tally


def _lie_in(spans: Array, offsets: Array) -> Array:
    """Which offsets lie in any of the spans, which are rows of a start and an end, and may overlap."""
    starts, ends = np.sort(spans, axis=0).T
    begun = starts.searchsorted(offsets, "right")
    ended = ends.searchsorted(offsets, "right")
    return np.asarray(begun > ended)


class GroupHistograms:
    """All that EPIC's metrics need: the scores at the reads, and each group's positions counted by level.

    The reads lie at `offsets` and have `counts`. Those at or below the `noise_threshold` are noise, and are
    neither positives nor negatives. A group is rows of a start and an end offset, such as one strand, and
    the group None is everything.

    Groups may overlap. So the vector is cut wherever one begins or ends, and stretches that are in the same
    groups are one class, with one histogram. Each position is then counted once, however many groups there
    are, and a group's histogram is the sum of its classes'.
    """

    def __init__(
        self,
        length: int,
        offsets: Array,
        counts: Array,
        is_selected: Array,
        noise_threshold: float,
        groups: Mapping[Hashable, Array],
    ) -> None:
        self.reads = ScoresAt(offsets)
        self.counts = counts
        self.is_selected = is_selected
        self.is_noise = counts <= noise_threshold

        groups = {None: np.array([[0, length]]), **groups}
        self._stretch_starts = np.unique(np.concatenate([spans.ravel() for spans in groups.values()]))
        stretches_by_group = [_lie_in(spans, self._stretch_starts) for spans in groups.values()]
        classes_by_group, class_of_stretch = np.unique(stretches_by_group, axis=1, return_inverse=True)
        self._has_class = dict(zip(groups, classes_by_group, strict=True))
        self._class_of_stretch = class_of_stretch.ravel()
        self._class_of_read = self._class_of_stretch[self._stretch_at(offsets)]

        # One more row is for the positions that are not selected, whatever their class.
        rows = classes_by_group.shape[1] + 1
        count_type = np.int32 if length < 2**31 else np.int64
        self._histograms: Array = np.zeros((rows, len(LEVEL_SCORES)), count_type)

    def _stretch_at(self, offsets: Array) -> Array:
        return np.asarray(self._stretch_starts.searchsorted(offsets, "right") - 1)

    def add(self, segment: Segment) -> None:
        """Picks the segment's scores at the reads, and counts its positions if the scores are levels.

        Floats have no histogram. The caller counts them later, once the positives' scores are known.
        """
        self.reads.add(segment)
        if not segment.are_levels:
            return
        levels = segment.scores
        one = self._histograms.dtype.type(1)  # `add.at` is fast only with the array's own type.
        first, last = self._stretch_at(np.array([segment.start, segment.stop - 1]))
        selected = np.count_nonzero(segment.selected)
        if selected == 0:
            np.add.at(self._histograms[_UNSELECTED_ROW], levels, one)
        elif selected == len(levels) and first == last:
            np.add.at(self._histograms[self._class_of_stretch[first]], levels, one)
        else:
            edges = self._stretch_starts[first : last + 2].clip(segment.start, segment.stop)
            classes = self._class_of_stretch[first : last + 1].repeat(np.diff(edges))
            rows = np.where(segment.selected, classes, _UNSELECTED_ROW)
            np.add.at(self._histograms.reshape(-1), rows * len(LEVEL_SCORES) + levels, one)

    @cached_property
    def _all_selected(self) -> Array:
        """The histogram of all selected positions, which is often asked for once the pass is over."""
        return np.asarray(self._histograms[:_UNSELECTED_ROW].sum(axis=0, dtype=np.int64))

    def _histogram_with_noise(self, group: Hashable, selected: bool, unselected: bool) -> Array:
        """A new histogram of the group's selected positions, of all unselected ones, or of both."""
        histogram = np.zeros(len(LEVEL_SCORES), np.int64)
        if unselected:
            histogram += self._histograms[_UNSELECTED_ROW]
        if selected and group is None:
            histogram += self._all_selected
        elif selected:
            for row in np.flatnonzero(self._has_class[group]):
                histogram += self._histograms[row]
        return histogram

    def _reads_in(self, group: Hashable, selected: bool, unselected: bool) -> Array:
        """Which reads lie on the group's selected positions, on any unselected one, or on either."""
        is_in_group = self._has_class[group][self._class_of_read]
        return np.where(self.is_selected, is_in_group & selected, unselected)

    def histogram(self, group: Hashable = None, *, selected: bool = True, unselected: bool = False) -> Array:
        """The number of positions at each level, less the noise. By default, of the group's selected ones."""
        histogram = self._histogram_with_noise(group, selected, unselected)
        is_noise_inside = self._reads_in(group, selected, unselected) & self.is_noise
        np.subtract.at(histogram, self.reads.levels(self.reads.offsets[is_noise_inside]), 1)
        return histogram

    def histogram_with_noise(self, *, unselected: bool = False) -> Array:
        """The number of all selected positions at each level, and on request of the others too."""
        return self._histogram_with_noise(None, selected=True, unselected=unselected)

    def tally(
        self,
        group: Hashable = None,
        *,
        selected: bool = True,
        unselected: bool = False,
        reads: Array | None = None,
    ) -> Tally:
        """The tally of the group's selected positions, of all unselected ones, or of both.

        `reads` has a yes or no for each read. If it is given, the other reads' positions are left out.
        """
        is_inside = self._reads_in(group, selected, unselected)
        is_positive = is_inside & ~self.is_noise
        if reads is not None:
            is_positive &= reads
        tally = Tally(self.reads.scores[is_positive], self.counts[is_positive])
        tally.add(LEVEL_SCORES, self._histogram_with_noise(group, selected, unselected))
        tally.remove(self.reads.scores[is_inside & ~is_positive])
        return tally
