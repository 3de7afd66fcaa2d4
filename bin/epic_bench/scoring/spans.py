"""Arithmetic on spans, which are half-open intervals of integers.

An array of spans has a row for each, with its start and its exclusive end. `Axis` uses spans to convert
between a position's index in a vector and its place in the genome.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from epic_bench.array_types import Array

STRAND_NAMES = ("plus", "minus")


def ranges(starts: Array, sizes: Array, step: int = 1) -> Array:
    """The ranges of `sizes[i]` numbers from `starts[i]`, `step` apart, joined into one array.

    The starts 5, 20 and the sizes 2, 1 give 5, 6, 20.
    """
    # One range of the total size, of which each stretch is then shifted to begin at its own start.
    running = np.arange(0, sizes.sum() * step, step)
    running_at_starts = (np.cumsum(sizes) - sizes) * step
    return np.asarray(running + np.repeat(starts - running_at_starts, sizes))


def merged(spans: Array) -> Array:
    """The union of the spans, as ascending spans that neither overlap nor touch. Empty spans are dropped."""
    non_empty = spans[spans[:, 0] < spans[:, 1]]
    # The starts and the ends are sorted separately. There is a gap wherever a start lies past the end before
    # it, since every span that has begun has then ended.
    starts, ends = np.sort(non_empty, axis=0).T
    is_gap = starts[1:] > ends[:-1]
    merged_starts = np.r_[starts[:1], starts[1:][is_gap]]
    merged_ends = np.r_[ends[:-1][is_gap], ends[-1:]]
    return np.column_stack([merged_starts, merged_ends])


def complement(spans: Array, length: int) -> Array:
    """The complement of the spans within 0 up to `length`, as ascending spans."""
    # With 0 in front, the edges pair up as (end of one span, start of the next).
    edges = np.r_[0, merged(spans).ravel(), length]
    return merged(edges.reshape(-1, 2))


def lie_in(spans: Array, numbers: Array) -> Array:
    """For each of the `numbers`, whether it lies in a span. The spans must ascend and not overlap."""
    # The edges alternate between starts and ends, so an odd number of them is passed inside a span.
    edges_passed = spans.ravel().searchsorted(numbers, "right")
    return np.asarray(edges_passed % 2 == 1)


def overlapping(spans: Array, start: int, stop: int) -> tuple[slice, Array]:
    """The slice of `spans` that overlaps `start` up to `stop`, and those spans clipped to that interval.

    The spans must ascend and not overlap. For [0, 4), [6, 9) and [12, 15), the interval 5 up to 13 gives the
    slice 1:3, and the spans [6, 9) and [12, 13).
    """
    edges_before, edges_up_to_last = spans.reshape(-1).searchsorted((start, stop - 1), "right")
    # The edges alternate between starts and ends, so n edges hold n // 2 ends and (n + 1) // 2 starts.
    spans_ended_by_start = edges_before // 2
    spans_begun_before_stop = (edges_up_to_last + 1) // 2
    rows = slice(spans_ended_by_start, spans_begun_before_stop)
    return rows, spans[rows].clip(start, stop)


def by_strand(pieces: Iterable[Array], strand_length: int) -> Iterator[tuple[int, Array]]:
    """Yields each of a vector's consecutive `pieces` as (index of its first value, piece).

    A piece that crosses the index `strand_length`, where the minus strand begins, is cut in two there. Empty
    pieces are dropped.
    """
    start = 0
    for piece in pieces:
        left_on_plus = max(strand_length - start, 0)
        for part in (piece[:left_on_plus], piece[left_on_plus:]):
            if len(part):
                yield start, part
                start += len(part)


class Axis:
    """Turns offsets, which count the scored positions only, into coordinates, which count every base.

    `rows` are the scored spans of coordinates, in the template's order. `offsets` are the same rows as spans
    of offsets. Adding `shifts[i]` to an offset in row i gives its coordinate. The rows [10, 13) and [20, 22)
    have the offsets [0, 3) and [3, 5), and the shifts 10 and 17.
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
        """The intersections of the scored rows with these `spans` of coordinates.

        The spans must ascend and not overlap. Returns the intersections as ascending spans of offsets, and
        the coordinate at which each starts.
        """
        # A row overlaps the spans from the first that ends after its start, up to the last that starts before
        # its end. Each such pair of a row and a span makes one part.
        first_span_of_row = spans[:, 1].searchsorted(self.rows[:, 0], "right")
        spans_in_row = spans[:, 0].searchsorted(self.rows[:, 1]) - first_span_of_row
        row_of_part = np.repeat(np.arange(len(self.rows)), spans_in_row)
        span_of_part = ranges(first_span_of_row, spans_in_row)
        parts = spans[span_of_part].clip(self.rows[row_of_part, :1], self.rows[row_of_part, 1:])
        return parts - self.shifts[row_of_part, None], parts[:, 0]
