"""The usual ways to write right scores wrongly, in the order in which they are suspected."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from epic_bench.scoring.tally import Array

STRAND_NAMES = ("plus", "minus")


@dataclass(frozen=True)
class Slip:
    """`advice` names it and its repair. Some slips cannot befall one strand alone."""

    advice: str
    takes_both_strands: bool = False


UPSIDE_DOWN = Slip("the scores look upside down. Give the likeliest bases the highest scores.")
SWAPPED = Slip("the strands look swapped. Write the plus strand first, then the minus strand.", True)
SORTED, NUMBERED = (
    Slip(f"the contigs look sorted by {key}. Write them in the template's order.", True)
    for key in ("name", "number")
)
SHIFTS = {
    Slip(f"the values look shifted. Move every value {words}."): shift
    for shift, words in [
        (-1, "one line earlier"),
        (1, "one line later"),
        (-2, "two lines earlier"),
        (2, "two lines later"),
    ]
}
REVERSALS = [
    Slip(f"the values look reversed {scope}. Write them ascending, as on the plus strand.")
    for scope in ("as a whole", "within each contig", "within each row")
]


def _by_number(name: str) -> list[str | int]:
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"(\d+)", name))]


@dataclass(frozen=True)
class Layout:
    """The offsets on one strand at which rows start, and at which `contigs` do. Both end with its length."""

    row_offsets: Array
    contig_offsets: Array
    contigs: Sequence[str]

    @cached_property
    def _orders(self) -> dict[Slip, Array]:
        """The sorted orders of the contigs that are not the template's."""
        given = list(range(len(self.contigs)))
        orders = {
            SORTED: sorted(given, key=lambda index: self.contigs[index]),
            NUMBERED: sorted(given, key=lambda index: _by_number(self.contigs[index])),
        }
        return {slip: np.array(order) for slip, order in orders.items() if order != given}

    def _reordered(self, offsets: Array, order: Array, undo: bool) -> Array:
        sizes, right = np.diff(self.contig_offsets)[order], self.contig_offsets[order]
        wrong = np.cumsum(sizes) - sizes
        source, target = (wrong, right) if undo else (np.sort(right), wrong[order.argsort()])
        return np.asarray(offsets + (target - source)[source.searchsorted(offsets, "right") - 1])

    def moves(self, offsets: Array, strand: int, undo: bool = False) -> dict[Slip, Array]:
        """For each slip, where a file with it holds the values that belong at these offsets of one strand.

        With `undo`, where the values that it holds at these offsets belong.
        """
        length = int(self.row_offsets[-1])
        first, own = strand * length, offsets - strand * length
        moved = {SWAPPED: own + length - first}
        for slip, order in self._orders.items():
            moved[slip] = first + self._reordered(own, order, undo)
        for slip, shift in SHIFTS.items():
            moved[slip] = first + (own + (shift if undo else -shift)).clip(0, length - 1)
        scopes = (np.array([0, length]), self.contig_offsets, self.row_offsets)
        for slip, edges in zip(REVERSALS, scopes, strict=True) if strand else ():
            after = edges.searchsorted(own, "right")
            moved[slip] = first + edges[after - 1] + edges[after] - 1 - own
        return moved
