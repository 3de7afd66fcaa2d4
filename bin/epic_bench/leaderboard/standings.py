"""Ranking one challenge, and then all of them together."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from epic_bench.leaderboard import ranks
from epic_bench.leaderboard.best import may_be_best
from epic_bench.leaderboard.board import BAR, OVERALL, Board, Standing
from epic_bench.oeb.classes import CLASSIFIERS
from epic_bench.scoring.intervals import PERCENTILES, difference
from epic_bench.scoring.result import RANKING_METRICS, Result

_BAR_VERDICTS_WORST_FIRST = ("no", "within noise", "by value", "yes", "")


def challenge_board(
    challenge: str,
    participants: Mapping[str, Result],
    baselines: Mapping[str, Result],
    new: Collection[str] = (),
    known_only: bool = False,
) -> Board:
    """The results must have one fingerprint, or none. With `known_only`, those without get no rank."""
    # Sorted, so that nothing depends on the order of submission; k-means would.
    rankable = {
        name: result
        for name, result in sorted(participants.items())
        if set(RANKING_METRICS) <= set(result.metrics) and (result.fingerprint or not known_only)
    }
    standings, draws = _ranked(rankable, baselines.get(BAR), new) if rankable else ([], {})
    standings += [Standing(name, participants[name]) for name in sorted(participants.keys() - rankable)]
    standings += [
        Standing(name, baselines[name], is_baseline=True)
        for name in sorted(baselines, key=lambda name: (-baselines[name].metrics["prauc"], name))
    ]
    return Board(challenge, standings, draws)


def overall_board(boards: Sequence[Board]) -> Board:
    """Every board needs a ranked participant."""
    entered: dict[str, dict[str, Standing]] = {}
    for board in boards:
        for standing in board.ranked:
            entered.setdefault(standing.name, {})[board.challenge] = standing
    if not (names := sorted(entered)):
        return Board(OVERALL, [])
    skipped = np.full(min(len(each) for board in boards for each in board.draws.values()), ranks.SKIPPED)
    by_challenge = [
        np.column_stack([board.draws.get(name, skipped)[: len(skipped)] for name in names])
        for board in boards
    ]
    draws = dict(zip(names, ranks.overall_rank(by_challenge).T, strict=True))
    products = dict(zip(names, ranks.rank_products([each[:1] for each in by_challenge])[0], strict=True))
    names.sort(key=lambda name: draws[name][0])
    standings = [
        Standing(
            name,
            Result({}),
            is_new=any(place.is_new for place in entered[name].values()),
            rank=int(draws[name][0]),
            rank_range=ranks.rank_range(draws[name]),
            rank_product=products[name],
            factors={challenge: place.rank for challenge, place in entered[name].items() if place.rank},
            versus_leader=_versus_overall_leader(draws[name], draws[names[0]]),
            clears_bar=min(
                (s.clears_bar for s in entered[name].values()), key=_BAR_VERDICTS_WORST_FIRST.index
            ),
        )
        for name in names
    ]
    return Board(OVERALL, standings, parts=[board.challenge for board in boards])


def _ranked(
    results: dict[str, Result], bar: Result | None, new: Collection[str]
) -> tuple[list[Standing], dict[str, ranks.Ranks]]:
    """Unless all have replicates, they are ranked by value alone: a fixed rival would narrow the ranges."""
    is_resampled = all(result.replicates for result in results.values())
    by_metric, best = {}, {}
    for metric in RANKING_METRICS:
        values = np.array([[result.metrics[metric] for result in results.values()]])
        if is_resampled:
            values = np.vstack([values, np.transpose([each.replicates[metric] for each in results.values()])])
            best[metric] = may_be_best(results, metric)
        by_metric[metric] = ranks.rank(-values)
    products = np.prod(list(by_metric.values()), axis=0)
    draws = dict(zip(results, ranks.rank(products).T, strict=True))
    points = np.array([[result.metrics[metric] for metric in RANKING_METRICS] for result in results.values()])
    classes = {method: classify(points) for method, classify in CLASSIFIERS.items()}
    leaders = [result for name, result in results.items() if draws[name][0] == 1 and is_resampled]
    standings = [
        Standing(
            name,
            result,
            is_new=name in new,
            rank=int(draws[name][0]),
            rank_range=ranks.rank_range(draws[name]),
            rank_product=int(products[0, column]),
            factors={metric: int(by_metric[metric][0, column]) for metric in RANKING_METRICS},
            versus_leader="leader" if draws[name][0] == 1 else _versus_leader(result, leaders),
            clears_bar=_clears_bar(result, bar) if bar else "",
            classes={method: numbers[column] for method, numbers in classes.items()},
            may_be_best={metric: found[name] for metric, found in best.items()},
        )
        for column, (name, result) in enumerate(results.items())
    ]
    return sorted(standings, key=lambda standing: draws[standing.name][0]), draws


def _versus_leader(result: Result, leaders: list[Result]) -> str:
    """Of several leaders, the one that the entry is closest to decides."""
    verdicts = set()
    for leader in leaders:
        gaps = [difference(result, leader, metric) for metric in RANKING_METRICS]
        if any(gap.low > 0 for gap in gaps):
            verdicts.add("trade-off")
        else:
            verdicts.add("behind" if any(gap.is_real for gap in gaps) else "indistinguishable")
    return min(verdicts, key=("indistinguishable", "trade-off", "behind").index, default="")


def _versus_overall_leader(draws: ranks.Ranks, leader: ranks.Ranks) -> str:
    if draws[0] == 1 or len(draws) == 1:
        return "leader" if draws[0] == 1 else ""
    return "behind" if np.mean(draws[1:] > leader[1:]) >= PERCENTILES[1] / 100 else "indistinguishable"


def _clears_bar(result: Result, bar: Result) -> str:
    if any(result.metrics[metric] <= bar.metrics[metric] for metric in RANKING_METRICS):
        return "no"
    if not (result.replicates and bar.replicates):
        return "by value"
    is_clear = all(difference(result, bar, metric).low > 0 for metric in RANKING_METRICS)
    return "yes" if is_clear else "within noise"
