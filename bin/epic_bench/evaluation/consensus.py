"""What the entries achieve together: which positives none or all of them call, and their sum's score.

An entry's calls are its top-scored positions, as many as there are positives. A level is a submitted value
times 100,000, as an integer.
"""

from collections.abc import Iterator
from statistics import NormalDist
from typing import Any

import numpy as np

from epic_bench.advice.inspection import on_initiators
from epic_bench.array_types import Array
from epic_bench.evaluation.breakdowns import count_classes
from epic_bench.evaluation.context import ScoringContext
from epic_bench.evaluation.scorer import Scorer
from epic_bench.evaluation.views import CountedEntry
from epic_bench.mapping.maps import DEFAULT_POWER, ScoreMap, Submission
from epic_bench.opening.predictions import Predictions
from epic_bench.scoring.accumulators import Segment
from epic_bench.scoring.result import RANKING_METRICS
from epic_bench.scoring.spans import lie_in
from epic_bench.storage.store import Store


def _groups_of_positives(context: ScoringContext) -> Iterator[tuple[str, str, Array]]:
    """Yields each group's kind (count, initiator or region), its name, and a boolean mask of the positives.

    The initiator groups are left out if the challenge has no genome.
    """
    for name, is_member in count_classes(context.counts):
        yield "count", name, is_member
    if len(context.site_classes):
        is_initiator = on_initiators(context.site_classes, context.positives)
        yield "initiator", "yes", is_initiator
        yield "initiator", "no", ~is_initiator
    for name, spans in context.regions.items():
        yield "region", name, lie_in(spans, context.positives)


class Agreement:
    """The expected shares of the positives that no entry, some entries and all entries call.

    Positions tied at an entry's cut-off have a call weight between 0 and 1. That weight is taken as the
    probability of being called, independently for each entry.
    """

    def __init__(self, context: ScoringContext) -> None:
        self._context = context
        self._called_by_none = np.ones(len(context.positives))
        self._called_by_all = np.ones(len(context.positives))

    def add_entry(self, entry: CountedEntry) -> None:
        """Updates each positive's probabilities of being called by no entry and by all entries."""
        called = entry.call_weights[entry.positive_levels]
        self._called_by_none *= 1 - called
        self._called_by_all *= called

    def groups(self) -> list[dict[str, Any]]:
        """A row of `consensus.tsv` for each group of sites that has positives."""
        rows = []
        for by, name, is_member in _groups_of_positives(self._context):
            if not is_member.any():
                continue
            by_none = self._called_by_none[is_member].mean().item()
            by_all = self._called_by_all[is_member].mean().item()
            by_some = max(1 - by_none - by_all, 0.0)
            group = {"by": by, "group": name, "positives": int(is_member.sum())}
            rows.append(group | {"none": by_none, "some": by_some, "all": by_all})
        return rows


def _normal_quantiles(histogram: Array) -> Array:
    """For each level, the normal quantile of the mean rank of the positions that have it."""
    mean_rank = np.cumsum(histogram) - histogram / 2
    # A level that no position has is never looked up, but `inv_cdf` would refuse its share of 0 or 1.
    shares = np.where(histogram, mean_rank / histogram.sum(), 0.5)
    normal = NormalDist()
    return np.array([normal.inv_cdf(share) for share in shares.tolist()])


class Consensus:
    """An ensemble of several entries, its members. Their running sum at each position is kept in `store`.

    Each member's scores first become the normal quantiles of their ranks, so that all members weigh the same.
    """

    def __init__(self, scorer: Scorer, store: Store) -> None:
        self._scorer = scorer
        self._store = store
        self._members = 0
        self._quantile_of_level = np.zeros(0)

    def begin_entry(self, entry: CountedEntry) -> None:
        """Starts on the next member, whose levels must then be handed to `add`."""
        self._members += 1
        self._quantile_of_level = _normal_quantiles(entry.all_counts)

    def add(self, segment: Segment) -> None:
        """Adds the current member's next levels to the sum."""
        total = self._quantile_of_level[segment.scores]
        if self._members > 1:
            total += self._store.read(segment.start, segment.stop)
        self._store.write(segment.start, total)

    def metrics(self) -> dict[str, float]:
        """The prauc and spearman of the sum, after the default rank-power map to five decimals."""
        truth = self._scorer.truth
        summed = Predictions(truth.public, lambda: self._store.pieces(0, truth.template.length))
        metrics = Submission(summed, ScoreMap(DEFAULT_POWER)).read(self._scorer.metrics)
        return {metric: float(metrics[metric] or 0) for metric in RANKING_METRICS}
