"""Reading the earlier participants from `assess_dir`, in any layout that OpenEBench's communities use.

An *aggregation* is OpenEBench's word for a plot with its data. A *template* is an empty plot that serves for
any challenge. *Our* metrics are those that EPIC Bench computes.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from epic_bench.errors import InputError
from epic_bench.oeb.aggregations import Plot, name_in, read_plot
from epic_bench.oeb.datasets import Dataset, Measurement, Measurements, Naming, aggregation
from epic_bench.storage.documents import load_json

_OUR_FORMATS = "epic-bench-"
# Where an outdir may lie if the user gave a folder above it.
_DEEPER_MANIFESTS = ("*/Manifest.json", "*/*/Manifest.json", "*/*/*/Manifest.json")


@dataclass
class Aggregations:
    """What OpenEBench's plots say of one challenge."""

    rows: Measurements = field(default_factory=dict)
    plots: dict[tuple[str, ...], Dataset] = field(default_factory=dict)
    """The plots of our metrics, by the metrics on their axes."""
    foreign: list[Dataset] = field(default_factory=list)
    """The plots of other metrics, whose rows have not been checked."""

    def remove(self, name: str) -> None:
        """Takes a participant out of the rows, and out of the plots of other metrics."""
        self.rows.pop(name, None)
        for plot in self.foreign:
            data = plot["datalink"]["inline_data"]
            points = data["challenge_participants"]
            data["challenge_participants"] = [point for point in points if name_in(point) != name]


class ManifestEntry(NamedTuple):
    """A `file`'s list of the participants on a challenge."""

    file: str
    challenge: str
    names: list[str]


@dataclass
class AssessDir:
    """All that was read from an `assess_dir`."""

    name: str
    """What messages call the folder."""
    challenges: defaultdict[str, Aggregations] = field(default_factory=lambda: defaultdict(Aggregations))
    templates: dict[tuple[str, ...], Dataset] = field(default_factory=dict)
    """Empty plots that serve for any challenge, by the metrics on their axes."""
    documents: dict[str, Any] = field(default_factory=dict)
    """The content of every JSON file, by its path within the folder."""
    manifests: list[ManifestEntry] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def read_assess_dir(
    folder: Path, metrics: Sequence[str], name: str = "assess_dir", ignored: Collection[str] = ()
) -> AssessDir:
    """The content of the JSON files in the folder and its immediate subfolders, but for the `ignored` paths.

    One error names every unusable file, and calls the folder `name`. `metrics` are our metrics. The first two
    are taken for the axes of the TCGA community's old files, which name no metric.
    """
    reader = _AssessDirReader(metrics, name)
    faults = []
    for path in _json_files(folder):
        file = path.relative_to(folder).as_posix()
        if file in ignored:
            continue
        try:
            reader.add_file(file, load_json(path, "it"))
        except InputError as fault:
            faults.append(f"{file}: {fault}")
        except OSError as fault:
            faults.append(f"{file}: {fault.strerror}")
    if not reader.has_results:
        _refuse_wrong_folder(folder, name, has_faults=bool(faults))
    if faults:
        raise InputError("\n  ".join([f"Repair these files in {name}, or move them out of it:", *faults]))
    return reader.found


def _json_files(folder: Path) -> Iterator[Path]:
    """The visible JSON files in the folder and in its immediate subfolders, in the order of their paths."""
    for child in _visible_in(folder):
        candidates = _visible_in(child) if child.is_dir() else [child]
        for path in candidates:
            if path.suffix.lower() == ".json" and not path.is_dir():
                yield path


def _visible_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if not path.name.startswith("."))


def _refuse_wrong_folder(folder: Path, name: str, has_faults: bool) -> None:
    """Refuses a folder in which no results were found, unless it has only hidden files and READMEs.

    A season may start from such an empty folder. With `has_faults`, the results may be in files that could
    not be read, so only a folder with an outdir below it is refused here. The caller names those files.
    """
    advice = f"{name} has files, but no results. Give the outdir of the last run"
    for pattern in _DEEPER_MANIFESTS:
        for manifest in folder.glob(pattern):
            raise InputError(f"{advice}, such as its subfolder {manifest.parent.relative_to(folder)}.")
    if has_faults:
        return
    for path in folder.rglob("*"):
        if not path.is_dir() and not path.name.lower().startswith((".", "readme")):
            raise InputError(f"{advice}.")


class _AssessDirReader:
    """Gathers the files of an `assess_dir` into `found`, one after another."""

    def __init__(self, metrics: Sequence[str], name: str) -> None:
        self.found = AssessDir(name)
        self.has_results = False
        self._metrics = metrics
        # By challenge, participant and metric, the first file that gave the score.
        self._origins: dict[tuple[str, str, str], str] = {}

    def add_file(self, file: str, document: Any) -> None:
        """Takes in one file's content, or refuses it."""
        self.found.documents[file] = document
        # A season may have had only refusals so far, and then its outdir has no plot.
        if file == "season.json" and _is_ours(document):
            self.has_results = True
        for dataset in self._aggregations_in(file, document):
            plot = read_plot(dataset, self._metrics, file, self.found.notes)
            self._add_plot(file, plot)
            self.has_results = True

    def _aggregations_in(self, file: str, document: Any) -> list[Dataset]:
        """The aggregation datasets in one file's content. An unknown kind of content is refused.

        A TCGA result is converted into an aggregation. Our own documents and OpenEBench's exports give none.
        Manifest entries are appended to `found.manifests`.
        """
        if _is_ours(document):
            return []
        match document:
            case [{"type": "participant"}, *_]:
                # This is an export, whose plots only repeat other files.
                return []
            case {"toolname": str(name), "x": x, "y": y, "cancer_type": challenge}:
                x_metric, y_metric = self._metrics[:2]
                note = f"assess_dir: {file} names no metrics; x and y are read as {x_metric} and {y_metric}"
                self.found.notes.append(note)
                row = {x_metric: Measurement(x), y_metric: Measurement(y)}
                return [aggregation(Naming("TCGA"), challenge, (x_metric, y_metric), {name: row})]

        entries = document if isinstance(document, list) else [document]
        datasets = []
        for entry in entries:
            match entry:
                case {"type": "aggregation"}:
                    datasets.append(entry)
                case {"id": str(challenge), "participants": list(names)}:
                    self.found.manifests.append(ManifestEntry(file, challenge, [str(each) for each in names]))
                case {"type": "participant" | "assessment"}:
                    pass
                case _:
                    raise InputError(
                        f"{entry!r:.80} is not an OpenEBench dataset (of type aggregation, assessment or "
                        "participant) or a manifest entry"
                    )
        return datasets

    def _add_plot(self, file: str, plot: Plot) -> None:
        """Stores a plot in `found`: as a template, or as a challenge's plot of our metrics or of others."""
        if plot.challenge is None:
            if plot.axes:
                self.found.templates[plot.axes] = plot.dataset
            else:
                note = f"assess_dir: {file} has a template for other metrics, which is not used"
                self.found.notes.append(note)
            return
        aggregations = self.found.challenges[plot.challenge]
        if plot.axes:
            aggregations.plots[plot.axes] = plot.dataset
            self._add_rows(file, plot.challenge, plot.rows)
        elif plot.dataset not in aggregations.foreign:
            aggregations.foreign.append(plot.dataset)

    def _add_rows(self, file: str, challenge: str, rows: Measurements) -> None:
        """Adds a plot's scores to the challenge's, and refuses one that contradicts an earlier plot's."""
        known_rows = self.found.challenges[challenge].rows
        for name, row in rows.items():
            known_row = known_rows.setdefault(name, {})
            for metric, measurement in row.items():
                known = known_row.setdefault(metric, measurement)
                origin = self._origins.setdefault((challenge, name, metric), file)
                if known.value != measurement.value:
                    raise InputError(
                        f"{metric} of {name!r} on {challenge} is {measurement.value}, "
                        f"but {known.value} in {origin}"
                    )
                if known.stderr is None:
                    known_row[metric] = measurement


def _is_ours(document: Any) -> bool:
    """Whether the document has one of EPIC Bench's own formats, which consolidation reads."""
    match document:
        case {"format": str(name)}:
            return name.startswith(_OUR_FORMATS)
    return False
