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
from epic_bench.storage.streams import writing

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
    description: str
    metric: str
    value: float | None  # NaN or None where there is no result
    tasks: Sequence[Mapping[str, Any]]  # the reply's task, or the two that are compared


def append_summary(
    folder: Path, evaluator_name: str, predictor_name: str, rows: Iterable[SummaryRow]
) -> Path:
    """Adds `rows` to `evaluation_summary_<evaluator_name>.csv`, and returns that file."""
    path = folder / f"evaluation_summary_{evaluator_name}.csv"
    stamp = f"{datetime.now(UTC):%Y%m%d-%H%M%S.%f}"
    with io.StringIO() as file:
        table = csv.writer(file, delimiter="\t", lineterminator="\n")
        if not (path.exists() and path.stat().st_size):
            table.writerow(COLUMNS)
        for row in rows:
            value = "NaN" if row.value is None or math.isnan(row.value) else float(row.value)
            tasks = " - ".join(map(_task_data, row.tasks))
            names = (evaluator_name, one_line(row.description), one_line(predictor_name))
            table.writerow([*names, stamp, row.metric, value, tasks])
        added = file.getvalue().encode()
    # Appended, since other Evaluators may be adding their rows, but taken back if the disk fills.
    with writing(str(path)), path.open("ab", buffering=0) as summary:
        if (written := summary.write(added)) < len(added):
            summary.truncate(summary.tell() - written)
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
    return path


def _task_data(task: Mapping[str, Any]) -> str:
    """GAME's readers expect a Python list, not JSON."""
    return repr([wire.plain({key: value for key, value in task.items() if key not in _PER_SEQUENCE_KEYS})])
