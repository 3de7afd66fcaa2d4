"""The arithmetic of a blend: scores on one scale, and the weights that give their sum the best prauc."""

from collections.abc import Callable
from statistics import NormalDist

import numpy as np

from epic_bench.array_types import Array
from epic_bench.scoring.ranking import Ranking
from epic_bench.scoring.tally import Tally

WIDEST_SCORE = 6.5  # No rank among a billion has a normal score this far from 0.
# Shares of the positions, evenly spaced in normal scores, so that both tails are resolved to single ranks.
_KNOT_SHARES = np.array([NormalDist().cdf(z) for z in np.linspace(-WIDEST_SCORE, WIDEST_SCORE, 20_001)])
# About so many of each model's best negatives are all kept in the sample.
_SURELY_SAMPLED = 200_000
_STEP_SIZES = (0.5, 0.25, 0.12, 0.06, 0.03)
_LEAST_GAIN = 1e-4  # A move must raise prauc by this share of itself.


def normal_scores(ranking: Ranking) -> Callable[[Array], Array]:
    """A function that gives each of the ranked scores the normal quantile of its rank, in fine steps.

    That depends on the order alone, so logits blend with rates, and weights carry over to a retrained model.
    """
    count = len(ranking)
    knot_ranks = (_KNOT_SHARES * count).astype(np.int64)
    ascending = ranking.exact_at(knot_ranks)
    knots = ascending[knot_ranks]
    # With the next higher score as a knot too, a large tie is a step of its own.
    next_ranks = ascending.searchsorted(knots, "right").clip(max=count - 1)
    knots = np.union1d(knots, ascending[next_ranks])

    step_edges = np.append(ascending.searchsorted(knots), count)
    middle_shares = (step_edges[:-1] + step_edges[1:]) / (2 * count)
    quantiles = np.array([NormalDist().inv_cdf(share) for share in middle_shares])
    return lambda values: quantiles[knots[1:].searchsorted(values, "right")]


def sample_negatives(scores: Array, positions: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """A sample of the columns of `scores`, and how many columns each one stands for.

    `scores` are normal scores, with a row for each model and a column for some of all `positions`. prauc
    hangs on the negatives that score highest, so those all stay, and the others are thinned by their rank.
    """
    highest_score = scores.max(axis=0).clip(min=0)
    # The normal tail's bound gives about the rank of a position under the model that likes it best.
    best_rank = positions / 2 * np.exp(-(highest_score**2) / 2)
    times = np.ceil(best_rank / _SURELY_SAMPLED).clip(min=1)
    is_kept = rng.random(len(times)) * times < 1
    return scores[:, is_kept], times[is_kept].astype(np.int64)


def _moves(weights: Array, step_size: float) -> Array:
    """The distinct weights that lie a step towards, or a step away from, each single model."""
    towards_each = np.eye(len(weights)) - weights
    moves = np.vstack([weights + step_size * towards_each, weights - step_size * towards_each]).clip(min=0)
    moves /= moves.sum(axis=1, keepdims=True)
    return np.unique(moves.round(9), axis=0)


def best_weights(positives: Array, negatives: Array, times: Array) -> tuple[Array, int]:
    """The models' weights that give the best prauc and add up to 1, and the index of the best single model.

    The scores have a row for each model, and each negative stands for so many `times`. prauc has no gradient,
    so the search starts at the best model, and takes the best move while one gains, in ever smaller steps.
    """

    def prauc(weights: Array) -> float:
        """The average precision of the models' scores, added up with these weights."""
        positive_scores = weights @ positives
        negative_scores = weights @ negatives
        order = negative_scores.argsort()
        tally = Tally(positive_scores, counts=positive_scores)  # prauc does not look at the counts.
        tally.add(np.sort(positive_scores))
        tally.add(negative_scores[order], times[order])
        return tally.prauc()

    singles = np.eye(len(positives))
    single_praucs = [prauc(single) for single in singles]
    leader = int(np.argmax(single_praucs))
    weights = singles[leader]
    best_prauc = single_praucs[leader]
    for step_size in _STEP_SIZES:
        while True:
            moves = _moves(weights, step_size)
            praucs = [prauc(move) for move in moves]
            if max(praucs) <= best_prauc * (1 + _LEAST_GAIN):
                break
            weights = moves[np.argmax(praucs)]
            best_prauc = max(praucs)
    return weights, leader
