"""Puts a checked request to a model and lays out the reply."""

from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from epic_bench.errors import PredictorError
from epic_bench.game.server.model import Model
from epic_bench.game.server.request import READOUTS, RefusalError, Request
from epic_bench.game.server.settings import ServerSettings
from epic_bench.game.wire import Message

DIMENSIONS = dict(zip(READOUTS, range(3), strict=True))


def answer(model: Model, request: Request, settings: ServerSettings) -> Message:
    if request.readout not in model.readouts:
        offered = ", ".join(model.readouts)
        raise RefusalError(400, f"this Predictor has no {request.readout} readout, only {offered}")
    _refuse_oversized_reply(request, settings.max_reply_values)
    tasks = [_described(task, settings.scale) for task in request.tasks]
    # A sequence at a time, so that a model can answer several tasks from one run.
    for key, (task, answered) in product(request.sequences, zip(request.tasks, tasks, strict=True)):
        try:
            # A requested scale is only a wish, so the model is told the one that the reply will state.
            answered["predictions"][key] = _predict(model, request, key, task | {"scale": settings.scale})
        except PredictorError as refusal:
            raise RefusalError(422, f"task {task['name']!r}: {refusal}") from refusal
    return ({} if request.readout == "point" else {"bin_size": 1}) | {"prediction_tasks": tasks}


def _refuse_oversized_reply(request: Request, limit: int) -> None:
    dimensions = DIMENSIONS[request.readout]
    count = len(request.tasks) * sum(
        (span.stop - span.start) ** dimensions for span in request.spans.values()
    )
    if count > limit:
        raise RefusalError(
            422,
            f"the reply would hold {count:,} values, over this Predictor's limit of {limit:,}: "
            "send fewer tasks, or fewer or shorter sequences",
        )


def _described(task: dict[str, str], scale: str) -> Message:
    return {
        "name": task["name"],
        "type_requested": task["type"],
        "type_actual": [task["type"]],
        "cell_type_requested": task["cell_type"],
        "cell_type_actual": task["cell_type"],
        "species_requested": task["species"],
        "species_actual": task["species"],
        "scale_prediction_requested": task.get("scale", "linear"),
        "scale_prediction_actual": scale,
        "predictions": {},
    }


def _predict(model: Model, request: Request, key: str, task: dict[str, str]) -> NDArray[Any] | float:
    """A track is cut to its range afterwards, to keep its context. The other readouts see the range alone."""
    span, readout = request.spans[key], request.readout
    sequence = request.flanked(key) if readout == "track" else request.flanked(key)[span]
    values = np.asarray(model.predict(sequence, readout, task))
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
    if values.dtype != np.float32:  # which travels as it is, at half the size
        values = values.astype(np.float64, copy=False)
    return values[span] if readout == "track" else values
