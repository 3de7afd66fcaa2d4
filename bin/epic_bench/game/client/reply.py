"""What a reply says: a task's predictions as finite numbers, or the Predictor's reason for giving none."""

from collections.abc import Iterator, Sized
from typing import Annotated, Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from epic_bench.errors import PredictorError, one_line
from epic_bench.game.wire import Message

_DEEPEST_ERROR = 4
# Predictors round a window outwards to their own grid, which can add a bin. Many more mean another grid.
_SPARE_BINS = 2
_BYTES_PER_VALUE = 48  # 17 digits with sign and exponent, in deeply indented JSON
_BYTES_PER_SEQUENCE = 512  # brackets, spare bins and `trim_upstream`
_BYTES_PER_ID_CHARACTER = 24  # escaped in JSON, and written twice
_BYTES_PER_TASK = 2**16
_SPARE_BYTES = 2**20
_WIDEST_MATRIX = 5000  # beyond this, matrices come binned


class FailedTaskError(PredictorError):
    """The Predictor refused a task inside a 200."""


class TaskReply(msgspec.Struct):
    """A task that succeeded, with the `bin_size` of the reply that holds it."""

    predictions: dict[str, Any]
    bin_size: Annotated[int, msgspec.Meta(ge=1, le=2**31)] | None = None
    trim_upstream: dict[str, Annotated[int, msgspec.Meta(ge=0, le=2**31)] | None] | None = None
    scale_prediction_actual: Any = None

    @property
    def scale(self) -> str | None:
        """`linear`, `log`, or None if it is not stated."""
        stated = str(self.scale_prediction_actual).lower()
        if stated in ("none", "na", "n/a", ""):
            return None
        if stated != "linear" and not stated.startswith("log"):
            raise unusable(f"its scale is '{one_line(stated, 40)}', neither linear nor log")
        return stated if stated == "linear" else "log"

    def values(self, key: str, dimensions: int = 1) -> NDArray[Any]:
        """A sequence's vector or matrix, of finite numbers. A bare number counts as a vector of one."""
        what = f"the prediction for sequence {key!r}"
        if key not in self.predictions:
            raise unusable(f"{what} is missing")
        try:
            values = np.atleast_1d(_as_floats(self.predictions[key]))
        except ValueError as fault:
            raise unusable(f"{what} is not numeric: {one_line(fault, 200)}") from fault
        if values.shape != (len(values),) * dimensions:
            wanted = "a flat list" if dimensions == 1 else "a square matrix"
            raise unusable(f"{what} has the shape {values.shape}, and is not {wanted}")
        if not np.isfinite(values).all():
            index = int(np.argmin(np.isfinite(values)))
            raise unusable(f"{what} is not finite: {values.flat[index]} at index {index}")
        return values

    def track(self, key: str, length: int) -> NDArray[Any]:
        """A value for each of a sequence's bases: base `i` takes the bin `(i + trim) // bin_size`."""
        bins, bin_size, trim = self.values(key), self.bin_size or 1, (self.trim_upstream or {}).get(key) or 0
        needed = -(-(length + trim) // bin_size)
        if not needed <= len(bins) <= needed + (_SPARE_BINS if bin_size > 1 else 0):
            raise unusable(
                f"the track for sequence {key!r} is too {'short' if len(bins) < needed else 'long'}: "
                f"{len(bins)} values where {length} bases need {needed} (bin_size {bin_size}, "
                f"trim_upstream {trim})"
            )
        if bin_size == 1:
            return bins[trim:]
        edges = np.clip(np.arange(needed + 1) * bin_size - trim, 0, length)
        return np.repeat(bins[:needed], np.diff(edges))


def _as_floats(value: Any) -> NDArray[Any]:
    if isinstance(value, np.ndarray):
        return value if value.dtype == np.float32 else value.astype(np.float64, copy=False)
    if isinstance(value, list) and value and isinstance(value[0], list | np.ndarray):
        return np.array([_as_floats(row) for row in value])
    # NumPy alone would read null as NaN, "1" as 1 and true as 1.
    return np.array(msgspec.convert(value, list[float] | float), np.float64)


def tasks_named(reply: Message, name: str) -> list[Message]:
    tasks = reply.get("prediction_tasks")
    listed = tasks if isinstance(tasks, list) else []
    return [task for task in listed if isinstance(task, dict) and str(task.get("name")) == name]


def read_task(reply: Message, name: str) -> TaskReply:
    """A 200 can hold failed tasks, with the `error` in the task or among its predictions."""
    tasks = tasks_named(reply, name)
    if len(tasks) > 1:
        raise unusable(f"it has {len(tasks)} tasks named {name!r}")
    match tasks[0] if tasks else reply:
        case {"predictions": dict(predictions)} if tasks and "error" not in predictions:
            try:
                return msgspec.convert(
                    tasks[0] | {"bin_size": reply.get("bin_size")}, TaskReply, strict=False
                )
            except msgspec.ValidationError as fault:
                raise unusable(str(fault)) from fault
        case {"predictions": {"error": error}} | {"error": error}:
            raise FailedTaskError(f"The Predictor failed the task {name!r}: {error_words(error)}")
    raise unusable(f"it has no predictions for the task {name!r}")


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


def size_limit(request: Message) -> int:
    """The most bytes that an honest reply can take. Refusing a malformed request is the Predictor's part."""
    sequences, readout = request.get("sequences"), str(request.get("readout"))
    flanks = _length(request.get("upstream_seq")) + _length(request.get("downstream_seq"))
    per_task = _BYTES_PER_TASK
    for key, text in sequences.items() if isinstance(sequences, dict) else ():
        bases = _length(text) + flanks
        values = {"point": 1, "interaction_matrix": min(bases, _WIDEST_MATRIX) ** 2}.get(readout, bases)
        per_task += _BYTES_PER_SEQUENCE + _BYTES_PER_ID_CHARACTER * len(key) + _BYTES_PER_VALUE * values
    return _SPARE_BYTES + _length(request.get("prediction_tasks")) * per_task


def _length(value: object) -> int:
    return len(value) if isinstance(value, Sized) else 0
