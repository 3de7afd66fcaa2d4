"""The usual ways to write right scores wrongly, in the order in which they are suspected."""

import re

import numpy as np

from epic_bench.array_types import Array
from epic_bench.challenge.template import Template

UPSIDE_DOWN, SWAPPED = "upside_down", "swapped"
# By how many lines the values must move.
SHIFTS = {"one_late": -1, "one_early": 1, "two_late": -2, "two_early": 2}
# These cannot befall one strand alone.
ON_BOTH_STRANDS = (SWAPPED, "sorted_by_name", "sorted_by_number")


def _by_number(name: str) -> list[str | int]:
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"(\d+)", name))]


def _reordered(offsets: Array, edges: Array, order: Array, undo: bool) -> Array:
    """Where the offsets go if the contigs between these `edges` are put in that `order`."""
    sizes, right = np.diff(edges)[order], edges[order]
    wrong = np.cumsum(sizes) - sizes
    source, target = (wrong, right) if undo else (np.sort(right), wrong[order.argsort()])
    return np.asarray(offsets + (target - source)[source.searchsorted(offsets, "right") - 1])


def moves(template: Template, offsets: Array, strand: int, undo: bool = False) -> dict[str, Array]:
    """For each mistake, where a file with it holds the values that belong at these offsets of one strand.

    With `undo`, where the values that it holds at these offsets belong.
    """
    length, contig_edges = template.strand_length, template.contig_offsets
    first, along = strand * length, offsets - strand * length
    moved = {SWAPPED: along + length - first}
    contigs = [template.contigs[each] for each in template.row_contigs[template.rows_at(contig_edges[:-1])]]
    for mistake, key in {"sorted_by_name": str, "sorted_by_number": _by_number}.items():
        order = sorted(given := range(len(contigs)), key=lambda index: key(contigs[index]))  # type: ignore[operator]
        if order != list(given):
            moved[mistake] = first + _reordered(along, contig_edges, np.array(order), undo)
    for mistake, shift in SHIFTS.items():
        moved[mistake] = first + (along + (shift if undo else -shift)).clip(0, length - 1)
    scopes = {"reversed": np.array([0, length]), "reversed_contigs": contig_edges}
    for mistake, edges in (scopes | {"reversed_rows": template.offsets}).items() if strand else ():
        after = edges.searchsorted(along, "right")
        moved[mistake] = first + edges[after - 1] + edges[after] - 1 - along
    return moved
