"""Transcription tends to start at a purine that follows a pyrimidine, which exposes misplaced values."""

from pathlib import Path

import numpy as np

from epic_bench.challenge.genome import ALPHABET, N, base_codes, template_contigs
from epic_bench.challenge.template import Template
from epic_bench.scoring.tally import Array

# What `site_classes` gives each position: whether it is an initiator on either strand, or an N.
PLUS, MINUS, UNKNOWN = 1, 2, 4

_IS_PYRIMIDINE = np.array([base in "CT" for base in ALPHABET])
_IS_PURINE = np.array([base in "AG" for base in ALPHABET])


def site_classes(codes: Array, positions: Array) -> Array:
    """`codes` are a contig's, with a margin of 1."""
    before, base, after = codes.take(positions), codes[1:].take(positions), codes[2:].take(positions)
    on_plus = _IS_PYRIMIDINE.take(before) & _IS_PURINE.take(base)
    on_minus = _IS_PYRIMIDINE.take(base) & _IS_PURINE.take(after)
    return np.asarray(on_plus * np.uint8(PLUS) | on_minus * np.uint8(MINUS) | (base == N) * np.uint8(UNKNOWN))


def template_classes(genome: Path, template: Template) -> Array:
    """One byte for each position of one strand of the test template."""
    classes = np.zeros(template.strand_length, np.uint8)
    for contig, letters in template_contigs(genome, template):
        codes = base_codes(letters, 1)
        for _, offset, positions in template.stretches(contig):
            classes[offset : offset + len(positions)] = site_classes(codes, positions)
    return classes
