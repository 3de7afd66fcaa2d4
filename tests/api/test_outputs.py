"""An output's name never costs a file."""

import shutil

import numpy as np
import pytest

from api.toy import COUNTS, ENTRY, SCORES, TOY, run
from challenge import naive
from epic_bench import api

MODEL = api.Model(lambda batch: batch[:, 0], 1000, 1000)


@pytest.mark.parametrize(
    "name",
    [
        "for_participants/template.test.bed.gz",
        "for_participants/csRNA-r1-train.txt.gz",
        "ground_truth/csRNA-test.txt.gz",
        "scoring/mask1-test.txt.gz",
        "genome/genome.fa.gz",
    ],
)
def test_no_file_of_a_challenge_is_replaced(tmp_path, name):
    before = naive.snapshot(other := shutil.copytree(TOY, tmp_path / "held"))
    for write, scores in ((api.convert, SCORES), (api.predict, MODEL)):
        with pytest.raises(api.InputError, match="would be lost"):
            write(scores, TOY, other / name)
    assert naive.snapshot(other) == before


def test_a_raw_vector_may_become_a_challenges_counts(tmp_path):
    truth = shutil.copytree(TOY, tmp_path / "toyFly") / "ground_truth/csRNA-test.txt.gz"
    api.convert(2 * COUNTS, tmp_path / "toyFly", truth, raw=True)
    assert np.array_equal(naive.read_vector(truth), 2 * COUNTS)


def test_a_submission_replaces_no_array(tmp_path):
    np.save(raw := tmp_path / "raw.npy", SCORES)
    with pytest.raises(api.InputError, match="is no submission, and would be lost"):
        api.predict(MODEL, TOY, raw)
    assert np.array_equal(np.load(raw), SCORES)


@pytest.mark.parametrize(
    ("files", "report", "message"),
    [
        (["report.html", "leaderboard.tsv", "provenance.json"], "", "a workflow run's report"),
        (["for_publication/index.html"], "for_publication/mine", "meant for the web"),
        (["entries.tsv"], "", "entries.tsv would be lost"),
        (["report.html"], "", "report.html would be lost"),
        (["consensus.tsv", "other/report.html", "other/leaderboard.tsv"], "", "consensus.tsv would be lost"),
    ],
)
def test_a_report_replaces_no_other_results(tmp_path, files, report, message):
    for name in files:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("kept")
    before = naive.snapshot(tmp_path)
    with pytest.raises(api.InputError, match=message):
        api.compare(ENTRY, TOY, report=tmp_path / report)
    with pytest.raises(api.InputError, match=message):
        api.compare_all(ENTRY.parent, TOY.parent, report=tmp_path / report)
    assert naive.snapshot(tmp_path) == before


def test_a_report_keeps_nothing_of_the_comparison_that_it_replaces(tmp_path, monkeypatch):
    monkeypatch.setattr("epic_bench.report.figures._MOST_OF_A_KIND", 1)
    earlier = {name: {"toyFly": scores} for name, scores in (("old", SCORES), ("older", SCORES[::-1]))}
    for folder in ("used", "fresh"):
        (tmp_path / folder / "toyFly/plots").mkdir(parents=True)
        (tmp_path / folder / "toyFly/plots/mine.svg").write_text("kept")
    api.compare_all(earlier, TOY.parent, only="toyFly", report=tmp_path / "used", phase="final", analyse=True)
    assert (tmp_path / "used/robustness.tsv").exists()
    api.compare(SCORES, TOY, report=tmp_path / "lone")
    api.compare_all({"new": ENTRY.parent}, TOY.parent, only="toyFly", report=tmp_path / "lone")
    assert not [file for file in (tmp_path / "lone").rglob("*.*") if "toyFly" not in file.parent.parts]
    for folder in ("used", "fresh"):
        api.compare_all({"new": ENTRY.parent}, TOY.parent, only="toyFly", report=tmp_path / folder)
    assert naive.snapshot(tmp_path / "used") == naive.snapshot(tmp_path / "fresh")


def test_a_blend_of_several_species_replaces_no_input(tmp_path):
    held = [shutil.copytree(ENTRY.parent, tmp_path / name) for name in ("a", "b")]
    tests = [each for name in ("noisy-net", "promoter-net") for each in ("--test", ENTRY.parents[1] / name)]
    challenges, before = ["--challenge", TOY.parent, "--test-challenge", TOY.parent], naive.snapshot(tmp_path)
    assert "is an input too" in run("blend", *held, *tests, *challenges, "--output", held[1], status=1).output
    assert naive.snapshot(tmp_path) == before


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    api.holdout(TOY, "~/held")
    api.predict(MODEL, "~/held/toyFly", "~/x.txt.gz", raw_output="~/x.npy")
    api.convert("~/x.npy", "~/held/toyFly", "~/y.txt.gz")
    assert [each.name for each in tmp_path.iterdir()] == ["home"]
    assert naive.read_text(tmp_path / "home/y.txt.gz") == naive.read_text(tmp_path / "home/x.txt.gz")
