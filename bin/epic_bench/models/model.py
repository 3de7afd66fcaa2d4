"""What an author states about a network. Probes find the rest."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Annotated, Any, Literal

import msgspec

from epic_bench.challenge.encoding import Encoding, check_count, check_tiling
from epic_bench.errors import InputError

MAX_MODEL_BYTES = 2 * 10**9  # of an ONNX file with its weights

_Count = Annotated[int, msgspec.Meta(ge=1)]
_Index = Annotated[int, msgspec.Meta(ge=0)]
# What an ONNX file's metadata and `--set` can state, with each value's type and its description.
SETTINGS: dict[str, tuple[Any, str]] = {
    "scale": (Literal["log", "linear"], "log or linear"),
    "bin_size": (_Count, "a whole number above 0"),
    "crop": (_Index, "a whole number from 0 up"),
    "joined_strands": (bool, "true or false"),
    "input_length": (_Count, "a whole number above 0"),
    "channels": (Annotated[tuple[_Index, ...], msgspec.Meta(min_length=1, max_length=2)], "PLUS[,MINUS]"),
    "average_orientations": (bool, "true or false"),
}


def read_settings(given: Mapping[str, Any]) -> tuple[dict[str, Any], list[str]]:
    """The settings in their types, from text or from values, and the faults of the others."""
    settings, faults = {}, []
    for key, value in given.items():
        if key not in SETTINGS:
            faults.append(f"There is no setting {key!r:.80}, only {', '.join(SETTINGS)}.")
        elif value is not None:
            kind, wanted = SETTINGS[key]
            words = [word.strip("[]() ") for word in str(value).lower().split(",") if word != ")"]
            try:
                settings[key] = msgspec.convert(
                    words if key == "channels" else ",".join(words), kind, strict=False
                )
            except msgspec.ValidationError:
                faults.append(f"{key} must be {wanted}, not {value!r:.80}.")
    return settings, faults


@dataclass(frozen=True)
class Model:
    """Describes a network, so that `predict` and `serve` can tile, pad, encode and batch a genome for it.

    Before a run, a few probes find `bin_size`, `crop` and `joined_strands`, unless you state them.

    Args:
        function: A `torch.nn.Module`, or a function that takes a batch of sequences. It gives the values of
            their central bases: (batch, length) for the strand as written, or (batch, 2, length) or
            (batch, length, 2) for that strand and the opposite one, both in the input's order. A one-strand
            model also gets each reverse complement. It may also give such a profile and a total, in either
            order. The total is (batch,) or (batch, 1) for the tile, or (batch, 2) for each strand.
        input_length: The bases of one sequence.
        output_length: The bases that it gives values for. Without it, the probes must be able to tell.
        encoding: `one-hot` is float32 (batch, 4, length) in the order ACGT, with N all zeros.
            `one-hot-last` is (batch, length, 4). `codes` is uint8 (batch, length), 0 to 3, with 4 for N.
        batch_size: The most sequences in a batch. By default 64, or fewer if they are over 4,096 bases.
        scale: `log` for natural logarithms of rates, or for logits with the logarithm of the total.
            `linear` for rates, or for weights with the total. A profile with negative values is `log`.
        bin_size: The bases that share one value. The function then gives `output_length / bin_size` values.
        crop: The bases to drop from each end of the output. Tiles then overlap.
        joined_strands: Whether one row holds the plus strand's values and then the minus strand's.
        channels: The plus strand's channel, or that and the minus strand's, counted from 0.
        average_orientations: Also runs a two-strand model on the reverse complement, and takes the mean.
        name: What the record of a prediction calls it.

    Example:
        >>> def purines(codes):
        ...     return np.isin(codes[:, 10:-10], [0, 2])
        >>> model = Model(purines, 1020, 1000, encoding="codes")
    """

    function: Callable[[Any], Any]
    input_length: int
    output_length: int | None = None
    _: KW_ONLY
    encoding: Encoding = "one-hot"
    batch_size: int | None = None
    scale: Literal["log", "linear"] | None = None
    bin_size: int | None = None
    crop: int | None = None
    joined_strands: bool | None = None
    channels: Sequence[int] | None = None
    average_orientations: bool = False
    name: str = "model"

    def __post_init__(self) -> None:
        output_length = self.input_length if self.output_length is None else self.output_length
        check_tiling(self.input_length, output_length, self.encoding)
        if self.batch_size is not None:
            check_count("batch_size", self.batch_size)
        settings, faults = read_settings({key: getattr(self, key) for key in SETTINGS})
        if faults:
            raise InputError(" ".join(faults))
        vars(self).update(settings)
        if (self.output_length or 0) % (self.bin_size or 1):
            raise InputError(f"output_length counts bases, so it must be a multiple of {self.bin_size}.")


@dataclass(frozen=True, kw_only=True)
class FileModel(Model):
    """A model that was loaded from files, with their checksum and ONNX Runtime's execution provider."""

    sha256: str
    provider: str | None = None
