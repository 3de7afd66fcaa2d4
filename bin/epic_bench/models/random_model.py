"""The test model: it takes any task and knows nothing."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray


class RandomModel:
    """Uniform values in 0..1. With a seed they depend on it, the task and the sequence alone."""

    name = "epic_bench_test_predictor"
    readouts: tuple[str, ...] = ("point", "track", "interaction_matrix")

    def __init__(self, seed: int | None = None) -> None:
        self._seed = seed
        self.help: dict[str, Any] = {
            "model": "EPIC Bench Test Predictor",
            "description": "Random values between 0 and 1 for any task, to test Evaluators and workflows.",
            "bin_size": 1,
            "expression_strand_specific": False,
        }

    def predict(self, sequence: str, readout: str, task: Mapping[str, str]) -> NDArray[np.float64] | float:
        generator = np.random.default_rng(self._entropy(sequence, task))
        if readout == "point":
            return generator.random()
        if readout == "track":
            return generator.random(len(sequence))
        contacts = generator.random((len(sequence), len(sequence)))
        return np.triu(contacts) + np.triu(contacts, 1).T  # a contact has no direction

    def _entropy(self, sequence: str, task: Mapping[str, str]) -> int | None:
        if self._seed is None:
            return None
        setting = json.dumps([self._seed, dict(task)], sort_keys=True)
        return int.from_bytes(hashlib.sha256((setting + sequence).encode()).digest())
