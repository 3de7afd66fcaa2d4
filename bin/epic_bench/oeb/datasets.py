"""OEB's aggregation datasets, and the ids of all its datasets."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

Dataset = dict[str, Any]


class Measurement(NamedTuple):
    value: float
    stderr: float | None = None


Measurements = dict[str, dict[str, Measurement]]
"""One challenge's measurements, by participant and then by metric."""

# The keys of a row's value and error for each axis, by the number of axes.
ROW_KEYS = {1: [("metric_value", "stderr")], 2: [("metric_x", "stderr_x"), ("metric_y", "stderr_y")]}


@dataclass(frozen=True)
class Naming:
    """With an event label (`2026` or `EPIC:2026`) ids follow OEB's conventions, else TCGA's short form."""

    community_id: str
    event_label: str | None = None

    def dataset_id(self, *parts: str) -> str:
        acronym, _, event = (self.event_label or "").rpartition(":")
        acronym = acronym or self.community_id
        # OEB's viewer turns an id that starts with OEB into a link to a database record.
        prefix = "EPIC" if acronym.startswith("OEB") else acronym
        return f"{prefix}:{'_'.join(filter(None, (event, *parts)))}"


def aggregation(naming: Naming, challenge: str, axes: Sequence[str], rows: Measurements) -> Dataset:
    """A bar plot of one metric or a 2D plot of two, with every participant that has them."""
    if len(axes) == 1:
        plot = {"type": "bar-plot", "metric": axes[0], "optimization": "maximize"}
    else:
        plot = {"type": "2D-plot", "x_axis": axes[0], "y_axis": axes[1], "optimization": "top-right"}
    points = [_point(name, [rows[name][m] for m in axes]) for name in rows if set(axes) <= set(rows[name])]
    return {
        "_id": naming.dataset_id(challenge, "agg", "+".join(axes)),
        "type": "aggregation",
        "community_id": naming.community_id,
        "challenge_ids": [challenge],
        "datalink": {"inline_data": {"visualization": plot, "challenge_participants": points}},
    }


def _point(participant_id: str, measurements: list[Measurement]) -> dict[str, Any]:
    point: dict[str, Any] = {"participant_id": participant_id}
    for keys, measurement in zip(ROW_KEYS[len(measurements)], measurements, strict=True):
        point |= {key: number for key, number in zip(keys, measurement, strict=True) if number is not None}
    return point
