"""What a reply says: a task's predictions as finite numbers, or the Predictor's reason for giving none."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from epic_bench.errors import PredictorError, one_line
from epic_bench.game.wire import Message

_DEEPEST_ERROR = 4


class FailedTaskError(PredictorError):
    """The Predictor refused a task inside a 200."""


def error_words(error: object) -> str:
    """The messages under an `error` key, be it text or a list of `{kind: text}`."""
    return one_line("; ".join(_messages(error, _DEEPEST_ERROR))) or "no reason given"


def _messages(error: object, depth: int) -> Iterator[str]:
    if isinstance(error, dict | list):
        for item in error.values() if isinstance(error, dict) else error:
            yield from _messages(item, depth - 1) if depth else ()
    elif error is not None:
        yield str(error)


def unusable(what: str) -> PredictorError:
    return PredictorError(f"The Predictor's reply cannot be used: {what}. The fault is the Predictor's.")


def tasks_named(reply: Message, name: str) -> list[Message]:
    tasks = reply.get("prediction_tasks")
    if not isinstance(tasks, list):
        return []
    return [task for task in tasks if isinstance(task, dict) and str(task.get("name")) == name]


def successful_task(reply: Message, name: str) -> Message:
    """The task of that name, with a map under `predictions`. A 200 can hold failed tasks, in two shapes."""
    tasks = tasks_named(reply, name)
    if len(tasks) > 1:
        raise unusable(f"it has {len(tasks)} tasks named {name!r}")
    holder = tasks[0] if tasks else reply
    predictions = holder.get("predictions")
    if isinstance(predictions, dict):
        if tasks and "error" not in predictions:
            return holder
        holder = predictions
    if "error" in holder:
        raise FailedTaskError(f"The Predictor failed the task {name!r}: {error_words(holder['error'])}")
    raise unusable(f"it has no predictions for the task {name!r}")


def finite_prediction(task: Message, sequence_id: str, dimensions: int) -> NDArray[np.float64]:
    """A vector or a matrix. A bare number counts as a vector of one."""
    if sequence_id not in task["predictions"]:
        raise unusable(f"the prediction for sequence {sequence_id!r} is missing")
    try:
        values = _as_floats(task["predictions"][sequence_id], dimensions)
    except OverflowError:
        raise unusable(f"the prediction for sequence {sequence_id!r} is not finite as a float") from None
    except ValueError as fault:
        raise unusable(f"the prediction for sequence {sequence_id!r} {one_line(fault, 200)}") from fault
    if not np.isfinite(values).all():
        index = int(np.argmin(np.isfinite(values)))
        culprit = f"{values.flat[index]} at index {index}"
        raise unusable(f"the prediction for sequence {sequence_id!r} is not finite: {culprit}")
    return values


def _as_floats(value: Any, dimensions: int) -> NDArray[np.float64]:
    if isinstance(value, np.ndarray):
        if max(value.ndim, 1) != dimensions:
            raise ValueError(f"is nested to the wrong depth, with shape {value.shape}")
        return np.atleast_1d(value).astype(
            np.float32 if value.dtype == np.float32 else np.float64, copy=False
        )
    items = value if isinstance(value, list) else [value]
    if dimensions == 2:
        rows = [_as_floats(row, 1) for row in items]
        if {len(row) for row in rows} != {len(rows)}:
            raise ValueError("is not a square matrix")
        return np.array(rows)
    # NumPy alone would read null as NaN, "1" as 1 and true as 1.
    if not set(map(type, items)) <= {float, int}:
        index, item = next(pair for pair in enumerate(items) if type(pair[1]) not in (float, int))
        if isinstance(item, list | np.ndarray):
            raise ValueError("is nested, not a flat list")
        raise ValueError(f"is not numeric: {'null' if item is None else repr(item)[:80]} at index {index}")
    return np.fromiter(items, np.float64, len(items))
