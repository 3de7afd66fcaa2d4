"""Where a task's values come from: a staged network, or the Predictor that runs beside the task."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from epic_bench.challenge.folder import Challenge
from epic_bench.errors import PredictorError, one_line
from epic_bench.prediction.settings import PredictionSettings

MODEL, PREDICTOR_LOG, PREDICTOR_EXIT = Path("model.onnx"), Path("predictor.log"), Path("predictor.exit")
LOG_TAIL_BYTES, LOG_TAIL_LINES = 4000, 15


def _log_tail() -> str:
    with PREDICTOR_LOG.open("rb") as log:
        log.seek(max(PREDICTOR_LOG.stat().st_size - LOG_TAIL_BYTES, 0))
        lines = log.read(LOG_TAIL_BYTES).decode(errors="replace").splitlines()[-LOG_TAIL_LINES:]
    status = f" (exit status {PREDICTOR_EXIT.read_text().strip()})" if PREDICTOR_EXIT.exists() else ""
    tail = "".join(f"\n  | {one_line(line)}" for line in lines) or " it is empty."
    return f"The end of the Predictor's log{status}:{tail}"


def with_source(
    url: str, challenge: Challenge, settings: PredictionSettings, work: Callable[[Any], Any]
) -> Any:
    """What `work` makes of the source."""
    if MODEL.exists():
        from epic_bench.tasks.confinement import confined

        return confined(MODEL, "The ONNX model", settings, work)
    from epic_bench.game.client.connection import UnreachableError
    from epic_bench.prediction.predictor import PredictorSource

    try:
        return work(PredictorSource(url, challenge, settings, PREDICTOR_EXIT))
    except PredictorError as fault:
        if isinstance(fault, UnreachableError):
            Path("unreachable").touch()  # Nothing is known against the entry, so it is not `corrupted`.
        if not PREDICTOR_LOG.exists():
            raise
        raise PredictorError(f"{fault}\n{_log_tail()}") from fault
