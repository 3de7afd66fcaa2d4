"""The ways in which a profile's values can belong to the bases of a tile.

A *tile* is one input sequence, and a *profile* is the network's output for it, as one or two rows of values.
A *bin* is the consecutive bases that share a value. A bin size is *round* if its only prime factors are 2, 3
and 5, as after pooling layers.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from epic_bench.array_types import Array
from epic_bench.challenge.encoding import MAX_INPUT_LENGTH

# A high power of 2 * 3 * 5, so its divisors are the round bin sizes.
_MULTIPLE_OF_ROUND_SIZES: int = 30 ** MAX_INPUT_LENGTH.bit_length()
# A bin of more bases than this is far beyond those of any published network.
_HUGE_BIN = 1 << 13


class BinLayout(NamedTuple):
    """One way to read a profile: each strand has `bins` values, each for `bin_size` bases."""

    bin_size: int
    joined_strands: bool  # whether one row holds the plus strand's values and then the minus strand's
    bins: int

    @property
    def bases(self) -> int:
        """The number of bases that the values cover."""
        return self.bins * self.bin_size

    @property
    def is_round(self) -> bool:
        """Whether pooling by 2, 3 and 5 can give bins of this size."""
        return _MULTIPLE_OF_ROUND_SIZES % self.bin_size == 0

    def strands(self, profile: Array) -> Array:
        """Returns a profile of (sequences, rows, values) as (sequences, strands, bins)."""
        return profile.reshape(len(profile), -1, self.bins)


def likeliest_first(layouts: list[BinLayout]) -> list[BinLayout]:
    """Returns the layouts sorted by bin size: powers of two, then other round sizes, then the rest."""

    def rank(layout: BinLayout) -> tuple[bool, bool, BinLayout]:
        is_power_of_two = layout.bin_size.bit_count() == 1
        return not is_power_of_two, not layout.is_round, layout

    return sorted(layouts, key=rank)


def _bin_counts(rows: int, values: int) -> dict[bool, int]:
    """Returns the bins per strand, for each possible value of `joined_strands`.

    Only a single row with an even number of values can hold joined strands.
    """
    if rows == 1 and values % 2 == 0:
        return {False: values, True: values // 2}
    return {False: values}


def _round_sizes(largest: int) -> set[int]:
    """Returns the sizes of bin up to `largest` that pooling by 2, 3 and 5 can give."""
    sizes = {1}
    for factor in (2, 3, 5):
        powers = [factor**exponent for exponent in range(largest.bit_length())]
        sizes = {size * power for size in sizes for power in powers if size * power <= largest}
    return sizes


def _possible_sizes(bins: int, input_length: int, stated_lengths: Iterable[int]) -> set[int]:
    """Returns the candidate bin sizes for a model that states no `bin_size`.

    A long input with few values has room for millions of sizes. So a size above `_HUGE_BIN` is listed only if
    it is round, fills the input, or gives one of the `stated_lengths` of the output.
    """
    largest = input_length // bins
    sizes = set(range(1, min(largest, _HUGE_BIN) + 1))
    sizes |= _round_sizes(largest)
    sizes |= {length // bins for length in (input_length, *stated_lengths)}
    return sizes


def fitting_layouts(
    rows: int, values: int, input_length: int, bin_size: int | None, stated_lengths: Sequence[int]
) -> list[BinLayout]:
    """Returns the layouts of a profile of `rows` by `values` that fit in the input, likeliest first.

    If `bin_size` is None, all candidate sizes are tried. `stated_lengths` are the numbers of bases that the
    model's settings suggest for its output.
    """
    layouts = []
    for joined_strands, bins in _bin_counts(rows, values).items():
        sizes = {bin_size} if bin_size else _possible_sizes(bins, input_length, stated_lengths)
        layouts += [BinLayout(size, joined_strands, bins) for size in sizes]
    return likeliest_first([layout for layout in layouts if 0 < layout.bases <= input_length])


def overhanging_layouts(rows: int, values: int, input_length: int, bin_size: int | None) -> list[BinLayout]:
    """Returns the layouts whose last bin reaches past the input's end, as pooling with padding leaves it."""
    layouts = []
    for joined_strands, bins in _bin_counts(rows, values).items():
        layout = BinLayout(bin_size or input_length // bins + 1, joined_strands, bins)
        if layout.bases - layout.bin_size < input_length < layout.bases:
            layouts.append(layout)
    return layouts


def with_minus_turned(strands: Array) -> Array:
    """Returns (sequences, strands, bins) with the second strand's values in reverse order.

    This repairs the profile of a network that gives its minus strand from 5' to 3'.
    """
    plus = strands[:, :1]
    minus = strands[:, 1:]
    return np.hstack([plus, np.flip(minus, axis=2)])


def with_pairs_parted(strands: Array) -> Array:
    """Returns (sequences, strands, bins) de-interleaved: even values go to plus, and odd values to minus.

    This repairs the profile of a network that flattens an output of (length, 2). One strand is left as it is.
    """
    sequences, _, bins = strands.shape
    return strands.reshape(sequences, bins, -1).swapaxes(1, 2)
