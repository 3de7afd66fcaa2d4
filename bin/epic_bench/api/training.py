"""Scoring inside a training loop."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

from epic_bench.api.by_challenge import (
    ByChallenge,
    Rows,
    challenges_in,
    for_each_with_scores,
    subfolder_for,
)
from epic_bench.api.scoring import Metrics
from epic_bench.challenge.folder import Challenge, holds_challenges
from epic_bench.errors import InputError
from epic_bench.evaluation.entries import open_entry
from epic_bench.evaluation.scorer import Scorer
from epic_bench.mapping.maps import ScoreMap
from epic_bench.models.loading import ModelChoice, is_network, load_script, resolve
from epic_bench.opening.predictions import Scores
from epic_bench.storage.inputs import watching_inputs
from epic_bench.storage.streams import PathLike, as_path

_ENTRY_NAME = "The prediction"
_PRINTED_METRICS = ("prauc", "spearman", "rocauc", "pearson")


def _names_network(given: object) -> bool:
    """Whether `given` is the path of an ONNX file, or `FILE.py:NAME`."""
    return isinstance(given, str | os.PathLike) and is_network(os.fspath(given))


def _with_networks_loaded(scores: Any) -> Any:
    """Returns `scores` with each network's path replaced by the loaded model.

    The path may be `scores` itself, or a value in a dict by challenge id. Anything else is returned
    unchanged.
    """
    if _names_network(scores):
        scores = load_script(scores)  # A script becomes its model or its dict, and an ONNX file stays a path.
    if _names_network(scores):
        return resolve(scores)
    if isinstance(scores, dict) and any(map(_names_network, scores.values())):
        return {
            key: resolve(scores, challenge_id=key) if _names_network(each) else each
            for key, each in scores.items()
        }
    return scores


def _cells(metrics: Metrics) -> list[str]:
    """Returns the metrics as they are printed, with a dash for one that is undefined."""
    return ["-" if metrics[name] is None else f"{metrics[name]:.4f}" for name in _PRINTED_METRICS]


class TrainingScorer:
    """Reads a challenge's truth once, and then scores any number of predictions as their uploads would be.

    Args:
        challenge: The folder of a challenge with a truth, such as a held-out one, or a folder of those.
        only: Of a folder of challenges, the ids to take. By default all.
        gold: The folder with the truth, if that is not the challenge's own. For several challenges, a folder
            with such a subfolder for each.
        phase: `leaderboard` scores the first half, `final` the second, and `whole` both.
        noise_threshold: Positions with 0 < count <= this are left out.
        rank_power, divide, zero_n, round_only: The map to five decimals, as for `compare`.
        sparse: A track has gaps on purpose, as predictions on peaks alone do.

    Example:
        >>> scorer = Scorer("held/toyFly")
        >>> scorer.score(model)["prauc"]
        >>> Scorer("held").score({"toyFly": fly, "toyBug_2.0": bug})["toyFly"]["prauc"]
    """

    @watching_inputs()
    def __init__(
        self,
        challenge: PathLike,
        *,
        only: Sequence[str] = (),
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
        self._is_folder = holds_challenges(as_path(challenge))
        if self._is_folder:
            self._challenges = challenges_in(challenge, only)
        elif only:
            raise InputError(f"`only` chooses from a folder of challenges, and {challenge} is none.")
        else:
            self._challenges = [Challenge.at(challenge)]

        self._scorers = {}
        for public in self._challenges:
            gold_folder = subfolder_for(public, gold) if self._is_folder else gold
            secret = Challenge.at(gold_folder or public.folder)
            self._scorers[public.id] = Scorer(public, secret, phase, noise_threshold, diagnose=False)

    @watching_inputs()
    def score(self, scores: Scores | ModelChoice) -> dict[str, Any]:
        """Returns EPIC's four metrics by name. For a folder of challenges, it returns those by challenge id.

        Args:
            scores: Scores in any form, or a model, which is run over the test part: a `Model`, an `Ensemble`,
                an `.onnx` file, `FILE.py:NAME`, or a dict of those by challenge id. For a folder of
                challenges, scores come in a dict by challenge id, or in a folder as for `compare_all`.
        """
        entry = _with_networks_loaded(scores)
        if self._is_folder:
            return self._metrics_by_challenge(entry)
        (challenge,) = self._challenges
        return self._metrics(entry, challenge)

    def _metrics(self, entry: Any, challenge: Challenge) -> Metrics:
        """Returns the metrics of scores or of a model on one challenge."""
        with open_entry(_ENTRY_NAME, entry, challenge, self._map, sparse=self._sparse) as submission:
            return submission.read(self._scorers[challenge.id].metrics)

    def _metrics_by_challenge(self, entry: Any) -> ByChallenge[Metrics]:
        """Returns each challenge's metrics. If some challenges fail, it scores the others and then raises."""

        def work(challenge: Challenge, found: Mapping[str, Any]) -> tuple[Metrics, Rows]:
            metrics = self._metrics(found[_ENTRY_NAME], challenge)
            return metrics, [_cells(metrics)]

        return for_each_with_scores(self._challenges, {_ENTRY_NAME: entry}, _PRINTED_METRICS, work)
