"""What a network gives for a batch, however its library wraps it: a profile, and perhaps a total."""

import sys
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from epic_bench.array_types import Array
from epic_bench.errors import ModelError
from epic_bench.models.model import Model

_FEW_CHANNELS = 64  # With more on both axes, the longer one need not be that of the bases.
_LEAST_RATE = np.finfo(np.float32).tiny  # stands for a rate of 0, whose logarithm is not finite


class Heads(NamedTuple):
    profile: Array  # (batch, 1 or 2, values)
    total: Array | None  # (batch, 1 or 2, 1)


def _call(function: Any, batch: Array) -> Any:
    """A PyTorch module runs in evaluation mode on its own device, and is then left as it was."""
    torch = sys.modules.get("torch")
    if not (torch and isinstance(function, torch.nn.Module)):
        return function(batch)
    tensors = (*function.parameters(), *function.buffers(), torch.empty(0))
    weights = next(tensor for tensor in tensors if tensor.is_floating_point())
    tensor = torch.from_numpy(batch).to(weights.device, weights.dtype if batch.ndim > 2 else torch.long)
    modes = [(module, module.training) for module in function.modules()]
    try:
        with torch.no_grad():
            return (function.eval() if any(mode for _, mode in modes) else function)(tensor)
    finally:
        for module, mode in modes:
            module.training = mode


def _as_array(given: Any, count: int) -> Array:
    if hasattr(given, "detach"):
        given = (given.float() if "bfloat16" in str(given.dtype) else given).detach().cpu()
    try:
        values = np.asarray(given)
    except (ValueError, TypeError, RuntimeError) as fault:
        raise ModelError(f"The model gave no array ({fault}).") from fault
    if values.dtype.kind not in "biuf" or values.shape[:1] != (count,):
        raise ModelError(
            f"The model gave {values.dtype} of the shape {values.shape}, where numbers for each of "
            f"{count} sequences are wanted."
        )
    return values


def _as_floats(values: Array) -> Array:
    """A copy, since the function may fill the same buffer again."""
    precision = values.dtype if values.dtype.kind == "f" else np.promote_types(values.dtype, np.float32)
    return values.astype(precision, order="C")


def _channels_first(values: Array, model: Model, swaps_axes: bool) -> Array:
    sides = [side for side in values.shape[1:] if side > 1 or values.ndim < 4]
    if len(sides) not in (1, 2):
        raise ModelError(
            f"The model gave the shape {values.shape}, where (batch, length), (batch, channels, length) or "
            "(batch, length, channels) is wanted."
        )
    values = values.reshape(len(values), -1, sides[-1])
    first, last = values.shape[1:]
    is_last = first > max(last, 2) if min(first, last) < _FEW_CHANNELS else model.encoding == "one-hot-last"
    return values.swapaxes(1, 2) if is_last != swaps_axes else values


def _chosen(values: Array, model: Model, what: str) -> Array:
    count = values.shape[1]
    if (max(model.channels) >= count) if model.channels else count > 2:
        raise ModelError(
            f"The model's {what} has {count} channels. State those of the strands, counted from 0, with the "
            "setting channels=PLUS,MINUS, or channels=PLUS for one strand."
        )
    return _as_floats(values[:, list(model.channels)] if model.channels else values)


def run_heads(model: Model, batch: Array, swaps_axes: bool) -> Heads:
    """`swaps_axes` says that the bases are not on the axis that the shape suggests."""
    given = _call(model.function, batch)
    given = tuple(given.values()) if isinstance(given, Mapping) else given
    # A list is Keras's outputs, unless it holds like rows, one for each sequence.
    is_several = isinstance(given, tuple) or (isinstance(given, list) and len(set(map(np.shape, given))) > 1)
    outputs = sorted(
        (_as_array(each, len(batch)) for each in (given if is_several else [given])), key=np.size
    )
    if len(outputs) not in (1, 2) or (len(outputs) == 2 and outputs[0].size == outputs[1].size):
        shapes = ", ".join(str(each.shape) for each in outputs)
        raise ModelError(f"The model gave the shapes {shapes}. Give one array, or a profile and a total.")
    profile = _chosen(_channels_first(outputs[-1], model, swaps_axes), model, "output")
    if len(outputs) == 1:
        return Heads(profile, None)
    total = outputs[0].reshape(len(batch), -1, 1)
    return Heads(profile, _chosen(total, model, "total") if total.shape[1] > 1 else _as_floats(total))


def log_rates(profile: Array, total: Array, scale: str | None) -> Array:
    """The logarithm of each value's share of its total, which is the tile's or the strand's."""
    axes = (1, 2) if total.shape[1] == 1 else 2
    profile = profile.astype(np.promote_types(profile.dtype, np.float32), copy=False)
    if scale == "log":
        logits = profile - profile.max(axes, keepdims=True)
        return np.asarray(logits - np.log(np.exp(logits).sum(axes, keepdims=True)) + total)
    weights = profile.clip(0)
    shares = weights / weights.sum(axes, keepdims=True).clip(_LEAST_RATE)
    return np.asarray(np.log((shares * total).clip(_LEAST_RATE)))
