"""Picks the outputs and channels to score from whatever a network returns.

A *profile* is an output with a value per base or bin. A *total* is an optional output with the number of
reads in the whole sequence, as BPNet's count head gives.
"""

from collections.abc import Mapping
from dataclasses import dataclass, fields, is_dataclass, replace
from typing import Any, Self, cast

import numpy as np

from epic_bench.array_types import Array
from epic_bench.errors import ModelError, one_line, some_of
from epic_bench.models.model import Model

_NUMBER_KINDS = "biuf"  # NumPy's letters for booleans, integers and floats
_MOST_OUTPUTS_SHOWN = 30
_HOW_TO_SELECT = (
    "State which are meant with the setting select: the name of one output, of the plus and the minus "
    "strand's, or of a profile and its total. In Python, a function as select reaches into nested outputs."
)


@dataclass(frozen=True)
class Heads:
    """A network's profile and total for one batch, with all their channels."""

    # One array, or one for each strand. Each is (batch, channels, values) or (batch, values, channels).
    profiles: tuple[Array, ...]
    total: Array | None  # (batch, channels)
    shapes: Mapping[Any, tuple[int, ...] | None]  # of all outputs by name, for messages

    def first(self, count: int) -> Self:
        """Returns the heads of the first `count` sequences alone."""
        profiles = tuple(profile[:count] for profile in self.profiles)
        total = None if self.total is None else self.total[:count]
        return replace(self, profiles=profiles, total=total)

    @property
    def sides(self) -> tuple[int, int]:
        """The lengths of a profile's two axes after the batch's."""
        _, first, last = self.profiles[0].shape
        return first, last

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape that every batch must have: `sides`, and then the total's channel count if it has one."""
        return self.sides if self.total is None else (*self.sides, self.total.shape[1])

    def channel_count(self, channels_last: bool) -> int:
        first, last = self.sides
        return last if channels_last else first

    def all_rows(self, channels_last: bool) -> Array:
        """Returns a copy of every channel of the only profile, as (batch, channels, values)."""
        (profile,) = self.profiles
        return as_floats(profile.swapaxes(1, 2) if channels_last else profile)

    def strand_rows(self, model: Model, channels_last: bool) -> Array:
        """Returns a copy of the strands' channels, as floats of (batch, 1 or 2, values).

        From a single profile it takes `model.channels`, or all channels if none are stated. From a plus and a
        minus profile it takes one channel each, by default channel 0.
        """
        profiles = [each.swapaxes(1, 2) if channels_last else each for each in self.profiles]
        channels = cast(tuple[int, ...] | None, model.channels)
        if len(profiles) == 1:
            (profile,) = profiles
            return as_floats(profile[:, list(channels)] if channels else profile)
        plus, minus = profiles
        channels = channels or (0,)
        return as_floats(np.stack([plus[:, channels[0]], minus[:, channels[-1]]], axis=1))


def as_floats(values: Array) -> Array:
    """Returns the values as floats, and always as a copy, since a function may fill the same buffer again."""
    precision = values.dtype if values.dtype.kind == "f" else np.promote_types(values.dtype, np.float32)
    return values.astype(precision, order="C")


def shape_of(output: Any) -> tuple[int, ...] | None:
    """Returns the shape of an array, a tensor or nested lists, or None for anything else."""
    if hasattr(output, "shape"):
        return tuple(output.shape)
    if not isinstance(output, list):
        return None
    inner = shape_of(output[0]) if output else None
    return (len(output), *(inner or ()))


def listing(shapes: Mapping[Any, tuple[int, ...] | None]) -> str:
    """Returns a sentence that gives each output's name and shape."""
    outputs = [f"{one_line(name, 80)}: {shape or 'no array'}" for name, shape in shapes.items()]
    return f"The model's outputs are {some_of(outputs, _MOST_OUTPUTS_SHOWN) or 'none'}."


def _by_name(returned: Any) -> dict[Any, Any]:
    """Returns a network's outputs by their keys, their fields' names, or else their indexes."""
    if isinstance(returned, Mapping):
        return dict(returned)
    if isinstance(returned, tuple):
        names = getattr(returned, "_fields", range(len(returned)))
        return dict(zip(names, returned, strict=True))
    if is_dataclass(returned) and not hasattr(returned, "shape"):
        return {field.name: getattr(returned, field.name) for field in fields(returned)}
    return {0: returned}


def _name_of(selected: str | int, shapes: Mapping[Any, Any]) -> Any:
    """Returns the key of `shapes` that `selected` names, or else the key at that index."""
    if selected in shapes:
        return selected
    for name in shapes:
        if isinstance(selected, str) and str(name) == selected:
            return name
    try:
        return list(shapes)[int(selected)]
    except (ValueError, IndexError):
        raise ModelError(f"select names {selected!r:.80}, which is no output. {listing(shapes)}") from None


def _as_array(output: Any, count: int) -> Array:
    """Returns an output for `count` sequences as a NumPy array of numbers."""
    if hasattr(output, "detach"):  # a PyTorch tensor
        output = output.detach().cpu()
        if "bfloat16" in str(output.dtype):  # NumPy has no such type.
            output = output.float()
    try:
        values = np.asarray(output)
    except (ValueError, TypeError, RuntimeError) as fault:
        raise ModelError(f"The model gave no array ({fault}).") from fault
    if values.dtype.kind not in _NUMBER_KINDS or values.shape[:1] != (count,):
        raise ModelError(
            f"The model gave {values.dtype} of the shape {values.shape}, where numbers for each of "
            f"{count} sequences are wanted."
        )
    return values


def _with_three_axes(profile: Array) -> Array:
    """Returns a profile with two axes after the batch's, by adding or dropping axes of length one."""
    sides = list(profile.shape[1:])
    if len(sides) > 2:
        sides = [side for side in sides if side > 1]
    if len(sides) not in (1, 2) or profile.size == 0:
        raise ModelError(
            f"The model gave the shape {profile.shape}, where (batch, length), (batch, channels, length) or "
            "(batch, length, channels) is wanted."
        )
    return profile.reshape(len(profile), -1, sides[-1])


def _is_one_row_each(output: Array) -> bool:
    """Whether the output has a vector for each sequence: at most one axis after the batch's exceeds 1."""
    return sum(side > 1 for side in output.shape[1:]) <= 1


def choose_heads(returned: Any, model: Model, count: int) -> Heads:
    """Returns the profile and any total among what a network `returned` for `count` sequences.

    It takes the outputs that `model.select` names, or else all, and needs one or two. One output is the
    profile. Two selected outputs of one shape are the plus and the minus profile. Of any other two, the
    smaller is the total. If `model.select` is a function, `returned` is what that function gave.
    """
    outputs = _by_name(returned)
    shapes = {name: shape_of(output) for name, output in outputs.items()}
    names = list(outputs)
    if isinstance(model.select, tuple):
        names = [_name_of(selected, shapes) for selected in model.select]
    if len(names) not in (1, 2) or (len(outputs) > 1 and not all(shapes[name] for name in names)):
        raise ModelError(f"{listing(shapes)} {_HOW_TO_SELECT}")

    arrays = [_as_array(outputs[name], count) for name in names]
    if len(arrays) == 1 or (model.select is not None and arrays[0].shape == arrays[1].shape):
        return Heads(tuple(map(_with_three_axes, arrays)), None, shapes)

    # Whether the total has the profile's channels is checked once those are known.
    total, profile = sorted(arrays, key=np.size)
    if total.size == profile.size or not _is_one_row_each(total):
        raise ModelError(f"{listing(shapes)} No two of them are a profile and its total. {_HOW_TO_SELECT}")
    return Heads((_with_three_axes(profile),), total.reshape(count, -1), shapes)


def possible_channel_axes(heads: Heads, model: Model) -> list[bool]:
    """Returns the values that `channels_last` can have: one, unless both axes could hold the channels.

    An axis of length 1 or 2 always holds the channels. If both axes are that short, the first does. Raises a
    `ModelError` if no axis fits `model.channels`, or if that setting is needed and missing.
    """
    first, last = heads.sides
    if first <= 2:
        candidates = [False]
    elif last <= 2:
        candidates = [True]
    else:
        candidates = [False, True]

    channels = cast(tuple[int, ...] | None, model.channels)
    counts = {channels_last: heads.channel_count(channels_last) for channels_last in candidates}
    if channels:
        possible = [channels_last for channels_last, count in counts.items() if count > max(channels)]
    else:
        most = 2 if len(heads.profiles) == 1 else 1
        possible = [channels_last for channels_last, count in counts.items() if count <= most]
    if not possible:
        count = max(counts.values()) if channels else min(counts.values())
        raise ModelError(
            f"{listing(heads.shapes)} The profile has {count} channels. State those of the strands, counted "
            "from 0, with the setting channels=PLUS,MINUS, or channels=PLUS for one strand."
        )
    return possible


def find_total_channels(
    heads: Heads, model: Model, channels_last: bool, joined_strands: bool
) -> tuple[int, ...] | None:
    """Returns the channels of the total to use: one for the whole sequence, or one for each strand.

    Returns None if the network has no total. Without `model.total_channels`, the total must have one channel,
    one for each joined strand, or as many as the profile. Otherwise a `ModelError` asks for it.
    """
    stated = cast(tuple[int, ...] | None, model.total_channels)
    if heads.total is None:
        if stated:
            raise ModelError(f"{listing(heads.shapes)} None is read as a total, so drop total_channels.")
        return None

    total_count = heads.total.shape[1]
    if stated and max(stated) < total_count:
        return stated
    if not stated:
        profile_count = heads.channel_count(channels_last)
        could_be_strands = joined_strands and total_count == 2
        if total_count == 1:
            return (0,)
        if could_be_strands and profile_count == 1:
            return (0, 1)
        if total_count == profile_count and not could_be_strands:
            return cast(tuple[int, ...] | None, model.channels) or (0, 1)
    raise ModelError(
        f"{listing(heads.shapes)} The smaller one has {total_count:,} values for each sequence. If it is the "
        "profile's total, state its channel, counted from 0, with the setting total_channels=CHANNEL, or "
        "total_channels=PLUS,MINUS. If it is not, name the profile alone with the setting select."
    )
