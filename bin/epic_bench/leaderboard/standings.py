"""Ranking one challenge, and then all of them together."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from epic_bench.leaderboard import ranks
from epic_bench.leaderboard.best import may_be_best
from epic_bench.leaderboard.board import BAR, OVERALL, Board, Standing, has_replicates, is_rankable
from epic_bench.oeb.classes import CLASSIFIERS
from epic_bench.scoring.intervals import PERCENTILES, REPLICATES, difference
from epic_bench.scoring.result import RANKING_METRICS, Result

_BAR_VERDICTS_WORST_FIRST = ("no", "within noise", "by value", "yes", "")


def challenge_board(
    challenge: str,
    participants: Mapping[str, Result],
    baselines: Mapping[str, Result],
    new: Collection[str] = (),
) -> Board:
    """The results must have one fingerprint, or none."""
    # Sorted, so that nothing depends on the order of submission; k-means would.
    rankable = {name: participants[name] for name in sorted(participants) if is_rankable(participants[name])}
    standings, draws = _ranked(rankable, baselines.get(BAR), new) if rankable else ([], {})
    standings += [
        Standing(name, participants[name], is_new=name in new)
        for name in sorted(participants.keys() - rankable.keys())
    ]
    standings += [
        Standing(name, baselines[name], is_baseline=True)
        for name in sorted(baselines, key=lambda name: (-baselines[name].metrics["prauc"], name))
    ]
    fingerprint = next((s.result.fingerprint for s in standings if s.result.fingerprint), None)
    return Board(challenge, standings, fingerprint, draws)


def overall_board(boards: Sequence[Board]) -> Board:
    """Every board needs a ranked participant."""
    entered: dict[str, dict[str, Standing]] = {}
    for board in boards:
        for standing in board.ranked:
            entered.setdefault(standing.name, {})[board.challenge] = standing
    if not (names := sorted(entered)):
        return Board(OVERALL, [])
    skipped = np.full(1 + REPLICATES, ranks.SKIPPED)
    by_challenge = [np.column_stack([board.draws.get(name, skipped) for name in names]) for board in boards]
    draws = dict(zip(names, ranks.overall_rank(by_challenge).T, strict=True))
    products = dict(zip(names, ranks.rank_products([each[:1] for each in by_challenge])[0], strict=True))
    resampled = {name for name in names if all(s.rank_range for s in entered[name].values())}
    leader = min(names, key=lambda name: (draws[name][0], name not in resampled))

    def standing_of(name: str) -> Standing:
        places, versus_leader = entered[name], ""
        if draws[name][0] == 1:
            versus_leader = "leader"
        elif {name, leader} <= resampled:
            is_behind = np.mean(draws[name][1:] > draws[leader][1:]) >= PERCENTILES[1] / 100
            versus_leader = "behind" if is_behind else "indistinguishable"
        return Standing(
            name,
            Result({}),
            is_new=any(place.is_new for place in places.values()),
            rank=int(draws[name][0]),
            rank_range=ranks.rank_range(draws[name]) if name in resampled else None,
            rank_product=products[name],
            factors={challenge: place.rank for challenge, place in places.items() if place.rank},
            versus_leader=versus_leader,
            clears_bar=min((s.clears_bar for s in places.values()), key=_BAR_VERDICTS_WORST_FIRST.index),
        )

    standings = [standing_of(name) for name in sorted(names, key=lambda name: draws[name][0])]
    return Board(OVERALL, standings, parts=[board.challenge for board in boards])


def _ranked(
    results: dict[str, Result], bar: Result | None, new: Collection[str]
) -> tuple[list[Standing], dict[str, ranks.Ranks]]:
    by_metric = {
        metric: ranks.rank(-np.column_stack([_draws(result, metric) for result in results.values()]))
        for metric in RANKING_METRICS
    }
    products = np.prod(list(by_metric.values()), axis=0)
    draws = dict(zip(results, ranks.rank(products).T, strict=True))
    points = np.array([[result.metrics[metric] for metric in RANKING_METRICS] for result in results.values()])
    classes = {method: classify(points, False) for method, classify in CLASSIFIERS.items()}
    leaders = [result for name, result in results.items() if draws[name][0] == 1]
    best = {metric: may_be_best(results, metric) for metric in RANKING_METRICS}
    standings = [
        Standing(
            name,
            result,
            is_new=name in new,
            rank=int(draws[name][0]),
            rank_range=ranks.rank_range(draws[name]) if has_replicates(result) else None,
            rank_product=int(products[0, column]),
            factors={metric: int(by_metric[metric][0, column]) for metric in RANKING_METRICS},
            versus_leader="leader" if draws[name][0] == 1 else _versus_leader(result, leaders),
            clears_bar=_clears_bar(result, bar) if bar else "",
            classes={method: numbers[column] for method, numbers in classes.items()},
            may_be_best={metric: found[name] for metric, found in best.items() if name in found},
        )
        for column, (name, result) in enumerate(results.items())
    ]
    return sorted(standings, key=lambda standing: draws[standing.name][0]), draws


def _draws(result: Result, metric: str) -> list[float]:
    """The observed value, then its replicates. An entry without any keeps its value in all of them."""
    value = result.metrics[metric]
    return [value, *(result.replicates[metric] if has_replicates(result) else [value] * REPLICATES)]


def _versus_leader(result: Result, leaders: list[Result]) -> str:
    """Of several leaders, the one that the entry is closest to decides."""
    verdicts = set()
    for leader in filter(has_replicates, leaders if has_replicates(result) else []):
        gaps = [difference(result, leader, metric) for metric in RANKING_METRICS]
        if any(gap.low > 0 for gap in gaps):
            verdicts.add("trade-off")
        else:
            verdicts.add("behind" if any(gap.is_real for gap in gaps) else "indistinguishable")
    return min(verdicts, key=("indistinguishable", "trade-off", "behind").index, default="")


def _clears_bar(result: Result, bar: Result) -> str:
    if any(result.metrics[metric] <= bar.metrics[metric] for metric in RANKING_METRICS):
        return "no"
    if not (has_replicates(result) and has_replicates(bar)):
        return "by value"
    is_clear = all(difference(result, bar, metric).low > 0 for metric in RANKING_METRICS)
    return "yes" if is_clear else "within noise"
