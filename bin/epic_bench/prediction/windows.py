"""Cuts a template into the windows that a Predictor is asked about, with real sequence around each."""

import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from epic_bench.array_types import Array
from epic_bench.challenge.genome import plain_bases, reverse_complement
from epic_bench.challenge.template import Template

# Template rows share a window if their gap is at most this, or at most twice the context. Predicting such a
# gap costs less than a new window would.
NEAR_BASES = 1000


@dataclass
class Window:
    """The bases from `start` up to `end` of a contig, which may include unscored gaps.

    Its scored bases are the template's plus-strand positions number `first` up to `last`. Both ranges are
    half-open.
    """

    contig: str
    start: int
    end: int
    first: int
    last: int


@dataclass(frozen=True)
class Query:
    """One strand of a window with its context, as it is sent: the bases from `start` to `end`, 5' to 3'."""

    id: str
    sequence: str
    start: int
    end: int
    is_minus: bool = False

    def within(self, window: Window, values: Array) -> Array:
        """The values of the window's bases in ascending order, given a value for each base of this query."""
        ascending = values[::-1] if self.is_minus else values
        return ascending[window.start - self.start : window.end - self.start]


def _can_extend_to(window: Window, contig: str, start: int, size: int, largest_gap: int) -> bool:
    """Whether the window can be extended to the base at `start` of `contig`.

    The base must lie at most `largest_gap` after the window's end, and the window must stay within `size`.
    """
    is_just_after = window.contig == contig and window.end <= start <= window.end + largest_gap
    return is_just_after and start < window.start + size


def plan_windows(template: Template, size: int, context: int) -> list[Window]:
    """Windows of at most `size` bases that hold all the template's rows, in template order."""
    largest_gap = max(2 * context, NEAR_BASES)
    windows: list[Window] = []
    offset = 0
    for contig, row_start, row_end in template.rows():
        start = row_start
        while start < row_end:
            if not (windows and _can_extend_to(windows[-1], contig, start, size, largest_gap)):
                windows.append(Window(contig, start, start, offset, offset))
            window = windows[-1]
            window.end = min(row_end, window.start + size)
            offset += window.end - start
            window.last = offset
            start = window.end
    return windows


def scored_bases(template: Template, window: Window) -> NDArray[np.bool_]:
    """Returns a mask of the window's bases: True in a row of the template, and False in a gap."""
    first_row, last_row = template.rows_at(np.array([window.first, window.last - 1]))
    rows = slice(first_row, last_row + 1)
    # The bounds are start, end, start, end and so on, so their differences alternate: row, gap, row.
    bounds = np.column_stack((template.starts[rows], template.ends[rows])).ravel()
    lengths = np.diff(bounds.clip(window.start, window.end))
    is_row = np.arange(len(lengths)) % 2 == 0
    return np.repeat(is_row, lengths)


def _interval_with_context(
    start: int, end: int, contig_length: int, context: int, grid: int
) -> tuple[int, int]:
    """An interval with its context, rounded outwards to multiples of `grid`, and cut to the contig."""
    wide_start = start - context
    wide_start -= wide_start % grid
    wide_end = end + context
    wide_end += -wide_end % grid
    return max(wide_start, 0), min(wide_end, contig_length)


def _query_id(window: Window, start: int, end: int, strand: str) -> str:
    contig = re.sub(r"[^A-Za-z0-9_]", "_", window.contig)
    return f"{contig}_{start}_{end}_{strand}"


def plus_query(window: Window, letters: bytearray, context: int, grid: int) -> Query:
    """Returns the query for the window's plus strand, given its contig's `letters`.

    The query starts at a multiple of `grid`, the size of a bin or a tile. So a base's value does not depend
    on where the windows were cut.
    """
    start, end = _interval_with_context(window.start, window.end, len(letters), context, grid)
    bases = plain_bases(letters[start:end])
    return Query(_query_id(window, start, end, "plus"), bases.decode(), start, end)


def minus_query(window: Window, letters: bytearray, context: int, grid: int) -> Query:
    """The window's reverse complement. It starts a multiple of `grid` from the minus strand's 5' end."""
    length = len(letters)
    start_on_minus, end_on_minus = _interval_with_context(
        length - window.end, length - window.start, length, context, grid
    )
    start = length - end_on_minus
    end = length - start_on_minus
    bases = reverse_complement(plain_bases(letters[start:end]))
    return Query(_query_id(window, start, end, "minus"), bases.decode(), start, end, is_minus=True)
