"""A weighted sum of several models, fitted on a challenge's first half and judged on its second."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np

from epic_bench.challenge.folder import Challenge, PathLike, as_path, check_not_reference
from epic_bench.challenge.truth import Truth, read_truth
from epic_bench.errors import InputError
from epic_bench.evaluation.comparison import score_entries
from epic_bench.evaluation.entries import Entries, named_entries, naming
from epic_bench.evaluation.score_table import score_table, table, verdict
from epic_bench.evaluation.scorer import SubmissionScorer
from epic_bench.formats.npy import write_npy
from epic_bench.formats.store import Store, scratch
from epic_bench.scoring.intervals import Difference, difference
from epic_bench.scoring.result import RANKING_METRICS, Result
from epic_bench.scoring.tally import Array
from epic_bench.scoring.weights import best_weights, normal_scores, sample_negatives
from epic_bench.submission.conversion import input_files, mapped_levels, write_mapped
from epic_bench.submission.levels import check_map
from epic_bench.submission.scores import Scores, locate, score_reader
from epic_bench.submission.steps import sorted_scores

BLEND = "the blend"

log = logging.getLogger(__name__)


@contextmanager
def _on_one_scale(models: Mapping[str, Scores], challenge: Challenge) -> Iterator[list[Store]]:
    """Each model's normal scores. They wait on disk, so that memory holds one model at a time."""
    with ExitStack() as stack:
        stores = [stack.enter_context(scratch(np.float32)) for _ in models]
        for store, (name, scores) in zip(stores, models.items(), strict=True):
            with naming(name), score_reader(scores, challenge) as read:
                rescale = normal_scores(sorted_scores(read, challenge.template.length))
                for values in read():
                    store.append(rescale(values))
        yield stores


def _stacked(stores: list[Store]) -> Iterator[Array]:
    """Pieces with a row for each model."""
    return map(np.array, zip(*(store.pieces(0, len(store)) for store in stores), strict=True))


def _summed(stores: list[Store], weights: Iterable[float]) -> Iterator[Array]:
    column = np.array([*weights])[:, None]
    return ((column * scores).sum(axis=0).astype(np.float32) for scores in _stacked(stores))


def _fit(stores: list[Store], truth: Truth, noise_threshold: float) -> tuple[Array, int]:
    counts, rng, start = truth.counts, np.random.default_rng(0), 0
    positives, samples = [], []
    for scores in _stacked(stores):
        stop = start + scores.shape[1]
        own = slice(*counts.offsets.searchsorted((start, stop)))
        reads, is_negative = counts.offsets[own] - start, truth.ranked.between(start, stop).copy()
        is_negative[reads] = False
        positives.append(scores[:, reads[counts.values[own] > noise_threshold]])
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

    for (first, own), (second, other) in combinations(zip(fitted, given, strict=True), 2):
        if likeness((first, other), (second, own)) > likeness((first, own), (second, other)):
            message = "%s gets the weight of %s, and %s that of %s. By their names they look swapped."
            log.warning(message, own, first, other, second)


@dataclass(frozen=True, repr=False)
class Blend:
    """What `blend` fitted. It prints as a short table.

    `weights` are by the models' names, and add up to 1. `best` names the best single model on the first half.
    `results` has each model's `Result` on the second half, and `result` the blend's.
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
        check_output(output, named.values(), public)
        files = [input_files(locate(scores, public)) for scores in named.values()]
        if twice := [own[0] for own in files if own and files.count(own) > 1]:
            raise InputError(f"{twice[0]} is given for two models. Each needs its own scores.")
        if not is_by_name:
            _warn_if_swapped(self.weights, named)
        if public.id != self.challenge_id:
            log.warning("The weights were fitted on %s, and are applied to %s.", self.challenge_id, public.id)
        weights = [self.weights[name] for name in (named if is_by_name else self.weights)]
        with _on_one_scale(named, public) as stores:
            if output.suffix.lower() == ".npy":
                write_npy(output, _summed(stores, weights), np.dtype(np.float32), public.template.length)
            else:
                write_mapped(lambda: _summed(stores, weights), public, output, **self.level_map)
        return dict(zip(named, weights, strict=True))

    def __repr__(self) -> str:
        lines = [
            "Weights, fitted for prauc on the first half",
            *table([[name, f"{weight:.3f}"] for name, weight in self.weights.items()]),
            "\nScores on the second half, with 95% intervals",
            *score_table([*self.results.items(), (BLEND, self.result)]),
            "\nAgainst the best single model of the first half",
            *(verdict(BLEND, self.best, metric, gap) for metric, gap in self.gains.items()),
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
        >>> fitted = blend({"net": "held-net.npy", "motif": "held-motif.npy"}, "held/toyFly", rank_power=0.3)
        >>> fitted.gains["prauc"].is_real
    """
    check_map(divide, rank_power)
    public, secret = Challenge.at(challenge), Challenge.at(gold or challenge)
    if len(named := named_entries(models, public)) < 2:
        raise InputError("A blend needs the scores of at least two models.")
    level_map: dict[str, Any] = {"rank_power": rank_power, "divide": divide, "zero_n": zero_n}
    scorer = SubmissionScorer(public, secret, "final", noise_threshold, diagnose=False)
    with _on_one_scale(named, public) as stores:
        results = score_entries(named, scorer, False, False, **level_map).results
        weights, leader = _fit(stores, read_truth(public, secret, "leaderboard"), noise_threshold)
        result = scorer.score(mapped_levels(lambda: _summed(stores, weights), public, **level_map)[1])
    by_name = dict(zip(named, weights.tolist(), strict=True))
    return Blend(by_name, [*named][leader], results, result, level_map, public.id)
