"""A weighted sum of several models, fitted on a challenge's first half and judged on its second.

A map turns raw scores into a submission's five decimals. A model's normal scores are the standard normal
quantiles of its ranks.
"""

import logging
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from difflib import SequenceMatcher
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np

from epic_bench.challenge.folder import Challenge, check_not_reference
from epic_bench.challenge.truth import read_truth
from epic_bench.errors import InputError
from epic_bench.evaluation.blend_fitting import fit_weights, store_normal_scores, weighted_sum
from epic_bench.evaluation.entries import open_entry, watch_entries
from epic_bench.evaluation.entry_names import Entries, named_entries
from epic_bench.evaluation.scorer import Scorer
from epic_bench.export.conversion import write_mapped
from epic_bench.mapping.maps import DEFAULT_POWER, ScoreMap, Submission
from epic_bench.opening.predictions import Predictions, Scores, input_files, locate
from epic_bench.scoring.intervals import Difference, difference
from epic_bench.scoring.result import RANKING_METRICS, Result
from epic_bench.storage.inputs import watching_inputs
from epic_bench.storage.store import Store, scratch
from epic_bench.storage.streams import PathLike, as_path
from epic_bench.vectors.numpy_files import write_npy
from epic_bench.wording.score_table import score_table, table, verdict

BLEND = "the blend"

log = logging.getLogger(__name__)


def check_output(output: Path, models: Iterable[Scores], challenge: Challenge) -> None:
    """Raises unless the blend can be written to `output`.

    The name must end in `.npy` or `.txt.gz`, and must not be a file of a challenge or of one of the `models`.
    """
    if not output.name.lower().endswith((".npy", ".txt.gz")):
        raise InputError(f"{output}: the name must end in .npy for the scores, or .txt.gz for a submission.")
    check_not_reference(output)
    for scores in models:
        if output.resolve() in input_files(locate(scores, challenge)):
            raise InputError(
                f"{output} is an input too, and would be lost. Choose another name for the output."
            )


def _check_files_differ(located_models: Iterable[Scores]) -> None:
    """Raises if two of the models are read from the same files."""
    seen = []
    for scores in located_models:
        files = input_files(scores)
        if files and files in seen:
            raise InputError(f"{files[0]} is given for two models. Each needs its own scores.")
        seen.append(files)


def _likeness(first_name: str, second_name: str) -> float:
    """How alike two names are, from 0 to 1."""
    return SequenceMatcher(None, first_name, second_name).ratio()


def _warn_if_swapped(fitted_names: Iterable[str], given_names: Iterable[str]) -> None:
    """Warns if two models seem to be given in the wrong order.

    Models in a list get the fitted weights by position. Two look swapped if exchanging them would make the
    given names more similar to the fitted names.
    """
    matched = zip(fitted_names, given_names, strict=True)
    for (fitted_a, given_a), (fitted_b, given_b) in combinations(matched, 2):
        as_given = _likeness(fitted_a, given_a) + _likeness(fitted_b, given_b)
        if_swapped = _likeness(fitted_a, given_b) + _likeness(fitted_b, given_a)
        if if_swapped > as_given:
            message = "%s gets the weight of %s, and %s that of %s. By their names they look swapped."
            log.warning(message, given_a, fitted_a, given_b, fitted_b)


@dataclass(frozen=True, repr=False)
class Blend:
    """What `blend` fitted. It prints as a short table.

    Attributes:
        weights: Each model's weight by its name. They add up to 1.
        best: The name of the best single model on the first half.
        results: Each model's `Result` on the second half, under the blend's map.
        result: The blend's `Result` on the second half.
        level_map: The blend's map to five decimals, as keyword arguments for `convert`.
        challenge_id: The challenge that the weights were fitted on.
        sparse: Whether tracks may have gaps.

    Example:
        >>> fitted = blend({"net": "held-net.npy", "motif": "held-motif.npy"}, "held/toyFly")
        >>> fitted.weights["net"]
    """

    weights: dict[str, float]
    best: str
    results: dict[str, Result]
    result: Result
    level_map: dict[str, Any]
    challenge_id: str
    sparse: bool = False

    @property
    def gains(self) -> dict[str, Difference]:
        """The blend's prauc and spearman minus those of `best`, on the second half, with paired intervals."""
        best_result = self.results[self.best]
        return {metric: difference(self.result, best_result, metric) for metric in RANKING_METRICS}

    @watching_inputs()
    def apply(self, models: Entries, challenge: PathLike, output: PathLike) -> dict[str, float]:
        """Writes the blend of the same models' scores for another challenge, such as the real test.

        Returns the weight that was applied to each model, by the model's name.

        Args:
            models: The models' scores: a dict with the names given to `blend`, or a list in the same order.
            challenge: The folder of the challenge that these scores are for. It needs no truth.
            output: `X.npy` for the blended scores, or `X.txt.gz` for a submission under `blend`'s map.

        Example:
            >>> fitted.apply({"net": "net.npy", "motif": "motif.npy"}, "test_data/toyFly", "toyFly.txt.gz")
        """
        public = Challenge.at(challenge)
        output = as_path(output)
        named = named_entries(models, public)
        weights = self._weights_for(list(named), must_match=isinstance(models, Mapping))
        located = {name: locate(scores, public) for name, scores in named.items()}
        check_output(output, located.values(), public)
        _check_files_differ(located.values())
        watch_entries(located.values(), public)
        if public.id != self.challenge_id:
            log.warning("The weights were fitted on %s, and are applied to %s.", self.challenge_id, public.id)

        with ExitStack() as stack:
            stores = [stack.enter_context(scratch(np.float32)) for _ in located]
            for (name, scores), store in zip(located.items(), stores, strict=True):
                with open_entry(name, scores, public, ScoreMap(), sparse=self.sparse) as entry:
                    store_normal_scores(entry.predictions, store)
            blended = weighted_sum(stores, weights.values(), public)
            if output.suffix.lower() == ".npy":
                write_npy(output, blended.read(), np.dtype(np.float32), public.template.length)
            else:
                write_mapped(blended, ScoreMap(**self.level_map), output)
        return weights

    def _weights_for(self, names: list[str], *, must_match: bool) -> dict[str, float]:
        """The fitted weight for each of the `names`.

        If the names are those of the fitted models, weights are matched by name. Otherwise they are matched
        by position, which raises if `must_match` is set or the number of models differs.
        """
        if set(names) == set(self.weights):
            return {name: self.weights[name] for name in names}
        if must_match or len(names) != len(self.weights):
            raise InputError(
                f"The weights are for {', '.join(self.weights)}, but the scores are of {', '.join(names)}."
            )
        _warn_if_swapped(self.weights, names)
        return dict(zip(names, self.weights.values(), strict=True))

    def __repr__(self) -> str:
        if self.weights[self.best] == 1:
            verdicts = [f"  The blend is {self.best} alone."]
        else:
            verdicts = [verdict(BLEND, self.best, metric, gap) for metric, gap in self.gains.items()]
        lines = [
            "Weights, fitted for prauc on the first half",
            *table([[name, f"{weight:.3f}"] for name, weight in self.weights.items()]),
            "\nScores on the second half, all under the blend's map, with 95% intervals",
            *score_table([*self.results.items(), (BLEND, self.result)]),
            "\nAgainst the best single model of the first half",
            *verdicts,
        ]
        return "\n".join(lines)


def _mapped_like_the_blend(predictions: Predictions, normal_scores: Store, score_map: ScoreMap) -> Submission:
    """One model's predictions under the blend's map, even if they came as a submission.

    With `divide`, the result depends on the scale of the scores, so the map is applied to the model's normal
    scores, as it is to their weighted sum. Otherwise the model gets the rank-power map, with N bases set to 0
    if there is a genome, which is what the blend's raw scores get.
    """
    challenge = predictions.challenge
    if score_map.divide:
        return Submission(weighted_sum([normal_scores], [1], challenge), score_map)
    by_ranks = ScoreMap(score_map.rank_power or DEFAULT_POWER, zero_n=challenge.genome_file.exists())
    return Submission(predictions, by_ranks)


@watching_inputs()
def blend(
    models: Entries,
    challenge: PathLike,
    *,
    gold: PathLike | None = None,
    noise_threshold: float = 0,
    rank_power: float | None = None,
    divide: bool = False,
    zero_n: bool = False,
    sparse: bool = False,
) -> Blend:
    """Fits the weights of several models on a challenge's first half, and scores their blend on the second.

    Each model's scores become the normal quantiles of their ranks, so their scales do not matter. The single
    models are scored under the blend's map, even if they are submissions, so that a gain is due to
    blending and not to a different map.

    Args:
        models: A list or a dict by name of at least two models' scores, in any form that `convert` takes.
        challenge: The folder of a held-out challenge that none of the models was trained on.
        gold: The folder with the challenge's truth, if that is not in `challenge`.
        noise_threshold: Positions with 0 < count <= this are left out.
        rank_power, divide, zero_n: The map to five decimals, as for `convert`.
        sparse: A track has gaps on purpose, as predictions on peaks alone do. It holds for `apply` too.

    Example:
        >>> fitted = blend({"net": "held-net.npy", "motif": "held-motif.npy"}, "held/toyFly")
        >>> fitted.gains["prauc"].is_real
    """
    score_map = ScoreMap(rank_power, divide, zero_n)
    public = Challenge.at(challenge)
    secret = Challenge.at(gold or challenge)
    named = named_entries(models, public)
    if len(named) < 2:
        raise InputError("A blend needs the scores of at least two models.")
    watch_entries(named.values(), public)
    scorer = Scorer(public, secret, "final", noise_threshold, diagnose=False)

    results = {}
    with ExitStack() as stack:
        # The normal scores wait on disk, so that memory holds one model at a time.
        stores = [stack.enter_context(scratch(np.float32)) for _ in named]
        for (name, scores), store in zip(named.items(), stores, strict=True):
            with open_entry(name, locate(scores, public), public, ScoreMap(), sparse=sparse) as entry:
                store_normal_scores(entry.predictions, store)
                results[name] = _mapped_like_the_blend(entry.predictions, store, score_map).read(scorer.score)
        weights, best_index = fit_weights(stores, read_truth(public, secret, "leaderboard"), noise_threshold)
        blend_result = Submission(weighted_sum(stores, weights, public), score_map).read(scorer.score)

    names = list(named)
    return Blend(
        weights=dict(zip(names, weights.tolist(), strict=True)),
        best=names[best_index],
        results=results,
        result=blend_result,
        level_map=asdict(score_map),
        challenge_id=public.id,
        sparse=sparse,
    )
