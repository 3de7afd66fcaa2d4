"""Everything that must be known to read a network's outputs, found before it runs over a genome.

A *tile* is one input sequence. The *profile* is the output with a value per base or bin, and the *total* an
optional output with the tile's number of reads. *Probes* are trial runs on random sequence.
"""

import logging
from dataclasses import dataclass

import numpy as np

from epic_bench.array_types import Array
from epic_bench.errors import ModelError
from epic_bench.models.layouts import BinLayout
from epic_bench.models.model import Model
from epic_bench.models.outputs import find_total_channels, possible_channel_axes
from epic_bench.models.padding import find_crop
from epic_bench.models.placing import LayoutError, ProfileView, place_profile
from epic_bench.models.settings import Scale
from epic_bench.models.trials import Trials

# A profile may still hold weights if its negative values sum to at most this share of its positive values.
# Such values are a linear layer's noise around 0.
_NEGATIVE_NOISE = 0.1
# How far from 1 the sum of a normalised profile may be, which allows for half precision.
_SUM_TOLERANCE = 2e-3

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Geometry:
    """How a network's outputs become a score for each base of a tile's centre."""

    shape: tuple[int, ...]  # of its outputs for one sequence, which must never change
    channels_last: bool  # whether the profile is (batch, values, channels)
    layout: BinLayout
    strands: int  # With 1, the other strand comes from the reverse complement.
    crop: int  # the bases that are dropped at each end of the output
    total_channels: tuple[int, ...] | None  # one for the tile, or one per strand; None without a total
    scale: Scale | None  # of the total if there is one, or else of the values

    @property
    def output_length(self) -> int:
        """The bases that are left after the crop."""
        return self.layout.bases - 2 * self.crop


def find_geometry(model: Model) -> Geometry:
    """Returns how a model is read, from its settings and from probes. Raises a `ModelError` if unclear."""
    trials = Trials(model)
    views = [ProfileView.of(trials, axis) for axis in possible_channel_axes(trials.first, model)]
    # Each probe costs a batch, so the axes of the input are tried first.
    if model.encoding == "one-hot-last":
        views.reverse()
    trials.check_steady(views[0].channels_last)

    has_total = trials.first.total is not None
    try:
        view, layout = place_profile(views)
    except LayoutError as fault:
        # A user who must state the layout learns in the same run whether the scale is needed too.
        scale_fault = _scale_fault(model, views[0].prober.profiles_at(0)) if has_total else ""
        raise _unreadable(model, scale_fault, str(fault)) from fault

    total_channels = find_total_channels(trials.first, model, view.channels_last, layout.joined_strands)
    strands = layout.strands(view.prober.profiles_at(0))
    if has_total:
        scale: Scale | None = _scale_beside_total(model, strands)
    else:
        _refuse_normalised_profile(model, strands)
        scale = model.scale

    crop = find_crop(view.prober, layout) if model.crop is None else model.crop
    geometry = Geometry(
        trials.first.shape, view.channels_last, layout, strands.shape[1], crop, total_channels, scale
    )
    _refuse_impossible_settings(model, geometry)
    return geometry


def _unreadable(model: Model, *faults: str) -> ModelError:
    """Returns the error that the model cannot be read, with those of `faults` that are not empty."""
    return ModelError(f"{model.name} cannot be read. {' '.join(filter(None, faults))}")


def _sums_to_one(profiles: Array) -> bool:
    """Whether every profile of (sequences, strands, bins) sums to 1, on each strand or over both."""
    if profiles.shape[2] == 1:
        return False
    by_strand = profiles.sum(axis=2)
    over_both = profiles.sum(axis=(1, 2))
    return any(np.allclose(sums, 1, atol=_SUM_TOLERANCE) for sums in (by_strand, over_both))


def _scale_fault(model: Model, profiles: Array) -> str:
    """Returns a message if the `scale` of a model with a total is ambiguous or wrong, or else "".

    It is ambiguous if none is stated and the profile could hold weights as well as logits. It is wrong if
    `linear` is stated and much of the profile is negative, or if logits are stated and the profile is a
    softmax's output.
    """
    negative_sum = -profiles.clip(max=0).sum()
    positive_sum = profiles.clip(min=0).sum()
    could_be_weights = negative_sum <= _NEGATIVE_NOISE * positive_sum
    if model.scale is None and could_be_weights:
        return (
            "Little or none of its profile is negative, so it may hold weights or logits. State the setting "
            "scale=linear for weights and a total of reads, or scale=log for logits and a log total, or "
            "scale=log1p for logits and a total of log(1 + reads)."
        )
    if model.scale in ("log", "log1p") and profiles.min() >= 0 and _sums_to_one(profiles):
        return (
            "Its profile sums to 1 in every tile, so it holds shares, and not the logits that "
            f"scale={model.scale} stands for. "
            "Return the profile's logarithm, or else a total of reads with scale=linear."
        )
    if model.scale == "linear" and not could_be_weights:
        return (
            "Much of its profile is negative, so it holds no weights for scale=linear. If it holds logits, "
            "give the logarithm of the total, and state scale=log. If it is noise, clip it."
        )
    return ""


def _scale_beside_total(model: Model, profiles: Array) -> Scale:
    """Returns the scale of a model that gives a profile and a total.

    That is the stated scale, or `log` with a warning if none is stated and the profile can only hold logits.
    Raises a `ModelError` if the scale is ambiguous or contradicts the profile.
    """
    fault = _scale_fault(model, profiles)
    if fault:
        raise _unreadable(model, fault)
    if model.scale is None:
        log.warning(
            "%s states no scale. Its profile holds logits, so its total is read as log(reads). State "
            "scale=log if that is right, or scale=log1p for log(1 + reads), as in bpnet-lite.",
            model.name,
        )
    return model.scale or "log"


def _refuse_normalised_profile(model: Model, strands: Array) -> None:
    """Refuses the output of a softmax or a log-softmax, since without a total tiles cannot be compared.

    `strands` is (sequences, strands, bins). The values may sum to 1 per strand, or over both strands.
    """
    exponentials = np.exp(strands.clip(max=1))  # Log-probabilities are <= 0, so clipping loses none.
    if _sums_to_one(strands) or _sums_to_one(exponentials):
        raise ModelError(
            f"{model.name}'s values sum to 1 in every tile, or are logarithms of such shares, so "
            "tiles cannot be compared. Give its total too, as a second output."
        )


def _refuse_impossible_settings(model: Model, geometry: Geometry) -> None:
    """Refuses a crop that leaves nothing, and settings for two strands where the network gives one."""
    if geometry.output_length <= 0:
        raise ModelError(
            f"A crop of {geometry.crop} leaves nothing of {model.name}'s {geometry.layout.bases} bases."
        )
    if geometry.strands == 1 and model.average_orientations:
        raise ModelError(f"{model.name} gives one strand, but average_orientations needs both.")
    if geometry.strands == 1 and len(geometry.total_channels or ()) == 2:
        raise ModelError(f"{model.name} gives one strand, but a total for each strand needs both.")
