"""What `--analyse` adds for a challenge: robustness views, pairwise similarity and a consensus entry.

A level is a submitted value times 100,000, as an integer. A view is the ranking metrics under one changed
rule. An entry's calls are its top-scored positions, as many as there are positives.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from epic_bench.array_types import Array
from epic_bench.evaluation.consensus import Agreement, Consensus
from epic_bench.evaluation.scan import Accumulator, scan
from epic_bench.evaluation.scorer import Scorer
from epic_bench.evaluation.similarity import Similarity
from epic_bench.evaluation.views import CountedEntry, robustness_views
from epic_bench.storage.store import scratch

CONSENSUS_SIZE = 5

# `read_entry(name, use_levels)` opens the named entry, and returns `use_levels(its levels in chunks)`.
ReadEntry = Callable[[str, Callable[[Iterable[Array]], Any]], Any]


@dataclass
class Analysis:
    """What `--analyse` found on one challenge.

    Attributes:
        members: The names of the best entries, at most `CONSENSUS_SIZE`, whose sum is the consensus.
        views: The ranking metrics by view, and then by entry.
        pairs: The rows of `similarity.tsv`.
        groups: The rows of `consensus.tsv`.
        consensus: The ranking metrics of the members' sum.
    """

    members: list[str]
    views: dict[str, dict[str, dict[str, float]]] = field(default_factory=dict)
    pairs: list[dict[str, Any]] = field(default_factory=list)
    groups: list[dict[str, Any]] = field(default_factory=list)
    consensus: dict[str, float] = field(default_factory=dict)


def analyse(scorer: Scorer, read_entry: ReadEntry, ranking: Sequence[str]) -> Analysis:
    """Analyses the entries in `ranking`, which lists their names from the best down.

    Each entry is read once, into a scratch file. Its calls are known only after all its levels have been
    counted, so the similarity and the consensus make a second pass, over the scratch file.
    """
    context = scorer.context
    members = list(ranking[:CONSENSUS_SIZE])
    views: dict[str, dict[str, dict[str, float]]] = {}
    with (
        scratch(np.int32) as level_store,
        scratch(np.uint8) as call_store,
        scratch(np.float64) as rank_store,
        scratch(np.float32) as sum_store,
    ):
        similarity = Similarity(context, call_store, rank_store)
        consensus = Consensus(scorer, sum_store)
        agreement = Agreement(context)
        for name in sorted(ranking):
            entry = read_entry(name, partial(CountedEntry, context, level_store))
            for view, metrics in robustness_views(context, entry).items():
                views.setdefault(view, {})[name] = metrics
            agreement.add_entry(entry)

            similarity.begin_entry(name, entry)
            accumulators: list[Accumulator] = [similarity]
            if name in members:
                consensus.begin_entry(entry)
                accumulators.append(consensus)
            scan(level_store.pieces(0, scorer.truth.template.length), scorer.truth.ranked, accumulators)
        return Analysis(members, views, similarity.pairs(), agreement.groups(), consensus.metrics())
