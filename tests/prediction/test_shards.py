"""Shards keep their values beside the output, and the run that joins them writes an unsharded run's bytes."""

import hashlib
import os
import signal
from pathlib import Path

import numpy as np
import onnx
import pytest

import epic_bench
from epic_bench import api
from epic_bench.prediction import kept_values
from mock_predictor import MockPredictor
from models.networks import convolve, expected, save_convolution
from places import ROOT
from prediction.predicting import (
    LENGTH,
    expected_values,
    five_decimals,
    invoke,
    lines,
    lopsided,
    started,
    write_challenge,
)
from prediction.stand_ins import (
    KEPT,
    OUTPUT,
    POSITIONS,
    TILES,
    WIDTH,
    Counted,
    predict,
    unbroken,
    write_whole_contigs,
    written,
)
from published_schemas import read_json

RECORD = Path("out/x.prediction.json")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_challenge(Path("tiny"))
    write_whole_contigs("long")


@pytest.mark.parametrize("count", [1, 2, 3, 7, 30])
def test_any_number_of_shards_gives_an_unsharded_runs_bytes(count, monkeypatch):
    monkeypatch.setattr(kept_values, "PIECE_VALUES", 97)  # so that pieces and shards cut across each other
    positions = 0
    for index in reversed(range(count)):
        positions += predict(Counted(), "tiny", shard=(index, count), batch_size=index + 1)["positions"]
    assert positions == LENGTH
    assert list(Path("out").iterdir()) == [KEPT]
    assert not Path("raw.npy").exists()

    predict(Counted(), "tiny")
    assert np.array_equal(np.load("raw.npy"), expected())
    assert written() == unbroken(challenge="tiny")
    assert not KEPT.exists()


def test_the_shares_are_even_and_no_tile_is_run_twice():
    networks = [Counted() for _ in range(7)]
    for index, network in enumerate(networks):
        kept = predict(network, shard=(index, 7))
        assert abs(kept["positions"] - POSITIONS / 7) < 2 * WIDTH
    assert sum(network.tiles for network in networks) == TILES

    joining = Counted()
    record = predict(joining)
    assert joining.tiles <= 7 * 6  # Each shard's sample: every sixteenth tile, the last and the highest.
    predict(Counted(), output="whole.txt.gz")
    whole_record = read_json(Path("whole.prediction.json"), "prediction")
    assert record | {"seconds": 0} == whole_record | {"seconds": 0}


def test_shards_of_different_numbers_are_joined_and_the_rest_is_run():
    predict(Counted(), shard=(0, 2))
    second_third = Counted()
    predict(second_third, shard=(1, 3))
    assert TILES / 6 < second_third.tiles < TILES / 4
    joining = Counted()
    predict(joining)
    assert TILES / 3 < joining.tiles < TILES / 2
    assert written() == unbroken()


def test_a_shard_of_another_fold_is_not_joined_and_spoils_no_other(caplog):
    predict(Counted(), shard=(0, 2))
    predict(Counted(lambda batch: convolve(batch[:, ::-1])), shard=(1, 2))
    joining = Counted()
    predict(joining)
    assert written() == unbroken()
    assert TILES / 2 < joining.tiles < TILES * 2 / 3
    assert f"{POSITIONS // 2:,} values in {KEPT} are of another model" in caplog.text


def test_weights_that_differ_by_less_than_rounding_are_told_apart_by_their_checksum(caplog):
    network = onnx.load(save_convolution("net.onnx"))
    api.predict("net.onnx", "long", OUTPUT, shard=(0, 2))
    (weights,) = (each for each in network.graph.initializer if len(each.dims) == 3)
    nudged = onnx.numpy_helper.to_array(weights) * np.float32(1.0001)
    weights.CopyFrom(onnx.numpy_helper.from_array(nudged, weights.name))
    onnx.save(network, "net.onnx")

    api.predict("net.onnx", "long", OUTPUT, raw_output="raw.npy")
    api.predict("net.onnx", "long", "whole.txt.gz", raw_output="whole.npy")
    assert np.array_equal(np.load("raw.npy"), np.load("whole.npy"))
    assert "(it differs in: weights_sha256)" in caplog.text


def test_shards_of_another_template_are_not_joined(caplog):
    predict(Counted(), "tiny", shard=(0, 2))
    predict(Counted())
    assert written() == unbroken()
    assert "are of another challenge (it differs in: template, genome)" in caplog.text


KILLED_ONCE = """
import os, signal
from pathlib import Path
from prediction.stand_ins import Counted, convolve

def killed_once(batch):
    if network.tiles > 100 and Path("kill").exists():
        os.kill(os.getpid(), signal.SIGKILL)
    Path("tiles").write_text(str(network.tiles))
    return convolve(batch)

network = Counted(killed_once)
model = network.model(batch_size=10, name="model of the test")
"""


def test_shards_run_at_once_and_a_killed_one_goes_on(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "tests"), prepend=os.pathsep)
    Path("net.py").write_text(KILLED_ONCE)
    Path("kill").touch()
    command = ["predict", "--model", "net.py:model", "--challenge", "long", "--output", OUTPUT]
    with started(*command, "--shard", "0/2") as killed, started(*command, "--shard", "3/4") as short:
        assert killed.wait(120) == -signal.SIGKILL
        assert short.wait(120) == 0

    Path("kill").unlink()
    invoke(*command, "--shard", "0/2")
    tiles_after_the_kill = int(Path("tiles").read_text())
    assert 100 <= tiles_after_the_kill <= 120
    assert "the 20,000 values of shard 2/4" in invoke(*command, "--shard", "2/4")
    invoke(*command, "--raw-output", "raw.npy")
    assert written() == unbroken()


def test_the_submission_is_not_written_while_a_shard_runs():
    others = []

    def meanwhile(batch):
        if KEPT.exists() and not others:
            others.append(predict(Counted(), shard=(1, 2)))
            with pytest.raises(api.InputError, match="or a shard of it"):
                predict(Counted())
        return convolve(batch)

    predict(Counted(meanwhile), shard=(0, 2))
    assert others[0]["positions"] == POSITIONS // 2


def test_a_predictor_is_asked_in_shards():
    command = ["predict", "--challenge", "tiny", "--output", OUTPUT, "--window", 100, "--url"]
    with MockPredictor(lopsided) as mock:
        for index in range(3):
            invoke(*command, mock.url, "--shard", f"{index}/3")
        assert not OUTPUT.exists()
        invoke(*command, mock.url)
    assert lines(OUTPUT) == five_decimals(expected_values())


@pytest.mark.parametrize(
    ("shard", "words", "status"),
    [
        pytest.param("8/8", "counted from 0", 1, id="counted from 1"),
        pytest.param("0/0", "no shard 0 of 0", 1, id="no shards"),
        pytest.param("3", "is not I/N", 2, id="one number"),
        pytest.param("/8", "is not I/N", 2, id="an unset variable"),
        pytest.param("-1/8", "is not I/N", 2, id="negative"),
    ],
)
def test_a_wrong_shard_is_refused_before_the_model_is_loaded(shard, words, status):
    command = ["predict", "--model", "absent.onnx", "--challenge", "tiny", "--output", OUTPUT]
    assert words in invoke(*command, f"--shard={shard}", status=status)


@pytest.mark.parametrize("shard", ["0/8", 3, (0, 8, 1), (0.0, 8), (-1, 8)], ids=str)
def test_a_wrong_shard_in_python(shard):
    with pytest.raises(api.InputError, match="shard"):
        predict(Counted(), shard=shard)


def test_batches_are_full_across_scaffolds_in_any_order():
    scaffolds = {f"scaffold_{number}": 150 for number in range(100)}
    challenge = write_whole_contigs("scaffolds", scaffolds)
    network = Counted()
    predict(network, challenge, batch_size=64)
    assert network.batches == [64, 64, 64, 8]
    assert written() == unbroken(challenge=challenge, batch_size=1)


def sha256(path):
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()


def test_the_record_has_the_version_the_map_and_the_checksums():
    api.predict(save_convolution("net.onnx"), "tiny", OUTPUT, rank_power=0.4)
    record = read_json(RECORD, "prediction")
    assert record["version"] == 4
    assert record["epic_bench_version"] == epic_bench.__version__
    assert record["mapping"]["alpha"] == 0.4
    assert record["weights_sha256"] == sha256("net.onnx")
    assert record["checksums"] == {"submission": sha256(OUTPUT)}


def test_the_record_names_the_provider_that_ran_the_shards():
    api.predict(save_convolution("net.onnx"), "tiny", OUTPUT, shard=(0, 1))
    (origin,) = KEPT.glob("*/origin.json")
    origin.write_text(origin.read_text().replace("CPUExecutionProvider", "CUDAExecutionProvider"))
    assert api.predict("net.onnx", "tiny", OUTPUT)["provider"] == "CUDAExecutionProvider"


def test_model_given_twice_is_an_ensemble():
    save_convolution("as_logs.onnx", scale="log")
    save_convolution("again.onnx", scale="log")
    models = ["--model", "as_logs.onnx", "--model", "again.onnx"]
    command = ["predict", *models, "--challenge", "tiny", "--output", OUTPUT]
    invoke(*command, "--shard", "1/2")
    invoke(*command, "--raw-output", "raw.npy")
    assert np.load("raw.npy") == pytest.approx(expected(), abs=1e-4)
    members = read_json(RECORD, "prediction")["members"]
    assert [member["model"]["name"] for member in members] == ["as_logs.onnx", "again.onnx"]


def test_an_ensembles_record_names_the_provider_that_ran_the_shards():
    ensemble = api.Ensemble([save_convolution("net.onnx", scale="log")] * 2)
    api.predict(ensemble, "tiny", OUTPUT, shard=(0, 2))
    (origin,) = KEPT.glob("*/origin.json")
    origin.write_text(origin.read_text().replace("CPUExecutionProvider", "CUDAExecutionProvider"))
    members = api.predict(ensemble, "tiny", OUTPUT)["members"]
    assert [member["provider"] for member in members] == ["CPUExecutionProvider, CUDAExecutionProvider"] * 2
