"""From scores to a submission's five decimals. The map moves `spearman`, so it is recorded."""

import logging
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from epic_bench.array_types import Array
from epic_bench.challenge.folder import Challenge
from epic_bench.challenge.initiator import UNKNOWN
from epic_bench.errors import InputError, option
from epic_bench.mapping.steps import rank_power_steps
from epic_bench.opening.arrays import Read
from epic_bench.opening.predictions import Predictions, RawScoresError
from epic_bench.scoring.cores import on_threads
from epic_bench.scoring.ranking import Ranking
from epic_bench.vectors.chunk import nearest_levels

# It keeps over 99.9% of prauc at 417 million positions. Higher powers gain spearman only on some data.
DEFAULT_POWER = 0.3

T = TypeVar("T")

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ScoreMap:
    """What the user chose. With nothing chosen, raw scores are ranked and a submission stays as it is."""

    rank_power: float | None = None
    divide: bool = False
    zero_n: bool = False
    round_only: bool = False

    def __post_init__(self) -> None:
        if (self.rank_power is not None) + self.divide + self.round_only > 1:
            raise InputError("Choose one map: a rank power, division, or only rounding.")
        if self.rank_power is not None and not 0 < self.rank_power < np.inf:
            raise InputError(f"The rank power must be a number above 0, not {self.rank_power}.")

    def __bool__(self) -> bool:
        """Whether anything was chosen."""
        return any(vars(self).values())


def rank_length(challenge: Challenge) -> int:
    """Ranks are rescaled to the real test's length, so that a held-out part is rounded as that will be."""
    return challenge.settings.real_test_length or challenge.template.length


def classes_for_map(challenge: Challenge, *, are_needed: bool = False) -> Array | None:
    """What says which bases are N. A challenge with no genome does not."""
    if (classes := challenge.site_classes) is None:
        if are_needed:
            raise InputError(
                f"{challenge.genome_file} is missing, and only the genome says which bases are N."
            )
        log.warning("%s is missing, so the N bases are unknown and keep their scores.", challenge.genome_file)
    elif classes.min() == UNKNOWN:
        raise InputError(f"{challenge.genome_file}: every base of the test template is N.")
    return classes


def with_n_bases(chunks: Iterable[Array], classes: Array | None) -> Iterator[tuple[Array, Array]]:
    """Each chunk, and the indices of its N bases."""
    start, classes = 0, np.empty(0) if classes is None else classes
    for values in chunks:
        stop, half = start + len(values), len(classes)
        on_minus = classes[max(start - half, 0) : max(stop - half, 0)]
        yield values, np.flatnonzero(np.concatenate([classes[start:stop], on_minus]) == UNKNOWN)
        start = stop


def without_n_bases(read: Read, classes: Array | None) -> Read:
    return lambda: (np.delete(values, n) if len(n) else values for values, n in with_n_bases(read(), classes))


class Submission:
    """Predictions as five-decimal levels. Once they have been read, `record` says how they were mapped.

    A chosen map applies even to predictions that are a submission already, unless that `is_final`.
    """

    def __init__(self, predictions: Predictions, score_map: ScoreMap, *, is_final: bool = False) -> None:
        self.predictions, self._map, self._may_stay = predictions, score_map, is_final or not score_map
        self.record: dict[str, Any] = {"map": "round", "share_rounded_to_zero": 0.0}
        self.is_unchanged = False

    @property
    def lost_many(self) -> bool:
        """To rounding. The lowest scores may well be 0, and a high rank power is chosen to make them so."""
        return bool(self.record["map"] != "rank-power" and self.record["share_rounded_to_zero"] > 0.25)

    def read(self, use: Callable[[Iterator[Array]], T]) -> T:
        """Hands the levels to `use`, and gives what that returns.

        Only its last value proves that a file is a submission. To read one just once, `use` starts on the
        values as they are, and starts anew if they turn out to be raw.
        """
        if self._may_stay:
            try:
                outcome = use(levels := self.predictions.levels())
                deque(levels, maxlen=0)
            except RawScoresError:
                self.predictions.are_raw = True
            else:
                self.is_unchanged = True
                return outcome
        return use(self._mapped())

    def _mapped(self) -> Iterator[Array]:
        predictions, chosen, challenge = self.predictions, self._map, self.predictions.challenge
        are_raw = not chosen.round_only and predictions.are_raw
        classes = classes_for_map(challenge, are_needed=chosen.zero_n) if are_raw or chosen.zero_n else None
        function: Callable[[Array], Array]
        if chosen.rank_power or (are_raw and not chosen.divide):
            read, alpha = predictions.to_rank, chosen.rank_power or DEFAULT_POWER
            length, rescaled = challenge.template.length, rank_length(challenge)
            ranking = Ranking(without_n_bases(read, classes), length)
            function = rank_power_steps(ranking, [alpha], rescaled / length)[alpha]
            self.record = {"map": "rank-power", "alpha": alpha, "rank_length": rescaled}
        else:
            read = predictions.finite if chosen.divide else predictions.read
            function, self.record = _scaling(without_n_bases(read, classes), divide=chosen.divide)
        if classes is not None:
            self.record["zero_n"] = True
        elif are_raw:
            self.record["n_bases"] = "unknown"
        return self._levels(function, with_n_bases(read(), classes))

    def _levels(
        self, function: Callable[[Array], Array], chunks: Iterable[tuple[Array, Array]]
    ) -> Iterator[Array]:
        def mapped(chunk: tuple[Array, Array]) -> tuple[Array, Array]:
            values, n_bases = chunk
            levels, is_nonzero = function(values), values != 0
            levels[n_bases], is_nonzero[n_bases] = 0, False
            return levels, np.array(
                [np.count_nonzero(is_nonzero & (levels == 0)), np.count_nonzero(is_nonzero)]
            )

        lost_and_nonzero = np.zeros(2)
        for levels, counts in on_threads(mapped, chunks):
            lost_and_nonzero += counts
            yield levels
        lost, nonzero = lost_and_nonzero.tolist()
        self.record["share_rounded_to_zero"] = share = lost / max(nonzero, 1)
        if self.lost_many:
            message = "%.3g%% of the non-zero values became 0 under the %s map. The default keeps them apart."
            log.warning(message, 100 * share, self.record["map"])


def _scaling(read: Read, *, divide: bool) -> tuple[Callable[[Array], Array], dict[str, Any]]:
    """Division by the highest score, or mere rounding, with its record."""
    extremes = np.array([(values.min(), values.max()) for values in read() if len(values)], np.float64)
    low, high = float(extremes.min()), float(extremes.max())
    if not divide and (low < 0 or high > 1):
        raise InputError(
            f"The scores run from {low:g} to {high:g}, but `{option('round_only')}` takes "
            "only values from 0 to 1. Leave it out, and they are mapped by their ranks."
        )
    floor = min(low, 0)
    if not np.isfinite(top := (high - floor or 1) if divide else 1):
        raise InputError(f"The scores run from {low} to {high}, too far apart to subtract. Scale them down.")

    def function(values: Array) -> Array:
        # N bases, which are about to become 0, may lie outside the range.
        return nearest_levels((np.asarray(values, np.float64).clip(low, high) - floor) / top)

    return function, {"map": "divide" if divide else "round", "minimum": low, "maximum": high}
