"""Runs an uploaded network in a child process, so that its crash, greed or endless loop becomes a reason."""

import multiprocessing
import os
import resource
import signal
import sys
from collections.abc import Callable
from dataclasses import replace
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, TypeVar

from epic_bench.errors import EpicBenchError, ModelError
from epic_bench.prediction.settings import PredictionSettings
from epic_bench.prediction.tiles import ModelSource
from epic_bench.tasks.task import SiteError

assert sys.platform != "win32", "Only the workflow confines a model, and Nextflow needs WSL on Windows."

T = TypeVar("T")


def _within(seconds: float, function: Callable[..., Any], *arguments: Any) -> Any:
    """The alarm has no handler, so it ends the process even inside a library."""
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        return function(*arguments)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


def confined(path: Path, name: str, settings: PredictionSettings, work: Callable[[ModelSource], T]) -> T:
    """What `work` gives."""
    gigabytes, threads = float(os.environ["EPIC_BENCH_MODEL_GB"]), int(os.environ["EPIC_BENCH_MODEL_CPUS"])
    limit, (_, ceiling) = int(gigabytes * 2**30), resource.getrlimit(resource.RLIMIT_DATA)
    if ceiling != resource.RLIM_INFINITY and ceiling < limit:
        raise SiteError(
            f"This machine allows a task {ceiling / 2**30:.2g} GB of memory (ulimit -d), but a model is to "
            f"have {gigabytes:g}. Raise that limit, or lower --predictor_memory."
        )
    too_large = f"The limit is {gigabytes:g} GB of memory; see --predictor_memory."

    def child(parent: Connection) -> None:
        from epic_bench.models.onnx_model import load_onnx

        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        resource.setrlimit(resource.RLIMIT_DATA, (limit, ceiling))
        try:
            model = _within(settings.startup_timeout, load_onnx, path, name, threads)
            timed = replace(
                model, function=lambda batch: _within(settings.request_timeout, model.function, batch)
            )
            parent.send((work(ModelSource(timed)), None))
        except (EpicBenchError, OSError, MemoryError) as fault:
            is_memory = isinstance(fault, MemoryError) or "alloc" in str(fault)
            parent.send((None, ModelError(f"{name} ran out of memory. {too_large}") if is_memory else fault))

    receiver, sender = multiprocessing.Pipe(duplex=False)
    process = multiprocessing.get_context("fork").Process(target=child, args=(sender,), daemon=True)
    process.start()
    sender.close()
    result: T
    try:
        result, fault = receiver.recv()
    except EOFError:
        process.join()
        if process.exitcode == -signal.SIGALRM:
            raise ModelError(
                f"{name} did not finish in time. It has {settings.startup_timeout:g} s to load and run once "
                f"(--startup_timeout), and {settings.request_timeout:g} s for a batch (--request_timeout)."
            ) from None
        raise ModelError(f"{name} crashed or was killed (status {process.exitcode}). {too_large}") from None
    if fault:
        raise fault
    return result
