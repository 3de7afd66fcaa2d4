"""The hidden folder in which a report is drafted, and the removal of drafts left by killed processes.

Each process has a folder of its own, since several may write reports side by side. The process locks a file
in its folder, and the system frees that lock however the process ends. So a folder whose lock can be taken
has been abandoned.
"""

import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

_PREFIX = ".unfinished-report-"
_LOCK_NAME = "lock"


def _try_lock(file: IO[bytes]) -> bool:
    """Tries to lock the file until it is closed, without waiting.

    Returns False if another process holds the lock, or if the file system has no locks.
    """
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        return False
    return True


def _is_abandoned(hidden_folder: Path) -> bool:
    """Whether a process once held the folder's lock (the lock file is not empty), and none holds it now."""
    lock_file = hidden_folder / _LOCK_NAME
    with suppress(OSError):
        if lock_file.stat().st_size > 0:
            with lock_file.open("r+b") as lock:
                return _try_lock(lock)
    return False


@contextmanager
def draft_folder(parent: Path) -> Iterator[Path]:
    """Gives an empty folder, hidden within `parent`, and removes it afterwards.

    It first removes any abandoned drafts in `parent`.
    """
    for hidden_folder in parent.glob(f"{_PREFIX}*"):
        if _is_abandoned(hidden_folder):
            shutil.rmtree(hidden_folder, ignore_errors=True)
    with (
        tempfile.TemporaryDirectory(prefix=_PREFIX, dir=parent) as hidden_name,
        Path(hidden_name, _LOCK_NAME).open("wb", buffering=0) as lock,
    ):
        if _try_lock(lock):
            # Other processes ignore an empty lock file, so none can remove this folder before it is locked.
            lock.write(b"\0")
        draft = Path(hidden_name, "report")
        draft.mkdir()
        yield draft


def is_intact(draft: Path) -> bool:
    """Whether the draft's lock file still exists, so that no other process has removed the draft.

    On a shared file system whose locks are local to each node, another node may take a draft for abandoned.
    """
    return draft.with_name(_LOCK_NAME).exists()
