"""Methods' intervals against SciPy, and how often their verdicts are wrong."""

import math

import numpy as np
import pytest
from scipy import stats

from epic_bench.errors import InputError
from epic_bench.leaderboard.method_runs import runs_by_method
from epic_bench.leaderboard.methods import Method, method_board, method_difference, with_overall_board
from epic_bench.leaderboard.standings import overall_board
from epic_bench.report.method_text import describe_methods, pair_verdict
from epic_bench.report.paper import write_methods_section
from epic_bench.report.run import Run
from epic_bench.report.writing import write_report
from epic_bench.scoring.result import RANKING_METRICS, Result
from leaderboard.method_simulation import RUN_COUNTS, Genome, simulate
from oracle import close_to
from places import TEST_DATA

REPLICATES = 1000
NO_BLOCK_NOISE = np.zeros(REPLICATES)
WIDE_SCORES = [0.31, 0.35, 0.30, 0.36, 0.33]
NARROW_SCORES = [0.25, 0.22, 0.29]


def block_noise(size, seed):
    return np.random.default_rng(seed).normal(0, size, REPLICATES)


def run(score, noise=NO_BLOCK_NOISE):
    """A result with this score on both metrics, whose replicates lie `noise` away from it."""
    replicates = (score + noise).tolist()
    return Result(
        dict.fromkeys(RANKING_METRICS, score), replicates=dict.fromkeys(RANKING_METRICS, replicates)
    )


def runs(name, scores, noise=NO_BLOCK_NOISE):
    return {f"{name}-{seed}": run(score, noise) for seed, score in enumerate(scores)}


def method(name, scores, noise=NO_BLOCK_NOISE):
    return Method(name, runs(name, scores, noise))


def board_of(*methods, challenge="toy"):
    results = {name: result for each in methods for name, result in each.runs.items()}
    names = {each.name: list(each.runs) for each in methods}
    return method_board(challenge, names, results, published={}, baselines={})


def test_with_seeds_alone_a_mean_has_students_interval():
    found = method("wide", WIDE_SCORES).estimate("prauc")
    expected = stats.ttest_1samp(WIDE_SCORES, 0).confidence_interval(0.95)
    assert [found.value, found.low, found.high] == close_to([np.mean(WIDE_SCORES), *expected])
    assert found.seed_share == close_to(1)


def test_with_seeds_alone_a_difference_has_welchs_interval():
    found = method_difference(method("wide", WIDE_SCORES), method("narrow", NARROW_SCORES), "prauc")
    expected = stats.ttest_ind(WIDE_SCORES, NARROW_SCORES, equal_var=False).confidence_interval(0.95)
    assert [found.low, found.high] == close_to(list(expected))


def test_the_blocks_count_as_a_sample_of_100_beside_the_seeds():
    noise = block_noise(0.02, seed=1)
    found = method("wide", WIDE_SCORES, noise).estimate("prauc")
    # The mean of this sample is 0, and its squared standard error is the variance of the replicates.
    blocks = stats.zscore(np.arange(100), ddof=1) * noise.std(ddof=1) * math.sqrt(100)
    expected = stats.ttest_ind(WIDE_SCORES, blocks, equal_var=False).confidence_interval(0.95)
    assert [found.low, found.high] == close_to(list(expected))


def test_a_difference_has_three_variances():
    wide_noise = block_noise(0.02, seed=1)
    narrow_noise = wide_noise + block_noise(0.01, seed=2)
    wide = method("wide", WIDE_SCORES, wide_noise)
    narrow = method("narrow", NARROW_SCORES, narrow_noise)
    variances = np.array(
        [stats.tvar(wide_noise - narrow_noise), stats.sem(WIDE_SCORES) ** 2, stats.sem(NARROW_SCORES) ** 2]
    )
    freedom = variances.sum() ** 2 / np.sum(variances**2 / [99, 4, 2])
    gap = np.mean(WIDE_SCORES) - np.mean(NARROW_SCORES)
    expected = stats.t.interval(0.95, freedom, gap, math.sqrt(variances.sum()))

    found = method_difference(wide, narrow, "prauc")
    assert [found.low, found.high] == close_to(list(expected))
    assert found.seed_share == close_to(variances[1:].sum() / variances.sum())


def test_one_run_is_a_fixed_checkpoint():
    noise = block_noise(0.02, seed=1)
    lone = method("lone", [0.3], noise)
    found = lone.estimate("prauc")
    assert lone.sd("prauc") == 0
    assert [found.low, found.high] == close_to(list(stats.t.interval(0.95, 99, 0.3, stats.tstd(noise))))


def test_two_copies_of_a_checkpoint_do_not_differ():
    noise = block_noise(0.02, seed=1)
    found = method_difference(method("a", [0.3], noise), method("b", [0.3], noise), "prauc")
    assert (found.value, found.low, found.high, found.is_real) == (0, 0, 0, False)


def test_two_runs_get_a_mean_and_no_interval_or_verdict():
    pair_of_runs = method("pair", [0.9, 0.91])
    (pair,) = board_of(pair_of_runs, method("wide", WIDE_SCORES)).pairs
    assert pair_of_runs.estimate("prauc").value == close_to(0.905)
    assert not pair_of_runs.estimate("prauc").has_interval
    assert not pair.gaps["prauc"].has_interval
    assert pair_verdict(pair) == "No verdict on pair against wide: pair has only two runs."


def test_overall_has_each_runs_mean_over_the_challenges():
    """The best run on one challenge is the worst on the other, so the runs' means hardly vary."""
    first_noise = block_noise(0.02, seed=1)
    second_noise = block_noise(0.02, seed=2)
    first = board_of(method("wide", [0.1, 0.2, 0.3], first_noise), challenge="x")
    second = board_of(method("wide", [0.5, 0.42, 0.3], second_noise), challenge="y")
    overall, *others = with_overall_board([first, second])
    expected = method("wide", [0.3, 0.31, 0.3], (first_noise + second_noise) / 2).estimate("prauc")
    assert [overall.challenge, *(board.challenge for board in others)] == ["overall", "x", "y"]
    assert vars(overall.methods[0].estimate("prauc")) == close_to(vars(expected))


@pytest.mark.parametrize(
    ("noise", "advice"),
    [
        pytest.param(0.001, "Seeds make 100% of the uncertainty, so more runs would narrow it.", id="seeds"),
        pytest.param(
            1, "The genome's blocks make 100% of the uncertainty, and more runs would not", id="blocks"
        ),
    ],
)
def test_the_larger_source_of_uncertainty_is_named(noise, advice):
    board = board_of(method("wide", WIDE_SCORES, block_noise(noise, seed=1)), method("narrow", NARROW_SCORES))
    assert advice in "\n".join(describe_methods([board]))


def test_a_verdict_on_single_runs_says_that_it_is_about_checkpoints():
    board = board_of(method("wide", WIDE_SCORES), method("a", [0.1]), method("b", [0.05]))
    assert [pair_verdict(pair) for pair in board.pairs] == [
        "wide is better than a on prauc and spearman. That is about this one checkpoint of a.",
        "wide is better than b on prauc and spearman. That is about this one checkpoint of b.",
        "a is better than b on prauc and spearman. That is about these two checkpoints only.",
    ]


def test_a_methods_name_stays_text_in_the_tables_and_on_the_page(tmp_path):
    board = board_of(method("=1+1", WIDE_SCORES), method("<b>$x^$", NARROW_SCORES))
    section = write_methods_section(tmp_path, [board])
    assert "toy\t'=1+1\t5\tprauc" in (tmp_path / "methods.tsv").read_text()
    assert "toy\t'=1+1\t<b>$x^$\tprauc" in (tmp_path / "method_differences.tsv").read_text()
    assert "&lt;b&gt;$x^$" in (tmp_path / "plots/toy_runs.svg").read_text()

    write_report(tmp_path, Run("final", [], [], overall_board([]), []), sections=[section])
    page = (tmp_path / "report.html").read_text()
    assert "=1+1 is better than &lt;b&gt;$x^$" in page
    assert "<b>$x" not in page


ENTRY_NAMES = ["runs/wide-1", "runs/wide-2", "runs/Wide-3", "narrow"]


def test_a_pattern_matches_whole_names_in_their_case():
    assert runs_by_method({"wide": "*/wide-?"}, ENTRY_NAMES) == {"wide": ["runs/wide-1", "runs/wide-2"]}


@pytest.mark.parametrize(
    ("patterns", "message"),
    [
        pytest.param({"wide": "wide-*"}, "matches no entry.*named runs/wide-1, ", id="no match"),
        pytest.param({"a": "runs/*", "b": "*-1"}, "runs/wide-1 matches .* both a and b", id="two matches"),
        pytest.param({"narrow": "runs/*"}, "narrow is the name of a method, and of an", id="an entry's name"),
        pytest.param({"team": "runs/*"}, "team is the name of a method, and of an", id="a published name"),
        pytest.param({"wide": ["runs/wide-1"]}, "one shell pattern", id="a list of runs"),
        pytest.param(["runs/*"], "a dict of shell patterns", id="no names"),
    ],
)
def test_unclear_methods_are_refused(patterns, message):
    with pytest.raises(InputError, match=message):
        runs_by_method(patterns, ENTRY_NAMES, ["team"])


def test_equal_methods_are_seldom_called_different_though_their_checkpoints_often_are():
    """This is the simulation's quick form, on a toy genome with few positives, where the rate is 6 to 7%.

    So few methods measure a rate only to about 1.5 points, which the bound allows for.
    """
    genome = Genome(TEST_DATA / "toyFly", TEST_DATA / "entries/motif-scan/toyFly.txt.gz", seed=0)
    rates_by_runs, _, _ = simulate(genome, seed_spread=0.1, methods=160, trials=600)
    for run_count in RUN_COUNTS:
        rates = rates_by_runs[run_count]
        assert max(rates.equals_called_different.values()) <= 0.10
        assert rates.checkpoints_called_different["prauc"] > 0.2
    assert rates_by_runs[5].better_called_better["prauc"] > 0.3
