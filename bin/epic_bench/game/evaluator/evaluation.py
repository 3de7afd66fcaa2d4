"""The Test Evaluator: sends one request, saves the reply, and scores it against measured values."""

import logging
import re
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from epic_bench.errors import InputError, PredictorError
from epic_bench.formats.streams import replacing
from epic_bench.game import wire
from epic_bench.game.client.connection import Client, StatusError
from epic_bench.game.client.reply import finite_prediction, successful_task, tasks_named, unusable
from epic_bench.game.client.tracks import read_tracks, stated_scale
from epic_bench.game.evaluator.agreement import Paired, Values
from epic_bench.game.evaluator.files import (
    Measurements,
    read_measurements,
    read_message,
    requested_sequences,
    requested_tasks,
)
from epic_bench.game.evaluator.summary import SummaryRow, append_summary
from epic_bench.game.naming import versioned_name

logger = logging.getLogger(__name__)

BASE_NAME = "epic_bench_test_evaluator"


def evaluate(client: Client, request_path: Path, measured_path: Path | None, output_dir: Path) -> Path:
    """Returns the summary file. If a task fails inside a 200, raises only after writing its NaN."""
    request = read_message(request_path)
    measurements = read_measurements(measured_path, request) if measured_path else Measurements()
    output_dir.mkdir(parents=True, exist_ok=True)
    name = versioned_name(BASE_NAME)
    client.connect()
    client.help()  # warns of another schema version
    origin = re.sub(r"[^A-Za-z0-9.+-]+", "_", f"{request_path.stem[:60]}_from_{client.name[:100]}")
    try:
        reply = client.predict(request)
    except StatusError as refusal:
        suffix = "json" if refusal.response.media_type == wire.JSON else "txt"
        _save(output_dir / f"{name}_error_{origin}.{suffix}", refusal.response.body)
        raise
    _save(output_dir / f"{name}_predictions_{origin}.json", wire.encode(reply, wire.JSON))

    if not measured_path:
        logger.warning(
            "There is no %s.measured.json beside the request, so metrics are NaN.", request_path.stem
        )
    paired, failures = {}, []
    for task_name in requested_tasks(request):
        try:
            paired[task_name] = _pair(request, reply, task_name, measurements.values.get(task_name, {}))
        except (PredictorError, InputError) as failure:
            failures.append(str(failure))
    rows = _rows(request, reply, paired, measurements.description or "EPIC Bench Test Evaluator")
    summary = append_summary(output_dir, name, client.name, rows)
    if failures:
        raise PredictorError("\n".join([*dict.fromkeys(failures), f"Failed tasks are NaN in {summary}."]))
    return summary


def _save(path: Path, content: bytes) -> None:
    with replacing(path) as unfinished:
        unfinished.write_bytes(content)


def _pair(request: wire.Message, reply: wire.Message, name: str, measured: Values) -> Paired:
    """Checks every prediction of the task, measured or not."""
    task = successful_task(reply, name)
    predicted = {key: _prediction(request, reply, task, key) for key in requested_sequences(request)}
    for key, values in measured.items():
        if values.shape != predicted[key].shape:
            raise InputError(
                f"Task {name!r}, sequence {key!r}: the measured values have the shape {values.shape}, "
                f"but the prediction has {predicted[key].shape}."
            )
    wanted, actual = requested_tasks(request)[name].get("scale", "linear"), stated_scale(task)
    if measured and wanted != actual:
        logger.warning("Task %r asked for the %s scale, and is scored as it came: %s.", name, wanted, actual)
    return Paired(predicted, measured)


def _prediction(
    request: wire.Message, reply: wire.Message, task: wire.Message, key: str
) -> NDArray[np.float64]:
    if request.get("readout") == "interaction_matrix":
        return finite_prediction(task, key, 2)
    values = finite_prediction(task, key, 1)
    if request.get("readout") != "track":
        if len(values) != 1:
            raise unusable(f"the point prediction for sequence {key!r} has {len(values)} values")
        return values
    length = _track_length(request, key, len(values))
    return read_tracks(reply, str(task["name"]), {key: length}).values[key]


def _track_length(request: wire.Message, key: str, received: int) -> int:
    ranges = request.get("prediction_ranges")
    match ranges.get(key) if isinstance(ranges, dict) else None:
        case [int(start), int(end)] if 0 <= start <= end:
            # The published images include a range's end, and later ones leave it out.
            return received if 0 < received == end - start else end - start + 1
    parts = (request.get("upstream_seq"), request["sequences"][key], request.get("downstream_seq"))
    return sum(len(part) for part in parts if isinstance(part, str))


def _rows(
    request: wire.Message, reply: wire.Message, paired: dict[str, Paired], title: str
) -> Iterator[SummaryRow]:
    tasks = requested_tasks(request)
    answers = {name: next(iter(tasks_named(reply, name)), {"name": name}) for name in tasks}
    for name, task in tasks.items():
        value = paired[name].pearson() if name in paired else None
        yield SummaryRow(f"{title} ({task.get('cell_type')})", "pearson_r", value, [answers[name]])
    for first, second in combinations(tasks, 2):
        if _differ_in_cell_type_alone(tasks[first], tasks[second]):
            scored = first in paired and second in paired
            value = paired[first].minus(paired[second]).pearson() if scored else None
            description = f"{title} ({tasks[first].get('cell_type')} - {tasks[second].get('cell_type')})"
            yield SummaryRow(description, "specificity_pearson_r", value, [answers[first], answers[second]])


def _differ_in_cell_type_alone(first: wire.Message, second: wire.Message) -> bool:
    one, other = ((t.get("type"), t.get("species"), t.get("scale", "linear")) for t in (first, second))
    return one == other and first.get("cell_type") != second.get("cell_type")
