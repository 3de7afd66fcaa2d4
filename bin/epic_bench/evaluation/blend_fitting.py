"""The steps of a blend: normalising each model's scores, fitting their weights, and summing them.

A store is an array in a scratch file. Here each store holds one model's normal scores (the standard normal
quantiles of its ranks), one for each position of the challenge.
"""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from epic_bench.array_types import Array
from epic_bench.challenge.folder import Challenge
from epic_bench.challenge.truth import Truth
from epic_bench.errors import InputError
from epic_bench.mapping.maps import classes_for_map, with_n_bases, without_n_bases
from epic_bench.opening.predictions import Predictions
from epic_bench.scoring.ranking import Ranking
from epic_bench.scoring.weights import WIDEST_SCORE, best_weights, normal_scores, sample_negatives
from epic_bench.storage.store import Store


def store_normal_scores(predictions: Predictions, store: Store) -> None:
    """Fills the store with the normal quantile of each score's rank.

    If the challenge has a genome, N bases are not ranked and get the lowest score, as they do in an upload.
    """
    challenge = predictions.challenge
    classes = classes_for_map(challenge) if challenge.genome_file.exists() else None
    ranking = Ranking(without_n_bases(predictions.read_for_ranking, classes), challenge.template.length)
    to_normal = normal_scores(ranking)
    for values, n_bases in with_n_bases(predictions.read_for_ranking(), classes):
        scores = to_normal(values)
        scores[n_bases] = -WIDEST_SCORE
        store.append(scores)


def _stacked(stores: Sequence[Store]) -> Iterator[Array]:
    """Yields the stores' values in chunks that have a row for each store."""
    readers = [store.pieces(0, len(store)) for store in stores]
    for pieces in zip(*readers, strict=True):
        yield np.array(pieces)


def weighted_sum(stores: Sequence[Store], weights: Iterable[float], challenge: Challenge) -> Predictions:
    """Predictions for the challenge that are the weighted sum of the stores, computed when they are read."""
    weight_column = np.array(list(weights)).reshape(-1, 1)

    def read() -> Iterator[Array]:
        for scores in _stacked(stores):
            yield (weight_column * scores).sum(axis=0).astype(np.float32)

    return Predictions(challenge, read)


def fit_weights(stores: Sequence[Store], first_half: Truth, noise_threshold: float) -> tuple[Array, int]:
    """Finds the weights that give the weighted sum of the stores the best prauc on the first half.

    Returns a weight for each store, and the index of the store with the best prauc on its own. Raises if the
    first half has no positives.

    The search tries many weights, so it works in memory: on all positives, and on a sample of the negatives.
    A sampled negative has a sampling weight, which is the number of negatives that it represents.
    """
    counts = first_half.counts
    rng = np.random.default_rng(0)
    positives = []
    sampled_negatives = []
    sampling_weights = []
    start = 0
    for scores in _stacked(stores):
        stop = start + scores.shape[1]
        # `counts` is sparse, with only the positions that have reads. Find those in this chunk.
        first_index, stop_index = counts.offsets.searchsorted((start, stop))
        columns_with_reads = counts.offsets[first_index:stop_index] - start
        is_positive = counts.values[first_index:stop_index] > noise_threshold
        positives.append(scores[:, columns_with_reads[is_positive]])

        is_negative = first_half.ranked.between(start, stop).copy()
        is_negative[columns_with_reads] = False
        sample, weights_of_sample = sample_negatives(scores[:, is_negative], first_half.ranked_positions, rng)
        sampled_negatives.append(sample)
        sampling_weights.append(weights_of_sample)
        start = stop
    if not any(chunk.size for chunk in positives):
        raise InputError(f"The first half of {first_half.public.id} has no positives to fit the weights on.")
    return best_weights(np.hstack(positives), np.hstack(sampled_negatives), np.hstack(sampling_weights))
