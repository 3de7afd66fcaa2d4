"""Half-open spans of integers, as rows of a start and an end, and the axis that a template's rows lie on."""

from collections.abc import Iterable, Iterator

import numpy as np

from epic_bench.array_types import Array

STRAND_NAMES = ("plus", "minus")


def ranges(starts: Array, sizes: Array, step: int = 1) -> Array:
    """From each start, so many numbers."""
    before = (np.cumsum(sizes) - sizes) * step
    return np.asarray(np.arange(0, sizes.sum() * step, step) + np.repeat(starts - before, sizes))


def merged(spans: Array) -> Array:
    """The same numbers, in spans that ascend and lie apart."""
    starts, ends = np.sort(spans[spans[:, 0] < spans[:, 1]], axis=0).T
    is_gap = starts[1:] > ends[:-1]
    return np.column_stack([np.r_[starts[:1], starts[1:][is_gap]], np.r_[ends[:-1][is_gap], ends[-1:]]])


def outside(spans: Array, length: int) -> Array:
    """What the spans leave of 0 to `length`."""
    return merged(np.r_[0, merged(spans).ravel(), length].reshape(-1, 2))


def inside(spans: Array, numbers: Array) -> Array:
    """Which numbers lie in the spans, which must ascend and not overlap."""
    return np.asarray(spans.ravel().searchsorted(numbers, "right") % 2 == 1)


def within(spans: Array, start: int, stop: int) -> tuple[slice, Array]:
    """Which spans reach into this one, and their parts in it. They must ascend and not overlap."""
    first, last = spans.reshape(-1).searchsorted((start, stop - 1), "right")
    rows = slice(first // 2, (last + 1) // 2)
    return rows, spans[rows].clip(start, stop)


def by_strand(pieces: Iterable[Array], strand_length: int) -> Iterator[tuple[int, Array]]:
    """The pieces of a vector with their offsets, cut where the minus strand begins."""
    start = 0
    for piece in pieces:
        for part in filter(len, np.split(piece, [max(strand_length - start, 0)])):
            yield start, part
            start += len(part)


class Axis:
    """Gives each offset a coordinate, from the coordinates of the rows in template order."""

    def __init__(self, rows: Array) -> None:
        self.rows = rows
        edges = np.r_[0, np.cumsum(rows[:, 1] - rows[:, 0])]
        self.offsets = np.column_stack([edges[:-1], edges[1:]])
        self.shifts = rows[:, 0] - edges[:-1]

    def coordinates(self, offsets: Array) -> Array:
        return np.asarray(offsets + self.shifts[self.offsets[:, 0].searchsorted(offsets, "right") - 1])

    def find(self, spans: Array) -> tuple[Array, Array]:
        """The parts of the rows in these spans, which must ascend and not overlap.

        Gives their offsets, which ascend, and the coordinate at which each starts.
        """
        first = spans[:, 1].searchsorted(self.rows[:, 0], "right")
        sizes = spans[:, 0].searchsorted(self.rows[:, 1]) - first
        rows = np.repeat(np.arange(len(sizes)), sizes)
        parts = spans[ranges(first, sizes)].clip(self.rows[rows, :1], self.rows[rows, 1:])
        return parts - self.shifts[rows, None], parts[:, 0]
