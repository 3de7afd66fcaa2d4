"""A weighted sum of several models, fitted on a challenge's first half and judged on its second."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from difflib import SequenceMatcher
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np

from epic_bench.array_types import Array
from epic_bench.challenge.folder import Challenge, check_not_reference
from epic_bench.challenge.truth import Truth, read_truth
from epic_bench.errors import InputError
from epic_bench.evaluation.entries import Entries, named_entries, open_entry
from epic_bench.evaluation.scorer import Scorer
from epic_bench.export.conversion import write_mapped
from epic_bench.mapping.maps import ScoreMap, Submission, classes_for_map, with_n_bases, without_n_bases
from epic_bench.opening.predictions import Predictions, Scores, input_files, locate
from epic_bench.scoring.intervals import Difference, difference
from epic_bench.scoring.ranking import Ranking
from epic_bench.scoring.result import RANKING_METRICS, Result
from epic_bench.scoring.weights import WIDEST_SCORE, best_weights, normal_scores, sample_negatives
from epic_bench.storage.store import Store, scratch
from epic_bench.storage.streams import PathLike, as_path
from epic_bench.vectors.npy import write_npy
from epic_bench.wording.score_table import score_table, table, verdict

BLEND = "the blend"

log = logging.getLogger(__name__)


def _normal_scores(predictions: Predictions, stack: ExitStack) -> Store:
    """With N bases lowest, as in the upload. They wait on disk, so that memory holds one model at a time."""
    store, challenge = stack.enter_context(scratch(np.float32)), predictions.challenge
    classes = classes_for_map(challenge) if challenge.genome_file.exists() else None
    rescale = normal_scores(Ranking(without_n_bases(predictions.to_rank, classes), challenge.template.length))
    for values, n_bases in with_n_bases(predictions.to_rank(), classes):
        scores = rescale(values)
        scores[n_bases] = -WIDEST_SCORE
        store.append(scores)
    return store


def _stacked(stores: list[Store]) -> Iterator[Array]:
    """Chunks with a row for each model."""
    return map(np.array, zip(*(store.pieces(0, len(store)) for store in stores), strict=True))


def _summed(stores: list[Store], weights: Iterable[float], challenge: Challenge) -> Predictions:
    column = np.array([*weights])[:, None]
    return Predictions(
        challenge, lambda: ((column * scores).sum(axis=0).astype(np.float32) for scores in _stacked(stores))
    )


def _fit(stores: list[Store], truth: Truth, noise_threshold: float) -> tuple[Array, int]:
    counts, rng, start = truth.counts, np.random.default_rng(0), 0
    positives, samples = [], []
    for scores in _stacked(stores):
        stop = start + scores.shape[1]
        within = slice(*counts.offsets.searchsorted((start, stop)))
        reads, is_negative = counts.offsets[within] - start, truth.ranked.between(start, stop).copy()
        is_negative[reads] = False
        positives.append(scores[:, reads[counts.values[within] > noise_threshold]])
        samples.append(sample_negatives(scores[:, is_negative], truth.ranked_positions, rng))
        start = stop
    if not sum(each.size for each in positives):
        raise InputError(f"The first half of {truth.public.id} has no positives to fit the weights on.")
    return best_weights(np.hstack(positives), *map(np.hstack, zip(*samples, strict=True)))


def check_output(output: Path, models: Iterable[Scores], challenge: Challenge) -> None:
    if not output.name.lower().endswith((".npy", ".txt.gz")):
        raise InputError(f"{output}: the name must end in .npy for the scores, or .txt.gz for a submission.")
    check_not_reference(output)
    if any(output.resolve() in input_files(locate(scores, challenge)) for scores in models):
        raise InputError(f"{output} is an input too, and would be lost. Choose another name for the output.")


def _warn_if_swapped(fitted: Iterable[str], given: Iterable[str]) -> None:
    def likeness(*pairs: tuple[str, str]) -> float:
        return sum(SequenceMatcher(None, *pair).ratio() for pair in pairs)

    for (first, for_first), (second, for_second) in combinations(zip(fitted, given, strict=True), 2):
        as_given = likeness((first, for_first), (second, for_second))
        if likeness((first, for_second), (second, for_first)) > as_given:
            message = "%s gets the weight of %s, and %s that of %s. By their names they look swapped."
            log.warning(message, for_first, first, for_second, second)


@dataclass(frozen=True, repr=False)
class Blend:
    """What `blend` fitted. It prints as a short table.

    `weights` are by the models' names, and add up to 1. `best` names the best single model on the first half.
    `results` has each model's `Result` on the second half, and `result` the blend's. `level_map` has the
    arguments for `convert` that it was given.
    """

    weights: dict[str, float]
    best: str
    results: dict[str, Result]
    result: Result
    level_map: dict[str, Any]
    challenge_id: str

    @property
    def gains(self) -> dict[str, Difference]:
        """The blend's prauc and spearman minus those of `best`, on the second half, with paired intervals."""
        return {
            metric: difference(self.result, self.results[self.best], metric) for metric in RANKING_METRICS
        }

    def apply(self, models: Entries, challenge: PathLike, output: PathLike) -> dict[str, float]:
        """Writes the blend of the same models' scores for another challenge, such as the real test.

        It returns the weight that each of these scores got.

        Args:
            models: Their scores, under the same names or as a list in the same order.
            challenge: The folder of the challenge that these scores are for. It needs no truth.
            output: `X.npy` for the blended scores, or `X.txt.gz` for a submission under `blend`'s map.

        Example:
            >>> fitted.apply({"net": "net.npy", "motif": "motif.npy"}, "test_data/toyFly", "toyFly.txt.gz")
        """
        public, output = Challenge.at(challenge), as_path(output)
        named = named_entries(models, public)
        is_by_name = isinstance(models, Mapping) or named.keys() == self.weights.keys()
        if len(named) != len(self.weights) or (is_by_name and named.keys() != self.weights.keys()):
            raise InputError(
                f"The weights are for {', '.join(self.weights)}, but the scores are of {', '.join(named)}."
            )
        named = {name: locate(scores, public) for name, scores in named.items()}
        check_output(output, named.values(), public)
        files = list(filter(None, map(input_files, named.values())))
        if twice := [each[0] for each in files if files.count(each) > 1]:
            raise InputError(f"{twice[0]} is given for two models. Each needs its own scores.")
        if not is_by_name:
            _warn_if_swapped(self.weights, named)
        if public.id != self.challenge_id:
            log.warning("The weights were fitted on %s, and are applied to %s.", self.challenge_id, public.id)
        weights = [self.weights[name] for name in (named if is_by_name else self.weights)]
        with ExitStack() as stack:
            stores = []
            for name, scores in named.items():
                with open_entry(name, scores, public, ScoreMap()) as entry:
                    stores.append(_normal_scores(entry.predictions, stack))
            blended = _summed(stores, weights, public)
            if output.suffix.lower() == ".npy":
                write_npy(output, blended.read(), np.dtype(np.float32), public.template.length)
            else:
                write_mapped(blended, ScoreMap(**self.level_map), output)
        return dict(zip(named, weights, strict=True))

    def __repr__(self) -> str:
        if self.weights[self.best] == 1:
            verdicts = [
                f"  The blend is {self.best} alone. Any difference comes from the map to five decimals."
            ]
        else:
            verdicts = [verdict(BLEND, self.best, metric, gap) for metric, gap in self.gains.items()]
        lines = [
            "Weights, fitted for prauc on the first half",
            *table([[name, f"{weight:.3f}"] for name, weight in self.weights.items()]),
            "\nScores on the second half, with 95% intervals",
            *score_table([*self.results.items(), (BLEND, self.result)]),
            "\nAgainst the best single model of the first half",
            *verdicts,
        ]
        return "\n".join(lines)


def blend(
    models: Entries,
    challenge: PathLike,
    *,
    gold: PathLike | None = None,
    noise_threshold: float = 0,
    rank_power: float | None = None,
    divide: bool = False,
    zero_n: bool = False,
) -> Blend:
    """Fits the weights of several models on a challenge's first half, and scores their blend on the second.

    Each model's scores become the normal quantiles of their ranks, so their scales do not matter.

    Args:
        models: A list or a dict by name of at least two models' scores, in any form that `convert` takes.
        challenge: The folder of a held-out challenge that none of the models was trained on.
        gold: Its secret folder, if that lies apart.
        noise_threshold: Positions with 0 < count <= this are left out.
        rank_power, divide, zero_n: The map to five decimals, as for `convert`.

    Example:
        >>> fitted = blend({"net": "held-net.npy", "motif": "held-motif.npy"}, "held/toyFly")
        >>> fitted.gains["prauc"].is_real
    """
    score_map = ScoreMap(rank_power, divide, zero_n)
    public, secret = Challenge.at(challenge), Challenge.at(gold or challenge)
    if len(named := named_entries(models, public)) < 2:
        raise InputError("A blend needs the scores of at least two models.")
    scorer = Scorer(public, secret, "final", noise_threshold, diagnose=False)
    with ExitStack() as stack:
        stores, results = [], {}
        for name, scores in named.items():
            with open_entry(name, locate(scores, public), public, score_map) as entry:
                stores.append(_normal_scores(entry.predictions, stack))
                results[name] = entry.read(scorer.score)
        weights, leader = _fit(stores, read_truth(public, secret, "leaderboard"), noise_threshold)
        result = Submission(_summed(stores, weights, public), score_map).read(scorer.score)
    by_name = dict(zip(named, weights.tolist(), strict=True))
    return Blend(by_name, [*named][leader], results, result, asdict(score_map), public.id)
