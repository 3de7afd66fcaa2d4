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
from epic_bench.game.client.reply import TaskReply, read_task, tasks_named, unusable_reply_error
from epic_bench.game.evaluator import files
from epic_bench.game.evaluator.summary import SummaryRow, append_summary
from epic_bench.game.naming import versioned_name
from epic_bench.storage.outputs import replacing

log = logging.getLogger(__name__)

# One task's values by sequence id. In each array, index 0 is the prediction and index 1 the measurement.
Pairs = dict[str, Array]

# Values count as constant if their range is at most this share of their largest magnitude. That allows for
# rounding, as in the difference of two tracks that are a constant apart.
_ROUNDING = 1e-12


def evaluate(client: Client, request_path: Path, measured_path: Path | None, output_dir: Path) -> Path:
    """Sends the request, saves the reply, appends its scores to the summary file, and returns that file.

    If single tasks fail in a reply with the status 200, their scores are written as NaN, and only then is a
    `PredictorError` raised.
    """
    request = files.read_message(request_path)
    truth = files.read_measurements(measured_path, request) if measured_path else files.MeasuredValues({})
    output_dir.mkdir(parents=True, exist_ok=True)
    evaluator_name = versioned_name("epic_bench_test_evaluator")
    client.connect()
    client.help()  # It warns of another schema version.
    reply = _ask_and_save(client, request, request_path.stem, output_dir, evaluator_name)

    if not measured_path:
        log.warning("There is no %s.measured.json beside the request, so metrics are NaN.", request_path.stem)
    pairs_by_task = {}
    failures = []
    for task_name in files.requested_tasks(request):
        try:
            pairs_by_task[task_name] = _pairs(request, reply, task_name, truth.measured.get(task_name, {}))
        except (PredictorError, InputError) as failure:
            if str(failure) not in failures:
                failures.append(str(failure))
    title = str(truth.description or "EPIC Bench Test Evaluator")
    rows = _rows(request, reply, pairs_by_task, title)
    summary = append_summary(output_dir, evaluator_name, client.name, rows)
    if failures:
        raise PredictorError("\n".join([*failures, f"Failed tasks are NaN in {summary}."]))
    return summary


def _ask_and_save(
    client: Client, request: wire.Message, request_name: str, folder: Path, evaluator_name: str
) -> wire.Message:
    """Sends the request, saves the reply in `folder`, and returns it.

    The body of an HTTP error is saved too, before the error is raised.
    """
    # The Predictor's name is untrusted, so it is stripped of characters that could change the path.
    origin = re.sub(r"[^A-Za-z0-9.+-]+", "_", f"{request_name[:60]}_from_{client.name[:100]}")
    try:
        reply = client.predict(request)
    except ReplyError as refusal:
        if refusal.response and refusal.status != 200:
            suffix = "json" if refusal.response.media_type == wire.JSON else "txt"
            _save(folder / f"{evaluator_name}_error_{origin}.{suffix}", refusal.response.body)
        raise
    _save(folder / f"{evaluator_name}_predictions_{origin}.json", wire.encode(reply, wire.JSON))
    return reply


def _save(path: Path, content: bytes) -> None:
    with replacing(path) as unfinished:
        unfinished.write_bytes(content)


def _pairs(request: wire.Message, reply: wire.Message, name: str, measured: dict[str, Array]) -> Pairs:
    """Returns the predicted and `measured` values of the task `name`, for each measured sequence.

    The predictions of all requested sequences are validated, whether they were measured or not.
    """
    task = read_task(reply, name)
    predicted = {key: _prediction(request, task, key) for key in files.requested_sequences(request)}
    for key, values in measured.items():
        if values.shape != predicted[key].shape:
            raise InputError(
                f"Task {name!r}, sequence {key!r}: the measured values have the shape {values.shape}, "
                f"but the prediction has {predicted[key].shape}."
            )
    wanted = files.requested_tasks(request)[name].get("scale", "linear")
    actual = task.scale or "linear"
    if measured and wanted != actual:
        log.warning("Task %r asked for the %s scale, and is scored as it came: %s.", name, wanted, actual)
    return {key: np.stack([predicted[key], values]) for key, values in measured.items()}


def _prediction(request: wire.Message, task: TaskReply, key: str) -> Array:
    """A task's values for the sequence `key`: a matrix, a value for each base, or a single value."""
    if request.get("readout") == "interaction_matrix":
        return task.values(key, dimensions=2)
    values = task.values(key)
    if request.get("readout") == "track":
        return task.track(key, _track_bases(request, key, len(values)))
    if len(values) != 1:
        raise unusable_reply_error(f"the point prediction for sequence {key!r} has {len(values)} values")
    return values


def _track_bases(request: wire.Message, key: str, received: int) -> int:
    """Returns how many bases the track of the sequence `key` covers.

    Without a range, that is the sequence with its flanks. A range includes its end, unless the number of
    values `received` is exactly `end - start`.
    """
    ranges = request.get("prediction_ranges")
    bounds = ranges.get(key) if isinstance(ranges, dict) else None
    match bounds:
        case [int(start), int(end)] if 0 <= start <= end:
            # GAME's published Predictor images include a range's end, and later ones exclude it.
            leaves_out_the_end = received > 0 and received == end - start
            return end - start if leaves_out_the_end else end - start + 1
    parts = (request.get("upstream_seq"), request["sequences"][key], request.get("downstream_seq"))
    return sum(len(part) for part in parts if isinstance(part, str))


def _pearson(pairs: Pairs) -> float:
    """Returns Pearson's correlation over all sequences together, skipping unmeasured (NaN) values.

    It is NaN if the measurements are missing or constant, and otherwise 0 if the prediction is constant.
    """
    if not pairs:
        return math.nan
    predicted, measured = np.hstack([pair.reshape(2, -1) for pair in pairs.values()])
    is_measured = ~np.isnan(measured)
    predicted = predicted[is_measured]
    measured = measured[is_measured]
    if _is_constant(measured):
        return math.nan
    if _is_constant(predicted):
        return 0.0
    return float(np.corrcoef(predicted, measured)[0, 1])


def _is_constant(values: Array) -> bool:
    return len(values) < 2 or bool(np.ptp(values) <= _ROUNDING * np.abs(values).max())


def _differences(one: Pairs, other: Pairs) -> Pairs:
    """Returns `one - other` for each sequence that both tasks have in the same shape."""
    shared = [key for key in one if key in other and one[key].shape == other[key].shape]
    return {key: one[key] - other[key] for key in shared}


def _differ_in_cell_type_alone(one: wire.Message, other: wire.Message) -> bool:
    """Whether two requested tasks ask the same of two cell types."""
    return (
        one.get("cell_type") != other.get("cell_type")
        and one.get("type") == other.get("type")
        and one.get("species") == other.get("species")
        and one.get("scale", "linear") == other.get("scale", "linear")
    )


def _rows(
    request: wire.Message, reply: wire.Message, pairs_by_task: dict[str, Pairs], title: str
) -> Iterator[SummaryRow]:
    """Yields the summary's rows: a `pearson_r` for each task, and then the `specificity_pearson_r` rows.

    Specificity is the correlation of predicted with measured differences, for each pair of tasks that differ
    in their cell type alone.
    """
    tasks = files.requested_tasks(request)
    cell_types = {name: task.get("cell_type") for name, task in tasks.items()}
    answers = {}
    for name in tasks:
        replied = tasks_named(reply, name)
        answers[name] = replied[0] if replied else {"name": name}
        value = _pearson(pairs_by_task.get(name, {}))
        yield SummaryRow(f"{title} ({cell_types[name]})", "pearson_r", value, [answers[name]])
    for one, other in combinations(tasks, 2):
        if _differ_in_cell_type_alone(tasks[one], tasks[other]):
            value = _pearson(_differences(pairs_by_task.get(one, {}), pairs_by_task.get(other, {})))
            description = f"{title} ({cell_types[one]} - {cell_types[other]})"
            yield SummaryRow(description, "specificity_pearson_r", value, [answers[one], answers[other]])
