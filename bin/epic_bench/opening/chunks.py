"""The chunks in which scores are read. A chunk may hold a part of a long contig, or many short contigs.

The template lists a challenge's scored positions. An *offset* is an index into that list.
"""

from collections.abc import Callable, Iterator

import numpy as np

from epic_bench.array_types import Array
from epic_bench.challenge.template import Template
from epic_bench.tracks.track import Bases

CHUNK_BASES = 1 << 19

# A reader: a function that starts a new pass over the scores, and yields them in chunks in template order.
Read = Callable[[], Iterator[Array]]


def chunk_starts(template: Template) -> range:
    """The offset within a strand at which each chunk starts."""
    return range(0, template.strand_length, CHUNK_BASES)


def chunk_bases(template: Template, start: int) -> Bases:
    """The contigs and positions of the chunk that starts at this offset within a strand."""
    stop = min(start + CHUNK_BASES, template.strand_length)
    run_offsets = template.run_offsets
    # The offsets that cut the chunk by contig: its start, each change of contig inside it, and its stop.
    edges = np.concatenate([[start], run_offsets[(run_offsets > start) & (run_offsets < stop)], [stop]])
    contig_numbers = template.row_contigs[template.rows_at(edges[:-1])]
    contigs = [template.contigs[number] for number in contig_numbers.tolist()]
    return Bases(contigs, edges - start, template.positions(start, stop))
