"""What the server needs of a model."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray


class Model(Protocol):
    @property
    def name(self) -> str:
        """The base name, to which the server adds the image's build date."""

    @property
    def help(self) -> Mapping[str, Any]:
        """The body of `/help`, less `predictor_name` and `game_schema_version`."""

    @property
    def readouts(self) -> tuple[str, ...]:
        """Some of `point`, `track` and `interaction_matrix`."""

    def predict(self, sequence: str, readout: str, task: Mapping[str, str]) -> ArrayLike:
        """One number, one per base, or one per pair of bases, for a sequence of `ACGTN` with its flanks.

        Calls never overlap. Raise `PredictorError` to refuse the task.
        """


@dataclass(frozen=True)
class FunctionModel:
    """A model whose only readout is the track that a plain function returns, whatever the task."""

    function: Callable[[str], ArrayLike]
    name: str
    help: Mapping[str, Any]
    readouts: tuple[str, ...] = ("track",)

    def predict(self, sequence: str, readout: str, task: Mapping[str, str]) -> NDArray[Any]:
        # A copy, since the function may fill the same buffer again for the request's next sequence.
        return np.asarray(self.function(sequence)).copy()
