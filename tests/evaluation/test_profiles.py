"""The papers' figures, against SciPy."""

from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest

import oracle
import papers
from challenge import naive
from epic_bench import api
from epic_bench.challenge.folder import Challenge
from epic_bench.evaluation.scorer import Scorer
from evaluation import tangle
from places import TEST_DATA

TOY, ENTRY = TEST_DATA / "toyFly", TEST_DATA / "entries/promoter-net/toyFly.txt.gz"


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("profiles") / "tangle"
    table = tangle.make(folder)
    return Challenge("tangle", folder), table.assign(entry=table.level / 7 + np.arange(len(table)) % 3)


def profiles(made, scores, scale, phase="whole", threshold=0):
    found = Scorer(made[0], made[0], phase, threshold).profiles(np.array_split(np.array(scores), 31), scale)
    return {name: asdict(each) for name, each in found.items()}


@pytest.mark.parametrize(("phase", "threshold"), [("whole", 0), ("leaderboard", 0), ("final", 1)])
def test_an_entry_and_each_replicate(made, phase, threshold):
    expected, replicates = {}, ("r1", "r2", "r10")
    for truth in ("reads", *replicates):
        table = tangle.kept(tangle.ranked(made[1], phase), threshold, truth)
        for name in ["entry"] if truth == "reads" else {"entry", *replicates} - {truth}:
            figures = papers.profiles(table.contig, table.base, table[truth], table[name])
            expected[name if truth == "reads" else f"{name} against {truth}"] = figures
    assert profiles(made, made[1].entry, "linear", phase, threshold) == oracle.close_to(expected)


@pytest.mark.parametrize("shift", [0, 2000, -2000])
def test_logarithms_give_the_same_however_large(made, shift):
    with np.errstate(divide="ignore"):
        logs = np.log(made[1].entry.to_numpy()) + shift
    assert profiles(made, logs, "log") == oracle.close_to(profiles(made, made[1].entry, "linear"))


def test_the_best_and_the_worst_rates(made):
    perfect, none, flat = (
        profiles(made, made[1].reads * a + b, "linear")["entry"] for a, b in [(3, 0), (0, 0), (0, 0.1)]
    )
    assert perfect == pytest.approx(perfect | {"jsd": 0, "profile_r": 1, "log_count_r": 1}, abs=1e-7)
    assert none == oracle.close_to(none | {"jsd": 1, "profile_r": 0, "log_count_r": 0})
    assert flat["profile_r"] == 0


def test_only_raw_scores_with_a_scale_get_figures(cli, tmp_path):
    np.save(raw := tmp_path / "raw.npy", logs := np.log(naive.read_vector(ENTRY) + 1e-4))
    arguments = ("compare", raw, ENTRY, "--challenge", TOY, "--phase", "whole", "--scale")
    done = cli(*arguments, "log", "--report", tmp_path)
    contigs, bases, _ = map(np.array, zip(*naive.sites(TOY), strict=True))
    reads = naive.read_vector(TOY / "ground_truth/csRNA-test.txt.gz")
    expected = papers.profiles(contigs, bases, reads, np.exp(logs))
    table = pd.read_csv(tmp_path / "profiles.tsv", sep="\t", index_col=["challenge", "participant_id"])
    assert table.loc["toyFly", str(raw)].to_dict() == oracle.close_to(expected)
    assert table.loc["toyFly", str(ENTRY)].isna().all()
    assert f"jsd {expected['jsd']:.3f}" in done.stdout
    assert "is a submission, which has no rates" in done.stderr
    page = (tmp_path / "report.html").read_text().partition("Profiles and totals")[2].partition("</table>")[0]
    assert f"{expected['jsd']:.3f}" in page
    assert page.count('"tag">replicate') == 2
    assert "Are the scores logarithms?" in cli(*arguments, "linear", status=1).stderr
    assert api.compare(logs, TOY).profiles.jsd.isna().all()


def test_real_reads(shared):
    folder = shared / "epic-layout/sacCer3"
    rates = naive.read_vector(shared / "submissions/hexamer/sacCer3.txt.gz") + 1e-6
    rows = naive.template_rows(folder)
    contigs = np.repeat([row[0] for row in rows], [end - start for _, start, end, _ in rows])
    bases = np.concatenate([np.arange(start, end) for _, start, end, _ in rows])
    reads = naive.read_vector(folder / "ground_truth/csRNA-test.txt.gz")
    expected = papers.profiles(contigs, bases, reads, rates)
    result = api.compare({"net": rates}, folder, phase="whole", scale="linear").results["net"]
    assert asdict(result.profiles["entry"]) == oracle.close_to(expected)
