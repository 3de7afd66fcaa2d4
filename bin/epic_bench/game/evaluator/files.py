"""Finds and reads the Test Evaluator's request, and the measured values beside it."""

from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from epic_bench.errors import InputError, one_line
from epic_bench.game import wire

DEFAULT_REQUEST_STEM = "test_evaluator_request"
_FORMAT_OF_SUFFIX = {".json": wire.JSON, ".msgpack": wire.MSGPACK, ".mpk": wire.MSGPACK}


class MeasuredValues(msgspec.Struct):
    """Values by task and sequence id. Null and NaN both mean "not measured"."""

    measured: dict[str, dict[str, Any]]
    description: Any = None


def find_request(request: Path | None, data_dir: Path) -> Path:
    """A relative path is tried as it is, then in `data_dir`."""
    candidates = [request, data_dir / request] if request else _spellings(data_dir / DEFAULT_REQUEST_STEM)
    for path in candidates:
        if path.is_file():
            return path
    tried = ", ".join(dict.fromkeys(map(str, candidates)))
    raise InputError(f"no request file: tried {tried}. Name one with --request, or a folder with --data-dir")


def find_measurements(request: Path) -> Path | None:
    return next(filter(Path.is_file, _spellings(request.with_suffix(".measured"))), None)


def _spellings(stem: Path) -> list[Path]:
    return [stem.with_name(stem.name + suffix) for suffix in _FORMAT_OF_SUFFIX]


def read_message(path: Path) -> wire.Message:
    if path.suffix.lower() not in _FORMAT_OF_SUFFIX:
        raise InputError(f"{path}: the name must end in one of {', '.join(_FORMAT_OF_SUFFIX)}")
    try:
        return wire.decode(path.read_bytes(), _FORMAT_OF_SUFFIX[path.suffix.lower()])
    except wire.DecodeError as fault:
        raise InputError(f"{path} is {one_line(fault)}") from fault


def requested_tasks(request: wire.Message) -> dict[str, wire.Message]:
    """By name. The request is sent unchecked, so that a Predictor's own checks can be tested."""
    tasks = request.get("prediction_tasks")
    listed = tasks if isinstance(tasks, list) else []
    return {str(task.get("name")): task for task in listed if isinstance(task, dict)}


def requested_sequences(request: wire.Message) -> wire.Message:
    sequences = request.get("sequences")
    return sequences if isinstance(sequences, dict) else {}


def read_measurements(path: Path, request: wire.Message) -> MeasuredValues:
    """A name that the request lacks is refused: a misspelt one would otherwise drop out of the score."""
    try:
        found = msgspec.convert(read_message(path), MeasuredValues)
    except msgspec.ValidationError as fault:
        layout = '{"measured": {"<task name>": {"<sequence id>": 1.5}}}'
        raise InputError(f"{path} must look like {layout}: {fault}") from fault
    tasks = requested_tasks(request)
    for name, by_id in found.measured.items():
        if name not in tasks:
            raise InputError(f"{path}: the request has no task named {name!r}, only {list(tasks)!r:.300}")
        if unknown := by_id.keys() - requested_sequences(request).keys():
            raise InputError(f"{path}, task {name!r}: the request has no sequence {min(unknown)!r}")
        found.measured[name] = {
            key: _measured_array(value, f"{path}, task {name!r}, sequence {key!r}")
            for key, value in by_id.items()
            if value is not None
        }
    return found


def _measured_array(value: Any, where: str) -> NDArray[np.float64]:
    cells = np.array(value, dtype=object, ndmin=1)
    for cell in cells.ravel():
        if cell is not None and (type(cell) not in (int, float) or abs(cell) > 1e150):
            advice = "Write numbers bare, and gaps as null"
            raise InputError(f"{where}: {cell!r:.60} is not a finite number. {advice}")
    return cells.astype(np.float64)
