"""The order of very many scores, with no sorted copy of them.

A map to five decimals needs the scores at some 100,000 ranks out of 400 million. So a first pass only counts
the scores in buckets, by the leading bits of their floats. The running total of those counts tells which
bucket holds each wanted rank. A second pass collects the scores of just those buckets, and sorts them.

In every other bucket, each score is replaced by one "typical" score, which is any score in that bucket. The
result acts as the sorted array of all scores, and is exact at the ranks that were asked for. A huge tie, such
as all the zeros, is nearly always its bucket's typical score, so it is counted and never collected.
"""

from collections.abc import Callable, Iterable
from typing import Literal

import numpy as np

from epic_bench.array_types import Array
from epic_bench.scoring.cores import on_threads

# One score in this many is noted as its bucket's typical score.
_SAMPLE_STEP = 61
# There is a bucket for about every 16 scores, within these numbers of leading bits.
_FEWEST_BITS = 12
_MOST_BITS = 24
_FLOAT32_BITS = 32
_MINUS_ZERO = 1 << 31  # The bits of -0.0 as a float32.


def buckets(values: Array, bits: int) -> Array:
    """Each value's bucket number, which is the leading `bits` bits of the value as a float32.

    Rounding to float32 keeps the order, so a bucket is an interval of scores.
    """
    with np.errstate(over="ignore"):
        single = np.add(values, 0, dtype=np.float32)  # Adding 0 turns -0 into 0.
    return np.asarray(np.right_shift(single.view(np.uint32), _FLOAT32_BITS - bits, dtype=np.intp))


def bucket_scores(numbers: Array, bits: int) -> Array:
    """A score that lies in each of these buckets, whose numbers are the leading `bits` of a float32."""
    patterns = numbers.astype(np.uint32) << (_FLOAT32_BITS - bits)
    patterns[patterns == _MINUS_ZERO] += 1  # -0 itself counts as 0, which is in another bucket.
    return np.asarray(patterns.view(np.float32))


class SortedScores:
    """Acts as a sorted array in which some scores are repeated many times, but stores those only once.

    `scores` is the stored array, which ascends. Each of the ascending `repeated` scores is in it, and occurs
    `times[i]` times in the whole array. With the scores 1, 2, 3, `repeated` [2] and `times` [3], the whole
    array is 1, 2, 2, 2, 3.
    """

    def __init__(self, scores: Array, repeated: Array, times: Array) -> None:
        self._scores = scores
        self._repeated = repeated
        # Item i of each is for the first i repeated scores: how many of their copies are not stored, and the
        # index in `scores` of the last of them.
        self._copies_left_out = np.r_[0, np.cumsum(times - 1)]
        self._stored_index_of_repeat = np.r_[0, scores.searchsorted(repeated)]

    def __len__(self) -> int:
        return len(self._scores) + int(self._copies_left_out[-1])

    def __getitem__(self, indices: Array) -> Array:
        """The scores at these indices of the whole sorted array."""
        # Where the copies of each repeated score begin in the whole array.
        first_indices = self._stored_index_of_repeat[1:] + self._copies_left_out[:-1]
        repeats_begun = first_indices.searchsorted(indices, "right")
        # Subtracting the copies that are not stored gives the index in `_scores`. For an index among the
        # copies of a repeated score that goes too far, so the maximum stops it at that score.
        places = np.maximum(
            indices - self._copies_left_out[repeats_begun], self._stored_index_of_repeat[repeats_begun]
        )
        return np.asarray(self._scores[places])

    def searchsorted(self, values: Array, side: Literal["left", "right"] = "left") -> Array:
        """What NumPy's `searchsorted` would give on the whole sorted array."""
        copies_before = self._copies_left_out[self._repeated.searchsorted(values, side)]
        return np.asarray(self._scores.searchsorted(values, side) + copies_before)


class Ranking:
    """The scores counted in buckets, from which `exact_at` finds the score at any rank with one more pass.

    Each call of `read` must yield the same scores, in chunks, and at most `length` of them. Making a ranking
    calls it once.
    """

    def __init__(self, read: Callable[[], Iterable[Array]], length: int) -> None:
        self._read = read
        self._bits = min(max(length.bit_length() - 4, _FEWEST_BITS), _MOST_BITS)
        self.dtype = np.dtype(np.float32)

        def with_buckets(values: Array) -> tuple[Array, Array]:
            return values, buckets(values, self._bits)

        counts = np.zeros(1 << self._bits, np.int64)
        samples = np.zeros(1 << self._bits)
        for values, numbers in on_threads(with_buckets, read()):
            np.add.at(counts, numbers, 1)
            samples[numbers[::_SAMPLE_STEP]] = values[::_SAMPLE_STEP]
            self.dtype = np.promote_types(self.dtype, values.dtype)

        filled = np.flatnonzero(counts)
        # A bucket that the sampling missed gets a typical score that is made from its number.
        was_sampled = samples[filled] != 0
        typical = np.where(was_sampled, samples[filled], bucket_scores(filled, self._bits))
        # From here on, only the filled buckets are kept, in the order of their scores.
        order = typical.argsort()
        self._numbers = filled[order]
        self._typical = typical[order].astype(self.dtype)
        self._counts = counts[self._numbers]

    def __len__(self) -> int:
        return int(self._counts.sum())

    def exact_at(self, indices: Array) -> SortedScores:
        """All scores in ascending order, exact at these `indices` and for the next higher score after each.

        Elsewhere a score may be replaced by its bucket's typical score. This reads the scores once more.
        """
        # The bucket that holds each index, and the following one, which may hold the next higher score.
        buckets_at_indices = np.cumsum(self._counts).searchsorted(indices, "right")
        wanted = np.union1d(buckets_at_indices, buckets_at_indices + 1)
        wanted = wanted[wanted < len(self._numbers)]

        # Large enough for all scores of the wanted buckets, and for each bucket's typical score. Memory is
        # taken only as it is filled.
        buffer = np.empty(self._counts[wanted].sum() + len(self._numbers), self.dtype)
        collected_by_bucket = self._collect(wanted, buffer)
        collected = int(collected_by_bucket.sum())

        # Each score that was not collected counts as a copy of its bucket's typical score.
        times = self._counts.copy()
        times[wanted] -= collected_by_bucket
        repeated = self._typical[times > 0]
        scores = buffer[: collected + len(repeated)]
        scores[collected:] = repeated
        scores.sort()
        return SortedScores(scores, repeated, times[times > 0])

    def _collect(self, wanted: Array, buffer: Array) -> Array:
        """Copies the scores of the `wanted` buckets to the start of `buffer`, and returns how many from each.

        `wanted` are indices into `_numbers`. A score that equals its bucket's typical score is neither copied
        nor counted.
        """
        # Each wanted bucket has a slot, counted from 1. All others have the slot 0.
        slot_of_bucket = np.zeros(1 << self._bits, np.int32)
        slot_of_bucket[self._numbers[wanted]] = np.arange(1, len(wanted) + 1)
        typical_of_slot = np.insert(self._typical[wanted], 0, 0)

        def picked(values: Array) -> tuple[Array, Array]:
            """Those of the values that are to be collected, and the slot of each."""
            slots = slot_of_bucket.take(buckets(values, self._bits))
            kept = np.flatnonzero((slots != 0) & (values != typical_of_slot.take(slots)))
            return values.take(kept), slots.take(kept)

        end = 0
        collected_by_slot = np.zeros(len(wanted) + 1, np.int64)
        for values, slots in on_threads(picked, self._read()):
            buffer[end : end + len(values)] = values
            end += len(values)
            np.add.at(collected_by_slot, slots, 1)
        return collected_by_slot[1:]
