"""Cuts a template into the windows that a Predictor is asked about, with real sequence around each."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from epic_bench.array_types import Array
from epic_bench.challenge.genome import plain_bases, reverse_complement
from epic_bench.challenge.template import Template

# Rows nearer than this, or than two contexts, share a window: the gap costs less than a new window would.
NEAR_BASES = 1000


@dataclass
class Window:
    """The bases from `start` to `end` of a contig hold the plus-strand offsets from `first` to `last`."""

    contig: str
    start: int
    end: int
    first: int
    last: int


@dataclass(frozen=True)
class Query:
    """One strand of a window as it is sent: the bases from `start` to `end`, read 5' to 3'."""

    id: str
    sequence: str
    start: int
    end: int
    is_minus: bool = False

    def within(self, window: Window, values: Array) -> Array:
        """Of this sequence's values, the window's, ascending."""
        return (values[::-1] if self.is_minus else values)[
            window.start - self.start : window.end - self.start
        ]


def plan_windows(template: Template, size: int, context: int) -> Iterator[Window]:
    """In template order. The plan depends on nothing else, so every shard makes the same one."""
    near, window, offset = max(2 * context, NEAR_BASES), None, 0
    for contig, start, end in template.rows():
        while start < end:
            if not (window and window.contig == contig and window.end <= start <= window.end + near) or (
                start >= window.start + size
            ):
                if window:
                    yield window
                window = Window(contig, start, start, offset, offset)
            window.end = min(end, window.start + size)
            window.last = offset = offset + window.end - start
            start = window.end
    if window:
        yield window


def scored_bases(template: Template, window: Window) -> NDArray[np.bool_]:
    """For each base of the window, whether it is in a row and not in a gap."""
    first, last = template.rows_at(np.array([window.first, window.last - 1]))
    edges = np.column_stack((template.starts[first : last + 1], template.ends[first : last + 1])).ravel()
    widths = np.diff(edges.clip(window.start, window.end))
    return np.repeat(np.arange(len(widths)) % 2 == 0, widths)


def _widened(start: int, end: int, length: int, context: int, grid: int) -> tuple[int, int]:
    return max((start - context) // grid * grid, 0), min(-(-(end + context) // grid) * grid, length)


def queries(window: Window, letters: bytearray, context: int, grid: int, with_minus: bool) -> list[Query]:
    """Each starts a multiple of `grid`, a bin or a tile, from its strand's 5' end, whatever the window."""
    length, label = len(letters), re.sub(r"[^A-Za-z0-9_]", "_", window.contig)
    start, end = _widened(window.start, window.end, length, context, grid)
    bases = plain_bases(letters[start:end])
    plus = Query(f"{label}_{start}_{end}_plus", bases.decode(), start, end)
    if not with_minus:
        return [plus]
    near, far = _widened(length - window.end, length - window.start, length, context, grid)
    start, end = length - far, length - near
    if (start, end) != (plus.start, plus.end):
        bases = plain_bases(letters[start:end])
    return [plus, Query(f"{label}_{start}_{end}_minus", reverse_complement(bases).decode(), start, end, True)]
