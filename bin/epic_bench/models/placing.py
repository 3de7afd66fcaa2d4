"""Decides which bases a profile's values belong to, from what is stated and what probes show, or refuses.

A *profile* is a network's output along the sequence. A *layout* gives its bin size, and says whether one row
holds both strands. *Probes* are trial runs on random sequence.
"""

from dataclasses import dataclass
from functools import partial
from typing import Self

from epic_bench.errors import ModelError
from epic_bench.models.layouts import (
    BinLayout,
    fitting_layouts,
    overhanging_layouts,
    with_minus_turned,
    with_pairs_parted,
)
from epic_bench.models.model import Model
from epic_bench.models.prober import Prober
from epic_bench.models.trials import Trials

_MOST_LAYOUTS_SHOWN = 8
_MINUS_TURNED = "Its second strand runs from 5' to 3'. Give both strands in the input's order."
_ALTERNATING = "Its values alternate between the strands. Leave (batch, length, 2) in that shape."


class LayoutError(ModelError):
    """A profile's values cannot be assigned to bases. The message speaks of the network as "it"."""


def _stated_lengths(model: Model) -> list[int]:
    """Returns the two uncropped output lengths that `output_length` may mean, or none if it is unstated.

    The first is `output_length` itself. The second adds the crop at both ends.
    """
    if model.output_length is None:
        return []
    return [model.output_length, model.output_length + 2 * (model.crop or 0)]


@dataclass(frozen=True)
class ProfileView:
    """A network's profile with its channels taken to lie on one axis, and the layouts that it then allows."""

    model: Model
    channels_last: bool
    rows: int  # the channels that hold the strands: 1 or 2
    values: int  # in each row
    prober: Prober
    # Both lists agree with the `bin_size` and `joined_strands` that the model states.
    fitting: list[BinLayout]  # the layouts that fit in the input
    overhanging: list[BinLayout]  # the layouts whose last bin reaches past the input's end

    @classmethod
    def of(cls, trials: Trials, channels_last: bool) -> Self:
        """Returns the view of a network whose channels are taken to lie on the last axis, or the first."""
        model = trials.model
        _, rows, values = trials.first.strand_rows(model, channels_last).shape
        prober = Prober(partial(trials.profiles, channels_last=channels_last), model.input_length, values)

        def as_stated(layouts: list[BinLayout]) -> list[BinLayout]:
            return [layout for layout in layouts if model.joined_strands in (None, layout.joined_strands)]

        lengths = _stated_lengths(model)
        fitting = as_stated(fitting_layouts(rows, values, model.input_length, model.bin_size, lengths))
        overhanging = as_stated(overhanging_layouts(rows, values, model.input_length, model.bin_size))
        return cls(model, channels_last, rows, values, prober, fitting, overhanging)

    @property
    def shape_in_words(self) -> str:
        """The input's length and the profile's shape, as the opening words of an error message."""
        return f"For {self.model.input_length:,} bases, it gives {self.rows} x {self.values:,} values"

    def of_stated_length(self, layouts: list[BinLayout]) -> list[BinLayout]:
        """Returns the layouts that agree with the model's `output_length`, or all if it states none.

        `output_length` is first read as the bases before the crop, and if no layout agrees, as the bases
        after it. Failing both, all layouts agree if it equals the number of values in a row, and otherwise
        none.
        """
        length = self.model.output_length
        if length is None:
            return layouts
        for bases in _stated_lengths(self.model):
            agreeing = [layout for layout in layouts if layout.bases == bases]
            if agreeing:
                return agreeing
        return layouts if length == self.values else []


Placement = tuple[ProfileView, BinLayout]


def place_profile(views: list[ProfileView]) -> Placement:
    """Returns the view and the layout by which a profile is read, or raises a `LayoutError`.

    `views` has one view for each axis on which the channels could lie. The probes decide if they can, and
    otherwise the model's settings must leave a single reading.
    """
    probed = _placement_from_probes(views)
    if probed:
        view, layout = probed
        _refuse_overhang(view, layout)
        _refuse_misarranged(view, [layout])
        _refuse_alternating_bins(view, layout)
    else:
        view, layout = _placement_from_settings(views)
    _refuse_other_length(view, layout)
    _refuse_off_centre(view, layout)
    return view, layout


def _placement_from_probes(views: list[ProfileView]) -> Placement | None:
    """Returns the view and the layout that the probes clearly show.

    Returns None if the probes cannot tell, or if at most one layout is possible, so that none are needed.
    """
    choices = sum(len(view.fitting) for view in views)
    if choices <= 1 and not any(view.overhanging for view in views):
        return None
    for view in views:
        layout = view.prober.find_layout(view.fitting + view.overhanging)
        if layout:
            return view, layout
    return None


def _placement_from_settings(views: list[ProfileView]) -> Placement:
    """Returns the only placement that agrees with the model's settings.

    Raises a `LayoutError` if there is none or several, or if probes show the values to be in a wrong order.
    """
    model = views[0].model
    possible = [(view, layout) for view in views for layout in view.fitting]
    if not possible:
        raise LayoutError(
            f"{views[0].shape_in_words}, which do not fit into them, given bin_size and joined_strands."
        )

    agreeing = [(view, layout) for view in views for layout in view.of_stated_length(view.fitting)]
    states_layout = model.output_length is not None or model.joined_strands is not None
    if len(agreeing) > 1 and states_layout and model.bin_size is None:
        # A model that states its output's layout but no `bin_size` is taken to have a value per base.
        agreeing = [(view, layout) for view, layout in agreeing if layout.bin_size == 1]
    if len(possible) == 1:
        agreeing = possible  # A wrong `output_length` gets a clearer error from the caller.

    for view in views:
        suspects = [layout for each, layout in agreeing if each is view][:_MOST_LAYOUTS_SHOWN]
        _refuse_misarranged(view, suspects + view.fitting[:_MOST_LAYOUTS_SHOWN])
    if len(agreeing) != 1:
        raise LayoutError(_ambiguity_message(views))
    return agreeing[0]


def _ambiguity_message(views: list[ProfileView]) -> str:
    """Returns the refusal that lists the settings which would settle a profile's layout."""
    is_square = len(views) == 2 and views[0].values == views[1].values
    if is_square:
        return (
            f"Both axes of its profile have {views[0].values:,} values, and probes cannot tell which holds "
            "the bases. Let the network, or a function as `select`, give the strands' channels alone."
        )
    shown_per_view = _MOST_LAYOUTS_SHOWN // len(views)
    choices = [
        f"output_length={layout.bases}, bin_size={layout.bin_size} and "
        f"joined_strands={str(layout.joined_strands).lower()}"
        for view in views
        for layout in view.fitting[:shown_per_view]
    ]
    return (
        f"{views[0].shape_in_words}, and probes cannot tell which bases they belong to, as behind a dense "
        f"last layer. State the settings that are right. These would fit: {'; '.join(choices)}."
    )


def _refuse_overhang(view: ProfileView, layout: BinLayout) -> None:
    """Refuses a layout whose last bin reaches past the input's end."""
    if layout in view.overhanging:
        raise LayoutError(
            f"{view.shape_in_words}, in bins of {layout.bin_size} that reach past the input's end. "
            f"Give it an input length that is a multiple of {layout.bin_size}."
        )


def _refuse_misarranged(view: ProfileView, suspects: list[BinLayout]) -> None:
    """Refuses a profile that fits one of `suspects` only once its values are reordered.

    The two wrong orders are a reversed minus strand, and values that alternate between the strands.
    """
    for repair, fault in ((with_minus_turned, _MINUS_TURNED), (with_pairs_parted, _ALTERNATING)):
        if any(view.prober.fits_only_after(repair, layout) for layout in suspects):
            raise LayoutError(fault)


def _refuse_alternating_bins(view: ProfileView, layout: BinLayout) -> None:
    """Refuses two strands' bins that alternate in one row, which the probes took for one strand's."""
    is_one_strand = view.rows == 1 and not layout.joined_strands
    if is_one_strand and view.model.bin_size is None and view.prober.moves_in_pairs(layout):
        raise LayoutError(f"{_ALTERNATING} If they are one strand's, state bin_size={layout.bin_size}.")


def _refuse_other_length(view: ProfileView, layout: BinLayout) -> None:
    """Refuses a layout whose bases are not the stated number, or cannot lie in the input's centre."""
    shape_in_words = f"{view.shape_in_words}, for {layout.bases:,} bases"
    if not view.of_stated_length([layout]):
        raise LayoutError(f"{shape_in_words}, but output_length is {view.model.output_length:,}.")
    if (view.model.input_length - layout.bases) % 2:
        raise LayoutError(f"{shape_in_words}, which cannot lie in the exact centre. Drop a value at one end.")


def _refuse_off_centre(view: ProfileView, layout: BinLayout) -> None:
    """Refuses an output that probes find far from the input's centre, unless it is stated to lie there."""
    shift = 0 if view.model.centred else view.prober.shift_from_centre(layout)
    if shift:
        side = "after" if shift > 0 else "before"
        raise LayoutError(
            f"{view.shape_in_words}, which seem to lie {abs(shift):,} bases {side} the centre. "
            "Cut as many values from each end. If they do lie in the centre, state centred=true."
        )
