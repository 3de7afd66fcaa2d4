"""Checks whether a sample's sites are a base or two off, by the initiators at and around them.

An initiator is a purine after a pyrimidine. A quarter of all bases are initiators, but most true starts are.
So if far more sites are initiators after a shift, the sites' coordinates are probably wrong.

A site is *strong* if it has at least `STRONG_READS` reads. A *place* is an index into the genome with its
contigs joined end to end.
"""

import logging

import numpy as np

from epic_bench.array_types import Array
from epic_bench.challenge.initiator import MINUS, PLUS, UNKNOWN, classes_of
from epic_bench.challenge.joined_genome import JoinedGenome
from epic_bench.challenge.template import CHUNK_BASES
from epic_bench.errors import InputError
from epic_bench.reads.count_track import Source
from epic_bench.reads.thresholds import CLEAR_GAIN, REAL_SHARE, how_to_overrule

STRONG_READS = 10
# A shallow library with fewer strong sites is judged by all its sites.
MIN_STRONG_SITES = 50
# The shifts to try, in bases towards the contig's end on either strand. A tie goes to the first listed.
SHIFTS = (0, -1, 1, -2, 2)

_STANDARD_ERRORS = 4
_GENOME_SAMPLE_STEP = 7

# The base before an initiator is an initiator of the other strand, so a shift and a swap look the same.
_CAUSES: dict[Source, str] = {
    "track": (
        "The positions may count from the wrong number: BED and bedGraph count from 0, and CTSS and WIG from "
        "1. The strands may be swapped. Or a base that the assay adds, such as CAGE's G, was counted as the "
        "start; give the BAM then."
    ),
    "tags": (
        "HOMER counts a soft-clipped base as the read's start unless it is given -rmsoft, and always counts "
        "an added G that was aligned; give the BAM then. Or the strands may be swapped."
    ),
    "bam": (
        "The aligner may have kept bases that the assay adds, the reads may have been trimmed too far, or "
        "the RNA may lie on the other strand."
    ),
}

log = logging.getLogger(__name__)


def genome_initiator_share(genome: JoinedGenome) -> float:
    """The share of non-N bases that are initiators on the plus strand, estimated from every 7th base."""
    step = _GENOME_SAMPLE_STEP
    initiators = 0
    known = 0
    for start in range(0, genome.size, step * CHUNK_BASES):
        codes = genome.codes(start, min(start + step * CHUNK_BASES, genome.size))
        # The three slices are every `step`-th base, with its left and its right neighbour.
        classes = classes_of(before=codes[:-2:step], base=codes[1:-1:step], after=codes[2::step])
        initiators += int(np.count_nonzero(classes & PLUS))
        known += int(np.count_nonzero(classes != UNKNOWN))
    return initiators / max(known, 1)


def shifted_initiators(genome: JoinedGenome, places: Array, strand: str) -> Array:
    """Whether each place (row) is an initiator on the strand after each of the `SHIFTS` (column)."""
    # Each row of `words` has the place in column `centre`, and reaches one base past the largest shift.
    centre = max(SHIFTS) + 1
    words = genome.words(places - centre, width=2 * centre + 1)
    columns = centre + np.array(SHIFTS)
    classes = classes_of(before=words[:, columns - 1], base=words[:, columns], after=words[:, columns + 1])
    return np.asarray(classes & (PLUS if strand == "+" else MINUS) != 0)


class InitiatorCounts:
    """A number of `sites`, and how many of them are `initiators` after each of the `SHIFTS`."""

    def __init__(self) -> None:
        self.sites = 0
        self.initiators = np.zeros(len(SHIFTS), np.int64)

    def add(self, is_initiator: Array) -> None:
        """Adds some sites. `is_initiator` has a row for each site and a column for each of `SHIFTS`."""
        self.sites += len(is_initiator)
        self.initiators += np.count_nonzero(is_initiator, axis=0)


class ShiftCheck:
    """Counts the initiators around one sample's sites on one strand, to detect a shift.

    `name` is what messages call the sample and strand, and `source` picks the likely causes that they list.
    """

    def __init__(self, name: str, source: Source) -> None:
        self._name = name
        self._source = source
        self._all = InitiatorCounts()
        self.strong = InitiatorCounts()

    def add(self, reads: Array, is_initiator: Array) -> None:
        """Adds some places: `reads` has the read count of each, and `is_initiator` its row of shifts."""
        self._all.add(is_initiator[reads > 0])
        self.strong.add(is_initiator[reads >= STRONG_READS])

    def check(self) -> None:
        """Raises or warns if a shift gives clearly more initiators than the sites have as given.

        A gain is clear if it exceeds both `CLEAR_GAIN` of the sites and `_STANDARD_ERRORS` standard errors.
        It raises if the shift at least doubles the initiators and brings their share to `REAL_SHARE`, and
        otherwise warns.
        """
        counts = self.strong if self.strong.sites >= MIN_STRONG_SITES else self._all
        unshifted = counts.initiators[SHIFTS.index(0)]
        best = counts.initiators.max()
        gain_by_chance = _STANDARD_ERRORS * np.sqrt(best + unshifted)
        if best - unshifted <= max(CLEAR_GAIN * counts.sites, gain_by_chance):
            return
        message = (
            f"{self._name}: {best / counts.sites:.0%} of the strongest sites are initiators if moved by "
            f"{SHIFTS[counts.initiators.argmax()]:+d}, but {unshifted / counts.sites:.0%} as given. Several "
            f"causes look the same, so check how the file was made. {_CAUSES[self._source]}"
        )
        if best >= 2 * unshifted and best >= REAL_SHARE * counts.sites:
            raise InputError(f"{message} {how_to_overrule()}")
        log.warning("%s", message)
