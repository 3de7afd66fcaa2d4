"""Where a task's values come from: a staged network, or the Predictor that runs beside the task."""

import os
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from epic_bench.challenge.folder import Challenge
from epic_bench.errors import PredictorError, one_line
from epic_bench.prediction.settings import PredictionSettings
from epic_bench.tasks.task import SiteError

T = TypeVar("T")
MODEL, WEIGHTS = Path("model.onnx"), Path("model.onnx.data")
# helpers/predictor.sh and its supervisor write these.
URL, LOG, EXIT, SITE_FAULT = (Path(f"predictor.{ending}") for ending in ("url", "log", "exit", "fault"))
LOG_TAIL_BYTES, LOG_TAIL_LINES = 4000, 15
KILLED = 137


def _log_tail() -> str:
    with LOG.open("rb") as log:
        log.seek(max(LOG.stat().st_size - LOG_TAIL_BYTES, 0))
        lines = log.read(LOG_TAIL_BYTES).decode(errors="replace").splitlines()[-LOG_TAIL_LINES:]
    status = f" (exit status {EXIT.read_text().strip()})" if EXIT.exists() else ""
    tail = "".join(f"\n  | {one_line(line)}" for line in lines) or " it is empty."
    return f"The end of {LOG.absolute()}{status}:{tail}"


def with_source(challenge: Challenge, settings: PredictionSettings, work: Callable[[Any], T]) -> T:
    """What `work` makes of the source. Limits come by the environment, where -resume does not see them."""
    settings = replace(
        settings,
        startup_timeout=float(os.environ["EPIC_BENCH_STARTUP_TIMEOUT"]),
        request_timeout=float(os.environ["EPIC_BENCH_REQUEST_TIMEOUT"]),
    )
    if sys.platform != "win32" and MODEL.exists():
        from epic_bench.tasks.confinement import confined

        return confined(MODEL, "The ONNX model", settings, work)
    if not URL.exists():
        raise SiteError(
            "No Predictor was started, because a config sets beforeScript for PROBE, PREDICT or the label "
            "predictor. Set it for all processes instead: it then runs before the Predictor starts."
        )
    if SITE_FAULT.exists():
        raise SiteError(f"This machine cannot run a Predictor as asked. {SITE_FAULT.read_text().strip()}")
    from epic_bench.prediction.predictor import PredictorSource

    try:
        return work(PredictorSource(URL.read_text().strip(), challenge, settings, EXIT))
    except PredictorError as fault:
        if EXIT.exists() and EXIT.read_text().strip() == str(KILLED):
            sys.exit(KILLED)  # So that Nextflow tries again with more memory.
        if LOG.exists():
            fault.args = (f"{fault}\n{_log_tail()}",)
        raise
