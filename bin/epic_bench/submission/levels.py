"""Maps from a model's scores to five decimals. The choice moves `spearman`, so it is recorded."""

import logging
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from epic_bench.challenge.folder import Challenge
from epic_bench.errors import InputError, option
from epic_bench.formats.chunk import nearest_levels
from epic_bench.scoring.cores import on_threads
from epic_bench.scoring.tally import Array
from epic_bench.submission.steps import rank_power_steps, sorted_scores

Read = Callable[[], Iterable[Array]]

log = logging.getLogger(__name__)


@dataclass
class LevelMap:
    """`record` says how scores become levels, and once they have passed, what that cost."""

    function: Callable[[Array], Array]
    record: dict[str, Any]

    def levels(self, pieces: Iterable[tuple[Array, Array | None]]) -> Iterator[Array]:
        """A piece may come with which of its values are mapped. The others become 0."""
        nonzero = lost = 0
        for levels, own_nonzero, own_lost in on_threads(lambda each: self._mapped(*each), pieces):
            nonzero, lost = nonzero + own_nonzero, lost + own_lost
            yield levels
        self.record["share_rounded_to_zero"] = lost / max(nonzero, 1)

    def _mapped(self, piece: Array, is_mapped: Array | None) -> tuple[Array, int, int]:
        """The levels, how many values were not 0, and how many of those became 0."""
        values = piece if is_mapped is None else piece[is_mapped]
        levels = self.function(values)
        is_nonzero = values != 0
        lost = int(np.count_nonzero(is_nonzero & (levels == 0)))
        if is_mapped is not None:
            mapped, levels = levels, np.zeros(len(piece), levels.dtype)
            levels[is_mapped] = mapped
        return levels, int(np.count_nonzero(is_nonzero)), lost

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
        length, rescaled = challenge.template.length, rank_length(challenge)
        steps = rank_power_steps(sorted_scores(read, length), rank_power, rescaled / length)
        return LevelMap(steps, {"map": "rank-power", "alpha": rank_power, "rank_length": rescaled})
    extremes = np.array([(values.min(), values.max()) for values in read() if len(values)], np.float64)
    return scaling_map(float(extremes.min()), float(extremes.max()), divide=divide)


def rank_length(challenge: Challenge) -> int:
    """Ranks are rescaled to the real test's length, so that a held-out part is rounded as that will be."""
    return challenge.settings.real_test_length or challenge.template.length


def scaling_map(low: float, high: float, *, divide: bool = False) -> LevelMap:
    """The default map for scores from `low` to `high`, or their division."""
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
