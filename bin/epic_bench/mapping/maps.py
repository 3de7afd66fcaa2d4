"""From scores to a submission's five decimals. The map moves `spearman`, so it is recorded.

A *level* is a submission's value times 100,000: a whole number from 0 to 100,000.
"""

import logging
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any, NamedTuple, TypeVar

import numpy as np

from epic_bench.array_types import Array
from epic_bench.challenge.folder import Challenge
from epic_bench.challenge.initiator import UNKNOWN
from epic_bench.errors import InputError
from epic_bench.mapping.scaling import Scaling, division, rounding
from epic_bench.mapping.steps import Steps, rank_power_steps
from epic_bench.opening.chunks import Read
from epic_bench.opening.five_decimals import RawScoresError
from epic_bench.opening.predictions import Predictions
from epic_bench.scoring.cores import on_threads
from epic_bench.scoring.levels import TOP_LEVEL
from epic_bench.scoring.ranking import Ranking

# It keeps over 99.9% of prauc at 417 million positions. Higher powers gain spearman only on some data.
DEFAULT_POWER = 0.3
# If rounding makes 0 of a larger share of the other scores than this, the map earns a warning.
MANY_LOST = 0.25

T = TypeVar("T")

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ScoreMap:
    """The map that the user chose. With nothing chosen, raw scores are ranked and a submission stays."""

    rank_power: float | None = None
    divide: bool = False
    zero_n: bool = False
    round_only: bool = False

    def __post_init__(self) -> None:
        chosen = [self.rank_power is not None, self.divide, self.round_only]
        if len([choice for choice in chosen if choice]) > 1:
            raise InputError("Choose one map: a rank power, division, or only rounding.")
        if self.rank_power is not None and not 0 < self.rank_power < np.inf:
            raise InputError(f"The rank power must be a number above 0, not {self.rank_power}.")

    def __bool__(self) -> bool:
        """Whether anything was chosen."""
        return any(vars(self).values())


def rank_length(challenge: Challenge) -> int:
    """The real test's length. Ranks are stretched to it, so that a held-out part is rounded alike."""
    return challenge.settings.real_test_length or challenge.template.length


def classes_for_map(challenge: Challenge, *, are_needed: bool = False) -> Array | None:
    """The class of each position of one strand, which is `UNKNOWN` for an N base.

    For a challenge with no genome, this raises if they `are_needed`, and else warns and gives None.
    """
    classes = challenge.site_classes
    if classes is None and are_needed:
        raise InputError(f"{challenge.genome_file} is missing, and only the genome says which bases are N.")
    if classes is None:
        log.warning("%s is missing, so the N bases are unknown and keep their scores.", challenge.genome_file)
    elif classes.min() == UNKNOWN:
        raise InputError(f"{challenge.genome_file}: every base of the test template is N.")
    return classes


def with_n_bases(chunks: Iterable[Array], classes: Array | None) -> Iterator[tuple[Array, Array]]:
    """Each chunk of a vector with the indices of its N bases, by the `classes` of one strand's positions."""
    if classes is None:
        classes = np.empty(0)
    strand_length = len(classes)
    start = 0
    for values in chunks:
        stop = start + len(values)
        on_plus = classes[start:stop]
        on_minus = classes[max(start - strand_length, 0) : max(stop - strand_length, 0)]
        yield values, np.flatnonzero(np.concatenate([on_plus, on_minus]) == UNKNOWN)
        start = stop


def without_n_bases(read: Read, classes: Array | None) -> Read:
    """A reader of the same scores that leaves out those of N bases."""

    def read_known() -> Iterator[Array]:
        for values, n_bases in with_n_bases(read(), classes):
            yield np.delete(values, n_bases) if len(n_bases) else values

    return read_known


class _MappedChunk(NamedTuple):
    """A chunk's levels. Of its `nonzero` scores on bases other than N, `lost` were given the level 0."""

    levels: Array
    nonzero: int
    lost: int


def _map_chunk(function: Steps | Scaling, chunk: tuple[Array, Array]) -> _MappedChunk:
    """Maps a chunk of scores, which comes with the indices of its N bases. Those get the level 0."""
    scores, n_bases = chunk
    levels = function(scores)
    levels[n_bases] = 0
    is_nonzero = scores != 0
    is_nonzero[n_bases] = False
    is_lost = is_nonzero & (levels == 0)
    return _MappedChunk(levels, int(np.count_nonzero(is_nonzero)), int(np.count_nonzero(is_lost)))


class Submission:
    """Predictions as levels. Once they have been read, `record` says how they were mapped.

    A chosen map applies even to predictions that are a submission already, unless that `is_final`.
    `is_unchanged` says that they were one, and were handed on as they are.
    """

    def __init__(self, predictions: Predictions, score_map: ScoreMap, *, is_final: bool = False) -> None:
        self.predictions = predictions
        self.record: dict[str, Any] = {"map": "round", "share_rounded_to_zero": 0.0}
        self.is_unchanged = False
        self._map = score_map
        self._may_stay = is_final or not score_map
        self._function: Steps | Scaling | None = None

    @property
    def lost_many(self) -> bool:
        """Whether rounding made 0 of many scores. A rank power does not count, since it is meant to."""
        return bool(self.record["map"] != "rank-power" and self.record["share_rounded_to_zero"] > MANY_LOST)

    def read(self, use: Callable[[Iterator[Array]], T]) -> T:
        """Hands the chunks of levels to `use`, and returns what that returns.

        Only its last value proves that a file is a submission. To read one just once, `use` starts on the
        values as they are if the first chunk allows that, and starts anew if a later one shows them raw.
        """
        if self._may_stay:
            try:
                levels = self.predictions.levels()
                first_chunk = next(levels)
                outcome = use(chain([first_chunk], levels))
                for _ in levels:  # `use` may have stopped before the last value.
                    pass
            except RawScoresError:
                self.predictions.are_raw = True
            else:
                self.is_unchanged = True
                return outcome
        return use(self._mapped())

    def raw_scores(self, levels: Array) -> Array:
        """The way back, once the levels have been read: the lowest raw score that reaches each of `levels`.

        So "at least this level" means "at least this raw score". It is plus infinity for a level that no
        score reaches. An unchanged submission's scores are its levels over 100,000.
        """
        if self._function is None:
            return np.asarray(np.divide(levels, TOP_LEVEL))
        return self._function.lowest_scores(np.asarray(levels))

    def _mapped(self) -> Iterator[Array]:
        """Fits the chosen map, or the default, to the scores, and gives their levels under it."""
        predictions = self.predictions
        chosen = self._map
        are_raw = not chosen.round_only and predictions.are_raw
        classes = None
        if are_raw or chosen.zero_n:
            classes = classes_for_map(predictions.challenge, are_needed=chosen.zero_n)

        if chosen.rank_power or (are_raw and not chosen.divide):
            read = predictions.to_rank
            self._function = self._fit_rank_power(without_n_bases(read, classes))
        else:
            read = predictions.finite if chosen.divide else predictions.read
            self._function = self._fit_scaling(without_n_bases(read, classes))

        if classes is not None:
            self.record["zero_n"] = True
        elif are_raw:
            self.record["n_bases"] = "unknown"
        return self._levels(self._function, with_n_bases(read(), classes))

    def _fit_rank_power(self, read: Read) -> Steps:
        """The steps of `rank^-alpha` for these scores. It starts the record."""
        challenge = self.predictions.challenge
        alpha = self._map.rank_power or DEFAULT_POWER
        length = challenge.template.length
        stretched_length = rank_length(challenge)
        self.record = {"map": "rank-power", "alpha": alpha, "rank_length": stretched_length}
        return rank_power_steps(Ranking(read, length), [alpha], stretched_length / length)[alpha]

    def _fit_scaling(self, read: Read) -> Scaling:
        """The division or the rounding of these scores. It starts the record."""
        scaling = division(read) if self._map.divide else rounding(read)
        name = "divide" if self._map.divide else "round"
        self.record = {"map": name, "minimum": scaling.lowest, "maximum": scaling.highest}
        return scaling

    def _levels(self, function: Steps | Scaling, chunks: Iterable[tuple[Array, Array]]) -> Iterator[Array]:
        """The levels of chunks that come with their N bases. At the end it records how many became 0."""
        nonzero = 0
        lost = 0
        for mapped in on_threads(partial(_map_chunk, function), chunks):
            nonzero += mapped.nonzero
            lost += mapped.lost
            yield mapped.levels
        share = lost / max(nonzero, 1)
        self.record["share_rounded_to_zero"] = share
        if self.lost_many:
            message = "%.3g%% of the non-zero values became 0 under the %s map. The default keeps them apart."
            log.warning(message, 100 * share, self.record["map"])
