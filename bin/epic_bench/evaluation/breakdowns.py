"""An entry's metrics by group of positions: each half of the test part, strand, contig and read count.

All come from the histograms of levels that the scoring pass fills. A level is a submitted value times
100,000, as an integer. An offset is a position's index in a vector, and a span is a half-open range of
offsets. An entry's calls are its top-scored positions, as many as there are positives.
"""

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
# The read counts in each class: from the first number up to, but not including, the second.
_COUNT_CLASSES = {"1": (0, 2), "2-9": (2, 10), "10-99": (10, 100), "100+": (100, np.inf)}
# The arguments of `GroupHistograms.tally` for each part. The final phase's mask selects the second half.
_PARTS: dict[str, dict[str, Any]] = {
    "first_half": {"selected": False, "unselected": True},
    "second_half": {"selected": True, "unselected": False},
    "whole": {"selected": True, "unselected": True},
}


def group_of(by: str, name: str, tally: Tally, calls: Array | None = None) -> Group:
    """A `Group` with the tally's metrics. `by` is the kind of group, such as "strand".

    `calls` has, for each level, the share of its positions that the entry calls. The group's `found` is the
    share of its positives that are called, or None if it has no positives or `calls` is None.
    """
    found = None
    if calls is not None and tally.positives:
        positive_levels = np.rint(tally.scores * TOP_LEVEL).astype(int)
        found = float(calls[positive_levels].mean())
    return Group(by, name, tally.positions, tally.positives, tally.defined_metrics(), found=found)


def _spans_by_contig(template: Template) -> dict[str, list[tuple[int, int]]]:
    """The spans of plus-strand offsets of each of the `NAMED_CONTIGS` largest contigs, by name.

    Any further contigs are pooled under one name, such as "the other 12".
    """
    sizes = template.contig_sizes
    largest = set(sorted(sizes, key=lambda contig: -sizes[contig])[:NAMED_CONTIGS])
    name_of_others = f"the other {len(sizes) - len(largest)}"
    spans_by_name: dict[str, list[tuple[int, int]]] = {contig: [] for contig in sizes if contig in largest}
    for contig, plus_spans in template.contig_runs.items():
        name = contig if contig in largest else name_of_others
        spans_by_name.setdefault(name, []).extend(plus_spans)
    return spans_by_name


def group_spans(template: Template) -> dict[tuple[str, str], Array]:
    """The spans of offsets of each strand and contig, under keys such as ("strand", "plus")."""
    spans = {}
    whole_strands = template.on_both_strands([[0, template.strand_length]])
    for name, span in zip(STRAND_NAMES, whole_strands, strict=True):
        spans["strand", name] = np.array([span])
    for name, plus_spans in _spans_by_contig(template).items():
        spans["contig", name] = template.on_both_strands(plus_spans)
    return spans


def count_classes(counts: Array) -> Iterator[tuple[str, Array]]:
    """Yields the name of each class of read counts, such as 2-9, and a boolean mask of its `counts`."""
    for name, (least, limit) in _COUNT_CLASSES.items():
        yield name, (counts >= least) & (counts < limit)


def breakdowns(
    histograms: GroupHistograms, phase: str, span_keys: Iterable[tuple[str, str]], calls: Array
) -> Iterator[Group]:
    """Yields a `Group` for each part, for each key in `span_keys`, and for each class of read counts.

    The parts (first half, second half, whole) are yielded only in the final phase, when neither half is
    secret. A count class is its positives against all negatives, and is skipped if it has no positives.
    `calls` has, for each level, the share of its positions that the entry calls in the ranked half.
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
