"""What `compare` adds on request, its tables, and drawing a locus."""

import json
import re
import shutil

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import oracle
from challenge import lab
from epic_bench import api
from epic_bench.api.comparing import draw_locus
from epic_bench.challenge.folder import Challenge
from epic_bench.challenge.truth import read_truth
from epic_bench.cli import compare
from epic_bench.cli.comparison_text import describe
from epic_bench.evaluation.locus import named_window
from evaluation import tangle
from oracle import close_to
from places import TEST_DATA

TOY, ENTRY = TEST_DATA / "toyFly", TEST_DATA / "entries/motif-scan/toyFly.txt.gz"
FIRST_HALF = oracle.read_vector(TOY / "scoring/mask1-test.txt.gz") == 1
COUNTS = oracle.read_vector(TOY / "ground_truth/csRNA-test.txt.gz")[FIRST_HALF]
EXPECTED = oracle.metrics(COUNTS, oracle.read_vector(ENTRY)[FIRST_HALF])


def invoke(command, *arguments):
    done = CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.stdout


@pytest.fixture(scope="module")
def comparison():
    return api.compare({"mine": ENTRY}, TOY, baselines=True)


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tangle") / "tangle"
    return Challenge("tangle", folder), tangle.make(folder)


def test_a_comparison_prints_as_a_short_table(comparison):
    header, mine, *baselines = (line.split() for line in repr(comparison).splitlines())
    assert header == ["entry", "prauc", "spearman", "rocauc", "pearson"]
    assert mine[:2] == ["mine", f"{EXPECTED['prauc']:.4f}"]
    assert [row[0] for row in baselines] == ["baseline:chance", "baseline:dinucleotide", "baseline:hexamer"]


def test_scores_and_pairs_are_data_frames(comparison):
    mine, chance = comparison.scores.loc["mine"], np.mean(COUNTS > 0)
    assert dict(mine[list(EXPECTED)]) == close_to(EXPECTED)
    assert mine.prauc_low < mine.prauc < mine.prauc_high
    pairs = comparison.pairs.set_index(["first", "second", "metric"])
    assert len(pairs) == 6
    assert pairs.value["mine", "baseline:chance", "prauc"] == close_to(EXPECTED["prauc"] - chance)


def test_the_diagnosis_is_data_frames(comparison):
    groups = comparison.breakdown.set_index(["participant_id", "by", "group"])
    ones = groups.loc["mine", "count", "1"]
    assert ones.chance == close_to(np.sum(COUNTS == 1) / np.sum(COUNTS <= 1))
    assert groups.spearman["baseline:chance", "resolution", "10"] == 0
    assert list(comparison.summits.participant_id) == list(comparison.scores.index)


def test_the_text_has_the_sites_found(comparison):
    lines = [re.split(r"\s\s+", line.strip()) for line in "\n".join(describe(comparison)).splitlines()]
    (found,) = (group.found for group in comparison.results["mine"].groups if group.name == "1")
    assert ["count 1", f"{found:.1%}"] in lines


def test_baselines_need_the_train_part(made):
    with pytest.raises(api.InputError, match=r"template.train.bed.gz is missing. The baselines"):
        api.compare({"mine": made[1].level.to_numpy()}, made[0].folder, baselines=True)


def test_the_command_writes_a_report_with_the_users_regions(tmp_path):
    (regions := tmp_path / "mine.bed").write_text("chr3\t0\t20000\tfront\n")
    options = ["--challenge", TOY, "--regions", regions, "--report", tmp_path / "new/report", "--json"]
    (printed,) = json.loads(invoke(compare.compare, ENTRY, *options))["entries"].values()
    breakdown, summits = (pd.read_table(tmp_path / f"new/report/{n}.tsv") for n in ("breakdown", "summits"))
    assert list(breakdown.group[breakdown.by == "region"]) == ["front", "other"]
    assert list(breakdown.enrichment) == close_to([group["enrichment"] for group in printed["groups"]])
    assert list(summits.exact) == close_to([printed["summits"]["exact"]])
    assert "false call" in (tmp_path / "new/report/report.html").read_text().lower()


def test_json_keeps_epics_zero_for_an_undefined_metric_and_names_it():
    (printed,) = json.loads(invoke(compare.compare, ENTRY, "--challenge", TOY, "--json"))["entries"].values()
    (ones,) = (group for group in printed["groups"] if (group["by"], group["name"]) == ("count", "1"))
    assert (ones["metrics"]["spearman"], ones["undefined"]) == (0, ["spearman", "pearson"])


def test_a_file_is_no_folder_for_a_report():
    with pytest.raises(api.InputError, match="The report needs a folder"):
        api.compare({"mine": ENTRY}, TOY, report=ENTRY)


def test_prepare_and_holdout_keep_the_replicates(tmp_path):
    lab.prepare(tmp_path)
    (prepared,) = (each.parent for each in tmp_path.glob("**/ground_truth"))
    for folder in (prepared, api.holdout(prepared, tmp_path / "held", contigs=["chr2"])):
        truth = read_truth(Challenge.at(folder), Challenge.at(folder), "whole")
        replicates = truth.read_replicates()
        assert list(replicates) == ["r1", "r2"]
        assert sum(each.values.sum() for each in replicates.values()) == truth.counts.values.sum() > 0


@pytest.mark.parametrize(
    ("locus", "shown"),
    [
        ("a:1,001-3,100", ("a", 1000, 3100)),
        ("b:30", ("b", 0, 130)),
        ("b: 14,300 - 16000", ("b", 14_299, 16_000)),
    ],
)
def test_a_locus_has_the_ranked_reads_and_scores(made, locus, shown):
    challenge, table = made
    window = named_window(read_truth(challenge, challenge, "leaderboard"), locus)
    found = window.picked(np.array_split(table.level.to_numpy(), 5))
    assert (found.contig, found.start) == shown[:2]
    expected = tangle.locus(tangle.ranked(table, "leaderboard"), *shown)
    np.testing.assert_array_equal([found.reads, found.scores], expected)


@pytest.mark.parametrize(
    ("locus", "output", "message"),
    [
        ("a", None, "A locus is CONTIG:FIRST-LAST"),
        ("a:1,00-200", None, "A locus is CONTIG:FIRST-LAST"),
        ("a:0-10", None, "counts from 1"),
        ("a:9-8", None, "ascends"),
        ("a:1-20001", None, "at most 20000 bases"),
        ("train:5", None, "no contig 'train' in the test part"),
        ("a:200-300", None, "No base of a:200-300 is scored in the phase 'leaderboard'"),
        ("b:900000", None, "No base of b:900000 is in the test part"),
        ("a:5", "locus.txt", "ends in one of .svg"),
    ],
)
def test_a_bad_locus_is_refused(made, locus, output, message):
    with pytest.raises(api.InputError, match=message):
        draw_locus(made[1].level.to_numpy(), made[0].folder, locus, output)


def test_the_command_draws_a_locus(tmp_path):
    public = shutil.copytree(TOY, tmp_path / TOY.name, ignore=shutil.ignore_patterns("ground_truth"))
    options = ["--goldstandard-dir", TEST_DATA, "--locus", "chr3:2000", "--output", tmp_path / "locus.svg"]
    invoke(compare.draw_locus, ENTRY.parent, "--challenge", public, *options)
    assert "toyFly chr3:2000" in (tmp_path / "locus.svg").read_text()
