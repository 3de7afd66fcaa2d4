"""The one list of checks on an entry's values. A judge weighs each repair, by the genome or by a truth."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from epic_bench.errors import option
from epic_bench.scoring.slips import SHIFTS, STRAND_NAMES, UPSIDE_DOWN, Slip
from epic_bench.scoring.tally import Array

_FEW_LEVELS = 200
# Of two repairs, the one that is suspected first need only get this share as far above chance.
_AS_GOOD = 0.9


@dataclass(frozen=True)
class Trial:
    """How far above chance one strand is, as it stands and with a slip repaired."""

    now: float
    repaired: float
    is_clear: bool


class Judge(Protocol):
    def trials(self, strand: int) -> dict[Slip, Trial]:
        """In the order of suspicion. N bases take no part."""

    def gain(self, slips: Mapping[int, Slip]) -> str:
        """A sentence on what repairing these strands would bring."""

    def gain_without_n(self) -> str:
        """The same for the lowest score on N, if it can tell."""


def advise(judge: Judge, histogram: Array, on_n: Array) -> list[str]:
    """`histogram` counts the levels of all positions, and `on_n` those of the N bases among them."""
    slips = _likeliest_slips([judge.trials(strand) for strand in range(len(STRAND_NAMES))])
    warnings = [
        # Scores that are upside down put N on top as well.
        None if UPSIDE_DOWN in slips.values() else _n_warning(judge, histogram, on_n),
        f"{_in_words(slips)} {judge.gain(slips)}" if slips else None,
        ties_warning(histogram - on_n),
    ]
    return [warning for warning in warnings if warning]


def _clear(trials: dict[Slip, Trial]) -> list[Slip]:
    best = max((trial.repaired for trial in trials.values()), default=0)
    return [slip for slip, trial in trials.items() if trial.is_clear and trial.repaired >= _AS_GOOD * best]


def _possible(trials: dict[Slip, Trial]) -> list[Slip]:
    """The repairs that help, and that no clear one outdoes twice over."""
    best = max((trial.repaired for trial in trials.values() if trial.is_clear), default=0)
    return [slip for slip, trial in trials.items() if trial.repaired > max(trial.now, best / 2)]


def _likeliest_slips(trials: list[dict[Slip, Trial]]) -> dict[int, Slip]:
    """Where one strand clearly has a slip, the other needs less evidence for the same, or another shift."""
    possible, slips = [_possible(own) for own in trials], {}
    for strand, own in enumerate(map(_clear, trials)):
        if own := [slip for slip in own if slip in possible[1 - strand] or not slip.takes_both_strands]:
            slips[strand] = own[0]
    for strand, slip in list(slips.items()):
        if slip not in SHIFTS and slip in possible[1 - strand]:
            return {0: slip, 1: slip}
        if slip in SHIFTS and (shifts := [each for each in possible[1 - strand] if each in SHIFTS]):
            slips.setdefault(1 - strand, max(shifts, key=lambda each: trials[1 - strand][each].repaired))
    return dict(sorted(slips.items()))


def _in_words(slips: Mapping[int, Slip]) -> str:
    if slips.get(0) == slips.get(1):
        return slips[0].advice[0].upper() + slips[0].advice[1:]
    return " ".join(f"On the {STRAND_NAMES[strand]} strand, {slip.advice}" for strand, slip in slips.items())


def _n_warning(judge: Judge, histogram: Array, on_n: Array) -> str | None:
    """N must hold a tenth of the scores above some level, and reach it thrice as often as other bases do."""
    above, n_above = np.cumsum(histogram[::-1]), np.cumsum(on_n[::-1])
    others = above - n_above
    is_high = (n_above >= np.maximum(above / 10, 20)) & (n_above * others[-1] > 3 * others * n_above[-1])
    if not is_high.any():
        return None
    level = np.argmax(is_high * n_above * (n_above / above.clip(1)))
    return (
        f"N bases hold {n_above[level] / above[level]:.0%} of the top {above[level]} scores, though they "
        f"rarely have reads. Give them the lowest score, as `{option('zero_n')}` does. "
        f"{judge.gain_without_n()}"
    ).strip()


def ties_warning(histogram: Array) -> str | None:
    """Few values that crowd a grid point to rounding. Few that lie apart may be all that a model has."""
    if not len(used := np.flatnonzero(histogram)):
        return None
    if len(used) == 1:
        return "Every position has the same value, which scores as chance does. Are these the right scores?"
    span, gaps = used[-1] - used[0], np.diff(used)
    narrow = gaps[gaps <= span / 100]
    if len(narrow) > len(gaps) / 2 and narrow.sum() < min(span / 50, 4 * len(narrow)):
        cause = "Outlying scores take up most of the range, and have merged the others"
        remedy = f"Clip them, or use `{option('rank_power')}`, which goes by the order alone."
        return f"{cause} into {len(narrow) + 1} distinct values. Ties cost both prauc and spearman. {remedy}"
    grid = max(step for step in (1, 10, 100, 1000, 10_000, 100_000) if not np.any(used % step))
    is_flat = len(used) <= 10 and histogram.max() > 0.9999 * histogram.sum()
    if len(used) >= _FEW_LEVELS or (span // grid >= 4 * len(used) and not is_flat):
        return None
    return (
        f"There are only {len(used)} distinct values, and ties cost both prauc and spearman. If rounding or "
        f"an outlier did that, spread the scores over all five decimals, as `{option('rank_power')}` does."
    )
