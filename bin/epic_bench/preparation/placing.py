"""Puts a new challenge in its place. It appears whole or not at all, and leaves its neighbours alone."""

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
from epic_bench.storage.streams import replacing_together, write_text

LOCK_NAME = ".epic-bench-lock"
# A run holds the lock only for its last checks, so one that stays this long was left by a killed run.
LOCK_SECONDS = 60
_SECONDS_BETWEEN_TRIES = 0.05


@contextmanager
def _locked(root: Path) -> Iterator[None]:
    """Within it, no other run puts a challenge into this folder.

    The lock is a folder, since making one is atomic on every file system, those of clusters included.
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
    """The `genome_metrics.json` of a folder of challenges, or an empty one."""
    from epic_bench.storage.documents import load_json

    if not path.exists():
        return {"assemblies": {}}
    # Another run may rightly have added its challenge since this one began.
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
    """Raises unless a challenge may be written to this public and this secret folder, which may be one."""
    _check_vacant(public, overwrite)
    _check_vacant(secret, overwrite)
    check_folders(public, secret)


def _is_users_file(path: Path, old: Challenge) -> bool:
    """Whether this is a file or link in the old challenge that is not one of the challenge's own."""
    if path in (old.settings_file, old.genome_index_file):
        return False
    if path.suffix == ".gz" and old.has_place_for(path):
        return False
    # This may be a link to a folder, which would bring the old challenge's own files back.
    if path.is_dir() and path.name in (GENOME, PUBLIC, TRUTH, HALVES):
        return False
    return path.is_symlink() or path.is_file()


def _keep_users_files(old: Challenge, new_folder: Path, new_secret_folder: Path) -> None:
    """Copies what else lies in the old challenge, such as regions, notes or the lab's own reads.

    What lies beside its truth and its halves, such as an unzipped copy, follows them to the secret folder.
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
    """A draft to write to, which becomes the challenge in `root` and `secret_root` if all goes well.

    Making a challenge may take hours, and another run may end in the meantime. So the folders are checked at
    the start, to fail early, and again under a lock at the end.
    """
    check_id(challenge_id)
    public = root.resolve() / challenge_id
    secret = secret_root.resolve() / challenge_id
    targets = [public] if public == secret else [public, secret]
    metrics_file = root / "genome_metrics.json"
    _check_targets(public, secret, overwrite)
    _read_metrics(metrics_file)

    # The locks come first, so that they are let go only after the folders have been renamed.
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
