"""Several networks that score the same tiles, and the logarithm of the mean of their rates."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from epic_bench.array_types import Array
from epic_bench.errors import ModelError
from epic_bench.models.calling import Caller
from epic_bench.models.geometry import Geometry, find_geometry
from epic_bench.models.model import Model
from epic_bench.models.network import Network
from epic_bench.models.rates import log_rates
from epic_bench.models.settings import Scale


class AveragedNetworks:
    """The `Runner` of an ensemble: runs every member on the same tiles, and averages their rates.

    Each member has its own encoding and scale.
    """

    def __init__(self, name: str, members: Sequence[Network]) -> None:
        self._members = members
        self.name = name
        self.input_length = members[0].input_length
        self.output_length = members[0].output_length
        self.margin = members[0].margin
        self.batch_size = members[0].batch_size
        self.scale: Scale | None = "log"
        self._has_total = any(member.has_total for member in members)

    def with_crop(self, crop: int) -> "AveragedNetworks":
        """Returns a runner of the same members that drops `crop` bases at each end of the output."""
        return AveragedNetworks(self.name, [member.with_crop(crop) for member in self._members])

    def inputs_of(self, codes: Array) -> list[list[Array]]:
        """Returns each member's encoded inputs. `codes` are (tiles, length), with ACGTN as 0 to 4."""
        return [member.inputs_of(codes) for member in self._members]

    def both_strands(self, inputs: list[list[Array]]) -> Array:
        """Returns the logarithms of the members' mean rates, as (tiles, 2, `output_length`)."""
        by_member = []
        for member, member_inputs in zip(self._members, inputs, strict=True):
            assert member.scale
            logarithms = log_rates(member.both_strands(member_inputs), member.scale)
            if self._has_total and not member.has_total:
                # This member gives the reads of a whole bin, and one with a total those of each base.
                logarithms = logarithms - math.log(member.bin_size)
            by_member.append(logarithms)
        # Log-sum-exp: with the maximum subtracted, no exponential overflows, and the sum is at least 1.
        highest = np.max(by_member, axis=0)
        with np.errstate(invalid="ignore"):  # The caller reports values that are not finite.
            relative_sum = sum(np.exp(logarithms - highest) for logarithms in by_member)
        return np.asarray(highest + np.log(relative_sum) - math.log(len(by_member)))

    def record(self) -> dict[str, Any]:
        """Returns the members' records, the settings that they share, and a checksum of all their weights.

        The checksum is left out unless every member has one.
        """
        records = [member.record() for member in self._members]
        shared_settings = {
            key: value
            for key, value in records[0]["model"].items()
            if all(record["model"][key] == value for record in records)
        }
        shared_settings["name"] = self.name
        whole: dict[str, Any] = {"model": shared_settings, "scale": self.scale, "members": records}
        if all("weights_sha256" in record for record in records):
            checksums = "".join(record["weights_sha256"] for record in records)
            whole["weights_sha256"] = hashlib.sha256(checksums.encode()).hexdigest()
        undescribed = {name for record in records for name in record.get("undescribed", [])}
        if undescribed:
            whole["undescribed"] = sorted(undescribed)
        return whole


def probe_ensemble(name: str, models: Sequence[Model]) -> AveragedNetworks:
    """Probes the models, and returns the runner that averages them.

    Raises a `ModelError` if a member's scale is unknown, or if the members' lengths, bins or crops differ.
    """
    batch_size = min(Caller(model).batch_size for model in models)
    models = [replace(model, batch_size=batch_size) for model in models]
    labels = [f"member {number} ({model.name})" for number, model in enumerate(models, 1)]
    geometries = [_member_geometry(model, label) for model, label in zip(models, labels, strict=True)]

    # Cross-validation folds of one network pad alike, but the crop that probes find depends on the weights.
    # So every member that states no crop gets the widest crop of any member.
    widest_crop = max(geometry.crop for geometry in geometries)
    geometries = [
        replace(geometry, crop=widest_crop) if model.crop is None else geometry
        for model, geometry in zip(models, geometries, strict=True)
    ]

    tilings = list(map(_tiling, models, geometries))
    for label, tiling in zip(labels, tilings, strict=True):
        if tiling != tilings[0]:
            raise ModelError(
                f"An ensemble's members need the same geometry, but {labels[0]} has {tilings[0]}, and "
                f"{label} has {tiling}."
            )
    return AveragedNetworks(name, list(map(Network, models, geometries)))


def _member_geometry(model: Model, label: str) -> Geometry:
    """Returns a member's geometry. Raises a `ModelError` with its `label` if that or its scale is unclear."""
    try:
        geometry = find_geometry(model)
    except ModelError as fault:
        raise ModelError(f"The ensemble's {label}: {fault}") from fault
    if geometry.scale is None:
        raise ModelError(
            f"The ensemble's {label} has no known scale, and an ensemble averages rates. State the setting "
            "scale=linear for rates, scale=log for their logarithms, or scale=log1p for log(1 + reads)."
        )
    return geometry


def _tiling(model: Model, geometry: Geometry) -> str:
    """Returns, as text to compare and to show, the settings that assign a tile's values to its bases."""
    return (
        f"input_length={model.input_length}, output_length={geometry.layout.bases}, "
        f"bin_size={geometry.layout.bin_size} and crop={geometry.crop}"
    )
