"""Maps from a model's scores to five decimals. The choice moves `spearman`, so it is recorded."""

import logging
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from epic_bench.challenge.folder import Challenge
from epic_bench.errors import InputError, option
from epic_bench.formats.chunk import nearest_levels
from epic_bench.scoring.tally import Array

Read = Callable[[], Iterable[Array]]

log = logging.getLogger(__name__)


@dataclass
class LevelMap:
    """`record` says how scores become levels, and once they have passed, what that cost."""

    function: Callable[[Array], Array]
    record: dict[str, Any]

    def apply(self, pieces: Iterable[Array]) -> Iterator[Array]:
        yield from self.levels((values, None) for values in pieces)
        self.warn_of_zeros()

    def levels(self, pieces: Iterable[tuple[Array, Array | None]]) -> Iterator[Array]:
        """A piece may come with which of its values are mapped. The others become 0."""
        nonzero = lost = 0
        for piece, is_mapped in pieces:
            values = piece if is_mapped is None else piece[is_mapped]
            levels = self.function(values)
            is_nonzero = values != 0
            nonzero += int(np.count_nonzero(is_nonzero))
            lost += int(np.count_nonzero(is_nonzero & (levels == 0)))
            if is_mapped is not None:
                mapped, levels = levels, np.zeros(len(piece), levels.dtype)
                levels[is_mapped] = mapped
            yield levels
        self.record["share_rounded_to_zero"] = lost / max(nonzero, 1)

    def warn_of_zeros(self) -> None:
        """The lowest scores may well be 0, and a rank power is chosen to make them so."""
        if (share := self.record["share_rounded_to_zero"]) > 0.25 and self.record["map"] != "rank-power":
            log.warning(
                "%.3g%% of the non-zero values became 0 under the %s map. "
                "A low `%s`, such as 0.3, keeps more of them apart.",
                *(100 * share, self.record["map"], option("rank_power")),
            )


def check_map(divide: bool, rank_power: float | None) -> None:
    if rank_power is not None and divide:
        raise InputError("Choose one map: division or a rank power.")
    if rank_power is not None and not 0 < rank_power < np.inf:
        raise InputError(f"The rank power must be a number above 0, not {rank_power}.")


def choose_map(
    read: Read, challenge: Challenge, *, divide: bool = False, rank_power: float | None = None
) -> LevelMap:
    """Reads the finite scores once, to fit one map to all of them. Any that `read` leaves out rank last."""
    check_map(divide, rank_power)
    if rank_power is not None:
        length = challenge.template.length
        ascending = sorted_scores(read, length)
        return rank_power_map(ascending, rank_power, challenge.settings.real_test_length, length)
    extremes = np.array([(values.min(), values.max()) for values in read() if len(values)], np.float64)
    low, high = float(extremes.min()), float(extremes.max())
    record: dict[str, Any] = {"minimum": low, "maximum": high}
    if low >= 0 and high <= 1 and not divide:
        return LevelMap(nearest_levels, {"map": "round"} | record)
    floor = min(low, 0)
    if not np.isfinite(high - floor):
        raise InputError(f"The scores run from {low} to {high}, too far apart to subtract. Scale them down.")
    squeeze = np.positive if divide else np.log1p
    top = squeeze(high - floor) or 1

    def function(values: Array) -> Array:
        return nearest_levels(squeeze(np.subtract(values, floor, dtype=np.float64)) / top)

    return LevelMap(function, {"map": "divide" if divide else "log1p"} | record)


def sorted_scores(read: Read, length: int) -> Array:
    """One sorted copy of up to `length` scores, in single precision for as long as that loses nothing."""
    ascending, end = np.empty(length, np.float32), 0
    for values in read():
        with np.errstate(over="ignore"):
            if ascending.dtype != values.dtype and np.any(values.astype(ascending.dtype) != values):
                ascending, narrow = np.empty(length, np.float64), ascending
                ascending[:end] = narrow[:end]
                del narrow
        ascending[end : end + len(values)] = values
        end += len(values)
    ascending[:end].sort()
    return ascending[:end]


def rank_power_map(ascending: Array, alpha: float, real_length: int = 0, length: int = 0) -> LevelMap:
    """rank^-alpha, where 1 is the best rank and ties share their mean rank.

    Ranks are rescaled to `real_length`, so that a held-out part is rounded as the real test will be.
    `length` counts the part's positions, if some have no score in `ascending`.
    The map is a step function of the score: finding its steps spares an argsort.
    """
    check_map(False, alpha)
    count = len(ascending)
    length = length or count
    stretch = (real_length or length) / length

    def exact_levels(values: Array) -> Array:
        search = partial(ascending.searchsorted, values)
        ranks = count - (search("left") + search("right") - 1) / 2
        return nearest_levels(np.power(np.maximum(ranks * stretch, 1), -alpha))

    # Bisect for the lowest score that reaches each level, all levels at once.
    wanted = np.arange(exact_levels(ascending[-1:])[0] + 1)
    low, high = np.zeros_like(wanted), np.full_like(wanted, count - 1)
    while np.any(low < high):
        middle = (low + high) // 2
        reaches = exact_levels(ascending[middle]) >= wanted
        low, high = np.where(reaches, low, middle + 1), np.where(reaches, middle, high)
    steps = np.unique(ascending[high])
    step_levels = exact_levels(steps)
    record = {"map": "rank-power", "alpha": alpha, "rank_length": real_length or length}
    return LevelMap(lambda values: step_levels[steps.searchsorted(values, "right") - 1], record)
