"""Calls a network on one batch: encodes the input, pads a short batch if needed, and picks the outputs."""

import hashlib
from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np

from epic_bench.array_types import Array
from epic_bench.challenge.encoding import encode
from epic_bench.errors import ModelError
from epic_bench.models.model import FileModel, Model
from epic_bench.models.outputs import Heads, choose_heads, shape_of
from epic_bench.models.pytorch import as_module

GPU_PROVIDERS = ("CUDAExecutionProvider", "ROCMExecutionProvider", "MIGraphXExecutionProvider")

# The default batch size in sequences. It is lowered if a batch would exceed `_DEFAULT_BATCH_BASES`.
_DEFAULT_BATCH = 64
_DEFAULT_BATCH_BASES = 1 << 18


def encode_for(model: Model, codes: Array) -> Array:
    """Returns the model's input as a new array. `codes` are (batch, length), with ACGTN as 0 to 4."""
    if model.encoding == "codes" and model.alphabet == Model.alphabet:
        return codes.copy()  # The model uses the same codes, so nothing is converted.
    return encode(codes, model.encoding, model.alphabet, model.hot)


def _checksum(weights: Iterable[Array]) -> str | None:
    """Returns the SHA-256 of the arrays' bytes, end to end, or None if there are no arrays."""
    digest = hashlib.sha256()
    has_weights = False
    for array in weights:
        digest.update(np.ascontiguousarray(array).data)
        has_weights = True
    return digest.hexdigest() if has_weights else None


class Caller:
    """Calls a model's function on batches of up to `batch_size` sequences.

    A short batch is padded to a constant size if the network has a fixed batch size or runs on a GPU.
    """

    def __init__(self, model: Model) -> None:
        self._model = model
        self._module = as_module(model.function)
        self._function = self._module or model.function

        if self._module:
            fixed_batch = self._module.fixed_batch
            is_on_gpu = self._module.is_on_gpu
        elif isinstance(model, FileModel):
            fixed_batch = model.fixed_batch
            is_on_gpu = model.provider in GPU_PROVIDERS
        else:
            fixed_batch = None
            is_on_gpu = False

        default_batch = np.clip(_DEFAULT_BATCH_BASES // model.input_length, 1, _DEFAULT_BATCH)
        self.batch_size = int(model.batch_size or fixed_batch or default_batch)
        if fixed_batch and self.batch_size > fixed_batch:
            raise ModelError(
                f"{model.name} takes {fixed_batch} sequences at once, so batch_size cannot be larger."
            )
        # A GPU's libraries tune or compile themselves anew for each shape, which costs more than padding.
        self._padded_size = fixed_batch or (self.batch_size if is_on_gpu else None)

    def heads(self, batch: Array) -> Heads:
        """Runs the network on an encoded batch, and returns its profile and its total, if it has one."""
        count = len(batch)
        if self._padded_size and count < self._padded_size:
            batch = np.resize(batch, (self._padded_size, *batch.shape[1:]))  # It repeats the sequences.
        returned = self._call(batch)
        if isinstance(returned, list) and not self._has_item_per_sequence(returned, batch):
            returned = tuple(returned)
        return choose_heads(returned, self._model, len(batch)).first(count)

    def _call(self, batch: Array) -> Any:
        """Returns the network's raw output, passed through `model.select` if that is a function."""
        returned = self._function(batch, **(self._model.kwargs or {}))
        select = self._model.select
        return select(returned) if callable(select) else returned

    def _has_item_per_sequence(self, returned: list[Any], batch: Array) -> bool:
        """Whether a list that the network returned has one item per sequence, not one per output.

        Keras returns several outputs as a list. If the shapes fit both readings, a trial call with a single
        sequence decides.
        """
        shapes = {shape_of(each) for each in returned}
        could_be_rows = len(returned) == len(batch) and len(shapes) == 1
        could_be_outputs = all(shape and shape[0] == len(batch) for shape in shapes)
        if not (could_be_rows and could_be_outputs):
            return could_be_rows
        if len(batch) == 1 or self._padded_size:
            # For one sequence both readings agree. Exported and GPU networks never list sequences.
            return False
        # A function that reuses its buffer must not overwrite this batch's values in the next call.
        returned[:] = [each.copy() if isinstance(each, np.ndarray) else each for each in returned]
        return self._gives_one_item_for_one_sequence

    @cached_property
    def _gives_one_item_for_one_sequence(self) -> bool:
        """Whether the network returns a list of one item for a batch of one sequence.

        A list of several outputs would have the same length for any batch.
        """
        codes = np.zeros((1, self._model.input_length), np.uint8)
        return len(self._call(encode_for(self._model, codes))) == 1

    def weights_sha256(self) -> str | None:
        """Returns a checksum of the weights of a file, a PyTorch module or a Keras model, or else None."""
        model = self._model
        if isinstance(model, FileModel) and model.weights_sha256:
            return model.weights_sha256
        if self._module:
            return _checksum(self._module.weight_bytes())
        # A Keras model is often given by a method, such as `predict_on_batch`.
        owner = getattr(model.function, "__self__", model.function)
        if hasattr(owner, "get_weights"):
            return _checksum(owner.get_weights())
        return None
