"""`blend`, on models whose best weights are known."""

import shutil

import numpy as np
import pytest
from scipy.stats import norm, rankdata

import oracle
from api import toy
from api.toy import COUNTS, ENTRY, ENTRY_SCORES, FIRST_HALF, TOY
from challenge import naive
from epic_bench import api

FIRST_ERRORS, SECOND_ERRORS, NOISE = np.random.default_rng(0).normal(size=(3, len(COUNTS)))
SIGNAL = np.where(COUNTS > 0, 1.8, 0)
IS_N = naive.is_n(TOY)
SECOND_HALF = ~FIRST_HALF
# Two models are equally good, on unlike scales and with independent errors. The third knows nothing.
MODELS = {"logits": FIRST_ERRORS + SIGNAL, "rates": np.exp(3 * (SECOND_ERRORS + SIGNAL)), "noise": NOISE}


def blend_of_known_bases(weights):
    """The weighted sum of the models' normal quantiles, over the bases that are not N."""
    total = 0
    for name, weight in weights.items():
        scores = MODELS[name][~IS_N]
        total += weight * norm.ppf((rankdata(scores) - 0.5) / len(scores))
    return total


@pytest.fixture(scope="module")
def fitted():
    return api.blend(MODELS, TOY, rank_power=0.3)


def test_equal_models_share_the_weight(fitted):
    assert fitted.weights == pytest.approx({"logits": 0.5, "rates": 0.5, "noise": 0}, abs=0.12)
    assert sum(fitted.weights.values()) == pytest.approx(1)


def test_the_second_half_is_reported_against_the_first_halfs_best(fitted, tmp_path):
    first_half_praucs = {
        name: oracle.metrics(COUNTS[FIRST_HALF], scores[FIRST_HALF])["prauc"]
        for name, scores in MODELS.items()
    }
    assert fitted.best == max(first_half_praucs, key=first_half_praucs.get)
    best_metrics = fitted.results[fitted.best].metrics
    assert best_metrics == toy.metrics(naive.default_map(MODELS[fitted.best], TOY) / 1e5, SECOND_HALF)

    fitted.apply(MODELS, TOY, tmp_path / "x.txt.gz")
    assert fitted.result.metrics == toy.metrics(naive.read_vector(tmp_path / "x.txt.gz"), SECOND_HALF)
    gain = fitted.gains["prauc"]
    assert gain.value == pytest.approx(fitted.result.metrics["prauc"] - best_metrics["prauc"])
    assert 0 < gain.low < gain.value < gain.high


def test_a_submission_is_judged_under_the_blends_map():
    found = api.blend({"file": ENTRY, "noise": NOISE}, TOY, rank_power=0.8)
    remapped = naive.default_map(ENTRY_SCORES, TOY, 0.8) / 1e5
    assert found.results["file"].metrics == toy.metrics(remapped, SECOND_HALF)


@pytest.mark.parametrize("level_map", [{}, {"divide": True}], ids=["ranked", "divided"])
def test_a_blend_of_one_submission_gains_nothing_from_its_map(level_map):
    found = api.blend({"file": ENTRY, "copy": ENTRY_SCORES}, TOY, **level_map)
    assert repr(found).endswith("The blend is file alone.")
    assert [gain.value for gain in found.gains.values()] == pytest.approx([0, 0], abs=1e-3)


def test_the_second_halfs_truth_moves_no_weight(fitted, tmp_path):
    challenge = shutil.copytree(TOY, tmp_path / "toyFly")
    counts_that_suit_the_noise = np.where(NOISE > 2, 5, 0)
    counts = np.where(FIRST_HALF, COUNTS, counts_that_suit_the_noise)
    np.savetxt(challenge / "ground_truth/csRNA-test.txt.gz", counts, "%d")
    assert api.blend(MODELS, challenge).weights == fitted.weights


@pytest.mark.parametrize(
    "models",
    [
        pytest.param(dict(reversed(MODELS.items())), id="by name"),
        pytest.param(list(MODELS.values()), id="by order"),
    ],
)
def test_each_model_gets_its_own_weight(fitted, tmp_path, models):
    fitted.apply(models, TOY, tmp_path / "x.npy")
    scores = np.load(tmp_path / "x.npy")
    assert scores[~IS_N] == pytest.approx(blend_of_known_bases(fitted.weights), abs=0.02)
    assert scores[IS_N].max() < scores[~IS_N].min()


def test_models_of_other_names_are_refused(fitted, tmp_path):
    renamed = dict(zip("abc", MODELS.values(), strict=True))
    with pytest.raises(api.InputError, match="weights are for logits, rates, noise"):
        fitted.apply(renamed, TOY, tmp_path / "x.npy")


def test_the_scores_of_n_bases_move_no_weight(fitted):
    high_on_n = np.where(IS_N, 99, MODELS["logits"])
    found = api.blend(MODELS | {"logits": high_on_n}, TOY, rank_power=0.3)
    assert found.weights == fitted.weights
    assert found.best == fitted.best
    assert found.result == fitted.result


def test_an_array_in_a_models_folder_is_not_replaced(fitted, tmp_path):
    file = tmp_path / "scores.npy"
    np.save(file, NOISE)
    with pytest.raises(api.InputError, match="is an input too"):
        fitted.apply(MODELS | {"noise": tmp_path}, TOY, file)
    assert np.array_equal(np.load(file), NOISE)


def test_one_model_is_no_blend():
    with pytest.raises(api.InputError, match="at least two"):
        api.blend([NOISE], TOY)


def test_the_command_applies_the_weights_to_the_test(tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    real_test = TOY.with_name("toyBug_2.0")
    real_good, real_noise = np.random.default_rng(1).normal(size=(2, len(naive.sites(real_test))))
    np.save("good.npy", FIRST_ERRORS + 9 * SIGNAL)
    np.save("noise.npy", NOISE)
    np.save("real_good.npy", real_good)
    np.save("real_noise.npy", real_noise)

    def blend(tests, output="x.npy", status=0):
        arguments = ["blend", "noise.npy", "good.npy", "--challenge", TOY, "--test-challenge", real_test]
        for file in tests:
            arguments += ["--test", file]
        return toy.run(*arguments, "--output", output, status=status).output

    assert "1.000 of real_good.npy" in blend(["real_noise.npy", "real_good.npy"])
    is_known = ~naive.is_n(real_test)
    blended = np.load("x.npy")[is_known]
    assert np.array_equal(blended[real_good[is_known].argsort()], np.sort(blended))
    assert caplog.messages == ["The weights were fitted on toyFly, and are applied to toyBug_2.0."]

    blend(["real_good.npy", "real_noise.npy"])
    assert "real_good.npy gets the weight of noise.npy" in caplog.text
    assert "given for two models" in blend(["real_noise.npy", "real_noise.npy"], status=1)
    assert "once for each of the 2" in blend(["real_noise.npy"], status=1)
    assert "would be lost" in blend(["real_noise.npy", "real_good.npy"], output="real_good.npy", status=1)
