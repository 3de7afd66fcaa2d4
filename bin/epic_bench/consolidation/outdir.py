"""Writing a season's results into an `outdir`, which OpenEBench's viewer and the next run both read."""

from collections.abc import Collection
from pathlib import Path

from epic_bench.consolidation.export import manifest_entry, plot_datasets
from epic_bench.consolidation.history import History
from epic_bench.consolidation.season import Season
from epic_bench.consolidation.stored import (
    Inventory,
    Ledger,
    Replicates,
    SeasonRecord,
    StandingFiles,
    StoredAnalysis,
    StoredDocument,
)
from epic_bench.oeb.datasets import Naming
from epic_bench.storage.documents import write_json


def write_season(folder: Path, naming: Naming, season: Season) -> None:
    """Writes a folder for each challenge, OpenEBench's `Manifest.json`, and `season.json`.

    The manifest and the copies of `inventory.json` are for the challenges on which this run scored an entry,
    or for all challenges if it scored none.
    """
    histories = season.histories
    entered = [challenge for challenge, history in histories.items() if history.new]
    in_manifest = entered or list(histories)
    inventory = Inventory(
        {challenge: history.names for challenge, history in histories.items() if history.names}
    )

    needed_later = []
    for challenge, history in histories.items():
        plots = list(history.aggregations.foreign)
        if history.names or history.aggregations.plots:
            plots += plot_datasets(naming, challenge, history, history.participants)
        if plots:
            write_json(folder / challenge / f"{challenge}.json", plots)
            needed_later.append(f"{challenge}/{challenge}.json")
        for document in _documents(challenge, history, season.late):
            write_json(folder / challenge / document.FILE_NAME, document.to_json())
            needed_later.append(f"{challenge}/{document.FILE_NAME}")
        if challenge in in_manifest and history.names:
            write_json(folder / challenge / Inventory.FILE_NAME, inventory.to_json())

    manifest = [
        manifest_entry(challenge, history, history.participants)
        for challenge, history in histories.items()
        if challenge in in_manifest and history.participants
    ]
    write_json(folder / "Manifest.json", manifest)
    record = SeasonRecord(season.runs, season.last_settings, needed_later, season.outdir)
    write_json(folder / SeasonRecord.FILE_NAME, record.to_json())


def _documents(challenge: str, history: History, late: Collection[str]) -> list[StoredDocument]:
    """The challenge's stored results, standing files, ledger and analysis, leaving out any that is empty."""
    documents: list[StoredDocument] = []
    if history.fingerprint:
        # A result without a fingerprint came from another workflow, and is stored only in the plots.
        participants = dict(sorted(history.known_results.items()))
        baselines = dict(sorted(history.baselines.items()))
        late_here = [name for name in participants if name in late]
        documents.append(Replicates(challenge, participants, baselines, late_here))
    if history.files:
        documents.append(StandingFiles(challenge, dict(sorted(history.files.items()))))
    if history.ledger:
        documents.append(Ledger(challenge, history.ledger))
    if history.analysis:
        documents.append(StoredAnalysis(challenge, history.analysis))
    return documents
