"""Finding room for the labels of a scatter plot. All lengths are in one unit, on the page."""

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
# Corners first, since error bars run along the axes.
_ANGLES = np.radians([angle + turn for turn in (45, 22.5, 67.5, 0) for angle in (0, 270, 90, 180)])
_DIRECTIONS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
_TO_BOX_EDGE = _DIRECTIONS / np.abs(_DIRECTIONS).max(axis=1, keepdims=True)
_RINGS = np.arange(0.1, 25)[:, None, None] * _DIRECTIONS


def place_labels(points: Array, sizes: Array, frame: Array, marker_radius: float) -> Array:
    """The centre of each label in turn: the nearest spot within `frame` that covers no marker or label.

    `sizes` are widths and heights, and `frame` is the lower left and upper right corner.
    """
    centres, halves = points, np.full_like(points, marker_radius)
    for point, half in zip(points, sizes / 2, strict=True):
        offsets = _TO_BOX_EDGE * (half + marker_radius) + _RINGS * marker_radius
        spots = np.clip(point + offsets.reshape(-1, 2), frame[0] + half, frame[1] - half)
        overlaps = np.maximum(half + halves - np.abs(spots[:, None] - centres), 0)
        best = np.argmin(overlaps.prod(axis=2).sum(axis=1))
        centres, halves = np.vstack([centres, spots[best]]), np.vstack([halves, half])
    return centres[len(points) :]
