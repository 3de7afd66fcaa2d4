"""The hidden folder in which a report is drafted, and the removal of those that killed runs left behind.

Each run has a folder of its own, since several may write reports side by side. It locks a file in there, and
the system frees that lock however the run ends. So a folder whose lock can be taken has been abandoned.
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
    """Locks the file until it is closed. False means that another run holds it, or that none can."""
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
    """Whether a run once held the folder's lock, and none does now."""
    lock_file = hidden_folder / _LOCK_NAME
    with suppress(OSError):
        if lock_file.stat().st_size > 0:
            with lock_file.open("r+b") as lock:
                return _try_lock(lock)
    return False


@contextmanager
def draft_folder(parent: Path) -> Iterator[Path]:
    """An empty folder, hidden within `parent`, which is removed afterwards. Abandoned ones go first."""
    for hidden_folder in parent.glob(f"{_PREFIX}*"):
        if _is_abandoned(hidden_folder):
            shutil.rmtree(hidden_folder, ignore_errors=True)
    with (
        tempfile.TemporaryDirectory(prefix=_PREFIX, dir=parent) as hidden_name,
        Path(hidden_name, _LOCK_NAME).open("wb", buffering=0) as lock,
    ):
        if _try_lock(lock):
            # Until the file has content, no other run takes its free lock for a sign.
            lock.write(b"\0")
        draft = Path(hidden_name, "report")
        draft.mkdir()
        yield draft


def is_intact(draft: Path) -> bool:
    """Whether nobody has removed the draft. Where each node has its own locks, another node's run might."""
    return draft.with_name(_LOCK_NAME).exists()
