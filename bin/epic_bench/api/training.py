"""Scoring inside a training loop."""

from epic_bench.challenge.folder import Challenge
from epic_bench.evaluation.entries import open_entry
from epic_bench.evaluation.scorer import Scorer
from epic_bench.mapping.maps import ScoreMap
from epic_bench.models.model import Model
from epic_bench.opening.predictions import Scores
from epic_bench.storage.streams import PathLike


class TrainingScorer:
    """Reads a challenge's truth once, and then scores any number of predictions as their uploads would be.

    Args:
        challenge: The folder of a challenge with a truth, such as a held-out one.
        gold: Its secret folder, if that lies apart.
        phase: `leaderboard` scores the first half, `final` the second, and `whole` both.
        noise_threshold: Positions with 0 < count <= this are left out.
        rank_power, divide, zero_n, round_only: The map to five decimals, as for `compare`.

    Example:
        >>> scorer = Scorer("held/toyFly")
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
        round_only: bool = False,
    ) -> None:
        self._map = ScoreMap(rank_power, divide, zero_n, round_only)
        self._challenge, secret = Challenge.at(challenge), Challenge.at(gold or challenge)
        self._scorer = Scorer(self._challenge, secret, phase, noise_threshold, diagnose=False)

    def score(self, scores: Scores | Model) -> dict[str, float | None]:
        """EPIC's four metrics of scores in any form, or of a `Model`, which it runs over the test part."""
        with open_entry("The prediction", scores, self._challenge, self._map) as submission:
            return submission.read(self._scorer.metrics)
