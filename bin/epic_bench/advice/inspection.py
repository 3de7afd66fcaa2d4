"""Looks for the causes of a poor score with no truth at hand, by the genome's initiators and N."""

import logging
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from epic_bench.advice.checks import Evidence, Repair, advise, ties
from epic_bench.advice.mistakes import SHIFTS, SWAPPED, UPSIDE_DOWN, moves
from epic_bench.array_types import Array
from epic_bench.challenge.folder import Challenge
from epic_bench.challenge.initiator import MINUS, PLUS, UNKNOWN
from epic_bench.challenge.template import Template
from epic_bench.errors import InputError
from epic_bench.scoring.accumulators import LEVEL_SCORES
from epic_bench.scoring.finding import Finding
from epic_bench.scoring.levels import TOP_LEVEL
from epic_bench.scoring.spans import STRAND_NAMES, by_strand

TOP_SHARE, MOST_TOP, MOST_WINDOWS = 0.01, 20_000, 200_000
# A repair must raise the initiators among the top scores by this share, and by this many errors.
_SHARE_GAIN, _STANDARD_ERRORS = 0.15, 5
_NEXT_DOOR = 1.8


def classes_for_checks(challenge: Challenge) -> Array:
    """Empty without a genome. The scores need none, so a faulty one does not stop them."""
    try:
        if challenge.site_classes is not None:
            return challenge.site_classes
    except InputError as fault:
        logging.getLogger(__name__).warning("The checks against the genome are skipped. %s", fault)
    return np.empty(0, np.uint8)


def on_initiators(classes: Array, offsets: Array) -> Array:
    strands, along = np.divmod(offsets, len(classes))
    return np.asarray(classes[along] & np.where(strands, MINUS, PLUS) > 0)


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


class _InitiatorEvidence(Evidence):
    """`tops` and `bottoms` are the offsets of each strand's highest and lowest scores."""

    def __init__(self, template: Template, classes: Array, tops: list[Array], bottoms: list[Array]) -> None:
        self._classes, self._tops = classes, tops
        sample = classes[:: len(classes) // 1_000_000 + 1]
        self.chance = float(np.count_nonzero(sample & PLUS) / (np.count_nonzero(sample != UNKNOWN) or 1))
        self._repaired = [
            {UPSIDE_DOWN: bottoms[strand]} | moves(template, top, strand, undo=True)
            for strand, top in enumerate(tops)
        ]

    def share(self, offsets: Array) -> float:
        return float(on_initiators(self._classes, offsets).mean()) if len(offsets) else self.chance

    def repairs(self, strand: int) -> dict[str, Repair]:
        repairs = {}
        for mistake, after in self._repaired[strand].items():
            before = self._tops[strand]
            if mistake != UPSIDE_DOWN:
                # Sorting the contigs may leave most of them in place, so only what moves is judged.
                before, after = before[before != after], after[before != after]
            if len(after):
                now, repaired, error = self.share(before), self.share(after), np.sqrt(0.5 / len(after))
                least = max(1.5 * now, max(now, self.chance) + max(_SHARE_GAIN, _STANDARD_ERRORS * error))
                if mistake == SWAPPED or mistake in SHIFTS:
                    # Next door to a chosen base, initiators can be twice as common with no mistake at all,
                    # and more so where the base itself avoids them.
                    least = max(least, 2 * self.chance, self.chance + _NEXT_DOOR * (self.chance - now))
                repairs[mistake] = Repair(now - self.chance, repaired - self.chance, bool(repaired >= least))
        return repairs

    def gain(self, mistakes: dict[int, str]) -> dict[str, Any]:
        before = np.concatenate([self._tops[strand] for strand in mistakes])
        after = np.concatenate([self._repaired[strand][mistake] for strand, mistake in mistakes.items()])
        return {"measure": "initiators", "now": self.share(before), "repaired": self.share(after)}


class Inspector:
    """Watches a submission's levels go by, in order, and then says what it found."""

    def __init__(self, challenge: Challenge) -> None:
        self._template, self._classes = challenge.template, classes_for_checks(challenge)
        self._seen = 0
        # For each strand, the histogram of every position and of those on N.
        self._every, self._on_n = np.zeros((2, len(STRAND_NAMES), len(LEVEL_SCORES)), np.int64)
        self._peaks = [_Peaks(self._template.strand_length) for _ in STRAND_NAMES]
        self._troughs = [_Peaks(self._template.strand_length) for _ in STRAND_NAMES]

    def watch(self, pieces: Iterable[Array]) -> Iterator[Array]:
        for levels in pieces:
            self.add(levels)
            yield levels

    def add(self, piece: Array) -> None:
        for _, levels in by_strand([piece], self._template.strand_length - self._seen):
            strand, offset = divmod(self._seen, self._template.strand_length)
            on_n = np.flatnonzero(self._classes[offset : offset + len(levels)] == UNKNOWN)
            np.add.at(self._every[strand], levels, 1)
            np.add.at(self._on_n[strand], levels[on_n], 1)
            heights = levels.astype(np.int32)
            heights[on_n] = 0
            self._peaks[strand].add(offset, heights)
            np.subtract(TOP_LEVEL, heights, out=heights)
            heights[on_n] = 0
            self._troughs[strand].add(offset, heights)
            self._seen += len(levels)

    def findings(self) -> Iterator[Finding]:
        half, known = self._template.strand_length, self._every - self._on_n
        histogram, on_n = self._every.sum(axis=0), self._on_n.sum(axis=0)
        distinct = np.count_nonzero(histogram)
        yield Finding("distinct_values", {"distinct": distinct, "positions": 2 * half}, "note")
        if not len(self._classes):
            yield from (Finding("no_genome", severity="note"), *ties(histogram))
            return
        if on_n.any() and known.any():
            mean, other = (np.average(LEVEL_SCORES, weights=each) for each in (on_n, histogram - on_n))
            yield Finding("n_scores", {"count": on_n.sum(), "mean": mean, "other": other}, "note")
        else:
            yield Finding("n_bases", {"count": on_n.sum()}, "note")
        tops = [strand * half + self._peaks[strand].top(known[strand]) for strand in (0, 1)]
        bottoms = [strand * half + self._troughs[strand].top(known[strand, ::-1]) for strand in (0, 1)]
        evidence = _InitiatorEvidence(self._template, self._classes, tops, bottoms)
        for name, top in zip(STRAND_NAMES, tops, strict=True):
            if len(top):
                shares = {"share": evidence.share(top), "chance": evidence.chance}
                yield Finding("initiators", {"strand": name, "top": len(top)} | shares, "note")
        yield from advise(evidence, histogram, on_n)
