"""A `Model` in the shape that the GAME server asks for."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from epic_bench.errors import InputError
from epic_bench.game.wire import LENGTHS_KEY, OPPOSITE_STRAND
from epic_bench.models import loading
from epic_bench.models.kmer import KmerPredictor, load_predictor
from epic_bench.models.model import Model
from epic_bench.scoring.tally import Array


class ServedModel:
    """Tiles start at the sequence's first base. Its help has the lengths, for a client to align them."""

    readouts: tuple[str, ...] = ("track",)

    def __init__(self, model: Model, name: str) -> None:
        self.name, self._model, self._both = name, model, model.needs_both_orientations()
        self.help: dict[str, Any] = {
            "model": name,
            "input_size": int(model.input_length),
            "bin_size": 1,
            "expression_strand_specific": True,
            LENGTHS_KEY: model.describe(),
        }
        # The two strands are two tasks, which are asked about a sequence one after the other.
        self._tracks = lru_cache(maxsize=1)(self._tracks_of)

    def _tracks_of(self, sequence: str) -> Array:
        model, letters = self._model, sequence.encode()
        starts, size = range(0, len(letters), model.output_length), model.tiles_per_batch
        batches = (
            model.inputs(letters, starts[at : at + size], self._both) for at in range(0, len(starts), size)
        )
        tiles = np.concatenate([model.both_strands(inputs) for inputs in batches])
        return tiles.swapaxes(0, 1).reshape(2, -1)[:, : len(letters)]

    def predict(self, sequence: str, readout: str, task: Mapping[str, str]) -> Any:
        return self._tracks(sequence)[int(OPPOSITE_STRAND.items() <= task.items())]


def load_served(named: Sequence[str]) -> ServedModel | KmerPredictor:
    if not any(map(loading.is_network, named)):
        return load_predictor([Path(each) for each in named])
    if len(named) > 1:
        raise InputError("A Predictor serves one network, so name only one.")
    model = loading.load_model(named[0])
    # A client knows a Predictor by its name, and must not go on with another network's values.
    return ServedModel(model, f"{model.name.removesuffix('.onnx')}_{loading.digest(named[0])[:8]}")
