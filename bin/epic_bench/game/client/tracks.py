"""Asks for tracks, and lines them up with the bases that were sent."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from epic_bench.errors import one_line
from epic_bench.game import wire
from epic_bench.game.client.reply import finite_prediction, successful_task, unusable

# Predictors round a window outwards to their own grid, which can add a bin. Many more mean another grid.
_SPARE_BINS = 2
_LARGEST_COUNT = 2**31
_UNSTATED = ("none", "na", "n/a", "")


@dataclass(frozen=True)
class Tracks:
    values: dict[str, NDArray[np.float64]]  # one per base; may be a read-only view of the reply
    bin_size: int
    scale: str  # "linear" or "log"
    actual: dict[str, Any]  # the task's `*_actual` fields, in plain JSON types


def track_request(sequences: Mapping[str, str], *tasks: wire.Message) -> wire.Message:
    """Sends no `prediction_ranges`, since Predictors disagree on whether a range includes its end."""
    return {"readout": "track", "prediction_tasks": list(tasks), "sequences": dict(sequences)}


def read_tracks(reply: wire.Message, task_name: str, lengths: Mapping[str, int]) -> Tracks:
    """Raises `PredictorError` unless every sequence in `lengths` has a finite value for each base."""
    task = successful_task(reply, task_name)
    stated_bin_size = reply.get("bin_size")
    bin_size = 1 if stated_bin_size is None else _count(stated_bin_size, "bin_size", least=1)
    trims = {} if task.get("trim_upstream") is None else task["trim_upstream"]
    if not isinstance(trims, dict):
        raise unusable("trim_upstream does not map sequence ids to numbers")
    values = {}
    for key, length in lengths.items():
        trim = 0 if trims.get(key) is None else _count(trims[key], f"trim_upstream of {key!r}", least=0)
        values[key] = _per_base(finite_prediction(task, key, 1), key, length, bin_size, trim)
    actual = {key: value for key, value in task.items() if key.endswith("_actual")}
    return Tracks(values, bin_size, stated_scale(task), wire.plain(actual))


def stated_scale(task: wire.Message) -> str:
    stated = str(task.get("scale_prediction_actual")).lower()
    if stated.startswith("log"):
        return "log"
    if stated not in ("linear", *_UNSTATED):
        raise unusable(f"its scale is '{one_line(stated, 40)}', neither linear nor log")
    return "linear"


def _count(value: Any, label: str, *, least: int) -> int:
    if type(value) not in (int, float) or not least <= value <= _LARGEST_COUNT or value % 1:
        raise unusable(f"{label} is {one_line(repr(value), 40)}, not a whole number of at least {least}")
    return int(value)


def _per_base(
    bins: NDArray[np.float64], key: str, length: int, bin_size: int, trim: int
) -> NDArray[np.float64]:
    """Base `i` takes `bins[(i + trim) // bin_size]`."""
    needed = -(-(length + trim) // bin_size)
    spare = _SPARE_BINS if bin_size > 1 else 0
    if not needed <= len(bins) <= needed + spare:
        raise unusable(
            f"the track for sequence {key!r} is too {'short' if len(bins) < needed else 'long'}: {len(bins)} "
            f"values where {length} bases need {needed} (bin_size {bin_size}, trim_upstream {trim})"
        )
    if bin_size == 1:
        return bins[trim:]
    edges = np.clip(np.arange(needed + 1) * bin_size - trim, 0, length)
    return np.repeat(bins[:needed], np.diff(edges))
