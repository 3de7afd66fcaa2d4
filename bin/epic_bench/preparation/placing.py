"""Moves a new challenge into its folder atomically, without disturbing the other challenges there."""

import json
import logging
import shutil
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from epic_bench.challenge.folder import GENOME, HALVES, PUBLIC, TRUTH, Challenge, check_id, is_challenge
from epic_bench.errors import InputError, option, some_of
from epic_bench.preparation.secrecy import check_folders
from epic_bench.preparation.writer import Draft
from epic_bench.storage.inputs import forget_inputs
from epic_bench.storage.outputs import replacing_together, write_text

LOCK_NAME = ".epic-bench-lock"
# A process holds the lock only for its last checks, so a lock that stays this long was left by a killed one.
LOCK_SECONDS = 60
_SECONDS_BETWEEN_TRIES = 0.05

log = logging.getLogger(__name__)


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


def _is_unzipped_counts(path: Path, old: Challenge) -> bool:
    """Whether `path` is named as one of the `old` challenge's files of counts, but without `.gz`."""
    zipped = path.with_name(f"{path.name}.gz")
    return old.has_place_for(zipped) and not old.has_place_for(zipped, with_vectors=False)


def _new_place(path: Path, old: Challenge, new_folder: Path, new_secret_folder: Path) -> Path:
    """Where a user's file in the `old` challenge belongs in the new one.

    Files in the subfolders `TRUTH` and `HALVES` are secret. So are unzipped train counts, since the contigs
    that they cover may now be tested on. Any other file keeps its place, in `new_folder`.
    """
    relative = path.relative_to(old.folder)
    if relative.parts[0] in (TRUTH, HALVES):
        return new_secret_folder / relative
    if new_folder != new_secret_folder and _is_unzipped_counts(path, old):
        return new_secret_folder / TRUTH / f"earlier-{path.name}"
    return new_folder / relative


def _keep_users_files(old_folders: list[Path], new_folders: list[Path], challenge_id: str) -> None:
    """Copies the user's own files, such as regions, notes or reads, from the old challenge to the new.

    Each list has the public folder, and then the secret one if that lies apart. No file of the new challenge
    is overwritten. Raises if two of the user's files would get one place.
    """
    new_secret_folder = new_folders[-1]
    sources: dict[Path, Path] = {}
    for old_folder, new_folder in zip(old_folders, new_folders, strict=True):
        old = Challenge(challenge_id, old_folder)
        for path in sorted(old_folder.rglob("*")):
            if not _is_users_file(path, old):
                continue
            target = _new_place(path, old, new_folder, new_secret_folder)
            if target in sources:
                raise InputError(f"{sources[target]} and {path} would get one place. Move one of them away.")
            sources[target] = path

    for target, path in sources.items():
        if not target.exists():
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(path, target, follow_symlinks=False)
    still_public = [
        str(path) for target, path in sources.items() if not target.is_relative_to(new_secret_folder)
    ]
    if still_public:
        log.warning(
            "These files of yours stay public, so see that none has test reads: %s", some_of(still_public)
        )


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
    if secret != public and secret.is_relative_to(public.parent):
        log.warning("The secret folder %s lies inside %s, so do not publish all of that.", secret_root, root)

    # `locks` is entered first, so that the locks are released only after the folders have been renamed.
    with ExitStack() as locks, replacing_together([*targets, metrics_file]) as unfinished:
        *new_folders, new_metrics_file = unfinished
        for folder in new_folders:
            folder.mkdir()
        draft = Draft(Challenge(challenge_id, new_folders[0]), Challenge(challenge_id, new_folders[-1]), root)
        yield draft

        if overwrite:
            _keep_users_files(targets, new_folders, challenge_id)
        # Comparing genomes may take longer than a lock is honoured, so neighbours are checked before it too.
        draft.neighbours.check()
        for target in sorted(targets):
            locks.enter_context(_locked(target.parent))
        draft.neighbours.check()
        _check_targets(public, secret, overwrite)
        metrics = _read_metrics(metrics_file)
        metrics["assemblies"][challenge_id] = draft.metrics
        write_text(new_metrics_file, json.dumps(metrics, indent=1) + "\n")
