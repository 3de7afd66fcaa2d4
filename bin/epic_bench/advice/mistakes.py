"""The usual ways to write right scores wrongly, and where each of them moves a value.

An *offset* is a line of a submission, counted from 0. The minus strand's lines follow the plus strand's, and
`along` is an offset counted from its own strand's start. Strand 0 is plus, and strand 1 is minus.
"""

import re
from collections.abc import Callable
from typing import Any

import numpy as np

from epic_bench.array_types import Array
from epic_bench.challenge.initiator import UNKNOWN
from epic_bench.challenge.template import Template

UPSIDE_DOWN = "upside_down"
SWAPPED = "swapped"
# The minus strand ran from 5' to 3' along each whole contig, before the template's positions were picked.
REVERSED_IN_GENOME = "reversed_in_genome"
# By how many lines the values must move to be right.
SHIFTS = {"one_late": -1, "one_early": 1, "two_late": -2, "two_early": 2}
# These cannot befall one strand alone.
ON_BOTH_STRANDS = (SWAPPED, "sorted_by_name", "sorted_by_number")
# Stands for the offset of a value that a mistake has moved into a gap of the template or onto an N.
LOST = -1

_MINUS_STRAND = 1
# `REVERSED_IN_GENOME` is considered only if this many offsets are not `LOST`. With fewer, its repair could
# look good by chance, and hide the right repair.
_FEWEST_NOT_LOST = 50


def _natural_sort_key(name: str) -> list[str | int]:
    """The key under which chr2 sorts before chr10."""
    # The split gives text and digits in turn, and text first.
    parts = re.split(r"(\d+)", name)
    return [int(part) if index % 2 == 1 else part for index, part in enumerate(parts)]


def _sorted_order(names: list[str], key: Callable[[str], Any]) -> list[int]:
    """The indices of the names, in the order that the key gives."""
    return sorted(range(len(names)), key=lambda index: key(names[index]))


def _moved_in_blocks(offsets: Array, starts_before: Array, starts_after: Array) -> Array:
    """Returns the new offsets once each block `i` has moved from `starts_before[i]` to `starts_after[i]`.

    A block, such as a contig, ends where the next begins. If the starts [0, 10] become [5, 0], the offset 12
    becomes 2.
    """
    order = np.argsort(starts_before)
    blocks = order[starts_before[order].searchsorted(offsets, "right") - 1]
    return np.asarray(offsets - starts_before[blocks] + starts_after[blocks])


def _reversed_between(offsets: Array, edges: Array) -> Array:
    """Returns the new offsets once the values between each two neighbouring `edges` are reversed.

    With the edges [0, 4, 10], the offset 0 becomes 3, and 5 becomes 8.
    """
    after = edges.searchsorted(offsets, "right")
    return np.asarray(edges[after - 1] + edges[after] - 1 - offsets)


def _offsets_of(template: Template, contigs: Array, positions: Array) -> Array:
    """The plus-strand offsets of 0-based positions on the template's contigs, or `LOST` for unscored ones."""
    # Contig and position are packed into one sortable key, so that one binary search finds the template row.
    stride = int(template.ends.max()) + 1
    row_keys = template.row_contigs * stride + template.starts
    order = np.argsort(row_keys)
    keys = contigs * stride + positions.clip(0, stride - 1)
    rows = order[row_keys[order].searchsorted(keys, "right") - 1]
    is_in_row = (template.starts[rows] <= positions) & (positions < template.ends[rows])
    is_scored = is_in_row & (template.row_contigs[rows] == contigs)
    return np.where(is_scored, template.offsets[rows] + positions - template.starts[rows], LOST)


class Rearrangements:
    """Where each mistake moves the values of one template.

    `contig_lengths` are the lengths of the template's contigs in the genome. `site_classes` are `UNKNOWN` for
    each N on one strand of the template. Either array is empty if it is not available.
    """

    def __init__(self, template: Template, contig_lengths: Array, site_classes: Array) -> None:
        self._template = template
        self._contig_lengths = contig_lengths
        self._site_classes = site_classes
        self._contig_starts = template.run_offsets[:-1]
        self._starts_if_sorted = self._sorted_starts()

    def _sorted_starts(self) -> dict[str, Array]:
        """Returns, by sorting mistake, the offset at which each contig would start once they were sorted.

        A way of sorting that leaves the contigs in the template's order is left out.
        """
        template = self._template
        first_rows = template.rows_at(self._contig_starts)
        names = [template.contigs[index] for index in template.row_contigs[first_rows].tolist()]
        sizes = np.diff(template.run_offsets)
        orders = {
            "sorted_by_name": _sorted_order(names, str),
            "sorted_by_number": _sorted_order(names, _natural_sort_key),
        }
        found = {}
        for mistake, order in orders.items():
            if order != list(range(len(names))):
                starts = np.empty_like(sizes)
                starts[order] = np.cumsum(sizes[order]) - sizes[order]
                found[mistake] = starts
        return found

    def _mirrored_in_genome(self, along: Array) -> Array:
        """Returns the offsets, within a strand, of the mirror images of these bases on their whole contigs.

        Position `p` mirrors to `length - 1 - p`. The offset is `LOST` if that base is unscored or an N.
        """
        template = self._template
        rows = template.rows_at(along)
        contigs = template.row_contigs[rows]
        positions = template.starts[rows] + along - template.offsets[rows]
        mirrored = _offsets_of(template, contigs, self._contig_lengths[contigs] - 1 - positions)
        if len(self._site_classes):
            # The default map gives an N the lowest score, whatever value had landed on it.
            mirrored[self._site_classes[mirrored] == UNKNOWN] = LOST
        return mirrored

    def _reversals(self, along: Array) -> dict[str, Array]:
        """Returns, by mistake, the new offsets if the minus strand is written from 5' to 3'.

        It may be reversed as a whole, by contig, by template row, or along the genome's whole contigs. The
        last is left out if the contigs' lengths are unknown, or if too few offsets survive.
        """
        template = self._template
        moved = {
            "reversed": _reversed_between(along, np.array([0, template.strand_length])),
            "reversed_contigs": _reversed_between(along, template.run_offsets),
            "reversed_rows": _reversed_between(along, template.offsets),
        }
        if len(self._contig_lengths):
            mirrored = self._mirrored_in_genome(along)
            if np.count_nonzero(mirrored != LOST) >= _FEWEST_NOT_LOST:
                moved[REVERSED_IN_GENOME] = mirrored
        return moved

    def moves(self, offsets: Array, strand: int, *, undo: bool = False) -> dict[str, Array]:
        """Returns, by mistake, the offsets at which a faulty file holds the values that belong at `offsets`.

        All `offsets` must lie on `strand`. With `undo`, it returns the inverse: where the values belong that
        the faulty file holds at `offsets`. The mistakes are in order of suspicion. Only `REVERSED_IN_GENOME`
        can give an offset that is `LOST`.
        """
        length = self._template.strand_length
        strand_start = strand * length
        along = offsets - strand_start

        within_strand = {}
        for mistake, sorted_starts in self._starts_if_sorted.items():
            if undo:
                within_strand[mistake] = _moved_in_blocks(along, sorted_starts, self._contig_starts)
            else:
                within_strand[mistake] = _moved_in_blocks(along, self._contig_starts, sorted_starts)
        for mistake, shift in SHIFTS.items():
            shifted = along + shift if undo else along - shift
            within_strand[mistake] = shifted.clip(0, length - 1)
        if strand == _MINUS_STRAND:
            within_strand |= self._reversals(along)  # Each of these undoes itself.

        other_strand_start = length - strand_start
        moved = {SWAPPED: other_strand_start + along}
        for mistake, targets in within_strand.items():
            moved[mistake] = np.where(targets == LOST, LOST, strand_start + targets)
        return moved
