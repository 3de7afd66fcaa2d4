"""The share of each group's sites that an entry calls."""

import numpy as np
import pytest

import oracle
import papers
from epic_bench.challenge.folder import Challenge
from epic_bench.evaluation.scorer import Scorer
from evaluation import tangle


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("found") / "tangle"
    return Challenge("tangle", folder), tangle.make(folder)


def found(made, levels, phase="whole", threshold=0):
    result = Scorer(made[0], made[0], phase, threshold).score([np.asarray(levels, int)])
    return {(group.by, group.name): group.found for group in result.groups if group.found is not None}


@pytest.mark.parametrize(("phase", "threshold"), [("leaderboard", 0), ("final", 1)])
def test_found_is_the_mean_weight_of_a_groups_positives(made, phase, threshold):
    def positives(part):
        table = tangle.kept(tangle.ranked(made[1], part), threshold)
        return table.assign(weight=papers.call_weights(table.reads, table.level)).query("reads > 0")

    table = positives(phase)
    groups = {
        "strand": {"plus": table.strand == "+", "minus": table.strand == "-"},
        "contig": {name: table.contig == name for name in "ab"},
        "count": {
            "1": table.reads < 2,
            "2-9": table.reads.between(2, 9),
            "10-99": table.reads.between(10, 99),
        },
        "initiator": {"yes": table.initiator, "no": ~table.initiator},
        "region": tangle.regions(table),
    }
    expected = {(by, n): table.weight[at].mean() for by in groups for n, at in groups[by].items() if at.any()}
    if phase == "final":
        parts = {"first_half": "leaderboard", "second_half": "final", "whole": "whole"}
        expected |= {("part", name): positives(part).weight.mean() for name, part in parts.items()}
    assert found(made, made[1].level, phase, threshold) == oracle.close_to(expected)


def test_a_perfect_model_is_equally_good_in_every_group(made):
    shares = found(made, made[1].reads)
    assert {by for by, _ in shares} == {"strand", "contig", "count", "initiator", "region"}
    assert set(shares.values()) == {1}


def test_a_flag_gains_nothing_from_its_ties(made):
    table = made[1]
    shares = found(made, table.initiator * 100_000)
    assert shares["initiator", "yes"] == oracle.close_to((table.reads > 0).sum() / table.initiator.sum())
    assert shares["initiator", "no"] == 0


@pytest.mark.parametrize("group", ["yes", "no"])
def test_a_model_made_worse_on_one_group_looks_worse_there(made, group):
    table, other = made[1], {"yes": "no", "no": "yes"}[group]
    levels, spoilt = table.level.to_numpy().copy(), (table.initiator == (group == "yes")).to_numpy()
    levels[spoilt] = np.random.default_rng(0).permutation(levels[spoilt])
    before, after = found(made, table.level), found(made, levels)
    assert after["initiator", group] < min(before["initiator", group], after["initiator", other]) / 2
