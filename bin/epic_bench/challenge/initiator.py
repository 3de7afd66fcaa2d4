"""Initiators: a purine that follows a pyrimidine. Transcription tends to start there.

So reads or scores that favour another place are probably shifted, or on the wrong strand. A base's *class*
is the sum of the flags below that apply to it, and its *code* is its index in ACGTN.
"""

from pathlib import Path

import numpy as np

from epic_bench.array_types import Array
from epic_bench.challenge.genome import N, base_codes, in_batches, template_contigs
from epic_bench.challenge.template import CHUNK_BASES, Template

PLUS = 1  # An initiator on the plus strand.
MINUS = 2  # An initiator on the minus strand.
UNKNOWN = 4  # An N.

# The codes of A, C, G, T and N are 0 to 4. So C and T have the odd codes, and only N has the bit 4.
_PYRIMIDINE_BIT = 1


def _is_pyrimidine(codes: Array) -> Array:
    return np.asarray((codes & _PYRIMIDINE_BIT).view(bool))


def _is_purine(codes: Array) -> Array:
    return np.asarray(codes & (_PYRIMIDINE_BIT | N) == 0)


def _flags(applies: Array, flag: int) -> Array:
    """A byte for each base, which is `flag` where it applies and else 0. `np.where` is ten times slower."""
    return np.multiply(applies, flag, dtype=np.uint8, casting="unsafe")


def classes_of(before: Array, base: Array, after: Array) -> Array:
    """The class of each `base`, given the bases on its left and right. All three are uint8 codes."""
    on_plus = _is_pyrimidine(before) & _is_purine(base)
    on_minus = _is_pyrimidine(base) & _is_purine(after)
    return np.asarray(_flags(on_plus, PLUS) | _flags(on_minus, MINUS) | _flags(base == N, UNKNOWN))


def _classes_between(letters: bytearray, first: int, last: int) -> Array:
    """The classes of `letters[first:last]`, taking the neighbouring letter on each side into account.

    If the sequence goes on past `last`, the result has one extra class at its end, which must not be used.
    """
    if first == 0:
        codes = base_codes(letters[: last + 1], margin=1)
    else:
        # The real letter before `first` takes the place of the left margin's N.
        codes = base_codes(letters[first - 1 : last + 1], margin=1)[1:]
    return classes_of(codes[:-2], codes[1:-1], codes[2:])


def _fill_rows(classes: Array, letters: bytearray, starts: Array, ends: Array, offsets: Array) -> None:
    """For each interval of `starts` and `ends`, writes the classes of `letters[start:end]` into `classes`.

    `offsets` has the index in `classes` at which each interval begins.
    """
    for first in range(0, len(letters), CHUNK_BASES):
        last = first + CHUNK_BASES
        chunk = _classes_between(letters, first, last)
        # Each interval that overlaps the chunk is clipped to it. `targets` are where those pieces go.
        is_in_chunk = (starts < last) & (ends > first)
        lows = starts[is_in_chunk].clip(min=first)
        highs = ends[is_in_chunk].clip(max=last)
        targets = offsets[is_in_chunk] + lows - starts[is_in_chunk]
        for low, high, target in np.column_stack([lows - first, highs - first, targets]).tolist():
            classes[target : target + high - low] = chunk[low:high]


def template_classes(genome: Path, template: Template) -> Array:
    """The class of each base of one strand of the template, as uint8. `genome` is its FASTA file."""
    classes = np.zeros(template.strand_length, np.uint8)
    contigs = template_contigs(genome, template)
    for batch in in_batches(contigs, length_of=lambda contig: len(contig[1])):
        sequences = [letters for _, letters in batch]
        contig_rows = [template.contig_rows[name] for name, _ in batch]
        rows = np.concatenate(contig_rows)

        # Short contigs are joined, with an N between them so that no initiator spans two contigs.
        letters = sequences[0] if len(batch) == 1 else bytearray(b"N").join(sequences)
        # Where each contig begins in `letters`: the lengths 5, 3, 4 give 0, 6, 10.
        origins = np.cumsum([0, *(len(sequence) + 1 for sequence in sequences[:-1])])
        row_origins = np.repeat(origins, [len(each) for each in contig_rows])
        starts = row_origins + template.starts[rows]
        ends = row_origins + template.ends[rows]
        _fill_rows(classes, letters, starts, ends, template.offsets[rows])
        # `letters` may be a whole chromosome, which would otherwise stay in memory while the next is read.
        letters.clear()
    return classes
