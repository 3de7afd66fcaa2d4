"""What an ONNX file says about its network, read before anything is run.

The file may be an upload, so it can bring no code, and can name no file but its own weights.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import onnx
from google.protobuf.message import DecodeError, Message

from epic_bench.challenge.encoding import MAX_INPUT_LENGTH, Encoding
from epic_bench.errors import ModelError, one_line
from epic_bench.models.model import MAX_MODEL_BYTES, Model
from epic_bench.models.settings import SETTINGS, read_settings
from epic_bench.storage.inputs import open_input

MAX_BATCH_BASES = 1 << 26

_SIZE_LIMIT = f"the limit of {MAX_MODEL_BYTES // 10**9} GB"
_STANDARD_DOMAINS = {"", "ai.onnx", "ai.onnx.ml"}
_FREE = 0  # stands for the length of an axis that the file leaves open
_MOST_AXES_SHOWN = 9


@dataclass(frozen=True)
class SequenceInput:
    """The input by which an ONNX network takes its sequences."""

    name: str
    element_type: int  # an `onnx.TensorProto.DataType`
    encoding: Encoding
    length: int
    fixed_batch: int | None
    spare_axis: int | None  # the axis of length one in a shape such as (batch, 4, 1, length)


@dataclass(frozen=True)
class OnnxFile:
    """An ONNX file that is fit to be run."""

    settings: dict[str, Any]  # from its metadata and its input's shape, or stated in their place
    input: SequenceInput
    weight_names: set[str]  # the name of its external data file, or empty if the weights are inside


def weights_beside(path: Path) -> Path:
    """Returns the only file in which an ONNX file may keep its weights."""
    return Path(f"{path}.data")


def examine(path: Path, name: str, stated: Mapping[str, Any]) -> OnnxFile:
    """Checks an ONNX file without running it, and returns its settings, its input and its weights' file.

    The `stated` settings override the file's metadata. A `ModelError` lists all faults, and calls the file
    `name`.
    """
    proto = _parse(path, name)
    # A name in the metadata is for other programs, and an upload may not choose what messages call it.
    keys = SETTINGS.keys() - {"name"}
    metadata = {entry.key: entry.value for entry in proto.metadata_props if entry.key in keys}
    settings, faults = read_settings(metadata | dict(stated))

    weight_names = _weight_names(proto)
    if weight_names:
        faults += _weight_faults(weight_names, path)
    faults += _operator_faults(proto)
    try:
        sequence_input = _sequence_input(proto, settings)
    except ModelError as fault:
        faults.append(str(fault))
    if faults:
        raise ModelError(f"{name} cannot be run. {' '.join(faults)}")
    settings |= {"encoding": sequence_input.encoding, "input_length": sequence_input.length}
    return OnnxFile(settings, sequence_input, weight_names)


def _parse(path: Path, name: str) -> Any:
    """Returns the file as ONNX's `ModelProto`, without any external weights."""
    size = path.stat().st_size
    if size > MAX_MODEL_BYTES:
        raise ModelError(f"{name} has {size:,} bytes, which is over {_SIZE_LIMIT}.")
    try:
        with open_input(path) as file:
            return onnx.ModelProto.FromString(file.read())
    except DecodeError as fault:
        raise ModelError(f"{name} is cut short, damaged or no ONNX model ({one_line(fault)}).") from fault


def _nested_messages(message: Any) -> Iterator[Any]:
    """Yields a protobuf message and all the messages in it, at any depth, but for those inside a tensor."""
    yield message
    if isinstance(message, onnx.TensorProto):
        return  # To list its fields would copy its weights.
    for field, value in message.ListFields():
        if field.message_type is not None:
            children = [value] if isinstance(value, Message) else value
            for child in children:
                yield from _nested_messages(child)


def _operator_faults(proto: Any) -> list[str]:
    """Returns a message if any operator is neither standard nor defined in the file, or else no message."""
    defined = {(function.domain, function.name) for function in proto.functions}
    nodes = (message for message in _nested_messages(proto) if isinstance(message, onnx.NodeProto))
    used = {(node.domain, node.op_type) for node in nodes}
    custom = sorted(f"{domain}.{name}" for domain, name in used - defined if domain not in _STANDARD_DOMAINS)
    if not custom:
        return []
    return [f"It uses the custom operator {one_line(', '.join(custom), 300)}. Export it with standard ones."]


def _weight_names(proto: Any) -> set[str]:
    """Returns the names of the external data files that the model's tensors refer to.

    If one tensor names several files, they are joined by commas into one name, which is later refused.
    """
    names = set()
    for part in _nested_messages(proto):
        if isinstance(part, onnx.TensorProto) and (part.data_location or part.external_data):
            locations = [str(entry.value) for entry in part.external_data if entry.key == "location"]
            names.add(", ".join(locations))
    return names


def _weight_faults(weight_names: set[str], path: Path) -> list[str]:
    """Returns a message for the first fault of the external weights, or an empty list.

    The weights must lie in the one file `<path>.data`, and the two files must be within the size limit. They
    may have been renamed together, or symlinked together, as the workflow stages them.
    """
    weights = weights_beside(path)
    named = one_line(", ".join(sorted(weight_names)), 200)
    is_one_usual_name = re.fullmatch(r"[^/\\,]+\.onnx\.data", named, re.IGNORECASE)
    if not is_one_usual_name and named != weights.name:
        return [f"It keeps weights in another file, {named!r}. They may lie only in <its name>.data."]
    if not weights.is_file():
        return [f"Its weights, {named}, are missing. They must lie beside it, in <its name>.data."]
    are_linked_together = path.is_symlink() and weights.resolve() == weights_beside(path.resolve())
    if weights.is_symlink() and not are_linked_together:
        return ["Its file of weights is a link. Put the file itself beside it."]
    size = path.stat().st_size + weights.stat().st_size
    if size > MAX_MODEL_BYTES:
        return [f"With its weights it has {size:,} bytes, over {_SIZE_LIMIT}."]
    return []


def _sequence_input(proto: Any, settings: Mapping[str, Any]) -> SequenceInput:
    """Returns the graph's only input, as its shape and the settings describe it."""
    constants = {tensor.name for tensor in proto.graph.initializer}
    inputs = [each for each in proto.graph.input if each.name not in constants]
    if len(inputs) != 1:
        raise ModelError(f"It has {len(inputs)} inputs, where only the sequence is wanted.")
    tensor_type = inputs[0].type.tensor_type
    shape = [max(axis.dim_value, _FREE) for axis in tensor_type.shape.dim]
    shown_axes = ", ".join(str(side or "free") for side in shape[:_MOST_AXES_SHOWN])
    takes = f"It takes the shape ({shown_axes})"

    # A network of two-dimensional convolutions treats the sequence as a picture of one row.
    spare_axis = shape.index(1, 1) if len(shape) == 4 and 1 in shape[1:] else None
    if spare_axis:
        del shape[spare_axis]
    encoding, length = _encoding_and_length(shape, settings, takes)

    fixed_batch = shape[0] or None
    if length > MAX_INPUT_LENGTH or length * (fixed_batch or 1) > MAX_BATCH_BASES:
        raise ModelError(
            f"It takes {fixed_batch or 1:,} sequences of {length:,} bases at once. The limits are "
            f"{MAX_INPUT_LENGTH:,} bases in a sequence and {MAX_BATCH_BASES:,} in a batch."
        )
    return SequenceInput(inputs[0].name, tensor_type.elem_type, encoding, length, fixed_batch, spare_axis)


def _encoding_and_length(shape: list[int], settings: Mapping[str, Any], takes: str) -> tuple[Encoding, int]:
    """Returns the one encoding and length that both the input's shape and the settings allow.

    Raises a `ModelError` if they allow none or several. Its message begins with the words `takes`.
    """
    letters = len(settings.get("alphabet", Model.alphabet))
    lengths: dict[Encoding, int] = {}
    if len(shape) == 2:
        lengths["codes"] = shape[1]
    if len(shape) == 3 and shape[1] == letters:
        lengths["one-hot"] = shape[2]
    if len(shape) == 3 and shape[2] == letters:
        lengths["one-hot-last"] = shape[1]
    if not lengths:
        raise ModelError(
            f"{takes}, where (batch, {letters}, length), (batch, {letters}, 1, length), "
            f"(batch, length, {letters}) or (batch, length) is wanted."
        )

    if len(lengths) > 1 and "encoding" not in settings:
        raise ModelError(f"{takes}. State the setting encoding=one-hot or encoding=one-hot-last.")
    encoding = settings.get("encoding", next(iter(lengths)))
    if encoding not in lengths:
        raise ModelError(f"{takes}, so its encoding cannot be {encoding}.")

    stated_length = settings.get("input_length")
    length = lengths[encoding] or stated_length
    if not length:
        raise ModelError(f"{takes}. State its length with the setting input_length.")
    if stated_length not in (None, length):
        raise ModelError(f"{takes}, so input_length cannot be {stated_length}.")
    return encoding, length
