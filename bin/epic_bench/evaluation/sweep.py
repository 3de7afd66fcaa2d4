"""One entry under several maps to five decimals."""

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
from epic_bench.scoring.intervals import difference, interval
from epic_bench.scoring.levels import TOP_LEVEL
from epic_bench.scoring.ranking import Ranking
from epic_bench.scoring.result import RANKING_METRICS, Result
from epic_bench.storage.streams import PathLike
from epic_bench.wording.score_table import PARTS, estimate, table

# Where the search goes on, if the best alpha is the lowest or the highest so far.
FURTHER_ALPHAS = (0.02, 0.05, 0.1, 0.15, *ALPHAS, 1.0, 1.25, 1.5, 2.0, 3.0)
# The share of the best prauc that a map may lose, to be recommended for its spearman.
PRAUC_LOSS = 0.01


Key = TypeVar("Key")


def _best(results: Mapping[Key, Result]) -> Key:
    """Of equals, the first."""
    least = (1 - PRAUC_LOSS) * max(result.metrics["prauc"] for result in results.values())
    eligible = {key: each.metrics for key, each in results.items() if each.metrics["prauc"] >= least}
    return max(eligible, key=lambda key: (eligible[key]["spearman"], eligible[key]["prauc"]))


@dataclass(frozen=True, repr=False)
class Sweep:
    """What `sweep` found. It prints as a short table of every map that was tried.

    Attributes:
        maps: The `Result` of each map by its `rank_power`, which is None for the default map.
        default_map: That map's name: "rank-power" for raw scores, and "round" for a submission.
        further: Those of `maps` that were added because the best alpha lay at the edge.
        phase: Which half was scored.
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
        return {} if (alpha := _best(self.maps)) is None else {"rank_power": alpha}

    def _name(self, alpha: float | None) -> str:
        default = "as it is" if self.default_map == "round" else f"rank power {DEFAULT_POWER}"
        return f"default ({default})" if alpha is None else option("rank_power", alpha)

    def _row(self, alpha: float | None, result: Result) -> list[str]:
        cells = (
            estimate(result.metrics[each], *interval(result.replicates[each])) for each in RANKING_METRICS
        )
        return [self._name(alpha) + " *" * (alpha in self.further), *cells, str(result.distinct_values)]

    def _lines(self) -> Iterator[str]:
        yield f"Scores on {PARTS[self.phase]}, with 95% intervals"
        rows = (self._row(*each) for each in self.maps.items())
        yield from table([["map", *RANKING_METRICS, "distinct values"], *rows])
        if self.further:
            yield "  * Added because the best alpha lay at the edge of those tried."
        best = _best(self.maps)
        yield (
            f"Recommended: {'the default map' if best is None else self._name(best)}. "
            f"It has the highest spearman of the maps within {PRAUC_LOSS:.0%} of the best prauc."
        )
        for metric in RANKING_METRICS if best is not None else ():
            gap = difference(self.maps[best], self.default, metric)
            gain = estimate(gap.value, gap.low, gap.high, sign="+")
            yield f"  {metric} against the default map: {gain}" + ", which may be chance" * (not gap.is_real)

    def __repr__(self) -> str:
        return "\n".join(self._lines())


def _beyond_the_best(tried: Mapping[float, Result]) -> list[float]:
    """If the best alpha lies at an edge, the further ones on that side, with the nearest first."""
    best = _best(tried)
    lower = [alpha for alpha in FURTHER_ALPHAS if alpha < best == min(tried)]
    higher = [alpha for alpha in FURTHER_ALPHAS if alpha > best == max(tried)]
    return lower[::-1] or higher


def _swept(predictions: Predictions, scorer: Scorer, alphas: list[float], breakdown: bool) -> Sweep:
    challenge, are_raw = predictions.challenge, predictions.are_raw
    classes = classes_for_map(challenge) if are_raw else None
    read = (
        predictions.to_rank if are_raw else lambda: (each.astype(np.float32) for each in predictions.levels())
    )
    ranking = Ranking(without_n_bases(read, classes), challenge.template.length)

    def with_n_lowest() -> Iterator[Array]:
        """N bases become minus infinity, and so the scores that were that become the lowest number."""
        for values, n_bases in with_n_bases(read(), classes):
            values = np.maximum(values, np.finfo(ranking.dtype).min)
            values[n_bases] = -np.inf
            yield values

    def fitted(powers: Sequence[float]) -> dict[float, Steps]:
        found = rank_power_steps(ranking, powers, rank_length(challenge) / challenge.template.length)
        return {alpha: each.with_floor() for alpha, each in found.items()}

    # Each fit takes a pass. High powers have few steps, so those that the search may reach are fitted now.
    higher = [alpha for alpha in FURTHER_ALPHAS if alpha > max(alphas, default=np.inf)]
    steps, every_level = fitted([DEFAULT_POWER, *alphas, *higher]), np.arange(TOP_LEVEL + 1)
    default = steps[DEFAULT_POWER] if are_raw else Steps(every_level.astype(np.float32), every_level)
    blocks = SortedBlocks(scorer, with_n_lowest(), ranking.dtype)
    by_default, *results = on_threads(blocks.score, [default, *(steps[alpha] for alpha in alphas)])
    tried, further = dict(zip(alphas, results, strict=True)), {}
    while tried and (beyond := _beyond_the_best(tried)):
        if beyond[0] not in steps:
            steps |= fitted(beyond)
        tried[beyond[0]] = further[beyond[0]] = blocks.score(steps[beyond[0]])
    for alpha in alphas if breakdown else ():
        tried[alpha] = scorer.score(on_threads(steps.pop(alpha), with_n_lowest()))
    maps = dict[float | None, Result]([(None, by_default), *sorted(tried.items())])
    return Sweep(maps, "rank-power" if are_raw else "round", further, scorer.truth.phase)


def sweep(
    scores: Scores,
    challenge: PathLike,
    alphas: Sequence[float] = ALPHAS,
    *,
    gold: PathLike | None = None,
    phase: str = "leaderboard",
    noise_threshold: float = 0,
    breakdown: bool = True,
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

    Example:
        >>> swept = sweep("raw.npy", "held/toyFly", breakdown=False)
        >>> print(swept)
        >>> convert("test.npy", "test_data/toyFly", "toyFly.txt.gz", **swept.recommended)
    """
    from threadpoolctl import threadpool_limits

    for alpha in (alphas := several(alphas)):
        ScoreMap(alpha)
    public = Challenge.at(challenge)
    scorer = Scorer(public, Challenge.at(gold or challenge), phase, noise_threshold, diagnose=False)
    # Each map has a thread already, and BLAS's own would only contend with those.
    with open_predictions(scores, public) as predictions, threadpool_limits(1, "blas"):
        return _swept(predictions, scorer, alphas, breakdown)
