"""A network in an ONNX file. It may be an upload, so it can bring no code, and no file but its weights."""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from google.protobuf.message import DecodeError, Message

from epic_bench.array_types import Array
from epic_bench.challenge.encoding import MAX_INPUT_LENGTH, Encoding, encode
from epic_bench.errors import InputError, ModelError, one_line
from epic_bench.models.model import MAX_MODEL_BYTES, SETTINGS, FileModel, read_settings
from epic_bench.scoring.cores import core_count
from epic_bench.storage.streams import checksum

MAX_BATCH_BASES = 1 << 26
# On a CPU, a network of few weights runs a fifth faster on batches that stay in the cache with them.
_SMALL_MODEL_BYTES, _CACHED_BASES = 1 << 24, 1 << 14
_STANDARD_DOMAINS = {"", "ai.onnx", "ai.onnx.ml"}
_GPU_PROVIDERS = ("CUDAExecutionProvider", "ROCMExecutionProvider", "MIGraphXExecutionProvider")


def _parts(message: Any) -> Iterator[Any]:
    yield message
    for _, value in () if isinstance(message, onnx.TensorProto) else message.ListFields():
        items = [value] if isinstance(value, Message | str | bytes | int | float) else value
        for item in items if len(items) and isinstance(items[0], Message) else ():
            yield from _parts(item)


def _custom_operators(proto: Any) -> Iterator[str]:
    defined = {(function.domain, function.name) for function in proto.functions}
    used = {(part.domain, part.op_type) for part in _parts(proto) if isinstance(part, onnx.NodeProto)}
    if custom := sorted(
        f"{each[0]}.{each[1]}" for each in used - defined if each[0] not in _STANDARD_DOMAINS
    ):
        yield f"It uses the custom operator {one_line(', '.join(custom), 300)}. Export it with standard ones."


def _weight_locations(proto: Any) -> set[str]:
    tensors = (part for part in _parts(proto) if isinstance(part, onnx.TensorProto))
    external = (each.external_data for each in tensors if each.data_location or each.external_data)
    return {", ".join(str(entry.value) for entry in each if entry.key == "location") for each in external}


def _weight_faults(locations: set[str], path: Path, weights: Path) -> Iterator[str]:
    """The two files may have been renamed together, or linked together, as the workflow stages them."""
    named = one_line(", ".join(sorted(locations)), 200)
    if not re.fullmatch(r"[^/\\,]+\.onnx\.data", named, re.IGNORECASE) and named != weights.name:
        yield f"It keeps weights in another file, {named!r}. They may lie only in <its name>.data."
    elif not weights.is_file():
        yield f"Its weights, {named}, are missing. They must lie beside it, in <its name>.data."
    elif weights.is_symlink() and not (
        path.is_symlink() and f"{weights.resolve()}" == f"{path.resolve()}.data"
    ):
        yield "Its file of weights is a link. Put the file itself beside it."
    elif (size := path.stat().st_size + weights.stat().st_size) > MAX_MODEL_BYTES:
        yield f"With its weights it has {size:,} bytes, over the limit of {MAX_MODEL_BYTES // 10**9} GB."


def _input_layout(tensor: Any, stated_length: int | None) -> tuple[Encoding, int, int]:
    """The encoding, the input's length, and the batch size, which is 0 if it is free."""
    shape = [max(side.dim_value, 0) for side in tensor.shape.dim]
    takes = f"It takes the shape ({', '.join(str(side or 'free') for side in shape[:9])})"
    encoding: Encoding
    match shape:
        case [batch, 4, length]:
            encoding = "one-hot"
        case [batch, length, 4]:
            encoding = "one-hot-last"
        case [batch, length]:
            encoding = "codes"
        case _:
            raise ModelError(
                f"{takes}, where (batch, 4, length), (batch, length, 4) or (batch, length) is wanted."
            )
    if not (length := length or stated_length):
        raise ModelError(f"{takes}. State its length with the setting input_length.")
    if stated_length not in (None, length):
        raise ModelError(f"{takes}, so input_length cannot be {stated_length}.")
    if length > MAX_INPUT_LENGTH or length * batch > MAX_BATCH_BASES:
        raise ModelError(
            f"It takes {batch or 1:,} sequences of {length:,} bases at once. The limits are "
            f"{MAX_INPUT_LENGTH:,} bases in a sequence and {MAX_BATCH_BASES:,} in a batch."
        )
    return encoding, length, batch


def _provider() -> str:
    """A GPU is asked for by `EPIC_BENCH_GPU`, or else by installing a build of ONNX Runtime for one."""
    built = [each for each in _GPU_PROVIDERS if each in onnxruntime.get_available_providers()]
    if os.getenv("EPIC_BENCH_GPU", str(bool(built))).lower() in ("", "0", "false", "no"):
        return "CPUExecutionProvider"
    if not built:
        raise InputError("A GPU was asked for, but this ONNX Runtime has none. Install onnxruntime-gpu.")
    return built[0]


def _session(source: bytes | Path, weights: Mapping[str, Array], threads: int | None, provider: str) -> Any:
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4  # Faults are raised, and need not be printed too.
    options.add_session_config_entry("session.load_model_format", "ONNX")
    # Left alone, it would start a thread for each core of the machine, whatever this job was given.
    options.intra_op_num_threads = min(threads or core_count(), core_count())
    for location, content in weights.items():
        options.add_external_initializers_from_files_in_memory([location], [content], [len(content)])
    session = onnxruntime.InferenceSession(source, options, providers=[provider])
    session.disable_fallback()  # or a batch that fails on the GPU moves the run to the CPU
    return session


def _examine(
    path: Path, weights: Path, name: str, stated: Mapping[str, Any]
) -> tuple[dict[str, Any], Any, set[str]]:
    """The model's settings, its input's type, and what it calls its weights. All faults are named at once."""
    if (size := path.stat().st_size) > MAX_MODEL_BYTES:
        raise ModelError(
            f"{name} has {size:,} bytes, which is over the limit of {MAX_MODEL_BYTES // 10**9} GB."
        )
    try:
        proto = onnx.ModelProto.FromString(path.read_bytes())
    except DecodeError as fault:
        raise ModelError(f"{name} is cut short, damaged or no ONNX model ({one_line(fault)}).") from fault
    metadata = {each.key: each.value for each in proto.metadata_props if each.key in SETTINGS}
    settings, faults = read_settings(metadata | dict(stated))
    if locations := _weight_locations(proto):
        faults += _weight_faults(locations, path, weights)
    faults += _custom_operators(proto)
    constants = {tensor.name for tensor in proto.graph.initializer}
    inputs = [each.type.tensor_type for each in proto.graph.input if each.name not in constants]
    if len(inputs) != 1:
        faults.append(f"It has {len(inputs)} inputs, where only the sequence is wanted.")
    if (count := len(proto.graph.output)) not in (1, 2):
        faults.append(f"It has {count} outputs, where one, or a profile and a total, is wanted.")
    try:
        for tensor in inputs[:1]:
            encoding, length, batch = _input_layout(tensor, settings.get("input_length"))
            settings |= {"encoding": encoding, "input_length": length, "batch_size": batch or None}
    except ModelError as fault:
        faults.append(str(fault))
    if faults:
        raise ModelError(f"{name} cannot be run. {' '.join(faults)}")
    return settings, inputs[0].elem_type, locations


def load_onnx(
    path: Path, name: str | None = None, threads: int | None = None, stated: Mapping[str, Any] | None = None
) -> FileModel:
    """Its input gives the length and the encoding, and its metadata the settings that are not `stated`."""
    name, weights = name or path.name, Path(f"{path}.data")
    settings, input_type, locations = _examine(path, weights, name, stated or {})
    provider, fixed_batch = _provider(), settings["batch_size"] or 0
    try:
        contents = {location: np.memmap(weights, mode="r") for location in locations}
        # A file that is all in one is read by ONNX Runtime itself, which saves a copy of its weights.
        session = _session(path.read_bytes() if locations else path, contents, threads, provider)
        dtype = onnx.helper.tensor_dtype_to_np_dtype(input_type)
    except Exception as fault:  # ONNX Runtime's faults have no base of their own.
        raise ModelError(f"ONNX Runtime cannot load {name}: {one_line(fault, 400)}") from fault
    if provider not in session.get_providers():
        raise InputError(
            f"ONNX Runtime could not start {provider}. Check the GPU's driver and libraries, or set "
            "EPIC_BENCH_GPU=false to run on the CPU."
        )
    key = session.get_inputs()[0].name

    def run(batch: Array) -> Any:
        if 0 < fixed_batch < len(batch):
            raise ModelError(f"{name} takes {fixed_batch} sequences at once, so batch_size cannot be larger.")
        full = np.resize(batch, (fixed_batch, *batch.shape[1:])) if len(batch) < fixed_batch else batch
        try:
            outputs = session.run(None, {key: full.astype(dtype, copy=False)})
        except Exception as fault:
            raise ModelError(f"ONNX Runtime cannot run {name}: {one_line(fault, 400)}") from fault
        return tuple(each[: len(batch)] if np.shape(each)[:1] == (len(full),) else each for each in outputs)

    run(encode(np.zeros((1, settings["input_length"]), np.uint8), settings["encoding"]))  # part of starting
    files = [path, weights][: 1 + len(locations)]
    if provider not in _GPU_PROVIDERS and sum(file.stat().st_size for file in files) < _SMALL_MODEL_BYTES:
        settings["batch_size"] = fixed_batch or min(_CACHED_BASES // settings["input_length"] + 1, 64)
    return FileModel(run, **settings, name=name, sha256=checksum(*files), provider=provider)
