"""Networks from PyTorch, Keras and bpnet-lite. CI has those libraries, and `make test` does not."""

import os
import threading
from pathlib import Path

import numpy as np
import pytest
import torch
from bpnetlite import BPNet
from torch import nn

from epic_bench import api
from epic_bench.game.server.app import create_app
from epic_bench.game.server.settings import ServerSettings
from epic_bench.models.served import network_predictor
from game.asking import track_request
from prediction.predicting import write_challenge

os.environ["KERAS_BACKEND"] = "torch"
import keras  # It reads the backend's name as it is imported.


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_challenge(Path("tiny"))
    keras.utils.set_random_seed(0)


def predicted(model, **settings):
    record = api.predict(model, "tiny", "x.txt.gz", raw_output="x.npy", settings=settings)
    return np.load("x.npy"), record["model"]


class TwoHeads(nn.Module):
    """It pads inside, and sees 26 bases to either side."""

    def __init__(self):
        super().__init__()
        self.body = nn.Sequential(
            *(nn.Conv1d(4, 32, 21, padding=10), nn.BatchNorm1d(32), nn.ReLU(), nn.Dropout(0.2)),
            *(nn.Conv1d(32, 32, 3, padding=16, dilation=16), nn.ReLU()),
        )
        self.profile, self.total = nn.Conv1d(32, 2, 1), nn.Linear(32, 1)

    def forward(self, sequence):
        features = self.body(sequence)
        return self.total(features.mean(2)), self.profile(features)


def by_hand(network, crop):
    @torch.no_grad()
    def log_rates(batch):
        total, logits = sorted(network.eval()(torch.from_numpy(batch)), key=torch.numel)
        rates = logits.flatten(1).log_softmax(1).view_as(logits) + total[..., None]
        return rates[..., crop : rates.shape[2] - crop].numpy()

    return log_rates


def test_a_module_is_given_as_it_is_and_left_as_it_was():
    network = TwoHeads()
    network.total.eval()
    values, found = predicted(api.Model(network, 300))
    assert (network.body[3].training, network.total.training) == (True, False)
    assert found["crop"] == 26
    assert values == pytest.approx(predicted(api.Model(by_hand(network, 26), 300, 248))[0], abs=1e-5)
    assert values == pytest.approx(predicted(api.Model(network.double(), 300))[0], abs=1e-5)


def test_a_function_of_a_module_in_training_mode_is_refused():
    network = TwoHeads()
    with pytest.raises(api.ModelError, match="Dropout in training mode"):
        predicted(api.Model(lambda batch: network(torch.from_numpy(batch)), 300))


def test_a_module_is_served_from_another_thread():
    app, replies = create_app(network_predictor(api.Model(TwoHeads(), 300), "net"), ServerSettings()), []
    request = track_request({"w": "ACGT" * 200})
    thread = threading.Thread(target=lambda: replies.append(app.test_client().post("/predict", json=request)))
    thread.start()
    thread.join()
    (task,) = replies[0].json["prediction_tasks"]
    assert (len(task["predictions"]["w"]), task["scale_prediction_actual"]) == (800, "log")


@pytest.mark.parametrize(
    "exporter", ["default", "TorchScript, of any length", "TorchScript, in half precision"]
)
def test_pytorchs_exports_give_the_modules_scores(exporter):
    network, batch = TwoHeads().eval(), torch.zeros(2, 4, 300)
    wanted = predicted(api.Model(by_hand(network, 26), 300, 248))[0]
    if exporter == "default":
        torch.onnx.export(network, (batch,), "net.onnx")
        assert Path("net.onnx.data").stat().st_size
    elif "length" in exporter:
        free = {"input_names": ["x"], "dynamic_axes": {"x": [0, 2]}}
        torch.onnx.export(network, (batch,), "net.onnx", dynamo=False, **free)
    else:
        torch.onnx.export(network.half(), (batch.half(),), "net.onnx", dynamo=False)
    values, found = predicted("net.onnx", input_length=300)
    assert found["crop"] == 26
    assert values == pytest.approx(wanted, abs=1e-2 if "half" in exporter else 1e-5)


def exported(sequence, outputs):
    network = keras.Model(sequence, outputs)
    network(np.zeros((1, *sequence.shape[1:]), "f4"))
    network.export("net.onnx", format="onnx", verbose=False)
    return network


def test_keras_with_channels_last_and_bins():
    sequence = keras.Input((404, 4))
    features = keras.layers.MaxPooling1D(8)(keras.layers.Conv1D(16, 21, activation="relu")(sequence))
    network = exported(sequence, keras.layers.Conv1D(3, 1)(features))
    values, found = predicted("net.onnx", channels="2,0")
    assert (found["bin_size"], found["output_length"]) == (8, 384)

    def stated(batch):
        return network.predict_on_batch(batch).transpose(0, 2, 1)[:, [2, 0]]

    wanted = predicted(api.Model(stated, 404, 384, encoding="one-hot-last", bin_size=8, crop=0))[0]
    assert values == pytest.approx(wanted, abs=1e-5)


def test_keras_with_a_dense_last_layer_as_in_clipnet():
    sequence = keras.Input((200, 4))
    features = keras.layers.MaxPooling1D(2)(keras.layers.Conv1D(8, 8, activation="relu")(sequence))
    heads = [keras.layers.Dense(size, "softplus")(keras.layers.Flatten()(features)) for size in (200, 1)]
    network = exported(sequence, heads)
    with pytest.raises(
        api.ModelError, match=r"scale=linear.*cannot tell.*100, bin_size=1 and joined_strands=true"
    ):
        predicted("net.onnx")

    def log_rates(batch):
        weights, total = network.predict_on_batch(batch)
        return np.log(weights / weights.sum(axis=1, keepdims=True) * total).reshape(-1, 2, 100)

    wanted = pytest.approx(predicted(api.Model(log_rates, 200, 100, encoding="one-hot-last"))[0], abs=1e-5)
    assert predicted("net.onnx", scale="linear", joined_strands=True)[0] == wanted
    assert predicted(api.Model(network, 200, 100, encoding="one-hot-last", scale="linear"))[0] == wanted


def test_a_bpnet_lite_network_needs_one_line():
    network = BPNet(n_filters=8, n_control_tracks=0, verbose=False)
    values, found = predicted(api.Model(network, 2114, 1000))
    assert (found["crop"], found["bin_size"], found["scale"]) == (0, 1, "log")
    assert values == pytest.approx(predicted(api.Model(by_hand(network, 0), 2114, 1000))[0], abs=1e-5)
