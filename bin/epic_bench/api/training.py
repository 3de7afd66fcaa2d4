"""Scoring inside a training loop."""

from collections.abc import Mapping

from epic_bench.challenge.folder import Challenge
from epic_bench.evaluation.entries import open_entry
from epic_bench.evaluation.scorer import Scorer
from epic_bench.mapping.maps import ScoreMap
from epic_bench.models.model import AnyModel
from epic_bench.opening.predictions import Scores
from epic_bench.storage.inputs import watching_inputs
from epic_bench.storage.streams import PathLike


class TrainingScorer:
    """Reads a challenge's truth once, and then scores any number of predictions as their uploads would be.

    Args:
        challenge: The folder of a challenge with a truth, such as a held-out one.
        gold: Its secret folder, if that lies apart.
        phase: `leaderboard` scores the first half, `final` the second, and `whole` both.
        noise_threshold: Positions with 0 < count <= this are left out.
        rank_power, divide, zero_n, round_only: The map to five decimals, as for `compare`.
        sparse: A track has gaps on purpose, as predictions on peaks alone do.

    Example:
        >>> scorer = Scorer("held/toyFly")
        >>> scorer.score(model)["prauc"]
    """

    @watching_inputs()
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
        sparse: bool = False,
    ) -> None:
        self._map = ScoreMap(rank_power, divide, zero_n, round_only)
        self._sparse = sparse
        self._challenge = Challenge.at(challenge)
        secret = Challenge.at(gold or challenge)
        self._scorer = Scorer(self._challenge, secret, phase, noise_threshold, diagnose=False)

    @watching_inputs()
    def score(self, scores: Scores | AnyModel | Mapping[str, AnyModel]) -> dict[str, float | None]:
        """Returns EPIC's four metrics by name.

        Args:
            scores: Scores in any form, or a `Model` or an `Ensemble`, which is run over the test part. Of a
                dict of those by challenge id, this challenge's is taken.
        """
        entry = open_entry("The prediction", scores, self._challenge, self._map, sparse=self._sparse)
        with entry as submission:
            return submission.read(self._scorer.metrics)
