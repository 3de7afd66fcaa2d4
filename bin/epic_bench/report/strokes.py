"""Many separate polylines (strokes) as one matplotlib line, which draws faster and saves smaller."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from epic_bench.array_types import Array

_GAP = np.array([np.nan])


def joined_strokes(strokes: Iterable[tuple[ArrayLike, ArrayLike]]) -> tuple[Array, Array]:
    """The concatenated xs and ys of the strokes, with a NaN after each stroke to break the line there."""
    all_xs: list[ArrayLike] = [np.empty(0)]
    all_ys: list[ArrayLike] = [np.empty(0)]
    for xs, ys in strokes:
        all_xs += [xs, _GAP]
        all_ys += [ys, _GAP]
    return np.concatenate(all_xs), np.concatenate(all_ys)
