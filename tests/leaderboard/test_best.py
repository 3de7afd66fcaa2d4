"""Who may be the best."""

import pytest

from consolidation.made_up import result
from epic_bench.leaderboard.best import may_be_best
from scoring.simulation import contest


@pytest.mark.parametrize(("entries", "genomes"), [(5, 100), (60, 10)])
def test_the_truly_best_is_in_the_set_and_a_clearly_worse_one_is_not(entries, genomes):
    """On small genomes, the hardest case. docs/leaderboard.md has the rates of many more."""
    best, worse = contest(genomes, 250, entries)
    assert min(best.values()) >= 0.93
    assert max(worse.values()) <= 0.1


def test_the_same_gap_counts_for_less_among_many():
    """The gap is 2.5 standard errors. The normal limit is 1.96 for one rival, and 3.2 for 59 of them."""
    error_of_a_difference = 0.001 * 2**0.5
    pair = {
        "leader": result(0.5 + 2.5 * error_of_a_difference, 0.5, seed=1),
        "second": result(0.5, 0.5, seed=2),
    }
    crowd = {f"team {seed}": result(0.5, 0.5, seed=seed) for seed in range(3, 61)}
    assert may_be_best(pair, "prauc") == {"leader": True, "second": False}
    assert all(may_be_best(pair | crowd, "prauc").values())


def test_copies_share_the_verdict():
    results = {"a": result(0.5, 0.5), "copy": result(0.5, 0.5), "just below": result(0.4999, 0.5)}
    found = may_be_best(results, "prauc")
    assert found == {"a": True, "copy": True, "just below": False}
