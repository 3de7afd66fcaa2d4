"""Scoring one entry under several maps from raw scores to five decimals, to recommend the best map.

The rank-power map gives each position `rank^-alpha`. A level is a five-decimal value times 100,000, as an
integer, and a map's `Steps` say from which raw score on each level is given.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from epic_bench.array_types import Array
from epic_bench.challenge.folder import Challenge, several
from epic_bench.errors import option
from epic_bench.evaluation.scorer import Scorer
from epic_bench.evaluation.sorted_blocks import SortedBlocks
from epic_bench.mapping.maps import (
    DEFAULT_POWER,
    ScoreMap,
    classes_for_map,
    rank_length,
    with_n_bases,
    without_n_bases,
)
from epic_bench.mapping.steps import Steps, rank_power_steps
from epic_bench.opening.predictions import Predictions, Scores, open_predictions
from epic_bench.prediction.settings import ALPHAS
from epic_bench.scoring.cores import on_threads
from epic_bench.scoring.intervals import difference
from epic_bench.scoring.levels import TOP_LEVEL
from epic_bench.scoring.ranking import Ranking
from epic_bench.scoring.result import RANKING_METRICS, Result
from epic_bench.storage.inputs import watching_inputs
from epic_bench.storage.streams import PathLike
from epic_bench.wording.score_table import PARTS, gap_estimate, score_cell, table

# The alphas with which the search goes on, if the best alpha is the lowest or the highest so far.
FURTHER_ALPHAS = (0.02, 0.05, 0.1, 0.15, *ALPHAS, 1.0, 1.25, 1.5, 2.0, 3.0)
# The share of the best prauc that a map may lose, to be recommended for its spearman.
PRAUC_LOSS = 0.01

Key = TypeVar("Key")


def _best_map(results: Mapping[Key, Result]) -> Key:
    """The key of the result with the highest spearman, among those within `PRAUC_LOSS` of the best prauc.

    A tie goes to the higher prauc, and then to the first key.
    """
    best_prauc = max(result.metrics["prauc"] for result in results.values())
    least_prauc = (1 - PRAUC_LOSS) * best_prauc
    eligible = {key: each.metrics for key, each in results.items() if each.metrics["prauc"] >= least_prauc}
    return max(eligible, key=lambda key: (eligible[key]["spearman"], eligible[key]["prauc"]))


@dataclass(frozen=True, repr=False)
class Sweep:
    """What `sweep` found. It prints as a short table of every map that was tried.

    Attributes:
        maps: The `Result` of each map by its `rank_power`, which is None for the default map.
        default_map: The default map's name: "rank-power" for raw scores, and "round" for a submission.
        further: The items of `maps` that were added because the best alpha was the lowest or the highest.
        phase: Which half was scored.

    Example:
        >>> swept = sweep("raw.npy", "held/toyFly", breakdown=False)
        >>> swept.default.metrics["spearman"]
    """

    maps: dict[float | None, Result]
    default_map: str
    further: dict[float, Result]
    phase: str

    @property
    def default(self) -> Result:
        """The result of the map that `convert` uses by default."""
        return self.maps[None]

    @property
    def recommended(self) -> dict[str, float]:
        """Keyword arguments for `convert`, such as `{"rank_power": 0.4}`, or `{}` for the default map.

        It is the map with the highest spearman, of those within 1% of the best prauc.
        """
        alpha = _best_map(self.maps)
        return {} if alpha is None else {"rank_power": alpha}

    def _map_name(self, alpha: float | None) -> str:
        """A map's label: the option that selects it, or words for the default map if `alpha` is None."""
        if alpha is not None:
            return option("rank_power", alpha)
        if self.default_map == "round":
            return "default (as it is)"
        return f"default (rank power {DEFAULT_POWER})"

    def _table(self) -> Iterator[str]:
        """Yields the lines of the table of all maps."""
        rows = [["map", *RANKING_METRICS, "distinct values"]]
        for alpha, result in self.maps.items():
            footnote_mark = " *" if alpha in self.further else ""
            scores = [score_cell(result, metric) for metric in RANKING_METRICS]
            rows.append([self._map_name(alpha) + footnote_mark, *scores, str(result.distinct_values)])
        yield from table(rows)
        if self.further:
            yield "  * Added because the best alpha lay at the edge of those tried."

    def _recommendation(self) -> Iterator[str]:
        """Yields the lines that name the best map, and what it gains over the default."""
        best = _best_map(self.maps)
        name = "the default map" if best is None else self._map_name(best)
        yield (
            f"Recommended: {name}. "
            f"It has the highest spearman of the maps within {PRAUC_LOSS:.0%} of the best prauc."
        )
        if best is None:
            return
        for metric in RANKING_METRICS:
            gap = difference(self.maps[best], self.default, metric)
            doubt = "" if gap.is_real else ", which may be chance"
            yield f"  {metric} against the default map: {gap_estimate(gap)}{doubt}"

    def __repr__(self) -> str:
        heading = f"Scores on {PARTS[self.phase]}, with 95% intervals"
        return "\n".join([heading, *self._table(), *self._recommendation()])


def _alphas_beyond_the_best(tried: Mapping[float, Result]) -> list[float]:
    """The `FURTHER_ALPHAS` to try next, the nearest to the best alpha first.

    They are those below the best alpha if it is the lowest tried, or those above if it is the highest. The
    list is empty if the best alpha lies between others, or if no further alpha lies beyond it.
    """
    best = _best_map(tried)
    lower = sorted((alpha for alpha in FURTHER_ALPHAS if alpha < best), reverse=True)
    if best == min(tried) and lower:
        return lower
    if best == max(tried):
        return [alpha for alpha in FURTHER_ALPHAS if alpha > best]
    return []


class _RankedEntry:
    """An entry whose scores have been ranked, so that the steps of any rank power can be found."""

    def __init__(self, predictions: Predictions) -> None:
        challenge = predictions.challenge
        self._predictions = predictions
        self._classes = classes_for_map(challenge) if predictions.are_raw else None
        self._rank_factor = rank_length(challenge) / challenge.template.length
        self._ranking = Ranking(without_n_bases(self._read, self._classes), challenge.template.length)
        self.dtype = self._ranking.dtype

    def _read(self) -> Iterator[Array]:
        """The raw scores, or a submission's levels as floats."""
        if self._predictions.are_raw:
            return self._predictions.read_for_ranking()
        return (levels.astype(np.float32) for levels in self._predictions.levels())

    def scores(self) -> Iterator[Array]:
        """Yields the scores with minus infinity on the N bases, and only there."""
        lowest_number = np.finfo(self.dtype).min
        for values, n_bases in with_n_bases(self._read(), self._classes):
            scores = np.maximum(values, lowest_number)
            scores[n_bases] = -np.inf
            yield scores

    def fit(self, alphas: Sequence[float]) -> dict[float, Steps]:
        """The steps of the rank-power map for each alpha, from one pass over the scores.

        Every map gives the level 0 to minus infinity, which marks the N bases.
        """
        fitted = rank_power_steps(self._ranking, alphas, self._rank_factor)
        return {alpha: steps.with_floor() for alpha, steps in fitted.items()}


def _unchanging_steps() -> Steps:
    """The map that leaves each level of a submission as it is."""
    every_level = np.arange(TOP_LEVEL + 1)
    return Steps(every_level.astype(np.float32), every_level)


def _try_maps(predictions: Predictions, scorer: Scorer, alphas: list[float], breakdown: bool) -> Sweep:
    """Scores the default map and the `alphas`, and further alphas while the best is the lowest or highest.

    With `breakdown`, each of the `alphas` is then scored again in full, for its curve, groups and warnings.
    """
    entry = _RankedEntry(predictions)
    # Each fit takes a pass. High powers have few steps, so those that the search may reach are fitted now.
    higher_alphas = [alpha for alpha in FURTHER_ALPHAS if alpha > max(alphas, default=np.inf)]
    steps = entry.fit([DEFAULT_POWER, *alphas, *higher_alphas])
    default_steps = steps[DEFAULT_POWER] if predictions.are_raw else _unchanging_steps()

    blocks = SortedBlocks(scorer, entry.scores(), entry.dtype)
    default_result, *results = on_threads(blocks.score, [default_steps, *(steps[alpha] for alpha in alphas)])
    tried = dict(zip(alphas, results, strict=True))

    further = {}
    beyond = _alphas_beyond_the_best(tried) if tried else []
    while beyond:
        alpha = beyond[0]
        if alpha not in steps:
            steps |= entry.fit(beyond)
        further[alpha] = blocks.score(steps[alpha])
        tried[alpha] = further[alpha]
        beyond = _alphas_beyond_the_best(tried)

    if breakdown:
        for alpha in alphas:
            # Steps build a large table when they are first called, so each is dropped after its use.
            tried[alpha] = scorer.score(on_threads(steps.pop(alpha), entry.scores()))

    maps: dict[float | None, Result] = {None: default_result}
    maps.update((alpha, tried[alpha]) for alpha in sorted(tried))
    default_map = "rank-power" if predictions.are_raw else "round"
    return Sweep(maps, default_map, further, scorer.truth.phase)


@watching_inputs()
def sweep(
    scores: Scores,
    challenge: PathLike,
    alphas: Sequence[float] = ALPHAS,
    *,
    gold: PathLike | None = None,
    phase: str = "leaderboard",
    noise_threshold: float = 0,
    breakdown: bool = True,
    sparse: bool = False,
) -> Sweep:
    """Scores an entry under the default map and under `rank^-alpha` for each alpha, and recommends one.

    Ranks are rescaled to the real test's length. If the best alpha is the lowest or the highest, the search
    goes on past it.

    Args:
        scores: The scores, in any form that `convert` takes.
        challenge: The folder of a challenge with a truth, such as one that `holdout` made.
        alphas: The rank powers to try.
        gold: The challenge's folder with the truth, if that lies apart.
        phase: "leaderboard" scores the first half, "final" the second, and "whole" both.
        noise_threshold: Positions with 0 < count <= this are left out.
        breakdown: Gives the result of each of the `alphas` its curve, groups and warnings, which takes a
            pass over the scores for each. The table and the recommendation need none of them.
        sparse: A track has gaps on purpose, as predictions on peaks alone do.

    Example:
        >>> swept = sweep("raw.npy", "held/toyFly", breakdown=False)
        >>> print(swept)
        >>> convert("test.npy", "test_data/toyFly", "toyFly.txt.gz", **swept.recommended)
    """
    from threadpoolctl import threadpool_limits

    alphas = several(alphas)
    for alpha in alphas:
        ScoreMap(alpha)  # It refuses a bad alpha, before anything is read.
    distinct_alphas = list(dict.fromkeys(alphas))
    public = Challenge.at(challenge)
    scorer = Scorer(public, Challenge.at(gold or challenge), phase, noise_threshold, diagnose=False)
    # Each map has a thread already, and BLAS's own would only contend with those.
    with open_predictions(scores, public, sparse=sparse) as predictions, threadpool_limits(1, "blas"):
        return _try_maps(predictions, scorer, distinct_alphas, breakdown)
