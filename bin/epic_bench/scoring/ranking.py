"""The order of very many scores, with no sorted copy of them.

One pass counts the scores in buckets of their leading bits. A second one collects and sorts only the buckets
in which exact ranks are asked for.
"""

from collections.abc import Callable, Iterable
from typing import Literal

import numpy as np

from epic_bench.array_types import Array
from epic_bench.scoring.cores import on_threads

_SAMPLE_STEP = 61


def buckets(values: Array, bits: int) -> Array:
    """The leading bits in single precision. Rounding keeps the order, so a bucket is a range of scores."""
    with np.errstate(over="ignore"):
        single = np.add(values, 0, dtype=np.float32)  # Adding 0 turns -0 into 0.
    return np.asarray(np.right_shift(single.view(np.uint32), 32 - bits, dtype=np.intp))


def bucket_scores(numbers: Array, bits: int) -> Array:
    """A score that lies in each of these buckets."""
    patterns = numbers.astype(np.uint32) << 32 - bits
    patterns[patterns == 1 << 31] += 1  # The first pattern of this one is -0.
    return np.asarray(patterns.view(np.float32))


class SortedScores:
    """Acts as the sorted array of all scores. Each of `repeated` stands in `scores` once, for many."""

    def __init__(self, scores: Array, repeated: Array, times: Array) -> None:
        self._scores, self._repeated, self._left_out = scores, repeated, np.r_[0, np.cumsum(times - 1)]
        self._places = np.r_[0, scores.searchsorted(repeated)]

    def __len__(self) -> int:
        return len(self._scores) + int(self._left_out[-1])

    def __getitem__(self, indices: Array) -> Array:
        passed = (self._places[1:] + self._left_out[:-1]).searchsorted(indices, "right")
        return np.asarray(self._scores[np.maximum(indices - self._left_out[passed], self._places[passed])])

    def searchsorted(self, values: Array, side: Literal["left", "right"] = "left") -> Array:
        left_out = self._left_out[self._repeated.searchsorted(values, side)]
        return np.asarray(self._scores.searchsorted(values, side) + left_out)


class Ranking:
    """`read` gives up to `length` scores in chunks, as often as it is called."""

    def __init__(self, read: Callable[[], Iterable[Array]], length: int) -> None:
        self._read, self._bits = read, min(max(length.bit_length() - 4, 12), 24)
        self.dtype = np.dtype(np.float32)
        # A large tie is most likely its bucket's sampled score, which is counted and never collected.
        counts, samples = np.zeros(1 << self._bits, np.int64), np.zeros(1 << self._bits)
        for values, numbers in on_threads(lambda values: (values, buckets(values, self._bits)), read()):
            np.add.at(counts, numbers, 1)
            samples[numbers[::_SAMPLE_STEP]] = values[::_SAMPLE_STEP]
            self.dtype = np.promote_types(self.dtype, values.dtype)
        filled = np.flatnonzero(counts)
        typical = np.where(samples[filled], samples[filled], bucket_scores(filled, self._bits))
        order = typical.argsort()
        self._filled, self._typical = filled[order], typical[order].astype(self.dtype)
        self._counts = counts[self._filled]

    def __len__(self) -> int:
        return int(self._counts.sum())

    def exact_at(self, indices: Array) -> SortedScores:
        """It is exact for the scores at these `indices` of the sorted array, and for the next higher ones."""
        wanted = np.cumsum(self._counts).searchsorted(indices, "right")
        wanted = np.union1d(wanted, wanted + 1)
        wanted = wanted[wanted < len(self._filled)]
        # For each bucket that is wanted, its place among those, counted from 1.
        places = np.zeros(1 << self._bits, np.int32)
        places[self._filled[wanted]] = np.arange(1, len(wanted) + 1)
        typical = np.insert(self._typical[wanted], 0, 0)

        def picked(values: Array) -> tuple[Array, Array]:
            place = places.take(buckets(values, self._bits))
            at = np.flatnonzero((place != 0) & (values != typical.take(place)))
            return values.take(at), place.take(at) - 1

        # Memory is taken only as it is filled.
        scores, end = np.empty(self._counts[wanted].sum() + len(self._filled), self.dtype), 0
        collected = np.zeros(len(wanted), np.int64)
        for values, place in on_threads(picked, self._read()):
            scores[end : end + len(values)] = values
            end += len(values)
            np.add.at(collected, place, 1)
        times = self._counts.copy()
        times[wanted] -= collected
        repeated = self._typical[times > 0]
        scores = scores[: end + len(repeated)]
        scores[end:] = repeated
        scores.sort()
        return SortedScores(scores, repeated, times[times > 0])
