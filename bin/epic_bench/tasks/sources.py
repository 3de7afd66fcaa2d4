"""Where a task gets a model's values: from a staged ONNX file, or from a Predictor.

A *Predictor* is a model that answers over HTTP, from a container beside the task or from a given URL.
"""

import os
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, TypeVar

import msgspec

from epic_bench.challenge.folder import Challenge
from epic_bench.errors import InputError, PredictorError, one_line
from epic_bench.prediction.settings import PredictionSettings
from epic_bench.tasks.task import SiteError

T = TypeVar("T")

# The task `Check` gives these names to an uploaded ONNX model and its external weights.
MODEL = Path("model.onnx")
WEIGHTS = Path("model.onnx.data")

# helpers/predictor.sh and its supervisor write these.
URL = Path("predictor.url")
LOG = Path("predictor.log")
EXIT = Path("predictor.exit")
SITE_FAULT = Path("predictor.fault")
SIF_VERSION = Path("predictor.version")

LOG_TAIL_BYTES = 4000
LOG_TAIL_LINES = 15
# The exit status after SIGKILL, which a process gets when it exceeds its memory limit.
KILLED = 137


class ModelLaunch(msgspec.Struct, frozen=True):
    """How a task reaches an entry's model. `helpers/predictor.nf` starts the container, if there is one.

    An "onnx" file runs inside its task, on the CPU. The other kinds are Predictors, whose `source` is the
    path of a .sif, the id of a Docker image, or a URL.
    """

    kind: Literal["onnx", "sif", "docker", "url"]
    source: str = ""
    # A .sif's size and mtime, or the run's name for a URL. When it changes, -resume runs the model again.
    version: str = ""
    # For a container: its extra arguments, and whether it gets access to the network and a GPU.
    arguments: str = ""
    network: bool = False
    gpu: bool = False


def with_source(
    model: ModelLaunch, challenge: Challenge, settings: PredictionSettings, work: Callable[[Any], T]
) -> T:
    """Opens the model as a `ModelSource` or a `PredictorSource`, and returns `work(source)`.

    A `PredictorError` is raised with the end of the Predictor's log added. If the Predictor was killed, this
    process exits with `KILLED` instead.
    """
    # The timeouts come from the environment, so that changing them does not make -resume repeat the task.
    settings = replace(
        settings,
        startup_timeout=float(os.environ["EPIC_BENCH_STARTUP_TIMEOUT"]),
        request_timeout=float(os.environ["EPIC_BENCH_REQUEST_TIMEOUT"]),
    )
    if sys.platform != "win32" and model.kind == "onnx":
        from epic_bench.tasks.confinement import run_confined

        return run_confined(MODEL, "The ONNX model", settings, work)

    from epic_bench.prediction.predictor import PredictorSource

    _require_started(model)
    try:
        return work(PredictorSource(URL.read_text().strip(), challenge, settings, EXIT))
    except PredictorError as fault:
        if _exit_status() == str(KILLED):
            sys.exit(KILLED)  # So that Nextflow tries again with more memory.
        if LOG.exists():
            fault.args = (f"{fault}\n{_log_tail()}",)
        raise


def _require_started(model: ModelLaunch) -> None:
    """Raises an error unless the Predictor was started, and from the image that the run began with.

    A changed .sif is an `InputError`. A Predictor that the machine did not start is a `SiteError`.
    """
    if not URL.exists():
        raise SiteError(
            "No Predictor was started, because a config sets beforeScript for PROBE, PREDICT or the label "
            "predictor. Set it for all processes instead: it then runs before the Predictor starts."
        )
    # Each task starts the image anew, so a replaced image would mix two models' values in one submission.
    if model.kind == "sif" and SIF_VERSION.read_text().strip() != model.version:
        raise InputError(
            f"{Path(model.source).name} changed during the run. Enter it again once it is fully written."
        )
    if SITE_FAULT.exists():
        raise SiteError(f"This machine cannot run a Predictor as asked. {SITE_FAULT.read_text().strip()}")


def _exit_status() -> str | None:
    """The exit status of the Predictor's container, or None while it runs or if it has no container."""
    return EXIT.read_text().strip() if EXIT.exists() else None


def _log_tail() -> str:
    """The last lines that the Predictor printed, under a heading, to end a message with."""
    with LOG.open("rb") as log:
        log.seek(max(LOG.stat().st_size - LOG_TAIL_BYTES, 0))
        text = log.read(LOG_TAIL_BYTES).decode(errors="replace")
    lines = text.splitlines()[-LOG_TAIL_LINES:]

    heading = "The end of the Predictor's log"
    exit_status = _exit_status()
    if exit_status:
        heading += f" (exit status {exit_status})"
    if not lines:
        return f"{heading}: it is empty."
    quoted = [f"  | {one_line(line)}" for line in lines]
    return "\n".join([f"{heading}:", *quoted])
