"""The commands that take a folder of challenges."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import oracle
from api.toy import run
from challenge import naive
from epic_bench import api
from places import TEST_DATA

IDS = ["toyBug_2.0", "toyFly"]
ENTRY = TEST_DATA / "entries/motif-scan"


def rows(printed):
    return [line.split() for line in str(printed).splitlines()]


def first_half_metrics(name, scores):
    counts = naive.read_vector(TEST_DATA / name / "ground_truth/csRNA-test.txt.gz")
    half = naive.read_vector(TEST_DATA / name / "scoring/mask1-test.txt.gz") == 1
    return oracle.metrics(counts[half], scores[half])


@pytest.fixture(scope="module")
def scores():
    return {name: naive.read_vector(ENTRY / f"{name}.txt.gz") for name in IDS}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, scores):
    monkeypatch.chdir(tmp_path)
    Path("scores").mkdir()
    for name, values in scores.items():
        np.save(f"scores/{name}.npy", values)


def test_holdout():
    _, *table = rows(run("holdout", "--challenge", TEST_DATA, "--output", "held").stdout)
    assert [row[:3] for row in table] == [
        [name, f"held/{name}", str(len(naive.sites(Path("held", name))))] for name in IDS
    ]


def test_compare(scores):
    shutil.copytree(ENTRY, "partial", ignore=shutil.ignore_patterns("toyBug*"))
    expected = {name: first_half_metrics(name, scores[name]) for name in IDS}
    printed = json.loads(run("compare", "scores", "partial", "--challenge", TEST_DATA, "--json").stdout)
    assert {name: printed[name]["entries"]["scores"]["metrics"] for name in IDS} == oracle.close_to(expected)
    _, *table = rows(api.compare_all({"all": scores, "some": "partial"}, TEST_DATA))
    bug, fly = (f"{expected[name]['prauc']:.4f}" for name in IDS)
    assert [row[:3] for row in table] == [
        ["toyBug_2.0", "all", bug],
        ["toyBug_2.0", "some", "no"],
        ["toyFly", "all", fly],
        ["toyFly", "some", fly],
    ]


def test_convert_and_the_last_check(scores):
    Path("scores/toyFly.npy").rename("scores/TOYFLY.NPY")
    done = run("convert", "scores", "--challenge", TEST_DATA, "--output", "uploads", "--rank-power", 0.3)
    assert rows(done.stdout)[-1] == ["toyFly", "scores/TOYFLY.NPY", "uploads/toyFly.txt.gz", "rank-power"]
    for name in IDS:
        levels = np.rint(naive.read_vector(f"uploads/{name}.txt.gz") * 1e5)
        assert np.array_equal(levels, naive.rank_power(scores[name], 0.3))
    _, *table, verdict = rows(run("validate", TEST_DATA, "uploads").stdout)
    assert (table, verdict) == ([[name, "ready", f"uploads/{name}.txt.gz"] for name in IDS], ["ok"])


def test_the_last_check_says_what_is_missing_or_unfit():
    Path("uploads").mkdir()
    shutil.copy(ENTRY / "toyFly.txt.gz", "uploads/toyBug_2.0.txt.gz")
    done = run("validate", TEST_DATA, "uploads", status=1)
    _, *table, verdict = rows(done.stdout)
    assert ([row[:2] for row in table], verdict) == (
        [["toyBug_2.0", "unfit"], ["toyFly", "missing"]],
        ["bad"],
    )
    assert "ERROR: toyFly: uploads has no toyFly.txt.gz" in done.stderr
    assert not api.validate_all("uploads", TEST_DATA)


def test_the_last_check_names_swapped_arguments():
    assert "One of those comes first" in run("validate", "scores", TEST_DATA, status=1).stderr


def test_a_dict_by_challenge_is_one_entry(scores):
    (result,) = api.compare_all(scores, TEST_DATA, only="toyFly")["toyFly"].results.values()
    assert result.metrics == oracle.close_to(first_half_metrics("toyFly", scores["toyFly"]))


def test_a_holdout_inside_its_challenge_is_not_taken_for_it(scores):
    api.holdout(shutil.copytree(TEST_DATA / "toyFly", "toyFly"), "toyFly")
    run("convert", "scores", "--challenge", "toyFly", "--output", "x.txt.gz")
    assert np.array_equal(naive.read_vector("x.txt.gz"), scores["toyFly"])


def test_the_last_check_knows_epics_five_species():
    for name in ("Ofas_2.0", "jaNemVect1.1"):
        shutil.copytree(TEST_DATA / "toyFly", Path("epic", name))
    shutil.copy(ENTRY / "toyFly.txt.gz", "Ofas_2.0.txt.gz")
    found = api.validate_all(".", "epic")
    assert {name for name, each in found.items() if not each} == {
        "ASM119413v2",
        "sSquSuc5.hap2",
        "cgigas_uk_roslin_v1",
        "ilPloInte3.2",
    }
    assert api.validate_all(".", "epic", only=["Ofas_2.0"])


def test_one_failure_stops_no_other_challenge(scores):
    np.save("scores/toyBug_2.0.npy", np.zeros(5))
    with pytest.raises(api.InputError, match=r"(?s)1 of 2 challenges failed.*\ntoyBug_2.0: "):
        api.convert_all("scores", TEST_DATA, "uploads")
    assert [file.name for file in Path("uploads").iterdir()] == ["toyFly.txt.gz"]
    assert np.array_equal(naive.read_vector("uploads/toyFly.txt.gz"), scores["toyFly"])


def test_missing_scores_are_an_error_unless_left_out():
    Path("scores/toyFly.npy").unlink()
    with pytest.raises(api.InputError, match="toyFly: There are no scores for it"):
        api.convert_all("scores", TEST_DATA, "uploads")
    assert list(api.convert_all("scores", TEST_DATA, "uploads", only=["toyBug_2.0"])) == ["toyBug_2.0"]
    with pytest.raises(api.InputError, match="no challenge 'toyfly'"):
        api.convert_all("scores", TEST_DATA, "uploads", only=["toyfly"])


def test_a_warning_names_its_challenge(caplog):
    api.convert_all(
        {name: np.zeros(len(naive.sites(TEST_DATA / name))) for name in IDS}, TEST_DATA, "uploads"
    )
    assert [message.split(":")[0] for message in caplog.messages] == IDS


def test_a_model_is_no_folder_of_scores():
    with pytest.raises(api.InputError, match="Model is no folder"):
        api.compare_all(api.Model(lambda batch: batch[:, 0], 100), TEST_DATA)


def test_the_raw_scores_that_predict_left_in_a_folder_give_the_papers_figures(tmp_path):
    model = api.Model(lambda batch: np.log([0.62, 0.11, 0.48, 0.07] @ batch + 0.01), 100, 100)
    api.predict(model, TEST_DATA / "toyFly", tmp_path / "toyFly.txt.gz", raw_output=tmp_path / "toyFly.npy")
    named = api.compare({"a": tmp_path / "toyFly.npy"}, TEST_DATA / "toyFly", scale="log").results["a"]
    found = api.compare_all({"a": tmp_path}, TEST_DATA, only="toyFly", scale="log")["toyFly"].results["a"]
    assert found.profiles["entry"] == named.profiles["entry"]


def test_a_blend_of_one_model_claims_no_gain():
    scores = np.random.default_rng(0).normal(size=api.load_template(TEST_DATA / "toyFly").length)
    printed = repr(api.blend({"a": scores, "copy": scores}, TEST_DATA / "toyFly"))
    assert printed.endswith("The blend is a alone. Any difference comes from the map to five decimals.")
