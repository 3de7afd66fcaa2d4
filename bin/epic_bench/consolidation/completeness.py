"""Refusing earlier results of which a part has gone, since ranks among the rest would be wrong.

An `outdir` says in several files who has results. Each such *listing* is checked against the results that
were read.
"""

from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from epic_bench.consolidation.history import History
from epic_bench.consolidation.stored import (
    Inventory,
    Ledger,
    Replicates,
    SeasonRecord,
    StandingFiles,
    StoredAnalysis,
)
from epic_bench.errors import InputError, some_of
from epic_bench.oeb.assess_dir import AssessDir
from epic_bench.storage.documents import load_json

# The workflow puts this file in an outdir when it starts to use it.
_CLAIM_FILE = ".epic-bench-run"
# It keeps this file there until it has published everything.
_UNFINISHED_FILE = ".epic-bench-unfinished"

_RESTORE = "Give the outdir of the last finished run itself, with all its files."


class Listing(NamedTuple):
    """A statement in `file` that these `names` have results on `challenge`."""

    file: str
    challenge: str
    names: list[str]


def require_finished(folder: Path, folder_name: str) -> None:
    """Refuses the outdir of a run that is still at work, or that stopped before it had published all."""
    is_outdir = (folder / _CLAIM_FILE).exists()
    lacks_manifest = not (folder / "Manifest.json").exists()
    if (folder / _UNFINISHED_FILE).exists() or (is_outdir and lacks_manifest):
        raise InputError(
            f"{folder_name} is the outdir of a run that has not finished, so its results may be partial "
            "or absent. Finish that run with -resume, or give the outdir of the run before it."
        )


def leftovers_in(folder: Path) -> list[str]:
    """The paths of our own stored files in the outdir that its `season.json` does not list.

    An earlier attempt of a resumed run may have left them. A challenge's plots count as ours only beside a
    leftover `replicates.json`, since another workflow's plots may have been added under the same name.
    """
    listed = _listed_documents(folder)
    if listed is None:
        return []
    unlisted = {path.relative_to(folder).as_posix() for path in folder.glob("*/*.json")} - set(listed)
    ours: set[str] = set()
    for challenge in {file.partition("/")[0] for file in unlisted}:
        names = [kind.FILE_NAME for kind in (Replicates, StandingFiles, Ledger, StoredAnalysis)]
        if f"{challenge}/{Replicates.FILE_NAME}" in unlisted:
            names += [f"{challenge}.json", Inventory.FILE_NAME]
        ours.update(f"{challenge}/{name}" for name in names)
    return sorted(unlisted & ours)


def _listed_documents(folder: Path) -> list[str] | None:
    """The files that the folder's `season.json` lists, or None if it has no sound one."""
    try:
        documents = {SeasonRecord.FILE_NAME: load_json(folder / SeasonRecord.FILE_NAME, "it")}
        for _, record in SeasonRecord.among(documents, folder.name):
            return record.documents
    except (InputError, OSError):
        # Reading the whole folder names a damaged `season.json`, together with any other faulty file.
        pass
    return None


def listings_in(earlier: AssessDir, stored: Mapping[str, Replicates]) -> Iterator[Listing]:
    """Each listing in the folder: from `replicates.json`, `inventory.json` and OpenEBench's manifests.

    `stored` has the content of each challenge's `replicates.json`.
    """
    for challenge, replicates in stored.items():
        yield Listing(f"{challenge}/{Replicates.FILE_NAME}", challenge, list(replicates.participants))
    for file, inventory in Inventory.among(earlier.documents, earlier.name):
        for challenge, names in inventory.challenges.items():
            yield Listing(file, challenge, names)
    # The manifest is the only listing that release 0.1.0 wrote. It is ignored if the folder has plots of
    # other metrics, since it may then list participants who are only in those plots.
    if not any(aggregations.foreign for aggregations in earlier.challenges.values()):
        for file, challenge, names in earlier.manifests:
            yield Listing(file, challenge, names)


def require_listed_results(
    listings: Collection[Listing],
    histories: Mapping[str, History],
    withdrawn: Collection[str],
    folder_name: str,
) -> None:
    """Refuses a folder that lacks the results of a listed name, unless that name is among the `withdrawn`."""
    for file, challenge, names in listings:
        present = histories[challenge].names if challenge in histories else []
        gone = set(names) - set(present) - set(withdrawn)
        if gone:
            quoted = [repr(name) for name in sorted(gone)]
            raise InputError(
                f"{file} in {folder_name} lists {some_of(quoted)} on {challenge}, but their results are not "
                f"there. {_RESTORE} To go on without a participant, use --withdraw; without a whole "
                "challenge, delete that listing."
            )


def require_listed_documents(record: SeasonRecord, earlier: AssessDir) -> None:
    """Refuses an outdir that lacks a file which its `season.json`, the `record`, lists."""
    missing = [name for name in record.documents if name not in earlier.documents]
    if missing:
        raise InputError(
            f"{record.FILE_NAME} in {earlier.name} lists {some_of(missing)}, which it does not have. "
            f"{_RESTORE} To go on without a whole challenge, delete that listing."
        )


def require_replicates(folder: Path, earlier: AssessDir, histories: Mapping[str, History]) -> None:
    """Refuses an outdir of a release before 0.4.0 that has lost a challenge's `replicates.json`.

    Such an outdir has no `season.json`, and is recognised by an `inventory.json` or the claim file. A folder
    with neither may be another workflow's, and passes.
    """
    marks = [file for file, _ in Inventory.among(earlier.documents, earlier.name)]
    if (folder / _CLAIM_FILE).exists():
        marks.append(_CLAIM_FILE)
    if not marks:
        return
    for challenge, history in histories.items():
        # Every row that we scored has a standard error, so one without has come from another workflow.
        rows = history.aggregations.rows.values()
        may_be_ours = any("prauc" in row and row["prauc"].stderr is not None for row in rows)
        if may_be_ours and history.fingerprint is None:
            raise InputError(
                f"{earlier.name} is an outdir, but lacks {challenge}/{Replicates.FILE_NAME}. {_RESTORE} "
                f"If that challenge's results all came from another workflow, delete {some_of(marks)} "
                "instead."
            )
