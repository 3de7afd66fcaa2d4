"""The values of a run that has not ended. They wait beside its output, for the same model alone."""

import json
import logging
import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from epic_bench.errors import InputError
from epic_bench.prediction.shards import JOURNAL_ENTRY
from epic_bench.storage.store import Store

FORMAT = {"format": "epic-bench-unfinished-prediction", "version": 2}

log = logging.getLogger(__name__)


def _lock(file: IO[bytes], output: Path) -> None:
    """The system lifts it when the process ends, however that happens."""
    with suppress(OSError):  # Some clusters' file systems have no locks.
        try:
            if sys.platform == "win32":
                import msvcrt

                msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
            else:
                import fcntl

                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError):
            raise InputError(f"Another run is writing {output}. Wait for it, or use another name.") from None


@contextmanager
def unfinished_values(output: Path, identity: dict[str, Any], dtype: Any) -> Iterator[tuple[Store, Store]]:
    """The values and their journal. They are kept only if the run fails after it has stored some."""
    folder = output.with_name(f".{output.name}.unfinished")
    folder.mkdir(parents=True, exist_ok=True)
    state, expected = folder / "state.json", json.dumps(FORMAT | identity | {"dtype": dtype.str}).encode()
    with ExitStack() as stack:
        files = []
        for name in ("journal", "values"):
            (folder / name).touch()
            files.append(stack.enter_context((folder / name).open("r+b")))
        _lock(files[0], output)
        journal, values = Store(files[0], JOURNAL_ENTRY), Store(files[1], dtype)
        if not state.exists() or state.read_bytes() != expected:
            if len(journal):
                log.warning("The values in %s are of another model or setting, and are dropped.", folder)
            journal.clear()
            values.clear()
            state.write_bytes(expected)
        is_worth_keeping = False
        try:
            yield values, journal
        except BaseException:
            if is_worth_keeping := len(journal) > 0:
                log.warning("The values so far are kept in %s. Run the same again to go on.", folder)
            raise
        finally:
            if not is_worth_keeping:
                stack.close()
                shutil.rmtree(folder)
