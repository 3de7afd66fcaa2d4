"""The values of a run that has not ended. They wait beside its output, for the same model alone."""

import json
import logging
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Any

import numpy as np

from epic_bench.errors import InputError
from epic_bench.formats.store import Store
from epic_bench.prediction.shards import DONE
from epic_bench.scoring.tally import Array

FORMAT = {"format": "epic-bench-unfinished-prediction", "version": 1}
# A GPU's sums differ in their last bits from run to run. Two trainings of one network differ by far more.
_TOLERANCE = 1e-5

log = logging.getLogger(__name__)


def _is_same(state: Path, identity: dict[str, Any], probe: Array) -> bool:
    try:
        stored = json.loads(state.read_bytes())
    except (OSError, ValueError):
        return False
    values = probe.ravel().astype(np.float64)
    noise = _TOLERANCE * values[np.isfinite(values)].std()
    return stored["identity"] == identity and np.allclose(
        stored["probe"], values, _TOLERANCE, noise, equal_nan=True
    )


def _lock(file: IO[bytes], output: Path) -> None:
    """The system lifts it when the process ends, however that happens."""
    import fcntl

    with suppress(OSError):  # Some clusters' file systems have no locks.
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(
                f"Another run is writing {output}. Wait for it, or choose another name."
            ) from None


@contextmanager
def unfinished_values(output: Path, identity: dict[str, Any], probe: Array) -> Iterator[tuple[Store, Store]]:
    """The values and their journal. They are kept only if the run fails after it has stored some."""
    folder = output.with_name(f".{output.name}.unfinished")
    folder.mkdir(parents=True, exist_ok=True)
    identity = json.loads(json.dumps(FORMAT | identity | {"dtype": probe.dtype.str}))
    with ExitStack() as stack:
        files = []
        for name in ("journal", "values"):
            (folder / name).touch()
            files.append(stack.enter_context((folder / name).open("r+b")))
        _lock(files[0], output)
        journal, values = Store(files[0], DONE), Store(files[1], probe.dtype)
        if not _is_same(folder / "state.json", identity, probe):
            if len(journal):
                log.warning(
                    "The unfinished values in %s are of another model or setting, and are dropped.", folder
                )
            for file in files:
                file.truncate(0)
            (folder / "state.json").write_text(
                json.dumps({"identity": identity, "probe": probe.ravel().tolist()})
            )
        is_worth_keeping = False
        try:
            yield values, journal
        except BaseException:
            if is_worth_keeping := len(journal) > 0:
                log.warning(
                    "The values so far are kept in %s. Run the same again to go on from there.", folder
                )
            raise
        finally:
            if not is_worth_keeping:
                stack.close()
                shutil.rmtree(folder)
