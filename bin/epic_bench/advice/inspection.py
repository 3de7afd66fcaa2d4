"""Looks for the causes of a poor score with no truth at hand, from the genome's initiators and N bases.

An *initiator* is a purine after a pyrimidine, where transcription tends to start. Most models put their top
scores on initiators. If an entry's top scores are on initiators only once a mistake is undone, the entry has
that mistake.

A *level* is a score times 100,000. An *offset* is a line of a submission, counted from 0, and the minus
strand's lines follow the plus strand's. Strand 0 is plus, and strand 1 is minus.
"""

import logging
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from epic_bench.advice.checks import AT_CHANCE_SHARE, STRANDS, Evidence, Repair, advise, ties
from epic_bench.advice.mistakes import LOST, SHIFTS, SWAPPED, UPSIDE_DOWN, Rearrangements
from epic_bench.array_types import Array
from epic_bench.challenge.folder import Challenge
from epic_bench.challenge.initiator import MINUS, PLUS, UNKNOWN
from epic_bench.errors import InputError
from epic_bench.scoring.accumulators import LEVEL_SCORES
from epic_bench.scoring.finding import Finding
from epic_bench.scoring.levels import TOP_LEVEL
from epic_bench.scoring.spans import STRAND_NAMES, by_strand

# A strand is cut into at most `MOST_WINDOWS` equal windows, and its top scores are the highest of the
# windows' maxima. Their number is `TOP_SHARE` of the strand's positions, but at most `MOST_TOP`.
TOP_SHARE = 0.01
MOST_TOP = 20_000
MOST_WINDOWS = 200_000
# The share of initiators among all bases is taken from a sample of at most this size.
_CHANCE_SAMPLE = 1_000_000
# A repair is clear if it raises the share of initiators among the top scores by all of these: a factor, an
# absolute amount, and a number of standard errors.
_SHARE_FACTOR = 1.5
_SHARE_GAIN = 0.15
_STANDARD_ERRORS = 5
# A shift or a swap moves the top scores to neighbouring bases, where initiators can be this many times as
# common as by chance with no mistake at all.
_NEIGHBOUR_FACTOR = 2
# If the top scores have fewer initiators than chance, their neighbours can exceed chance by this multiple of
# the deficit.
_NEIGHBOUR_DEFICIT_FACTOR = 1.8

log = logging.getLogger(__name__)


def classes_for_checks(challenge: Challenge) -> Array:
    """Returns bit flags for each base of one template strand: initiator on `PLUS` or `MINUS`, or `UNKNOWN`.

    `UNKNOWN` is an N. The array is empty if the genome is missing or faulty. Scoring needs no genome, so a
    faulty genome gets only a warning.
    """
    try:
        if challenge.site_classes is not None:
            return challenge.site_classes
    except InputError as fault:
        log.warning("The checks against the genome are skipped. %s", fault)
    return np.empty(0, np.uint8)


def lengths_for_checks(challenge: Challenge) -> Array:
    """Returns the length in the genome of each template contig, or an empty array if any is unknown."""
    unknown = np.empty(0, np.int64)
    if not challenge.genome_index_file.exists():
        return unknown
    try:
        lengths = challenge.contig_lengths
        return np.array([lengths[contig] for contig in challenge.template.contigs], np.int64)
    except (InputError, KeyError, OverflowError):
        return unknown  # A minus strand reversed along whole contigs is then reported as at chance.


def on_initiators(classes: Array, offsets: Array) -> Array:
    """Returns whether each offset, of either strand, is an initiator on its own strand.

    `classes` are the bit flags from `classes_for_checks`, whose length is that of one strand.
    """
    strands, along = np.divmod(offsets, len(classes))
    wanted_bits = np.where(strands == 0, PLUS, MINUS)
    return np.asarray((classes[along] & wanted_bits) > 0)


class _Peaks:
    """The highest level in each window of one strand, and its offset within the strand.

    Taking one peak per window keeps a single broad plateau from supplying all the top scores.
    """

    def __init__(self, strand_length: int) -> None:
        self._width = strand_length // MOST_WINDOWS + 1
        self._top_count = min(int(TOP_SHARE * strand_length) + 1, MOST_TOP)
        window_count = strand_length // self._width + 1
        self._levels = np.zeros(window_count, np.int64)
        self._offsets = np.zeros(window_count, np.int64)

    def add(self, start: int, levels: Array) -> None:
        """Takes in levels that begin at the offset `start` of the strand."""
        # Split the levels into the rest of a window already begun, whole windows, and the start of a last
        # window.
        head_end = min(-start % self._width, len(levels))
        tail_start = len(levels) - (len(levels) - head_end) % self._width
        for first, last in [(0, head_end), (head_end, tail_start), (tail_start, len(levels))]:
            if first < last:
                width = min(self._width, last - first)
                self._add_windows(start + first, levels[first:last].reshape(-1, width))

    def _add_windows(self, start: int, rows: Array) -> None:
        """Updates the peaks from `rows`: consecutive levels from the offset `start` on, a window per row."""
        row_numbers = np.arange(len(rows))
        columns = rows.argmax(axis=1)
        highest = rows[row_numbers, columns]
        offsets = start + row_numbers * rows.shape[1] + columns
        windows = offsets // self._width
        is_higher = highest > self._levels[windows]
        self._levels[windows[is_higher]] = highest[is_higher]
        self._offsets[windows[is_higher]] = offsets[is_higher]

    def top(self, histogram: Array) -> Array:
        """Returns the offsets of the highest peaks. A peak must exceed the lowest level in `histogram`."""
        lowest_level = (histogram > 0).argmax()
        windows = np.flatnonzero(self._levels > lowest_level)
        # Shuffled first, so that ties are drawn from the whole strand.
        windows = np.random.default_rng(0).permutation(windows)
        highest_first = windows[np.argsort(-self._levels[windows], kind="stable")]
        return np.asarray(self._offsets[highest_first[: self._top_count]])


def _least_clear_rise(sample_size: int) -> float:
    """Returns the least difference that counts as clear between two shares, each from `sample_size` bases."""
    # A Bernoulli variance is at most 1/4, so the variance of the difference is at most 0.5 / sample_size.
    standard_error = np.sqrt(0.5 / sample_size)
    return float(max(_SHARE_GAIN, _STANDARD_ERRORS * standard_error))


class _InitiatorEvidence(Evidence):
    """Judges by the share of initiators among top scores. `chance` is their share among all bases but N.

    `tops` and `bottoms` are the offsets of each strand's highest and lowest scores.
    """

    def __init__(
        self, rearrangements: Rearrangements, classes: Array, tops: list[Array], bottoms: list[Array]
    ) -> None:
        self._classes = classes
        self._tops = tops
        step = len(classes) // _CHANCE_SAMPLE + 1
        sample = classes[::step]
        known_bases = int(np.count_nonzero(sample != UNKNOWN))
        self.chance = float(np.count_nonzero(sample & PLUS) / max(known_bases, 1))
        # For each strand and mistake, where the top scores would be once it is repaired.
        self._repaired_tops = [
            {UPSIDE_DOWN: bottoms[strand]} | rearrangements.moves(tops[strand], strand, undo=True)
            for strand in STRANDS
        ]

    def share(self, offsets: Array) -> float:
        """Returns the share of these offsets that are initiators, or `chance` if there are no offsets."""
        return float(on_initiators(self._classes, offsets).mean()) if len(offsets) else self.chance

    def _least_clear_share(self, mistake: str, now: float, sample_size: int) -> float:
        """Returns the share of initiators that a repair must reach to be clear, given the share `now`."""
        least = max(_SHARE_FACTOR * now, max(now, self.chance) + _least_clear_rise(sample_size))
        if mistake == SWAPPED or mistake in SHIFTS:
            explained_by_deficit = self.chance + _NEIGHBOUR_DEFICIT_FACTOR * (self.chance - now)
            return max(least, _NEIGHBOUR_FACTOR * self.chance, explained_by_deficit)
        return least

    def repairs(self, strand: int) -> dict[str, Repair]:
        """Returns, by mistake, how far the top scores' share of initiators exceeds chance, now and repaired.

        A mistake that leaves no top score to judge is left out.
        """
        repairs = {}
        for mistake, after in self._repaired_tops[strand].items():
            before = self._tops[strand]
            if mistake != UPSIDE_DOWN:
                # Sorting the contigs may leave most of them in place, so only what moves is judged.
                is_judged = (after != before) & (after != LOST)
                before = before[is_judged]
                after = after[is_judged]
            if len(after):
                now = self.share(before)
                repaired = self.share(after)
                is_clear = repaired >= self._least_clear_share(mistake, now, len(after))
                repairs[mistake] = Repair(now - self.chance, repaired - self.chance, is_clear)
        return repairs

    def gain(self, mistakes: dict[int, str]) -> dict[str, Any]:
        """Returns the share of initiators among the faulty strands' top scores, now and repaired."""
        before = np.concatenate([self._tops[strand] for strand in mistakes])
        after = np.concatenate([self._repaired_tops[strand][mistake] for strand, mistake in mistakes.items()])
        return {
            "measure": "initiators",
            "now": self.share(before),
            "repaired": self.share(after[after != LOST]),
        }

    def is_alone_at_chance(self, strand: int) -> bool:
        """Whether this strand's top scores hardly favour initiators, while the other's clearly do."""
        own_top = self._tops[strand]
        other_top = self._tops[1 - strand]
        if not len(other_top):
            return False
        own_excess = max(self.share(own_top) - self.chance, 0)
        other_excess = self.share(other_top) - self.chance
        # A strand with one value throughout has no top, and is at chance for certain.
        sample_size = min(len(own_top), len(other_top)) or len(other_top)
        is_clearly_behind = other_excess - own_excess >= _least_clear_rise(sample_size)
        return is_clearly_behind and own_excess < AT_CHANCE_SHARE * other_excess


class Inspector:
    """Accumulates a submission's levels in template order, and then reports its `findings`."""

    def __init__(self, challenge: Challenge) -> None:
        self._challenge = challenge
        self._strand_length = challenge.template.strand_length
        self._classes = classes_for_checks(challenge)
        self._seen = 0
        # For each strand, how many of its positions have each level, and how many of its N bases.
        self._histograms = np.zeros((len(STRANDS), len(LEVEL_SCORES)), np.int64)
        self._n_histograms = np.zeros((len(STRANDS), len(LEVEL_SCORES)), np.int64)
        self._peaks = [_Peaks(self._strand_length) for _ in STRANDS]
        self._troughs = [_Peaks(self._strand_length) for _ in STRANDS]

    def watch(self, pieces: Iterable[Array]) -> Iterator[Array]:
        """Yields the pieces of levels unchanged, and passes each to `add` on the way."""
        for levels in pieces:
            self.add(levels)
            yield levels

    def add(self, piece: Array) -> None:
        """Takes in the next levels, which may span the end of the plus strand and the start of minus."""
        for _, levels in by_strand([piece], self._strand_length - self._seen):
            strand, offset = divmod(self._seen, self._strand_length)
            n_bases = np.flatnonzero(self._classes[offset : offset + len(levels)] == UNKNOWN)
            np.add.at(self._histograms[strand], levels, 1)
            np.add.at(self._n_histograms[strand], levels[n_bases], 1)

            heights = levels.astype(np.int32)
            heights[n_bases] = 0
            self._peaks[strand].add(offset, heights)
            # The lowest scores are found as the peaks of the inverted levels. N bases are neither.
            depths = np.subtract(TOP_LEVEL, heights, out=heights)
            depths[n_bases] = 0
            self._troughs[strand].add(offset, depths)
            self._seen += len(levels)

    def _tops_and_bottoms(self) -> tuple[list[Array], list[Array]]:
        """The offsets of each strand's highest scores, and those of its lowest. N bases are left out."""
        tops = []
        bottoms = []
        for strand in STRANDS:
            histogram = self._histograms[strand] - self._n_histograms[strand]
            strand_start = strand * self._strand_length
            tops.append(strand_start + self._peaks[strand].top(histogram))
            bottoms.append(strand_start + self._troughs[strand].top(histogram[::-1]))
        return tops, bottoms

    def findings(self) -> Iterator[Finding]:
        """The notes and then the warnings, once all levels have been taken in."""
        histogram = self._histograms.sum(axis=0)
        on_n = self._n_histograms.sum(axis=0)
        counts = {"distinct": np.count_nonzero(histogram), "positions": 2 * self._strand_length}
        yield Finding("distinct_values", counts, "note")
        if not len(self._classes):
            yield Finding("no_genome", severity="note")
            yield from ties(histogram)
            return
        yield _note_on_n(histogram, on_n)

        tops, bottoms = self._tops_and_bottoms()
        lengths = lengths_for_checks(self._challenge)
        rearrangements = Rearrangements(self._challenge.template, lengths, self._classes)
        evidence = _InitiatorEvidence(rearrangements, self._classes, tops, bottoms)
        for name, top in zip(STRAND_NAMES, tops, strict=True):
            if len(top):
                numbers = {
                    "strand": name,
                    "top": len(top),
                    "share": evidence.share(top),
                    "chance": evidence.chance,
                }
                yield Finding("initiators", numbers, "note")
        yield from advise(evidence, histogram, on_n)


def _note_on_n(histogram: Array, on_n: Array) -> Finding:
    """Returns a note with the number of N bases.

    If there are both N and other bases, the note also has the mean score of each kind.
    """
    on_others = histogram - on_n
    if not (on_n.any() and on_others.any()):
        return Finding("n_bases", {"count": on_n.sum()}, "note")
    numbers = {
        "count": on_n.sum(),
        "mean": np.average(LEVEL_SCORES, weights=on_n),
        "other": np.average(LEVEL_SCORES, weights=on_others),
    }
    return Finding("n_scores", numbers, "note")
