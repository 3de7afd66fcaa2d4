"""Finding room for the labels of a scatter plot. All lengths are in one unit, on the page."""

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
_ANGLES = np.radians([angle + turn for turn in (0, 45, 22.5, 67.5) for angle in (0, 180, 90, 270)])
_DIRECTIONS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
_RINGS = np.arange(1, 26)


def place_labels(points: Array, sizes: Array, frame: Array, marker_radius: float) -> Array:
    """The centre of each label in turn: the nearest spot within `frame` that covers no marker or label.

    `sizes` are widths and heights, and `frame` is the lower left and upper right corner.
    """
    centres, halves = points, np.full_like(points, marker_radius)
    for point, half in zip(points, sizes / 2, strict=True):
        clearance = half + marker_radius
        outward = _DIRECTIONS / np.abs(_DIRECTIONS).max(axis=1, keepdims=True)
        offsets = outward * clearance + (_RINGS[:, None, None] - 0.9) * marker_radius * _DIRECTIONS
        spots = np.clip(point + offsets.reshape(-1, 2), frame[0] + half, frame[1] - half)
        overlaps = np.maximum(half + halves - np.abs(spots[:, None] - centres), 0)
        best = np.argmin(overlaps.prod(axis=2).sum(axis=1))
        centres, halves = np.vstack([centres, spots[best]]), np.vstack([halves, half])
    return centres[len(points) :]
