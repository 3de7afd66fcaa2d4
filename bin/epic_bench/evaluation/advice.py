"""Judges the causes of a poor score by the gain in prauc, where a truth is at hand."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from epic_bench.challenge.truth import Truth
from epic_bench.scoring.accumulators import Picker, Stretch, Tallies
from epic_bench.scoring.causes import Trial, advise
from epic_bench.scoring.slips import STRAND_NAMES, SWAPPED, UPSIDE_DOWN, Slip
from epic_bench.scoring.tally import TOP_LEVEL, Array
from epic_bench.submission.inspection import LevelCounts, layout_of

MOST_POSITIVES = 50_000
# A repair must raise prauc, its excess over chance, and the positives' ranks by this much.
_PRAUC_GAIN, _EXCESS_GAIN, _STANDARD_ERRORS = 1.2, 1.5, 4
_OVER_CHANCE, _N_GAIN = 1.5, 1.05


class Advice:
    """An accumulator. `positives` are the ranked ones' offsets, and `blocks` their bootstrap blocks."""

    def __init__(self, truth: Truth, positives: Array, blocks: Array) -> None:
        layout, self._counts = layout_of(truth.template), LevelCounts(truth.public)
        self._ranked_on_n = np.zeros_like(self._counts.on_n)
        self._step = len(positives) // MOST_POSITIVES + 1
        positives, blocks, self._samples = positives[:: self._step], blocks[:: self._step], []
        for strand in range(len(STRAND_NAMES)):
            own = positives // truth.template.strand_length == strand
            self._samples.append((positives[own], blocks[own], layout.moves(positives[own], strand)))
        self._moved = Picker(
            np.sort(np.concatenate([at for *_, own in self._samples for at in own.values()]))
        )

    def add(self, stretch: Stretch) -> None:
        self._moved.add(stretch)
        on_n = self._counts.add_on_n(stretch.start, stretch.scores)
        np.add.at(self._ranked_on_n[stretch.strand], stretch.scores[on_n[stretch.selected[on_n]]], 1)

    def merge(self, other: Self) -> None:
        self._moved.merge(other._moved)
        self._counts.on_n += other._counts.on_n
        self._ranked_on_n += other._ranked_on_n

    def warnings(self, counted: Tallies) -> Iterator[str | None]:
        histograms = np.array([counted.histogram(("strand", name)) for name in STRAND_NAMES])
        samples = [
            _Sample(
                counted.reads.levels(offsets),
                blocks,
                self._counts.is_n(offsets),
                {slip: (self._moved.levels(at), at != offsets) for slip, at in moves.items()},
            )
            for offsets, blocks, moves in self._samples
        ]
        whole = counted.histogram_with_noise(unselected=True), self._counts.on_n.sum(axis=0)
        judge = _ByTruth(samples, self._step, histograms, np.minimum(self._ranked_on_n, histograms), whole)
        yield from advise(judge, *whole)


@dataclass(frozen=True)
class _Sample:
    """Of one strand's positives. `moved` has their levels with each slip repaired, and which of them move."""

    levels: Array
    blocks: Array
    is_n: Array
    moved: dict[Slip, tuple[Array, Array]]


class _Ranking:
    """The levels that a histogram counts, from the highest down."""

    def __init__(self, histogram: Array) -> None:
        self.histogram, self._reaching = histogram, np.cumsum(histogram[::-1])[::-1]
        self.size = max(int(self._reaching[0]), 1)

    def prauc(self, levels: Array, positives: float) -> float:
        """From a sample of the positives' levels."""
        distinct, counts = np.unique(levels, return_counts=True)
        found = np.cumsum(counts[::-1])[::-1] * positives / len(levels)
        return float(np.average(found / np.maximum(self._reaching[distinct], found), weights=counts))

    def percentiles(self, levels: Array) -> Array:
        return np.asarray(1 - (self._reaching[levels] - self.histogram[levels] / 2) / self.size)


def _is_clear_gain(gains: Array, blocks: Array) -> bool:
    """Neighbouring positives rise and fall together, so the standard error is taken over blocks."""
    residuals = np.bincount(blocks, gains - gains.mean())
    has_blocks = np.count_nonzero(np.bincount(blocks)) >= 10
    return bool(has_blocks and gains.sum() > _STANDARD_ERRORS * np.sqrt(np.sum(residuals**2)))


@dataclass(frozen=True)
class _ByTruth:
    """Each sampled positive stands for `step` of them.

    `histograms` and `on_n` count each strand's ranked positions, and `whole` is that pair for all positions.
    """

    samples: list[_Sample]
    step: int
    histograms: Array
    on_n: Array
    whole: tuple[Array, Array]

    def _repaired(self, strand: int, slip: Slip, histograms: Array) -> tuple[Array, Array]:
        """The positives' levels, and the histogram that they lie in."""
        if slip == UPSIDE_DOWN:
            return TOP_LEVEL - self.samples[strand].levels, histograms[strand, ::-1]
        return self.samples[strand].moved[slip][0], histograms[1 - strand if slip == SWAPPED else strand]

    def trials(self, strand: int) -> dict[Slip, Trial]:
        sample, histograms, trials = self.samples[strand], self.histograms - self.on_n, {}
        given, positives = _Ranking(histograms[strand]), self.step * len(sample.levels)
        chance = positives / given.size
        for slip in (UPSIDE_DOWN, *sample.moved):
            # Sorting the contigs may leave most of them in place, so only what moves is judged.
            moves = ~sample.is_n & (sample.moved[slip][1] if slip in sample.moved else True)
            if not moves.any():
                continue
            levels, histogram = self._repaired(strand, slip, histograms)
            ranking, before, after = _Ranking(histogram), sample.levels[moves], levels[moves]
            now, repaired = given.prauc(before, positives), ranking.prauc(after, positives)
            ranks, blocks = ranking.percentiles(after), sample.blocks[moves]
            least = max(_PRAUC_GAIN * now, chance + _EXCESS_GAIN * (now - chance), _OVER_CHANCE * chance)
            is_clear = (
                repaired >= least
                and _is_clear_gain(ranks - given.percentiles(before), blocks)
                and _is_clear_gain(ranks - 0.5, blocks)
            )
            trials[slip] = Trial(now - chance, repaired - chance, is_clear)
        return trials

    def _prauc(self, strands: list[tuple[Array, Array]]) -> float:
        levels, histograms = zip(*strands, strict=True)
        joined = np.concatenate(levels)
        return _Ranking(np.sum(histograms, axis=0)).prauc(joined, self.step * len(joined))

    def gain(self, slips: Mapping[int, Slip]) -> str:
        repaired = self._prauc([self._repaired(*each, self.histograms) for each in slips.items()])
        now = self._prauc([(self.samples[strand].levels, self.histograms[strand]) for strand in slips])
        return _in_words("prauc" if len(slips) > 1 else "its prauc", repaired, now)

    def gain_without_n(self) -> str:
        """N may lie in the other half. Its reads are secret, so it is taken to be like the ranked one."""
        levels = np.concatenate([sample.levels for sample in self.samples])
        is_n = np.concatenate([sample.is_n for sample in self.samples])
        ranked = self.histograms.sum(axis=0), self.on_n.sum(axis=0)
        if not len(levels):
            return ""
        rate = self.step * len(levels) / max(np.sum(ranked[0] - ranked[1]), 1)
        for what, (histogram, on_n) in {"prauc": ranked, "prauc over both halves": self.whole}.items():
            zeroed = histogram - on_n
            positives = rate * zeroed.sum()
            zeroed[0] += on_n.sum()
            now = _Ranking(histogram).prauc(levels, positives)
            if (repaired := _Ranking(zeroed).prauc(levels * ~is_n, positives)) >= _N_GAIN * now:
                return _in_words(what, repaired, now)
        return ""


def _in_words(what: str, repaired: float, now: float) -> str:
    digits = 2 if repaired > _PRAUC_GAIN * now else 3
    return f"Then {what} would be about {repaired:.{digits}g} instead of {now:.{digits}g}."
