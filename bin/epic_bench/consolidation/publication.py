"""The files for OpenEBench: `outdir`, which is also the next run's `assess_dir`, and the export."""

from collections import Counter
from collections.abc import Collection, Mapping
from pathlib import Path

from epic_bench.consolidation.datasets import assessment_datasets, participant_dataset
from epic_bench.consolidation.history import History
from epic_bench.consolidation.records import Score, Verdict
from epic_bench.consolidation.stored import Inventory, Replicates, StandingFiles, StoredDocument
from epic_bench.errors import InputError
from epic_bench.oeb.datasets import Dataset, Naming, aggregation
from epic_bench.oeb.names import folder_names
from epic_bench.scoring.result import METRICS, RANKING_METRICS
from epic_bench.storage.documents import write_json

_BAR_PLOTS = [(metric,) for metric in METRICS if metric not in RANKING_METRICS]


def export_datasets(
    naming: Naming,
    verdicts: list[Verdict],
    scores: list[Score],
    histories: Mapping[str, History],
    plot_earlier: bool = True,
) -> list[Dataset]:
    """The accepted entries. OEB ranks whoever is in the plots, so they leave out an unknown phase."""
    accepted = {verdict.participant_id: verdict for verdict in verdicts if verdict.status == "ok"}
    export = [participant_dataset(naming, verdict) for verdict in accepted.values()]
    export += assessment_datasets(naming, [score for score in scores if score.participant_id in accepted])
    plots = []
    for challenge in sorted({challenge for verdict in accepted.values() for challenge in verdict.challenges}):
        history = histories[challenge]
        plotted = [name for name in history.new if name in accepted]
        if plot_earlier:
            plotted += [name for name, result in history.participants.items() if result.fingerprint]
        export.append(_manifest(challenge, history, plotted))
        plots += _plots(naming, challenge, history, plotted)
    ids = Counter(dataset["_id"] for dataset in export + plots if "_id" in dataset)
    if repeated := [dataset_id for dataset_id, uses in ids.items() if uses > 1]:
        raise InputError(f"OpenEBench's naming gives two entries the id {repeated[0]}. Rename one of them.")
    return export + plots


def write_outdir(outdir: Path, naming: Naming, histories: Mapping[str, History]) -> None:
    """The manifest has the challenges that were entered, or all if none was."""
    listed = [challenge for challenge, history in histories.items() if history.new] or list(histories)
    inventory = Inventory({challenge: each.names for challenge, each in histories.items() if each.names})
    for challenge, history in histories.items():
        plots = history.aggregations.foreign.copy()
        if history.names or history.aggregations.plots:
            plots += _plots(naming, challenge, history, history.participants)
        if plots:
            write_json(outdir / challenge / f"{challenge}.json", plots)
        documents: list[StoredDocument] = [inventory] if challenge in listed and history.names else []
        if history.fingerprint:
            # Results without one came from elsewhere, and the aggregation has all there is of them.
            known = {name: each for name, each in sorted(history.participants.items()) if each.fingerprint}
            documents.append(Replicates(challenge, known, dict(sorted(history.baselines.items()))))
        if history.files:
            documents.append(StandingFiles(challenge, dict(sorted(history.files.items()))))
        for document in documents:
            write_json(outdir / challenge / document.FILE_NAME, document.to_json())
    manifest = [_manifest(c, histories[c], names) for c in listed if (names := histories[c].participants)]
    write_json(outdir / "Manifest.json", manifest)


def write_entry_folders(
    parent: Path,
    naming: Naming,
    verdicts: list[Verdict],
    scores: list[Score],
    histories: Mapping[str, History],
) -> None:
    """An entry's export plots only that entry: OEB rebuilds the rows from assessments anyway."""
    folders = folder_names([verdict.participant_id for verdict in verdicts])
    for verdict in verdicts:
        folder = parent / folders[verdict.participant_id]
        write_json(folder / "validation_result.json", participant_dataset(naming, verdict))
        if export := export_datasets(naming, [verdict], scores, histories, plot_earlier=False):
            write_json(folder / "assessment_results.json", [d for d in export if "metrics" in d])
            write_json(folder / "data_model_export.json", export)


def _manifest(challenge: str, history: History, names: Collection[str]) -> Dataset:
    """OEB's viewer takes the first participant for the new one."""
    return {"id": challenge, "participants": sorted({*names}, key=lambda n: (n not in history.new, n))}


def _plots(naming: Naming, challenge: str, history: History, names: Collection[str]) -> list[Dataset]:
    """The headline goes last, as OEB's viewer shows the last 2D plot in every panel."""
    earlier = history.aggregations.plots
    rows = {name: history.aggregations.rows[name] for name in sorted(names)}
    plots = []
    for axes in [*sorted({*earlier, *_BAR_PLOTS} - {RANKING_METRICS}), RANKING_METRICS]:
        plots.append(aggregation(naming, challenge, axes, rows))
        if registered := earlier.get(axes, {}).get("aggregation_metric_id"):
            plots[-1]["aggregation_metric_id"] = str(registered)
    return plots
