"""The ways in which a challenge's scores are broken down. Each is one small class in `BREAKDOWNS`."""

from collections.abc import Iterator
from itertools import pairwise
from typing import ClassVar, Self

import numpy as np

from epic_bench.challenge.truth import Truth
from epic_bench.scoring.accumulators import Stretch, Tallies
from epic_bench.scoring.slips import STRAND_NAMES
from epic_bench.scoring.tally import Array, Tally

# Each group costs a histogram of 100,001 levels, and a challenge may have hundreds of contigs.
NAMED_CONTIGS = 20
COUNT_LEVELS = {"1": 0, "2-9": 2, "10-99": 10, "100+": 100, "": np.inf}


class Breakdown:
    """It names its `groups` of offsets, or counts for itself in `add` and `merge` and gives `tallies`."""

    by: ClassVar[str]

    def __init__(self, truth: Truth) -> None:
        self.truth = truth

    def groups(self) -> dict[str, Array]:
        return {}

    def add(self, stretch: Stretch) -> None:
        pass

    def merge(self, other: Self) -> None:
        pass

    def tallies(self, counted: Tallies) -> Iterator[tuple[str, Tally]]:
        return ((name, counted.tally((self.by, name))) for name in self.groups())


class ByPart(Breakdown):
    by = "part"

    def tallies(self, counted: Tallies) -> Iterator[tuple[str, Tally]]:
        if self.truth.phase == "final":
            yield "first_half", counted.tally(selected=False, unselected=True)
            yield "second_half", counted.tally()
            yield "whole", counted.tally(unselected=True)


class ByStrand(Breakdown):
    by = "strand"

    def groups(self) -> dict[str, Array]:
        rows = self.truth.template.on_both_strands([[0, self.truth.template.strand_length]])
        return dict(zip(STRAND_NAMES, rows[:, None], strict=True))


class ByContig(Breakdown):
    """The largest contigs by name, and the rest as one group."""

    by = "contig"

    def groups(self) -> dict[str, Array]:
        template = self.truth.template
        sizes = template.contig_sizes
        named = set(sorted(sizes, key=lambda contig: -sizes[contig])[:NAMED_CONTIGS])
        others = f"the other {len(sizes) - len(named)}"
        rows: dict[str, list[tuple[int, int]]] = {contig: [] for contig in sizes if contig in named}
        for contig, runs in template.contig_runs.items():
            rows.setdefault(contig if contig in named else others, []).extend(runs)
        return {name: template.on_both_strands(own) for name, own in rows.items()}


class ByCount(Breakdown):
    """The positives with so many reads, against all negatives."""

    by = "count"

    def tallies(self, counted: Tallies) -> Iterator[tuple[str, Tally]]:
        for (name, least), (_, limit) in pairwise(COUNT_LEVELS.items()):
            if (tally := counted.tally(reads=(counted.counts >= least) & (counted.counts < limit))).positives:
                yield name, tally


BREAKDOWNS: list[type[Breakdown]] = [ByPart, ByStrand, ByContig, ByCount]
