"""The hidden folder that keeps raw values until their submission is written: its name, lock and removal."""

import logging
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from epic_bench.errors import InputError
from epic_bench.prediction.kept_values import kept_runs
from epic_bench.storage.outputs import writing

# Releases up to 0.3.0 kept one run's values in the folder itself, beside this file.
_EARLIER_STATE = "state.json"

log = logging.getLogger(__name__)


def kept_folder(output: Path) -> Path:
    """Returns the hidden folder beside `output` that keeps its raw values until it is written."""
    return output.with_name(f".{output.name}.unfinished")


def holds_earlier_format(folder: Path) -> bool:
    """Whether release 0.3.0 or an earlier one left values in the folder."""
    return (folder / _EARLIER_STATE).exists()


def _try_lock(file: IO[bytes], *, is_shared: bool) -> bool:
    """Locks the file until it is closed or the process ends. Returns False if another run holds the lock.

    Where such a lock is not supported, it returns True without locking.
    """
    try:
        if sys.platform == "win32":
            import msvcrt

            if not is_shared:  # Windows has no shared locks.
                msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            kind = fcntl.LOCK_SH if is_shared else fcntl.LOCK_EX
            fcntl.flock(file, kind | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    except OSError:
        pass  # Some clusters' file systems have no locks. The values are right without one.
    return True


@contextmanager
def _locked(folder: Path, output: Path, *, is_shared: bool) -> Iterator[None]:
    """Makes the folder and holds its lock, or raises an `InputError` if another run holds it."""
    with writing(f"The predicted values in {folder}"):
        folder.mkdir(parents=True, exist_ok=True)
        lock = (folder / "lock").open("a+b")
    with lock:
        if not _try_lock(lock, is_shared=is_shared):
            raise InputError(
                f"Another run is writing {output}, or a shard of it. Wait for it, or use another name."
            )
        yield


@contextmanager
def using_kept_folder(output: Path, *, is_shard: bool) -> Iterator[Path]:
    """Yields the locked folder for `output`'s raw values. Shards share the lock; a whole run has it alone.

    If the run fails, a warning says where the values so far are kept. If there are none, a whole run removes
    the folder.
    """
    folder = kept_folder(output)
    should_remove = False
    try:
        with _locked(folder, output, is_shared=is_shard):
            try:
                yield folder
            except BaseException:
                with suppress(OSError):  # The run's own fault is the one to report.
                    if kept_runs(folder):
                        log.warning(
                            "The values so far are kept in %s. Run the same again to go on, with any "
                            "batch size.",
                            folder,
                        )
                    else:
                        # Another shard may be about to keep its first answer.
                        should_remove = not is_shard and not holds_earlier_format(folder)
                raise
    finally:
        if should_remove:
            discard_kept_values(output)


def discard_kept_values(output: Path) -> None:
    """Deletes the folder of `output`'s raw values. Errors are ignored, since leftovers harm no result."""
    shutil.rmtree(kept_folder(output), ignore_errors=True)
