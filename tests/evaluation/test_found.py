"""The share of each group's sites that an entry calls."""

import numpy as np
import pytest

import oracle
import papers
from epic_bench.evaluation.scorer import Scorer
from evaluation import tangle

PHASE_OF_PART = {"first_half": "leaderboard", "second_half": "final", "whole": "whole"}


def shares_found(challenge, levels, phase="whole", threshold=0):
    result = Scorer(challenge, challenge, phase, threshold).score([np.asarray(levels, int)])
    return {(group.by, group.name): group.found for group in result.groups if group.found is not None}


def weighted_positives(table, phase, threshold):
    """The positives' rows, each with the weight of its call."""
    kept = tangle.kept(tangle.ranked(table, phase), threshold)
    return kept.assign(weight=papers.call_weights(kept.reads, kept.level)).query("reads > 0")


@pytest.mark.parametrize(("phase", "threshold"), [("leaderboard", 0), ("final", 1)])
def test_found_is_the_mean_weight_of_a_groups_positives(tangled, phase, threshold):
    challenge, table = tangled
    positives = weighted_positives(table, phase, threshold)
    groups = {
        ("strand", "plus"): positives.strand == "+",
        ("strand", "minus"): positives.strand == "-",
        ("contig", "a"): positives.contig == "a",
        ("contig", "b"): positives.contig == "b",
        ("count", "1"): positives.reads < 2,
        ("count", "2-9"): positives.reads.between(2, 9),
        ("count", "10-99"): positives.reads.between(10, 99),
        ("initiator", "yes"): positives.initiator,
        ("initiator", "no"): ~positives.initiator,
    }
    for name, is_inside in tangle.regions(positives).items():
        groups["region", name] = is_inside
    expected = {
        key: positives.weight[is_member].mean() for key, is_member in groups.items() if is_member.any()
    }
    if phase == "final":
        for part, its_phase in PHASE_OF_PART.items():
            expected["part", part] = weighted_positives(table, its_phase, threshold).weight.mean()
    assert shares_found(challenge, table.level, phase, threshold) == oracle.close_to(expected)


def test_a_perfect_model_is_equally_good_in_every_group(tangled):
    shares = shares_found(tangled.challenge, tangled.table.reads)
    assert {by for by, _ in shares} == {"strand", "contig", "count", "initiator", "region"}
    assert set(shares.values()) == {1}


def test_a_flag_gains_nothing_from_its_ties(tangled):
    challenge, table = tangled
    shares = shares_found(challenge, np.where(table.initiator, 100_000, 0))
    assert shares["initiator", "yes"] == oracle.close_to((table.reads > 0).sum() / table.initiator.sum())
    assert shares["initiator", "no"] == 0


@pytest.mark.parametrize(("spoilt", "other"), [("yes", "no"), ("no", "yes")])
def test_a_model_made_worse_on_one_group_looks_worse_there(tangled, spoilt, other):
    challenge, table = tangled
    is_spoilt = np.asarray(table.initiator if spoilt == "yes" else ~table.initiator)
    levels = table.level.to_numpy().copy()
    levels[is_spoilt] = np.random.default_rng(0).permutation(levels[is_spoilt])
    before = shares_found(challenge, table.level)
    after = shares_found(challenge, levels)
    assert after["initiator", spoilt] < before["initiator", spoilt] / 2
    assert after["initiator", spoilt] < after["initiator", other] / 2
