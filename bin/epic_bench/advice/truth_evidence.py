"""Weighs the causes of a poor score by the gain in prauc, where a truth is at hand."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from epic_bench.advice.checks import Evidence, Repair, advise
from epic_bench.advice.mistakes import SWAPPED, UPSIDE_DOWN, moves
from epic_bench.array_types import Array
from epic_bench.challenge.initiator import UNKNOWN
from epic_bench.challenge.template import Template
from epic_bench.scoring.accumulators import GroupHistograms, ScoresAt, Segment
from epic_bench.scoring.finding import Finding
from epic_bench.scoring.levels import TOP_LEVEL
from epic_bench.scoring.spans import STRAND_NAMES

MOST_POSITIVES = 50_000
# A repair must raise prauc, its excess over chance, and the positives' ranks by this much.
_PRAUC_GAIN, _EXCESS_GAIN, _STANDARD_ERRORS = 1.2, 1.5, 4
_OVER_CHANCE, _N_GAIN, _FEWEST_BLOCKS = 1.5, 1.05, 10
_EXPLAIN_CHANCE = ("mistakes", "high_on_n", "constant")


class _RankedLevels:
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
    has_blocks = np.count_nonzero(np.bincount(blocks)) >= _FEWEST_BLOCKS
    return bool(has_blocks and gains.sum() > _STANDARD_ERRORS * np.sqrt(np.sum(residuals**2)))


@dataclass(frozen=True)
class _Sample:
    """Some of one strand's positives. `moved` has the offsets of their scores under each mistake."""

    offsets: Array
    blocks: Array
    is_n: Array
    moved: dict[str, Array]


class TruthEvidence(Evidence):
    """An accumulator. Each positive that it samples stands for `_step` of them."""

    def __init__(
        self,
        template: Template,
        site_classes: Array,
        all_positives: Array,
        positive_blocks: Array,
        counted: GroupHistograms,
    ) -> None:
        self._counted = counted
        self._classes = site_classes
        self._half = template.strand_length
        self._step = len(all_positives) // MOST_POSITIVES + 1
        positives = all_positives[:: self._step]
        blocks = positive_blocks[:: self._step]
        strands, along = np.divmod(positives, self._half)
        is_n = self._classes[along] == UNKNOWN if len(self._classes) else np.zeros(len(along), bool)
        self._samples = [
            _Sample(positives[here], blocks[here], is_n[here], moves(template, positives[here], strand))
            for strand, here in enumerate([strands == 0, strands == 1])
        ]
        moved = [offsets for sample in self._samples for offsets in sample.moved.values()]
        self._picked = ScoresAt(np.sort(np.concatenate([positives, *moved])))
        # The histogram of all N bases, and of each strand's ranked ones.
        self._on_n, self._ranked_on_n = np.zeros(TOP_LEVEL + 1, int), np.zeros((2, TOP_LEVEL + 1), int)

    def add(self, segment: Segment) -> None:
        self._picked.add(segment)
        strand, offset = divmod(segment.start, self._half)
        on_n = np.flatnonzero(self._classes[offset : offset + len(segment.scores)] == UNKNOWN)
        np.add.at(self._on_n, segment.scores[on_n], 1)
        np.add.at(self._ranked_on_n[strand], segment.scores[on_n[segment.selected[on_n]]], 1)

    def findings(self) -> Iterator[Finding]:
        """Once the pass is over."""
        self._levels = [self._picked.levels(sample.offsets) for sample in self._samples]
        self._histograms = np.array([self._counted.histogram(("strand", name)) for name in STRAND_NAMES])
        self._ranked_on_n = np.minimum(self._ranked_on_n, self._histograms)
        self._whole = self._counted.histogram_with_noise(unselected=True)
        yield from (found := list(advise(self, self._whole, self._on_n)))
        if not any(each.kind in _EXPLAIN_CHANCE for each in found) and self._is_at_chance():
            yield Finding("at_chance")

    def _is_at_chance(self) -> bool:
        """Neither the top scores nor the positives' ranks as a whole are clearly above it."""
        levels, ranking = np.concatenate(self._levels), _RankedLevels(self._histograms.sum(axis=0))
        blocks, positives = np.concatenate([each.blocks for each in self._samples]), self._step * len(levels)
        return (
            len(np.unique(blocks)) >= _FEWEST_BLOCKS
            and ranking.prauc(levels, positives) < _OVER_CHANCE * positives / ranking.size
            and not _is_clear_gain(ranking.percentiles(levels) - 0.5, blocks)
        )

    def _repaired(self, strand: int, mistake: str, histograms: Array) -> tuple[Array, Array]:
        """The positives' levels, and the histogram that they lie in."""
        if mistake == UPSIDE_DOWN:
            return TOP_LEVEL - self._levels[strand], histograms[strand, ::-1]
        levels = self._picked.levels(self._samples[strand].moved[mistake])
        return levels, histograms[1 - strand if mistake == SWAPPED else strand]

    def repairs(self, strand: int) -> dict[str, Repair]:
        sample, histograms, repairs = self._samples[strand], self._histograms - self._ranked_on_n, {}
        given, positives = _RankedLevels(histograms[strand]), self._step * len(sample.offsets)
        chance = positives / given.size
        for mistake in (UPSIDE_DOWN, *sample.moved):
            # Sorting the contigs may leave most of them in place, so only what moves is judged.
            judged = ~sample.is_n & (sample.moved.get(mistake, -1) != sample.offsets)
            if not judged.any():
                continue
            levels, histogram = self._repaired(strand, mistake, histograms)
            ranking, before, after = _RankedLevels(histogram), self._levels[strand][judged], levels[judged]
            now, repaired = given.prauc(before, positives), ranking.prauc(after, positives)
            ranks, blocks = ranking.percentiles(after), sample.blocks[judged]
            least = max(_PRAUC_GAIN * now, chance + _EXCESS_GAIN * (now - chance), _OVER_CHANCE * chance)
            is_clear = (
                repaired >= least
                and _is_clear_gain(ranks - given.percentiles(before), blocks)
                and _is_clear_gain(ranks - 0.5, blocks)
            )
            repairs[mistake] = Repair(now - chance, repaired - chance, is_clear)
        return repairs

    def _prauc(self, strands: list[tuple[Array, Array]]) -> float:
        levels, histograms = zip(*strands, strict=True)
        joined = np.concatenate(levels)
        return _RankedLevels(np.sum(histograms, axis=0)).prauc(joined, self._step * len(joined))

    def gain(self, mistakes: dict[int, str]) -> dict[str, Any]:
        repaired = self._prauc([self._repaired(*each, self._histograms) for each in mistakes.items()])
        now = self._prauc([(self._levels[strand], self._histograms[strand]) for strand in mistakes])
        return {"measure": "prauc", "now": now, "repaired": repaired}

    def gain_without_n(self) -> dict[str, Any]:
        """N may lie in the other half. Its reads are secret, so it is taken to be like the ranked one."""
        if not len(levels := np.concatenate(self._levels)):
            return {}
        is_n = np.concatenate([sample.is_n for sample in self._samples])
        ranked = self._histograms.sum(axis=0), self._ranked_on_n.sum(axis=0)
        rate = self._step * len(levels) / max(np.sum(ranked[0] - ranked[1]), 1)
        for measure, (histogram, on_n) in {"prauc": ranked, "whole_prauc": (self._whole, self._on_n)}.items():
            zeroed = histogram - on_n
            positives = rate * zeroed.sum()
            zeroed[0] += on_n.sum()
            now = _RankedLevels(histogram).prauc(levels, positives)
            if (repaired := _RankedLevels(zeroed).prauc(levels * ~is_n, positives)) >= _N_GAIN * now:
                return {"measure": measure, "now": now, "repaired": repaired}
        return {}
