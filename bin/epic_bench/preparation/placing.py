"""Moves a new challenge into its folder atomically, without disturbing the other challenges there."""

import json
import shutil
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from epic_bench.challenge.folder import GENOME, HALVES, PUBLIC, TRUTH, Challenge, check_id, is_challenge
from epic_bench.errors import InputError, option
from epic_bench.preparation.secrecy import check_folders
from epic_bench.preparation.writer import Draft
from epic_bench.storage.inputs import forget_inputs
from epic_bench.storage.outputs import replacing_together, write_text

LOCK_NAME = ".epic-bench-lock"
# A process holds the lock only for its last checks, so a lock that stays this long was left by a killed one.
LOCK_SECONDS = 60
_SECONDS_BETWEEN_TRIES = 0.05


@contextmanager
def _locked(root: Path) -> Iterator[None]:
    """Holds a lock that keeps other processes from putting a challenge into `root`.

    The lock is a folder, since `mkdir` is atomic on every file system, those of clusters included. A lock
    that is still there after a wait of `LOCK_SECONDS` is taken over.
    """
    lock = root / LOCK_NAME
    deadline = time.monotonic() + LOCK_SECONDS
    while time.monotonic() < deadline:
        try:
            lock.mkdir()
            break
        except FileExistsError:
            time.sleep(_SECONDS_BETWEEN_TRIES)
    try:
        yield
    finally:
        with suppress(FileNotFoundError):
            lock.rmdir()


def _read_metrics(path: Path) -> dict[str, Any]:
    """The contents of the `genome_metrics.json` at `path`, with no assemblies if the file is missing."""
    from epic_bench.storage.documents import load_json

    if not path.exists():
        return {"assemblies": {}}
    # Another process may have added its challenge meanwhile, so a change to this input is no error.
    forget_inputs(path)
    stored = load_json(path)
    if not (isinstance(stored, dict) and isinstance(stored.get("assemblies"), dict)):
        raise InputError(f"{path} is damaged: it must be a JSON object with `assemblies`.")
    return stored


def _check_vacant(folder: Path, overwrite: bool) -> None:
    """Raises if the folder exists, unless it is a challenge and may be overwritten."""
    if not folder.exists():
        return
    if not overwrite:
        raise InputError(
            f"{folder} exists. Choose another name or folder, or give `{option('overwrite', True)}`."
        )
    if not is_challenge(folder):
        raise InputError(f"{folder} is no challenge, so it is not replaced. Choose another name or folder.")


def _check_targets(public: Path, secret: Path, overwrite: bool) -> None:
    """Raises unless a challenge may be written to `public` and `secret`, which may be the same folder."""
    _check_vacant(public, overwrite)
    _check_vacant(secret, overwrite)
    check_folders(public, secret)


def _is_users_file(path: Path, old: Challenge) -> bool:
    """Whether `path`, in the `old` challenge, is a file or symlink that is not in the standard layout."""
    if path in (old.settings_file, old.genome_index_file):
        return False
    if path.suffix == ".gz" and old.has_place_for(path):
        return False
    # This may be a link to a folder, which would bring the old challenge's own files back.
    if path.is_dir() and path.name in (GENOME, PUBLIC, TRUTH, HALVES):
        return False
    return path.is_symlink() or path.is_file()


def _keep_users_files(old: Challenge, new_folder: Path, new_secret_folder: Path) -> None:
    """Copies the user's own files, such as regions, notes or reads, from the `old` challenge to the new.

    Files in the subfolders `TRUTH` and `HALVES`, such as an unzipped truth, go to `new_secret_folder`, and
    the others to `new_folder`. No file of the new challenge is overwritten.
    """
    for path in old.folder.rglob("*"):
        relative = path.relative_to(old.folder)
        is_secret = relative.parts[0] in (TRUTH, HALVES)
        target = (new_secret_folder if is_secret else new_folder) / relative
        if _is_users_file(path, old) and not target.exists():
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(path, target, follow_symlinks=False)


@contextmanager
def new_challenge(challenge_id: str, root: Path, secret_root: Path, overwrite: bool) -> Iterator[Draft]:
    """Yields a draft to write to, which becomes the challenge if the `with` block raises nothing.

    The public files go to `root/challenge_id`, the secret files to `secret_root/challenge_id`, and the sizes
    into `root/genome_metrics.json`.

    Making a challenge may take hours, and another process may finish one in the meantime. So the folders are
    checked at the start, to fail early, and again under a lock at the end.
    """
    check_id(challenge_id)
    public = root.resolve() / challenge_id
    secret = secret_root.resolve() / challenge_id
    targets = [public] if public == secret else [public, secret]
    metrics_file = root / "genome_metrics.json"
    _check_targets(public, secret, overwrite)
    _read_metrics(metrics_file)

    # `locks` is entered first, so that the locks are released only after the folders have been renamed.
    with ExitStack() as locks, replacing_together([*targets, metrics_file]) as unfinished:
        *new_folders, new_metrics_file = unfinished
        for folder in new_folders:
            folder.mkdir()
        draft = Draft(Challenge(challenge_id, new_folders[0]), Challenge(challenge_id, new_folders[-1]), root)
        yield draft

        if overwrite:
            for target, folder in zip(targets, new_folders, strict=True):
                _keep_users_files(Challenge(challenge_id, target), folder, draft.secret.folder)
        for target in sorted(targets):
            locks.enter_context(_locked(target.parent))
        _check_targets(public, secret, overwrite)
        draft.neighbours.check()
        metrics = _read_metrics(metrics_file)
        metrics["assemblies"][challenge_id] = draft.metrics
        write_text(new_metrics_file, json.dumps(metrics, indent=1) + "\n")
