"""The one list of checks on an entry's values. The evidence for a repair is the genome's, or a truth's."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from epic_bench.advice.mistakes import ON_BOTH_STRANDS, SHIFTS, UPSIDE_DOWN
from epic_bench.array_types import Array
from epic_bench.scoring.finding import Finding

_FEW_LEVELS = 200
# Of two repairs, the one that is suspected first need only get this share as far above chance.
_AS_GOOD = 0.9


@dataclass(frozen=True)
class Repair:
    """How far above chance one strand is, as it stands and with a mistake repaired."""

    now: float
    repaired: float
    is_clear: bool


class Evidence(Protocol):
    """A gain is the `measure` that it goes by, and its value `now` and `repaired`."""

    def repairs(self, strand: int) -> dict[str, Repair]:
        """By mistake, in the order of suspicion. N bases take no part."""

    def gain(self, mistakes: dict[int, str]) -> dict[str, Any]:
        """From repairing these strands."""

    def gain_without_n(self) -> dict[str, Any]:
        """From the lowest score on N, if it can tell."""
        return {}


def advise(evidence: Evidence, histogram: Array, on_n: Array) -> Iterator[Finding]:
    """`histogram` counts the levels of all positions, and `on_n` those of the N bases among them."""
    mistakes = _likeliest([evidence.repairs(strand) for strand in (0, 1)])
    # Scores that are upside down put N on top as well.
    if UPSIDE_DOWN not in mistakes.values() and (top := _top_held_by_n(histogram, on_n)):
        yield Finding("high_on_n", top | evidence.gain_without_n())
    if mistakes:
        yield Finding("mistakes", {"mistakes": mistakes} | evidence.gain(mistakes))
    yield from ties(histogram - on_n)


def _clear(repairs: dict[str, Repair]) -> list[str]:
    best = max((each.repaired for each in repairs.values()), default=0)
    return [name for name, each in repairs.items() if each.is_clear and each.repaired >= _AS_GOOD * best]


def _possible(repairs: dict[str, Repair]) -> list[str]:
    """The repairs that help, and that no clear one outdoes twice over."""
    best = max((each.repaired for each in repairs.values() if each.is_clear), default=0)
    return [name for name, each in repairs.items() if each.repaired > max(each.now, best / 2)]


def _likeliest(repairs: list[dict[str, Repair]]) -> dict[int, str]:
    """Where one strand clearly has a mistake, the other needs less evidence for it, or for another shift."""
    possible, mistakes = list(map(_possible, repairs)), {}
    for strand, clear in enumerate(map(_clear, repairs)):
        if clear := [each for each in clear if each in possible[1 - strand] or each not in ON_BOTH_STRANDS]:
            mistakes[strand] = clear[0]
    for other, mistake in [(1 - strand, mistake) for strand, mistake in mistakes.items()]:
        if mistake not in SHIFTS and mistake in possible[other]:
            return {0: mistake, 1: mistake}
        if mistake in SHIFTS and (shifts := [each for each in possible[other] if each in SHIFTS]):
            mistakes.setdefault(other, max(shifts, key=lambda each: repairs[other][each].repaired))
    return dict(sorted(mistakes.items()))


def _top_held_by_n(histogram: Array, on_n: Array) -> dict[str, Any]:
    """N must hold a tenth of the scores above some level, and reach it thrice as often as other bases do."""
    above, n_above = np.cumsum(histogram[::-1]), np.cumsum(on_n[::-1])
    others = above - n_above
    is_high = (n_above >= np.maximum(above / 10, 20)) & (n_above * others[-1] > 3 * others * n_above[-1])
    level = np.argmax(is_high * n_above * (n_above / above.clip(1)))
    return {"share": n_above[level] / above[level], "top": above[level]} if is_high.any() else {}


def ties(histogram: Array) -> list[Finding]:
    """Few values that crowd a grid point to rounding. Few that lie apart may be all that a model has."""
    if len(used := np.flatnonzero(histogram)) < 2:
        return [Finding("constant")] * len(used)
    span, gaps = used[-1] - used[0], np.diff(used)
    narrow = gaps[gaps <= span / 100]
    if len(narrow) > len(gaps) / 2 and narrow.sum() < min(span / 50, 4 * len(narrow)):
        return [Finding("outliers", {"distinct": len(narrow) + 1})]
    grid = max(step for step in (1, 10, 100, 1000, 10_000, 100_000) if not np.any(used % step))
    is_flat = len(used) <= 10 and histogram.max() > 0.9999 * histogram.sum()
    if len(used) < _FEW_LEVELS and (span // grid < 4 * len(used) or is_flat):
        return [Finding("few_values", {"distinct": len(used)})]
    return []
