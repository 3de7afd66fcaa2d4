"""The groups that the histograms of the pass tell apart: parts, strands, contigs and counts."""

from collections.abc import Iterable, Iterator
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
# The counts in each class: from the first number up to, but not including, the second.
_COUNT_CLASSES = {"1": (0, 2), "2-9": (2, 10), "10-99": (10, 100), "100+": (100, np.inf)}
# The positions of each part in the final phase, whose mask selects the second half.
_PARTS: dict[str, dict[str, Any]] = {
    "first_half": {"selected": False, "unselected": True},
    "second_half": {"selected": True, "unselected": False},
    "whole": {"selected": True, "unselected": True},
}


def group_of(by: str, name: str, tally: Tally, calls: Array | None = None) -> Group:
    """The metrics of a tally, as the group `name` of the kind `by`.

    `calls` has the weight, from 0 to 1, with which each level is called. With it, the group also says what
    share of its positives was found.
    """
    found = None
    if calls is not None and tally.positives:
        positive_levels = np.rint(tally.scores * TOP_LEVEL).astype(int)
        found = float(calls[positive_levels].mean())
    return Group(by, name, tally.positions, tally.positives, tally.defined_metrics(), found=found)


def _runs_by_contig(template: Template) -> dict[str, list[tuple[int, int]]]:
    """The plus-strand offsets of each of the largest contigs, and of all other contigs under one name."""
    sizes = template.contig_sizes
    largest = set(sorted(sizes, key=lambda contig: -sizes[contig])[:NAMED_CONTIGS])
    name_of_others = f"the other {len(sizes) - len(largest)}"
    runs_by_name: dict[str, list[tuple[int, int]]] = {contig: [] for contig in sizes if contig in largest}
    for contig, runs in template.contig_runs.items():
        name = contig if contig in largest else name_of_others
        runs_by_name.setdefault(name, []).extend(runs)
    return runs_by_name


def group_spans(template: Template) -> dict[tuple[str, str], Array]:
    """The spans of offsets of each strand and contig, under keys such as ("strand", "plus")."""
    spans = {}
    whole_strands = template.on_both_strands([[0, template.strand_length]])
    for name, span in zip(STRAND_NAMES, whole_strands, strict=True):
        spans["strand", name] = np.array([span])
    for name, runs in _runs_by_contig(template).items():
        spans["contig", name] = template.on_both_strands(runs)
    return spans


def count_classes(counts: Array) -> Iterator[tuple[str, Array]]:
    """Yields the name of each class of read counts, such as 2-9, and which of the counts are in it."""
    for name, (least, limit) in _COUNT_CLASSES.items():
        yield name, (counts >= least) & (counts < limit)


def breakdowns(
    histograms: GroupHistograms, phase: str, span_keys: Iterable[tuple[str, str]], calls: Array
) -> Iterator[Group]:
    """Yields the scores of each half, of each group in `span_keys`, and of each class of counts.

    Only the final phase may show both halves. A class of counts is the positives with so many reads, against
    all negatives. `calls` has the weight with which each level is called in the ranked part.
    """
    if phase == "final":
        for name, part in _PARTS.items():
            tally = histograms.tally(**part)
            # Each part has its own calls, as many as its positives.
            own_calls = call_weights(histograms.histogram(**part), tally.positives)
            yield group_of("part", name, tally, own_calls)
    for by, name in span_keys:
        yield group_of(by, name, histograms.tally((by, name)), calls)
    for name, is_in_class in count_classes(histograms.counts):
        tally = histograms.tally(reads=is_in_class)
        if tally.positives:
            yield group_of("count", name, tally, calls)
