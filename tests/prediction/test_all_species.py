"""One command runs a model, or a model for each species, over a folder of challenges."""

from pathlib import Path

import numpy as np
import pytest

from epic_bench import api
from epic_bench.challenge.folder import PRACTICE_ASSEMBLY
from mock_predictor import MockPredictor, status
from models.networks import convolve, expected, save_convolution
from places import TEST_DATA
from prediction.predicting import expected_values, five_decimals, invoke, lines, lopsided, write_challenge
from prediction.stand_ins import TILES, Counted, unbroken, write_whole_contigs

SUBMISSIONS_AND_RECORDS = ["long.prediction.json", "long.txt.gz", "tiny.prediction.json", "tiny.txt.gz"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_challenge(Path("data/tiny"))
    write_whole_contigs("data/long")


def names_in(folder):
    return sorted(path.name for path in Path(folder).iterdir())


def negated(batch):
    return -convolve(batch)


def test_each_challenge_gets_its_own_model():
    models = {"tiny": Counted().model(), "long": Counted(negated).model()}
    records = api.predict_all(models, "data", "out", raw_output="raw")
    assert names_in("out") == SUBMISSIONS_AND_RECORDS
    assert np.array_equal(np.load("raw/tiny.npy"), expected())
    assert Path("out/long.txt.gz").read_bytes() == unbroken(negated, "data/long")[0]
    assert records["tiny"]["challenge"] == "tiny"
    assert str(Path("out/long.txt.gz")) in repr(records)


def test_predict_names_the_function_for_a_folder_of_challenges():
    with pytest.raises(api.InputError, match="use `predict_all`"):
        api.predict(Counted().model(), "data", "out")


def test_the_command_shares_out_every_challenge_and_joins_them():
    command = ["predict", "--model", save_convolution("net.onnx"), "--challenge", "data", "--output", "out"]
    for index in range(2):
        assert "40,000" in invoke(*command, "--shard", f"{index}/2")
    assert names_in("out") == [".long.txt.gz.unfinished", ".tiny.txt.gz.unfinished"]
    invoke(*command)
    assert names_in("out") == SUBMISSIONS_AND_RECORDS
    for name in ("tiny", "long"):
        assert Path(f"out/{name}.txt.gz").read_bytes() == unbroken(challenge=f"data/{name}")[0]


def test_a_stopped_run_predicts_no_finished_challenge_again(caplog):
    with pytest.raises(MemoryError):
        api.predict_all({"long": Counted().model(), "tiny": Counted(limit=0).model()}, "data", "out")
    assert ".long.txt.gz.unfinished" in caplog.text
    finished = Counted()
    api.predict_all({"long": finished.model(), "tiny": Counted().model()}, "data", "out")
    assert finished.tiles < TILES / 10
    assert names_in("out") == SUBMISSIONS_AND_RECORDS


def test_a_model_that_fails_on_one_challenge_does_not_stop_the_others():
    with pytest.raises(
        api.InputError, match=r"(?s)1 of 2 challenges failed.*long: absent.onnx does not exist"
    ):
        api.predict_all({"long": "absent.onnx", "tiny": Counted().model()}, "data", "out")
    assert Path("out/tiny.txt.gz").exists()


def test_a_challenge_without_a_model_is_refused_before_any_is_run():
    with pytest.raises(api.InputError, match="no model for tiny, only for: long, tyni"):
        api.predict_all({"long": Counted().model(), "tyni": Counted().model()}, "data", "out")
    assert not Path("out").exists()


def test_the_practice_species_needs_no_model_and_only_chooses():
    Path("data/long").rename(f"data/{PRACTICE_ASSEMBLY}")
    assert list(api.predict_all({"tiny": Counted().model()}, "data", "out")) == ["tiny"]
    assert list(api.predict_all(Counted().model(), "data", "out", only=[PRACTICE_ASSEMBLY])) == [
        PRACTICE_ASSEMBLY
    ]


def test_a_scripts_dict_of_models_is_made_once():
    Path("data/long").rename(f"data/{PRACTICE_ASSEMBLY}")
    write_challenge(Path("data/other"))
    Path("nets.py").write_text(
        "from prediction.stand_ins import Counted\n"
        "print('loading')\n"
        "models = {'tiny': Counted().model(), 'other': Counted().model()}\n"
    )
    said = invoke("predict", "--model", "nets.py:models", "--challenge", "data", "--output", "out")
    assert said.count("loading") == 1
    assert sorted(path.name for path in Path("out").glob("*.gz")) == ["other.txt.gz", "tiny.txt.gz"]


def test_the_output_must_be_a_folder():
    with pytest.raises(api.InputError, match="the output is a folder"):
        api.predict_all(Counted().model(), "data", "all.txt.gz")


def test_a_predictor_is_asked_about_each_species():
    with MockPredictor(lopsided) as mock:
        invoke("predict", "--url", mock.url, "--challenge", "data", "--output", "out")
    assert lines(Path("out/tiny.txt.gz")) == five_decimals(expected_values())
    asked = {request["prediction_tasks"][0]["species"] for request in mock.requests}
    assert asked == {"long", "musca_ficta"}


def test_a_predictor_that_refuses_one_species_is_asked_about_the_others():
    with MockPredictor(lopsided, script=[status(422)]) as mock:
        said = invoke("predict", "--url", mock.url, "--challenge", "data", "--output", "out", status=1)
    assert "1 of 2 challenges failed" in said
    assert lines(Path("out/tiny.txt.gz")) == five_decimals(expected_values())


def two_folds_for(challenge_id):
    """Writes two scripts that each hold a dict with a model for the challenge, and returns their options."""
    for fold in range(2):
        Path(f"fold{fold}.py").write_text(
            "from epic_bench import api\n"
            f"model = api.Model(lambda batch: [4, 1, 3, {fold}] @ batch, 1000, 1000, scale='linear')\n"
            f"models = {{'{challenge_id}': model}}\n"
        )
    return ["--model", "fold0.py:models", "--model", "fold1.py:models"]


def test_an_ensemble_of_dicts_needs_no_model_for_the_practice_species():
    Path("data/long").rename(f"data/{PRACTICE_ASSEMBLY}")
    invoke("predict", *two_folds_for("tiny"), "--challenge", "data", "--output", "out", "--raw-output", "raw")
    assert names_in("out") == ["tiny.prediction.json", "tiny.txt.gz"]
    assert 0.5 in np.exp(np.load("raw/tiny.npy")).round(3)  # the folds' mean for T


def test_an_ensemble_of_dicts_is_compared():
    assert "ensemble" in invoke("compare", *two_folds_for("toyFly"), "--challenge", TEST_DATA / "toyFly")
