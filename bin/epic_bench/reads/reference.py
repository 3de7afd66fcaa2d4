"""The genome as a BAM file numbers its contigs."""

from collections.abc import Mapping

import numpy as np

from epic_bench.array_types import Array
from epic_bench.challenge.joined_genome import JoinedGenome
from epic_bench.reads.site_counts import contig_numbers, positions

_NOT_IN_GENOME = -1


class Reference:
    """Finds the bases around a BAM's packed sites.

    `header` has the length of each of the BAM's contigs, in its order. `genome_names` has the genome's name
    for each one that the genome has. `contigs` is their number in the BAM.
    """

    def __init__(
        self, genome: JoinedGenome, header: Mapping[str, int], genome_names: Mapping[str, str]
    ) -> None:
        self._genome = genome
        self.contigs = len(header)
        self._lengths = np.array(list(header.values()), np.int64)
        origins = {name: genome.origins[contig] for name, contig in genome_names.items()}
        self._origins = np.array([origins.get(name, _NOT_IN_GENOME) for name in header], np.int64)

    def is_inside(self, sites: Array) -> Array:
        """Which sites lie before their contig's end. BWA lets a read hang over it."""
        return np.asarray(positions(sites) < self._lengths[contig_numbers(sites)])

    def has_bases(self, sites: Array) -> Array:
        """Which sites lie inside a contig that the genome has."""
        is_in_genome = self._origins[contig_numbers(sites)] != _NOT_IN_GENOME
        return np.asarray(is_in_genome & self.is_inside(sites))

    def around(self, sites: Array, flank: int) -> Array:
        """For each site that `has_bases`, a row of the plus strand's codes, with `flank` on each side."""
        places = self._origins[contig_numbers(sites)] + positions(sites)
        return self._genome.words(places - flank, width=2 * flank + 1)
