"""Puts a checked request to a model and lays out the reply."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from epic_bench.errors import PredictorError
from epic_bench.game.server.request import PredictionTask, RefusalError, Request
from epic_bench.game.server.settings import ServerSettings
from epic_bench.game.wire import Message

# How many axes each readout's values have. Each axis is as long as the sequence.
DIMENSIONS = {"point": 0, "track": 1, "interaction_matrix": 2}


@dataclass(frozen=True)
class Predictor:
    """What the server needs of a model.

    `predict` takes a sequence of `ACGTN` with its flanks, the readout and the task. It gives one number, one
    per base, or one per pair of bases, or raises `PredictorError` to refuse the task. Calls never overlap.
    """

    name: str  # to which the server adds the image's build date
    predict: Callable[[str, str, PredictionTask], ArrayLike]
    help: Mapping[str, Any]  # the body of `/help`, less `predictor_name` and `game_schema_version`
    readouts: tuple[str, ...] = ("track",)
    scale: Literal["linear", "log"] = "linear"  # of its values, which the server never transforms


def answer(predictor: Predictor, request: Request, settings: ServerSettings) -> Message:
    """Returns the reply to a request, without `predictor_name`, or raises a `RefusalError`."""
    ranges = {key: request.span(key, settings.half_open) for key in request.sequences}
    if request.readout not in predictor.readouts:
        offered = ", ".join(predictor.readouts)
        raise RefusalError(400, f"this Predictor has no {request.readout} readout, only {offered}")
    _check_reply_size(request, ranges, settings.max_reply_values)

    replies = {task.name: _empty_task_reply(task, predictor.scale) for task in request.prediction_tasks}
    # A sequence at a time, so that a model can answer several tasks from one run.
    for key, span in ranges.items():
        for task in request.prediction_tasks:
            task.scale = predictor.scale  # GAME lets a Predictor answer on another scale than asked.
            replies[task.name]["predictions"][key] = _predict(predictor, request, key, span, task)
    tasks = {"prediction_tasks": list(replies.values())}
    if request.readout == "point":
        return tasks
    return {"bin_size": 1} | tasks


def _check_reply_size(request: Request, ranges: dict[str, slice], limit: int) -> None:
    """Refuses a request whose tasks would give more than `limit` values for these ranges of its sequences."""
    dimensions = DIMENSIONS[request.readout]
    values_per_task = sum((span.stop - span.start) ** dimensions for span in ranges.values())
    count = len(request.prediction_tasks) * values_per_task
    if count > limit:
        raise RefusalError(
            422,
            f"the reply would hold {count:,} values, over this Predictor's limit of {limit:,}: send fewer "
            "tasks, or fewer or shorter sequences",
        )


def _empty_task_reply(task: PredictionTask, scale: str) -> Message:
    """A task as the reply has it, with no predictions yet."""
    return {
        "name": task.name,
        "type_requested": task.type,
        "type_actual": [task.type],
        "cell_type_requested": task.cell_type,
        "cell_type_actual": task.cell_type,
        "species_requested": task.species,
        "species_actual": task.species,
        "scale_prediction_requested": task.scale,
        "scale_prediction_actual": scale,
        "predictions": {},
    }


def _predict(
    predictor: Predictor, request: Request, key: str, span: slice, task: PredictionTask
) -> NDArray[Any] | float:
    """Returns the model's validated values for one task, on the range `span` of the sequence `key`.

    For a track, the model sees the whole sequence as context, and its values are then cut to the range. For
    the other readouts, the model sees only the range.
    """
    readout = request.readout
    sequence = request.flanked(key) if readout == "track" else request.flanked(key)[span]
    try:
        values = np.asarray(predictor.predict(sequence, readout, task))
    except PredictorError as refusal:
        raise RefusalError(422, f"task {task.name!r}: {refusal}") from refusal
    shape = (len(sequence),) * DIMENSIONS[readout]
    if values.shape != shape or values.dtype.kind not in "fiub":
        raise RefusalError(
            500,
            f"for sequence {key!r} the model returned {values.dtype} of shape {values.shape}, "
            f"not numbers of shape {shape}",
        )
    if not np.isfinite(values).all():
        raise RefusalError(500, f"for sequence {key!r} the model returned NaN or infinity")
    if readout == "point":
        return float(values)
    if values.dtype != np.float32:  # Single precision travels as it is, at half the size.
        values = values.astype(np.float64, copy=False)
    return values[span] if readout == "track" else values
