"""Runs each recipe of the manual on its package's real class, small and with random weights.

Its scores must be what the package itself predicts from the same DNA. CI has these packages, and `make test`
does not.
"""

import json
import re
import sys
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import cherimoya
import cli.clipnet  # personalbpnet installs its commands as the package `cli`.
import cli.tf
import enformer_pytorch
import h5py
import numpy as np
import personal_bpnet
import pytest
import torch
import transformers
from bpnetlite import BPNet
from cli._common import average_profile_and_counts
from tangermeme.predict import predict
from tangermeme.utils import one_hot_encode

from epic_bench import api
from models.networks import expected
from places import ROOT
from prediction.predicting import GENOME, ROWS, write_challenge

FILTERS = 8
COMPLEMENT = str.maketrans("ACGT", "TGCA")
# A total this low has few enough reads to tell log(reads) from log(1 + reads).
LOG1P_READS = 1.5


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_challenge(Path("tiny"))
    torch.manual_seed(0)


def raw_scores_by_recipe(heading):
    """Saves the recipe under that heading as a file, and returns the raw scores of its model."""
    page = (ROOT / "docs/recipes.md").read_text()
    section = page.split(f"\n## {heading}\n")[1]
    Path("recipe.py").write_text(re.search(r"```py\n(.*?)```", section, re.DOTALL)[1])
    api.predict("recipe.py:model", "tiny", "x.txt.gz", raw_output="x.npy")
    return np.load("x.npy")


def by_package(predict_tiles, input_length, output_length):
    """Returns the values in template order. `predict_tiles` takes strings, and gives (tiles, 2, bases)."""
    margin = (input_length - output_length) // 2
    places = sorted(
        {(contig, at // output_length) for contig, start, end in ROWS for at in range(start, end)}
    )
    sequences = []
    for contig, number in places:
        padded = "N" * margin + re.sub("[^ACGT]", "N", GENOME[contig].upper()) + "N" * input_length
        start = number * output_length
        sequences.append(padded[start : start + input_length])
    with torch.no_grad():
        tiles = dict(zip(places, np.asarray(predict_tiles(sequences)), strict=True))
    return expected(lambda strand, contig, at: tiles[contig, at // output_length][strand, at % output_length])


def assert_same_rates(log_rates, package_rates):
    assert package_rates.std() > 0.01 * package_rates.mean() > 0, "The network is too flat to show a fault."
    np.testing.assert_allclose(np.exp(log_rates), package_rates, rtol=2e-4, atol=1e-4 * package_rates.mean())


def predict_few_reads(network):
    """Makes the total of a network of BPNet's family positive for every sequence, and low."""
    torch.nn.init.uniform_(network.linear.weight, 0, 0.05)
    torch.nn.init.constant_(network.linear.bias, LOG1P_READS)


def one_hot(sequences):
    return torch.stack([one_hot_encode(sequence) for sequence in sequences]).float()


def by_command(command, weights, *options):
    """Returns a function of strings that runs one of personalbpnet's own `predict` commands on them."""

    def predict_tiles(sequences):
        flank = "N" * 10  # It skips a window that touches the end of a contig.
        records = [f">tile{number}\n{flank}{bases}{flank}\n" for number, bases in enumerate(sequences)]
        loci = [f"tile{number}\t0\t{len(flank + bases + flank)}\n" for number, bases in enumerate(sequences)]
        Path("tiles.fa").write_text("".join(records))
        Path("tiles.bed").write_text("".join(loci))
        files = ["-f", "tiles.fa", "-b", "tiles.bed", "-o", "tracks.npz", "-m", weights]
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(sys, "argv", ["command", "predict", *files, *options])
            patch.setattr(command, "set_cpu_threads", lambda: None)
            command.cli()
        return np.load("tracks.npz")["arr_0"].reshape(len(sequences), 2, -1)

    return predict_tiles


@pytest.mark.parametrize("control_tracks", [0, 2])
def test_bpnet_lite(control_tracks):
    network = BPNet(n_filters=FILTERS, n_control_tracks=control_tracks, verbose=False)
    predict_few_reads(network)
    torch.save(network, "bpnet.torch")

    def predict_tiles(sequences):
        controls = (torch.zeros(len(sequences), control_tracks, 2114),) if control_tracks else None
        return average_profile_and_counts([predict(network, one_hot(sequences), controls, device="cpu")])

    assert_same_rates(raw_scores_by_recipe("bpnet-lite"), by_package(predict_tiles, 2114, 1000))


def test_cherimoya():
    network = cherimoya.Cherimoya(n_filters=FILTERS, signal_groups=[2, 2], compile=False, verbose=False)
    torch.nn.init.normal_(network.iconv.weight, std=0.2)
    network.linear.bias.data = torch.tensor([2 * LOG1P_READS, LOG1P_READS])
    network.save("cherimoya.torch")

    def predict_tiles(sequences):
        return predict(cherimoya.ExpectedCountsWrapper(network), one_hot(sequences), device="cpu")[:, 2:]

    assert_same_rates(raw_scores_by_recipe("Cherimoya"), by_package(predict_tiles, 2114, 1000))


def test_procapnet(monkeypatch):
    monkeypatch.setattr(personal_bpnet, "ProCapNet", partial(personal_bpnet.ProCapNet, n_filters=FILTERS))
    network = personal_bpnet.ProCapNet()
    predict_few_reads(network)
    torch.save(network.state_dict(), "procapnet.torch")

    def predict_tiles(sequences):
        return average_profile_and_counts([predict(network, one_hot(sequences), device="cpu")])

    assert_same_rates(raw_scores_by_recipe("ProCapNet"), by_package(predict_tiles, 2114, 1000))


def test_clipnet_in_pytorch(monkeypatch):
    monkeypatch.setattr(personal_bpnet, "CLIPNET", partial(personal_bpnet.CLIPNET, n_filters=FILTERS))
    network = personal_bpnet.CLIPNET()
    predict_few_reads(network)
    torch.save(network.state_dict(), "clipnet.torch")

    predict_tiles = by_command(cli.clipnet, "clipnet.torch", "--n_filters", str(FILTERS))
    assert_same_rates(raw_scores_by_recipe("CLIPNET in PyTorch"), by_package(predict_tiles, 2114, 1000))


def save_keras_weights_of_clipnet(path):
    """Random weights, under the names and in the shapes that the original CLIPNET's files have."""
    random = np.random.default_rng(0)
    kernels = {
        "conv1d": [(8, 4, 64), (4, 64, 128), (1, 128, 64)] + [(3, 64, 64)] * 9,
        "dense": [(7872, 1000), (64, 1)],
    }
    normalised_channels = [4, 64, 128] + [64] * 18 + [1000, 1]

    with h5py.File(path, "w") as file:

        def save_layer(kind, number, **arrays):
            layer = f"{kind}_{number}" if number else kind
            for name, values in arrays.items():
                file[f"model_weights/{layer}/{layer}/{name}:0"] = values.astype("f4")

        for kind, shapes in kernels.items():
            for number, shape in enumerate(shapes):
                kernel = random.normal(size=shape) / np.sqrt(np.prod(shape[:-1]))
                if shape[-1] == 1:
                    kernel = np.abs(kernel)  # or the total might be 0 for every sequence
                save_layer(kind, number, kernel=kernel, bias=np.zeros(shape[-1]))
        for number, channels in enumerate(normalised_channels):
            ones = np.ones(channels)
            zeros = np.zeros(channels)
            statistics = {"moving_mean": zeros, "moving_variance": ones}
            save_layer("batch_normalization", number, gamma=ones, beta=zeros, **statistics)


def test_clipnet_from_tensorflow():
    save_keras_weights_of_clipnet("fold_1.h5")
    package_rates = by_package(by_command(cli.tf, "fold_1.h5"), 1000, 500)
    assert_same_rates(raw_scores_by_recipe("CLIPNET from TensorFlow"), package_rates)


def test_enformer():
    heads = {"human": 20, "mouse": 18}
    sizes = {"dim": 6, "dim_divisible_by": 3, "depth": 1, "heads": 1, "attn_dim_key": 4}
    network = enformer_pytorch.Enformer.from_hparams(output_heads=heads, **sizes)
    # Batch normalisation learns the scale of its input, without which the sequence would hardly show.
    for layer in network.modules():
        if isinstance(layer, torch.nn.BatchNorm1d):
            layer.momentum = 1
    network(torch.randint(4, (1, 196_608)))
    network.eval().save_pretrained("enformer", safe_serialization=False)

    def track(sequences):
        return network(sequences)["human"][:, :, 17].repeat_interleave(128, dim=1)

    def predict_tiles(sequences):
        reverse_complements = [sequence.translate(COMPLEMENT)[::-1] for sequence in sequences]
        return torch.stack([track(sequences), track(reverse_complements).flip(1)], dim=1)

    assert_same_rates(np.log(raw_scores_by_recipe("Enformer")), by_package(predict_tiles, 196_608, 114_688))


def test_a_transformers_model_with_a_head_for_each_token():
    vocabulary = ["<unk>", "<pad>", "<mask>", "<cls>", "<eos>", "A", "T", "C", "G", "N"]
    Path("vocab.txt").write_text("\n".join(vocabulary))
    tokenizer = transformers.EsmTokenizer("vocab.txt")
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    config = transformers.EsmConfig(
        len(vocabulary), pad_token_id=tokenizer.pad_token_id, initializer_range=0.3, **sizes
    )
    network = transformers.EsmForTokenClassification(config).eval()
    tokenizer.save_pretrained("fine-tuned")
    network.save_pretrained("fine-tuned")

    def predict_tiles(sequences):
        logits = network(**tokenizer(sequences, return_tensors="pt")).logits
        unused = 1 + 100  # the special token, and the crop
        return logits[:, unused:-unused].transpose(1, 2).exp()

    found = raw_scores_by_recipe("A transformers model with a head for each token")
    assert_same_rates(found, by_package(predict_tiles, 1000, 800))


class PuffinStandIn(torch.nn.Module):
    """It has Puffin's habits: ten padded tracks, 325 bases of reach, and a checkpoint as `state_dict`."""

    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.convolution = torch.nn.Conv1d(4, 10, kernel_size=651, padding=325)
        self.state_dict = {}

    def forward(self, one_hot):
        return torch.nn.functional.softplus(self.convolution(one_hot))


def test_puffin_on_a_stand_in(monkeypatch):
    monkeypatch.setitem(sys.modules, "puffin", SimpleNamespace(Puffin=PuffinStandIn))
    pro_cap_strands = [4, 5]

    def predict_tiles(sequences):
        bases = one_hot(sequences)
        is_n = bases.sum(dim=1, keepdim=True) == 0
        tracks = PuffinStandIn()(torch.where(is_n, 0.25, bases))
        return tracks[:, pro_cap_strands, 325:-325]

    np.testing.assert_allclose(
        raw_scores_by_recipe("Puffin"), by_package(predict_tiles, 1650, 1000), atol=1e-5
    )
    record = json.loads(Path("x.prediction.json").read_text())
    assert record["scale"] == "log1p"
    assert record["weights_sha256"]
