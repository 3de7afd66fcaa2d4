"""A network in an ONNX file. It may be an upload, so it can name no other file and bring no code."""

import hashlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from google.protobuf.message import DecodeError, Message

from epic_bench.challenge.encoding import MAX_INPUT_LENGTH, Encoding, encode
from epic_bench.errors import InputError, ModelError, one_line
from epic_bench.models.model import MAX_MODEL_BYTES, FileModel
from epic_bench.scoring.tally import Array

MAX_BATCH_BASES = 1 << 26
_STANDARD_DOMAINS = {"", "ai.onnx", "ai.onnx.ml"}
_GPU_PROVIDERS = ("CUDAExecutionProvider", "ROCMExecutionProvider", "MIGraphXExecutionProvider")


def _parts(message: Any) -> Iterator[Any]:
    yield message
    for _, value in () if isinstance(message, onnx.TensorProto) else message.ListFields():
        items = [value] if isinstance(value, Message | str | bytes | int | float) else value
        for item in items if len(items) and isinstance(items[0], Message) else ():
            yield from _parts(item)


def _checked_input(content: bytes, name: str) -> tuple[Any, dict[str, str]]:
    """The type of the model's one input, and its metadata."""
    try:
        proto = onnx.ModelProto.FromString(content)
    except DecodeError as fault:
        raise ModelError(f"{name} is cut short, damaged or no ONNX model ({one_line(fault)}).") from fault
    defined = {(function.domain, function.name) for function in proto.functions}
    for part in _parts(proto):
        if isinstance(part, onnx.TensorProto) and (part.data_location or part.external_data):
            raise ModelError(f"{name} keeps weights in another file. Export it with `external_data=False`.")
        is_custom = isinstance(part, onnx.NodeProto) and part.domain not in _STANDARD_DOMAINS
        if is_custom and (part.domain, part.op_type) not in defined:
            operator = one_line(f"{part.domain}.{part.op_type}", 100)
            raise ModelError(
                f"{name} uses the custom operator {operator}. Export it with standard ones only."
            )
    weights = {tensor.name for tensor in proto.graph.initializer}
    inputs = [each for each in proto.graph.input if each.name not in weights]
    if len(inputs) != 1 or len(proto.graph.output) != 1:
        raise ModelError(
            f"{name} has {len(inputs)} inputs and {len(proto.graph.output)} outputs, where one of each is "
            "wanted. If it gives a profile and a total, multiply them in the model before you export it."
        )
    return inputs[0].type.tensor_type, {each.key: each.value for each in proto.metadata_props}


def _layout(tensor: Any, name: str) -> tuple[Encoding, int, int]:
    """The encoding, the input's length, and the batch size, which is 0 if it is free."""
    match shape := [max(side.dim_value, 0) for side in tensor.shape.dim]:
        case [batch, 4, length] if length:
            return "one-hot", length, batch
        case [batch, length, 4] if length:
            return "one-hot-last", length, batch
        case [batch, length] if length:
            return "codes", length, batch
    found = ", ".join(str(side or "free") for side in shape[:9])
    raise ModelError(
        f"{name} takes the shape ({found}), where (batch, 4, length), (batch, length, 4) or (batch, length) "
        "is wanted. Only the batch may be free: export it with a fixed length."
    )


def _provider() -> str:
    """A GPU is asked for by `EPIC_BENCH_GPU`, or else by installing a build of ONNX Runtime for one."""
    built = [each for each in _GPU_PROVIDERS if each in onnxruntime.get_available_providers()]
    if os.getenv("EPIC_BENCH_GPU", str(bool(built))).lower() in ("", "0", "false", "no"):
        return "CPUExecutionProvider"
    if not built:
        raise InputError("A GPU was asked for, but this ONNX Runtime has none. Install onnxruntime-gpu.")
    return built[0]


def _session(content: bytes, threads: int | None, provider: str) -> Any:
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4  # Faults are raised, and need not be printed too.
    options.add_session_config_entry("session.load_model_format", "ONNX")
    # Left alone, it would start a thread for each core of the machine, whatever this job was given.
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else 0
    options.intra_op_num_threads = min(threads or allowed, allowed)
    session = onnxruntime.InferenceSession(content, options, providers=[provider])
    session.disable_fallback()  # or a batch that fails on the GPU moves the run to the CPU
    return session


def load_onnx(path: Path, name: str | None = None, threads: int | None = None) -> FileModel:
    """Its shapes give the lengths and the encoding; its metadata `bin_size` and `average_orientations`."""
    name = name or path.name
    if (size := path.stat().st_size) > MAX_MODEL_BYTES:
        raise ModelError(
            f"{name} has {size:,} bytes, which is over the limit of {MAX_MODEL_BYTES // 10**9} GB."
        )
    content = path.read_bytes()
    tensor, metadata = _checked_input(content, name)
    encoding, length, fixed_batch = _layout(tensor, name)
    if length > MAX_INPUT_LENGTH or length * fixed_batch > MAX_BATCH_BASES:
        raise ModelError(
            f"{name} takes {fixed_batch or 1:,} sequences of {length:,} bases at once. The limits are "
            f"{MAX_INPUT_LENGTH:,} bases in a sequence and {MAX_BATCH_BASES:,} in a batch."
        )
    provider = _provider()
    try:
        session = _session(content, threads, provider)
        dtype = onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type)
    except Exception as fault:  # ONNX Runtime's faults have no base of their own.
        raise ModelError(f"ONNX Runtime cannot load {name}: {one_line(fault, 400)}") from fault
    if provider not in session.get_providers():
        raise InputError(
            f"ONNX Runtime could not start {provider}. Check the GPU's driver and libraries, or set "
            "EPIC_BENCH_GPU=false to run on the CPU."
        )
    key = session.get_inputs()[0].name

    def run(batch: Array) -> Any:
        full = np.resize(batch, (fixed_batch, *batch.shape[1:])) if len(batch) < fixed_batch else batch
        try:
            (values,) = session.run(None, {key: full.astype(dtype, copy=False)})
        except Exception as fault:
            raise ModelError(f"ONNX Runtime cannot run {name}: {one_line(fault, 400)}") from fault
        return values[: len(batch)] if np.shape(values)[:1] == (len(full),) else values

    # Exporters often leave the output's shape open, so it is taken from a run.
    shape = np.shape(run(encode(np.zeros((1, length), np.uint8), encoding)))
    if not shape or shape[:-1] not in ((1,), (1, 1), (1, 2)):
        raise ModelError(
            f"For one sequence, {name} gives the shape {shape}, where (1, length) for one strand or "
            "(1, 2, length) for both is wanted."
        )
    try:
        bin_size = int(metadata.get("bin_size", 1))
        is_averaged = bool(("false", "true").index(metadata.get("average_orientations", "false").lower()))
    except ValueError as fault:
        raise ModelError(
            f"In {name}'s metadata, bin_size must be a whole number, and average_orientations true or false."
        ) from fault
    try:
        return FileModel(
            run,
            length,
            shape[-1] * bin_size,
            encoding=encoding,
            batch_size=fixed_batch or None,
            bin_size=bin_size,
            average_orientations=is_averaged,
            name=name,
            sha256=hashlib.sha256(content).hexdigest(),
            provider=provider,
        )
    except InputError as fault:
        raise ModelError(f"{name}: {fault}") from fault
