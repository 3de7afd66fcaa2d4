"""Each kind of model as a GAME Predictor: random values, k-mer models, a function and a network."""

import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from epic_bench.array_types import Array
from epic_bench.errors import InputError, PredictorError
from epic_bench.game.server.answer import DIMENSIONS, Predictor
from epic_bench.game.server.request import PredictionTask
from epic_bench.game.wire import MODEL_KEY, OPPOSITE_STRAND
from epic_bench.models import kmer, loading
from epic_bench.models.model import Model, read_settings
from epic_bench.models.network import Network


def random_predictor(seed: int | None) -> Predictor:
    """Uniform values in 0..1. With a seed they depend on it, the task and the sequence alone."""

    def predict(sequence: str, readout: str, task: PredictionTask) -> Any:
        asked = {key: getattr(task, key) for key in ("cell_type", "name", "scale", "species", "type")}
        digest = hashlib.sha256((json.dumps([seed, asked]) + sequence).encode()).digest()
        generator = np.random.default_rng(None if seed is None else int.from_bytes(digest))
        values = generator.random((len(sequence),) * DIMENSIONS[readout])
        # A contact has no direction.
        return np.triu(values) + np.triu(values, 1).T if values.ndim == 2 else values

    described = {
        "model": "EPIC Bench Test Predictor",
        "description": "Random values between 0 and 1 for any task, to test Evaluators and workflows.",
        "bin_size": 1,
        "expression_strand_specific": False,
    }
    return Predictor("epic_bench_test_predictor", predict, described, tuple(DIMENSIONS))


def kmer_predictor(models: Sequence[kmer.KmerModel]) -> Predictor:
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
    # A copy, since the function may fill the same buffer again for the request's next sequence.
    return Predictor(
        name, lambda bases, *_: np.asarray(function(bases)).copy(), {"model": name, "bin_size": 1}
    )


def network_predictor(model: Model, name: str) -> Predictor:
    """Tiles start at the sequence's first base. Its help has the lengths, for a client to align them."""
    network = Network(model)

    @lru_cache(maxsize=1)  # The two strands are two tasks, which are asked about a sequence in turn.
    def tracks(sequence: str) -> Array:
        letters, starts = sequence.encode(), range(0, len(sequence), network.output_length)
        batches = (starts[at:][: network.batch_size] for at in range(0, len(starts), network.batch_size))
        tiles = np.concatenate([network.both_strands(network.inputs(letters, batch)) for batch in batches])
        return tiles.swapaxes(0, 1).reshape(2, -1)[:, : len(letters)]

    def predict(sequence: str, readout: str, task: PredictionTask) -> Any:
        return tracks(sequence)[int(task.strand == OPPOSITE_STRAND["strand"])]

    described = {"model": name, "input_size": network.input_length, "bin_size": 1}
    described |= {"expression_strand_specific": True, MODEL_KEY: network.describe()}
    return Predictor(name, predict, described, scale=network.scale or "linear")


def load_predictor(named: Sequence[str], stated: Mapping[str, Any], seed: int | None = None) -> Predictor:
    """What `--model` names, or else random values."""
    if not any(map(loading.is_network, named)):
        if others := stated.keys() - {"scale"}:
            raise InputError(f"The setting {min(others)} is for a network, and none is served.")
        settings, faults = read_settings(stated)
        if faults:
            raise InputError(faults[0])
        paths = [loading.split(each)[0] for each in named]
        predictor = kmer_predictor(kmer.load_all(paths)) if named else random_predictor(seed)
        return replace(predictor, **settings)
    if len(named) > 1:
        raise InputError("A Predictor serves one network, so name only one.")
    model = loading.load_model(named[0], stated=stated)
    # Results are filed under a Predictor's name, so two networks must not share one.
    return network_predictor(model, f"{model.name.removesuffix('.onnx')}_{model.sha256[:8]}")
