"""Transcription tends to start at a purine that follows a pyrimidine, which exposes misplaced values."""

from pathlib import Path

import numpy as np

from epic_bench.array_types import Array
from epic_bench.challenge.genome import N, base_codes, template_contigs
from epic_bench.challenge.template import CHUNK_BASES, Template

# What `classes_at` gives each position: whether it is an initiator on either strand, or an N.
PLUS, MINUS, UNKNOWN = 1, 2, 4


def _classes(before: Array, base: Array, after: Array) -> Array:
    """Among the codes of ACGTN, the pyrimidines are odd and the purines have only the bit of 2, if any."""
    on_plus = before & (base & 5 == 0)
    on_minus = base & (after & 5 == 0)
    return np.asarray(on_plus * PLUS | on_minus * MINUS | (base == N) * np.uint8(UNKNOWN))


def classes_at(codes: Array, positions: Array) -> Array:
    """`codes` are a contig's, with a margin of 1."""
    return _classes(codes.take(positions), codes[1:].take(positions), codes[2:].take(positions))


def template_classes(genome: Path, template: Template) -> Array:
    """One byte for each position of one strand of the test template."""
    classes = np.zeros(template.strand_length, np.uint8)
    for contig, letters in template_contigs(genome, template):
        rows = template.contig_rows[contig]
        starts, ends, offsets = template.starts[rows], template.ends[rows], template.offsets[rows]
        for first in range(0, len(letters), CHUNK_BASES):
            last = first + CHUNK_BASES
            codes = base_codes(letters[max(first - 1, 0) : last + 1], 1)[bool(first) :]
            piece, here = _classes(codes[:-2], codes[1:-1], codes[2:]), (starts < last) & (ends > first)
            lows, highs = starts[here].clip(first), ends[here].clip(max=last)
            targets = offsets[here] + lows - starts[here]
            for low, high, at in np.column_stack([lows - first, highs - first, targets]).tolist():
                classes[at : at + high - low] = piece[low:high]
        letters.clear()  # It is a whole contig, and the next one is as large.
    return classes
