import math
import random

import numpy as np
import pytest

from consolidation.made_up import result
from epic_bench.leaderboard.ranks import overall_rank, rank_range
from epic_bench.leaderboard.standings import challenge_board, overall_board
from epic_bench.scoring.result import Result


def board(points, challenge="fly", baselines=None):
    results = {
        name: point if isinstance(point, Result) else Result({"prauc": point[0], "spearman": point[1]})
        for name, point in points.items()
    }
    return challenge_board(challenge, results, baselines or {})


def column(ranked, attribute="rank"):
    return {s.name: getattr(s, attribute) for s in ranked.standings if not s.is_baseline}


def places(keys):
    """The oracle: one more than the number of smaller keys."""
    return {name: 1 + sum(other < key for other in keys.values()) for name, key in keys.items()}


def naive_ranks(points):
    by_x, by_y = (places({name: -point[axis] for name, point in points.items()}) for axis in (0, 1))
    return places({name: by_x[name] * by_y[name] for name in points})


def random_points(rng, names):
    return {name: (rng.randint(1, 4) / 10, rng.randint(1, 4) / 10) for name in names}


def test_ties_share_the_better_place():
    ranked = board({"a": (0.4, 0.3), "b": (0.3, 0.4), "c": (0.1, 0.1), "d": (0.1, 0.1)})
    assert column(ranked) == {"a": 1, "b": 1, "c": 3, "d": 3}
    assert column(ranked, "rank_product") == {"a": 2, "b": 2, "c": 9, "d": 9}


def test_ranks_match_a_naive_count_and_skipping_never_helps():
    rng = random.Random(0)
    for _ in range(15):
        fields = [random_points(rng, ["me", *rng.sample("abc", rng.randint(1, 3))]) for _ in range(3)]
        boards = [board(points, f"c{i}") for i, points in enumerate(fields)]
        expected = [naive_ranks(points) for points in fields]
        assert [column(each) for each in boards] == expected
        entered = {name: [r[name] for r in expected if name in r] for name in set().union(*expected)}
        overall = column(overall_board(boards))
        assert overall == places({name: (-len(own), math.prod(own)) for name, own in entered.items()})

        del fields[0]["me"]
        assert column(overall_board([board(fields[0], "c0"), *boards[1:]]))["me"] >= overall["me"]


def test_coming_last_everywhere_beats_skipping_one():
    best, worst = (0.9, 0.9), (0.1, 0.1)
    boards = [board({"skipper": best, "last": worst}, "x"), board({"last": worst, "tied": worst}, "y")]
    assert column(overall_board(boards))["last"] == 1


def test_overall_ties_are_exact_where_logs_and_64_bits_are_not():
    assert math.log(2) + math.log(5) != math.log(10)
    assert overall_rank([np.array([[2, 10, 3]]), np.array([[5, 1, 4]])]).tolist() == [[1, 1, 3]]
    assert overall_rank([np.array([[64, 63, 1]])] * 12).tolist() == [[3, 2, 1]]


@pytest.mark.parametrize(
    ("draws", "expected"),
    [([2] * 981 + [9] * 20, (2, 2)), ([2] * 961 + [9] * 40, (2, 9)), ([1] + [3] * 1000, (1, 3))],
)
def test_a_rank_range_is_the_central_95_percent_and_holds_the_rank(draws, expected):
    assert rank_range(np.array(draws)) == expected


def test_the_comparison_with_the_leader_is_paired():
    leader = result(0.30, 0.50, noise=0.02, seed=1)
    ranked = board(
        {
            "leader": leader,
            "always just below": result(0.299, 0.499, noise=0.02, seed=1),
            "noisy": result(0.295, 0.495, noise=0.02, seed=2),
            "lopsided": result(0.01, 0.9),
        }
    )
    assert column(ranked, "versus_leader") == {
        "leader": "leader",
        "always just below": "behind",
        "noisy": "indistinguishable",
        "lopsided": "trade-off",
    }


def test_rank_ranges_and_overall_verdicts_follow_the_replicates():
    points = {"a": result(0.3, 0.5, 0.01, 1), "b": result(0.299, 0.499, 0.01, 2), "c": result(0.1, 0.2)}
    boards = [board(points, challenge) for challenge in "xy"]
    for ranked in (boards[0], overall_board(boards)):
        assert column(ranked, "rank_range") == {"a": (1, 2), "b": (1, 2), "c": (3, 3)}
        assert list(column(ranked, "versus_leader").values()) == ["leader", "indistinguishable", "behind"]


def test_one_result_without_replicates_leaves_nobody_a_range():
    mixed = board({"a": result(0.3, 0.5), "b": result(0.2, 0.4), "table": (0.05, 0.1)})
    for ranked in (mixed, overall_board([mixed, board({"a": result(0.3, 0.5)}, "worm")])):
        assert [(s.rank, s.rank_range, s.versus_leader) for s in ranked.standings] == [
            (1, None, "leader"),
            (2, None, ""),
            (3, None, ""),
        ]


def test_baselines_set_the_bar_and_shift_nobody():
    baselines = {"dinucleotide": result(0.01, 0.04, seed=9), "hexamer": result(0.9, 0.9)}
    points = {
        "dinucleotide": result(0.2, 0.4),
        "old": (0.1, 0.3),
        "barely": result(0.0101, 0.2),
        "equal on one": result(0.01, 0.1),
    }
    ranked = board(points, baselines=baselines)
    assert column(ranked) == {"dinucleotide": 1, "old": 2, "barely": 3, "equal on one": 4}
    assert list(column(ranked, "clears_bar").values()) == ["yes", "by value", "within noise", "no"]
    assert [(s.name, s.rank) for s in ranked.baselines] == [("hexamer", None), ("dinucleotide", None)]
    failed = board({"old": (0.001, 0.3)}, "other", baselines)
    assert column(overall_board([ranked, failed]), "clears_bar")["old"] == "no"


def test_every_pair_has_the_percentiles_of_its_paired_differences():
    points = {"a": result(0.3, 0.5, seed=1), "old": (0.25, 0.45), "b": result(0.2999, 0.4, seed=2)}
    pairs = board(points, baselines={"a": result(0.9, 0.1, seed=3)}).pairs
    gaps = {(pair.first.name, pair.second.who): pair.gaps for pair in pairs}
    assert len(gaps) == 6
    close = gaps["a", ("participant", "b")]
    paired = np.sort(np.subtract(points["a"].replicates["prauc"], points["b"].replicates["prauc"]))
    assert paired[24] <= close["prauc"].low <= paired[25]
    assert paired[974] <= close["prauc"].high <= paired[975]
    assert (close["prauc"].value, close["prauc"].winner) == (pytest.approx(0.0001), 0)
    assert [gap.winner for gap in gaps["a", ("baseline", "a")].values()] == [-1, 1]
    unpaired = gaps["a", ("participant", "old")]["prauc"]
    assert (unpaired.value, unpaired.ends, unpaired.winner) == (pytest.approx(0.05), [], 0)


def test_a_participant_without_both_ranking_metrics_is_listed_unranked():
    assert column(board({"a": (0.1, 0.1), "bars only": Result({"prauc": 0.9})})) == {
        "a": 1,
        "bars only": None,
    }
