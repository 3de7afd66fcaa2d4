"""Looks up the genome's bases at a BAM's sites.

A *site* is a contig's number in the BAM's header, a strand and a position, packed into one integer.
"""

from collections.abc import Mapping

import numpy as np

from epic_bench.array_types import Array
from epic_bench.challenge.joined_genome import JoinedGenome
from epic_bench.reads.site_counts import contig_numbers, positions

_NOT_IN_GENOME = -1


class Reference:
    """Finds the bases around a BAM's packed sites.

    `header` has the length of each of the BAM's contigs, in the header's order. `genome_names` maps the BAM's
    name of a contig to the genome's, for the contigs that the genome has. The attribute `contigs` is the
    number of contigs in the header.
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
        """Whether each site lies before its contig's end. BWA lets a read overhang the end."""
        return np.asarray(positions(sites) < self._lengths[contig_numbers(sites)])

    def has_bases(self, sites: Array) -> Array:
        """Which sites lie inside a contig that the genome has."""
        is_in_genome = self._origins[contig_numbers(sites)] != _NOT_IN_GENOME
        return np.asarray(is_in_genome & self.is_inside(sites))

    def around(self, sites: Array, flank: int) -> Array:
        """A row for each site with the plus strand's bases, from `flank` before the site to `flank` after.

        Bases are given as indices into ACGTN. `has_bases` must be true of every site.
        """
        places = self._origins[contig_numbers(sites)] + positions(sites)
        return self._genome.words(places - flank, width=2 * flank + 1)
