"""GAME's evaluation summary: named `.csv`, separated by tabs, and appended to by every run."""

import csv
import errno
import io
import math
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from epic_bench.errors import one_line
from epic_bench.game import wire
from epic_bench.storage.outputs import writing

COLUMNS = (
    "evaluator_name",
    "description",
    "predictor_name",
    "time_stamp",
    "metric",
    "value",
    "prediction_task(s)_data",
)
_PER_SEQUENCE_KEYS = ("predictions", "trim_upstream")


@dataclass(frozen=True)
class SummaryRow:
    """One metric's result. `tasks` holds the reply's task that was scored, or the two that were compared."""

    description: str
    metric: str
    value: float | None  # NaN or None where there is no result
    tasks: Sequence[Mapping[str, Any]]


def append_summary(
    folder: Path, evaluator_name: str, predictor_name: str, rows: Iterable[SummaryRow]
) -> Path:
    """Adds `rows` to `evaluation_summary_<evaluator_name>.csv`, and returns that file."""
    path = folder / f"evaluation_summary_{evaluator_name}.csv"
    time_stamp = f"{datetime.now(UTC):%Y%m%d-%H%M%S.%f}"
    text = io.StringIO()
    table = csv.writer(text, delimiter="\t", lineterminator="\n")
    has_header = path.exists() and path.stat().st_size > 0
    if not has_header:
        table.writerow(COLUMNS)
    for row in rows:
        value = "NaN" if row.value is None or math.isnan(row.value) else float(row.value)
        tasks = " - ".join(_task_data(task) for task in row.tasks)
        description = one_line(row.description)
        table.writerow(
            [evaluator_name, description, one_line(predictor_name), time_stamp, row.metric, value, tasks]
        )
    _append_whole(path, text.getvalue().encode())
    return path


def _append_whole(path: Path, added: bytes) -> None:
    """Appends in one write, since other Evaluators may be adding rows too.

    If the write is partial, as on a full disk, the written bytes are removed and an error is raised.
    """
    with writing(str(path)), path.open("ab", buffering=0) as file:
        written = file.write(added)
        if written < len(added):
            file.truncate(file.tell() - written)
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def _task_data(task: Mapping[str, Any]) -> str:
    """A task without its values, written as a Python list of one dict, as GAME's readers expect."""
    described = {key: value for key, value in task.items() if key not in _PER_SEQUENCE_KEYS}
    return repr([wire.plain(described)])
