"""Half-open spans of integers, as rows of a start and an end, and the axis that a template's rows lie on."""

from collections.abc import Iterable, Iterator

import numpy as np

from epic_bench.array_types import Array

STRAND_NAMES = ("plus", "minus")


def ranges(starts: Array, sizes: Array, step: int = 1) -> Array:
    """So many numbers from each start, all in one array: starts 5, 20 and sizes 2, 1 give 5, 6, 20."""
    running = np.arange(0, sizes.sum() * step, step)
    running_at_starts = (np.cumsum(sizes) - sizes) * step
    return np.asarray(running + np.repeat(starts - running_at_starts, sizes))


def merged(spans: Array) -> Array:
    """The same numbers, in spans that ascend and lie apart."""
    filled = spans[spans[:, 0] < spans[:, 1]]
    # Sorted on their own, the starts and the ends still show every gap.
    starts, ends = np.sort(filled, axis=0).T
    is_gap = starts[1:] > ends[:-1]
    merged_starts = np.r_[starts[:1], starts[1:][is_gap]]
    merged_ends = np.r_[ends[:-1][is_gap], ends[-1:]]
    return np.column_stack([merged_starts, merged_ends])


def outside(spans: Array, length: int) -> Array:
    """The spans that these leave of 0 up to `length`."""
    edges = np.r_[0, merged(spans).ravel(), length]
    return merged(edges.reshape(-1, 2))


def inside(spans: Array, numbers: Array) -> Array:
    """Which numbers lie in the spans, which must ascend and not overlap."""
    edges_passed = spans.ravel().searchsorted(numbers, "right")
    return np.asarray(edges_passed % 2 == 1)


def within(spans: Array, start: int, stop: int) -> tuple[slice, Array]:
    """Which of the ascending, separate spans reach into `start` up to `stop`, and their parts there."""
    edges_before, edges_up_to_last = spans.reshape(-1).searchsorted((start, stop - 1), "right")
    rows = slice(edges_before // 2, (edges_up_to_last + 1) // 2)
    return rows, spans[rows].clip(start, stop)


def by_strand(pieces: Iterable[Array], strand_length: int) -> Iterator[tuple[int, Array]]:
    """The pieces of a vector with their offsets, cut where the minus strand begins."""
    start = 0
    for piece in pieces:
        left_on_plus = max(strand_length - start, 0)
        for part in (piece[:left_on_plus], piece[left_on_plus:]):
            if len(part):
                yield start, part
                start += len(part)


class Axis:
    """Turns offsets, which count the scored positions only, into coordinates, which count every base.

    `rows` are the spans of coordinates that are scored, in template order. `offsets` are the same rows as
    spans of offsets, and `shifts` lead from the one to the other.
    """

    def __init__(self, rows: Array) -> None:
        self.rows = rows
        edges = np.r_[0, np.cumsum(rows[:, 1] - rows[:, 0])]
        self.offsets = np.column_stack([edges[:-1], edges[1:]])
        self.shifts = rows[:, 0] - edges[:-1]

    def coordinates(self, offsets: Array) -> Array:
        """The coordinate of each offset."""
        rows = self.offsets[:, 0].searchsorted(offsets, "right") - 1
        return np.asarray(offsets + self.shifts[rows])

    def find(self, spans: Array) -> tuple[Array, Array]:
        """The scored parts of these spans of coordinates, which must ascend and not overlap.

        Returns the parts as ascending spans of offsets, and the coordinate at which each starts.
        """
        first_span_of_row = spans[:, 1].searchsorted(self.rows[:, 0], "right")
        spans_in_row = spans[:, 0].searchsorted(self.rows[:, 1]) - first_span_of_row
        row_of_part = np.repeat(np.arange(len(self.rows)), spans_in_row)
        span_of_part = ranges(first_span_of_row, spans_in_row)
        parts = spans[span_of_part].clip(self.rows[row_of_part, :1], self.rows[row_of_part, 1:])
        return parts - self.shifts[row_of_part, None], parts[:, 0]
