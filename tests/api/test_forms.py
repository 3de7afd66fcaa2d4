"""Every function takes every form of scores."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest

from api import toy
from api.toy import ENTRY, FIRST_HALF, SCORES, TOY
from challenge import naive
from epic_bench import api

EXPECTED = toy.metrics(SCORES)


@pytest.fixture(scope="module")
def forms(tmp_path_factory):
    return toy.forms(tmp_path_factory.mktemp("forms"))


def test_score(forms):
    truth = api.load_counts(TOY)
    found = {name: api.score(truth, scores, FIRST_HALF) for name, scores in forms.items()}
    assert found == dict.fromkeys(forms, EXPECTED)


def test_a_scorer(forms):
    scorer = api.Scorer(TOY)
    assert {name: scorer.score(scores) for name, scores in forms.items()} == dict.fromkeys(forms, EXPECTED)


def test_convert(forms, tmp_path):
    for name, scores in forms.items():
        api.convert(scores, TOY, tmp_path / "x.txt.gz")
        assert np.array_equal(naive.read_vector(tmp_path / "x.txt.gz"), SCORES), name


def test_sweep(forms):
    for name in ("x.bw", "dict of contigs", "counts", "submission"):
        assert api.sweep(forms[name], TOY, [], breakdown=False).default.metrics == EXPECTED, name


@pytest.mark.parametrize("name", ["list", "two arrays", "dict of contigs", "opened npz", "track files"])
def test_compare_tells_one_entry_from_several(forms, name):
    (result,) = api.compare(forms[name], TOY).results.values()
    assert result.metrics == EXPECTED


def test_compare_names_a_lists_entries(forms):
    results = api.compare([forms["x.npy"], SCORES, forms["x.npy"], forms["dict of pairs"]], TOY).results
    assert list(results) == [str(forms["x.npy"]), "entry 2", f"{forms['x.npy']} (3)", "entry 4"]
    assert [result.metrics for result in results.values()] == [EXPECTED] * 4


def test_entries_may_be_named_as_contigs_are():
    assert list(api.compare({"chr3": SCORES, "chr4": SCORES}, TOY).results) == ["chr3", "chr4"]


def test_the_command_takes_a_pair_of_bigwigs_as_one_entry(forms):
    plus, minus = forms["track files"]
    for given in ([minus, plus], ["--plus", plus, "--minus", minus]):
        printed = json.loads(toy.run("compare", *given, "--challenge", TOY, "--json").stdout)
        assert {name: each["metrics"] for name, each in printed["entries"].items()} == {str(plus): EXPECTED}


def test_a_strand_alone_is_refused(forms, tmp_path):
    with pytest.raises(api.InputError, match="its name does not say which"):
        api.compare(shutil.copy(forms["x.minus.bw"], tmp_path / "y.bw"), TOY)
    with pytest.raises(api.InputError, match=r"y\.plus\.bw is missing"):
        api.compare(shutil.copy(forms["x.minus.bw"], tmp_path / "y.minus.bw"), TOY)


def test_two_candidates_in_a_folder_are_refused(forms, tmp_path):
    shutil.copy(forms["x.npy"], tmp_path / "toyFly.npy")
    shutil.copy(forms["x.npz"], tmp_path / "toyFly.npz")
    with pytest.raises(api.InputError, match=r"Both .*toyFly\.npy and .*toyFly\.npz"):
        api.compare(tmp_path, TOY)


def test_minus_infinity_is_the_lowest_score():
    with np.errstate(divide="ignore"):
        found = api.score(api.load_counts(TOY), np.log(SCORES - SCORES.min()), FIRST_HALF)
    assert found | {"pearson": 0} == EXPECTED | {"pearson": 0}


def test_contigs_need_a_template():
    with pytest.raises(api.InputError, match=r"`load_counts\(challenge\)`"):
        api.score(toy.COUNTS, toy.by_contig())


def test_counts_of_the_other_part_are_named(tmp_path):
    with pytest.raises(api.InputError, match="give `convert` part='train'"):
        api.convert(api.load_counts(TOY, "train"), TOY, tmp_path / "x.bw")


def test_a_fault_names_its_entry():
    with pytest.raises(api.InputError, match=r"^short: "):
        api.compare({"whole": SCORES, "short": SCORES[1:]}, TOY)


def test_a_message_spells_an_option_as_its_reader_does(caplog):
    api.compare(ENTRY, TOY, rank_power=0.5)
    assert "without `rank_power`" in caplog.text
    caplog.clear()
    toy.run("compare", ENTRY, "--challenge", TOY, "--rank-power", 0.5)
    assert "without `--rank-power`" in caplog.text


def test_a_table_of_positions_and_scores_is_refused():
    frame = pd.DataFrame({"position": range(len(SCORES) // 2), "score": SCORES[: len(SCORES) // 2]})
    with pytest.raises(api.InputError, match="Found: position"):
        api.Scorer(TOY).score(frame)


def test_a_track_of_other_contigs_is_refused(tmp_path):
    track = naive.write_table(tmp_path / "held.bed", [("chr2", 5, 6, ".", 0.5, "+")])
    with pytest.raises(api.InputError, match="rows on chr2, but none in the test part"):
        api.convert(track, TOY, tmp_path / "x.txt.gz")


def test_arguments_in_another_order_are_refused(tmp_path):
    with pytest.raises(api.InputError, match="Check the order"):
        api.convert(TOY, SCORES, tmp_path / "x.txt.gz")


def test_every_function_takes_a_track_with_gaps_only_if_it_is_said_to_be_sparse(tmp_path):
    """The track lists every base of one contig, and nothing of the other."""
    sites = naive.sites(TOY)
    is_listed = np.array([contig == "chr3" for contig, _, _ in sites])
    rows = [
        (contig, base, base + 1, ".", score, strand)
        for (contig, base, strand), score in zip(sites, SCORES, strict=True)
        if contig == "chr3"
    ]
    track = naive.write_table(tmp_path / "peaks.bed", rows)
    expected = toy.metrics(np.where(is_listed, SCORES, 0))
    with pytest.raises(api.InputError, match="sparse"):
        api.compare(track, TOY)

    printed = json.loads(toy.run("compare", track, "--challenge", TOY, "--sparse", "--json").stdout)
    assert printed["entries"][str(track)]["metrics"] == expected
    assert api.score(api.load_counts(TOY), track, FIRST_HALF, sparse=True) == expected
    assert api.sweep(track, TOY, [], breakdown=False, sparse=True).default.metrics == expected
    toy.run(
        "draw-locus",
        track,
        "--sparse",
        "--challenge",
        TOY,
        "--locus",
        "chr3:2000",
        "--output",
        tmp_path / "x.svg",
    )
    toy.run("blend", track, ENTRY, "--sparse", "--challenge", TOY, "--output", tmp_path / "blend.npy")
    assert (tmp_path / "x.svg").exists()
    assert len(np.load(tmp_path / "blend.npy")) == len(SCORES)
