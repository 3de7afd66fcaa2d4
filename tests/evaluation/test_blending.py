"""`blend`, on models whose best weights are known."""

import shutil

import numpy as np
import pytest
from scipy.stats import norm, rankdata

import oracle
from api import toy
from api.toy import COUNTS, FIRST_HALF, TOY
from challenge import naive
from epic_bench import api

NOISE = np.random.default_rng(0).normal(size=(3, len(COUNTS)))
SIGNAL, IS_N = 1.8 * (COUNTS > 0), naive.is_n(TOY)
# Two models are equally good, on unlike scales and with independent errors. The third knows nothing.
MODELS = {"logits": NOISE[0] + SIGNAL, "rates": np.exp(3 * (NOISE[1] + SIGNAL)), "noise": NOISE[2]}


def summed(weights):
    """Over the bases that are not N."""
    shares = {name: (rankdata(scores[~IS_N]) - 0.5) / sum(~IS_N) for name, scores in MODELS.items()}
    return sum(weight * norm.ppf(shares[name]) for name, weight in weights.items())


@pytest.fixture(scope="module")
def fitted():
    return api.blend(MODELS, TOY, rank_power=0.3)


def test_equal_models_share_the_weight(fitted):
    assert fitted.weights == pytest.approx({"logits": 0.5, "rates": 0.5, "noise": 0}, abs=0.12)
    assert sum(fitted.weights.values()) == pytest.approx(1)


def test_the_second_half_is_reported_against_the_first_halfs_best(fitted, tmp_path):
    first = {name: oracle.metrics(COUNTS[FIRST_HALF], each[FIRST_HALF]) for name, each in MODELS.items()}
    assert fitted.best == max(first, key=lambda name: first[name]["prauc"])
    best = naive.default_map(MODELS[fitted.best], TOY) / 1e5
    assert fitted.results[fitted.best].metrics == toy.metrics(best, ~FIRST_HALF)
    fitted.apply(MODELS, TOY, tmp_path / "x.txt.gz")
    assert fitted.result.metrics == toy.metrics(naive.read_vector(tmp_path / "x.txt.gz"), ~FIRST_HALF)
    gain = fitted.gains["prauc"]
    assert gain.value == pytest.approx(
        fitted.result.metrics["prauc"] - fitted.results[fitted.best].metrics["prauc"]
    )
    assert 0 < gain.low < gain.value < gain.high


def test_the_second_halfs_truth_moves_no_weight(fitted, tmp_path):
    challenge = shutil.copytree(TOY, tmp_path / "toyFly")
    counts = np.where(FIRST_HALF, COUNTS, 5 * (NOISE[2] > 2))
    np.savetxt(challenge / "ground_truth/csRNA-test.txt.gz", counts, "%d")
    assert api.blend(MODELS, challenge).weights == fitted.weights


def test_weights_go_by_name_or_by_order(fitted, tmp_path):
    for models in (dict(reversed(MODELS.items())), list(MODELS.values())):
        fitted.apply(models, TOY, tmp_path / "x.npy")
        scores = np.load(tmp_path / "x.npy")
        assert scores[~IS_N] == pytest.approx(summed(fitted.weights), abs=0.02)
        assert scores[IS_N].max() < scores[~IS_N].min()


def test_the_scores_of_n_bases_move_no_weight(fitted):
    found = api.blend(MODELS | {"logits": np.where(IS_N, 99, MODELS["logits"])}, TOY, rank_power=0.3)
    assert (found.weights, found.best, found.result) == (fitted.weights, fitted.best, fitted.result)


def test_an_array_in_a_models_folder_is_not_replaced(fitted, tmp_path):
    np.save(file := tmp_path / "scores.npy", MODELS["noise"])
    with pytest.raises(api.InputError, match="is an input too"):
        fitted.apply(MODELS | {"noise": tmp_path}, TOY, file)
    assert np.array_equal(np.load(file), MODELS["noise"])
    with pytest.raises(api.InputError, match="weights are for logits, rates, noise"):
        fitted.apply(dict(zip("abc", MODELS.values(), strict=True)), TOY, tmp_path / "x.npy")


def test_one_model_is_no_blend():
    with pytest.raises(api.InputError, match="at least two"):
        api.blend([MODELS["noise"]], TOY)


def test_the_command_applies_the_weights_to_the_test(tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    other = TOY.with_name("toyBug_2.0")
    real = np.random.default_rng(1).normal(size=(2, len(naive.sites(other))))
    arrays = {"good": NOISE[0] + 9 * SIGNAL, "noise": NOISE[2], "real_good": real[0], "real_noise": real[1]}
    for name, values in arrays.items():
        np.save(name, values)
    fit = ["blend", "noise.npy", "good.npy", "--challenge", TOY, "--test-challenge", other]
    tests = ["--test", "real_noise.npy", "--test", "real_good.npy"]
    assert "1.000 of real_good.npy" in toy.run(*fit, *tests, "--output", "x.npy").stdout
    is_known = ~naive.is_n(TOY.with_name("toyBug_2.0"))
    blended = np.load("x.npy")[is_known]
    assert np.array_equal(blended[real[0][is_known].argsort()], np.sort(blended))
    assert caplog.messages == ["The weights were fitted on toyFly, and are applied to toyBug_2.0."]
    toy.run(*fit, *tests[2:], *tests[:2], "--output", "x.npy")
    assert "real_good.npy gets the weight of noise.npy" in caplog.text
    assert "given for two models" in toy.run(*fit, *tests[:2] * 2, "--output", "x.npy", status=1).output
    assert "once for each of the 2" in toy.run(*fit, *tests[:2], "--output", "x.npy", status=1).output
    assert "would be lost" in toy.run(*fit, *tests, "--output", "real_good.npy", status=1).output
