"""One entry under several maps to five decimals."""

from collections.abc import Sequence

from epic_bench.challenge.folder import Challenge, PathLike
from epic_bench.evaluation.scorer import Scorer
from epic_bench.prediction.settings import ALPHAS
from epic_bench.scoring.result import Result
from epic_bench.submission.levels import rank_power_map, sorted_scores
from epic_bench.submission.scores import Scores, score_reader


def sweep(
    scores: Scores,
    challenge: PathLike,
    alphas: Sequence[float] = ALPHAS,
    *,
    gold: PathLike | None = None,
    phase: str = "leaderboard",
    noise_threshold: float = 0,
) -> dict[float, Result]:
    """The result of `rank^-alpha` for each alpha, with ranks rescaled to the real test's length.

    `scores` are as `convert` takes them, and the other arguments are as for `compare`.

    Example:
        >>> sweep("raw.npy", "held/toyFly", [0.3, 0.7])[0.7].metrics["spearman"]
    """
    public = Challenge.at(challenge)
    scorer = Scorer(public, Challenge.at(gold or challenge), phase, noise_threshold, diagnose=False)
    with score_reader(scores, public) as read:
        ascending = sorted_scores(read, public.template.length)
        maps = {alpha: rank_power_map(ascending, alpha, public.settings.real_test_length) for alpha in alphas}
        del ascending
        return {alpha: scorer.score(map(level_map.function, read())) for alpha, level_map in maps.items()}
