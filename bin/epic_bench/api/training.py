"""Scoring inside a training loop."""

from epic_bench.challenge.folder import Challenge, PathLike
from epic_bench.challenge.truth import read_truth
from epic_bench.evaluation.entries import entry_levels
from epic_bench.evaluation.scan import scan
from epic_bench.evaluation.vectors import check_noise_threshold
from epic_bench.models.model import Model
from epic_bench.scoring.accumulators import Tallies
from epic_bench.submission.levels import check_map
from epic_bench.submission.scores import Scores


class Scorer:
    """Reads a challenge's truth once, and then scores any number of predictions as their uploads would be.

    Args:
        challenge: The folder of a challenge with a truth, such as a held-out one.
        gold: Its secret folder, if that lies apart.
        phase: `leaderboard` scores the first half, `final` the second, and `whole` both.
        noise_threshold: Positions with 0 < count <= this are left out.
        rank_power, divide, zero_n: The map to five decimals that the upload will get from `convert`.

    Example:
        >>> scorer = Scorer("held/toyFly", rank_power=0.3)
        >>> scorer.score(model)["prauc"]
    """

    def __init__(
        self,
        challenge: PathLike,
        *,
        gold: PathLike | None = None,
        phase: str = "leaderboard",
        noise_threshold: float = 0,
        rank_power: float | None = None,
        divide: bool = False,
        zero_n: bool = False,
    ) -> None:
        check_noise_threshold(noise_threshold)
        check_map(divide, rank_power)
        self._truth = read_truth(Challenge.at(challenge), Challenge.at(gold or challenge), phase)
        self._noise_threshold, self._map = noise_threshold, (rank_power, divide, zero_n)

    def score(self, scores: Scores | Model) -> dict[str, float | None]:
        """EPIC's four metrics of scores in any form, or of a `Model`, which it runs over the test part."""
        truth, counts = self._truth, self._truth.counts
        is_ranked = truth.ranked.at(counts.offsets)
        counted = Tallies(counts.length, counts.offsets, counts.values, is_ranked, self._noise_threshold, {})
        with entry_levels("The prediction", scores, truth.public, *self._map) as (levels, _):
            scan(levels, truth.ranked, [counted])
        return counted.tally().metrics()
