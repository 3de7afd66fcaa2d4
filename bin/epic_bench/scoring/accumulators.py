"""What the pass over a prediction feeds. A submission's 100,001 levels are counted, not sorted."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from epic_bench.array_types import Array
from epic_bench.scoring.levels import TOP_LEVEL
from epic_bench.scoring.tally import Tally

LEVEL_SCORES = np.arange(TOP_LEVEL + 1) / TOP_LEVEL


@dataclass(frozen=True)
class Segment:
    """Scores from the offset `start` on: levels if they are integers. `selected` is the mask there."""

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
        """Those of the ascending offsets that lie in it."""
        return slice(*offsets.searchsorted((self.start, self.stop)))

    def without(self, noise: Array) -> Array:
        """Which of its positions are selected, and not at these ascending offsets."""
        is_kept = self.selected.copy()
        is_kept[noise[self.among(noise)] - self.start] = False
        return is_kept


class ScoresAt:
    """Keeps the scores that pass at ascending offsets."""

    def __init__(self, offsets: Array) -> None:
        self.offsets, self.scores = offsets, np.zeros(len(offsets))

    def add(self, segment: Segment) -> None:
        here = segment.among(self.offsets)
        self.scores[here] = segment.scores[self.offsets[here] - segment.start]
        self.scores[here] /= TOP_LEVEL if segment.are_levels else 1

    def levels(self, offsets: Array) -> Array:
        return np.asarray(np.rint(self.scores[self.offsets.searchsorted(offsets)] * TOP_LEVEL), np.int64)


def tally_of(levels: Array, counts: Array, histogram: Array) -> Tally:
    """`levels` and `counts` are the positives', and `histogram` counts all positions by level."""
    tally = Tally(levels / TOP_LEVEL, counts)
    tally.add(LEVEL_SCORES, histogram)
    return tally


class GroupHistograms:
    """All that EPIC's metrics need: the scores at the reads, and the histogram of each group of positions.

    A group is rows of a start and an end offset, and may overlap others. Positions that are in the same
    groups are one class, with one histogram, so the pass costs the same however many groups there are.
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
        self.reads, self.counts, self.is_selected = ScoresAt(offsets), counts, is_selected
        self.is_noise = counts <= noise_threshold
        groups = {None: np.array([[0, length]]), **groups}
        self._cuts = np.unique(np.concatenate([rows.ravel() for rows in groups.values()]))
        bounds = (np.sort(rows, axis=0).T for rows in groups.values())
        inside = [
            a.searchsorted(self._cuts, "right") > b.searchsorted(self._cuts, "right") for a, b in bounds
        ]
        members, classes = np.unique(inside, axis=1, return_inverse=True)
        self._members, self._classes = dict(zip(groups, members, strict=True)), classes.ravel()
        self._read_classes = self._classes[self._cuts.searchsorted(offsets, "right") - 1]
        # The last row is for the positions that are not selected.
        shape = (members.shape[1] + 1, len(LEVEL_SCORES))
        self._histograms: Array = np.zeros(shape, np.int32 if length < 2**31 else np.int64)

    def add(self, segment: Segment) -> None:
        """Floats are only picked: they can be counted once the positives' scores are known."""
        self.reads.add(segment)
        if not segment.are_levels:
            return
        levels, one = segment.scores, self._histograms.dtype.type(1)
        first, last = self._cuts.searchsorted((segment.start, segment.stop - 1), "right") - 1
        selected = np.count_nonzero(segment.selected)
        if not selected or (selected == len(levels) and first == last):
            np.add.at(self._histograms[self._classes[first] if selected else -1], levels, one)
        else:
            widths = np.diff(self._cuts[first : last + 2].clip(segment.start, segment.stop))
            rows = np.where(segment.selected, self._classes[first : last + 1].repeat(widths), -1)
            np.add.at(self._histograms.reshape(-1), rows * len(LEVEL_SCORES) + levels, one)

    @cached_property
    def _total(self) -> Array:
        """Of all selected positions. It is asked for again and again, once the pass is over."""
        return np.asarray(self._histograms[:-1].sum(axis=0, dtype=np.int64))

    def _part(self, group: Hashable, selected: bool, unselected: bool) -> tuple[Array, Array]:
        """Its histogram with the noise still in, and which reads are in it."""
        members = self._members[group] & selected
        rows = (self._histograms[row] for row in np.flatnonzero(members))
        histogram = self._histograms[-1] * np.int64(unselected)
        histogram += self._total if group is None and selected else sum(rows)
        return histogram, np.where(self.is_selected, members[self._read_classes], unselected)

    def histogram(self, group: Hashable = None, *, selected: bool = True, unselected: bool = False) -> Array:
        """Of a submission's positions in the group, less the noise."""
        histogram, inside = self._part(group, selected, unselected)
        np.subtract.at(histogram, self.reads.levels(self.reads.offsets[inside & self.is_noise]), 1)
        return histogram

    def histogram_with_noise(self, *, unselected: bool = False) -> Array:
        """Of all a submission's selected positions, and on request the others too."""
        return self._part(None, True, unselected)[0]

    def tally(
        self,
        group: Hashable = None,
        *,
        selected: bool = True,
        unselected: bool = False,
        reads: Array | None = None,
    ) -> Tally:
        """Only selected positions are told apart by group. Of the positives, only those in `reads` stay."""
        histogram, inside = self._part(group, selected, unselected)
        kept = inside & ~self.is_noise & (True if reads is None else reads)
        tally = Tally(self.reads.scores[kept], self.counts[kept])
        tally.add(LEVEL_SCORES, histogram)
        tally.remove(self.reads.scores[inside & ~kept])
        return tally
