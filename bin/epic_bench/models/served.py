"""Each kind of model as a GAME Predictor: random values, k-mer models, a function and a network."""

import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from epic_bench.array_types import Array
from epic_bench.challenge.genome import N, base_codes
from epic_bench.errors import InputError, PredictorError
from epic_bench.game.server.answer import DIMENSIONS, Predictor
from epic_bench.game.server.request import PredictionTask
from epic_bench.game.wire import MODEL_KEY, OPPOSITE_STRAND
from epic_bench.models import kmer, loading
from epic_bench.models.model import AnyModel, Ensemble
from epic_bench.models.network import Runner
from epic_bench.models.probing import probe
from epic_bench.models.rates import log_rates
from epic_bench.models.settings import checked_settings
from epic_bench.storage.streams import as_path

_CHECKSUM_DIGITS = 8  # in the name of a served network


def random_predictor(seed: int | None) -> Predictor:
    """Returns a Predictor of uniform values in 0..1.

    With a `seed`, the values depend only on the seed, the task and the sequence.
    """

    def predict(sequence: str, readout: str, task: PredictionTask) -> Any:
        """Returns one value, a track or a square of contacts, as `readout` asks."""
        asked = {key: getattr(task, key) for key in ("cell_type", "name", "scale", "species", "type")}
        digest = hashlib.sha256((json.dumps([seed, asked]) + sequence).encode()).digest()
        generator = np.random.default_rng(None if seed is None else int.from_bytes(digest))
        values = generator.random((len(sequence),) * DIMENSIONS[readout])
        if values.ndim == 2:
            return np.triu(values) + np.triu(values, 1).T  # A contact between two bases has no direction.
        return values

    described = {
        "model": "EPIC Bench Test Predictor",
        "description": "Random values between 0 and 1 for any task, to test Evaluators and workflows.",
        "bin_size": 1,
        "expression_strand_specific": False,
    }
    return Predictor("epic_bench_test_predictor", predict, described, tuple(DIMENSIONS))


def kmer_predictor(models: Sequence[kmer.KmerModel]) -> Predictor:
    """Returns a Predictor that answers each task with the k-mer model of its species."""

    def predict(sequence: str, readout: str, task: PredictionTask) -> Any:
        if not task.type.startswith("expression"):
            raise PredictorError(f"this model predicts expression, not {task.type}")
        track = kmer.for_species(models, task.species).track(sequence)
        return track if readout == "track" else track.mean()

    described = {
        "model": "EPIC Bench k-mer baseline",
        "description": "The share of train positions with the same word at which transcription starts.",
        "features": ["expression_pol2"] * len(models),
        "species": [model.species for model in models],
        "bin_size": 1,
        "expression_strand_specific": True,
    }
    return Predictor(kmer.NAME, predict, described, ("track", "point"))


def function_predictor(function: Callable[[str], ArrayLike], name: str) -> Predictor:
    """Returns a Predictor that answers every task with the function's value for each base of a sequence."""

    def predict(sequence: str, readout: str, task: PredictionTask) -> Any:
        # A copy, since the function may fill the same buffer again for the request's next sequence.
        return np.asarray(function(sequence)).copy()

    return Predictor(name, predict, {"model": name, "bin_size": 1})


def _score_sequence(network: Runner, sequence: str) -> Array:
    """Returns a sequence's raw scores as (2, length), from tiles that start at its first base."""
    codes = base_codes(sequence.encode(), network.margin)
    missing_from_last_tile = -len(sequence) % network.output_length
    codes = np.pad(codes, (0, missing_from_last_tile), constant_values=N)
    tiles = sliding_window_view(codes, network.input_length)[:: network.output_length]

    batches = []
    for start in range(0, len(tiles), network.batch_size):
        inputs = network.inputs_of(tiles[start : start + network.batch_size])
        batches.append(network.both_strands(inputs))
    # From (tiles, 2, bases) to (2, bases), with the tiles end to end.
    by_strand = np.concatenate(batches).swapaxes(0, 1).reshape(2, -1)
    return by_strand[:, : len(sequence)]


def network_predictor(model: AnyModel, name: str | None = None) -> Predictor:
    """Returns a Predictor of a network or an ensemble.

    Its `/help` holds the model's settings, so that a client can align its requests with the tiles. Without a
    `name`, the Predictor is named after the model and the checksum of its files.
    """
    network = probe(model)
    record = network.record()
    name = name or _unique_name(record)
    scale = "log" if network.scale == "log1p" else network.scale  # GAME knows no log1p.

    @lru_cache(maxsize=1)  # The two strands are two tasks, which are asked about a sequence in turn.
    def tracks(sequence: str) -> Array:
        scores = _score_sequence(network, sequence)
        return log_rates(scores, "log1p") if network.scale == "log1p" else scores

    def predict(sequence: str, readout: str, task: PredictionTask) -> Any:
        plus, minus = tracks(sequence)
        return minus if task.strand == OPPOSITE_STRAND["strand"] else plus

    served_model = record["model"] | {"scale": scale}
    if "weights_sha256" in record:
        served_model["weights_sha256"] = record["weights_sha256"]
    # The help is public, so it holds the names of further arguments and never their values.
    undescribed = set(record.get("undescribed", []))
    for member in record.get("members", [record]):
        undescribed.update(member.get("kwargs", {}))
    if undescribed:
        served_model["undescribed"] = sorted(undescribed)
    described = {
        "model": name,
        "input_size": network.input_length,
        "bin_size": 1,
        "expression_strand_specific": True,
        MODEL_KEY: served_model,
    }
    return Predictor(name, predict, described, scale=scale or "linear")


def _checksum_of_network(record: Mapping[str, Any]) -> str:
    """Returns the checksum of a network's file. For a script, it covers the variable and the weights too."""
    if "variable" not in record:
        return str(record["model_sha256"])
    # A script may hold several models, and stays the same when their weights are trained again.
    parts = [record["model_sha256"], record["variable"], record.get("weights_sha256")]
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()


def _unique_name(record: Mapping[str, Any]) -> str:
    """Returns a loaded model's name with the start of its checksum.

    Results are filed under a Predictor's name, so two networks must not share one.
    """
    if "members" in record:
        checksums = "".join(map(_checksum_of_network, record["members"]))
        sha256 = hashlib.sha256(checksums.encode()).hexdigest()
    else:
        sha256 = _checksum_of_network(record)
    return f"{record['model']['name'].removesuffix('.onnx')}_{sha256[:_CHECKSUM_DIGITS]}"


def load_predictor(named: Sequence[str], stated: Mapping[str, Any], seed: int | None = None) -> Predictor:
    """Returns a Predictor of the models at the paths `named`, or of random values if there are none.

    Several networks make an ensemble. `stated` are the user's settings, of which only `scale` is allowed
    without a network. `seed` is for the random values.
    """
    networks = [each for each in named if loading.is_network(each)]
    if networks:
        if len(networks) < len(named):
            raise InputError("A Predictor serves networks or k-mer models, but not both.")
        model = Ensemble(networks) if len(networks) > 1 else networks[0]
        return network_predictor(loading.resolve(model, settings=stated))

    for_networks = stated.keys() - {"scale"}
    if for_networks:
        raise InputError(f"The setting {min(for_networks)} is for a network, and none is served.")
    paths = [as_path(each) for each in named]
    predictor = kmer_predictor(kmer.load_all(paths)) if paths else random_predictor(seed)
    return with_scale(predictor, stated.get("scale"))


def with_scale(predictor: Predictor, scale: str | None) -> Predictor:
    """Returns a copy of the Predictor that declares this `scale`, or its own scale if that is None.

    The values are not transformed. `log1p` is refused, since only a network's values are converted from it.
    """
    settings = checked_settings({"scale": scale})
    if settings.get("scale") == "log1p":
        raise InputError("scale=log1p is for a network, and none is served.")
    return replace(predictor, **settings)
