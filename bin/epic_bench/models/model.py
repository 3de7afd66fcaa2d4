"""What an author states about a network, or about an ensemble of networks."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

from epic_bench.challenge.encoding import Encoding, check_count, check_tiling
from epic_bench.errors import InputError
from epic_bench.models.settings import SETTINGS, Scale, checked_settings
from epic_bench.storage.streams import PathLike

MAX_MODEL_BYTES = 2 * 10**9  # of an ONNX file with its weights


@dataclass(frozen=True)
class Model:
    """Describes a network, so that `predict` and `serve` can tile, pad, encode and batch a genome for it.

    Before a run, a few probes (trial runs on random sequence) find `bin_size`, `crop` and `joined_strands`,
    unless you state them.

    Args:
        function: A `torch.nn.Module`, or a function of a NumPy batch of sequences. It gives the values of
            their central bases: (batch, length) for the strand as written, or (batch, 2, length) or
            (batch, length, 2) for that strand and the opposite one, both in the input's order. A one-strand
            model also gets each reverse complement. It may also give such a profile and a total, in either
            order. The total has one value for the tile, or one for each of the profile's channels or joined
            strands. Any other total needs `total_channels`, and any other outputs need `select`.
        input_length: The bases of one sequence.
        output_length: The bases that the network gives values for. It is needed if the probes cannot tell.
            If `crop` and `bin_size` are stated, it may count the bases left after the crop, as a prediction's
            record does.
        encoding: `one-hot` is float32 (batch, 4, length), with N all zeros. `one-hot-last` is
            (batch, length, 4). `codes` is uint8 (batch, length), 0 to 3, with 4 for N, and
            int64 for a module.
        alphabet: The order of the input's channels or codes. An N in it gets a channel or that code.
        hot: The value that stands for 1 in a one-hot encoding.
        kwargs: Further arguments of each call of `function`, such as a species.
        select: The key or index of the output to use, or a pair of them. Two outputs of the same shape are
            the plus and the minus strand, and two of different shapes are a profile and a total. `select` may
            also be a function that takes what the network returns, and gives one output or two.
        channels: The profile's channel for the plus strand, or a pair for plus and minus, counted from 0.
        total_channels: The total's channel, or a pair for plus and minus, if they differ from `channels`.
            Such a total is shared among the chosen `channels` alone. Without `total_channels`, one total for
            the tile is shared among all of the profile's channels.
        scale: `linear` for rates, `log` for their natural logarithms, or `log1p` for log(1 + reads). With a
            total, it is the total's scale. The profile then holds weights for `linear`, or else logits.
        bin_size: The bases that share one value. The function then gives `output_length / bin_size` values.
        crop: The bases to drop from each end of the output. Tiles then overlap.
        joined_strands: Whether one row holds the plus strand's values and then the minus strand's.
        centred: States that the output lies in the input's centre, although the probes suggest otherwise.
        average_orientations: Also runs a two-strand model on the reverse complement, and takes the mean.
        batch_size: The most sequences in a batch. By default 64, or fewer if they are over 4,096 bases.
        name: The name under which it appears in a prediction's record.

    Example:
        >>> def purines(codes):
        ...     return np.isin(codes[:, 10:-10], [0, 2])
        >>> model = Model(purines, 1020, 1000, encoding="codes")
    """

    function: Callable[..., Any]
    input_length: int
    output_length: int | None = None
    _: KW_ONLY
    encoding: Encoding = "one-hot"
    alphabet: str = "ACGT"
    hot: float = 1
    kwargs: Mapping[str, Any] | None = None
    select: str | int | Sequence[str | int] | Callable[[Any], Any] | None = None
    channels: int | Sequence[int] | None = None
    total_channels: int | Sequence[int] | None = None
    scale: Scale | None = None
    bin_size: int | None = None
    crop: int | None = None
    joined_strands: bool | None = None
    centred: bool = False
    average_orientations: bool = False
    batch_size: int | None = None
    name: str = "model"

    def __post_init__(self) -> None:
        output_length = self.input_length if self.output_length is None else self.output_length
        check_tiling(self.input_length, output_length, self.encoding)
        if self.batch_size is not None:
            check_count("batch_size", self.batch_size)
        if not isinstance(self.kwargs, Mapping | None):
            raise InputError(f"kwargs must be a dict of arguments by name, not {self.kwargs!r:.80}.")
        # Each setting is replaced by its plain form, such as (0, 1) for "0,1", although the class is frozen.
        vars(self).update(checked_settings({key: getattr(self, key) for key in SETTINGS}))
        if self.encoding == "codes" and self.hot != 1:
            raise InputError("hot is the value of a base's channel, and the encoding codes has no channels.")
        self._check_whole_bins()

    def _check_whole_bins(self) -> None:
        """Refuses an `output_length` that is no whole number of bins, with or without the cropped bases."""
        if self.output_length is None or self.bin_size is None:
            return
        before_crop = self.output_length + 2 * (self.crop or 0)
        if self.output_length % self.bin_size and before_crop % self.bin_size:
            raise InputError(f"output_length counts bases, so it must be a multiple of {self.bin_size}.")


@dataclass(frozen=True, kw_only=True)
class FileModel(Model):
    """A model that was loaded from an ONNX file, a script or k-mer files, with those files' checksum."""

    sha256: str
    variable: str | None = None  # the NAME of FILE.py:NAME, since a script may hold several models
    weights_sha256: str | None = None  # None for a script, which loads its weights from elsewhere
    provider: str | None = None  # ONNX Runtime's execution provider
    fixed_batch: int | None = None  # the only number of sequences that an ONNX file takes at once


@dataclass(frozen=True, init=False)
class Ensemble:
    """Several networks as one model, whose raw score is the logarithm of the mean of their rates.

    It is accepted wherever a `Model` is. Each member must have a known scale, and all members must have the
    same lengths, bin size and crop.

    Args:
        members: Each is a `Model`, or the path of an `.onnx` file or of `FILE.py:NAME`.
        name: The name under which it appears in a prediction's record.

    Example:
        >>> folds = Ensemble([Model(network, 2114, 1000, scale="log1p") for network in networks])
        >>> predict(folds, "data/sacCer3", "sacCer3.txt.gz")
    """

    members: tuple[Model | PathLike, ...]
    name: str

    def __init__(self, members: Iterable[Model | PathLike], *, name: str = "ensemble") -> None:
        if isinstance(members, str | Mapping) or not isinstance(members, Iterable):
            raise InputError(f"An ensemble takes a list of models, not one {type(members).__name__}.")
        listed = tuple(members)
        if not listed:
            raise InputError("An ensemble needs at least one model.")
        for member in listed:
            if not isinstance(member, Model | str | os.PathLike):
                raise InputError(
                    f"A member of the ensemble has the type {type(member).__name__}. Describe each network "
                    "as an `api.Model`, or give its path."
                )
        vars(self).update(members=listed, name=name)


AnyModel = Model | Ensemble
