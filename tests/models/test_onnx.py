"""An ONNX file's shapes say how to run it. A bad one is a reason, never a crash or a hang."""

import os
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx.helper import make_node

from epic_bench import api
from epic_bench.models import onnx_model
from models.networks import WEIGHTS, expected, head, save, save_convolution
from prediction.predicting import invoke, write_challenge

FILE = Path("model.onnx")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_challenge(Path("challenge"))


def raw():
    api.predict(FILE, "challenge", "x.txt.gz", raw_output="x.npy")
    return np.load("x.npy")


@pytest.mark.parametrize("batch", ["batch", None, 1, 4])
@pytest.mark.parametrize("encoding", ["one-hot", "one-hot-last", "codes"])
def test_each_encoding_with_a_free_or_a_fixed_batch(encoding, batch):
    save_convolution(FILE, batch, encoding=encoding)
    assert np.array_equal(raw(), expected())


def test_a_fixed_batch_cannot_grow():
    with pytest.raises(api.ModelError, match="takes 4 sequences at once"):
        api.predict(save_convolution(FILE, 4), "challenge", "x.txt.gz", batch_size=16)


def test_a_network_is_not_its_scores():
    with pytest.raises(api.InputError, match="is a model, not its scores"):
        api.convert(save_convolution(FILE), "challenge", "x.txt.gz")


def test_metadata_asks_for_both_orientations():
    save_convolution(FILE, average_orientations="true")
    mean = expected(
        lambda strand, contig, at: (head(strand, contig, at) + head(1 - strand, contig, at, True)) / 2
    )
    assert np.array_equal(raw(), mean)


def test_a_free_length_is_stated_in_the_metadata_or_by_a_setting():
    nodes, weights = [make_node("Conv", ["x", "w"], ["y"])], {"w": WEIGHTS}
    save(FILE, nodes, ["batch", 4, "length"], weights, input_length="58", bin_size="1")
    assert np.array_equal(raw(), expected())
    command = ["predict", "--model", FILE, "--challenge", "challenge", "--output", "y.txt.gz", "--set"]
    assert "Each tile of 208 bases gave the central 200" in invoke(*command, "input_length=208")
    assert "There is no setting 'length'" in invoke(*command, "length=208", status=1)


def save_with_weights(location="model.onnx.data"):
    network = onnx.load(save_convolution(FILE))
    onnx.save(network, FILE, save_as_external_data=True, size_threshold=0, location=location)


@pytest.mark.parametrize("move", [Path.rename, lambda file, link: link.symlink_to(file.resolve())])
def test_weights_beside_the_network_are_read_and_may_move_with_it(move):
    save_with_weights()
    assert np.array_equal(raw(), expected())
    for ending in ("", ".data"):
        move(Path(f"model.onnx{ending}"), Path(f"challenge/other.onnx{ending}"))
    api.predict("challenge/other.onnx", "challenge", "y.txt.gz", raw_output="y.npy")
    assert np.array_equal(np.load("y.npy"), expected())


def test_a_gpu_that_was_asked_for_is_used_or_the_run_stops(monkeypatch):
    save_convolution(FILE)
    monkeypatch.setenv("EPIC_BENCH_GPU", "true")
    with pytest.raises(api.InputError, match=r"Uninstall onnxruntime.*install onnxruntime-gpu"):
        raw()
    # A build for a GPU that cannot start it falls back to the CPU, as this one does.
    monkeypatch.delenv("EPIC_BENCH_GPU")
    monkeypatch.setattr(onnx_model.onnxruntime, "get_available_providers", lambda: ["CUDAExecutionProvider"])
    with (
        pytest.raises(api.InputError, match="could not start CUDAExecutionProvider"),
        pytest.warns(UserWarning, match="CUDA"),
    ):
        raw()
    assert not Path("x.txt.gz").exists()
    monkeypatch.setenv("EPIC_BENCH_GPU", "false")
    assert np.array_equal(raw(), expected())
    assert "CPUExecutionProvider" in Path("x.prediction.json").read_text()


def test_a_path_may_begin_with_a_tilde(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    api.predict(f"~/{save_convolution(FILE)}", "challenge", "x.txt.gz", raw_output="x.npy")
    assert np.array_equal(np.load("x.npy"), expected())


def with_weights_that_are(change):
    def write():
        save_with_weights()
        change(Path("model.onnx.data"))

    return write


def with_many_faults():
    nodes = [make_node("F", ["x"], list("yzw"), domain="my")]
    save(FILE, nodes, [1, 4, "n"], outputs="yzw", crop="wide")


def with_an_external_constant():
    tensor = onnx.TensorProto(name="c", data_type=1, dims=[1], data_location=onnx.TensorProto.EXTERNAL)
    tensor.external_data.add(key="location", value="challenge/challenge.json")
    save(FILE, [make_node("Constant", [], ["c"], value=tensor), make_node("Add", ["x", "c"], ["y"])], [1, 9])


BAD = {
    "cut short": (lambda: FILE.write_bytes(save_convolution(FILE).read_bytes()[:200]), "cut short, damaged"),
    "empty": (FILE.touch, "has 0 inputs"),
    "external weights": (lambda: save_with_weights("weights.bin"), "weights in another file"),
    "no weights": (with_weights_that_are(Path.unlink), "are missing"),
    "linked weights": (with_weights_that_are(lambda file: file.symlink_to(file.rename("w"))), "is a link"),
    "short weights": (with_weights_that_are(lambda file: os.truncate(file, 9)), "cannot load"),
    "huge weights": (with_weights_that_are(lambda file: os.truncate(file, 2 * 10**9)), "limit of 2 GB"),
    "many": (with_many_faults, "crop must be.*custom operator.*setting input_length"),
    "an external constant": (with_an_external_constant, "weights in another file"),
    "custom": (
        lambda: save(FILE, [make_node("F", ["x"], ["y"], domain="my")], [1, 9]),
        "custom operator my.F",
    ),
    "unknown": (lambda: save(FILE, [make_node("Fancy", ["x"], ["y"])], [1, 9]), "cannot load"),
    "free length": (lambda: save(FILE, [make_node("Neg", ["x"], ["y"])], [1, 4, "n"]), r"\(1, 4, free\)"),
    "huge input": (lambda: save(FILE, [make_node("Neg", ["x"], ["y"])], [10**6, 999]), "The limits are"),
    "four tracks": (lambda: save(FILE, [make_node("Neg", ["x"], ["y"])], [1, 4, 9]), "has 4 channels"),
    "two heads": (
        lambda: save(FILE, [make_node("Neg", ["x"], [name]) for name in "yz"], [1, 9], outputs="yz"),
        "y: .1, 9., z: .1, 9..*select",
    ),
    "metadata": (lambda: save_convolution(FILE, bin_size="wide"), "bin_size must be a whole number"),
}


@pytest.mark.parametrize("name", BAD)
def test_a_bad_file_is_named(name):
    write, message = BAD[name]
    write()
    with pytest.raises(api.ModelError, match=message):
        raw()


def test_an_oversized_file_is_not_read():
    with FILE.open("wb") as file:
        file.truncate(2 * 10**9 + 1)
    with pytest.raises(api.ModelError, match="over the limit of 2 GB"):
        raw()
