"""Accumulators that collect what the metrics need while a prediction is read once, segment by segment.

An offset is a position's index in the vector. A level is a submission's value times 100,000, so there are
only 100,001 levels, and positions are counted in a histogram by level instead of being sorted. "The reads"
are the positions at which the truth has sequencing reads.
"""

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
    """Consecutive `scores` from the offset `start` on, and whether the mask has `selected` each position.

    Integer scores are levels, which are a submission's values times 100,000. Float scores are the values
    themselves.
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

    def slice_of(self, offsets: Array) -> slice:
        """The slice of these ascending offsets that lies in the segment."""
        first, last = offsets.searchsorted((self.start, self.stop))
        return slice(first, last)

    def selected_except(self, left_out: Array) -> Array:
        """A copy of `selected` that is also false at each of the ascending offsets `left_out`."""
        is_kept = self.selected.copy()
        left_out_here = left_out[self.slice_of(left_out)]
        is_kept[left_out_here - self.start] = False
        return is_kept


class ScoresAt:
    """Collects in `scores` the score at each of the ascending `offsets`, from the segments that are added."""

    def __init__(self, offsets: Array) -> None:
        self.offsets = offsets
        self.scores = np.zeros(len(offsets))

    def add(self, segment: Segment) -> None:
        """Notes the scores at those offsets that lie in the segment. Levels are divided by 100,000."""
        here = segment.slice_of(self.offsets)
        self.scores[here] = segment.scores[self.offsets[here] - segment.start]
        if segment.are_levels:
            self.scores[here] /= TOP_LEVEL

    def levels(self, offsets: Array) -> Array:
        """The collected scores at `offsets`, as levels. Each offset must be one of `self.offsets`."""
        scores = self.scores[self.offsets.searchsorted(offsets)]
        return np.asarray(np.rint(scores * TOP_LEVEL), np.int64)


def tally_of(levels: Array, counts: Array, histogram: Array) -> Tally:
    """The tally of positives with these `levels` and read `counts`.

    `histogram` has the number of positions at each level, the positives included.
    """
    tally = Tally(levels / TOP_LEVEL, counts)
    tally.add(LEVEL_SCORES, histogram)
    return tally


def _lie_in(spans: Array, offsets: Array) -> Array:
    """Which offsets lie in any of the spans, which are rows of a start and an end, and may overlap."""
    # An offset lies in some span if more spans have begun than have ended at or before it.
    starts, ends = np.sort(spans, axis=0).T
    begun = starts.searchsorted(offsets, "right")
    ended = ends.searchsorted(offsets, "right")
    return np.asarray(begun > ended)


class GroupHistograms:
    """All that EPIC's metrics need: the scores at the reads, and each group's positions counted by level.

    The vector has `length` positions. The reads lie at `offsets` and have `counts`, and `is_selected` says
    whether the mask selects each. A position whose count is at or below the `noise_threshold` is noise, and
    is neither a positive nor a negative. A group, such as one strand, is an array with rows of a start and an
    end offset. The group None is the whole vector.

    Groups may overlap. So the vector is cut into stretches wherever a group's span begins or ends. Stretches
    that are in the same groups form one class, with one histogram. Each position is then counted once,
    however many groups there are, and a group's histogram is the sum of its classes' histograms.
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
        # A table of booleans with a row for each group and a column for each stretch. Its distinct columns
        # are the classes.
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
        """The index of the stretch that each offset lies in."""
        return np.asarray(self._stretch_starts.searchsorted(offsets, "right") - 1)

    def add(self, segment: Segment) -> None:
        """Collects the segment's scores at the reads, and counts its positions if the scores are levels.

        Float scores do not fit a histogram by level. The caller counts those positions later, once the
        positives' scores are known.
        """
        self.reads.add(segment)
        if not segment.are_levels:
            return
        levels = segment.scores
        one = self._histograms.dtype.type(1)  # `add.at` is fast only with the array's own type.
        first, last = self._stretch_at(np.array([segment.start, segment.stop - 1]))
        selected_count = np.count_nonzero(segment.selected)
        if selected_count == 0:
            np.add.at(self._histograms[_UNSELECTED_ROW], levels, one)
        elif selected_count == len(levels) and first == last:
            np.add.at(self._histograms[self._class_of_stretch[first]], levels, one)
        else:
            # The positions differ in their histogram. Find the row of each, and count all at once by their
            # index in the flattened table.
            edges = self._stretch_starts[first : last + 2].clip(segment.start, segment.stop)
            classes = self._class_of_stretch[first : last + 1].repeat(np.diff(edges))
            rows = np.where(segment.selected, classes, _UNSELECTED_ROW)
            np.add.at(self._histograms.reshape(-1), rows * len(LEVEL_SCORES) + levels, one)

    @cached_property
    def _all_selected(self) -> Array:
        """The histogram of all selected positions. It is cached, so ask only after the last `add`."""
        return np.asarray(self._histograms[:_UNSELECTED_ROW].sum(axis=0, dtype=np.int64))

    def _histogram_with_noise(self, group: Hashable, selected: bool, unselected: bool) -> Array:
        """A new histogram by level, with the noise positions still in it.

        With `selected` it counts the group's selected positions. With `unselected` it counts every unselected
        position, in the group or not.
        """
        if selected and group is None:
            histogram = self._all_selected.copy()
        else:
            histogram = np.zeros(len(LEVEL_SCORES), np.int64)
        if selected and group is not None:
            for row in np.flatnonzero(self._has_class[group]):
                histogram += self._histograms[row]
        if unselected:
            histogram += self._histograms[_UNSELECTED_ROW]
        return histogram

    def _reads_in(self, group: Hashable, selected: bool, unselected: bool) -> Array:
        """For each read, whether `_histogram_with_noise` counts its position, given the same arguments."""
        is_in_group = self._has_class[group][self._class_of_read]
        return np.where(self.is_selected, is_in_group & selected, unselected)

    def histogram(self, group: Hashable = None, *, selected: bool = True, unselected: bool = False) -> Array:
        """The number of positions at each level, without the noise positions.

        With `selected` it counts the group's selected positions. With `unselected` it counts every unselected
        position, in the group or not.
        """
        histogram = self._histogram_with_noise(group, selected, unselected)
        is_noise_inside = self._reads_in(group, selected, unselected) & self.is_noise
        np.subtract.at(histogram, self.reads.levels(self.reads.offsets[is_noise_inside]), 1)
        return histogram

    def histogram_with_noise(self, *, include_unselected: bool = False) -> Array:
        """The number of selected positions at each level, noise included, and on request of all others."""
        return self._histogram_with_noise(None, selected=True, unselected=include_unselected)

    def tally(
        self,
        group: Hashable = None,
        *,
        selected: bool = True,
        unselected: bool = False,
        reads: Array | None = None,
    ) -> Tally:
        """The tally of the positions that `histogram` counts, given the same first three arguments.

        `reads` has a boolean for each of the reads. The positions where it is false are left out, as noise
        is.
        """
        is_inside = self._reads_in(group, selected, unselected)
        is_positive = is_inside & ~self.is_noise
        if reads is not None:
            is_positive &= reads
        tally = Tally(self.reads.scores[is_positive], self.counts[is_positive])
        tally.add(LEVEL_SCORES, self._histogram_with_noise(group, selected, unselected))
        tally.remove(self.reads.scores[is_inside & ~is_positive])
        return tally
