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
    """The words of each line."""
    return [line.split() for line in str(printed).splitlines()]


def first_half_metrics(name, scores):
    counts = naive.read_vector(TEST_DATA / name / "ground_truth/csRNA-test.txt.gz")
    half = naive.read_vector(TEST_DATA / name / "scoring/mask1-test.txt.gz") == 1
    return oracle.metrics(counts[half], scores[half])


@pytest.fixture(scope="module")
def scores():
    return {name: naive.read_vector(ENTRY / f"{name}.txt.gz") for name in IDS}


@pytest.fixture(autouse=True)
def beside_the_scores(tmp_path, monkeypatch, scores):
    """Works in a new folder, whose subfolder `scores` has an array for each challenge."""
    monkeypatch.chdir(tmp_path)
    Path("scores").mkdir()
    for name, values in scores.items():
        np.save(f"scores/{name}.npy", values)


def test_holdout():
    _header, *table = rows(run("holdout", "--challenge", TEST_DATA, "--output", "held").stdout)
    assert [row[:3] for row in table] == [
        [name, f"held/{name}", str(len(naive.sites(Path("held", name))))] for name in IDS
    ]


def test_compare(scores):
    shutil.copytree(ENTRY, "partial", ignore=shutil.ignore_patterns("toyBug*"))
    expected = {name: first_half_metrics(name, scores[name]) for name in IDS}
    printed = json.loads(run("compare", "scores", "partial", "--challenge", TEST_DATA, "--json").stdout)
    assert {name: printed[name]["entries"]["scores"]["metrics"] for name in IDS} == oracle.close_to(expected)
    _, *table = rows(api.compare_all({"all": scores, "some": "partial"}, TEST_DATA))
    bug = f"{expected['toyBug_2.0']['prauc']:.4f}"
    fly = f"{expected['toyFly']['prauc']:.4f}"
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
    assert table == [[name, "ready", f"uploads/{name}.txt.gz"] for name in IDS]
    assert verdict == ["ok"]


def test_the_last_check_says_what_is_missing_or_unfit():
    Path("uploads").mkdir()
    shutil.copy(ENTRY / "toyFly.txt.gz", "uploads/toyBug_2.0.txt.gz")
    done = run("validate", TEST_DATA, "uploads", status=1)
    _, *table, verdict = rows(done.stdout)
    assert [row[:2] for row in table] == [["toyBug_2.0", "unfit"], ["toyFly", "missing"]]
    assert verdict == ["bad"]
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
    constant_scores = {name: np.zeros(len(naive.sites(TEST_DATA / name))) for name in IDS}
    api.convert_all(constant_scores, TEST_DATA, "uploads")
    assert [message.split(":")[0] for message in caplog.messages] == IDS


def test_a_single_array_is_no_folder_of_scores(scores):
    with pytest.raises(api.InputError, match="ndarray is no folder"):
        api.compare_all({"net": scores["toyFly"]}, TEST_DATA)


def test_a_dict_of_ids_and_other_names_is_refused(scores):
    with pytest.raises(api.InputError, match="may be one entry or several"):
        api.compare_all({"toyFly": "scores", "old": "scores"}, TEST_DATA)
    found = api.compare_all([scores | {"toyAnt": np.zeros(5)}], TEST_DATA, only="toyFly")
    assert list(found["toyFly"].results) == ["entry 1"]


def base_model(rate_of_base):
    """A model whose rate at a base depends on that base alone, in the order ACGT."""
    return api.Model(lambda batch: np.log(rate_of_base @ batch + 0.01), 100, 100, scale="log")


def metrics_of_base_model(name, rate_of_base):
    """The first half's metrics of such a model, from the genome's letters."""
    folder = TEST_DATA / name
    genome = naive.read_genome(folder)
    rates = dict(zip("ACGT", rate_of_base, strict=True))
    raw = np.array([rates.get(naive.word_at(genome, site, 0, 0), 0) for site in naive.sites(folder)])
    return oracle.close_to(first_half_metrics(name, naive.default_map(raw, folder) / 1e5))


def test_models_ensembles_and_dicts_of_them_are_entries():
    likes_a = np.array([0.9, 0.1, 0.5, 0.2])
    likes_g = np.array([0.1, 0.4, 0.8, 0.2])
    by_species = {"toyBug_2.0": base_model(likes_a), "toyFly": base_model(likes_g)}
    folds = api.Ensemble([base_model(likes_a), base_model(likes_g)])
    found = api.compare_all({"one": base_model(likes_a), "folds": folds, "by species": by_species}, TEST_DATA)

    bug = found["toyBug_2.0"].results
    fly = found["toyFly"].results
    assert bug["by species"].metrics == bug["one"].metrics == metrics_of_base_model("toyBug_2.0", likes_a)
    assert fly["by species"].metrics == metrics_of_base_model("toyFly", likes_g)
    assert fly["folds"].metrics == metrics_of_base_model("toyFly", (likes_a + likes_g) / 2)
    assert fly["folds"].profiles["entry"].windows > 0
    alone = api.compare({"by species": by_species}, TEST_DATA / "toyFly")
    assert alone.results["by species"].metrics == fly["by species"].metrics


def test_a_dict_of_models_that_lacks_the_challenge_is_refused():
    with pytest.raises(api.InputError, match="net: It has models for toyAnt, but none for toyFly"):
        api.compare({"net": {"toyAnt": base_model(np.ones(4))}}, TEST_DATA / "toyFly")
