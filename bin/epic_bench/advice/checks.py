"""The one list of checks on an entry's values. The evidence for a repair is the genome's, or a truth's.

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
# A strand is at chance beside the other if it gets less than this share as far above chance.
AT_CHANCE_SHARE = 0.2

# Of two repairs, the one that is suspected first need only get this share as far above chance.
_AS_GOOD = 0.9
# N bases are high if they hold a tenth of the scores above some level, are at least so many there, and get
# there three times as often as other bases.
_N_SHARE_DIVISOR = 10
_FEWEST_HIGH_N = 20
_N_ENRICHMENT = 3
# A gap between two levels in use is narrow if a hundred of it fit into their range. An outlier is at work if
# the narrow gaps together fit fifty times.
_NARROW_GAPS_IN_RANGE = 100
_CROWDS_IN_RANGE = 50
# Values that were merged by rounding fill at least every fourth step of their grid.
_STEPS_PER_VALUE = 4
_DECIMAL_GRIDS = (1, 10, 100, 1000, 10_000, 100_000)
_FEW_LEVELS = 200
# Scores are flat if they have so few levels, and one of them holds nearly all positions.
_FLAT_LEVELS = 10
_FLAT_SHARE = 0.9999


@dataclass(frozen=True)
class Repair:
    """How far above chance one strand is `now`, and with a mistake `repaired`.

    It `is_clear` if the gain is too large to be luck.
    """

    now: float
    repaired: float
    is_clear: bool


class Evidence(Protocol):
    """What tells good scores from bad. A *gain* is a `measure` with its value `now` and `repaired`."""

    def repairs(self, strand: int) -> dict[str, Repair]:
        """What repairing each mistake would do for a strand, in the order of suspicion. N takes no part."""

    def gain(self, mistakes: dict[int, str]) -> dict[str, Any]:
        """The gain from repairing these mistakes, which are given by strand."""

    def gain_without_n(self) -> dict[str, Any]:
        """The gain from giving N bases the lowest score. Empty if this evidence cannot tell."""
        return {}

    def is_alone_at_chance(self, strand: int) -> bool:
        """Whether this strand's scores are little better than chance, while the other's clearly are."""


def advise(evidence: Evidence, histogram: Array, on_n: Array) -> Iterator[Finding]:
    """The warnings on an entry. `histogram` counts all its positions, and `on_n` the N bases among them."""
    mistakes = _likeliest([evidence.repairs(strand) for strand in STRANDS])
    # Scores that are upside down put N on top as well.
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


def _clear(repairs: dict[str, Repair]) -> list[str]:
    """The mistakes whose repair clearly helps, and about as much as the best repair does."""
    best = max((repair.repaired for repair in repairs.values()), default=0)
    least = _AS_GOOD * best
    return [name for name, repair in repairs.items() if repair.is_clear and repair.repaired >= least]


def _possible(repairs: dict[str, Repair]) -> list[str]:
    """The mistakes whose repair helps at all, and is not outdone twice over by a clear one."""
    best = max((repair.repaired for repair in repairs.values() if repair.is_clear), default=0)
    return [name for name, repair in repairs.items() if repair.repaired > max(repair.now, best / 2)]


def _likeliest(repairs: list[dict[str, Repair]]) -> dict[int, str]:
    """The likeliest mistake of each strand that has one, given each strand's repairs.

    Where one strand clearly has a mistake, the other needs less evidence for the same, or for another shift.
    """
    possible = [_possible(repairs[strand]) for strand in STRANDS]
    clear = {}
    for strand in STRANDS:
        for mistake in _clear(repairs[strand]):
            if mistake not in ON_BOTH_STRANDS or mistake in possible[1 - strand]:
                clear[strand] = mistake
                break

    for strand, mistake in clear.items():
        if mistake not in SHIFTS and mistake in possible[1 - strand]:
            return dict.fromkeys(STRANDS, mistake)

    # The strands may be shifted by different amounts, so the other one gets its own best shift.
    mistakes = dict(clear)
    for strand, mistake in clear.items():
        other = 1 - strand
        shifts = {name: repairs[other][name].repaired for name in possible[other] if name in SHIFTS}
        if mistake in SHIFTS and shifts and other not in clear:
            mistakes[other] = max(shifts, key=shifts.__getitem__)
    return dict(sorted(mistakes.items()))


def _top_held_by_n(histogram: Array, on_n: Array) -> dict[str, Any]:
    """The `share` that N bases hold of the `top` so many scores, if that is high. Otherwise it is empty."""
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
    # The most telling top has both many N bases and a large share of them.
    shares = n_above[high_levels] / all_above[high_levels]
    best = np.argmax(n_above[high_levels] * shares)
    return {"share": shares[best], "top": all_above[high_levels[best]]}


def _crowded_levels(used: Array) -> int:
    """How many of the levels in use an outlier has crowded together, or 0 if they are not crowded."""
    level_range = used[-1] - used[0]
    gaps = np.diff(used)
    narrow = gaps[gaps <= level_range / _NARROW_GAPS_IN_RANGE]
    are_most = len(narrow) > len(gaps) / 2
    is_tight = narrow.sum() < min(level_range / _CROWDS_IN_RANGE, _STEPS_PER_VALUE * len(narrow))
    return len(narrow) + 1 if are_most and is_tight else 0


def _fills_a_grid(used: Array) -> bool:
    """Whether the levels in use lie close together on the coarsest decimal grid that holds them all."""
    grid = max(step for step in _DECIMAL_GRIDS if not np.any(used % step))
    steps = (used[-1] - used[0]) // grid
    return bool(steps < _STEPS_PER_VALUE * len(used))


def ties(histogram: Array) -> list[Finding]:
    """The warning, if any, that the scores have too few distinct values.

    Few values that crowd a grid point to rounding. Few that lie apart may be all that a model has.
    """
    used = np.flatnonzero(histogram)
    if len(used) == 0:
        return []
    if len(used) == 1:
        return [Finding("constant")]
    crowded = _crowded_levels(used)
    if crowded:
        return [Finding("outliers", {"distinct": crowded})]
    is_flat = len(used) <= _FLAT_LEVELS and histogram.max() > _FLAT_SHARE * histogram.sum()
    if len(used) < _FEW_LEVELS and (_fills_a_grid(used) or is_flat):
        return [Finding("few_values", {"distinct": len(used)})]
    return []
