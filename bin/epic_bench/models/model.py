"""A network with fixed input and output lengths, and how a sequence is tiled and encoded for it."""

from collections.abc import Callable, Iterable
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from epic_bench.challenge.encoding import COMPLEMENT_CODES, Encoding, check_count, check_tiling, encode
from epic_bench.challenge.genome import base_codes
from epic_bench.errors import InputError, ModelError
from epic_bench.scoring.tally import Array

MAX_MODEL_BYTES = 2 * 10**9  # of an ONNX file, whose format allows little more
_LARGEST_BATCH, _BATCH_BASES = 64, 1 << 18


def tile_codes(letters: bytes | bytearray, starts: Iterable[int], length: int) -> Array:
    """A row of codes for the `length` bases from each start, with N past the contig's ends."""
    tiles = (
        (b"N" * -start + letters[max(start, 0) : start + length]).ljust(length, b"N") for start in starts
    )
    return base_codes(b"".join(tiles), 0).reshape(-1, length)


@dataclass(frozen=True)
class Model:
    """Describes a network, so that `predict` and `serve` can tile, pad, encode and batch a genome for it.

    Args:
        function: Takes a batch of sequences, and gives the values of their central `output_length` bases.
            That is (batch, length) for the strand as written, or (batch, 2, length) for that strand and the
            opposite one, both in the input's order. A one-strand model also gets each reverse complement.
        input_length: The bases of one sequence.
        output_length: The bases that it gives values for. Tiles start at its multiples along a contig.
        encoding: `one-hot` is float32 (batch, 4, length) in the order ACGT, with N all zeros.
            `one-hot-last` is (batch, length, 4). `codes` is uint8 (batch, length), 0 to 3, with 4 for N.
        batch_size: The most sequences in a batch. By default 64, or fewer if they are over 4,096 bases.
        bin_size: The bases that share one value. The function then gives `output_length / bin_size` values.
        average_orientations: Also runs a two-strand model on the reverse complement, and takes the mean.
        name: What the record of a prediction calls it.

    Example:
        >>> def purines(codes):
        ...     return np.isin(codes[:, 10:-10], [0, 2])
        >>> model = Model(purines, 1020, 1000, encoding="codes")
    """

    function: Callable[[Any], ArrayLike]
    input_length: int
    output_length: int
    _: KW_ONLY
    encoding: Encoding = "one-hot"
    batch_size: int | None = None
    bin_size: int = 1
    average_orientations: bool = False
    name: str = "model"

    def __post_init__(self) -> None:
        check_tiling(self.input_length, self.output_length, self.encoding)
        check_count("bin_size", self.bin_size)
        if self.batch_size is not None:
            check_count("batch_size", self.batch_size)
        if self.output_length % self.bin_size:
            raise InputError(f"output_length counts bases, so it must be a multiple of {self.bin_size}.")

    @property
    def margin(self) -> int:
        return int(self.input_length - self.output_length) // 2

    @property
    def tiles_per_batch(self) -> int:
        return int(self.batch_size or np.clip(_BATCH_BASES // self.input_length, 1, _LARGEST_BATCH))

    def describe(self) -> dict[str, Any]:
        lengths = {name: int(getattr(self, name)) for name in ("input_length", "output_length", "bin_size")}
        return lengths | {"encoding": self.encoding, "average_orientations": bool(self.average_orientations)}

    def inputs(self, letters: bytes | bytearray, starts: Iterable[int], both: bool) -> list[Array]:
        """The batch for the tiles whose outputs begin at `starts`, and with `both` its reverse complement."""
        codes = tile_codes(letters, (start - self.margin for start in starts), self.input_length)
        reverse = [COMPLEMENT_CODES.take(codes[:, ::-1])] if both else []
        return [encode(each, self.encoding) for each in (codes, *reverse)]

    def run(self, batch: Array) -> Array:
        """The function's values as (batch, 1 or 2, bins), copied, since it may fill the same buffer again."""
        given, bins = self.function(batch), self.output_length // self.bin_size
        if isinstance(given, tuple | dict):
            raise ModelError(f"The model gave a {type(given).__name__} of {len(given)}. Return one array.")
        try:
            values = np.asarray(given)
        except (ValueError, TypeError, RuntimeError) as fault:
            remedy = "Return `tensor.detach().cpu().numpy()`."
            raise ModelError(f"The model gave no array ({fault}). {remedy}") from fault
        wanted = (len(batch), bins), (len(batch), 2, bins), (len(batch), 1, bins)
        if values.shape not in wanted or values.dtype.kind not in "biuf":
            raise ModelError(
                f"The model gave {values.dtype} of the shape {values.shape}, where numbers of the shape "
                f"{wanted[0]} for one strand or {wanted[1]} for both are wanted."
            )
        precision = values.dtype if values.dtype.kind == "f" else np.promote_types(values.dtype, np.float32)
        return values.astype(precision).reshape(len(batch), -1, bins)

    def needs_both_orientations(self) -> bool:
        """Runs the function once, to see how many strands it gives."""
        strands = self.run(self.inputs(b"", [0], both=False)[0]).shape[1]
        if strands == 1 and self.average_orientations:
            raise InputError("average_orientations needs a model that gives both strands.")
        return strands == 1 or self.average_orientations

    def both_strands(self, inputs: list[Array]) -> Array:
        """(tiles, 2, `output_length`), plus then minus, ascending."""
        values = self.run(inputs[0])
        if len(inputs) > 1:
            reverse = self.run(inputs[1])[:, ::-1, ::-1]
            values = values / 2 + reverse / 2 if self.average_orientations else np.hstack([values, reverse])
        if values.shape[1] != 2:
            raise ModelError("The model gave one strand for some batches, and both for others.")
        return values.repeat(self.bin_size, axis=2) if self.bin_size > 1 else values


@dataclass(frozen=True, kw_only=True)
class FileModel(Model):
    """A model that was loaded from files, with their checksum and ONNX Runtime's execution provider."""

    sha256: str
    provider: str | None = None

    def describe(self) -> dict[str, Any]:
        return super().describe() | ({"provider": self.provider} if self.provider else {})
