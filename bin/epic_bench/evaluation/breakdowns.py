"""The ways in which a challenge's positions are grouped: by bootstrap block, strand and contig."""

from collections.abc import Iterator

import numpy as np

from epic_bench.challenge.template import STRETCH, Template
from epic_bench.formats.chunk import Array
from epic_bench.formats.mask import Mask
from epic_bench.scoring.accumulators import Division
from epic_bench.scoring.bootstrap import BLOCKS

# Each group costs a histogram of 100,001 levels, and a challenge may have hundreds of contigs.
NAMED_CONTIGS = 20


def _on_both_strands(starts: Array, groups: Array, template: Template) -> Division:
    return Division(np.concatenate([starts, starts + template.strand_length]), np.tile(groups, 2))


def _ranked_bases(ranked: Mask, template: Template) -> Iterator[tuple[int, Array]]:
    """Which bases are ranked on either strand, a stretch at a time."""
    half = template.strand_length
    for start in range(0, half, STRETCH):
        stop = min(start + STRETCH, half)
        yield start, ranked.between(start, stop) | ranked.between(half + start, half + stop)


def count_ranked(ranked: Mask, template: Template) -> int:
    return sum(int(np.count_nonzero(bases)) for _, bases in _ranked_bases(ranked, template))


def by_block(ranked: Mask, template: Template, total: int) -> Division:
    """Contiguous blocks that hold equal shares of the `total` ranked bases."""
    firsts = np.arange(1, BLOCKS) * total // BLOCKS
    starts, seen = [0], 0
    for start, bases in _ranked_bases(ranked, template):
        count = int(np.count_nonzero(bases))
        if len(here := firsts[(firsts >= seen) & (firsts < seen + count)]):
            starts.extend(start + np.flatnonzero(bases)[here - seen])
        seen += count
    return _on_both_strands(np.array(starts, np.int64), np.arange(BLOCKS), template)


def by_strand(template: Template) -> Division:
    return Division(np.array([0, template.strand_length]), np.arange(2))


def by_contig(template: Template) -> tuple[Division, list[str]]:
    """The largest contigs by name, and the rest as one group."""
    sizes = template.contig_sizes
    largest = set(sorted(sizes, key=lambda contig: -sizes[contig])[:NAMED_CONTIGS])
    names = [contig for contig in template.contigs if contig in largest]
    numbers = np.array(
        [names.index(contig) if contig in largest else len(names) for contig in template.contigs]
    )
    starts = template.contig_offsets[:-1]
    groups = numbers[template.row_contigs[template.rows_at(starts)]]
    changes = np.diff(groups, prepend=-1) != 0
    others = [f"the other {len(sizes) - len(names)}"] if len(sizes) > len(names) else []
    return _on_both_strands(starts[changes], groups[changes], template), names + others
