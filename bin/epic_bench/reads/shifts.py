"""Whether a sample's sites are a base or two off, by the initiators at and around them.

An initiator is a purine after a pyrimidine. A quarter of all bases are one, and most true starts. So if the
sites have far more initiators when they are moved, they probably lie in the wrong place.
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
# Along the contig. Of shifts that are equally good, the first is named.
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
    """The share of the genome's known bases that are initiators on the plus strand, from a sample."""
    step = _GENOME_SAMPLE_STEP
    initiators = 0
    known = 0
    for start in range(0, genome.size, step * CHUNK_BASES):
        codes = genome.codes(start, min(start + step * CHUNK_BASES, genome.size))
        classes = classes_of(before=codes[:-2:step], base=codes[1:-1:step], after=codes[2::step])
        initiators += int(np.count_nonzero(classes & PLUS))
        known += int(np.count_nonzero(classes != UNKNOWN))
    return initiators / max(known, 1)


def shifted_initiators(genome: JoinedGenome, places: Array, strand: str) -> Array:
    """Whether each place is an initiator on the strand once moved, with a column for each of `SHIFTS`."""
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
        self.sites += len(is_initiator)
        self.initiators += np.count_nonzero(is_initiator, axis=0)


class ShiftCheck:
    """Counts the initiators around one sample's sites on one strand. Messages call them `name`."""

    def __init__(self, name: str, source: Source) -> None:
        self._name = name
        self._source = source
        self._all = InitiatorCounts()
        self.strong = InitiatorCounts()

    def add(self, reads: Array, is_initiator: Array) -> None:
        """Takes in the reads at some places, and for each place a row that `shifted_initiators` returned."""
        self._all.add(is_initiator[reads > 0])
        self.strong.add(is_initiator[reads >= STRONG_READS])

    def check(self) -> None:
        """Raises if a shift doubles the initiators, and warns of a smaller gain that is no chance."""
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
