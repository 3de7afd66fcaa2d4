"""Judges the causes of a poor score with no truth at hand, by the genome's initiators and N."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from epic_bench.challenge.folder import Challenge
from epic_bench.challenge.initiator import MINUS, PLUS, UNKNOWN
from epic_bench.challenge.template import Template
from epic_bench.errors import InputError
from epic_bench.scoring.accumulators import LEVEL_SCORES
from epic_bench.scoring.causes import Trial, advise, ties_warning
from epic_bench.scoring.slips import SHIFTS, STRAND_NAMES, SWAPPED, UPSIDE_DOWN, Layout, Slip
from epic_bench.scoring.tally import TOP_LEVEL, Array

TOP_SHARE, MOST_TOP, MOST_WINDOWS = 0.01, 20_000, 200_000
# A repair must raise the initiators among the top scores by this share, and by this many errors.
_SHARE_GAIN, _STANDARD_ERRORS = 0.15, 5
_NEXT_DOOR = 1.8

log = logging.getLogger(__name__)


def layout_of(template: Template) -> Layout:
    numbers = template.row_contigs[template.rows_at(template.contig_offsets[:-1])]
    return Layout(template.offsets, template.contig_offsets, [template.contigs[each] for each in numbers])


class LevelCounts:
    """A histogram for each strand, of `every` position and of those `on_n`. With no genome, no base is N."""

    def __init__(self, challenge: Challenge) -> None:
        self._half = challenge.template.strand_length
        self.every, self.on_n = np.zeros((2, len(STRAND_NAMES), len(LEVEL_SCORES)), np.int64)
        try:
            self.classes = challenge.site_classes
        except InputError as fault:
            log.warning("The checks against the genome are skipped. %s", fault)
            self.classes = None

    def is_n(self, offsets: Array) -> Array:
        if self.classes is None:
            return np.zeros(len(offsets), bool)
        return np.asarray(self.classes[offsets % self._half] == UNKNOWN)

    def add(self, start: int, levels: Array) -> Array:
        """The levels lie on one strand. Gives the indices of those on N."""
        np.add.at(self.every[start // self._half], levels, 1)
        return self.add_on_n(start, levels)

    def add_on_n(self, start: int, levels: Array) -> Array:
        """The same, for a caller that counts every position already."""
        strand, offset = divmod(start, self._half)
        if self.classes is None:
            return np.empty(0, np.int64)
        indices = np.flatnonzero(self.classes[offset : offset + len(levels)] == UNKNOWN)
        np.add.at(self.on_n[strand], levels[indices], 1)
        return indices


class _Peaks:
    """The highest level in each window of one strand, so that one plateau cannot fill the top."""

    def __init__(self, length: int) -> None:
        self._width, self._count = length // MOST_WINDOWS + 1, min(int(TOP_SHARE * length) + 1, MOST_TOP)
        self._levels, self._offsets = np.zeros((2, length // self._width + 1), np.int64)

    def add(self, start: int, levels: Array) -> None:
        head = min(-start % self._width, len(levels))
        tail = len(levels) - (len(levels) - head) % self._width
        for first, last in [(0, head), (head, tail), (tail, len(levels))]:
            if first < last:
                width = min(self._width, last - first)
                at = np.arange(first, last, width) + levels[first:last].reshape(-1, width).argmax(axis=1)
                at = at[levels[at] > self._levels[(start + at) // self._width]]
                windows = (start + at) // self._width
                self._levels[windows], self._offsets[windows] = levels[at], start + at

    def top(self, histogram: Array) -> Array:
        """Offsets of the best, above the histogram's lowest level. Ties are drawn from the whole strand."""
        windows = np.random.default_rng(0).permutation(
            np.flatnonzero(self._levels > (histogram > 0).argmax())
        )
        return np.asarray(
            self._offsets[windows[np.argsort(-self._levels[windows], kind="stable")][: self._count]]
        )


class _ByInitiators:
    """`tops` and `bottoms` are the offsets of each strand's highest and lowest scores."""

    def __init__(self, layout: Layout, classes: Array, tops: list[Array], bottoms: list[Array]) -> None:
        self._classes, self.tops = classes, tops
        sample = classes[:: len(classes) // 1_000_000 + 1]
        self.chance = float(np.count_nonzero(sample & PLUS) / (np.count_nonzero(sample != UNKNOWN) or 1))
        self._repaired = [
            {UPSIDE_DOWN: bottoms[strand]} | layout.moves(top, strand, undo=True)
            for strand, top in enumerate(tops)
        ]

    def share(self, offsets: Array) -> float:
        flags = np.where(offsets < len(self._classes), PLUS, MINUS)
        found = self._classes[offsets % len(self._classes)] & flags != 0
        return float(found.mean()) if len(offsets) else self.chance

    def trials(self, strand: int) -> dict[Slip, Trial]:
        trials = {}
        for slip, after in self._repaired[strand].items():
            before = self.tops[strand]
            if slip != UPSIDE_DOWN:
                # Sorting the contigs may leave most of them in place, so only what moves is judged.
                before, after = before[before != after], after[before != after]
            if len(after):
                now, repaired, error = self.share(before), self.share(after), np.sqrt(0.5 / len(after))
                least = max(1.5 * now, max(now, self.chance) + max(_SHARE_GAIN, _STANDARD_ERRORS * error))
                if slip == SWAPPED or slip in SHIFTS:
                    # Next door to a chosen base, initiators can be twice as common with no slip at all,
                    # and more so where the base itself avoids them.
                    least = max(least, 2 * self.chance, self.chance + _NEXT_DOOR * (self.chance - now))
                is_clear = repaired >= least
                trials[slip] = Trial(now - self.chance, repaired - self.chance, bool(is_clear))
        return trials

    def gain(self, slips: Mapping[int, Slip]) -> str:
        now = self.share(np.concatenate([self.tops[strand] for strand in slips]))
        repaired = self.share(
            np.concatenate([self._repaired[strand][slip] for strand, slip in slips.items()])
        )
        whose = "the" if len(slips) > 1 else "its"
        words = f"Then {repaired:.0%} of {whose} top scores would be on initiators instead of {now:.0%}."
        # A pyrimidine-purine step reads the same on the other strand, one base along.
        doubt = " Values one base upstream on both strands look the same; only a truth can tell."
        return words + doubt * (SWAPPED in slips.values())

    def gain_without_n(self) -> str:
        return ""


@dataclass(frozen=True)
class Inspection:
    notes: list[str]
    warnings: list[str]


class Inspector:
    """Watches a submission's levels go by, in order, and then says what it found."""

    def __init__(self, challenge: Challenge) -> None:
        self._template, self._counts = challenge.template, LevelCounts(challenge)
        self._peaks = [_Peaks(self._template.strand_length) for _ in STRAND_NAMES]
        self._troughs = [_Peaks(self._template.strand_length) for _ in STRAND_NAMES]

    @property
    def histogram(self) -> Array:
        """Of the positions that are not N."""
        return np.asarray((self._counts.every - self._counts.on_n).sum(axis=0))

    def watch(self, pieces: Iterable[Array]) -> Iterator[Array]:
        start = 0
        for piece in pieces:
            for levels in np.split(piece, [max(self._template.strand_length - start, 0)]):
                if len(levels):
                    self._add(start, levels)
                    start += len(levels)
            yield piece

    def _add(self, start: int, levels: Array) -> None:
        strand, offset = divmod(start, self._template.strand_length)
        on_n, own = self._counts.add(start, levels), levels.astype(np.int32)
        own[on_n] = 0
        self._peaks[strand].add(offset, own)
        np.subtract(TOP_LEVEL, own, out=own)
        own[on_n] = 0
        self._troughs[strand].add(offset, own)

    def findings(self) -> Inspection:
        counts, half = self._counts, self._template.strand_length
        histogram, on_n = counts.every.sum(axis=0), counts.on_n.sum(axis=0)
        notes = [f"{np.count_nonzero(histogram)} distinct values among {2 * half} positions"]
        if counts.classes is None:
            notes.append("there is no genome, so the values' places are not checked")
            return Inspection(notes, list(filter(None, [ties_warning(histogram)])))
        notes.append(f"{on_n.sum()} positions are on N bases")
        if on_n.any() and self.histogram.any():
            mean, elsewhere = (np.average(LEVEL_SCORES, weights=each) for each in (on_n, self.histogram))
            notes[-1] += f", with a mean score of {mean:.3g} against {elsewhere:.3g} elsewhere"
        known = list(enumerate(counts.every - counts.on_n))
        tops = [strand * half + self._peaks[strand].top(own) for strand, own in known]
        bottoms = [strand * half + self._troughs[strand].top(own[::-1]) for strand, own in known]
        judge = _ByInitiators(layout_of(self._template), counts.classes, tops, bottoms)
        notes += [
            f"{name} strand: {judge.share(top):.0%} of the top {len(top)} scores are on initiators "
            f"(a purine after a pyrimidine), against {judge.chance:.0%} of all bases"
            for name, top in zip(STRAND_NAMES, tops, strict=True)
            if len(top)
        ]
        return Inspection(notes, advise(judge, histogram, on_n))


def inspect(challenge: Challenge, pieces: Iterable[Array]) -> Inspection:
    """`pieces` are the submission's levels, in order."""
    inspector = Inspector(challenge)
    for _ in inspector.watch(pieces):
        pass
    return inspector.findings()
