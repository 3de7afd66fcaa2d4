"""An ensemble's raw score is the logarithm of the mean of its members' rates."""

from pathlib import Path

import numpy as np
import pytest
from scipy.special import logsumexp

from epic_bench import api
from epic_bench.game.server.request import PredictionTask
from epic_bench.models.served import load_predictor
from models.networks import (
    convolve,
    expected,
    first_head_alone,
    predict_tiny,
    raw_scores,
    save_convolution,
    tiled,
)
from models.test_geometry import padded
from prediction.predicting import invoke
from published_schemas import read_json


def test_members_may_differ_in_scale_encoding_strands_and_batch_size():
    def first_strands_rates(batch):
        return np.exp(convolve(batch.transpose(0, 2, 1))[:, 0] / 10)

    members = [
        tiled(lambda batch: convolve(batch) / 10, scale="log"),
        tiled(first_strands_rates, scale="linear", encoding="one-hot-last", batch_size=3),
        tiled(lambda batch: np.log1p(np.exp(convolve(batch) / -20)), scale="log1p", hot=2),
    ]
    rates = np.exp([expected() / 10, expected(first_head_alone) / 10, expected() / -10])
    assert raw_scores(api.Ensemble(members)) == pytest.approx(np.log(rates.mean(axis=0)), abs=1e-5)


def test_rates_too_large_or_small_for_a_float_are_averaged_rightly():
    ensemble = api.Ensemble([tiled(scale="log", hot=100), tiled(scale="log", hot=101)])
    wanted = logsumexp([100 * expected(), 101 * expected()], axis=0) - np.log(2)
    assert raw_scores(ensemble) == pytest.approx(wanted, abs=1e-3)


def test_a_profile_and_a_total_count_as_their_rates():
    def even_profile(batch):
        return np.ones((len(batch), 2, 100)), np.full(len(batch), 600.0)

    ensemble = api.Ensemble(
        [tiled(even_profile, scale="linear"), tiled(lambda batch: convolve(batch) * 0, scale="log")]
    )
    assert np.exp(raw_scores(ensemble)) == pytest.approx((600 / 200 + 1) / 2)


def test_members_whose_padding_shows_unequally_all_get_the_widest_crop():
    members = [api.Model(padded, 400, scale="log", kwargs={"reach": reach}) for reach in (20, 60)]
    scores, record = predict_tiny(api.Ensemble(members))
    assert record["model"]["crop"] == 60
    alone = [raw_scores(member, settings={"crop": 60}) for member in members]
    assert scores == pytest.approx(logsumexp(alone, axis=0) - np.log(2), abs=1e-4)


def binned(batch):
    return convolve(batch).reshape(len(batch), 2, -1, 4).sum(axis=3)


def test_in_bins_a_member_with_a_total_and_one_without_give_reads_per_base():
    def eight_reads_in_each_bin(batch):
        return np.full((len(batch), 2, 25), 8.0)

    def the_same_with_a_total(batch):
        return np.ones((len(batch), 2, 25)), np.full(len(batch), 2 * 25 * 8.0)

    networks = [eight_reads_in_each_bin, the_same_with_a_total]
    ensemble = api.Ensemble([tiled(network, scale="linear", bin_size=4) for network in networks])
    assert np.exp(raw_scores(ensemble)) == pytest.approx(8 / 4)


UNFIT_MEMBERS = {
    "no scale": (tiled(name="b"), r"member 2 \(b\) has no known scale"),
    "another length": (tiled(width=50, scale="log"), "same geometry.*input_length=108.*input_length=58"),
    "other bins": (tiled(binned, scale="log"), "same geometry.*bin_size=1.*bin_size=4"),
    "another crop": (tiled(scale="log", crop=5), "same geometry.*crop=0.*crop=5"),
    "unreadable": (tiled(lambda batch: batch[..., 4:-4], name="b"), r"member 2 \(b\): .* has 4 channels"),
}


@pytest.mark.parametrize(("member", "message"), UNFIT_MEMBERS.values(), ids=UNFIT_MEMBERS)
def test_an_unfit_member_is_named(member, message):
    with pytest.raises(api.ModelError, match=message):
        raw_scores(api.Ensemble([tiled(scale="log", crop=0), member]))


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ([], "at least one"),
        ("fold.onnx", "a list of models, not one str"),
        (tiled(), "a list of models, not one Model"),
        ([convolve], "the type function"),
        ([api.Ensemble([tiled()])], "the type Ensemble"),
    ],
)
def test_what_is_no_list_of_models_is_refused(members, message):
    with pytest.raises(api.InputError, match=message):
        api.Ensemble(members)


@pytest.fixture
def folds():
    """Two ONNX files, of which the second gives twice the first's values and takes only batches of 4."""
    return [save_convolution(Path("a.onnx")), save_convolution(Path("b.onnx"), batch=4, hot="2")]


def mean_of_folds():
    return pytest.approx(logsumexp([expected(), 2 * expected()], axis=0) - np.log(2), abs=1e-4)


def test_model_given_several_times_is_an_ensemble_and_settings_reach_each_member(folds):
    files = ["--challenge", "tiny", "--output", "x.txt.gz", "--raw-output", "x.npy"]
    invoke("predict", "--model", folds[0], "--model", folds[1], "--set", "scale=log", *files)
    assert np.load("x.npy") == mean_of_folds()
    record = read_json(Path("x.prediction.json"), "prediction")
    assert [member["model"]["hot"] for member in record["members"]] == [1, 2]
    assert "hot" not in record["model"]
    assert raw_scores(api.Ensemble(folds), settings=record["model"]) == mean_of_folds()


def test_the_checksum_follows_every_members_weights(folds):
    def checksum(members):
        _, record = predict_tiny(api.Ensemble(members), settings={"scale": "log"})
        return record.get("weights_sha256")

    first, second = folds
    assert checksum([first, second]) == checksum([first, second]) != checksum([first, first])
    assert checksum([first, tiled()]) is None


def test_an_ensemble_in_a_python_file(folds):
    Path("mine.py").write_text("from epic_bench import api\nfolds = api.Ensemble(['a.onnx', 'b.onnx'])")
    assert raw_scores("mine.py:folds", settings={"scale": "log"}) == mean_of_folds()
    with pytest.raises(api.InputError, match="cannot be a member"):
        raw_scores(api.Ensemble(["mine.py:folds"]))


SEQUENCE = "ACGTTGCAGGATNCA" * 10
TASK = PredictionTask(name="t", cell_type="any", type="expression", species="any")


def served_track(files, scale):
    predictor = load_predictor(list(map(str, files)), {"scale": scale})
    assert predictor.scale == "log"
    return predictor.predict(SEQUENCE, "track", TASK)


def test_several_networks_are_served_as_an_ensemble(folds):
    alone = [served_track([fold], "log") for fold in folds]
    assert served_track(folds, "log") == pytest.approx(logsumexp(alone, axis=0) - np.log(2), abs=1e-4)


def test_a_network_on_the_scale_log1p_is_served_as_log_rates(folds):
    as_given = served_track(folds[:1], "log").astype(float)
    has_reads = as_given > 0
    assert served_track(folds[:1], "log1p")[has_reads] == pytest.approx(np.log(np.expm1(as_given[has_reads])))
