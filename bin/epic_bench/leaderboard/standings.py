"""Ranking one challenge, and then all of them together.

Every rule is applied to the observed scores and to each bootstrap replicate alike. Each such set of scores is
a *draw*, with the observed draw first, and an entry's ranks over the draws give its rank range. A *board* is
a leaderboard, and the *bar* is the baseline that an entry should beat.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

import numpy as np

from epic_bench.leaderboard import ranks, verdicts
from epic_bench.leaderboard.best import may_be_best
from epic_bench.leaderboard.board import BAR, OVERALL, Board, Standing
from epic_bench.leaderboard.ranks import Ranks
from epic_bench.oeb.classes import CLASSIFIERS
from epic_bench.scoring.result import RANKING_METRICS, Result


def challenge_board(
    challenge: str,
    participants: Mapping[str, Result],
    baselines: Mapping[str, Result],
    new: Collection[str] = (),
    known_only: bool = False,
) -> Board:
    """The board of one challenge, ranked by the product of the ranks on prauc and spearman.

    All results that have a fingerprint must have the same one. With `known_only`, results without a
    fingerprint get no rank. `new` are the participants that this run scored.
    """
    # Sorted, since the k-means classes would otherwise depend on the order of submission.
    names = sorted(participants)
    rankable = {name: participants[name] for name in names if can_rank(participants[name], known_only)}
    standings, draws = _ranked_rows(rankable, baselines.get(BAR), new)
    for name in names:
        if name not in rankable:
            standings.append(Standing(name, participants[name]))
    for name in sorted(baselines, key=lambda name: (-baselines[name].metrics["prauc"], name)):
        standings.append(Standing(name, baselines[name], is_baseline=True))
    return Board(challenge, standings, draws)


def can_rank(result: Result, known_only: bool) -> bool:
    """Whether a result has both ranking metrics, and also a fingerprint if `known_only` asks for one."""
    if known_only and result.fingerprint is None:
        return False
    return all(metric in result.metrics for metric in RANKING_METRICS)


def _ranked_rows(
    results: dict[str, Result], bar: Result | None, new: Collection[str]
) -> tuple[list[Standing], dict[str, Ranks]]:
    """The results' rows from the best down, and each name's rank in every draw."""
    if not results:
        return [], {}
    # A rival with a fixed score would narrow the others' ranges, so all are resampled or none is.
    is_resampled = all(result.replicates for result in results.values())
    metric_ranks = {metric: _ranks_on(metric, results.values(), is_resampled) for metric in RANKING_METRICS}
    products = np.prod(list(metric_ranks.values()), axis=0)
    draws = dict(zip(results, ranks.rank(products).T, strict=True))
    observed_ranks = {name: int(draws[name][0]) for name in results}
    classes = _classes(results.values())

    leaders = []
    contenders = {}
    if is_resampled:
        leaders = [results[name] for name in results if observed_ranks[name] == 1]
        contenders = {metric: may_be_best(results, metric) for metric in RANKING_METRICS}

    rows = []
    for column, (name, result) in enumerate(results.items()):
        is_leader = observed_ranks[name] == 1
        row = Standing(
            name,
            result,
            is_new=name in new,
            rank=observed_ranks[name],
            rank_range=ranks.rank_range(draws[name]),
            rank_product=int(products[0, column]),
            factors={metric: int(metric_ranks[metric][0, column]) for metric in RANKING_METRICS},
            versus_leader="leader" if is_leader else verdicts.versus_leaders(result, leaders),
            clears_bar=verdicts.clears_bar(result, bar),
            classes={method: numbers[column] for method, numbers in classes.items()},
            may_be_best={metric: by_name[name] for metric, by_name in contenders.items()},
        )
        rows.append(row)
    rows.sort(key=lambda row: observed_ranks[row.name])
    return rows, draws


def _ranks_on(metric: str, results: Collection[Result], is_resampled: bool) -> Ranks:
    """The ranks on one metric, highest score first: a row for each draw, and a column for each result.

    Unless `is_resampled`, the observed draw is the only row.
    """
    scores = np.array([[result.metrics[metric] for result in results]])
    if is_resampled:
        replicates = np.transpose([result.replicates[metric] for result in results])
        scores = np.vstack([scores, replicates])
    return ranks.rank(-scores)


def _classes(results: Collection[Result]) -> dict[str, list[int]]:
    """By each of OpenEBench's classification methods, the class of each result, in the results' order."""
    points = np.array([[result.metrics[metric] for metric in RANKING_METRICS] for result in results])
    return {method: classify(points) for method, classify in CLASSIFIERS.items()}


def overall_board(boards: Sequence[Board]) -> Board:
    """The board of all challenges: ranked by the number entered, then by the product of the ranks in them.

    Only the boards' official rows are ranked, and each board must have at least one.
    """
    rows_by_name: dict[str, dict[str, Standing]] = defaultdict(dict)
    for board in boards:
        for standing in board.official:
            rows_by_name[standing.name][board.challenge] = standing
    names = sorted(rows_by_name)
    if not names:
        return Board(OVERALL, [])

    challenge_ranks = _challenge_ranks(boards, names)
    draws = dict(zip(names, ranks.overall_rank(challenge_ranks).T, strict=True))
    observed_challenge_ranks = [each[:1] for each in challenge_ranks]
    (observed_products,) = ranks.rank_products(observed_challenge_ranks)
    products = dict(zip(names, observed_products, strict=True))

    best_first = sorted(names, key=lambda name: draws[name][0])
    leader_draws = draws[best_first[0]]
    standings = []
    for name in best_first:
        rows = rows_by_name[name]
        standing = Standing(
            name,
            Result({}),
            is_new=any(row.is_new for row in rows.values()),
            rank=int(draws[name][0]),
            rank_range=ranks.rank_range(draws[name]),
            rank_product=products[name],
            factors={challenge: row.rank for challenge, row in rows.items() if row.rank},
            versus_leader=verdicts.versus_overall_leader(draws[name], leader_draws),
            clears_bar=verdicts.worst_bar_verdict([row.clears_bar for row in rows.values()]),
        )
        standings.append(standing)
    return Board(OVERALL, standings, draws, parts=[board.challenge for board in boards])


def _challenge_ranks(boards: Sequence[Board], names: list[str]) -> list[Ranks]:
    """For each board, an array of ranks with a row for each draw and a column for each of the `names`.

    A name that did not enter the board's challenge has `ranks.SKIPPED` in its column.
    """
    # If any board has only the observed draw, no other draw can be combined.
    draw_count = min(len(draws) for board in boards for draws in board.draws.values())
    skipped = np.full(draw_count, ranks.SKIPPED)
    tables = []
    for board in boards:
        columns = [board.draws.get(name, skipped)[:draw_count] for name in names]
        tables.append(np.column_stack(columns))
    return tables
