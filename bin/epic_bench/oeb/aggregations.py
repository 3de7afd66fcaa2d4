"""Reading one aggregation dataset, which is OpenEBench's (OEB's) word for a plot with its data.

OEB's communities, such as TCGA, QfO, CAID and EuCanImage, each write them a little differently.
"""

import json
import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from epic_bench.errors import InputError
from epic_bench.oeb.datasets import BAR_KEYS, X_KEYS, Y_KEYS, Dataset, Measurement, Measurements, PointKeys
from epic_bench.oeb.names import RESERVED_IDS

_ANY_RESERVED_ID = "|".join(RESERVED_IDS)
CHALLENGE_ID = re.compile(rf"(?!({_ANY_RESERVED_ID})$)[A-Za-z0-9_][A-Za-z0-9_.-]*", re.IGNORECASE)
"""An id that is safe as a folder's name and in a URL, and is none of the names that we use ourselves."""

# A correlation of 1 may have been computed as slightly more.
_DECIMALS_CHECKED = 9


@dataclass(frozen=True)
class Plot:
    """An aggregation `dataset`, and what was read from it."""

    challenge: str | None
    """The challenge's id, or None in a template, which is an empty plot that serves for any challenge."""
    axes: tuple[str, ...]
    """The metric on each axis. `axes` and `rows` are empty for a box plot, or a plot of other metrics."""
    rows: Measurements
    dataset: Dataset


def read_plot(dataset: Dataset, metrics: Collection[str], file: str, notes: list[str]) -> Plot:
    """The plot in an aggregation `dataset` from this `file`. A malformed dataset is refused.

    Its rows are read only if all its axes are among `metrics`. Warnings are appended to `notes`.
    """
    try:
        json.dumps(dataset, allow_nan=False)
    except ValueError as fault:
        raise InputError("it holds NaN or an infinite number") from fault
    visualization, points = _visualization_and_points(dataset)
    axes = _axes(visualization)
    challenge = _challenge(dataset, is_empty=not points)
    shows_our_metrics = bool(axes) and all(metric in metrics for metric in axes)
    if not shows_our_metrics:
        return Plot(challenge, (), {}, dataset)

    rows: Measurements = {}
    for point in points:
        name = name_in(point)
        if not name:
            raise InputError(f"the row {point!r:.120} needs a participant_id, as text")
        row = _measurements(point, axes)
        # TCGA's and QfO's workflows append a resubmission instead of replacing the row.
        if name in rows and rows[name] != row:
            notes.append(f"assess_dir: {file} lists {name!r} twice in one plot; the later row is used")
        rows[name] = row
    return Plot(challenge, axes, rows, dataset)


def _visualization_and_points(dataset: Dataset) -> tuple[dict[str, Any], list[Any]]:
    """An aggregation's description of its plot, and its point for each participant."""
    match dataset:
        case {"datalink": {"inline_data": dict(data)}}:
            visualization = data.get("visualization")
            points = data.get("challenge_participants")
            if isinstance(visualization, dict) and isinstance(points, list):
                return visualization, points
    raise InputError("an aggregation lacks its visualization or its list of challenge_participants")


def _challenge(dataset: Dataset, is_empty: bool) -> str | None:
    """The aggregation's challenge id, or None for a template, which lists no challenge and has no points."""
    # EuCanImage's files misspell the key. Like OEB's upload, take only the first challenge.
    match dataset.get("challenge_ids", dataset.get("challenges_ids")):
        case [] if is_empty:
            return None
        case [str(challenge), *_] if CHALLENGE_ID.fullmatch(challenge):
            return challenge
        case other:
            raise InputError(
                f"challenge_ids is {other!r:.80}; it must list an id of letters, digits, '_', '-' and '.', "
                f"other than {', '.join(RESERVED_IDS)}"
            )


def _axes(visualization: dict[str, Any]) -> tuple[str, ...]:
    """The plot's metrics, in lower case since OEB matches them in any case. A box plot gives ()."""
    match visualization:
        case {"type": "2D-plot", "x_axis": str(x), "y_axis": str(y)}:
            return x.lower(), y.lower()
        case {"type": "bar-plot", "metric": str(metric)}:
            return (metric.lower(),)
        case {"type": "bar-plot", "x_axis": str(metric)}:
            # CAID's bar plots name their metric as an x axis.
            return (metric.lower(),)
        case {"type": "box-plot"}:
            return ()
    raise InputError(f"{visualization!r:.120} is not a 2D, bar or box plot with its metrics named")


def name_in(point: Any) -> str:
    """The participant's name in a plot's point, under `participant_id` or `tool_id`, or "" if it has none."""
    match point:
        case {"participant_id": str(name)} | {"tool_id": str(name)}:
            return name
    return ""


def _measurements(point: dict[str, Any], axes: tuple[str, ...]) -> dict[str, Measurement]:
    """A point's measurement of the metric on each axis."""
    if len(axes) == 2:
        x_metric, y_metric = axes
        return {x_metric: _measurement(point, X_KEYS), y_metric: _measurement(point, Y_KEYS)}
    (metric,) = axes
    # CAID's bars have the keys of an x axis.
    keys = X_KEYS if X_KEYS.value in point else BAR_KEYS
    return {metric: _measurement(point, keys)}


def _measurement(point: dict[str, Any], keys: PointKeys) -> Measurement:
    """The value that a point has under these keys, with its standard error if it has one."""
    value = _number(point, keys.value, lowest=-1)
    if keys.stderr not in point:
        return Measurement(value)
    return Measurement(value, _number(point, keys.stderr, lowest=0))


def _number(point: dict[str, Any], key: str, lowest: int) -> float:
    """The point's number under this key, which must lie from `lowest` to 1."""
    number = point.get(key)
    is_number = isinstance(number, int | float) and not isinstance(number, bool)
    if not is_number or not lowest <= round(point[key], _DECIMALS_CHECKED) <= 1:
        raise InputError(f"{key} must be a number from {lowest} to 1 in the row {point!r:.160}")
    return float(point[key])
