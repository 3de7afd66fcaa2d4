import math
import random

import numpy as np
import pytest

from consolidation.made_up import result
from epic_bench.leaderboard.ranks import overall_rank, rank_range
from epic_bench.leaderboard.season_boards import Contest, rank_season
from epic_bench.leaderboard.standings import challenge_board, overall_board
from epic_bench.report.verdicts import verdict_on
from epic_bench.scoring.result import Result


def board(points, challenge="fly", baselines=None):
    """A challenge's board. Each point is a `Result`, or a prauc and spearman with no replicates."""
    results = {
        name: point if isinstance(point, Result) else Result({"prauc": point[0], "spearman": point[1]})
        for name, point in points.items()
    }
    return challenge_board(challenge, results, baselines or {})


def column(ranked, attribute="rank"):
    """One attribute of each participant's row, by its name."""
    return {row.name: getattr(row, attribute) for row in ranked.standings if not row.is_baseline}


def places(keys):
    """The oracle: one more than the number of smaller keys."""
    return {name: 1 + len([other for other in keys.values() if other < key]) for name, key in keys.items()}


def naive_ranks(points):
    by_prauc = places({name: -prauc for name, (prauc, _) in points.items()})
    by_spearman = places({name: -spearman for name, (_, spearman) in points.items()})
    return places({name: by_prauc[name] * by_spearman[name] for name in points})


def naive_overall_ranks(challenge_ranks):
    """By the number of challenges entered, and then by the product of the ranks in them."""
    keys = {}
    for name in set().union(*challenge_ranks):
        own = [ranks[name] for ranks in challenge_ranks if name in ranks]
        keys[name] = (-len(own), math.prod(own))
    return places(keys)


def random_points(rng, names):
    """Scores of so few values that many are tied."""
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
        overall = column(overall_board(boards))
        assert overall == naive_overall_ranks(expected)

        del fields[0]["me"]
        after_skipping = overall_board([board(fields[0], "c0"), *boards[1:]])
        assert column(after_skipping)["me"] >= overall["me"]


def test_coming_last_everywhere_beats_skipping_one():
    best = (0.9, 0.9)
    worst = (0.1, 0.1)
    boards = [board({"skipper": best, "last": worst}, "x"), board({"last": worst, "tied": worst}, "y")]
    assert column(overall_board(boards))["last"] == 1


def test_overall_ties_are_exact_where_logs_and_64_bits_are_not():
    assert math.log(2) + math.log(5) != math.log(10)
    assert overall_rank([np.array([[2, 10, 3]]), np.array([[5, 1, 4]])]).tolist() == [[1, 1, 3]]
    assert overall_rank([np.array([[64, 63, 1]])] * 12).tolist() == [[3, 2, 1]]


@pytest.mark.parametrize(
    ("draws", "expected"),
    [
        pytest.param([2] * 981 + [9] * 20, (2, 2), id="2% lie lower"),
        pytest.param([2] * 961 + [9] * 40, (2, 9), id="4% lie lower"),
        pytest.param([1] + [3] * 1000, (1, 3), id="only the observed rank is higher"),
    ],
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


@pytest.mark.parametrize(
    ("with_bar", "overall"),
    [pytest.param(result(0.5, 0.5), "", id="cleared"), pytest.param(result(0.001, 0.5), "no", id="failed")],
)
def test_a_challenge_without_baselines_leaves_the_bar_open_unless_another_is_failed(with_bar, overall):
    judged = board({"a": with_bar}, "fly", {"dinucleotide": result(0.01, 0.04, seed=9)})
    at_chance = board({"a": result(0.0003, 0.0)}, "worm")
    assert column(overall_board([judged, at_chance]), "clears_bar") == {"a": overall}


def test_each_late_entry_is_placed_alone_and_changes_no_official_row():
    rng = random.Random(1)
    for _ in range(5):
        official = [random_points(rng, "abc") for _ in range(2)]
        late = [random_points(rng, "xy"), random_points(rng, "x")]
        contests = [
            Contest(f"c{i}", {name: result(*point) for name, point in (official[i] | late[i]).items()}, {})
            for i in range(2)
        ]
        boards, overall = rank_season(contests, "leaderboard", late=["x", "y"], known_only=True)

        expected = [naive_ranks(points) for points in official]
        expected_overall = naive_overall_ranks(expected)
        for name in "xy":
            own = [{name: points[name]} if name in points else {} for points in late]
            alone = [naive_ranks(official[i] | own[i]) for i in range(2)]
            expected_overall[name] = naive_overall_ranks(alone)[name]
            for i in range(2):
                if own[i]:
                    expected[i][name] = alone[i][name]
                    is_tied = list(alone[i].values()).count(alone[i][name]) > 1
                    assert boards[i].is_tied(boards[i].row_of(name)) == is_tied
        assert [column(each) for each in boards] == expected
        assert column(overall) == expected_overall
        for points, ranked in zip(official, boards, strict=True):
            assert ranked.official == board({name: result(*point) for name, point in points.items()}).ranked
        assert [(row.is_late, overall.rivals_count(row)) for row in overall.ranked] == [
            *[(False, 3)] * 3,
            *[(True, 4)] * 2,
        ]


def test_a_late_entry_is_judged_against_the_official_leader_even_where_it_would_change_the_lead():
    # Officially, `first` leads with ranks 1 x 3, and `second` has 4 x 1. With the late entry just above
    # `first` on prauc they have 2 x 3 and 5 x 1, so `second` would lead, though it is far below on prauc.
    results = {
        "first": result(0.8, 0.5, seed=1),
        "second": result(0.3, 0.9, seed=2),
        "third": result(0.5, 0.6, seed=3),
        "fourth": result(0.6, 0.4, seed=4),
        "fifth": result(0.2, 0.3, seed=5),
        "late": result(0.8001, 0.1, seed=6),
    }
    (fly,), overall = rank_season([Contest("fly", results, {})], "leaderboard", ["late"], known_only=True)
    late_row = fly.row_of("late")
    assert fly.at_rank(1) == ["first"]
    assert late_row.rank == 2
    # Against `second`, it would be a "trade-off" here, and "behind" overall.
    assert late_row.versus_leader == "behind"
    assert verdict_on(late_row, fly).words == "really below the leader on spearman"
    assert overall.row_of("late").versus_leader == "indistinguishable"


def test_a_challenge_that_only_a_late_entry_entered_does_not_count_overall():
    fly = Contest("fly", {"official": result(0.5, 0.5), "late": result(0.1, 0.1)}, {})
    worm = Contest("worm", {"late": result(0.1, 0.1)}, {})
    _, overall = rank_season([fly, worm], "leaderboard", late=["late"], known_only=True)
    assert column(overall) == {"official": 1, "late": 2}


def test_every_pair_has_the_percentiles_of_its_paired_differences():
    points = {"a": result(0.3, 0.5, seed=1), "old": (0.25, 0.45), "b": result(0.2999, 0.4, seed=2)}
    pairs = board(points, baselines={"a": result(0.9, 0.1, seed=3)}).pairs
    gaps = {(pair.first.name, pair.second.who): pair.gaps for pair in pairs}
    assert len(gaps) == 6
    close = gaps["a", ("participant", "b")]
    paired = np.sort(np.subtract(points["a"].replicates["prauc"], points["b"].replicates["prauc"]))
    assert paired[24] <= close["prauc"].low <= paired[25]
    assert paired[974] <= close["prauc"].high <= paired[975]
    assert close["prauc"].value == pytest.approx(0.0001)
    assert close["prauc"].winner == 0
    assert [gap.winner for gap in gaps["a", ("baseline", "a")].values()] == [-1, 1]
    unpaired = gaps["a", ("participant", "old")]["prauc"]
    assert unpaired.value == pytest.approx(0.05)
    assert unpaired.ends == []
    assert unpaired.winner == 0


def test_a_participant_without_both_ranking_metrics_is_listed_unranked():
    ranked = board({"a": (0.1, 0.1), "bars only": Result({"prauc": 0.9})})
    assert column(ranked) == {"a": 1, "bars only": None}
