"""What a reply says: a task's predictions as finite numbers, or the Predictor's reason for giving none."""

from collections.abc import Iterator, Sized
from typing import Annotated, Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from epic_bench.errors import PredictorError, one_line
from epic_bench.game.wire import Message

# An error's messages are collected down to this depth of nested maps and lists.
_DEEPEST_ERROR = 4
# A binned track may have this many bins too many, since Predictors round a window outwards to their grid.
_SPARE_BINS = 2

# Generous sizes for the parts of a valid reply, from which `size_limit` is summed.
_BYTES_PER_VALUE = 48  # 17 digits with sign and exponent, in deeply indented JSON
_BYTES_PER_SEQUENCE = 512  # brackets, spare bins and `trim_upstream`
_BYTES_PER_ID_CHARACTER = 24  # escaped in JSON, and written twice
_BYTES_PER_TASK = 2**16
_SPARE_BYTES = 2**20
_WIDEST_MATRIX = 5000  # in bases; beyond this, matrices come binned


class FailedTaskError(PredictorError):
    """The Predictor reported an error for a task, in a reply with the HTTP status 200."""


class TaskReply(msgspec.Struct):
    """A task that succeeded, with the `bin_size` of the reply that holds it.

    `predictions` and `trim_upstream` are by the id of the sequence. The trim is how many bases the first bin
    begins before the sequence.
    """

    predictions: dict[str, Any]
    bin_size: Annotated[int, msgspec.Meta(ge=1, le=2**31)] | None = None
    trim_upstream: dict[str, Annotated[int, msgspec.Meta(ge=0, le=2**31)] | None] | None = None
    scale_prediction_actual: Any = None

    @property
    def scale(self) -> str | None:
        """The scale of its values: `linear`, `log` to any base, or None if it is not stated."""
        stated = str(self.scale_prediction_actual).lower()
        if stated in ("none", "na", "n/a", ""):
            return None
        if stated == "linear":
            return "linear"
        if stated.startswith("log"):
            return "log"
        raise unusable_reply_error(f"its scale is '{one_line(stated, 40)}', neither linear nor log")

    def values(self, key: str, dimensions: int = 1) -> NDArray[Any]:
        """Returns the prediction for the sequence `key`: a vector, or with `dimensions=2` a square matrix.

        A bare number counts as a vector of one. Raises a `PredictorError` if the prediction is missing, has
        another shape, or holds anything but finite numbers.
        """
        what = f"the prediction for sequence {key!r}"
        if key not in self.predictions:
            raise unusable_reply_error(f"{what} is missing")
        try:
            values = np.atleast_1d(_as_floats(self.predictions[key]))
        except ValueError as fault:
            raise unusable_reply_error(f"{what} is not numeric: {one_line(fault, 200)}") from fault
        if values.ndim != dimensions or len(set(values.shape)) > 1:
            wanted = "a flat list" if dimensions == 1 else "a square matrix"
            raise unusable_reply_error(f"{what} has the shape {values.shape}, and is not {wanted}")
        if not np.isfinite(values).all():
            index = int(np.argmin(np.isfinite(values)))
            raise unusable_reply_error(f"{what} is not finite: {values.flat[index]} at index {index}")
        return values

    def track(self, key: str, length: int) -> NDArray[Any]:
        """A value for each of a sequence's bases: base `i` takes the bin `(i + trim) // bin_size`."""
        bins = self.values(key)
        bin_size = self.bin_size or 1
        trims = self.trim_upstream or {}
        trim = trims.get(key) or 0
        needed = (length + trim + bin_size - 1) // bin_size
        spare = _SPARE_BINS if bin_size > 1 else 0
        if not needed <= len(bins) <= needed + spare:
            raise unusable_reply_error(
                f"the track for sequence {key!r} is too {'short' if len(bins) < needed else 'long'}: "
                f"{len(bins)} values where {length} bases need {needed} (bin_size {bin_size}, "
                f"trim_upstream {trim})"
            )
        if bin_size == 1:
            return bins[trim:]
        # Each bin is repeated for its bases within the sequence, so the first and the last may be short.
        bin_edges = np.arange(needed + 1) * bin_size - trim
        bases_in_bins = np.diff(bin_edges.clip(0, length))
        return np.repeat(bins[:needed], bases_in_bins)


def _as_floats(value: Any) -> NDArray[Any]:
    """A number, a list or a list of lists as float64. An array of float32 keeps its type."""
    if isinstance(value, np.ndarray):
        return value if value.dtype == np.float32 else value.astype(np.float64, copy=False)
    if isinstance(value, list) and value and isinstance(value[0], list | np.ndarray):
        return np.array([_as_floats(row) for row in value])
    # NumPy alone would read null as NaN, "1" as 1 and true as 1.
    return np.array(msgspec.convert(value, list[float] | float), np.float64)


def tasks_named(reply: Message, name: str) -> list[Message]:
    """The reply's tasks that have this name, unchecked. A sound reply has one."""
    tasks = reply.get("prediction_tasks")
    listed = tasks if isinstance(tasks, list) else []
    return [task for task in listed if isinstance(task, dict) and str(task.get("name")) == name]


def read_task(reply: Message, name: str) -> TaskReply:
    """Returns the reply's task of this name, or raises `FailedTaskError` if the Predictor gave an error.

    That error may stand in the task's `predictions`, in the task, or at the top of a reply that lacks the
    task. A malformed reply raises a `PredictorError`.
    """
    tasks = tasks_named(reply, name)
    if len(tasks) > 1:
        raise unusable_reply_error(f"it has {len(tasks)} tasks named {name!r}")
    if tasks:
        predictions = tasks[0].get("predictions")
        if isinstance(predictions, dict) and "error" not in predictions:
            return _typed_task(tasks[0], reply.get("bin_size"))
    match tasks[0] if tasks else reply:
        case {"predictions": {"error": error}} | {"error": error}:
            raise FailedTaskError(f"The Predictor failed the task {name!r}: {error_words(error)}")
    raise unusable_reply_error(f"it has no predictions for the task {name!r}")


def _typed_task(task: Message, bin_size: object) -> TaskReply:
    """Returns a task as a `TaskReply` with the reply's `bin_size`, or raises if a field is invalid."""
    try:
        return msgspec.convert(task | {"bin_size": bin_size}, TaskReply, strict=False)
    except msgspec.ValidationError as fault:
        raise unusable_reply_error(str(fault)) from fault


def error_words(error: object) -> str:
    """Returns the messages under a reply's `error` key as one line. `error` is text, or maps and lists."""
    return one_line("; ".join(_messages(error, _DEEPEST_ERROR))) or "no reason given"


def _messages(error: object, depth: int) -> Iterator[str]:
    """Every value that lies within at most `depth` maps and lists of `error`, as text."""
    if isinstance(error, dict | list):
        if depth > 0:
            items = error.values() if isinstance(error, dict) else error
            for item in items:
                yield from _messages(item, depth - 1)
    elif error is not None:
        yield str(error)


def unusable_reply_error(what: str) -> PredictorError:
    """Returns the error for a malformed reply with the status 200. `what` says what is wrong with it."""
    return PredictorError(f"The Predictor's reply cannot be used: {what}. The fault is the Predictor's.")


def size_limit(request: Message) -> int:
    """Returns the most bytes that a valid reply to this request can take.

    A malformed request gets a limit too, since it is for the Predictor to refuse it.
    """
    sequences = request.get("sequences")
    if not isinstance(sequences, dict):
        sequences = {}
    flank_bases = _length(request.get("upstream_seq")) + _length(request.get("downstream_seq"))
    task_bytes = _BYTES_PER_TASK
    for key, text in sequences.items():
        values = _value_count(request.get("readout"), _length(text) + flank_bases)
        task_bytes += _BYTES_PER_SEQUENCE + _BYTES_PER_ID_CHARACTER * len(key) + _BYTES_PER_VALUE * values
    return _SPARE_BYTES + _length(request.get("prediction_tasks")) * task_bytes


def _value_count(readout: object, bases: int) -> int:
    """The most values that this readout gives for a sequence of so many bases."""
    if str(readout) == "point":
        return 1
    if str(readout) == "interaction_matrix":
        return min(bases, _WIDEST_MATRIX) ** 2
    return bases


def _length(value: object) -> int:
    """The length of text or of a list, and 0 for whatever else a malformed request has in its place."""
    return len(value) if isinstance(value, Sized) else 0
