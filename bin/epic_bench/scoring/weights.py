"""The arithmetic of a blend, which is a weighted sum of several models' scores.

Each model's scores are first turned into normal scores: the standard normal quantiles of their ranks. The
weights are then chosen for the best `prauc`, the average precision.
"""

from collections.abc import Callable
from statistics import NormalDist

import numpy as np

from epic_bench.array_types import Array
from epic_bench.scoring.ranking import Ranking
from epic_bench.scoring.tally import Tally

WIDEST_SCORE = 6.5  # No rank among a billion has a normal score this far from 0.
# Shares of the positions, evenly spaced in normal scores, so that both tails are resolved to single ranks.
_KNOT_SHARES = np.array([NormalDist().cdf(z) for z in np.linspace(-WIDEST_SCORE, WIDEST_SCORE, 20_001)])
# The sample keeps every negative among about this many top positions of each model.
_SURELY_SAMPLED = 200_000
_STEP_SIZES = (0.5, 0.25, 0.12, 0.06, 0.03)
_LEAST_GAIN = 1e-4  # A move must raise prauc by more than this fraction of its value.


def normal_scores(ranking: Ranking) -> Callable[[Array], Array]:
    """A function that maps scores to the standard normal quantiles of their ranks in `ranking`.

    It is a step function that changes at up to some 40,000 scores, the knots, and each step has the quantile
    of its middle rank. The result depends on the order of the scores alone. So logits can be blended with
    rates, and weights carry over to a retrained model.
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
    """A random sample of the columns of `scores`, and the sampling weight of each column in it.

    `scores` are normal scores, with a row for each model and a column for each of some negatives. `positions`
    is the number of all positions that were ranked. prauc depends most on the negatives that score highest,
    so all of those are kept. The others are kept with a chance of 1 in their weight, which grows with their
    rank.
    """
    highest_score = scores.max(axis=0).clip(min=0)
    # An estimate of the position's best rank under any model, from the bound exp(-z**2 / 2) / 2 on the normal
    # distribution's upper tail.
    best_rank = positions / 2 * np.exp(-(highest_score**2) / 2)
    times = np.ceil(best_rank / _SURELY_SAMPLED).clip(min=1)
    is_kept = rng.random(len(times)) * times < 1
    return scores[:, is_kept], times[is_kept].astype(np.int64)


def _moves(weights: Array, step_size: float) -> Array:
    """The candidate weights for the search's next step, one set in each row, without duplicates.

    Each set is `weights` moved by `step_size` towards or away from one model, and scaled to add up to 1.
    """
    towards_each = np.eye(len(weights)) - weights
    moves = np.vstack([weights + step_size * towards_each, weights - step_size * towards_each]).clip(min=0)
    moves /= moves.sum(axis=1, keepdims=True)
    return np.unique(moves.round(9), axis=0)


def best_weights(positives: Array, negatives: Array, times: Array) -> tuple[Array, int]:
    """The models' weights that give the best prauc and add up to 1, and the index of the best single model.

    `positives` and `negatives` are scores, with a row for each model and a column for each position. `times`
    has each negative's sampling weight. prauc has no gradient, so this is a local search. It starts with all
    weight on the best single model, and takes the best of the `_moves` for as long as that raises prauc. Then
    it goes on with a smaller step.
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
