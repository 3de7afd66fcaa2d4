"""Whether a BAM's counted end is the assay's, by the initiators at every end that could have been counted."""

from collections import Counter
from itertools import product

import numpy as np

from epic_bench.array_types import Array
from epic_bench.challenge.initiator import MINUS, PLUS, classes_at
from epic_bench.errors import InputError, option
from epic_bench.reads.bam import Bam, ReadEnd
from epic_bench.reads.quality import CLEAR_GAIN, REAL_SHARE
from epic_bench.reads.site_counts import CONTIG_STEP, MINUS_BIT

# Of ends that are equally good, the first is named.
READ_ENDS = [ReadEnd(read, end, antisense) for antisense, read, end in product((False, True), (1, 2), (5, 3))]


def _options(end: ReadEnd) -> str:
    strand = f" and `{option('antisense', True)}`" * end.antisense
    return f"`{option('read', end.read)}`{',' if strand else ' and'} `{option('end', end.end)}`{strand}"


class EndCheck:
    def __init__(self, bam: Bam) -> None:
        self._bam = bam
        aligned = [record for record in bam.sample if record.reference_end]
        # A site counts once, or a few abundant RNAs would decide.
        reads = Counter((at, n) for n, end in enumerate(READ_ENDS) for at in end.sites(aligned, bam.min_mapq))
        rows = [(*pair, count > 1) for pair, count in sorted(reads.items())]
        self._sites, self._ends, self._repeats = np.array(rows, np.int64).reshape(-1, 3).T.copy()
        # Of the sites with one read, and of those with more.
        self._totals, self._initiators = np.zeros((2, 2, len(READ_ENDS)))
        bam.sample.clear()

    def add(self, contig: str, codes: Array) -> None:
        """`codes` have a margin of 1."""
        origin = self._bam.contig_numbers.get(contig, -1) * CONTIG_STEP
        here = slice(*self._sites.searchsorted([origin, origin + CONTIG_STEP]))
        sites, cells = self._sites[here], (self._repeats[here], self._ends[here])
        classes = classes_at(codes, (sites % MINUS_BIT).clip(max=len(codes) - 3))
        np.add.at(self._totals, cells, 1)
        np.add.at(self._initiators, cells, classes & np.where(sites & MINUS_BIT, MINUS, PLUS) > 0)

    def check(self) -> None:
        """On all sites, and then without the lone reads, since background can drown the real sites."""
        self._compare(self._initiators.sum(axis=0), self._totals.sum(axis=0).clip(1))
        self._compare(self._initiators[1], self._totals[1].clip(1))

    def _compare(self, initiators: Array, totals: Array) -> None:
        chosen = self._bam.end
        shares, given = initiators / totals, READ_ENDS.index(chosen)
        chance = 1.5 * np.sqrt(1 / totals + 1 / totals[given])  # At least three standard errors.
        is_better = (shares - shares[given] > chance.clip(CLEAR_GAIN)) & (shares >= REAL_SHARE)
        if is_better.any():
            best = READ_ENDS[index := int(np.argmax(shares * is_better))]
            # The base before an initiator is an initiator of the other strand.
            look_alike = " A base that the assay adds, such as CAGE's G, looks the same unless it is clipped."
            raise InputError(
                f"{self._bam.path}: {shares[given]:.0%} of the sites are initiators with {_options(chosen)}, "
                f"but {shares[index]:.0%} with {_options(best)}. Give the options that fit the assay."
                + look_alike
                * (best == chosen._replace(antisense=not chosen.antisense))
            )
