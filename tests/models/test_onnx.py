"""An ONNX file's shapes say how to run it. A bad one is a reason, never a crash or a hang."""

import hashlib
import os
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx.helper import make_node
from scipy.special import log_softmax

from epic_bench import api
from models.networks import (
    WEIGHTS,
    both_orientations,
    convolve,
    expected,
    predict_tiny,
    raw_scores,
    save,
    save_convolution,
    tiled,
)
from prediction.predicting import invoke

FILE = Path("model.onnx")
WEIGHTS_FILE = Path("model.onnx.data")
CONVOLUTION = make_node("Conv", ["x", "kernel"], ["y"])
NEGATION = make_node("Neg", ["x"], ["y"])
PREDICT = ["predict", "--model", FILE, "--challenge", "tiny", "--output", "y.txt.gz", "--raw-output", "y.npy"]


@pytest.mark.parametrize("batch", ["batch", None, 1, 4])
@pytest.mark.parametrize("encoding", ["one-hot", "one-hot-last", "codes"])
def test_each_encoding_with_a_free_or_a_fixed_batch(encoding, batch):
    assert np.array_equal(raw_scores(save_convolution(FILE, batch, encoding=encoding)), expected())


@pytest.mark.parametrize(
    ("shape", "kernel"),
    [(["batch", 4, 1, 108], WEIGHTS[:, :, None, :]), ([1, 4, 108, 1], WEIGHTS[:, :, :, None])],
)
def test_an_input_with_a_spare_axis(shape, kernel):
    assert np.array_equal(raw_scores(save(FILE, [CONVOLUTION], shape, {"kernel": kernel})), expected())


def test_a_fixed_batch_can_shrink_but_not_grow():
    save_convolution(FILE, 4)
    assert np.array_equal(raw_scores(FILE, batch_size=3), expected())
    with pytest.raises(api.ModelError, match="takes 4 sequences at once"):
        raw_scores(FILE, batch_size=16)


def test_a_network_is_not_its_scores():
    with pytest.raises(api.InputError, match="is a model, not its scores"):
        api.convert(save_convolution(FILE), "tiny", "x.txt.gz")


def test_metadata_asks_for_both_orientations():
    save_convolution(FILE, average_orientations="true")
    assert np.array_equal(raw_scores(FILE), expected(both_orientations))


def test_a_free_length_is_stated_in_the_metadata_or_by_a_setting():
    save(FILE, [CONVOLUTION], ["batch", 4, "length"], {"kernel": WEIGHTS}, input_length="58", bin_size="1")
    assert np.array_equal(raw_scores(FILE), expected())
    assert "Each tile of 208 bases gave the central 200" in invoke(*PREDICT, "--set", "input_length=208")
    assert "There is no setting 'length'" in invoke(*PREDICT, "--set", "length=208", status=1)


def save_with_three_outputs(**metadata):
    """It takes twos in the order AGCT and a channel for N, and gives logits, two totals and its input."""
    kernel = np.zeros((2, 5, 9), "f4")
    kernel[:, :4] = WEIGHTS[:, [0, 2, 1, 3]] / 2
    nodes = [
        make_node("Conv", ["x", "kernel"], ["Profile"]),
        make_node("ReduceMax", ["Profile"], ["counts"], axes=[2]),
        make_node("Identity", ["x"], ["echo"]),
    ]
    outputs = ["echo", "Profile", "counts"]
    return save(FILE, nodes, ["batch", 5, 108], {"kernel": kernel}, outputs=outputs, **metadata)


@pytest.mark.parametrize("where", ["metadata", "--set"])
def test_every_setting_can_be_metadata_or_set(where):
    def by_hand(batch):
        logits = convolve(batch)
        reads = np.expm1(logits[:, 1].max(axis=1).astype(float)).clip(1e-9)
        return log_softmax(logits, (1, 2)) + np.log(reads)[:, None, None]

    settings = {
        "select": "Profile,counts",
        "total_channels": "1",
        "alphabet": "AGCTN",
        "hot": "2",
        "scale": "log1p",
    }
    if where == "metadata":
        save_with_three_outputs(**settings)
        invoke(*PREDICT)
    else:
        save_with_three_outputs()
        invoke(*PREDICT, *(f"--set={key}={value}" for key, value in settings.items()))
    assert np.load("y.npy") == pytest.approx(raw_scores(tiled(by_hand)), abs=1e-4)


def test_outputs_are_refused_by_their_names():
    with pytest.raises(
        api.ModelError, match=r"echo: \(2, 5, 108\), Profile: \(2, 2, 100\), counts: .*select"
    ):
        raw_scores(save_with_three_outputs(alphabet="AGCTN"))


def test_a_record_can_be_given_back_but_not_to_a_file_of_another_encoding():
    _, record = predict_tiny(save_convolution(FILE, encoding="codes", crop="10", name="not mine"))
    assert record["model"]["name"] == FILE.name
    assert np.array_equal(raw_scores(FILE, settings=record["model"]), expected())
    with pytest.raises(api.ModelError, match="its encoding cannot be codes"):
        raw_scores(save_convolution(FILE), settings=record["model"])


def save_with_weights(location=WEIGHTS_FILE.name):
    network = onnx.load(save_convolution(FILE))
    onnx.save(network, FILE, save_as_external_data=True, size_threshold=0, location=location)


def link(file, new_name):
    new_name.symlink_to(file.resolve())


@pytest.mark.parametrize("move", [Path.rename, link])
def test_weights_beside_the_network_are_read_and_may_move_with_it(move):
    save_with_weights()
    scores, record = predict_tiny(FILE)
    assert np.array_equal(scores, expected())
    assert (
        record["weights_sha256"] == hashlib.sha256(FILE.read_bytes() + WEIGHTS_FILE.read_bytes()).hexdigest()
    )
    move(FILE, Path("tiny/other.onnx"))
    move(WEIGHTS_FILE, Path("tiny/other.onnx.data"))
    assert np.array_equal(raw_scores("tiny/other.onnx"), expected())


def test_a_gpu_that_was_asked_for_is_used_or_the_run_stops(monkeypatch):
    save_convolution(FILE)
    monkeypatch.setenv("EPIC_BENCH_GPU", "true")
    with pytest.raises(api.InputError, match=r"Uninstall onnxruntime.*install onnxruntime-gpu"):
        raw_scores(FILE)

    # A build for a GPU that cannot start it falls back to the CPU, as this one does.
    monkeypatch.delenv("EPIC_BENCH_GPU")
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: ["CUDAExecutionProvider"])
    with (
        pytest.raises(api.InputError, match="could not start CUDAExecutionProvider"),
        pytest.warns(UserWarning, match="CUDA"),
    ):
        raw_scores(FILE)
    assert not Path("x.txt.gz").exists()

    monkeypatch.setenv("EPIC_BENCH_GPU", "false")
    scores, record = predict_tiny(FILE)
    assert np.array_equal(scores, expected())
    assert record["provider"] == "CPUExecutionProvider"


def test_on_a_gpu_the_libraries_are_loaded_first_and_every_batch_has_one_shape(monkeypatch):
    events = []

    class SessionAsIfOnGpu(onnxruntime.InferenceSession):
        """Runs on the CPU, but says that it has CUDA."""

        def __init__(self, source, options, providers):
            events.append("started")
            super().__init__(source, options)

        def get_providers(self):
            return ["CUDAExecutionProvider"]

        def run(self, outputs, feed):
            events.append(feed["x"].shape)
            return super().run(outputs, feed)

    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: ["CUDAExecutionProvider"])
    monkeypatch.setattr(onnxruntime, "preload_dlls", lambda: events.append("preloaded"))
    monkeypatch.setattr(onnxruntime, "InferenceSession", SessionAsIfOnGpu)
    assert np.array_equal(raw_scores(save_convolution(FILE), batch_size=5), expected())
    assert events[:2] == ["preloaded", "started"]
    assert set(events[2:]) == {(5, 4, 108)}


def test_a_path_may_begin_with_a_tilde(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    assert np.array_equal(raw_scores(f"~/{save_convolution(FILE)}"), expected())


def cut_short():
    FILE.write_bytes(save_convolution(FILE).read_bytes()[:200])


def empty():
    FILE.touch()


def weights_of_another_name():
    save_with_weights("weights.bin")


def missing_weights():
    save_with_weights()
    WEIGHTS_FILE.unlink()


def linked_weights():
    save_with_weights()
    WEIGHTS_FILE.symlink_to(WEIGHTS_FILE.rename("elsewhere"))


def short_weights():
    save_with_weights()
    os.truncate(WEIGHTS_FILE, 9)


def huge_weights():
    save_with_weights()
    os.truncate(WEIGHTS_FILE, 2 * 10**9)


def huge_file():
    FILE.touch()
    os.truncate(FILE, 2 * 10**9 + 1)


def three_faults():
    save(FILE, [make_node("F", ["x"], ["y"], domain="my")], [1, 4, "length"], crop="wide")


def constant_from_another_file():
    tensor = onnx.TensorProto(name="c", data_type=1, dims=[1], data_location=onnx.TensorProto.EXTERNAL)
    tensor.external_data.add(key="location", value="tiny/challenge.json")
    save(FILE, [make_node("Constant", [], ["c"], value=tensor), make_node("Add", ["x", "c"], ["y"])], [1, 9])


def custom_operator():
    save(FILE, [make_node("F", ["x"], ["y"], domain="my")], [1, 9])


def unknown_operator():
    save(FILE, [make_node("Fancy", ["x"], ["y"])], [1, 9])


def two_equal_outputs():
    save(FILE, [NEGATION, make_node("Neg", ["x"], ["z"])], [1, 9], outputs=["y", "z"])


def bad_metadata():
    save_convolution(FILE, bin_size="wide")


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (cut_short, "cut short, damaged"),
        (empty, "has 0 inputs"),
        (weights_of_another_name, "weights in another file"),
        (missing_weights, "are missing"),
        (linked_weights, "is a link"),
        (short_weights, "cannot load"),
        (huge_weights, "limit of 2 GB"),
        (huge_file, "over the limit of 2 GB"),
        (three_faults, "crop must be.*custom operator.*setting input_length"),
        (constant_from_another_file, "weights in another file"),
        (custom_operator, "custom operator my.F"),
        (unknown_operator, "cannot load"),
        (two_equal_outputs, r"y: \(1, 9\), z: \(1, 9\).*setting select"),
        (bad_metadata, "bin_size must be a whole number"),
    ],
)
def test_a_bad_file_is_named(write, message):
    write()
    with pytest.raises(api.ModelError, match=message):
        raw_scores(FILE)


@pytest.mark.parametrize(
    ("shape", "message"),
    [
        ([1, 4, "length"], r"\(1, 4, free\)\. State its length"),
        ([10**6, 999], "The limits are"),
        ([1, 4, 9], "has 4 channels"),
        ([1, 5, 9], r"\(1, 5, 9\), where \(batch, 4, length\)"),
        ([1, 4, 2, 9], r"\(1, 4, 2, 9\), where"),
        ([1, 4, 4], "State the setting encoding"),
    ],
)
def test_a_bad_shape_is_named(shape, message):
    with pytest.raises(api.ModelError, match=message):
        raw_scores(save(FILE, [NEGATION], shape))
