"""Each kind of model as a GAME Predictor: random values, k-mer models, a function and a network."""

import hashlib
import json
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from epic_bench.errors import InputError, PredictorError
from epic_bench.game.server.answer import DIMENSIONS, Predictor
from epic_bench.game.server.request import PredictionTask
from epic_bench.game.wire import MODEL_KEY, OPPOSITE_STRAND
from epic_bench.models import kmer, loading
from epic_bench.models.model import Model
from epic_bench.scoring.tally import Array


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
    both, size = model.needs_both_orientations(), model.tiles_per_batch

    @lru_cache(maxsize=1)  # The two strands are two tasks, which are asked about a sequence in turn.
    def tracks(sequence: str) -> Array:
        letters, starts = sequence.encode(), range(0, len(sequence), model.output_length)
        batches = (model.inputs(letters, starts[at : at + size], both) for at in range(0, len(starts), size))
        tiles = np.concatenate([model.both_strands(inputs) for inputs in batches])
        return tiles.swapaxes(0, 1).reshape(2, -1)[:, : len(letters)]

    def predict(sequence: str, readout: str, task: PredictionTask) -> Any:
        return tracks(sequence)[int(task.strand == OPPOSITE_STRAND["strand"])]

    described = {"model": name, "input_size": int(model.input_length), "bin_size": 1}
    described |= {"expression_strand_specific": True, MODEL_KEY: model.describe()}
    return Predictor(name, predict, described)


def load_predictor(named: Sequence[str]) -> Predictor:
    if not any(map(loading.is_network, named)):
        return kmer_predictor(kmer.load_all([loading.split(each)[0] for each in named]))
    if len(named) > 1:
        raise InputError("A Predictor serves one network, so name only one.")
    model = loading.load_model(named[0])
    # Results are filed under a Predictor's name, so two networks must not share one.
    return network_predictor(model, f"{model.name.removesuffix('.onnx')}_{model.sha256[:8]}")
