"""Networks from PyTorch and Keras. CI has those libraries, and `make test` does not."""

import copy
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import torch
from torch import nn

from epic_bench import api
from epic_bench.game.server.app import create_app
from epic_bench.game.server.settings import ServerSettings
from epic_bench.models.pytorch import TorchModule
from epic_bench.models.served import network_predictor
from game.asking import track_request
from models.networks import predict_tiny, raw_scores
from prediction.predicting import write_challenge

os.environ["KERAS_BACKEND"] = "torch"
import keras  # It reads the backend's name as it is imported.

LENGTH = 300
REACH = 26
EXAMPLE_BATCH = torch.zeros(2, 4, LENGTH)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_challenge(Path("tiny"))
    keras.utils.set_random_seed(0)


class TwoHeads(nn.Module):
    """It gives a log total and logits. It pads inside, and sees `REACH` bases to either side."""

    def __init__(self):
        super().__init__()
        self.dropout = nn.Dropout(0.2)
        self.body = nn.Sequential(
            nn.Conv1d(4, 32, 21, padding=10),
            nn.BatchNorm1d(32),
            nn.ReLU(),
            self.dropout,
            nn.Conv1d(32, 32, 3, padding=16, dilation=16),
            nn.ReLU(),
        )
        self.profile = nn.Conv1d(32, 2, 1)
        self.total = nn.Linear(32, 1)

    def forward(self, sequence):
        features = self.body(sequence)
        return self.total(features.mean(2)), self.profile(features) * 0.5


def described(network, **settings):
    return api.Model(network, LENGTH, scale="log", **settings)


def scores_by_hand(network, tolerance=1e-5):
    """Returns the raw scores of a `TwoHeads`, with its total shared out and its ends cropped in PyTorch."""
    network = copy.deepcopy(network).eval()

    @torch.no_grad()
    def log_rates(batch):
        total, logits = network(torch.from_numpy(batch))
        log_shares = logits.flatten(1).log_softmax(1).view_as(logits)
        return (log_shares + total[..., None])[..., REACH:-REACH].numpy()

    return pytest.approx(raw_scores(api.Model(log_rates, LENGTH, LENGTH - 2 * REACH)), abs=tolerance)


def test_a_module_is_given_as_it_is_and_left_as_it_was():
    network = TwoHeads()
    network.total.eval()
    wanted = scores_by_hand(network)
    scores, record = predict_tiny(described(network))
    assert network.dropout.training
    assert not network.total.training
    assert record["model"]["crop"] == REACH
    assert scores == wanted
    assert raw_scores(described(network.double())) == wanted


def test_a_function_of_a_module_in_training_mode_is_refused():
    network = TwoHeads()
    with pytest.raises(api.ModelError, match="Dropout in training mode"):
        raw_scores(described(lambda batch: network(torch.from_numpy(batch))))


def exported_program(network):
    return torch.export.export(network, (EXAMPLE_BATCH,))


def exported_module(network):
    return exported_program(network).module()


def exported_for_any_batch_and_loaded(network):
    any_batch = [{0: torch.export.Dim("batch")}]
    torch.export.save(torch.export.export(network, (EXAMPLE_BATCH,), dynamic_shapes=any_batch), "net.pt2")
    return torch.export.load("net.pt2").module()


def scripted(network):
    return torch.jit.script(network)


def frozen(network):
    return torch.jit.freeze(torch.jit.script(network))


def traced_and_frozen_in_double_precision(network):
    return torch.jit.freeze(torch.jit.trace(network.double(), EXAMPLE_BATCH.double()))


@pytest.mark.parametrize(
    "convert",
    [
        exported_program,
        exported_module,
        exported_for_any_batch_and_loaded,
        scripted,
        frozen,
        traced_and_frozen_in_double_precision,
    ],
)
def test_an_exported_or_frozen_module_gives_the_modules_scores_and_has_a_checksum(convert):
    network = TwoHeads().eval()
    wanted = scores_by_hand(network)
    scores, record = predict_tiny(described(convert(network)))
    assert scores == wanted
    _, other_record = predict_tiny(described(convert(TwoHeads().eval())))
    assert record["weights_sha256"] != other_record["weights_sha256"]


def test_a_module_that_was_exported_in_training_mode_is_refused():
    with pytest.raises(api.ModelError, match="Dropout in training mode"):
        raw_scores(described(exported_module(TwoHeads())))


def test_the_checksum_follows_the_weights_alone():
    def checksum(network, **settings):
        _, record = predict_tiny(described(network, **settings))
        return record["weights_sha256"]

    network = TwoHeads()
    before = checksum(network)
    assert checksum(copy.deepcopy(network), name="copy", batch_size=3) == before
    network.total.bias.data += 1e-6
    assert checksum(network) != before


def test_a_module_with_sparse_weights_runs_without_a_checksum():
    network = TwoHeads()
    network.register_buffer("unused", torch.eye(3).to_sparse())
    _, record = predict_tiny(described(network))
    assert "weights_sha256" not in record


def test_on_a_gpu_every_batch_has_one_shape(monkeypatch):
    monkeypatch.setattr(TorchModule, "is_on_gpu", True)
    network = TwoHeads()
    wanted = scores_by_hand(network)
    shapes = set()
    network.register_forward_pre_hook(lambda _, inputs: shapes.add(inputs[0].shape))
    assert raw_scores(described(network, batch_size=5)) == wanted
    assert shapes == {(5, 4, LENGTH)}


def test_a_module_is_served_from_another_thread():
    client = create_app(network_predictor(described(TwoHeads()), "net"), ServerSettings()).test_client()
    with ThreadPoolExecutor() as other_thread:
        reply = other_thread.submit(client.post, "/predict", json=track_request({"w": "ACGT" * 200})).result()
    (task,) = reply.json["prediction_tasks"]
    assert len(task["predictions"]["w"]) == 800
    assert task["scale_prediction_actual"] == "log"


def default_export(network):
    torch.onnx.export(network, (EXAMPLE_BATCH,), "net.onnx")
    assert Path("net.onnx.data").stat().st_size


def torchscript_export_of_any_length(network):
    free_axes = {"input_names": ["x"], "dynamic_axes": {"x": [0, 2]}}
    torch.onnx.export(network, (EXAMPLE_BATCH,), "net.onnx", dynamo=False, **free_axes)


def torchscript_export_in_half_precision(network):
    torch.onnx.export(network.half(), (EXAMPLE_BATCH.half(),), "net.onnx", dynamo=False)


@pytest.mark.parametrize(
    ("export", "tolerance"),
    [
        (default_export, 1e-5),
        (torchscript_export_of_any_length, 1e-5),
        (torchscript_export_in_half_precision, 1e-2),
    ],
)
def test_pytorchs_onnx_files_give_the_modules_scores(export, tolerance):
    network = TwoHeads().eval()
    wanted = scores_by_hand(network, tolerance)
    export(network)
    scores, record = predict_tiny("net.onnx", settings={"input_length": LENGTH, "scale": "log"})
    assert record["model"]["crop"] == REACH
    assert scores == wanted


def exported_from_keras(sequence, outputs):
    """Returns the Keras model, which is also saved as `net.onnx`."""
    network = keras.Model(sequence, outputs)
    network(np.zeros((1, *sequence.shape[1:]), "f4"))
    network.export("net.onnx", format="onnx", verbose=False)
    return network


def test_keras_with_channels_last_and_bins():
    sequence = keras.Input((404, 4))
    features = keras.layers.Conv1D(16, 21, activation="relu")(sequence)
    features = keras.layers.MaxPooling1D(8)(features)
    network = exported_from_keras(sequence, keras.layers.Conv1D(3, 1)(features))
    scores, record = predict_tiny("net.onnx", settings={"channels": "2,0"})
    assert record["model"]["bin_size"] == 8
    assert record["model"]["output_length"] == 384

    def strands(batch):
        return network.predict_on_batch(batch).transpose(0, 2, 1)[:, [2, 0]]

    twin = api.Model(strands, 404, 384, encoding="one-hot-last", bin_size=8, crop=0)
    assert scores == pytest.approx(raw_scores(twin), abs=1e-5)


def test_keras_with_a_dense_last_layer_as_in_clipnet():
    sequence = keras.Input((200, 4))
    features = keras.layers.Conv1D(8, 8, activation="relu")(sequence)
    features = keras.layers.Flatten()(keras.layers.MaxPooling1D(2)(features))
    heads = [keras.layers.Dense(size, "softplus")(features) for size in (200, 1)]
    network = exported_from_keras(sequence, heads)
    with pytest.raises(
        api.ModelError, match=r"scale=linear.*cannot tell.*100, bin_size=1 and joined_strands=t"
    ):
        raw_scores("net.onnx")

    def log_rates(batch):
        weights, total = network.predict_on_batch(batch)
        return np.log(weights / weights.sum(axis=1, keepdims=True) * total).reshape(-1, 2, 100)

    wanted = pytest.approx(raw_scores(api.Model(log_rates, 200, 100, encoding="one-hot-last")), abs=1e-5)
    assert raw_scores("net.onnx", settings={"scale": "linear", "joined_strands": True}) == wanted
    for function in (network, network.predict_on_batch):
        scores, record = predict_tiny(api.Model(function, 200, 100, encoding="one-hot-last", scale="linear"))
        assert scores == wanted
        assert "weights_sha256" in record
