"""What a task finds in its folder: a challenge's files, and the traces of a Predictor that runs beside it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from epic_bench.challenge.folder import Challenge
from epic_bench.errors import PredictorError, one_line

PREDICTOR_LOG, PREDICTOR_EXIT = Path("predictor.log"), Path("predictor.exit")
LOG_TAIL_BYTES, LOG_TAIL_LINES = 4000, 15


def staged_challenge(challenge_id: str) -> Challenge:
    """The workflow links in, side by side, only the files that the task may read."""
    folder = Path("challenge")
    return Challenge(challenge_id, folder, is_flat=not any(path.is_dir() for path in folder.iterdir()))


@contextmanager
def with_predictor_log() -> Iterator[None]:
    try:
        yield
    except PredictorError as fault:
        if not PREDICTOR_LOG.exists():
            raise
        with PREDICTOR_LOG.open("rb") as log:
            log.seek(max(PREDICTOR_LOG.stat().st_size - LOG_TAIL_BYTES, 0))
            lines = log.read(LOG_TAIL_BYTES).decode(errors="replace").splitlines()[-LOG_TAIL_LINES:]
        status = f" (exit status {PREDICTOR_EXIT.read_text().strip()})" if PREDICTOR_EXIT.exists() else ""
        tail = "".join(f"\n  | {one_line(line)}" for line in lines) or " it is empty."
        raise PredictorError(f"{fault}\nThe end of the Predictor's log{status}:{tail}") from fault
