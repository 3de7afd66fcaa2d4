"""What `compare` adds on request, its tables, and drawing a locus."""

import json
import re
import shutil

import numpy as np
import pandas as pd
import pytest

import oracle
from api import toy
from api.toy import ENTRY, ENTRY_SCORES, FIRST_HALF, TOY
from challenge import lab, naive
from epic_bench import api
from epic_bench.challenge.folder import Challenge
from epic_bench.challenge.truth import read_truth
from epic_bench.cli.comparison_text import describe
from epic_bench.evaluation.comparison import EntryReading, score_entries
from epic_bench.evaluation.locus import named_window
from epic_bench.evaluation.scorer import Scorer
from evaluation import tangle
from oracle import close_to
from places import TEST_DATA

RANKED_COUNTS = toy.COUNTS[FIRST_HALF]
EXPECTED = oracle.metrics(RANKED_COUNTS, ENTRY_SCORES[FIRST_HALF])
LOGITS = np.random.default_rng(0).normal(np.log(ENTRY_SCORES + 1e-4), 0.5)


def only_entry_in_json(*options):
    document = json.loads(toy.run("compare", ENTRY, "--challenge", TOY, *options, "--json").stdout)
    (entry,) = document["entries"].values()
    return entry


@pytest.fixture(scope="module")
def comparison():
    return api.compare({"mine": ENTRY}, TOY, baselines=True)


def test_a_comparison_prints_as_a_short_table(comparison):
    header, mine, *baselines = (line.split() for line in repr(comparison).splitlines())
    assert header == ["entry", "prauc", "spearman", "rocauc", "pearson"]
    assert mine[:2] == ["mine", f"{EXPECTED['prauc']:.4f}"]
    assert [row[0] for row in baselines] == ["baseline:chance", "baseline:dinucleotide", "baseline:hexamer"]


def test_scores_and_pairs_are_data_frames(comparison):
    mine = comparison.scores.loc["mine"]
    assert dict(mine[list(EXPECTED)]) == close_to(EXPECTED)
    assert mine.prauc_low < mine.prauc < mine.prauc_high
    pairs = comparison.pairs.set_index(["first", "second", "metric"])
    chance = np.mean(RANKED_COUNTS > 0)
    assert len(pairs) == 6
    assert pairs.value["mine", "baseline:chance", "prauc"] == close_to(EXPECTED["prauc"] - chance)


def test_the_diagnosis_is_data_frames(comparison):
    groups = comparison.breakdown.set_index(["participant_id", "by", "group"])
    single_reads = groups.loc["mine", "count", "1"]
    assert single_reads.chance == close_to(np.sum(RANKED_COUNTS == 1) / np.sum(RANKED_COUNTS <= 1))
    assert groups.spearman["baseline:chance", "resolution", "10"] == 0
    assert list(comparison.summits.participant_id) == list(comparison.scores.index)


def test_the_text_has_the_sites_found(comparison):
    rows = [re.split(r"\s\s+", line.strip()) for line in describe(comparison)]
    (found,) = (group.found for group in comparison.results["mine"].groups if group.name == "1")
    assert ["count 1", f"{found:.1%}"] in rows


def test_baselines_need_the_train_part(tangled):
    with pytest.raises(api.InputError, match=r"template.train.bed.gz is missing. The baselines"):
        api.compare({"mine": tangled.table.level.to_numpy()}, tangled.challenge.folder, baselines=True)


def test_the_command_writes_a_report_with_the_users_regions(tmp_path, monkeypatch):
    monkeypatch.setattr("epic_bench.report.figures._MOST_OF_A_KIND", 1)
    regions = tmp_path / "mine.bed"
    regions.write_text("chr3\t0\t20000\tfront\n")
    report = tmp_path / "new/report"
    printed = only_entry_in_json("--regions", regions, "--report", report)
    breakdown = pd.read_table(report / "breakdown.tsv")
    assert list(breakdown.group[breakdown.by == "region"]) == ["front", "other"]
    assert list(breakdown.enrichment) == close_to([group["enrichment"] for group in printed["groups"]])
    assert list(pd.read_table(report / "summits.tsv").exact) == close_to([printed["summits"]["exact"]])
    assert "false call" in (report / "report.html").read_text().lower()
    assert r"\toprule" in (report / "scores.tex").read_text()
    assert not (report / "profiles.tsv").exists()
    assert not (report / "methods.tsv").exists()


def test_json_keeps_epics_zero_for_an_undefined_metric_and_names_it():
    groups = {(group["by"], group["name"]): group for group in only_entry_in_json()["groups"]}
    single_reads = groups["count", "1"]
    assert single_reads["metrics"]["spearman"] == 0
    assert single_reads["undefined"] == ["spearman", "pearson"]


def test_prepare_and_holdout_keep_the_replicates(tmp_path):
    lab.prepare(tmp_path)
    (prepared,) = (each.parent for each in tmp_path.glob("**/ground_truth"))
    held_out = api.holdout(prepared, tmp_path / "held", contigs=["chr2"])
    for folder in (prepared, held_out):
        truth = read_truth(Challenge.at(folder), Challenge.at(folder), "whole")
        replicates = truth.read_replicates()
        assert list(replicates) == ["r1", "r2"]
        assert sum(each.values.sum() for each in replicates.values()) == truth.counts.values.sum() > 0


def examples_of(scores):
    challenge = Challenge.at(TOY)
    scorer = Scorer(challenge, challenge, "leaderboard", 0, diagnose=False)
    found = score_entries(
        {"net": scores}, scorer, EntryReading(), baselines=False, examples=True, provenance=False
    )
    return found.examples["net"]


def test_examples_of_raw_scores_are_in_the_authors_own_units():
    offset_of_site = {site: offset for offset, site in enumerate(naive.sites(TOY))}
    levels = naive.default_map(LOGITS, TOY)
    lowest_called_level = np.sort(levels[FIRST_HALF])[-np.count_nonzero(RANKED_COUNTS)]
    examples = examples_of(LOGITS)
    assert len(examples) == 20
    for example in examples:
        offset = offset_of_site[example.contig, example.position, example.strand]
        assert example.own_score == LOGITS[offset]
        assert example.score == levels[offset] / 1e5
        assert example.reads == toy.COUNTS[offset]
        assert example.locus.lowest_call == LOGITS[levels >= lowest_called_level].min()
        assert example.locus.map_name == "rank-power 0.3"


def test_examples_of_a_submission_keep_its_values():
    examples = examples_of(ENTRY)
    assert [example.own_score for example in examples] == [example.score for example in examples]
    assert {example.locus.map_name for example in examples} == {""}


def test_a_drawn_locus_is_in_the_authors_own_units(monkeypatch):
    monkeypatch.setattr("epic_bench.report.loci.locus_figure", lambda locus, _title: locus)
    contig, base, _ = naive.sites(TOY)[500]
    locus = api.draw_locus(LOGITS, TOY, f"{contig}:{base + 1}", phase="whole")
    on_both_strands = LOGITS.reshape(2, -1)[:, 500]
    assert locus.scores[:, base - locus.start].tolist() == on_both_strands.tolist()


@pytest.mark.parametrize(
    ("locus", "contig", "start", "end"),
    [
        pytest.param("a:1,001-3,100", "a", 1000, 3100, id="with commas"),
        pytest.param("b:30", "b", 0, 130, id="a position near the start"),
        pytest.param("b: 14,300 - 16000", "b", 14_299, 16_000, id="with spaces, past the end"),
    ],
)
def test_a_locus_has_the_ranked_reads_and_scores(tangled, locus, contig, start, end):
    challenge, table = tangled
    window = named_window(read_truth(challenge, challenge, "leaderboard"), locus)
    found = window.picked(np.array_split(table.level.to_numpy(), 5))
    assert (found.contig, found.start) == (contig, start)
    expected = tangle.locus(tangle.ranked(table, "leaderboard"), contig, start, end)
    np.testing.assert_array_equal([found.reads, found.scores], expected)


@pytest.mark.parametrize(
    ("locus", "output", "message"),
    [
        pytest.param("a", None, "A locus is CONTIG:FIRST-LAST", id="no position"),
        pytest.param("a:1,00-200", None, "A locus is CONTIG:FIRST-LAST", id="a misplaced comma"),
        pytest.param("a:0-10", None, "counts from 1", id="from 0"),
        pytest.param("a:9-8", None, "ascends", id="backwards"),
        pytest.param("a:1-20001", None, "at most 20000 bases", id="too wide"),
        pytest.param("train:5", None, "no contig 'train' in the test part", id="a train contig"),
        pytest.param("a:200-300", None, "is scored in the phase 'leaderboard'", id="the second half"),
        pytest.param("b:900000", None, "No base of b:900000 is in the test part", id="past the end"),
        pytest.param("a:5", "locus.txt", "ends in one of .svg", id="no figure's name"),
    ],
)
def test_a_bad_locus_is_refused(tangled, locus, output, message):
    with pytest.raises(api.InputError, match=message):
        api.draw_locus(tangled.table.level.to_numpy(), tangled.challenge.folder, locus, output)


def test_the_command_draws_a_locus(tmp_path):
    public = shutil.copytree(TOY, tmp_path / TOY.name, ignore=shutil.ignore_patterns("ground_truth"))
    options = ["--goldstandard-dir", TEST_DATA, "--locus", "chr3:2000", "--output", tmp_path / "locus.svg"]
    toy.run("draw-locus", ENTRY.parent, "--challenge", public, *options)
    assert "toyFly chr3:2000" in (tmp_path / "locus.svg").read_text()
