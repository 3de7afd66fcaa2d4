"""Runs an uploaded ONNX model in a child process, so that a crash or a hang becomes a `ModelError`.

The child has a memory limit, and sets an alarm (SIGALRM) before it loads the model and before each batch. The
alarm has no handler, so it ends the process even inside a C library. The child sends its parent either a
result or an exception. If the child ends without sending, its exit code says whether the alarm rang.
"""

import multiprocessing
import os
import resource
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, TypeVar

from epic_bench.array_types import Array
from epic_bench.errors import EpicBenchError, ModelError
from epic_bench.prediction.model_source import ModelSource
from epic_bench.prediction.settings import PredictionSettings
from epic_bench.tasks.task import SiteError

assert sys.platform != "win32", "Only the workflow confines a model, and Nextflow needs WSL on Windows."

T = TypeVar("T")
GIGABYTE = 2**30


@dataclass(frozen=True)
class _ConfinedModel:
    """An ONNX file, its name in messages, and the limits that it runs under."""

    path: Path
    name: str
    gigabytes: float
    threads: int
    seconds_to_load: float
    seconds_per_batch: float

    @property
    def memory_advice(self) -> str:
        return f"The limit is {self.gigabytes:g} GB of memory; see --predictor_memory."


def run_confined(path: Path, name: str, settings: PredictionSettings, work: Callable[[ModelSource], T]) -> T:
    """Loads the ONNX file in a child process, calls `work` on the model there, and returns the result.

    An error that the child sends is raised here. If the child crashes or times out, `ModelError` is raised.
    """
    model = _ConfinedModel(
        path,
        name,
        gigabytes=float(os.environ["EPIC_BENCH_MODEL_GB"]),
        threads=int(os.environ["EPIC_BENCH_MODEL_CPUS"]),
        seconds_to_load=settings.startup_timeout,
        seconds_per_batch=settings.request_timeout,
    )
    _require_memory(model.gigabytes)

    receiver, sender = multiprocessing.Pipe(duplex=False)
    forking = multiprocessing.get_context("fork")
    child = forking.Process(target=_work_in_child, args=(model, work, sender), daemon=True)
    child.start()
    sender.close()
    result: T
    try:
        result, fault = receiver.recv()
    except EOFError:
        child.join()
        raise ModelError(_dead_child_message(model, child.exitcode)) from None
    if fault:
        raise fault
    return result


def _require_memory(gigabytes: float) -> None:
    """Raises `SiteError` if this machine's hard limit on a process's memory is below `gigabytes`."""
    _, ceiling = resource.getrlimit(resource.RLIMIT_DATA)
    if ceiling != resource.RLIM_INFINITY and ceiling < gigabytes * GIGABYTE:
        raise SiteError(
            f"This machine allows a task {ceiling / GIGABYTE:.2g} GB of memory (ulimit -d), but a model is "
            f"to have {gigabytes:g}. Raise that limit, or lower --predictor_memory."
        )


def _dead_child_message(model: _ConfinedModel, exit_code: int | None) -> str:
    """The message for a child that ended without sending a result: a timeout, or else a crash.

    A negative `exit_code` is minus the number of the signal that ended the child.
    """
    if exit_code == -signal.SIGALRM:
        return (
            f"{model.name} did not finish in time. It has {model.seconds_to_load:g} s to load and run once "
            f"(--startup_timeout), and {model.seconds_per_batch:g} s for a batch (--request_timeout)."
        )
    return f"{model.name} crashed or was killed (status {exit_code}). {model.memory_advice}"


def _work_in_child(model: _ConfinedModel, work: Callable[[ModelSource], Any], parent: Connection) -> None:
    """Calls `work` under the limits, and sends the parent (result, None) or (None, exception)."""
    from epic_bench.models.onnx_model import load_onnx

    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    _, ceiling = resource.getrlimit(resource.RLIMIT_DATA)
    resource.setrlimit(resource.RLIMIT_DATA, (int(model.gigabytes * GIGABYTE), ceiling))

    def timed_call(batch: Array) -> Any:
        with _time_limit(model.seconds_per_batch):
            return loaded_model.function(batch)

    try:
        with _time_limit(model.seconds_to_load):
            loaded_model = load_onnx(model.path, model.name, model.threads)
        result = work(ModelSource(replace(loaded_model, function=timed_call)))
        parent.send((result, None))
    except (EpicBenchError, OSError, MemoryError) as fault:
        parent.send((None, _with_memory_advice(fault, model)))


def _with_memory_advice(fault: Exception, model: _ConfinedModel) -> Exception:
    """A `ModelError` that names the memory limit if that may have caused `fault`, or else `fault`."""
    if isinstance(fault, MemoryError):
        return ModelError(f"{model.name} ran out of memory. {model.memory_advice}")
    # ONNX Runtime has no exception class for a lack of memory. "alloc" is only a hint, so its text is kept.
    if isinstance(fault, ModelError) and "alloc" in str(fault):
        return ModelError(f"{fault} {model.memory_advice}")
    return fault


@contextmanager
def _time_limit(seconds: float) -> Iterator[None]:
    """Ends this process with SIGALRM if the `with` block takes more than `seconds`."""
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
