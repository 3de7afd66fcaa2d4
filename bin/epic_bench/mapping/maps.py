"""Maps scores to a submission's five decimals. The choice of map changes `spearman`, so it is recorded.

Scores in 0..1 with at most five decimals are a *submission* already, and any others are *raw*. A *level* is a
submission's value times 100,000: a whole number from 0 to 100,000. A *reader* (`Read`) is a function that
starts a new pass over the scores, and yields them in chunks.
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

# This power keeps over 99.9% of prauc at 417 million positions. Higher ones gain spearman only on some data.
DEFAULT_POWER = 0.3
# Division or rounding gets a warning if more than this share of the non-zero scores become 0.
MANY_LOST = 0.25

T = TypeVar("T")

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ScoreMap:
    """The map that the user chose. With nothing chosen, raw scores are ranked and a submission is unchanged.

    Attributes:
        rank_power: The alpha of the map `rank^-alpha`.
        divide: Divides by the highest score.
        zero_n: Sets N bases to 0 even in a submission, or with `round_only`.
        round_only: Only rounds to five decimals.
    """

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
    """The number of positions in the real test: the challenge's own, unless it is held out from another.

    Ranks are scaled up to this length, so that a held-out challenge is rounded as the real test would be.
    """
    return challenge.settings.real_test_length or challenge.template.length


def classes_for_map(challenge: Challenge, *, are_needed: bool = False) -> Array | None:
    """The sequence class of each position of one strand, which is `UNKNOWN` for an N base.

    If the challenge has no genome, this raises with `are_needed`, and otherwise warns and returns None. It
    also raises if every base is N.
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
    """Yields each chunk of scores together with the indices, within the chunk, of its N bases.

    The chunks cover the plus strand and then the minus. `classes` covers one strand and serves for both. If
    `classes` is None, no base is N.
    """
    if classes is None:
        classes = np.empty(0)
    strand_length = len(classes)
    start = 0
    for values in chunks:
        stop = start + len(values)
        # A chunk may cross from the plus strand to the minus. If it does not, one of these slices is empty.
        on_plus = classes[start:stop]
        on_minus = classes[max(start - strand_length, 0) : max(stop - strand_length, 0)]
        yield values, np.flatnonzero(np.concatenate([on_plus, on_minus]) == UNKNOWN)
        start = stop


def without_n_bases(reader: Read, classes: Array | None) -> Read:
    """A reader of the same scores that leaves out those of N bases."""

    def read_known() -> Iterator[Array]:
        for values, n_bases in with_n_bases(reader(), classes):
            yield np.delete(values, n_bases) if len(n_bases) else values

    return read_known


class _MappedChunk(NamedTuple):
    """A chunk's levels, and two counts over its bases other than N.

    `nonzero` counts the scores that are not 0, and `lost` counts those of them that got the level 0.
    """

    levels: Array
    nonzero: int
    lost: int


def _map_chunk(fitted_map: Steps | Scaling, chunk: tuple[Array, Array]) -> _MappedChunk:
    """Maps a chunk, given as its scores and the indices of its N bases. N bases get the level 0."""
    scores, n_bases = chunk
    levels = fitted_map(scores)
    levels[n_bases] = 0
    is_nonzero = scores != 0
    is_nonzero[n_bases] = False
    is_lost = is_nonzero & (levels == 0)
    return _MappedChunk(levels, int(np.count_nonzero(is_nonzero)), int(np.count_nonzero(is_lost)))


class Submission:
    """Predictions as levels. Once `read` has returned, `record` says how they were mapped.

    A chosen map applies even to predictions that are a submission already, unless `is_final` is set. After
    `read`, `is_unchanged` is true if the predictions were a submission and no map was applied.
    """

    def __init__(self, predictions: Predictions, score_map: ScoreMap, *, is_final: bool = False) -> None:
        self.predictions = predictions
        self.record: dict[str, Any] = {"map": "round", "share_rounded_to_zero": 0.0}
        self.is_unchanged = False
        self._map = score_map
        self._keeps_a_submission = is_final or not score_map
        self._fitted_map: Steps | Scaling | None = None

    @property
    def lost_many(self) -> bool:
        """Whether division or rounding turned over `MANY_LOST` of the non-zero scores into 0.

        Always False for a rank power, which is meant to give low scores the level 0.
        """
        return bool(self.record["map"] != "rank-power" and self.record["share_rounded_to_zero"] > MANY_LOST)

    def read(self, use: Callable[[Iterator[Array]], T]) -> T:
        """Calls `use` with an iterator over the chunks of levels, and returns the result of `use`.

        `use` may be called twice. Only the last value proves that a file is a submission. So, to read a
        submission just once, `use` starts on the unmapped levels if the first chunk allows that. If a later
        chunk is raw, that call is abandoned and `use` is called again with the mapped levels.
        """
        if self._keeps_a_submission:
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
        return use(self._fit_and_map())

    def raw_scores(self, levels: Array) -> Array:
        """The inverse map: the lowest raw score that reaches each of `levels`. Call it after `read`.

        So "at least this level" means "at least this raw score". A level that no score reaches gives plus
        infinity. For an unchanged submission, the result is the levels divided by 100,000.
        """
        if self._fitted_map is None:
            return np.asarray(np.divide(levels, TOP_LEVEL))
        return self._fitted_map.lowest_scores(np.asarray(levels))

    def _fit_and_map(self) -> Iterator[Array]:
        """Fits a map to the scores, and returns an iterator over the chunks of their levels.

        The map is the one that was chosen. With none chosen, raw scores get the default rank power, and a
        submission is only rounded. N bases are left out of the fit and get the level 0 if `zero_n` is chosen,
        or if the scores are raw and `round_only` is not.
        """
        predictions = self.predictions
        choice = self._map
        treat_as_raw = not choice.round_only and predictions.are_raw
        classes = None
        if treat_as_raw or choice.zero_n:
            classes = classes_for_map(predictions.challenge, are_needed=choice.zero_n)

        if choice.rank_power or (treat_as_raw and not choice.divide):
            # A track's bases with no row are read as minus infinity, so they rank below a listed 0.
            reader = predictions.read_for_ranking
            self._fitted_map = self._fit_rank_power(without_n_bases(reader, classes))
        else:
            # Division needs finite numbers, so minus infinity is replaced by a number below all scores.
            # Rounding takes the scores as they are, from `read`.
            reader = predictions.read_finite if choice.divide else predictions.read
            self._fitted_map = self._fit_scaling(without_n_bases(reader, classes))

        if classes is not None:
            self.record["zero_n"] = True
        elif treat_as_raw:
            self.record["n_bases"] = "unknown"
        return self._levels(self._fitted_map, with_n_bases(reader(), classes))

    def _fit_rank_power(self, reader: Read) -> Steps:
        """The step function of `rank^-alpha` for these scores. Also resets `record` to describe this map."""
        challenge = self.predictions.challenge
        alpha = self._map.rank_power or DEFAULT_POWER
        length = challenge.template.length
        stretched_length = rank_length(challenge)
        self.record = {"map": "rank-power", "alpha": alpha, "rank_length": stretched_length}
        return rank_power_steps(Ranking(reader, length), [alpha], stretched_length / length)[alpha]

    def _fit_scaling(self, reader: Read) -> Scaling:
        """The map that divides these scores, or else only rounds them. Also resets `record` to match."""
        scaling = division(reader) if self._map.divide else rounding(reader)
        name = "divide" if self._map.divide else "round"
        self.record = {"map": name, "minimum": scaling.lowest, "maximum": scaling.highest}
        return scaling

    def _levels(self, fitted_map: Steps | Scaling, chunks: Iterable[tuple[Array, Array]]) -> Iterator[Array]:
        """Yields the levels of each chunk, which is given as its scores and the indices of its N bases.

        After the last chunk, it records the share of non-zero scores that became 0, and warns if `lost_many`.
        """
        nonzero = 0
        lost = 0
        for mapped in on_threads(partial(_map_chunk, fitted_map), chunks):
            nonzero += mapped.nonzero
            lost += mapped.lost
            yield mapped.levels
        share = lost / max(nonzero, 1)
        self.record["share_rounded_to_zero"] = share
        if self.lost_many:
            message = "%.3g%% of the non-zero values became 0 under the %s map. The default keeps them apart."
            log.warning(message, 100 * share, self.record["map"])
