"""Experiments on a network that show which bases its values belong to.

A *tile* is one input sequence, a *place* is an index into it, and a *bin* is the bases that share one value.
A *layout* is a candidate bin size, with whether one row holds both strands.

There are two kinds of experiment. In the first, a tile is moved along random sequence by a whole number of
bins. Under the right layout, each base then keeps its value, and under a wrong layout the values are
unrelated. Where the two tiles disagree near their ends, the network's layers use padding.

In the second, single bases are changed. Under the right layout, the value that changes most lies near the
changed base. That also works where each place in the tile has weights of its own.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from epic_bench.array_types import Array
from epic_bench.models.layouts import BinLayout, likeliest_first

# With fewer values on a strand, two tiles can agree by chance.
FEWEST_BINS = 16
# A difference below this share of the values' spread is a float's rounding.
ROUNDING = 1e-4

# Short profiles need more random sequences for the same certainty.
_SHORT_PROFILE = 256
_SEQUENCES_IF_SHORT = 32
_SEQUENCES = 8
# An input longer than this is probed with only two sequences, in single precision, to save memory.
_HUGE_INPUT = 1 << 20
_CACHED_SHIFTS = 64

# A *mismatch* is 1 minus the correlation between a tile's values and the moved tile's, for the same bases.
_EXACT = 1e-6  # Nothing can fit better.
_CLOSE = 0.01  # Only a bin of nearly the same size could fit better.
_RELATED = 0.5  # A layout must stay below this to be chosen.
_UNRELATED = 0.7  # From here up, the two tiles' values count as unrelated.

# Each layout costs a batch, so bin sizes that pooling by 2, 3 and 5 cannot give are at first tried only below
# this size.
_SMALL_BIN = 32
# A smooth output nearly fits bins whose size is off by this share.
_SIMILAR_SIZE = 0.1

_CHANGED_BASES = 64
_PLACES_AT_ONCE = 4  # in the search for the ends of the input that a network uses
_FEWEST_EFFECTS = 8  # Fewer changed bases with an effect show nothing.
# A layout is chosen only if the mean distance from a changed base to its effect is below this share of the
# output's length. Chance gives a third.
_NEAR_EFFECT = 0.1
# A TATA box, the furthest of the core promoter's motifs, lies about 30 bases from its start site.
_FAR_BASES = 40

Repair = Callable[[Array], Array]


class _Effects(NamedTuple):
    """The effects of changing single bases. Both arrays are (changed bases, strands).

    `peak_bins` is the bin whose value changed most, and `has_effect` whether that change exceeds rounding.
    """

    peak_bins: Array
    has_effect: Array


def centre_of(values: Array, width: int) -> Array:
    """Returns the central `width` values along the last axis."""
    start = (values.shape[-1] - width) // 2
    return values[..., start : start + width]


def power_of_two_up_to(limit: int) -> int:
    return 1 << (limit.bit_length() - 1)


def _central_width(layout: BinLayout) -> int:
    """Returns the number of central bins that are compared, which is also the step that a tile is moved by.

    After a step of a power of two, most pooling layers see the same windows.
    """
    return power_of_two_up_to(layout.bins // 3)


def _mismatch_between(first: Array, moved: Array, layout: BinLayout) -> float:
    """Returns 1 minus the correlation between two profiles' central values, on the strand that agrees less.

    Both profiles are (sequences, strands, bins). The result is 1 if no strand's values vary. Only the centre
    is compared, because that exposes two joined strands that are misread as one: there, one profile's plus
    values line up with the other's minus values.
    """
    centred = []
    for values in (first, moved):
        central = centre_of(values, _central_width(layout))
        # Each bin's mean and each sequence's mean are removed, since they would correlate under any layout.
        central = central - central.mean(axis=0)
        centred.append(central - central.mean(axis=2, keepdims=True))
    first, moved = centred
    covariances = (first * moved).mean(axis=(0, 2))
    spreads = first.std(axis=(0, 2)) * moved.std(axis=(0, 2))
    varies = spreads > 0
    return float(1 - min(covariances[varies] / spreads[varies], default=0))


def _clear_winner(errors: dict[BinLayout, float], limit: float) -> BinLayout | None:
    """Returns the layout whose error is below `limit` and under half of every other's, if there is one."""
    best, *others = sorted(errors, key=errors.__getitem__)
    is_clear = errors[best] < limit and all(errors[other] > 2 * errors[best] for other in others)
    return best if is_clear else None


class Prober:
    """Experiments on one network.

    `run` takes base codes of (sequences, `input_length`), and returns profiles of (sequences, 1 or 2,
    `values`).
    """

    def __init__(self, run: Callable[[Array], Array], input_length: int, values: int) -> None:
        self._run = run
        self._length = input_length
        if input_length > _HUGE_INPUT:
            sequences = cached_shifts = 2
            self._dtype: type[np.floating] = np.float32
        else:
            sequences = _SEQUENCES_IF_SHORT if values < _SHORT_PROFILE else _SEQUENCES
            cached_shifts = _CACHED_SHIFTS
            self._dtype = np.float64
        self._codes = np.random.default_rng(0).integers(0, 4, (sequences, 2 * input_length), np.uint8)
        self._places_throughout = np.linspace(0, input_length - 1, _CHANGED_BASES).astype(int)
        self._cached_shifts = cached_shifts
        self._profiles_by_shift: dict[int, Array] = {}  # The one that was used longest ago comes first.

    def profiles_at(self, shift: int) -> Array:
        """Returns the profiles of the tiles that start `shift` bases into the random sequences."""
        cache = self._profiles_by_shift
        profiles = cache.pop(shift, None)
        if profiles is None:
            profiles = self._run(self._codes[:, shift : shift + self._length]).astype(self._dtype)
        cache[shift] = profiles
        if len(cache) > self._cached_shifts:
            del cache[next(iter(cache))]
        return profiles

    def find_layout(self, layouts: list[BinLayout]) -> BinLayout | None:
        """Returns the layout that the network clearly follows, or None if neither experiment can tell."""
        layouts = likeliest_first([layout for layout in layouts if layout.bins >= FEWEST_BINS])
        if not layouts:
            return None
        return self._layout_by_moving_the_tile(layouts) or self._layout_by_changing_bases(layouts)

    def shared_values(self, layout: BinLayout, step: int, repair: Repair = np.asarray) -> tuple[Array, Array]:
        """Returns the values of a tile and of the tile `step` bins further on, for the bins that they share.

        Both arrays are (sequences, strands, bins - step). `repair` first reorders each tile's values.
        """
        first = repair(layout.strands(self.profiles_at(0)))
        moved = repair(layout.strands(self.profiles_at(step * layout.bin_size)))
        return first[..., step:], moved[..., :-step]

    def _mismatch(self, layout: BinLayout, repair: Repair = np.asarray) -> float:
        """Returns the mismatch between a tile and one that is moved by up to a third of the output."""
        step = _central_width(layout)
        return _mismatch_between(*self.shared_values(layout, step, repair), layout)

    def _try_layouts(
        self, layouts: Iterable[BinLayout], mismatches: dict[BinLayout, float], enough: float
    ) -> None:
        """Adds the layouts' mismatches to `mismatches` in turn, and stops once any is below `enough`.

        A layout of joined strands is left out unless the row fits far worse as one strand.
        """
        for layout in layouts:
            if min(mismatches.values(), default=1) < enough:
                return
            mismatch = self._mismatch(layout)
            if layout.joined_strands:
                # Each half of one strand moves with the tile too. Two strands show only in the break
                # between the halves, which makes the row fit far worse as one strand.
                as_one_strand = mismatches.get(BinLayout(layout.bin_size, False, 2 * layout.bins), np.inf)
                far_worse = min(_UNRELATED, max(10 * mismatch, _CLOSE))
                if as_one_strand < far_worse:
                    continue
            mismatches[layout] = mismatch

    def _layout_by_moving_the_tile(self, layouts: list[BinLayout]) -> BinLayout | None:
        """Returns the layout under which bases clearly keep their values as the tile moves, if any."""
        mismatches: dict[BinLayout, float] = {}
        likely = [layout for layout in layouts if layout.is_round or layout.bin_size < _SMALL_BIN]
        self._try_layouts(likely or layouts, mismatches, _CLOSE)
        best = min(mismatches, key=mismatches.__getitem__)
        if mismatches[best] < _UNRELATED:
            similar = [each for each in layouts if abs(each.bin_size / best.bin_size - 1) <= _SIMILAR_SIZE]
            self._try_layouts(similar, mismatches, _EXACT)
        return _clear_winner(mismatches, _RELATED)

    def fits_only_after(self, repair: Repair, layout: BinLayout) -> bool:
        """Whether the values move with the tile only once `repair` has rearranged them."""
        if layout.bins < FEWEST_BINS:
            return False
        as_given = self._mismatch(layout)
        if as_given < _RELATED:
            return False
        return self._mismatch(layout, repair) < min(as_given, _UNRELATED) / 2

    def moves_in_pairs(self, layout: BinLayout) -> bool:
        """Whether a row that `layout` reads as one strand really interleaves two strands' bins.

        Interleaved values follow the tile when it moves by two bins. After a move of one bin they do not:
        each value then resembles the old value at the same index, which is of its strand, more than its
        neighbour.
        """
        first = layout.strands(self.profiles_at(0))
        if np.array_equal(first[..., 0:-1:2], first[..., 1::2]):
            return False  # Each value is given twice, as upsampling leaves it.
        moved_by_one = layout.strands(self.profiles_at(layout.bin_size))
        at_own_place = _mismatch_between(first, moved_by_one, layout)
        after_one = _mismatch_between(*self.shared_values(layout, 1), layout)
        after_two = _mismatch_between(*self.shared_values(layout, 2), layout)
        return after_one > max(2 * after_two, at_own_place)

    def _effects(self, places: Array, bin_counts: set[int]) -> dict[int, _Effects]:
        """Changes the base at each of `places` in turn, and returns the effects.

        The result has an entry for each of `bin_counts`, which are the candidate numbers of bins per strand.
        """
        unchanged = self.profiles_at(0)
        least_change = ROUNDING * unchanged.std()
        parts: dict[int, list[_Effects]] = {bins: [] for bins in bin_counts}
        at_once = len(self._codes)
        for start in range(0, len(places), at_once):
            some_places = places[start : start + at_once]
            codes = np.tile(self._codes[0, : self._length], (len(some_places), 1))
            codes[np.arange(len(some_places)), some_places] ^= 1  # A and C swap, as do G and T.
            changes = self._run(codes) - unchanged[0]
            changes -= np.median(changes, axis=2, keepdims=True)  # A softmax shifts all values alike.
            for bins in bin_counts:
                sizes = np.abs(changes).reshape(len(changes), -1, bins)
                parts[bins].append(_Effects(sizes.argmax(axis=2), sizes.max(axis=2) > least_change))
        return {
            bins: _Effects(
                peak_bins=np.concatenate([part.peak_bins for part in listed]),
                has_effect=np.concatenate([part.has_effect for part in listed]),
            )
            for bins, listed in parts.items()
        }

    def _distances(self, layout: BinLayout, places: Array, effects: _Effects) -> Array:
        """Returns the signed distance in bases from each changed base to the bin that it changed most.

        The result is (changed bases, strands), and assumes that the output lies in the input's centre.
        """
        margin = (self._length - layout.bases) / 2
        peak_places = margin + (effects.peak_bins + 0.5) * layout.bin_size
        return np.asarray(peak_places - places[:, None])

    def _layout_by_changing_bases(self, layouts: list[BinLayout]) -> BinLayout | None:
        """Returns the layout under which the effects of changed bases clearly lie nearest to them, if any."""
        places = self._places_throughout
        effects_by_bins = self._effects(places, {layout.bins for layout in layouts})
        errors = {}
        for layout in layouts:
            effects = effects_by_bins[layout.bins]
            margin = (self._length - layout.bases) / 2
            is_in_output = (places >= margin) & (places < margin + layout.bases)
            distances = self._distances(layout, places, effects)[effects.has_effect & is_in_output[:, None]]
            is_enough = len(distances) >= _FEWEST_EFFECTS
            errors[layout] = np.abs(distances).mean() / layout.bases if is_enough else 1
        return _clear_winner(errors, _NEAR_EFFECT)

    def shift_from_centre(self, layout: BinLayout) -> int:
        """Returns by how many bases the output lies after the input's centre (negative if before).

        Returns 0 unless two signs agree. More of the input goes unused at one end than at the other, and
        nearly every changed base has its effect far to that side. The second sign alone may be a motif that
        acts from afar.
        """
        if (self._length - layout.bases) // 2 <= _FAR_BASES:
            return 0
        first_used = self._first_with_effect(self._places_throughout, layout)
        if first_used is None:
            return 0
        last_used = self._first_with_effect(np.flip(self._places_throughout), layout) or first_used
        unused_after = self._length - last_used
        imbalance = first_used - unused_after
        if abs(imbalance) <= _FAR_BASES:
            return 0
        # An output far to one side does not cover the input's centre, so the middle of the bases that have an
        # effect is tried too.
        for middle in (self._length / 2, (first_used + last_used) / 2):
            shift = self._shift_around(middle, layout)
            if shift * imbalance > 0:
                return shift
        return 0

    def _first_with_effect(self, places: Array, layout: BinLayout) -> int | None:
        """Returns the first of the places at which a changed base moves any value, if there is one."""
        for start in range(0, len(places), _PLACES_AT_ONCE):
            some_places = places[start : start + _PLACES_AT_ONCE]
            has_effect = self._effects(some_places, {layout.bins})[layout.bins].has_effect.any(axis=1)
            if has_effect.any():
                return int(some_places[has_effect][0])
        return None

    def _shift_around(self, middle: float, layout: BinLayout) -> int:
        """Returns the output's median shift from the centre, as changed bases around `middle` show it.

        Returns 0 if too few of them have an effect, or unless 90% show a far shift in the same direction.
        """
        reach = layout.bases / 4
        places = np.linspace(middle - reach, middle + reach, 2 * _FEWEST_EFFECTS)
        places = places.astype(int).clip(0, self._length - 1)
        effects = self._effects(places, {layout.bins})[layout.bins]
        shifts = -self._distances(layout, places, effects)[effects.has_effect]
        if len(shifts) < _FEWEST_EFFECTS:
            return 0
        low, median, high = np.percentile(shifts, [10, 50, 90])
        far = _FAR_BASES + layout.bin_size
        return round(median) if low > far or high < -far else 0
