"""How alike every two entries are: in the positions that they call, and in how they order the positives.

An entry's calls are its top-scored positions, as many as there are positives. Its cut is the lowest level
that it calls, where a level is a submitted value times 100,000. A store is an array in a scratch file.
"""

import math
from collections.abc import Callable
from itertools import combinations
from typing import Any

import numpy as np

from epic_bench.array_types import Array
from epic_bench.evaluation.context import ScoringContext
from epic_bench.evaluation.views import CountedEntry
from epic_bench.scoring.accumulators import Segment
from epic_bench.scoring.tally import centred_unit_vector, mean_ranks, varies
from epic_bench.storage.store import Store

# How many values are read at once from all rows together. Memory then does not grow with the entries.
_VALUES_AT_ONCE = 1 << 20
_BITS_PER_BYTE = 8
# Matrix products differ in their last bits between machines.
_SPEARMAN_DECIMALS = 12


def _inner_products(store: Store, row_count: int, decode: Callable[[Array], Array]) -> Array:
    """The matrix of inner products between the `row_count` equally long rows, end to end in the store.

    A few columns are read at a time, and `decode` turns them into the numbers to multiply.
    """
    row_length = len(store) // row_count
    columns_at_once = _VALUES_AT_ONCE // row_count
    products = np.zeros((row_count, row_count))
    for column in range(0, row_length, columns_at_once):
        width = min(columns_at_once, row_length - column)
        starts = [row * row_length + column for row in range(row_count)]
        block = decode(np.array([store.read(start, start + width) for start in starts]))
        products += block @ block.T
    return products


def _shared_bits(packed: Array) -> Array:
    """Rows of packed bits as zeros and ones, without the many columns in which fewer than two rows have a 1.

    Those add nothing to the product of two different rows.
    """
    is_shared_byte = np.count_nonzero(packed, axis=0) > 1
    bits = np.unpackbits(packed[:, is_shared_byte], axis=1)
    is_shared_bit = np.count_nonzero(bits, axis=0) > 1
    return bits[:, is_shared_bit].astype(np.float32)


class Similarity:
    """Takes in entries one at a time, and then compares every pair. What it keeps of each entry is on disk.

    An entry calls the positions above its cut with the weight 1, and those tied at the cut with a weight of
    at most 1. Two entries' shared calls are the weighted Jaccard index: the sum over positions of the lower
    weight, divided by the sum of the higher. Each entry writes two rows of bits to `call_store`, which mark
    the positions above the cut and at the cut. The weight is constant within a row, so a pair of rows adds
    its lower weight times its inner product to the first sum.

    Each entry also writes its ranks of the positives to `rank_store`, centred and scaled to length 1. The
    inner product of two such rows is the textbook Spearman correlation. An entry that ties all positives gets
    a row of zeros.
    """

    def __init__(self, context: ScoringContext, call_store: Store, rank_store: Store) -> None:
        self._context = context
        self._call_store = call_store
        self._rank_store = rank_store
        self._row_bytes = math.ceil(context.truth.template.length / _BITS_PER_BYTE)
        self._names: list[str] = []
        self._row_weights: list[float] = []
        self._cut_level = 0

    def begin_entry(self, name: str, entry: CountedEntry) -> None:
        """Starts on the next entry, whose levels must then be handed to `add`."""
        self._names.append(name)
        self._cut_level = int(np.argmax(entry.call_weights > 0))
        self._row_weights += [1, entry.call_weights[self._cut_level]]
        if varies(entry.positive_levels):
            self._rank_store.append(centred_unit_vector(mean_ranks(entry.positive_levels)))
        else:
            self._rank_store.append(np.zeros(len(entry.positive_levels)))

    def add(self, segment: Segment) -> None:
        """Writes the bits of the current entry's next segment, whose `start` must be a multiple of 8."""
        is_scored = segment.selected_except(self._context.noise)
        is_above_cut = is_scored & (segment.scores > self._cut_level)
        is_at_cut = is_scored & (segment.scores == self._cut_level)
        first_row = 2 * (len(self._names) - 1)
        start = first_row * self._row_bytes + segment.start // _BITS_PER_BYTE
        self._call_store.write(start, np.packbits(is_above_cut))
        self._call_store.write(start + self._row_bytes, np.packbits(is_at_cut))

    def _shared_calls(self) -> Array:
        """The matrix of weighted Jaccard indices between the entries' calls. Ignore its diagonal."""
        entries = len(self._names)
        overlaps = _inner_products(self._call_store, 2 * entries, _shared_bits)
        by_pair_of_rows = overlaps * np.minimum.outer(self._row_weights, self._row_weights)
        # Each entry has two rows, so add up the 2 x 2 pairs of rows of each pair of entries.
        sum_of_lower = by_pair_of_rows.reshape(entries, 2, entries, 2).sum(axis=(1, 3))
        # Each entry's weights add up to the number of positives, and max(a, b) = a + b - min(a, b).
        sum_of_higher = 2 * len(self._context.positives) - sum_of_lower
        return np.asarray(sum_of_lower / sum_of_higher.clip(1))

    def pairs(self) -> list[dict[str, Any]]:
        """A row of `similarity.tsv` for every two entries."""
        shared_calls = self._shared_calls()
        spearman = _inner_products(self._rank_store, len(self._names), np.asarray)
        return [
            {
                "a": self._names[first],
                "b": self._names[second],
                "shared_calls": shared_calls[first, second].item(),
                "spearman": round(spearman[first, second].item(), _SPEARMAN_DECIMALS),
            }
            for first, second in combinations(range(len(self._names)), 2)
        ]
