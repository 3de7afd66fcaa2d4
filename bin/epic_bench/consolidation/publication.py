"""The files for OpenEBench: `outdir`, which is also the next run's `assess_dir`, and the export."""

from collections import Counter
from collections.abc import Collection, Mapping
from pathlib import Path

from epic_bench.consolidation import inventory, standing_files
from epic_bench.consolidation.datasets import assessment_datasets, participant_dataset
from epic_bench.consolidation.history import History
from epic_bench.consolidation.records import Score, Verdict
from epic_bench.consolidation.replicates import FILE_NAME, replicates_document
from epic_bench.errors import InputError
from epic_bench.formats.documents import write_json
from epic_bench.oeb.datasets import Dataset, Naming, aggregation
from epic_bench.oeb.names import folder_names
from epic_bench.scoring.result import METRICS, RANKING_METRICS

_BAR_PLOTS = [(metric,) for metric in METRICS if metric not in RANKING_METRICS]


def export_datasets(
    naming: Naming, verdicts: list[Verdict], scores: list[Score], histories: Mapping[str, History]
) -> list[Dataset]:
    """The accepted entries, with every participant in the plots."""
    accepted = [verdict for verdict in verdicts if verdict.status == "ok"]
    everyone = {name for history in histories.values() for name in history.participants}
    export = _export(naming, accepted, scores, histories, everyone)
    ids = Counter(dataset["_id"] for dataset in export if "_id" in dataset)
    if repeated := [dataset_id for dataset_id, uses in ids.items() if uses > 1]:
        raise InputError(f"OpenEBench's naming gives two entries the id {repeated[0]}. Rename one of them.")
    return export


def write_outdir(outdir: Path, naming: Naming, histories: Mapping[str, History]) -> None:
    """The manifest has the challenges that were entered, or all if none was."""
    listed = [challenge for challenge, history in histories.items() if history.new] or list(histories)
    held = inventory.inventory_document({c: each.names for c, each in histories.items() if each.names})
    for challenge, history in histories.items():
        plots = history.aggregations.foreign.copy()
        if history.participants or history.baselines or history.aggregations.plots:
            plots += _plots(naming, challenge, history, history.participants)
        if plots:
            write_json(outdir / challenge / f"{challenge}.json", plots, "aggregations")
        stored = replicates_document(challenge, history.participants, history.baselines)
        if stored["participants"] or stored["baselines"]:
            write_json(outdir / challenge / FILE_NAME, stored, "replicates")
        if history.files:
            files = standing_files.standing_files_document(challenge, history.files)
            write_json(outdir / challenge / standing_files.FILE_NAME, files, "standing_files")
        if challenge in listed and history.names:
            write_json(outdir / challenge / inventory.FILE_NAME, held, "inventory")
    manifest = [_manifest(c, histories[c], names) for c in listed if (names := histories[c].participants)]
    write_json(outdir / "Manifest.json", manifest, "manifest")


def write_entry_folders(
    parent: Path,
    naming: Naming,
    verdicts: list[Verdict],
    scores: list[Score],
    histories: Mapping[str, History],
) -> None:
    """An entry's own export plots only that entry: OEB rebuilds the rows from assessments anyway."""
    folders = folder_names([verdict.participant_id for verdict in verdicts])
    for verdict in verdicts:
        name = verdict.participant_id
        documents: dict[str, object] = {"validation_result": participant_dataset(naming, verdict)}
        if verdict.status == "ok":
            own = [score for score in scores if score.participant_id == name]
            documents["assessment_results"] = assessment_datasets(naming, own)
            documents["data_model_export"] = _export(naming, [verdict], own, histories, {name})
        for schema, document in documents.items():
            write_json(parent / folders[name] / f"{schema}.json", document, schema)


def _export(
    naming: Naming,
    verdicts: list[Verdict],
    scores: list[Score],
    histories: Mapping[str, History],
    plotted: Collection[str],
) -> list[Dataset]:
    entered = {c: history for c, history in histories.items() if any(c in v.challenges for v in verdicts)}
    export = [participant_dataset(naming, verdict) for verdict in verdicts]
    export += assessment_datasets(naming, scores)
    export += [_manifest(challenge, history, plotted) for challenge, history in entered.items()]
    for challenge, history in entered.items():
        export += _plots(naming, challenge, history, plotted)
    return export


def _manifest(challenge: str, history: History, plotted: Collection[str]) -> Dataset:
    """OEB's viewer takes the first participant for the new one."""
    names = sorted(history.participants, key=lambda name: (name not in history.new, name))
    return {"id": challenge, "participants": [name for name in names if name in plotted]}


def _plots(naming: Naming, challenge: str, history: History, plotted: Collection[str]) -> list[Dataset]:
    """The headline goes last, as OEB's viewer shows the last 2D plot in every panel."""
    earlier = history.aggregations.plots
    rows = {name: row for name, row in sorted(history.aggregations.rows.items()) if name in plotted}
    plots = []
    for axes in [*sorted({*earlier, *_BAR_PLOTS} - {RANKING_METRICS}), RANKING_METRICS]:
        plots.append(aggregation(naming, challenge, axes, rows))
        if registered := earlier.get(axes, {}).get("aggregation_metric_id"):
            plots[-1]["aggregation_metric_id"] = str(registered)
    return plots
