"""What can be said of a submission with no truth at hand, from the genome alone."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from epic_bench.challenge.folder import Challenge
from epic_bench.challenge.initiator import MINUS, PLUS, UNKNOWN, template_classes
from epic_bench.scoring.accumulators import LEVEL_SCORES
from epic_bench.scoring.slips import STRAND_NAMES, SWAPPED, Layout, advice, rounding_warning
from epic_bench.scoring.tally import TOP_LEVEL, Array

TOP_SHARE, MOST_TOP = 0.01, 20_000
# Undoing a slip must raise the initiators among the top scores by this share, and by this many errors.
_SHARE_GAIN, _STANDARD_ERRORS = 0.15, 5


@dataclass(frozen=True)
class Inspection:
    notes: list[str]
    warnings: list[str]


class _Top:
    """The offsets of the highest levels above 0 that have passed."""

    def __init__(self, count: int) -> None:
        self._count, self._floor = count, 0
        self._kept: list[Array] = [np.empty((2, 0), np.int64)]
        self._held = 0

    def add(self, start: int, levels: Array) -> None:
        if levels.max(initial=0) > self._floor:
            higher = np.flatnonzero(levels > self._floor)
            self._kept.append(np.array([start + higher, levels[higher]]))
            self._held += len(higher)
        if self._held > 2 * self._count:
            self.offsets()

    def offsets(self) -> Array:
        kept = np.hstack(self._kept)
        kept = kept[:, np.argsort(-kept[1], kind="stable")[: self._count]]
        self._kept, self._held = [kept], kept.shape[1]
        self._floor = kept[1, -1] if self._held == self._count else 0
        return np.asarray(kept[0])


def _initiator_share(classes: Array, offsets: Array) -> float:
    flags = np.where(offsets < len(classes), PLUS, MINUS)
    return float(np.mean(classes[offsets % len(classes)] & flags != 0))


def _likely_slips(given: float, undone: dict[str, float], count: int) -> list[str]:
    """Several may fit: a pyrimidine-purine step reads the same on the other strand, one base along."""
    best = max(undone.values())
    if best - given < max(_SHARE_GAIN, _STANDARD_ERRORS * np.sqrt(0.5 / count)) or best < 1.5 * given:
        return []
    return [slip for slip, share in undone.items() if share > best - 0.02]


def _check_initiators(challenge: Challenge, classes: Array, tops: list[Array]) -> Inspection:
    layout = Layout(challenge.template.offsets, challenge.template.contig_offsets)
    sample = classes[:: len(classes) // 1_000_000 + 1]
    background = np.count_nonzero(sample & PLUS) / (np.count_nonzero(sample != UNKNOWN) or 1)
    notes, suspects = [], {}
    for strand, top in enumerate(tops):
        if len(top):
            given = _initiator_share(classes, top)
            undone = {
                slip: _initiator_share(classes, at) for slip, at in layout.moves(top, strand, True).items()
            }
            suspects[strand] = (given, undone, _likely_slips(given, undone, len(top)))
            notes.append(
                f"{STRAND_NAMES[strand]} strand: {given:.0%} of the top {len(top)} scores are on initiators "
                f"(a purine after a pyrimidine), against {background:.0%} of all bases"
            )
    warnings = []
    is_swap_likely = all(SWAPPED in slips for _, _, slips in suspects.values())
    for strand, (given, undone, slips) in suspects.items():
        if slips := [slip for slip in slips if slip != SWAPPED or is_swap_likely]:
            warnings.append(
                f"On the {STRAND_NAMES[strand]} strand, {given:.0%} of the top scores are on initiators, but "
                f"{undone[slips[0]]:.0%} would be with {' or with '.join(slips)}. {advice(slips[0])}"
            )
    return Inspection(notes, warnings)


def inspect(challenge: Challenge, pieces: Iterable[Array]) -> Inspection:
    """`pieces` are the submission's levels, in order."""
    classes = template_classes(challenge.genome_file, challenge.template)
    half = len(classes)
    tops = [_Top(min(int(TOP_SHARE * half) + 1, MOST_TOP)) for _ in STRAND_NAMES]
    histograms, start = np.zeros((2, len(LEVEL_SCORES)), np.int64), 0
    for piece in pieces:
        for levels in np.split(piece, [max(half - start, 0)]):
            if len(levels):
                tops[start // half].add(start, levels)
                is_unknown = classes[start % half :][: len(levels)] == UNKNOWN
                np.add.at(histograms[0], levels, 1)
                np.add.at(histograms[1], levels[is_unknown], 1)
                start += len(levels)

    histograms[0] -= histograms[1]
    totals = histograms.sum(axis=1)
    elsewhere, on_unknown = (histograms * np.arange(TOP_LEVEL + 1)).sum(axis=1) / totals.clip(1) / TOP_LEVEL
    notes = [
        f"{np.count_nonzero(histograms.any(axis=0))} distinct values among {2 * half} positions",
        f"{totals[1]} positions are on N bases"
        + (f", with a mean score of {on_unknown:.3g} against {elsewhere:.3g} elsewhere" if totals[1] else ""),
    ]
    warnings = [rounding_warning(histograms.sum(axis=0))]
    if on_unknown > 1.5 * elsewhere:
        warnings.append(
            "N bases score higher than the others, though they are rarely positive. Score them 0."
        )
    initiators = _check_initiators(challenge, classes, [top.offsets() for top in tops])
    return Inspection(notes + initiators.notes, [*filter(None, warnings), *initiators.warnings])
