"""Finds and reads the Test Evaluator's request, and the measured values beside it."""

from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from epic_bench.errors import InputError, one_line
from epic_bench.game import wire
from epic_bench.storage.inputs import open_input

DEFAULT_REQUEST_STEM = "test_evaluator_request"
_FORMAT_OF_SUFFIX = {".json": wire.JSON, ".msgpack": wire.MSGPACK, ".mpk": wire.MSGPACK}
# A correlation squares its values, which must stay finite.
_LARGEST_MEASUREMENT = 1e150


class MeasuredValues(msgspec.Struct):
    """Values by task and sequence id. Null and NaN both mean "not measured"."""

    measured: dict[str, dict[str, Any]]
    description: Any = None


def find_request(request: Path | None, data_dir: Path) -> Path:
    """Returns the request's file, or raises an `InputError` that lists the paths tried.

    A given `request` is looked for as it is, and then within `data_dir`. Without one, the default name is
    looked for in `data_dir`, with each known suffix.
    """
    candidates = (
        [request, data_dir / request] if request else _with_each_suffix(data_dir / DEFAULT_REQUEST_STEM)
    )
    for path in candidates:
        if path.is_file():
            return path
    tried = ", ".join(dict.fromkeys(map(str, candidates)))
    raise InputError(f"no request file: tried {tried}. Name one with --request, or a folder with --data-dir")


def find_measurements(request: Path) -> Path | None:
    """The file `X.measured.json` beside the request `X.json`, in any format, if there is one."""
    candidates = _with_each_suffix(request.with_suffix(".measured"))
    return next((path for path in candidates if path.is_file()), None)


def _with_each_suffix(stem: Path) -> list[Path]:
    return [stem.with_name(stem.name + suffix) for suffix in _FORMAT_OF_SUFFIX]


def read_message(path: Path) -> wire.Message:
    """The message in a file, whose name tells whether it is JSON or msgpack."""
    media_type = _FORMAT_OF_SUFFIX.get(path.suffix.lower())
    if media_type is None:
        raise InputError(f"{path}: the name must end in one of {', '.join(_FORMAT_OF_SUFFIX)}")
    with open_input(path) as file:
        body = file.read()
    try:
        return wire.decode(body, media_type)
    except wire.DecodeError as fault:
        raise InputError(f"{path} is {one_line(fault)}") from fault


def requested_tasks(request: wire.Message) -> dict[str, wire.Message]:
    """The request's tasks by name, or none if it is malformed.

    A request is sent unchecked, so that a Predictor's own checks can be tested.
    """
    tasks = request.get("prediction_tasks")
    listed = tasks if isinstance(tasks, list) else []
    return {str(task.get("name")): task for task in listed if isinstance(task, dict)}


def requested_sequences(request: wire.Message) -> wire.Message:
    """The request's sequences by id, or none if it is malformed."""
    sequences = request.get("sequences")
    return sequences if isinstance(sequences, dict) else {}


def read_measurements(path: Path, request: wire.Message) -> MeasuredValues:
    """Returns the measured values in a file, each as an array. A sequence whose value is null is dropped.

    A task or a sequence that the request lacks is refused, since a misspelt name would otherwise drop out of
    the score.
    """
    try:
        found = msgspec.convert(read_message(path), MeasuredValues)
    except msgspec.ValidationError as fault:
        layout = '{"measured": {"<task name>": {"<sequence id>": 1.5}}}'
        raise InputError(f"{path} must look like {layout}: {fault}") from fault
    tasks = requested_tasks(request)
    for name, by_id in found.measured.items():
        if name not in tasks:
            raise InputError(f"{path}: the request has no task named {name!r}, only {list(tasks)!r:.300}")
        unknown = by_id.keys() - requested_sequences(request).keys()
        if unknown:
            raise InputError(f"{path}, task {name!r}: the request has no sequence {min(unknown)!r}")
        found.measured[name] = {
            key: _measured_array(value, f"{path}, task {name!r}, sequence {key!r}")
            for key, value in by_id.items()
            if value is not None
        }
    return found


def _measured_array(value: Any, where: str) -> NDArray[np.float64]:
    """A number, a list or a matrix as floats, with NaN for null. An error begins with `where`."""
    cells = np.array(value, dtype=object, ndmin=1)
    for cell in cells.ravel():
        if cell is not None and (type(cell) not in (int, float) or abs(cell) > _LARGEST_MEASUREMENT):
            advice = "Write numbers bare, and gaps as null"
            raise InputError(f"{where}: {cell!r:.60} is not a finite number. {advice}")
    return cells.astype(np.float64)
