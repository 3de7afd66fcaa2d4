"""Writing the aggregation datasets of OpenEBench (OEB), which are its plots, and its datasets' ids."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

Dataset = dict[str, Any]
"""One of OpenEBench's JSON objects: a participant, an assessment, an aggregation or a manifest entry."""


class Measurement(NamedTuple):
    """A score, with its standard error if that is known."""

    value: float
    stderr: float | None = None


Measurements = dict[str, dict[str, Measurement]]
"""One challenge's measurements, by participant and then by metric."""


class PointKeys(NamedTuple):
    """The keys under which a plot's point has its value and standard error on one axis."""

    value: str
    stderr: str


BAR_KEYS = PointKeys("metric_value", "stderr")
X_KEYS = PointKeys("metric_x", "stderr_x")
Y_KEYS = PointKeys("metric_y", "stderr_y")


@dataclass(frozen=True)
class Naming:
    """How dataset ids are made.

    With an `event_label`, such as `2026` or `EPIC:2026`, they follow OEB's convention. Without one, they have
    the shorter form that the TCGA community uses.
    """

    community_id: str
    event_label: str | None = None

    def dataset_id(self, *parts: str) -> str:
        """The id of these parts, such as `EPIC:2026_fly_prauc_toolA_A`, or with no event `EPIC:toolA_P`."""
        labelled_acronym, _, event = (self.event_label or "").rpartition(":")
        acronym = labelled_acronym or self.community_id
        # OEB's viewer turns an id that starts with OEB into a link to a database record.
        if acronym.startswith("OEB"):
            acronym = "EPIC"
        words = [event, *parts] if event else parts
        return f"{acronym}:{'_'.join(words)}"


def aggregation(naming: Naming, challenge: str, axes: Sequence[str], rows: Measurements) -> Dataset:
    """The dataset of a bar plot of one metric or a 2D plot of two, with every row that has those metrics."""
    if len(axes) == 1:
        visualization = {"type": "bar-plot", "metric": axes[0], "optimization": "maximize"}
        keys = [BAR_KEYS]
    else:
        visualization = {"type": "2D-plot", "x_axis": axes[0], "y_axis": axes[1], "optimization": "top-right"}
        keys = [X_KEYS, Y_KEYS]
    points = []
    for name, row in rows.items():
        if all(metric in row for metric in axes):
            points.append(_point(name, keys, [row[metric] for metric in axes]))
    return {
        "_id": naming.dataset_id(challenge, "agg", "+".join(axes)),
        "type": "aggregation",
        "community_id": naming.community_id,
        "challenge_ids": [challenge],
        "datalink": {"inline_data": {"visualization": visualization, "challenge_participants": points}},
    }


def _point(name: str, keys: list[PointKeys], measurements: list[Measurement]) -> dict[str, Any]:
    """A participant's point in a plot, from the keys and the measurement of each axis."""
    point: dict[str, Any] = {"participant_id": name}
    for axis_keys, measurement in zip(keys, measurements, strict=True):
        point[axis_keys.value] = measurement.value
        if measurement.stderr is not None:
            point[axis_keys.stderr] = measurement.stderr
    return point
