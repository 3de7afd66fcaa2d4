"""How a challenge's scores are broken down. Each way is one class, in `BREAKDOWNS` or in `DIAGNOSES`."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise
from typing import ClassVar, Self

import numpy as np

from epic_bench.evaluation.reference import Reference
from epic_bench.formats.store import Store
from epic_bench.scoring import bootstrap
from epic_bench.scoring.accumulators import Stretch, Tallies
from epic_bench.scoring.result import Group
from epic_bench.scoring.slips import STRAND_NAMES
from epic_bench.scoring.tally import Array, Tally

# Each group costs a histogram of 100,001 levels, and a challenge may have hundreds of contigs.
NAMED_CONTIGS = 20
COUNT_LEVELS = {"1": 0, "2-9": 2, "10-99": 10, "100+": 100, "": np.inf}


class Breakdown:
    """It names `groups` of offsets, or counts for itself in `add` and `merge`, for one pass.

    `store` takes integers that are too many for memory.
    """

    by: ClassVar[str]

    def __init__(self, reference: Reference, store: Store) -> None:
        self.reference, self.truth, self.store = reference, reference.truth, store

    def groups(self) -> dict[str, Array]:
        return {}

    def add(self, stretch: Stretch) -> None:
        pass

    def merge(self, other: Self) -> None:
        pass

    def scored(self, counted: Tallies) -> Iterator[Group]:
        return (self.group(name, counted.tally((self.by, name))) for name in self.groups())

    def group(self, name: str, tally: Tally) -> Group:
        return Group(self.by, name, tally.positions, tally.positives, tally.defined_metrics())

    def with_interval(
        self, group: Group, parts: Iterable[bootstrap.Part], levels: Array, blocks: Array
    ) -> Group:
        """`levels` and `blocks` are those of the group's positives."""
        if reason := bootstrap.why_no_interval(blocks):
            return replace(group, no_interval=reason)
        weights, prauc = self.reference.weights, group.metrics["prauc"]
        return replace(group, interval=bootstrap.group_interval(weights, prauc, parts, levels, blocks))


class ByPart(Breakdown):
    by = "part"

    def scored(self, counted: Tallies) -> Iterator[Group]:
        if self.truth.phase == "final":
            yield self.group("first_half", counted.tally(selected=False, unselected=True))
            yield self.group("second_half", counted.tally())
            yield self.group("whole", counted.tally(unselected=True))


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

    def scored(self, counted: Tallies) -> Iterator[Group]:
        for (name, least), (_, limit) in pairwise(COUNT_LEVELS.items()):
            if (tally := counted.tally(reads=(counted.counts >= least) & (counted.counts < limit))).positives:
                yield self.group(name, tally)


BREAKDOWNS: list[type[Breakdown]] = [ByPart, ByStrand, ByContig, ByCount]
