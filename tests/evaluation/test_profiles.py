"""The papers' figures, against SciPy."""

from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest

import oracle
import papers
from api import toy
from api.toy import TOY
from challenge import naive
from epic_bench import api
from epic_bench.evaluation.scorer import Scorer
from evaluation import tangle
from places import TEST_DATA

SUBMISSION = TEST_DATA / "entries/promoter-net/toyFly.txt.gz"
RATES = naive.read_vector(SUBMISSION) + 1e-4
REPLICATES = ("r1", "r2", "r10")


@pytest.fixture(scope="module")
def table(tangled):
    """With an `entry` whose rates vary within every window."""
    return tangled.table.assign(entry=tangled.table.level / 7 + np.arange(len(tangled.table)) % 3)


def profiles(challenge, scores, scale, phase="whole", threshold=0):
    pieces = np.array_split(np.array(scores), 31)
    found = Scorer(challenge, challenge, phase, threshold).profiles(pieces, scale)
    return {name: asdict(figures) for name, figures in found.items()}


def expected_on_whole_test(folder, rates):
    rows = naive.template_rows(folder)
    contigs = np.repeat([contig for contig, *_ in rows], [end - start for _, start, end, _ in rows])
    bases = np.concatenate([np.arange(start, end) for _, start, end, _ in rows])
    reads = naive.read_vector(folder / "ground_truth/csRNA-test.txt.gz")
    return papers.profiles(contigs, bases, reads, rates)


@pytest.mark.parametrize(("phase", "threshold"), [("whole", 0), ("leaderboard", 0), ("final", 1)])
def test_an_entry_and_each_replicate(tangled, table, phase, threshold):
    def figures(rates, truth):
        kept = tangle.kept(tangle.ranked(table, phase), threshold, truth)
        return papers.profiles(kept.contig, kept.base, kept[truth], kept[rates])

    expected = {"entry": figures("entry", "reads")}
    for truth in REPLICATES:
        for rates in {"entry", *REPLICATES} - {truth}:
            expected[f"{rates} against {truth}"] = figures(rates, truth)
    assert profiles(tangled.challenge, table.entry, "linear", phase, threshold) == oracle.close_to(expected)


@pytest.mark.parametrize("shift", [0, 2000, -2000])
def test_logarithms_give_the_same_however_large(tangled, table, shift):
    with np.errstate(divide="ignore"):
        logs = np.log(table.entry.to_numpy()) + shift
    expected = profiles(tangled.challenge, table.entry, "linear")
    assert profiles(tangled.challenge, logs, "log") == oracle.close_to(expected)


def test_log1p_values_at_or_below_zero_stand_for_next_to_no_reads(tangled, table):
    values = np.where(table.entry > 0, np.log1p(table.entry), -0.2)
    expected = papers.profiles(table.contig, table.base, table.reads, table.entry)
    assert profiles(tangled.challenge, values, "log1p")["entry"] == pytest.approx(expected, abs=1e-7)


def test_the_best_and_the_worst_rates(tangled, table):
    perfect = profiles(tangled.challenge, table.reads * 3, "linear")["entry"]
    assert perfect == pytest.approx(perfect | {"jsd": 0, "profile_r": 1, "log_count_r": 1}, abs=1e-7)
    none = profiles(tangled.challenge, np.zeros(len(table)), "linear")["entry"]
    assert none == oracle.close_to(none | {"jsd": 1, "profile_r": 0, "log_count_r": 0})
    flat = profiles(tangled.challenge, np.full(len(table), 0.1), "linear")["entry"]
    assert flat["profile_r"] == 0


def test_only_raw_scores_with_a_scale_get_figures(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr("epic_bench.report.figures._MOST_OF_A_KIND", 1)
    monkeypatch.chdir(tmp_path)
    np.save("raw.npy", np.log1p(RATES))
    arguments = ["compare", "raw.npy", SUBMISSION, "--challenge", TOY, "--phase", "whole"]
    printed = toy.run(*arguments, "--scale", "log1p", "--report", "report").stdout
    expected = expected_on_whole_test(TOY, RATES)
    assert f"jsd {expected['jsd']:.3f}" in printed
    assert "jsd is the Jensen-Shannon distance in base 2" in printed
    assert "is a submission, which has no rates" in caplog.text

    rows = pd.read_table("report/profiles.tsv").set_index(["participant_id", "truth"])
    assert rows.loc["raw.npy", "all"][list(expected)].to_dict() == oracle.close_to(expected)
    entry_rows = [("raw.npy", truth) for truth in ("all", "r1", "r2")]
    assert set(rows.index) == {*entry_rows, ("r1", "r2"), ("r2", "r1")}
    page = (tmp_path / "report/report.html").read_text()
    shown = page.partition('href="profiles.tsv"')[2].partition("</table>")[0]
    assert shown.count('<th scope="row">') == len(rows)
    for jsd in rows.jsd:
        assert f"{jsd:.3f}" in shown


def test_without_a_scale_there_are_no_figures():
    assert api.compare(np.log(RATES), TOY).profiles.empty


def test_negative_scores_are_no_linear_rates():
    with pytest.raises(api.InputError, match="Are the scores logarithms"):
        api.compare(np.log(RATES), TOY, scale="linear")


@pytest.mark.parametrize("entry", ["toyFly.npy", "."], ids=["the raw file", "its folder"])
def test_the_scale_that_predict_recorded_goes_before_the_one_stated_for_all(tmp_path, caplog, entry):
    def log_rates(batch):
        return np.log([0.62, 0.11, 0.48, 0.07] @ batch + 0.01)

    model = api.Model(log_rates, 100, 100, scale="log")
    api.predict(model, TOY, tmp_path / "toyFly.txt.gz", raw_output=tmp_path / "toyFly.npy")
    found = api.compare({"net": tmp_path / entry}, TOY, phase="whole", scale="log1p").results["net"]
    rates = np.exp(np.load(tmp_path / "toyFly.npy").astype(float))
    assert asdict(found.profiles["entry"]) == oracle.close_to(expected_on_whole_test(TOY, rates))
    assert "net is read on the scale log, as `predict` recorded" in caplog.text


def test_real_reads(shared):
    folder = shared / "epic-layout/sacCer3"
    rates = naive.read_vector(shared / "submissions/hexamer/sacCer3.txt.gz") + 1e-6
    result = api.compare({"net": rates}, folder, phase="whole", scale="linear").results["net"]
    assert asdict(result.profiles["entry"]) == oracle.close_to(expected_on_whole_test(folder, rates))
