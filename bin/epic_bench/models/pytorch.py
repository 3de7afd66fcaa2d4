"""A PyTorch module as a function of NumPy batches, whether it is eager, scripted, frozen or exported.

PyTorch is never imported here. Whoever has a module has imported it already.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from typing import Any

from epic_bench.array_types import Array


def as_module(function: Any) -> "TorchModule | None":
    """Returns a `TorchModule` for a PyTorch module or a `torch.export` program, and None for all else."""
    torch = sys.modules.get("torch")
    if torch is None:
        return None
    if "torch.export" in sys.modules and isinstance(function, torch.export.ExportedProgram):
        function = function.module()
    return TorchModule(function) if isinstance(function, torch.nn.Module) else None


def _is_plain_tensor(value: Any) -> bool:
    """Whether it is a dense tensor with values of its own, as quantised and sparse ones are not."""
    torch = sys.modules.get("torch")
    if torch is None or type(value) not in (torch.Tensor, torch.nn.Parameter):
        return False
    return value.layout == torch.strided and not (value.is_quantized or value.is_meta)


def tensor_values(value: Any) -> Array | None:
    """Returns a plain tensor's values as a NumPy array, and None for all else."""
    if not _is_plain_tensor(value):
        return None
    if value.is_floating_point():
        value = value.detach().cpu().double()  # NumPy lacks some of the shorter types, such as bfloat16.
    values: Array = value.numpy(force=True)
    return values


def _restore_modes(modes: list[tuple[Any, bool]]) -> None:
    """Puts each layer back in its mode. `modes` says whether each was training, with parents first.

    A layer's `train()` may do more than set its flag: a LoRA layer takes its update out of its weights again.
    """
    for layer, was_training in modes:
        if layer.training != was_training:
            with suppress(NotImplementedError):
                layer.train(was_training)
    # A later call may have reached a layer that has two parents.
    for layer, was_training in modes:
        layer.training = was_training


class TorchModule:
    """Runs a module in evaluation mode, without gradients, on its weights' device and in their type."""

    def __init__(self, module: Any) -> None:
        self._torch = sys.modules["torch"]
        self._module = module
        tensors = chain(module.parameters(), module.buffers(), self._frozen_weights())
        float_weights = (tensor for tensor in tensors if tensor.is_floating_point())
        first_weights = next(float_weights, self._torch.empty(0))
        self._device = first_weights.device
        self._dtype = first_weights.dtype

    @property
    def is_on_gpu(self) -> bool:
        return bool(self._device.type != "cpu")

    @property
    def fixed_batch(self) -> int | None:
        """The batch size that `torch.export` fixed, or None if the module takes any batch size."""
        if not isinstance(self._module, self._torch.fx.GraphModule):
            return None
        sequences = next(node for node in self._module.graph.nodes if node.op == "placeholder")
        example = sequences.meta.get("val")
        if example is None:
            return None
        batch_size = example.shape[0]
        return batch_size if isinstance(batch_size, int) else None  # A dynamic size is a `SymInt`.

    def _frozen_weights(self) -> Iterator[Any]:
        """Yields the tensors that `torch.jit.freeze` has turned from parameters into constants, if any."""
        if isinstance(self._module, self._torch.jit.ScriptModule):
            for node in self._module.graph.findAllNodes("prim::Constant"):
                constant = node.output().toIValue()
                # A number in the module's code is also such a constant, on the CPU and in double precision.
                if isinstance(constant, self._torch.Tensor) and constant.ndim > 0:
                    yield constant

    def _stored_weights(self) -> list[Any]:
        """Returns the tensors of the module's `state_dict`, or else its parameters and buffers."""
        module = self._module
        # The published model Puffin has an attribute `state_dict`, which hides the method of that name.
        if any("state_dict" in vars(layer) for layer in module.modules()):
            return [*module.parameters(), *module.buffers()]
        return list(module.state_dict().values())

    def weight_bytes(self) -> Iterator[Array]:
        """Yields the bytes of each of its tensors, which are the same on any device.

        It yields nothing if some of its weights are not plain tensors, as quantised and sparse ones are not.
        """
        weights = [*self._stored_weights(), *self._frozen_weights()]
        if all(map(_is_plain_tensor, weights)):
            for tensor in weights:
                yield tensor.detach().cpu().contiguous().reshape(-1).view(self._torch.uint8).numpy()

    @contextmanager
    def _in_evaluation_mode(self) -> Iterator[None]:
        """Puts the module in evaluation mode, and afterwards restores each layer's own mode."""
        # A frozen module has no mode.
        modes = [(layer, layer.training) for layer in self._module.modules() if hasattr(layer, "training")]
        if not any(was_training for _, was_training in modes):
            yield
            return
        try:
            with suppress(NotImplementedError):  # An exported module keeps the mode of its export.
                self._module.eval()
            yield
        finally:
            _restore_modes(modes)

    def __call__(self, batch: Array, **kwargs: Any) -> Any:
        """Returns what the module gives for an encoded batch. Codes reach it as 64-bit integers."""
        are_codes = batch.dtype.kind != "f"
        dtype = self._torch.long if are_codes else self._dtype
        tensor = self._torch.from_numpy(batch).to(self._device, dtype)
        with self._in_evaluation_mode(), self._torch.no_grad():
            return self._module(tensor, **kwargs)
