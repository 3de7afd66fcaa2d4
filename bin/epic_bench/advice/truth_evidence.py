"""Weighs the causes of a poor score by the gain in prauc, where a truth is at hand.

During the scorer's one pass over an entry, it collects the scores of a sample of the *positives* (positions
with reads), and the scores that they would have with each mistake repaired. With the histograms that the
scorer keeps anyway, these give each repair's prauc.

A *level* is a score times 100,000, and an *offset* is a line of a submission, counted from 0. A *block* is a
region that the bootstrap resamples as a unit. The *scored half* is the positions that the metrics are taken
on. *Noise* positions have reads, but no more than the noise threshold, and the metrics leave them out.
Strand 0 is plus, and strand 1 is minus.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from epic_bench.advice.checks import AT_CHANCE_SHARE, STRANDS, Evidence, Repair, advise
from epic_bench.advice.mistakes import LOST, SWAPPED, UPSIDE_DOWN, Rearrangements
from epic_bench.array_types import Array
from epic_bench.challenge.initiator import UNKNOWN
from epic_bench.challenge.template import Template
from epic_bench.scoring.accumulators import GroupHistograms, ScoresAt, Segment
from epic_bench.scoring.finding import Finding
from epic_bench.scoring.levels import TOP_LEVEL
from epic_bench.scoring.spans import STRAND_NAMES

MOST_POSITIVES = 50_000
# A repair is clear only if it multiplies prauc by `_PRAUC_GAIN` and prauc's excess over chance by
# `_EXCESS_GAIN`, and raises the positives' mean percentile by `_STANDARD_ERRORS`.
_PRAUC_GAIN = 1.2
_EXCESS_GAIN = 1.5
_STANDARD_ERRORS = 4
# A prauc of less than this many times the share of positives counts as chance.
_OVER_CHANCE = 1.5
# The gain from giving N bases the lowest score is reported only if prauc grows by this factor.
_N_GAIN = 1.05
# A standard error over fewer blocks cannot be trusted.
_FEWEST_BLOCKS = 10
# The mean percentile of positives whose scores are random.
_CHANCE_PERCENTILE = 0.5
# The kinds of finding that explain a score at chance, and so replace the general warning `at_chance`.
_EXPLAIN_CHANCE = ("mistakes", "high_on_n", "constant", "strand_at_chance")


class _RankedLevels:
    """The `size` positions that a histogram counts, ranked by their levels."""

    def __init__(self, histogram: Array) -> None:
        self._histogram = histogram
        self._at_or_above = np.cumsum(histogram[::-1])[::-1]
        self.size = max(int(self._at_or_above[0]), 1)

    def prauc(self, levels: Array, positives: float) -> float:
        """Returns the average precision, estimated from the `levels` of a sample of the positives.

        `positives` is the number of positives in all, to which the sample's counts are scaled up.
        """
        distinct, counts = np.unique(levels, return_counts=True)
        sampled_at_or_above = np.cumsum(counts[::-1])[::-1]
        positives_at_or_above = sampled_at_or_above * positives / len(levels)
        # The scaled count of positives may exceed the count of positions, but a precision must not exceed 1.
        positions_at_or_above = np.maximum(self._at_or_above[distinct], positives_at_or_above)
        return float(np.average(positives_at_or_above / positions_at_or_above, weights=counts))

    def percentiles(self, levels: Array) -> Array:
        """For each level, the share of the positions that score lower. Those that tie count half."""
        above = self._at_or_above[levels] - self._histogram[levels] / 2
        return np.asarray(1 - above / self.size)


def _has_enough_blocks(blocks: Array) -> bool:
    return len(np.unique(blocks)) >= _FEWEST_BLOCKS


def _standard_error(values: Array, blocks: Array) -> float:
    """Returns the standard error of the values' mean, clustered by each value's block.

    Neighbouring positives are correlated, so they cannot be taken as independent.
    """
    block_residuals = np.bincount(blocks, values - values.mean())
    return float(np.sqrt(np.sum(block_residuals**2)) / len(values))


def _is_clear_gain(gains: Array, blocks: Array) -> bool:
    """Whether the mean of `gains` is several standard errors above 0. False if they lie in too few blocks."""
    if not _has_enough_blocks(blocks):
        return False
    return bool(gains.mean() > _STANDARD_ERRORS * _standard_error(gains, blocks))


@dataclass(frozen=True)
class _Sample:
    """A sample of one strand's positives: their offsets, their blocks, and whether they are N bases.

    `moved` has, for each mistake, the offsets at which a file with that mistake holds their scores.
    """

    offsets: Array
    blocks: Array
    is_n: Array
    moved: dict[str, Array]


class _Standing(NamedTuple):
    """How some positives rank among all positions, with N bases left out of both.

    `percentiles` and `blocks` have an item per positive. `prauc_over_chance` is a ratio, so 1 is chance.
    """

    percentiles: Array
    blocks: Array
    prauc_over_chance: float

    @property
    def has_clearly_high_ranks(self) -> bool:
        return _is_clear_gain(self.percentiles - _CHANCE_PERCENTILE, self.blocks)

    @property
    def is_at_chance(self) -> bool:
        """Whether neither the top scores nor the positives' ranks as a whole are clearly above chance."""
        return self.prauc_over_chance < _OVER_CHANCE and not self.has_clearly_high_ranks


class TruthEvidence(Evidence):
    """An accumulator in the scorer's pass: `add` takes in the scores, and `findings` then gives advice.

    `all_positives` are the offsets of the scored half's positives, and `positive_blocks` their blocks.
    `counted` is the accumulator of the same pass that keeps each strand's histogram. `site_classes` mark the
    N bases, and `contig_lengths` are the lengths of the template's contigs. Either is empty if it is unknown.
    """

    def __init__(
        self,
        template: Template,
        site_classes: Array,
        all_positives: Array,
        positive_blocks: Array,
        counted: GroupHistograms,
        contig_lengths: Array | None = None,
    ) -> None:
        self._counted = counted
        self._classes = site_classes
        self._strand_length = template.strand_length
        # Every `_step`th positive is sampled, so `_step` is also the sampling weight.
        self._step = len(all_positives) // MOST_POSITIVES + 1
        positives = all_positives[:: self._step]
        blocks = positive_blocks[:: self._step]
        strands, along = np.divmod(positives, self._strand_length)
        is_n = site_classes[along] == UNKNOWN if len(site_classes) else np.zeros(len(along), bool)

        lengths = np.empty(0, np.int64) if contig_lengths is None else contig_lengths
        rearrangements = Rearrangements(template, lengths, site_classes)
        self._samples: list[_Sample] = []
        needed = [positives]
        for strand in STRANDS:
            here = strands == strand
            moved = rearrangements.moves(positives[here], strand)
            self._samples.append(_Sample(positives[here], blocks[here], is_n[here], moved))
            needed += [offsets[offsets != LOST] for offsets in moved.values()]
        self._sampled_scores = ScoresAt(np.sort(np.concatenate(needed)))

        # Histograms of the N bases' levels: over both halves, and by strand within the scored half.
        self._on_n = np.zeros(TOP_LEVEL + 1, int)
        self._scored_on_n = np.zeros((len(STRANDS), TOP_LEVEL + 1), int)

    def add(self, segment: Segment) -> None:
        """Takes in the next scores, which lie on one strand."""
        self._sampled_scores.add(segment)
        strand, offset = divmod(segment.start, self._strand_length)
        n_bases = np.flatnonzero(self._classes[offset : offset + len(segment.scores)] == UNKNOWN)
        scored_n_bases = n_bases[segment.selected[n_bases]]
        np.add.at(self._on_n, segment.scores[n_bases], 1)
        np.add.at(self._scored_on_n[strand], segment.scores[scored_n_bases], 1)

    def _finish_pass(self) -> None:
        """Builds the levels and histograms that `repairs` and the gains read, once the pass is over."""
        self._levels = [self._sampled_scores.levels(sample.offsets) for sample in self._samples]
        self._histograms = np.array([self._counted.histogram(("strand", name)) for name in STRAND_NAMES])
        # `_histograms` leave out the positions that the noise threshold drops, which may be N bases. The cap
        # keeps the difference below from going negative.
        self._scored_on_n = np.minimum(self._scored_on_n, self._histograms)
        self._histograms_without_n = self._histograms - self._scored_on_n
        # The unselected positions are those of the half that is not scored.
        self._both_halves_histogram = self._counted.histogram_with_noise(include_unselected=True)

    def findings(self) -> list[Finding]:
        """The warnings on the entry, once the pass is over.

        They are those of `advise`, which calls `repairs` and the gains, and `at_chance` if the entry is no
        better than chance and nothing else explains that.
        """
        self._finish_pass()
        found = list(advise(self, self._both_halves_histogram, self._on_n))
        if not any(finding.kind in _EXPLAIN_CHANCE for finding in found):
            standing = self._standing(list(STRANDS))
            if standing and standing.is_at_chance:
                found.append(Finding("at_chance"))
        return found

    def _standing(self, strands: list[int]) -> _Standing | None:
        """Returns how these strands' positives rank, or None if they lie in too few blocks to tell."""
        is_known = ~np.concatenate([self._samples[strand].is_n for strand in strands])
        levels = np.concatenate([self._levels[strand] for strand in strands])[is_known]
        blocks = np.concatenate([self._samples[strand].blocks for strand in strands])[is_known]
        if not _has_enough_blocks(blocks):
            return None
        ranking = _RankedLevels(self._histograms_without_n[strands].sum(axis=0))
        positives = self._step * len(levels)
        chance = positives / ranking.size
        return _Standing(ranking.percentiles(levels), blocks, ranking.prauc(levels, positives) / chance)

    def is_alone_at_chance(self, strand: int) -> bool:
        """Whether this strand's prauc is near chance, while the other's positives rank clearly higher."""
        own = self._standing([strand])
        other = self._standing([1 - strand])
        if not (own and other and other.has_clearly_high_ranks):
            return False
        own_excess = own.prauc_over_chance - 1
        other_excess = other.prauc_over_chance - 1
        if own_excess >= AT_CHANCE_SHARE * other_excess:
            return False
        # A weak model's prauc may differ this much between strands by luck, so the positives' mean
        # percentiles must differ clearly too.
        lead = other.percentiles.mean() - own.percentiles.mean()
        own_error = _standard_error(own.percentiles, own.blocks)
        other_error = _standard_error(other.percentiles, other.blocks)
        return bool(lead > _STANDARD_ERRORS * np.hypot(own_error, other_error))

    def _repaired_levels(self, strand: int, mistake: str, chosen: Array) -> Array:
        """The levels that the `chosen` positives of a strand's sample would have, with a mistake repaired."""
        if mistake == UPSIDE_DOWN:
            return np.asarray(TOP_LEVEL - self._levels[strand][chosen])
        return self._sampled_scores.levels(self._samples[strand].moved[mistake][chosen])

    def _is_not_lost(self, strand: int, mistake: str) -> Array:
        """For each positive of a strand's sample, whether a file with this mistake still holds its score."""
        sample = self._samples[strand]
        return np.asarray(sample.moved.get(mistake, sample.offsets) != LOST)

    def _repair(self, strand: int, mistake: str, given: _RankedLevels) -> Repair | None:
        """Returns the effect of repairing a mistake on a strand, or None if no sampled positive can show it.

        `given` ranks the strand's levels as they are. Positives that are N, lost or unmoved are ignored.
        """
        sample = self._samples[strand]
        is_judged = ~sample.is_n & self._is_not_lost(strand, mistake)
        if mistake != UPSIDE_DOWN:
            # Sorting the contigs may leave most of them in place, so only what moves is judged.
            is_judged &= sample.moved[mistake] != sample.offsets
        if not is_judged.any():
            return None
        before = self._levels[strand][is_judged]
        after = self._repaired_levels(strand, mistake, is_judged)
        ranking = _RankedLevels(_repaired_histogram(self._histograms_without_n, strand, mistake))

        positives = self._step * len(sample.offsets)
        chance = positives / given.size
        now = given.prauc(before, positives)
        repaired = ranking.prauc(after, positives)
        least = max(_PRAUC_GAIN * now, chance + _EXCESS_GAIN * (now - chance), _OVER_CHANCE * chance)

        percentiles = ranking.percentiles(after)
        blocks = sample.blocks[is_judged]
        is_clear = (
            repaired >= least
            and _is_clear_gain(percentiles - given.percentiles(before), blocks)
            and _is_clear_gain(percentiles - _CHANCE_PERCENTILE, blocks)
        )
        return Repair(now - chance, repaired - chance, is_clear)

    def repairs(self, strand: int) -> dict[str, Repair]:
        """For each mistake, how far a strand's prauc is above chance, as it is and once repaired."""
        given = _RankedLevels(self._histograms_without_n[strand])
        repairs = {}
        for mistake in (UPSIDE_DOWN, *self._samples[strand].moved):
            repair = self._repair(strand, mistake, given)
            if repair:
                repairs[mistake] = repair
        return repairs

    def gain(self, mistakes: dict[int, str]) -> dict[str, Any]:
        """Returns the joint prauc of the strands in `mistakes`, as it is and with their mistakes repaired."""
        strands = list(mistakes)
        levels = np.concatenate([self._levels[strand] for strand in strands])
        positives = self._step * len(levels)
        now = _RankedLevels(self._histograms[strands].sum(axis=0)).prauc(levels, positives)

        repaired_levels = []
        repaired_histogram = np.zeros(TOP_LEVEL + 1, np.int64)
        for strand, mistake in mistakes.items():
            repaired_levels.append(self._repaired_levels(strand, mistake, self._is_not_lost(strand, mistake)))
            repaired_histogram += _repaired_histogram(self._histograms, strand, mistake)
        repaired = _RankedLevels(repaired_histogram).prauc(np.concatenate(repaired_levels), positives)
        return {"measure": "prauc", "now": now, "repaired": repaired}

    def gain_without_n(self) -> dict[str, Any]:
        """Returns prauc as it is and with N bases at the lowest score, or an empty dict if that gains little.

        The `measure` is `prauc` in the scored half, or if that gains little, `whole_prauc` over both halves,
        since the N bases may lie in the other half. That half's reads are secret, so its positives are
        assumed to be as frequent and to score as those of the scored half do.
        """
        levels = np.concatenate(self._levels)
        if not len(levels):
            return {}
        is_n = np.concatenate([sample.is_n for sample in self._samples])
        zeroed_levels = np.where(is_n, 0, levels)
        positives_per_base = self._step * len(levels) / max(self._histograms_without_n.sum(), 1)
        scopes = {
            "prauc": (self._histograms.sum(axis=0), self._scored_on_n.sum(axis=0)),
            "whole_prauc": (self._both_halves_histogram, self._on_n),
        }
        for measure, (histogram, on_n) in scopes.items():
            zeroed = histogram - on_n
            positives = positives_per_base * zeroed.sum()
            zeroed[0] += on_n.sum()
            now = _RankedLevels(histogram).prauc(levels, positives)
            repaired = _RankedLevels(zeroed).prauc(zeroed_levels, positives)
            if repaired >= _N_GAIN * now:
                return {"measure": measure, "now": now, "repaired": repaired}
        return {}


def _repaired_histogram(histograms: Array, strand: int, mistake: str) -> Array:
    """The histogram that a strand would have with a mistake repaired, given both strands' `histograms`."""
    if mistake == UPSIDE_DOWN:
        return np.asarray(histograms[strand, ::-1])
    source_strand = 1 - strand if mistake == SWAPPED else strand
    return np.asarray(histograms[source_strand])
