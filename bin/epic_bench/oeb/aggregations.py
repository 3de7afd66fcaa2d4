"""Reading one aggregation dataset, in the dialects that OEB's communities write."""

import json
import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from epic_bench.errors import InputError
from epic_bench.oeb.datasets import ROW_KEYS, Dataset, Measurement, Measurements
from epic_bench.oeb.names import RESERVED_IDS

CHALLENGE_ID = re.compile(rf"(?!({'|'.join(RESERVED_IDS)})$)[A-Za-z0-9_][A-Za-z0-9_.-]*", re.IGNORECASE)


@dataclass(frozen=True)
class Plot:
    """`challenge` is None in a template. `axes` and `rows` are empty if it shows other metrics."""

    challenge: str | None
    axes: tuple[str, ...]
    rows: Measurements
    dataset: Dataset


def read_plot(dataset: Dataset, metrics: Collection[str], file: str, notes: list[str]) -> Plot:
    try:
        json.dumps(dataset, allow_nan=False)
    except ValueError as fault:
        raise InputError("it holds NaN or an infinite number") from fault
    match dataset:
        case {
            "datalink": {"inline_data": {"visualization": dict(view), "challenge_participants": list(points)}}
        }:
            axes = _axes(view)
        case _:
            raise InputError("an aggregation lacks its visualization or its list of challenge_participants")
    challenge = _challenge(dataset, is_empty=not points)
    if not axes or not set(axes) <= set(metrics):
        return Plot(challenge, (), {}, dataset)
    rows: Measurements = {}
    for point in points:
        name, row = _row(point, axes)
        # TCGA's and QfO's workflows append a resubmission instead of replacing the row.
        if rows.get(name, row) != row:
            notes.append(f"assess_dir: {file} lists {name!r} twice in one plot; the later row is used")
        rows[name] = row
    return Plot(challenge, axes, rows, dataset)


def _challenge(dataset: Dataset, is_empty: bool) -> str | None:
    # EuCanImage's files misspell the key. Like OEB's upload, take only the first challenge.
    match dataset.get("challenge_ids", dataset.get("challenges_ids")):
        case [] if is_empty:
            return None
        case [str(challenge), *_] if CHALLENGE_ID.fullmatch(challenge):
            return challenge
        case other:
            raise InputError(
                f"challenge_ids is {other!r:.80}; it must list an id of letters, digits, '_', '-' and '.', "
                f"other than {', '.join(RESERVED_IDS)}"
            )


def _axes(view: dict[str, Any]) -> tuple[str, ...]:
    # OEB matches metrics whatever their case. CAID's bar plots name theirs as an x axis.
    match view:
        case {"type": "2D-plot", "x_axis": str(x), "y_axis": str(y)}:
            return x.lower(), y.lower()
        case {"type": "bar-plot", "metric": str(metric)} | {"type": "bar-plot", "x_axis": str(metric)}:
            return (metric.lower(),)
        case {"type": "box-plot"}:
            return ()
    raise InputError(f"{view!r:.120} is not a 2D, bar or box plot with its metrics named")


def name_in(point: Any) -> str:
    match point:
        case {"participant_id": str(name)} | {"tool_id": str(name)}:
            return name
    return ""


def _row(point: Any, axes: tuple[str, ...]) -> tuple[str, dict[str, Measurement]]:
    if not (name := name_in(point)):
        raise InputError(f"the row {point!r:.120} needs a participant_id, as text")
    keys = ROW_KEYS[len(axes)] if "metric_x" not in point or len(axes) == 2 else ROW_KEYS[2][:1]
    return name, {
        metric: Measurement(_number(point, value, -1), _number(point, error, 0) if error in point else None)
        for metric, (value, error) in zip(axes, keys, strict=True)
    }


def _number(point: dict[str, Any], key: str, lowest: int) -> float:
    number = point.get(key)
    if isinstance(number, bool) or not isinstance(number, int | float) or not lowest <= round(number, 9) <= 1:
        raise InputError(f"{key} must be a number from {lowest} to 1 in the row {point!r:.160}")
    return float(number)
