"""The groups that the tallies of the pass tell apart: parts, strands, contigs and counts."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from epic_bench.array_types import Array
from epic_bench.challenge.template import Template
from epic_bench.scoring.accumulators import GroupHistograms
from epic_bench.scoring.levels import TOP_LEVEL
from epic_bench.scoring.result import Group
from epic_bench.scoring.spans import STRAND_NAMES
from epic_bench.scoring.tally import Tally, call_weights

# Each group costs a histogram of 100,001 levels, and a challenge may have hundreds of contigs.
NAMED_CONTIGS = 20
COUNT_LEVELS = {"1": 0, "2-9": 2, "10-99": 10, "100+": 100, "": np.inf}
_PARTS: dict[str, dict[str, Any]] = {
    "first_half": {"selected": False, "unselected": True},
    "second_half": {"selected": True, "unselected": False},
    "whole": {"selected": True, "unselected": True},
}


def group_of(by: str, name: str, tally: Tally, calls: Array | None = None) -> Group:
    """`calls` has the weight with which each level is called."""
    found = None
    if calls is not None and tally.positives:
        found = float(calls[np.rint(tally.scores * TOP_LEVEL).astype(int)].mean())
    return Group(by, name, tally.positions, tally.positives, tally.defined_metrics(), found=found)


def group_spans(template: Template) -> dict[tuple[str, str], Array]:
    """The offsets of each strand, of the largest contigs, and of the other contigs as one group."""
    strands = template.on_both_strands([[0, template.strand_length]])[:, None]
    spans = {("strand", name): rows for name, rows in zip(STRAND_NAMES, strands, strict=True)}
    sizes = template.contig_sizes
    named = set(sorted(sizes, key=lambda contig: -sizes[contig])[:NAMED_CONTIGS])
    contigs: dict[str, list[tuple[int, int]]] = {contig: [] for contig in sizes if contig in named}
    for contig, runs in template.contig_runs.items():
        contigs.setdefault(contig if contig in named else f"the other {len(sizes) - len(named)}", []).extend(
            runs
        )
    return spans | {("contig", name): template.on_both_strands(runs) for name, runs in contigs.items()}


def count_classes(counts: Array) -> Iterator[tuple[str, Array]]:
    for (name, least), (_, limit) in pairwise(COUNT_LEVELS.items()):
        yield name, (counts >= least) & (counts < limit)


def breakdowns(
    counted: GroupHistograms, phase: str, spans: Iterable[tuple[str, str]], calls: Array
) -> Iterator[Group]:
    """A group of counts is the positives with so many reads, against all negatives."""
    for name, part in _PARTS.items() if phase == "final" else ():
        # Each part has its own calls, as many as its positives.
        tally = counted.tally(**part)
        yield group_of("part", name, tally, call_weights(counted.histogram(**part), tally.positives))
    for by, name in spans:
        yield group_of(by, name, counted.tally((by, name)), calls)
    for name, reads in count_classes(counted.counts):
        if (tally := counted.tally(reads=reads)).positives:
            yield group_of("count", name, tally, calls)
