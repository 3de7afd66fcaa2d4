"""What scores become when nobody chooses anything."""

import json
import shutil

import numpy as np
import pytest

import oracle
from challenge import naive
from epic_bench import api
from epic_bench.challenge.folder import Challenge
from epic_bench.opening.predictions import open_predictions
from opening.toy_scores import IS_N, RAW, SITES, SUBMISSION, TOY, as_bed, converted
from places import TEST_DATA
from saved import room_for, save, use_small_chunks


@pytest.mark.parametrize(
    "distinct",
    [pytest.param(3, id="3 ties"), pytest.param(500, id="500 ties"), pytest.param(10**6, id="few ties")],
)
def test_any_strictly_increasing_function_gives_the_same_submission(tmp_path, distinct):
    rng = np.random.default_rng(distinct)
    order = rng.integers(distinct, size=len(SITES))
    uneven = np.cumsum(rng.lognormal(0, 2, order.max() + 1))[order]
    with np.errstate(divide="ignore"):
        images = {
            "whole numbers": order + 2,
            "single precision": np.float32(order) - 7,
            "logarithms": np.log(order),
            "shares": uneven / uneven.sum(),
            "huge and negative": -1e250 / uneven,
            "neighbouring doubles": 1 + order * 2.0**-52,
        }
    expected = naive.default_map(order, TOY)
    for name, scores in images.items():
        assert np.array_equal(converted(scores, tmp_path), expected), name


def test_n_bases_get_the_lowest_score_under_every_map_but_rounding(tmp_path):
    scores = np.where(IS_N, 0.999999, np.exp(RAW - 1))
    assert IS_N.any()
    for choices in ({}, {"rank_power": 0.2}, {"divide": True}, {"round_only": True, "zero_n": True}):
        levels = converted(scores, tmp_path, **choices)
        assert levels[IS_N].max() == 0
        assert levels.max() > 30_000
    assert np.array_equal(converted(scores, tmp_path, round_only=True), np.rint(scores * 1e5))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_submission_stays_as_it_is_in_single_or_double_precision(tmp_path, dtype):
    scores = np.where(IS_N, 1, SUBMISSION)
    levels = np.rint(scores * 1e5)
    assert np.array_equal(converted(scores.astype(dtype), tmp_path), levels)
    api.convert(scores.astype(dtype), TOY, tmp_path / "track.bed")
    assert np.array_equal(converted(tmp_path / "track.bed", tmp_path), levels)


@pytest.mark.parametrize("form", ["array", "file", "one strand"])
def test_half_precision_is_always_raw(tmp_path, form):
    # Half precision has no finer steps than five decimals from 0.016 on, so each of these is nearest to some.
    half = (0.02 + 0.97 * SUBMISSION).astype(np.float16)
    plus, minus = half.reshape(2, -1)
    forms = {
        "array": half,
        "file": save(tmp_path / "half.npy", half),
        "one strand": {"plus": np.ones(len(plus)), "minus": minus},
    }
    values = np.concatenate([np.ones(len(plus)), minus]) if form == "one strand" else half
    assert np.array_equal(converted(forms[form], tmp_path), naive.default_map(values, TOY))


@pytest.mark.parametrize("last", [0.123456, 1.00001, -0.00001])
def test_one_other_value_makes_all_of_them_raw(tmp_path, monkeypatch, last):
    use_small_chunks(monkeypatch, 1 << 14)
    scores = np.concatenate([np.zeros(70_000), SUBMISSION[70_000:-1], [last]])
    file = save(tmp_path / "scores.txt", scores)
    expected = naive.default_map(scores, TOY)
    assert np.array_equal(converted(file, tmp_path), expected)

    found = api.compare({"raw": file, "ready": expected / 1e5}, TOY)
    assert found.results["raw"] == found.results["ready"]
    assert list(found.maps) == ["raw"]


def test_without_a_genome_the_n_bases_are_said_to_be_unknown(tmp_path, cli):
    bare = shutil.copytree(TOY, tmp_path / "toyFly", ignore=shutil.ignore_patterns("genome"))
    np.save(tmp_path / "raw.npy", RAW)
    done = cli("convert", tmp_path / "raw.npy", "--challenge", bare, "--output", tmp_path / "out.txt.gz")
    assert json.loads(done.stdout)["n_bases"] == "unknown"
    assert np.array_equal(naive.read_vector(tmp_path / "out.txt.gz"), naive.rank_power(RAW, 0.3) / 1e5)
    with pytest.raises(api.InputError, match="only the genome says which bases are N"):
        converted(RAW, tmp_path, bare, zero_n=True)


@pytest.mark.parametrize(
    "scores",
    [pytest.param(RAW - RAW.max(), id="logarithms"), pytest.param(np.rint(np.exp(RAW) * 50), id="zeros")],
)
def test_bases_that_a_track_leaves_out_rank_below_all_that_it_lists(tmp_path, scores):
    is_listed = np.random.default_rng(1).random(len(SITES)) > 0.3
    track = as_bed(tmp_path / "track.bed", scores, is_listed)
    expected = naive.default_map(np.where(is_listed, scores, -1e9), TOY)
    assert np.array_equal(converted(track, tmp_path), expected)


@pytest.mark.parametrize("name", ["track.bed", "track.bw"])
def test_zeros_among_negative_scores_come_back_from_a_track(tmp_path, name):
    scores = np.rint(RAW + 5)
    api.convert(scores, TOY, tmp_path / name)
    assert np.array_equal(converted(tmp_path / name, tmp_path), naive.default_map(scores, TOY))


def test_a_folder_with_two_files_for_a_challenge_is_refused_by_every_command(tmp_path):
    folder = tmp_path / "model"
    folder.mkdir()
    np.save(folder / "toyFly.npy", RAW)
    naive.write_levels(folder / "TOYFLY.txt.gz", SUBMISSION)
    for call in (
        lambda: api.compare(folder, TOY),
        lambda: api.sweep(folder, TOY),
        lambda: api.blend([folder, RAW], TOY),
        lambda: converted(folder, tmp_path),
        lambda: api.compare_all(folder, TEST_DATA, only="toyFly"),
    ):
        with pytest.raises(api.InputError, match=r"Both .*toyFly.npy and .*TOYFLY.txt.gz hold scores"):
            call()


def test_what_one_prediction_wrote_counts_as_one_until_either_file_changes(tmp_path):
    model = api.Model(lambda batch: [0.61234567, 0.1, 0.4, 0.07] @ batch, 1000, 1000)
    folder = tmp_path / "model"
    submission = folder / "toyFly.txt.gz"
    raw = folder / "toyFly.npy"
    api.predict(model, TOY, submission, raw_output=raw, divide=True)

    # With no map chosen, `compare` reads the submission.
    of_folder, of_submission = api.compare([folder, submission], TOY).results.values()
    assert of_folder.metrics["spearman"] == of_submission.metrics["spearman"]

    # `convert` reads the raw scores, and so does `compare` with a chosen map.
    ranked = naive.default_map(np.load(raw), TOY)
    assert np.array_equal(converted(folder, tmp_path), ranked)
    expected = oracle.metrics(naive.read_vector(TOY / "ground_truth/csRNA-test.txt.gz"), ranked / 1e5)
    chosen = {"rank_power": 0.3, "phase": "whole"}
    of_one = api.compare({"model": folder}, TOY, **chosen)
    of_all = api.compare_all({"model": folder}, TEST_DATA, only="toyFly", **chosen)
    assert of_one.results["model"].metrics == oracle.close_to(expected)
    assert of_all["toyFly"].results["model"].metrics == oracle.close_to(expected)

    np.save(raw, RAW)
    with pytest.raises(api.InputError, match="may be of different models"):
        api.compare(folder, TOY)


@pytest.mark.parametrize("names", [("base", "plus"), ("plus", "minus"), ("chr3", "chr4")], ids="-".join)
@pytest.mark.parametrize(
    "shaped", [pytest.param(lambda values: values.reshape(2, -1), id="rows"), pytest.param(list, id="list")]
)
def test_entries_may_be_named_like_strands_or_contigs(names, shaped):
    first, second = names
    found = api.compare({first: shaped(SUBMISSION), second: shaped(np.flip(SUBMISSION))}, TOY)
    assert tuple(found.results) == names


def test_a_home_folder_may_be_written_as_a_tilde(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    shutil.copytree(TOY, tmp_path / "all/toyFly")
    api.convert(SUBMISSION, "~/all/toyFly", "~/tracks/toyFly.bw")
    found = api.compare(["~/tracks/toyFly.bw", "~/tracks/toyFly.plus.bw"], TOY)
    assert list(found.results) == ["~/tracks/toyFly.bw"]
    assert api.convert_all("~/tracks", "~/all", "~/uploads")
    assert api.validate_all("~/uploads", "~/all")
    assert api.compare_all("~/uploads", "~/all", gold="~/all", report="~/report")
    assert api.score("~/all/toyFly/ground_truth/csRNA-test.txt.gz", "~/uploads/toyFly.txt.gz")
    assert not (tmp_path / "~").exists()


def all_values(predictions):
    return np.concatenate(list(predictions.read()))


@pytest.mark.parametrize("short_values", [0, 5000])
def test_long_decimals_are_parsed_once(tmp_path, monkeypatch, short_values):
    use_small_chunks(monkeypatch, 1 << 14)
    values = np.concatenate([SUBMISSION[:short_values], RAW[short_values:-5000], np.zeros(5000)])
    file = save(tmp_path / "scores.txt", values)
    with open_predictions(file, Challenge.at(TOY)) as predictions:
        next(predictions.read())  # A reading that breaks off must leave nothing half stored.
        assert np.array_equal(all_values(predictions), values)
        if short_values == 0:
            file.unlink()
        assert np.array_equal(all_values(predictions), values)


def test_a_submission_needs_no_scratch(tmp_path):
    file = save(tmp_path / "in.txt", SUBMISSION)
    with open_predictions(file, Challenge.at(TOY)) as predictions, room_for(100):
        first = all_values(predictions)
        second = all_values(predictions)
    assert np.array_equal(first, SUBMISSION)
    assert np.array_equal(second, SUBMISSION)
