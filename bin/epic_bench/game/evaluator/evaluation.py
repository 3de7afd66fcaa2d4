"""The Test Evaluator: sends one request, saves the reply, and scores it against measured values."""

import logging
import math
import re
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path

import numpy as np

from epic_bench.array_types import Array
from epic_bench.errors import InputError, PredictorError
from epic_bench.game import wire
from epic_bench.game.client.connection import Client, ReplyError
from epic_bench.game.client.reply import TaskReply, read_task, tasks_named, unusable
from epic_bench.game.evaluator import files
from epic_bench.game.evaluator.summary import SummaryRow, append_summary
from epic_bench.game.naming import versioned_name
from epic_bench.storage.streams import replacing

log = logging.getLogger(__name__)

Pairs = dict[str, Array]  # by sequence id, the predicted values stacked on the measured ones


def evaluate(client: Client, request_path: Path, measured_path: Path | None, output_dir: Path) -> Path:
    """Returns the summary file. If a task fails inside a 200, raises only after writing its NaN."""
    request = files.read_message(request_path)
    truth = files.read_measurements(measured_path, request) if measured_path else files.MeasuredValues({})
    output_dir.mkdir(parents=True, exist_ok=True)
    name = versioned_name("epic_bench_test_evaluator")
    client.connect()
    client.help()  # warns of another schema version
    origin = re.sub(r"[^A-Za-z0-9.+-]+", "_", f"{request_path.stem[:60]}_from_{client.name[:100]}")
    try:
        reply = client.predict(request)
    except ReplyError as refusal:
        if refusal.response and refusal.status != 200:
            suffix = "json" if refusal.response.media_type == wire.JSON else "txt"
            _save(output_dir / f"{name}_error_{origin}.{suffix}", refusal.response.body)
        raise
    _save(output_dir / f"{name}_predictions_{origin}.json", wire.encode(reply, wire.JSON))

    if not measured_path:
        log.warning("There is no %s.measured.json beside the request, so metrics are NaN.", request_path.stem)
    pairs, failures = {}, []
    for task in files.requested_tasks(request):
        try:
            pairs[task] = _pairs(request, reply, task, truth.measured.get(task, {}))
        except (PredictorError, InputError) as failure:
            failures.append(str(failure))
    rows = _rows(request, reply, pairs, str(truth.description or "EPIC Bench Test Evaluator"))
    summary = append_summary(output_dir, name, client.name, rows)
    if failures:
        raise PredictorError("\n".join([*dict.fromkeys(failures), f"Failed tasks are NaN in {summary}."]))
    return summary


def _save(path: Path, content: bytes) -> None:
    with replacing(path) as unfinished:
        unfinished.write_bytes(content)


def _pairs(request: wire.Message, reply: wire.Message, name: str, measured: dict[str, Array]) -> Pairs:
    """Checks every prediction of the task, measured or not."""
    task = read_task(reply, name)
    predicted = {key: _prediction(request, task, key) for key in files.requested_sequences(request)}
    for key, values in measured.items():
        if values.shape != predicted[key].shape:
            raise InputError(
                f"Task {name!r}, sequence {key!r}: the measured values have the shape {values.shape}, "
                f"but the prediction has {predicted[key].shape}."
            )
    wanted, actual = files.requested_tasks(request)[name].get("scale", "linear"), task.scale or "linear"
    if measured and wanted != actual:
        log.warning("Task %r asked for the %s scale, and is scored as it came: %s.", name, wanted, actual)
    return {key: np.stack([predicted[key], values]) for key, values in measured.items()}


def _prediction(request: wire.Message, task: TaskReply, key: str) -> Array:
    if request.get("readout") == "interaction_matrix":
        return task.values(key, dimensions=2)
    received = len(task.values(key))
    if request.get("readout") != "track":
        if received != 1:
            raise unusable(f"the point prediction for sequence {key!r} has {received} values")
        return task.values(key)
    ranges = request.get("prediction_ranges")
    match ranges.get(key) if isinstance(ranges, dict) else None:
        case [int(start), int(end)] if 0 <= start <= end:
            # The published images include a range's end, and later ones leave it out.
            return task.track(key, received if 0 < received == end - start else end - start + 1)
    parts = (request.get("upstream_seq"), request["sequences"][key], request.get("downstream_seq"))
    return task.track(key, sum(len(part) for part in parts if isinstance(part, str)))


def _pearson(pairs: list[Array]) -> float:
    """Over all sequences together: NaN for constant measurements, else 0 for a constant prediction."""
    both = np.hstack([np.empty((2, 0)), *(pair.reshape(2, -1) for pair in pairs)])
    predicted, measured = both[:, ~np.isnan(both[1])]
    if _is_constant(measured):
        return math.nan
    return 0.0 if _is_constant(predicted) else float(np.corrcoef(predicted, measured)[0, 1])


def _is_constant(values: Array) -> bool:
    """Allows for rounding: the differences of two tracks that are a constant apart are not quite equal."""
    return len(values) < 2 or bool(np.ptp(values) <= 1e-12 * np.abs(values).max())


def _rows(
    request: wire.Message, reply: wire.Message, pairs: dict[str, Pairs], title: str
) -> Iterator[SummaryRow]:
    tasks = files.requested_tasks(request)
    answers = {name: next(iter(tasks_named(reply, name)), {"name": name}) for name in tasks}
    cells = {name: task.get("cell_type") for name, task in tasks.items()}
    kinds = {name: (t.get("type"), t.get("species"), t.get("scale", "linear")) for name, t in tasks.items()}
    for name in tasks:
        value = _pearson(list(pairs.get(name, {}).values()))
        yield SummaryRow(f"{title} ({cells[name]})", "pearson_r", value, [answers[name]])
    for a, b in combinations(tasks, 2):
        if kinds[a] == kinds[b] and cells[a] != cells[b]:
            one, other = pairs.get(a, {}), pairs.get(b, {})
            shared = [key for key in one if key in other and one[key].shape == other[key].shape]
            value = _pearson([one[key] - other[key] for key in shared])
            description = f"{title} ({cells[a]} - {cells[b]})"
            yield SummaryRow(description, "specificity_pearson_r", value, [answers[a], answers[b]])
