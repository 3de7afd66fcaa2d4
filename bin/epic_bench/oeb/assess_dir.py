"""Reading the earlier participants from `assess_dir`, whatever its layout."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from epic_bench.errors import InputError
from epic_bench.oeb.aggregations import Plot, name_in, read_plot
from epic_bench.oeb.datasets import Dataset, Measurement, Measurements, Naming, aggregation
from epic_bench.storage.documents import load_json


@dataclass
class Aggregations:
    """What is known of one challenge: rows and plots of our metrics, and plots of other metrics."""

    rows: Measurements = field(default_factory=dict)
    plots: dict[tuple[str, ...], Dataset] = field(default_factory=dict)
    foreign: list[Dataset] = field(default_factory=list)

    def remove(self, name: str) -> None:
        """From the plots of other metrics too, whose rows have not been checked."""
        self.rows.pop(name, None)
        for plot in self.foreign:
            points = plot["datalink"]["inline_data"]["challenge_participants"]
            points[:] = [point for point in points if name_in(point) != name]


@dataclass
class AssessDir:
    """`templates` are plots for any challenge. `documents` are all that were read, by file.

    Each item of `manifests` is a file, a challenge and its participants.
    """

    challenges: defaultdict[str, Aggregations] = field(default_factory=lambda: defaultdict(Aggregations))
    templates: dict[tuple[str, ...], Dataset] = field(default_factory=dict)
    documents: dict[str, Any] = field(default_factory=dict)
    manifests: list[tuple[str, str, list[str]]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def read_assess_dir(folder: Path, metrics: Sequence[str]) -> AssessDir:
    """Names every unusable file at once. The first two `metrics` are the axes of files that name none."""
    found, faults, has_plots = AssessDir(), [], False
    origins: dict[tuple[str, str, str], str] = {}
    for path in _json_files(folder):
        file = path.relative_to(folder).as_posix()
        try:
            document = found.documents[file] = load_json(path, "it")
            for dataset in _aggregations_in(document, metrics, file, found):
                _add(found, read_plot(dataset, metrics, file, found.notes), file, origins)
                has_plots = True
        except InputError as fault:
            faults.append(f"{file}: {fault}")
        except OSError as fault:
            faults.append(f"{file}: {fault.strerror}")
    if not has_plots:
        _require_empty(folder, faults)
    if faults:
        raise InputError("\n  ".join(["Repair these files in assess_dir, or move them out of it:", *faults]))
    return found


def _require_empty(folder: Path, faults: list[str]) -> None:
    """A challenge may start from an empty folder. One with files but no results is the wrong folder."""
    below = [path.parent for depth in (1, 2, 3) for path in folder.glob("*/" * depth + "Manifest.json")]
    files = (name for _, _, names in os.walk(folder) for name in names)
    if below or (not faults and any(not name.lower().startswith((".", "readme")) for name in files)):
        hint = f", such as its subfolder {below[0].relative_to(folder)}" if below else ""
        raise InputError(f"assess_dir has files, but no results. Give the outdir of the last run{hint}.")


def _json_files(folder: Path, depth: int = 2) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if path.name.startswith("."):
            continue
        if path.is_dir():
            yield from _json_files(path, depth - 1) if depth > 1 else ()
        elif path.suffix.lower() == ".json":
            yield path


def _aggregations_in(document: Any, metrics: Sequence[str], file: str, found: AssessDir) -> list[Dataset]:
    match document:
        case {"format": str(name)} if name.startswith("epic-bench-"):
            return []
        case [{"type": "participant"}, *_]:  # An export, whose plots only repeat documents.
            return []
        case {"toolname": name, "x": x, "y": y, "cancer_type": challenge} if isinstance(name, str):
            axes = " and ".join(metrics[:2])
            found.notes.append(f"assess_dir: {file} names no metrics; x and y are read as {axes}")
            row = {metrics[0]: Measurement(x), metrics[1]: Measurement(y)}
            return [aggregation(Naming("TCGA"), challenge, metrics[:2], {name: row})]
    datasets = []
    for entry in document if isinstance(document, list) else [document]:
        match entry:
            case {"type": "aggregation"}:
                datasets.append(entry)
            case {"id": str(challenge), "participants": list(names)}:
                found.manifests.append((file, challenge, list(map(str, names))))
            case {"type": "participant" | "assessment"}:
                pass
            case _:
                raise InputError(
                    f"{entry!r:.80} is not an OpenEBench dataset (of type aggregation, assessment or "
                    "participant) or a manifest entry"
                )
    return datasets


def _add(found: AssessDir, plot: Plot, file: str, origins: dict[tuple[str, str, str], str]) -> None:
    if plot.challenge is None:
        if plot.axes:
            found.templates[plot.axes] = plot.dataset
        else:
            found.notes.append(f"assess_dir: {file} has a template for other metrics, which is not used")
        return
    known = found.challenges[plot.challenge]
    if plot.axes:
        known.plots[plot.axes] = plot.dataset
    elif plot.dataset not in known.foreign:
        known.foreign.append(plot.dataset)
    for name, row in plot.rows.items():
        for metric, new in row.items():
            old = known.rows.setdefault(name, {}).setdefault(metric, new)
            origin = origins.setdefault((plot.challenge, name, metric), file)
            if old.value != new.value:
                raise InputError(
                    f"{metric} of {name!r} on {plot.challenge} is {new.value}, but {old.value} in {origin}"
                )
            if old.stderr is None:
                known.rows[name][metric] = new
