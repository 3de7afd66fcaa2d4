"""`compare`: scores with intervals, paired differences and a plain verdict."""

import json
import re

import numpy as np
import pytest

import oracle
from api import toy
from api.toy import COUNTS, ENTRY, ENTRY_SCORES, FIRST_HALF, TOY
from challenge import naive
from consolidation import made_up
from epic_bench import api
from epic_bench.api.comparison_tables import Comparisons
from epic_bench.cli.comparison_text import describe, describe_all
from oracle import close_to


def compare(challenge, *arguments, status=0):
    return toy.run("compare", "--challenge", challenge, *arguments, status=status).output


def test_the_real_entries_rank_replicate_hexamer_dinucleotide(shared):
    expected = json.loads((shared / "submissions/expected.json").read_bytes())
    name_of_file = {
        str(shared / "submissions" / name / "sacCer3.txt.gz"): name
        for name in ("replicate", "hexamer", "dinucleotide")
    }
    output = json.loads(compare(shared / "epic-layout/sacCer3", "--json", *name_of_file))
    for file, entry in output["entries"].items():
        assert entry["metrics"] == close_to(expected[name_of_file[file]]["sacCer3"]["mask"])
        for metric, (low, high) in entry["intervals"].items():
            assert low < entry["metrics"][metric] < high
    gaps = output["differences"]
    assert len({(gap["first"], gap["second"], gap["metric"]) for gap in gaps}) == 6
    assert all(gap["value"] > 0 for gap in gaps)
    assert all(gap["is_real"] for gap in gaps)


def test_verdicts_and_diagnosis_in_words(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("same.npy", ENTRY_SCORES)
    np.save("swapped.npy", np.roll(ENTRY_SCORES, len(ENTRY_SCORES) // 2))
    text = compare(TOY, "swapped.npy", "same.npy", ENTRY)
    assert text.index("same.npy") < text.index("swapped.npy")
    prauc = oracle.metrics(COUNTS[FIRST_HALF], ENTRY_SCORES[FIRST_HALF])["prauc"]
    assert re.search(rf"same.npy +{prauc:.4f} \(0\.\d+ to 0\.\d+\)", text)
    assert f"Chance has a prauc of {np.mean(COUNTS[FIRST_HALF] > 0):.2g}." in text
    assert "prauc: same.npy is better than swapped.npy" in text
    assert f"spearman: {ENTRY} cannot be told from same.npy: +0.0000 (+0.0000 to +0.0000)" in text
    assert text.count("The strands look swapped.") == 1
    assert "swapped.npy: The strands look swapped." in text
    assert len(text.splitlines()) <= 24


def test_advice_for_several_entries_is_given_once_and_five_species_fit_a_screen():
    entries = {"a": ENTRY_SCORES, "b": np.roll(ENTRY_SCORES, 5000), "c": np.roll(ENTRY_SCORES, 9000)}
    comparison = api.compare(entries, TOY)
    text = "\n".join(describe(comparison))
    assert text.count("no better than chance") == 1
    assert "b, c: The scores do no better than chance" in text

    species = Comparisons("entry")
    species.update(dict.fromkeys("VWXYZ", comparison))
    lines = "\n".join(describe_all(species)).splitlines()
    assert any(re.fullmatch(r"  prauc: a is better than [bc] on V, W, X, Y, Z", line) for line in lines)
    assert len(lines) < 12


def test_small_scores_keep_their_digits():
    def result(prauc):
        replicates = {"prauc": prauc * np.linspace(0.99, 1.01, 1001), "spearman": np.zeros(1001)}
        return api.Result({"prauc": prauc, "spearman": 0}, replicates=replicates)

    text = "\n".join(describe(api.ComparisonTables({"a": result(0.00124), "b": result(0.00122)}, {})))
    assert "0.001240 (0.001228 to 0.001252)" in text
    assert "prauc: a is better than b: +0.00002000 (+0.00001981 to +0.00002019)" in text


def test_baselines_do_not_reorder_the_entries():
    """By rank products, X has 2 and Y has 3. With the baselines as rivals, X would have 4."""
    entries = {"X": made_up.result(0.5, 0.2), "Y": made_up.result(0.3, 0.5), "Z": made_up.result(0.4, 0.1)}
    baselines = {"hexamer": made_up.result(0.02, 0.4), "dinucleotide": made_up.result(0.01, 0.3)}
    _heading, _columns, *lines = describe(api.ComparisonTables(entries, {}, baselines))
    rows = lines[: len(entries) + len(baselines)]
    assert [row.split()[0] for row in rows if "baseline" not in row] == ["X", "Y", "Z"]


def test_a_folder_of_submissions_is_an_entry_and_is_not_mapped_again(caplog):
    comparison = api.compare({"folder": ENTRY.parent}, TOY, rank_power=0.1)
    assert comparison.results["folder"].metrics == toy.metrics(ENTRY_SCORES)
    assert "folder is a submission, so it is scored as it is" in caplog.text


@pytest.mark.parametrize(
    ("chosen_alpha", "alpha"),
    [pytest.param(None, 0.3, id="the default map"), pytest.param(0.5, 0.5, id="a chosen map")],
)
def test_arrays_are_scored_as_they_would_be_submitted(chosen_alpha, alpha):
    raw = ENTRY_SCORES * 50 - 3
    comparison = api.compare({"raw": raw}, TOY, phase="whole", noise_threshold=1, rank_power=chosen_alpha)
    levels = naive.default_map(raw, TOY, alpha)
    assert comparison.results["raw"].metrics == close_to(oracle.metrics(COUNTS, levels, 1))
    assert comparison.maps["raw"]["alpha"] == alpha


def test_a_bad_entry_is_named_and_nothing_is_scored(tmp_path):
    (tmp_path / "short.txt").write_bytes(b"0\n" * (len(ENTRY_SCORES) // 2))
    output = compare(TOY, ENTRY, tmp_path / "short.txt", status=1)
    assert "short.txt: it has 56697 values" in output
    assert "prauc" not in output
    with pytest.raises(api.InputError, match=r"my model.*it has 3 values"):
        api.compare({"my model": np.zeros(3)}, TOY)


def test_a_folder_of_challenges_is_left_to_compare_all():
    with pytest.raises(api.InputError, match="use `compare_all`"):
        api.compare(ENTRY.parent, TOY.parent)
