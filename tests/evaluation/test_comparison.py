"""`compare`: scores with intervals, paired differences and a plain verdict."""

import json
import re

import numpy as np
import pytest
from click.testing import CliRunner

import oracle
from challenge import naive
from epic_bench import api
from epic_bench.cli import main
from epic_bench.cli.comparison_text import describe, describe_all
from oracle import close_to
from places import TEST_DATA

TOY = TEST_DATA / "toyFly"
ENTRY = TEST_DATA / "entries/motif-scan/toyFly.txt.gz"
SCORES = oracle.read_vector(ENTRY)
COUNTS = oracle.read_vector(TOY / "ground_truth/csRNA-test.txt.gz")
FIRST_HALF = oracle.read_vector(TOY / "scoring/mask1-test.txt.gz") == 1


def compare(challenge, *arguments, status=0):
    arguments = ["compare", "--challenge", challenge, *arguments]
    done = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == status, done.stderr
    return done.output


def test_the_real_entries_rank_replicate_hexamer_dinucleotide(shared):
    expected = json.loads((shared / "submissions/expected.json").read_bytes())
    names = {
        str(shared / "submissions" / name / "sacCer3.txt.gz"): name
        for name in ("replicate", "hexamer", "dinucleotide")
    }
    output = json.loads(compare(shared / "epic-layout/sacCer3", "--json", *names))
    for file, entry in output["entries"].items():
        assert entry["metrics"] == close_to(expected[names[file]]["sacCer3"]["mask"])
        assert all(low < entry["metrics"][m] < high for m, (low, high) in entry["intervals"].items())
    gaps = {(names[gap["first"]], names[gap["second"]], gap["metric"]): gap for gap in output["differences"]}
    assert len(gaps) == 6
    assert all(gap["value"] > 0 for gap in gaps.values())
    assert all(gap["is_real"] for gap in gaps.values())


def test_verdicts_and_diagnosis_in_words(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("same.npy", SCORES)
    np.save("swapped.npy", np.roll(SCORES, len(SCORES) // 2))
    text = compare(TOY, "swapped.npy", "same.npy", ENTRY)
    assert text.index("same.npy") < text.index("swapped.npy")
    prauc = oracle.metrics(COUNTS[FIRST_HALF], SCORES[FIRST_HALF])["prauc"]
    assert re.search(rf"same.npy +{prauc:.4f} \(0\.\d+ to 0\.\d+\)", text)
    assert f"Chance has a prauc of {np.mean(COUNTS[FIRST_HALF] > 0):.2g}." in text
    assert "prauc: same.npy is better than swapped.npy" in text
    assert f"spearman: {ENTRY} cannot be told from same.npy: +0.0000 (+0.0000 to +0.0000)" in text
    assert (
        text.count("The strands look swapped.") == text.count("swapped.npy: The strands look swapped.") == 1
    )
    assert len(text.splitlines()) <= 24


def test_advice_for_several_entries_is_given_once_and_five_species_fit_a_screen():
    def entry(scores):
        return api.compare(scores, TOY).results["entry 1"]

    results = {"a": entry(SCORES), "b": entry(np.roll(SCORES, 5000)), "c": entry(np.roll(SCORES, 9000))}
    text = "\n".join(describe(api.Comparison(results, {})))
    assert text.count("no better than chance") == text.count("b, c: The scores do no better than chance") == 1
    species = api.ByChallenge("entry")
    species.update({name: api.Comparison(results, {}) for name in "VWXYZ"})
    lines = "\n".join(describe_all(species)).splitlines()
    assert any(re.fullmatch(r"  prauc: a is better than [bc] on V, W, X, Y, Z", line) for line in lines)
    assert len(lines) < 12


def test_small_scores_keep_their_digits():
    def result(prauc):
        replicates = {"prauc": prauc * np.linspace(0.99, 1.01, 1001), "spearman": np.zeros(1001)}
        return api.Result({"prauc": prauc, "spearman": 0}, replicates=replicates)

    text = "\n".join(describe(api.Comparison({"a": result(0.00124), "b": result(0.00122)}, {})))
    assert "0.001240 (0.001228 to 0.001252)" in text
    assert "prauc: a is better than b: +0.00002000 (+0.00001981 to +0.00002019)" in text


def test_a_folder_of_submissions_is_an_entry_and_is_not_mapped_again(caplog):
    comparison = api.compare({"folder": ENTRY.parent}, TOY, rank_power=0.1)
    assert comparison.results["folder"].metrics == close_to(
        oracle.metrics(COUNTS[FIRST_HALF], SCORES[FIRST_HALF])
    )
    assert "folder is a submission, so it is scored as it is" in caplog.text


def test_arrays_are_scored_as_they_would_be_submitted():
    raw = SCORES * 50 - 3
    for alpha in (None, 0.5):
        comparison = api.compare({"raw": raw}, TOY, phase="whole", noise_threshold=1, rank_power=alpha)
        levels = naive.default_map(raw, TOY, alpha or 0.3)
        assert comparison.results["raw"].metrics == close_to(oracle.metrics(COUNTS, levels, 1))
        assert comparison.maps["raw"]["alpha"] == (alpha or 0.3)


def test_a_bad_entry_is_named_and_nothing_is_scored(tmp_path):
    (tmp_path / "short.txt").write_bytes(b"0\n" * (len(SCORES) // 2))
    output = compare(TOY, ENTRY, tmp_path / "short.txt", status=1)
    assert "short.txt: it has 56697 values" in output
    assert "prauc" not in output
    with pytest.raises(api.InputError, match=r"my model.*it has 3 values"):
        api.compare({"my model": np.zeros(3)}, TOY)
