"""An ONNX file as a `Model`, which ONNX Runtime runs on the CPU or on a GPU."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime

from epic_bench.array_types import Array
from epic_bench.errors import InputError, ModelError, one_line
from epic_bench.models.calling import GPU_PROVIDERS, encode_for
from epic_bench.models.model import FileModel
from epic_bench.models.onnx_file import OnnxFile, examine, weights_beside
from epic_bench.scoring.cores import core_count
from epic_bench.storage.inputs import open_input
from epic_bench.storage.streams import checksum

_CPU_PROVIDER = "CPUExecutionProvider"
_ONLY_FATAL_ERRORS = 4  # ONNX Runtime's log level. Lesser errors reach us as exceptions anyway.

# On a CPU, a small network runs a fifth faster if its weights and a batch fit in the cache together.
_SMALL_MODEL_BYTES = 1 << 24
_CACHED_BASES = 1 << 14
_LARGEST_CACHED_BATCH = 64


def _provider() -> str:
    """Returns ONNX Runtime's execution provider: a GPU's if a GPU is wanted, or else the CPU's.

    `EPIC_BENCH_GPU` says whether a GPU is wanted. If it is unset, a GPU is wanted whenever the installed
    build of ONNX Runtime supports one. Raises an `InputError` if a GPU is wanted and the build supports none.
    """
    gpu_providers = [each for each in GPU_PROVIDERS if each in onnxruntime.get_available_providers()]
    choice = os.getenv("EPIC_BENCH_GPU")
    wants_gpu = bool(gpu_providers) if choice is None else choice.lower() not in ("", "0", "false", "no")
    if not wants_gpu:
        return _CPU_PROVIDER
    if not gpu_providers:
        raise InputError(
            "A GPU was asked for, but this ONNX Runtime has none. Uninstall onnxruntime, and only then "
            "install onnxruntime-gpu, since the two share a folder."
        )
    return gpu_providers[0]


def _start_session(path: Path, file: OnnxFile, threads: int | None, provider: str) -> Any:
    """Returns an ONNX Runtime session. External weights are passed in memory, so it opens no other file."""
    if provider == "CUDAExecutionProvider":
        onnxruntime.preload_dlls()  # CUDA's libraries from pip are not on the system's search path.
    options = onnxruntime.SessionOptions()
    options.log_severity_level = _ONLY_FATAL_ERRORS
    options.add_session_config_entry("session.load_model_format", "ONNX")
    # Left alone, it would start a thread for each core of the machine, whatever this job was given.
    options.intra_op_num_threads = min(threads or core_count(), core_count())

    with open_input(path) as graph_file:
        # ONNX Runtime reads a file without external weights itself, which saves a copy of the weights.
        source: Path | bytes = path
        if file.weight_names:
            (weight_name,) = file.weight_names
            with open_input(weights_beside(path)) as weights_file:
                weights = weights_file.read()
            options.add_external_initializers_from_files_in_memory([weight_name], [weights], [len(weights)])
            source = graph_file.read()
        session = onnxruntime.InferenceSession(source, options, providers=[provider])
    session.disable_fallback()  # or a batch that fails on the GPU moves the run to the CPU
    return session


class _OnnxFunction:
    """A function of one batch, which returns the network's outputs by their names."""

    def __init__(self, path: Path, file: OnnxFile, name: str, threads: int | None, provider: str) -> None:
        self._name = name
        self._input = file.input
        try:
            self._session = _start_session(path, file, threads, provider)
            self._dtype = onnx.helper.tensor_dtype_to_np_dtype(file.input.element_type)
        except (InputError, MemoryError):
            raise
        except Exception as fault:  # ONNX Runtime's faults have no base of their own.
            raise ModelError(f"ONNX Runtime cannot load {name}: {one_line(fault, 400)}") from fault
        if provider not in self._session.get_providers():
            raise InputError(
                f"ONNX Runtime could not start {provider}. Check the GPU's driver and libraries, or set "
                "EPIC_BENCH_GPU=false to run on the CPU."
            )
        self._output_names = [output.name for output in self._session.get_outputs()]

    def __call__(self, batch: Array) -> dict[str, Any]:
        if self._input.spare_axis:
            batch = np.expand_dims(batch, self._input.spare_axis)
        feed = {self._input.name: batch.astype(self._dtype, copy=False)}
        try:
            outputs = self._session.run(None, feed)
        except MemoryError:
            raise
        except Exception as fault:
            raise ModelError(f"ONNX Runtime cannot run {self._name}: {one_line(fault, 400)}") from fault
        return dict(zip(self._output_names, outputs, strict=True))


def _cached_batch_size(files: list[Path], input_length: int) -> int | None:
    """Returns a batch size that fits in a CPU's cache beside the weights, or None for large weights."""
    if sum(file.stat().st_size for file in files) >= _SMALL_MODEL_BYTES:
        return None
    return min(_CACHED_BASES // input_length + 1, _LARGEST_CACHED_BATCH)


def load_onnx(
    path: Path, name: str | None = None, threads: int | None = None, stated: Mapping[str, Any] | None = None
) -> FileModel:
    """Returns an ONNX file as a model.

    The shape of the graph's input gives the length and the encoding. The other settings come from `stated`,
    or else from the file's metadata. `name` defaults to the file's name, and `threads` to all allotted cores.
    """
    name = name or path.name
    file = examine(path, name, stated or {})
    provider = _provider()
    function = _OnnxFunction(path, file, name, threads, provider)

    files = [path, weights_beside(path)] if file.weight_names else [path]
    sha256 = checksum(*files)
    batch_size = file.input.fixed_batch
    if batch_size is None and provider == _CPU_PROVIDER:
        batch_size = _cached_batch_size(files, file.input.length)
    settings: dict[str, Any] = {"name": name, **file.settings}
    model = FileModel(
        function,
        **settings,
        batch_size=batch_size,
        sha256=sha256,
        weights_sha256=sha256,
        provider=provider,
        fixed_batch=file.input.fixed_batch,
    )
    # A warm-up run here counts towards the workflow's time limit for starting, and not for predicting. It is
    # skipped on a GPU, which would have to tune itself for an extra batch shape.
    if provider == _CPU_PROVIDER:
        codes = np.zeros((model.fixed_batch or 1, model.input_length), np.uint8)
        function(encode_for(model, codes))
    return model
