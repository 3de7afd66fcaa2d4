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
_SURELY_SAMPLED = 200_000
_STEPS = (0.5, 0.25, 0.12, 0.06, 0.03)


def normal_scores(ranking: Ranking) -> Callable[[Array], Array]:
    """Gives each score the normal quantile of its rank, in fine steps.

    That depends on the order alone, so logits blend with rates, and weights carry over to a retrained model.
    """
    count = len(ranking)
    ascending = ranking.exact_at(indices := (_KNOT_SHARES * count).astype(np.int64))
    knots = ascending[indices]
    # With the next score as a knot too, a large tie is a step of its own.
    knots = np.union1d(knots, ascending[ascending.searchsorted(knots, "right").clip(max=count - 1)])
    edges = np.append(ascending.searchsorted(knots), count)
    quantiles = np.array([NormalDist().inv_cdf(share) for share in (edges[:-1] + edges[1:]) / (2 * count)])
    return lambda values: quantiles[knots[1:].searchsorted(values, "right")]


def sample_negatives(scores: Array, positions: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """Columns of normal `scores`, and how many each stands for. The best all stay: prauc hangs on them."""
    best_rank = positions / 2 * np.exp(-(scores.max(axis=0).clip(0) ** 2) / 2)
    times = np.ceil(best_rank / _SURELY_SAMPLED).clip(1)
    is_kept = rng.random(len(times)) * times < 1
    return scores[:, is_kept], times[is_kept].astype(np.int64)


def best_weights(positives: Array, negatives: Array, times: Array) -> tuple[Array, int]:
    """Weights that add up to 1, and the best single model. The scores have a row for each model."""

    def prauc(weights: Array) -> float:
        scores, others = weights @ positives, weights @ negatives
        tally, order = Tally(scores, scores), others.argsort()
        tally.add(np.sort(scores))
        tally.add(others[order], times[order])
        return tally.prauc()

    singles = np.eye(len(positives))
    leader = int(np.argmax(alone := [prauc(single) for single in singles]))
    weights, best = singles[leader], alone[leader]
    # prauc has no gradient, so move towards or away from one model at a time, in ever smaller steps.
    for step in _STEPS:
        while True:
            moves = np.vstack([weights + sign * step * (singles - weights) for sign in (1, -1)]).clip(0)
            moves = np.unique((moves / moves.sum(axis=1, keepdims=True)).round(9), axis=0)
            if max(found := [prauc(move) for move in moves]) <= best * (1 + 1e-4):
                break
            weights, best = moves[np.argmax(found)], max(found)
    return weights, leader
