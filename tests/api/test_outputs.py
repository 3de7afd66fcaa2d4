"""An output's name never costs a file."""

import shutil

import numpy as np
import pytest

from api.toy import COUNTS, ENTRY, SCORES, TOY, run
from challenge import naive
from epic_bench import api
from places import TEST_DATA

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
    other_challenge = shutil.copytree(TOY, tmp_path / "held")
    before = naive.snapshot(other_challenge)
    with pytest.raises(api.InputError, match="would be lost"):
        api.convert(SCORES, TOY, other_challenge / name)
    with pytest.raises(api.InputError, match="would be lost"):
        api.predict(MODEL, TOY, other_challenge / name)
    assert naive.snapshot(other_challenge) == before


def test_a_raw_vector_may_become_a_challenges_counts(tmp_path):
    challenge = shutil.copytree(TOY, tmp_path / "toyFly")
    truth = challenge / "ground_truth/csRNA-test.txt.gz"
    api.convert(2 * COUNTS, challenge, truth, raw=True)
    assert np.array_equal(naive.read_vector(truth), 2 * COUNTS)


def test_a_submission_replaces_no_array(tmp_path):
    array = tmp_path / "raw.npy"
    np.save(array, SCORES)
    with pytest.raises(api.InputError, match="is no submission, and would be lost"):
        api.predict(MODEL, TOY, array)
    assert np.array_equal(np.load(array), SCORES)


def test_a_blend_of_several_species_replaces_no_input(tmp_path):
    first = shutil.copytree(ENTRY.parent, tmp_path / "a")
    second = shutil.copytree(ENTRY.parent, tmp_path / "b")
    tests = ["--test", TEST_DATA / "entries/noisy-net", "--test", TEST_DATA / "entries/promoter-net"]
    challenges = ["--challenge", TEST_DATA, "--test-challenge", TEST_DATA]
    before = naive.snapshot(tmp_path)
    done = run("blend", first, second, *tests, *challenges, "--output", second, status=1)
    assert "is an input too" in done.output
    assert naive.snapshot(tmp_path) == before


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    api.holdout(TOY, "~/held")
    api.predict(MODEL, "~/held/toyFly", "~/x.txt.gz", raw_output="~/x.npy")
    api.convert("~/x.npy", "~/held/toyFly", "~/y.txt.gz")
    assert [each.name for each in tmp_path.iterdir()] == ["home"]
    assert naive.read_text(tmp_path / "home/y.txt.gz") == naive.read_text(tmp_path / "home/x.txt.gz")
