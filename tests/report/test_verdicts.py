"""The words on a row against the leader, and on the winner under other rules."""

from dataclasses import replace

import pytest

from consolidation.made_up import result
from epic_bench.leaderboard.standings import challenge_board
from epic_bench.report.lead import lead_of
from epic_bench.report.verdicts import rivals_of, verdict_on
from epic_bench.report.winner import winner_sentence

LEADER = result(0.3, 0.4, seed=0)


def verdict_on_rival(rival, others=None):
    board = challenge_board("fly", {"leader": LEADER, "rival": rival} | (others or {}), {})
    return verdict_on(board.row_of("rival"), board)


@pytest.mark.parametrize(
    ("prauc", "spearman", "expected"),
    [
        (0.2999, 0.3999, "within noise of the leader"),
        (0.2, 0.3999, "really below the leader on prauc"),
        (0.2999, 0.3, "really below the leader on spearman"),
        (0.2, 0.3, "really below the leader on both metrics"),
        (0.2, 0.5, "shares the lead"),
    ],
)
def test_a_verdict_names_the_metric_that_differs(prauc, spearman, expected):
    assert verdict_on_rival(result(prauc, spearman, seed=1)).words == expected


def test_a_trade_off_names_both_sides():
    # This one pushes the rival to third place on prauc, so that it does not share the lead.
    third = {"third": result(0.25, 0.1, seed=2)}
    verdict = verdict_on_rival(result(0.2, 0.5, seed=1), third)
    assert verdict.words == "really above the leader on spearman, and really below on prauc"


def test_a_gap_that_is_real_only_as_a_pair_is_said_to_be_perhaps_chance():
    # A difference has a standard error of 0.0014. The rival's gap is 2.2 of those: enough for one pair.
    rival = result(0.2969, 0.3999, seed=1)
    crowd = {f"team {seed}": result(0.2995, 0.3995, seed=seed) for seed in range(2, 60)}
    assert verdict_on_rival(rival).words == "really below the leader on prauc"
    among_sixty = verdict_on_rival(rival, crowd)
    assert among_sixty.words == "below the leader on prauc, which among 60 entries may be chance"
    assert "cannot be ruled out as the best on prauc" in among_sixty.explanation


def test_without_replicates_nothing_is_claimed():
    assert verdict_on_rival(result(0.2, 0.3, replicates={})).words == "no replicates to tell"


def test_a_late_entry_is_no_leader_and_no_rival():
    results = {"late": result(0.5, 0.6, seed=2), "leader": LEADER, "rival": result(0.2, 0.3, seed=1)}
    official = challenge_board("fly", {name: results[name] for name in ("leader", "rival")}, {})
    late = replace(challenge_board("fly", results, {}).row_of("late"), is_late=True, is_placed_alone=True)
    board = replace(official, standings=[*official.standings, late])

    verdicts = [verdict_on(row, board).words for row in board.standings]
    assert verdicts == ["leader", "really below the leader on both metrics", "would have come first"]
    assert rivals_of(board.row_of("rival"), board, "prauc").better == ["leader"]
    assert rivals_of(late, board, "prauc").worse == ["leader", "rival"]


@pytest.mark.parametrize(
    ("near_copy_gap", "is_explained"),
    [pytest.param(0.0001, True, id="copy above the rival"), pytest.param(0.01, False, id="copy below")],
)
def test_the_page_explains_a_list_of_the_best_that_passes_over_a_higher_score(near_copy_gap, is_explained):
    """With the leader's seed, the near copy has the leader's noise, so any gap between them is sure."""
    results = {
        "leader": result(0.5, 0.5, seed=1),
        "near copy": result(0.5 - near_copy_gap, 0.5 - near_copy_gap, seed=1),
        "rival": result(0.499, 0.499, seed=2),
    }
    lead = lead_of(challenge_board("fly", results, {}))
    assert [each.names for each in lead.contenders] == [["leader", "rival"], ["leader", "rival"]]
    assert lead.passes_over is is_explained


def ranks(order):
    """The ranks that an order such as "a bc d" stands for, in which b and c are tied."""
    found = {}
    for tied in order.split():
        found |= dict.fromkeys(tied, len(found) + 1)
    return found


@pytest.mark.parametrize(
    ("order", "expected"),
    [
        ("a b c d", "holds under all 2 views; the top three hold, in order."),
        ("a c b d", "holds under all 2 views; the top three hold, but not their order under textbook."),
        ("a b d c", "holds under all 2 views; the top three lose c and gain d under textbook."),
        ("a b cd", "holds under all 2 views; the top three hold, in order but for ties under textbook."),
        ("b a c d", "loses to b under textbook; the top three hold, but not their order under textbook."),
        ("d b c a", "loses to d under textbook; the top three lose a and gain d under textbook."),
        (
            "ab c d",
            "holds under all 2 views, but ties with b under textbook; "
            "the top three hold, in order but for ties under textbook.",
        ),
    ],
)
def test_the_winners_sentence_tells_a_tie_from_a_loss(order, expected):
    views = {"official": ranks("a b c d"), "textbook": ranks(order)}
    assert winner_sentence(views) == f"The winner (a) {expected}"


def test_each_view_is_named_beside_whoever_wins_under_it():
    views = {
        "official": ranks("a b"),
        "w": ranks("ab"),
        "x": ranks("b a"),
        "y": ranks("b a"),
        "z": ranks("b"),
    }
    assert winner_sentence(views) == "The winner (a) loses to b under x, y and z, and ties with b under w."


def test_joint_winners_can_split():
    views = {"official": ranks("ab"), "textbook": ranks("b a")}
    assert winner_sentence(views) == "The joint winners (a and b) split, leaving b first, under textbook."
