"""Writing a comparison's report into a folder, replacing an earlier report but no other file.

A report is written into a hidden draft, and only then moved into its folder, all files or none. A record
beside the files lists them with their checksums. The next report removes only the listed files, so any other
file is left alone. If a listed file has been edited, the next report is refused. The subfolder of a
challenge that the next report leaves out stays as it is.
"""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from epic_bench.api.draft_folder import draft_folder, is_intact
from epic_bench.api.old_reports import files_of_old_report
from epic_bench.consolidation.records import PUBLIC_FOLDER
from epic_bench.errors import InputError, OutputError
from epic_bench.storage.documents import as_type, load_json, write_json
from epic_bench.storage.outputs import replacing_together

RECORD_NAME = ".epic-bench-report.json"


@dataclass(frozen=True)
class _ReportRecord:
    """The SHA-256 of each of a report's files, by its path within the report's folder."""

    files: dict[str, str]
    format: Literal["epic-bench-report"] = "epic-bench-report"
    version: Literal[1] = 1


def _sha256(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()


def _would_be_lost(file: Path) -> InputError:
    return InputError(f"{file} would be lost. Move it away, or choose another folder for the report.")


def _check_suits_a_report(folder: Path) -> None:
    """Raises if the path is a file, lies in a folder meant for the web, or has a workflow run's report."""
    if folder.is_file():
        raise InputError(f"{folder} is a file. The report needs a folder, for its page, tables and plots.")
    if PUBLIC_FOLDER in folder.resolve().parts:
        raise InputError(f"{folder} is meant for the web, but the report shows the truth. Put it elsewhere.")
    if (folder / "provenance.json").exists():
        raise InputError(f"{folder} has a workflow run's report, which would be lost. Choose another folder.")


def _recorded_files(folder: Path) -> list[Path]:
    """The folder's record file, and the files listed in it that still exist. Raises if one was edited.

    Listed paths that lead out of the folder are ignored.
    """
    record_file = folder / RECORD_NAME
    record = as_type(load_json(record_file), _ReportRecord, record_file)
    files = [record_file]
    for name, sha256 in record.files.items():
        file = folder / name
        is_inside = file.is_relative_to(folder) and ".." not in Path(name).parts
        if not (is_inside and file.is_file()):
            continue
        if _sha256(file) != sha256:
            raise InputError(
                f"{file} has been edited since the last report, and would be lost. Move it away, or choose "
                "another folder for the report."
            )
        files.append(file)
    return files


class ReportDraft:
    """A report that is being written into the hidden folder `path`, until `publish` moves it to `folder`.

    When several challenges are compared, `subfolders` has their ids, and each gets a report of its own there.
    """

    def __init__(self, folder: Path, subfolders: Sequence[str], path: Path) -> None:
        self.path = path
        self.folder = folder
        self._subfolders = subfolders

    @property
    def is_empty(self) -> bool:
        """Whether the draft has no file, or has been removed by another process."""
        return not is_intact(self.path) or not any(self.path.iterdir())

    def earlier_files(self) -> set[Path]:
        """The files of the report that this one will replace."""
        return _earlier_files(self.folder, self._subfolders)

    def _record_own_files(self) -> None:
        """Writes the draft's records: one in each subfolder with files, and one at the top for the rest."""
        top_files = {file for file in self.path.rglob("*") if file.is_file()}
        for name in self._subfolders:
            subfolder = self.path / name
            own_files = {file for file in top_files if file.is_relative_to(subfolder)}
            if own_files:
                _write_record(subfolder, own_files)
            top_files -= own_files
        _write_record(self.path, top_files)

    def publish(self) -> None:
        """Moves the draft's files into the report's folder and removes the earlier report, all or nothing.

        Raises if the draft has been removed, or if a file that is no part of the earlier report would be
        overwritten.
        """
        if not is_intact(self.path):
            raise InputError(f"The unfinished report in {self.folder} was removed meanwhile. Compare again.")
        self._record_own_files()
        drafts = {
            self.folder / file.relative_to(self.path): file for file in self.path.rglob("*") if file.is_file()
        }
        earlier_files = self.earlier_files()
        for target in sorted(drafts):
            if os.path.lexists(target) and target not in earlier_files:
                raise _would_be_lost(target)

        # `replacing_together` removes each target that is not written, which clears out the earlier report.
        # Its last target must be written, so the record comes last.
        record_file = self.folder / RECORD_NAME
        targets = [*sorted((earlier_files | set(drafts)) - {record_file}), record_file]
        with replacing_together(targets) as unfinished_files:
            for target, unfinished in zip(targets, unfinished_files, strict=True):
                if target in drafts:
                    shutil.move(drafts[target], unfinished)


def _write_record(folder: Path, files: set[Path]) -> None:
    checksums = {file.relative_to(folder).as_posix(): _sha256(file) for file in sorted(files)}
    write_json(folder / RECORD_NAME, _ReportRecord(checksums))


def _earlier_files(folder: Path, subfolder_names: Sequence[str]) -> set[Path]:
    """The files of an earlier report in the folder and in these subfolders.

    Raises if one of the folders is unsuitable for a report, has an edited report file, or has a `report.html`
    that is no part of an earlier report.
    """
    _check_suits_a_report(folder)
    subfolders = [folder / name for name in subfolder_names]
    if (folder / RECORD_NAME).exists():
        files = set(_recorded_files(folder))
    else:
        unrecorded = [subfolder for subfolder in subfolders if not (subfolder / RECORD_NAME).exists()]
        files = set(files_of_old_report(folder, unrecorded))
    page = folder / "report.html"
    if page.exists() and page not in files:
        raise _would_be_lost(page)
    for subfolder in subfolders:
        files |= _earlier_files(subfolder, [])
    return files


def _check_can_write(folder: Path, subfolder_names: Sequence[str]) -> None:
    """Raises `OSError` unless a byte can be written in each existing folder that will get files."""
    for report_folder in (folder, *(folder / name for name in subfolder_names)):
        for place in (report_folder, report_folder / "plots"):
            if place.exists():
                with tempfile.TemporaryFile(dir=place, buffering=0) as trial:
                    trial.write(b"\0")


def _cannot_write(folder: Path, fault: OSError) -> OutputError:
    """An `OutputError` for the `OSError`, which names the report's folder and not the hidden draft."""
    reason = os.strerror(fault.errno) if fault.errno else str(fault)
    named = OutputError(f"The report cannot be written in {folder}: {reason}. Nothing there was changed.")
    named.errno = fault.errno
    return named


@contextmanager
def writing_report(folder: Path) -> Iterator[None]:
    """Turns any `OSError` in its context into an `OutputError` that names the report's folder."""
    try:
        yield
    except InputError:
        raise
    except OSError as fault:
        raise _cannot_write(folder, fault) from fault


@contextmanager
def drafting_report(folder: Path, subfolders: Sequence[str] = ()) -> Iterator[ReportDraft]:
    """Checks that a report can be written in `folder`, and gives an empty draft of that report.

    Unless the draft is published, it is removed afterwards, as are any folders that were created for it.
    """
    new_folders = [path for path in (folder, *folder.parents) if not os.path.lexists(path)]
    try:
        with ExitStack() as stack:
            with writing_report(folder):
                _earlier_files(folder, subfolders)
                folder.mkdir(parents=True, exist_ok=True)
                # This precedes the check, since it removes abandoned drafts, which may be filling the disk.
                path = stack.enter_context(draft_folder(folder))
                _check_can_write(folder, subfolders)
            yield ReportDraft(folder, subfolders, path)
    finally:
        for new_folder in new_folders:
            # Only an empty folder can be removed, so one with a published report stays.
            with suppress(OSError):
                new_folder.rmdir()
