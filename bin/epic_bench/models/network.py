"""A network whose geometry is known, as something that scores batches of tiles."""

import math
from dataclasses import replace
from typing import Any, Protocol

import numpy as np

from epic_bench.array_types import Array
from epic_bench.challenge.encoding import COMPLEMENT_CODES
from epic_bench.errors import ModelError
from epic_bench.models.arguments import content_of
from epic_bench.models.calling import Caller, encode_for
from epic_bench.models.geometry import Geometry
from epic_bench.models.model import FileModel, Model
from epic_bench.models.outputs import Heads, as_floats
from epic_bench.models.rates import spread_total
from epic_bench.models.settings import SETTINGS, Scale


class Runner(Protocol):
    """One network or an ensemble, ready to score tiles.

    A tile has `input_length` bases. Its central `output_length` get scores, which leaves a `margin` at
    either end.
    """

    name: str
    input_length: int
    output_length: int
    margin: int
    batch_size: int
    scale: Scale | None  # of the raw scores, if it is known

    def inputs_of(self, codes: Array) -> Any:
        """Returns the encoded inputs that `both_strands` takes, for up to `batch_size` tiles.

        `codes` are (tiles, `input_length`), with ACGTN as 0 to 4.
        """

    def both_strands(self, inputs: Any) -> Array:
        """Returns the raw scores as (tiles, 2, `output_length`): plus and then minus, both ascending."""

    def record(self) -> dict[str, Any]:
        """Returns the model's entries for a prediction's record. Those under `model` are valid settings."""

    def with_crop(self, crop: int) -> "Runner":
        """Returns a runner of the same model that drops `crop` bases at each end of the output."""


class Network:
    """The `Runner` of a single network, whose `geometry` says how its outputs map to bases."""

    def __init__(self, model: Model, geometry: Geometry) -> None:
        self._model = model
        self._geometry = geometry
        self._caller = Caller(model)
        self.name = model.name
        self.input_length = model.input_length
        self.output_length = geometry.output_length
        self.margin = (self.input_length - self.output_length) // 2
        self.batch_size = self._caller.batch_size
        self.bin_size = geometry.layout.bin_size
        self.has_total = bool(geometry.total_channels)
        self.scale: Scale | None = "log" if self.has_total else geometry.scale

    def with_crop(self, crop: int) -> "Network":
        """Returns a runner of the same model that drops `crop` bases at each end of the output."""
        return Network(self._model, replace(self._geometry, crop=crop))

    def inputs_of(self, codes: Array) -> list[Array]:
        """Returns a list of the encoded batch and, if needed, the encoded batch of reverse complements.

        The second is needed for a one-strand network, and for `average_orientations`.
        """
        inputs = [encode_for(self._model, codes)]
        if self._geometry.strands == 1 or self._model.average_orientations:
            reverse_complement = COMPLEMENT_CODES.take(np.flip(codes, axis=1))
            inputs.append(encode_for(self._model, reverse_complement))
        return inputs

    def both_strands(self, inputs: list[Array]) -> Array:
        """Returns the raw scores as (tiles, 2, `output_length`): plus and then minus, both ascending."""
        geometry = self._geometry
        scores = self._scores_by_bin(inputs[0])
        if len(inputs) == 2:
            # On the reverse complement, the strands have changed places and the bases run backwards.
            turned_back = np.flip(self._scores_by_bin(inputs[1]), axis=(1, 2))
            if geometry.strands == 1:
                scores = np.hstack([scores, turned_back])
            else:
                scores = scores / 2 + turned_back / 2  # Their sum could overflow half precision.
        if geometry.layout.bin_size > 1:
            scores = scores.repeat(geometry.layout.bin_size, axis=2)
        return scores[..., geometry.crop : geometry.crop + self.output_length]

    def _scores_by_bin(self, batch: Array) -> Array:
        """Calls the network once, and returns the score of each bin's bases, as (tiles, strands, bins).

        Without a total, the score is the profile's value. With a total, it is log(reads per base).
        """
        geometry = self._geometry
        heads = self._caller.heads(batch)
        if heads.shape != geometry.shape:
            raise ModelError(f"{self.name} gave the shape {geometry.shape} at first, and then {heads.shape}.")
        if heads.total is None:
            return geometry.layout.strands(heads.strand_rows(self._model, geometry.channels_last))
        log_reads_in_bin = self._log_reads_by_bin(heads)
        return log_reads_in_bin - math.log(geometry.layout.bin_size)  # A bin's bases share its reads.

    def _log_reads_by_bin(self, heads: Heads) -> Array:
        """Spreads the total over the profile, and returns log(reads) as (tiles, strands, bins)."""
        model = self._model
        geometry = self._geometry
        assert heads.total is not None
        assert geometry.total_channels
        assert geometry.scale
        total = as_floats(heads.total[:, list(geometry.total_channels)])

        is_total_of_whole_tile = heads.total.shape[1] == 1 and not model.total_channels
        if is_total_of_whole_tile and isinstance(model.channels, tuple):
            # The channels that were not chosen take their share of the tile's reads too.
            all_channels = spread_total(heads.all_rows(geometry.channels_last), total, geometry.scale)
            return geometry.layout.strands(all_channels[:, list(model.channels)])
        profile = geometry.layout.strands(heads.strand_rows(model, geometry.channels_last))
        return spread_total(profile, total, geometry.scale)

    def record(self) -> dict[str, Any]:
        """Returns the model's entries for a prediction's record. Those under `model` are valid settings."""
        model = self._model
        known = {"weights_sha256": self._caller.weights_sha256()} | self._arguments()
        if isinstance(model, FileModel):
            known |= {"model_sha256": model.sha256, "variable": model.variable, "provider": model.provider}
        record = {"model": self._settings(), "scale": self.scale}
        return record | {key: value for key, value in known.items() if value}

    def _arguments(self) -> dict[str, Any]:
        """Returns the record's `kwargs` as text, and as `undescribed` the names of what it cannot hold.

        Those are a `select` that is a function, and each argument of which only the type can be given.
        """
        kwargs = {}
        undescribed = ["select"] if callable(self._model.select) else []
        for name, value in (self._model.kwargs or {}).items():
            content = content_of(value)
            kwargs[name] = content or type(value).__name__
            if content is None:
                undescribed.append(name)
        return {"kwargs": kwargs, "undescribed": sorted(undescribed)}

    def _settings(self) -> dict[str, Any]:
        """Returns every setting as JSON can hold it, whether it was stated or found by trial runs.

        JSON cannot hold a function, so a `select` that is one is given as None.
        """
        settings = {key: getattr(self._model, key) for key in SETTINGS}
        settings |= {
            "output_length": self.output_length,
            "crop": self._geometry.crop,
            "bin_size": self._geometry.layout.bin_size,
            "joined_strands": self._geometry.layout.joined_strands,
            "scale": self._geometry.scale,
        }
        if callable(settings["select"]):
            settings["select"] = None
        return {key: list(value) if isinstance(value, tuple) else value for key, value in settings.items()}
