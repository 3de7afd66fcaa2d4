"""Warns of likely mistakes in an entry's scores, such as swapped strands, high scores on N, or ties.

A *mistake* is a named way to write right scores wrongly, and its *repair* undoes it. An `Evidence` measures
whether a repair would help: by the top scores on the genome's initiators, or by prauc against a truth. The
same checks run on either kind of evidence.

A *level* is a score times 100,000, and a histogram counts the positions at each level. Strand 0 is plus, and
strand 1 is minus. The thresholds here only choose what to advise: no value and no score depends on them.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from epic_bench.advice.mistakes import ON_BOTH_STRANDS, SHIFTS, UPSIDE_DOWN
from epic_bench.array_types import Array
from epic_bench.scoring.finding import Finding
from epic_bench.scoring.spans import STRAND_NAMES

STRANDS = (0, 1)
# A strand counts as at chance if its excess over chance is below this share of the other strand's excess.
AT_CHANCE_SHARE = 0.2

# Mistakes are tried in order of suspicion. An earlier one is preferred to the best if its repair reaches this
# share of the best repair's excess over chance.
_SHARE_OF_BEST_REPAIR = 0.9
# N bases score suspiciously high if, among the positions at or above some level, all three of these hold.
_N_SHARE_DIVISOR = 10  # At least 1 in 10 of those positions is an N.
_FEWEST_HIGH_N = 20  # At least 20 of them are N.
_N_ENRICHMENT = 3  # An N is over 3 times as likely to be among them as another base is.
# The gap between two neighbouring levels in use is narrow if it is at most 1/100 of the range of levels.
_NARROW_GAP_DIVISOR = 100
# Outliers have squeezed the other scores together if the narrow gaps sum to under 1/50 of that range.
_CROWDED_RANGE_DIVISOR = 50
# Scores that rounding has merged lie close together: under this many steps of their grid apart on average.
_STEPS_PER_VALUE = 4
# The step between levels for scores that were rounded to 5, 4, 3, 2, 1 or 0 decimals.
_DECIMAL_GRIDS = (1, 10, 100, 1000, 10_000, 100_000)
# The warning `few_values` is given only for fewer distinct levels than this.
_FEW_LEVELS = 200
# Scores are flat if they have at most `_FLAT_LEVELS` levels, and one level holds more than `_FLAT_SHARE` of
# the positions.
_FLAT_LEVELS = 10
_FLAT_SHARE = 0.9999


@dataclass(frozen=True)
class Repair:
    """The effect of repairing one mistake on one strand.

    `now` and `repaired` are the evidence's measure minus its value by chance, before and after the repair.
    `is_clear` says that the improvement is too large to be luck.
    """

    now: float
    repaired: float
    is_clear: bool


class Evidence(Protocol):
    """A measure of how good the scores are, as they stand and with a mistake repaired.

    A *gain* is a dict with the name of the `measure`, and its values `now` and `repaired`.
    """

    def repairs(self, strand: int) -> dict[str, Repair]:
        """Returns each mistake's repair on a strand, in order of suspicion. N bases are ignored."""

    def gain(self, mistakes: dict[int, str]) -> dict[str, Any]:
        """Returns the gain from repairing `mistakes`, which maps a strand to the name of its mistake."""

    def gain_without_n(self) -> dict[str, Any]:
        """The gain from giving N bases the lowest score. Empty if this evidence cannot tell."""
        return {}

    def is_alone_at_chance(self, strand: int) -> bool:
        """Whether this strand's scores are little better than chance, while the other's clearly are."""


def advise(evidence: Evidence, histogram: Array, on_n: Array) -> Iterator[Finding]:
    """Yields the warnings on an entry: high scores on N, a mistake or a strand at chance, and ties.

    `histogram` counts all the entry's positions by level, and `on_n` counts only the N bases.
    """
    mistakes = _likeliest_mistakes([evidence.repairs(strand) for strand in STRANDS])
    # Inverted scores put N bases on top as well, which then needs no warning of its own.
    if UPSIDE_DOWN not in mistakes.values():
        held_by_n = _top_held_by_n(histogram, on_n)
        if held_by_n:
            yield Finding("high_on_n", held_by_n | evidence.gain_without_n())
    if mistakes:
        yield Finding("mistakes", {"mistakes": mistakes} | evidence.gain(mistakes))
    else:
        # DNA has no favoured strand, so this shows a mistake even where no repair on the list undoes it.
        for strand in STRANDS:
            if evidence.is_alone_at_chance(strand):
                names = {"strand": STRAND_NAMES[strand], "other": STRAND_NAMES[1 - strand]}
                yield Finding("strand_at_chance", names)
    yield from ties(histogram - on_n)


def _clear_mistakes(repairs: dict[str, Repair]) -> list[str]:
    """Returns the mistakes with strong evidence, in order of suspicion.

    The repair of such a mistake `is_clear`, and gets nearly as far above chance as the best repair does.
    """
    best = max((repair.repaired for repair in repairs.values()), default=0)
    least = _SHARE_OF_BEST_REPAIR * best
    return [name for name, repair in repairs.items() if repair.is_clear and repair.repaired >= least]


def _possible_mistakes(repairs: dict[str, Repair]) -> list[str]:
    """Returns the mistakes with at least weak evidence, in order of suspicion.

    The repair of such a mistake improves the strand, if only by luck, and gets over half as far above chance
    as the best clear repair does. If no repair is clear, it need only get above chance.
    """
    best = max((repair.repaired for repair in repairs.values() if repair.is_clear), default=0)
    return [name for name, repair in repairs.items() if repair.repaired > max(repair.now, best / 2)]


def _likeliest_mistakes(repairs: list[dict[str, Repair]]) -> dict[int, str]:
    """Returns the likeliest mistake by strand, given each strand's repairs. A sound strand is left out.

    A strand gets its first clear mistake. A mistake in `ON_BOTH_STRANDS` must also be possible on the other
    strand. Where one strand has a clear mistake, weak evidence is enough to give the other strand the same
    mistake, or in the case of a shift, its own best shift.
    """
    possible_by_strand = [_possible_mistakes(repairs[strand]) for strand in STRANDS]
    clear_by_strand = {}
    for strand in STRANDS:
        for mistake in _clear_mistakes(repairs[strand]):
            if mistake not in ON_BOTH_STRANDS or mistake in possible_by_strand[1 - strand]:
                clear_by_strand[strand] = mistake
                break

    for strand, mistake in clear_by_strand.items():
        if mistake not in SHIFTS and mistake in possible_by_strand[1 - strand]:
            return dict.fromkeys(STRANDS, mistake)

    # The strands may be shifted by different amounts, so the other one gets its own best shift.
    mistakes = dict(clear_by_strand)
    for strand, mistake in clear_by_strand.items():
        other = 1 - strand
        shifts = {name: repairs[other][name].repaired for name in possible_by_strand[other] if name in SHIFTS}
        if mistake in SHIFTS and shifts and other not in clear_by_strand:
            mistakes[other] = max(shifts, key=shifts.__getitem__)
    return dict(sorted(mistakes.items()))


def _top_held_by_n(histogram: Array, on_n: Array) -> dict[str, Any]:
    """Returns how N bases crowd the highest scores, or an empty dict if they do not.

    `top` is a number of highest-scoring positions, and `share` is the fraction of them that are N.
    """
    # Each of these counts the positions at or above a level, from the highest level down.
    all_above = np.cumsum(histogram[::-1])
    n_above = np.cumsum(on_n[::-1])
    others_above = all_above - n_above
    n_total = n_above[-1]
    others_total = others_above[-1]

    are_many = n_above >= np.maximum(all_above / _N_SHARE_DIVISOR, _FEWEST_HIGH_N)
    are_enriched = n_above * others_total > _N_ENRICHMENT * others_above * n_total
    high_levels = np.flatnonzero(are_many & are_enriched)
    if not len(high_levels):
        return {}
    # Of the levels that qualify, report the one with the largest product of N count and N share.
    shares = n_above[high_levels] / all_above[high_levels]
    best = np.argmax(n_above[high_levels] * shares)
    return {"share": shares[best], "top": all_above[high_levels[best]]}


def _count_crowded_levels(used: Array) -> int:
    """Returns how many levels outliers have squeezed together, or 0 if the levels are not crowded.

    `used` are the distinct levels, ascending. They are crowded if most gaps between them are narrow, and the
    narrow gaps are both a tiny part of the range and only a few levels wide on average.
    """
    level_range = used[-1] - used[0]
    gaps = np.diff(used)
    narrow = gaps[gaps <= level_range / _NARROW_GAP_DIVISOR]
    are_most = len(narrow) > len(gaps) / 2
    is_tight = narrow.sum() < min(level_range / _CROWDED_RANGE_DIVISOR, _STEPS_PER_VALUE * len(narrow))
    return len(narrow) + 1 if are_most and is_tight else 0


def _fills_a_grid(used: Array) -> bool:
    """Whether the distinct levels, `used`, look rounded, as the scores 0.1, 0.2, 0.3 and 0.5 do.

    They do if they lie close together on the coarsest decimal grid that holds them all.
    """
    grid = max(step for step in _DECIMAL_GRIDS if not np.any(used % step))
    steps = (used[-1] - used[0]) // grid
    return bool(steps < _STEPS_PER_VALUE * len(used))


def ties(histogram: Array) -> list[Finding]:
    """Returns a list with at most one warning that the scores have too few distinct values.

    It is `constant` for a single level, `outliers` if outliers have squeezed the other levels together, or
    `few_values` for few levels that look rounded or flat. A few levels that lie far apart get no warning,
    since they may be all that a model gives.
    """
    used = np.flatnonzero(histogram)
    if len(used) == 0:
        return []
    if len(used) == 1:
        return [Finding("constant")]
    crowded = _count_crowded_levels(used)
    if crowded:
        return [Finding("outliers", {"distinct": crowded})]
    is_flat = len(used) <= _FLAT_LEVELS and histogram.max() > _FLAT_SHARE * histogram.sum()
    if len(used) < _FEW_LEVELS and (_fills_a_grid(used) or is_flat):
        return [Finding("few_values", {"distinct": len(used)})]
    return []
