"""The ways in which a profile's values can belong to the bases of a tile."""

from typing import NamedTuple

import numpy as np

from epic_bench.array_types import Array
from epic_bench.challenge.encoding import MAX_INPUT_LENGTH

# Every size of bin that pooling by 2, 3 and 5 can give divides this number.
_MULTIPLE_OF_ROUND_SIZES: int = 30 ** MAX_INPUT_LENGTH.bit_length()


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
    """Returns them sorted: bins of a power of two, other round bins, the rest, and each kind by size."""

    def rank(layout: BinLayout) -> tuple[bool, bool, BinLayout]:
        is_power_of_two = layout.bin_size.bit_count() == 1
        return not is_power_of_two, not layout.is_round, layout

    return sorted(layouts, key=rank)


def _bin_counts(rows: int, values: int) -> dict[bool, int]:
    """Returns a strand's number of bins for each value that `joined_strands` can have."""
    if rows == 1 and values % 2 == 0:
        return {False: values, True: values // 2}
    return {False: values}


def fitting_layouts(rows: int, values: int, input_length: int, bin_size: int | None) -> list[BinLayout]:
    """Returns the layouts of `rows` by `values` that fit in the input, of any `bin_size` if that is None."""
    layouts = []
    for joined_strands, bins in _bin_counts(rows, values).items():
        largest = input_length // bins
        sizes = [bin_size] if bin_size else range(1, largest + 1)
        layouts += [BinLayout(size, joined_strands, bins) for size in sizes if size <= largest]
    return likeliest_first(layouts)


def overhanging_layouts(rows: int, values: int, input_length: int, bin_size: int | None) -> list[BinLayout]:
    """Returns the layouts whose last bin reaches past the input's end, as pooling with padding leaves it."""
    layouts = []
    for joined_strands, bins in _bin_counts(rows, values).items():
        layout = BinLayout(bin_size or input_length // bins + 1, joined_strands, bins)
        if layout.bases - layout.bin_size < input_length < layout.bases:
            layouts.append(layout)
    return layouts


def with_minus_turned(strands: Array) -> Array:
    """Returns (sequences, strands, bins) with the second strand reversed, to undo one that runs 5' to 3'."""
    plus = strands[:, :1]
    minus = strands[:, 1:]
    return np.hstack([plus, np.flip(minus, axis=2)])


def with_pairs_parted(strands: Array) -> Array:
    """Returns (sequences, strands, bins) as if its values had alternated between the strands.

    They do so where a network flattens an output of (length, 2).
    """
    sequences, _, bins = strands.shape
    return strands.reshape(sequences, bins, -1).swapaxes(1, 2)
