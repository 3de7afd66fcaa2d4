"""How well predictions agree with measured values: for each task, and between cell types."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Values = Mapping[str, NDArray[np.float64]]  # by sequence id


@dataclass(frozen=True)
class Paired:
    """Predictions and measurements of the same ids and shapes. A NaN marks what was not measured."""

    predicted: Values
    measured: Values

    def minus(self, other: "Paired") -> "Paired":
        shared = [
            key
            for key, values in self.measured.items()
            if key in other.measured and other.measured[key].shape == values.shape
        ]
        return Paired(
            {key: self.predicted[key] - other.predicted[key] for key in shared},
            {key: self.measured[key] - other.measured[key] for key in shared},
        )

    def pearson(self) -> float:
        """Over all sequences together: NaN for constant measurements, else 0 for a constant prediction."""
        if not self.measured:
            return math.nan
        measured = np.concatenate([values.ravel() for values in self.measured.values()])
        predicted = np.concatenate([self.predicted[key].ravel() for key in self.measured])
        known = ~np.isnan(measured)
        if _is_constant(measured[known]):
            return math.nan
        if _is_constant(predicted[known]):
            return 0.0
        return float(np.corrcoef(predicted[known], measured[known])[0, 1])


def _is_constant(values: NDArray[np.float64]) -> bool:
    """Allows for rounding: the differences of two tracks that are a constant apart are not quite equal."""
    return len(values) < 2 or bool(np.ptp(values) <= 1e-12 * np.abs(values).max())
