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
from places import TEST_DATA
from saved import room_for, save, use_small_chunks

TOY = TEST_DATA / "toyFly"
SITES, IS_N = naive.sites(TOY), naive.is_n(TOY)
READY = naive.read_vector(TEST_DATA / "entries/promoter-net/toyFly.txt.gz")
RAW = np.random.default_rng(0).normal(np.log(READY + 1e-3), 0.1)


def converted(scores, folder, challenge=TOY, **choices):
    api.convert(scores, challenge, output := folder / "out.txt.gz", **choices)
    return np.rint(naive.read_vector(output) * 1e5)


def as_bed(path, scores, is_listed):
    rows = zip(SITES, scores.tolist(), is_listed, strict=True)
    return naive.write_table(path, [(c, at, at + 1, ".", value, s) for (c, at, s), value, on in rows if on])


@pytest.mark.parametrize("seed", range(8))
def test_any_strictly_increasing_function_gives_the_same_submission(tmp_path, seed):
    rng = np.random.default_rng(seed)
    order = rng.integers(rng.choice([3, 500, 10**6]), size=len(SITES))
    steps = np.cumsum(rng.lognormal(0, 2, order.max() + 1))
    with np.errstate(divide="ignore"):
        images = [
            order + 2,
            np.float32(order) - 7,
            np.log(order),
            steps[order] / steps[order].sum(),
            -1e250 / steps[order],
            1 + order * 2.0**-52,
        ]
    expected = naive.default_map(order, TOY)
    for scores in images:
        assert np.array_equal(converted(scores, tmp_path), expected)


def test_n_bases_get_the_lowest_score_under_every_map_but_rounding(tmp_path):
    scores = np.where(IS_N, 0.999999, np.exp(RAW - 1))
    assert IS_N.any()
    for choices in ({}, {"rank_power": 0.2}, {"divide": True}, {"round_only": True, "zero_n": True}):
        levels = converted(scores, tmp_path, **choices)
        assert (levels[IS_N].max(), levels.max() > 30_000) == (0, True)
    assert np.array_equal(converted(scores, tmp_path, round_only=True), np.rint(scores * 1e5))


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
def test_a_submission_stays_as_it_is_in_any_precision(tmp_path, dtype):
    scores = np.where(IS_N, 1, READY).astype(dtype)
    assert np.array_equal(converted(scores, tmp_path), np.rint(np.float64(scores) * 1e5))
    api.convert(scores, TOY, tmp_path / "track.bed")
    assert np.array_equal(converted(tmp_path / "track.bed", tmp_path), np.rint(np.float64(scores) * 1e5))


@pytest.mark.parametrize("last", [0.123456, 1.00001, -0.00001])
def test_one_other_value_makes_all_of_them_raw(tmp_path, monkeypatch, last):
    use_small_chunks(monkeypatch, 1 << 14)
    file = save(tmp_path / "scores.txt", scores := np.r_[np.zeros(70_000), READY[70_000:-1], last])
    expected = naive.default_map(scores, TOY)
    assert np.array_equal(converted(file, tmp_path), expected)
    found = api.compare({"raw": file, "ready": expected / 1e5}, TOY)
    assert (found.results["raw"], list(found.maps)) == (found.results["ready"], ["raw"])


def test_without_a_genome_the_n_bases_are_said_to_be_unknown(tmp_path, cli):
    bare = shutil.copytree(TOY, tmp_path / "toyFly", ignore=shutil.ignore_patterns("genome"))
    np.save(tmp_path / "raw.npy", RAW)
    done = cli("convert", tmp_path / "raw.npy", "--challenge", bare, "--output", tmp_path / "out.txt.gz")
    assert json.loads(done.stdout)["n_bases"] == "unknown"
    assert np.array_equal(naive.read_vector(tmp_path / "out.txt.gz"), naive.rank_power(RAW, 0.3) / 1e5)
    with pytest.raises(api.InputError, match="only the genome says which bases are N"):
        converted(RAW, tmp_path, bare, zero_n=True)


@pytest.mark.parametrize("scores", [RAW - RAW.max(), np.rint(np.exp(RAW) * 50)], ids=["logarithms", "zeros"])
def test_bases_that_a_track_leaves_out_rank_below_all_that_it_lists(tmp_path, scores):
    is_listed = np.random.default_rng(1).random(len(SITES)) > 0.3
    track = as_bed(tmp_path / "track.bed", scores, is_listed)
    assert np.array_equal(
        converted(track, tmp_path), naive.default_map(np.where(is_listed, scores, -1e9), TOY)
    )


@pytest.mark.parametrize("name", ["track.bed", "track.bw"])
def test_zeros_among_negative_scores_come_back_from_a_track(tmp_path, name):
    api.convert(scores := np.rint(RAW + 5), TOY, tmp_path / name)
    assert np.array_equal(converted(tmp_path / name, tmp_path), naive.default_map(scores, TOY))


def test_only_a_sparse_track_may_lack_a_contig(tmp_path):
    on_chr3 = np.array([contig == "chr3" for contig, _, _ in SITES])
    with pytest.raises(api.InputError, match=r"no row on chr4 \(\+\), chr4 \(-\)"):
        converted(as_bed(tmp_path / "dense.bed", RAW, on_chr3), tmp_path)
    is_called = on_chr3 & (READY > 0.01)
    sparse = as_bed(tmp_path / "sparse.bed", READY, is_called)
    assert np.array_equal(converted(sparse, tmp_path), np.rint(READY * is_called * 1e5))


def test_a_folder_with_two_files_for_a_challenge_is_refused_by_every_command(tmp_path):
    (folder := tmp_path / "model").mkdir()
    np.save(folder / "toyFly.npy", RAW)
    naive.write_levels(folder / "TOYFLY.txt.gz", READY)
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
    submission, array = tmp_path / "model/toyFly.txt.gz", tmp_path / "model/toyFly.npy"
    api.predict(model, TOY, submission, raw_output=array, divide=True)
    found = api.compare([submission.parent, submission], TOY)
    assert len({result.metrics["spearman"] for result in found.results.values()}) == 1
    assert np.array_equal(converted(array.parent, tmp_path), naive.default_map(np.load(array), TOY))
    counts = naive.read_vector(TOY / "ground_truth/csRNA-test.txt.gz")
    expected = oracle.metrics(counts, naive.default_map(np.load(array), TOY) / 1e5)
    chosen = {"rank_power": 0.3, "phase": "whole"}
    for ranked in (
        api.compare({"model": array.parent}, TOY, **chosen),
        api.compare_all({"model": array.parent}, TEST_DATA, only="toyFly", **chosen)["toyFly"],
    ):
        assert ranked.results["model"].metrics == oracle.close_to(expected)
    np.save(array, RAW)
    with pytest.raises(api.InputError, match="may be of different models"):
        api.compare(array.parent, TOY)


@pytest.mark.parametrize("names", [("base", "plus"), ("plus", "minus"), ("chr3", "chr4")])
@pytest.mark.parametrize("shaped", [lambda values: values.reshape(2, -1), list], ids=["rows", "list"])
def test_entries_may_be_named_like_strands_or_contigs(names, shaped):
    found = api.compare(dict(zip(names, (shaped(READY), shaped(READY[::-1])), strict=True)), TOY)
    assert tuple(found.results) == names


def test_a_home_folder_may_be_written_as_a_tilde(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    shutil.copytree(TOY, tmp_path / "all/toyFly")
    api.convert(READY, "~/all/toyFly", "~/tracks/toyFly.bw")
    assert api.compare(["~/tracks/toyFly.bw", "~/tracks/toyFly.plus.bw"], TOY).results.keys() == {
        "~/tracks/toyFly.bw"
    }
    assert api.convert_all("~/tracks", "~/all", "~/uploads")
    assert api.validate_all("~/uploads", "~/all")
    assert api.compare_all("~/uploads", "~/all", gold="~/all", report="~/report")
    assert api.score("~/all/toyFly/ground_truth/csRNA-test.txt.gz", "~/uploads/toyFly.txt.gz")
    assert not (tmp_path / "~").exists()


@pytest.mark.parametrize("short", [0, 5000])
def test_long_decimals_are_parsed_once(tmp_path, monkeypatch, short):
    use_small_chunks(monkeypatch, 1 << 14)
    values = np.r_[READY[:short], RAW[short:-5000], np.zeros(5000)]
    with open_predictions(file := save(tmp_path / "scores.txt", values), Challenge.at(TOY)) as predictions:
        next(predictions.read())
        assert np.array_equal(np.concatenate(list(predictions.read())), values)
        if not short:
            file.unlink()
        assert np.array_equal(np.concatenate(list(predictions.read())), values)


def test_a_submission_needs_no_scratch(tmp_path):
    with open_predictions(save(tmp_path / "in.txt", READY), Challenge.at(TOY)) as predictions, room_for(100):
        readings = [np.concatenate(list(predictions.read())) for _ in range(2)]
    assert np.array_equal(readings, [READY, READY])


def listed_before(base, contigs, strands, step=1):
    return [
        at % step == 0 and not (contig in contigs and strand in strands and at >= base)
        for contig, at, strand in SITES
    ]


@pytest.mark.parametrize(("contigs", "strands"), [(["chr4"], "-"), (["chr3", "chr4"], "-"), (["chr4"], "+-")])
def test_a_dense_track_that_breaks_off_is_refused(tmp_path, contigs, strands):
    is_listed = np.array(listed_before(2000, contigs, strands)) & [at >= 100 for _, at, _ in SITES]
    with pytest.raises(api.InputError, match=r"no row on .*chr4 \(-\) after base 2000. .* cut short"):
        converted(as_bed(tmp_path / "cut.bed", RAW, is_listed), tmp_path)


@pytest.mark.parametrize(
    ("base", "contigs", "step"),
    [(2000, ["chr4"], 2), (2000, ["chr3", "chr4"], 1), (20_000, ["chr4"], 1)],
    ids=["with gaps", "every contig", "one tile"],
)
def test_an_end_that_is_left_out_on_purpose_ranks_last(tmp_path, base, contigs, step):
    is_listed = listed_before(base, contigs, "+-", step)
    track = converted(as_bed(tmp_path / "ends.bed", RAW, is_listed), tmp_path)
    assert np.array_equal(track, converted(np.where(is_listed, RAW, RAW.min() - 1), tmp_path))


@pytest.mark.parametrize("name", ["out.bed", "out.bw"])
def test_an_export_that_ends_in_zeros_reads_back(tmp_path, name):
    values = np.where(listed_before(2000, ["chr4"], "+-"), READY.clip(0.5), 0)
    api.convert(values, TOY, tmp_path / name)
    assert np.array_equal(converted(tmp_path / name, tmp_path), converted(values, tmp_path))
