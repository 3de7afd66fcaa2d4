"""One challenge's entries under other rules, against each other, and together.

They are read one at a time, and what must be kept of each lies in scratch files.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from statistics import NormalDist
from typing import Any

import numpy as np

from epic_bench.advice.inspection import on_initiators
from epic_bench.array_types import Array
from epic_bench.challenge.initiator import UNKNOWN
from epic_bench.evaluation.breakdowns import count_classes
from epic_bench.evaluation.context import ScoringContext
from epic_bench.evaluation.scan import joined, segments
from epic_bench.evaluation.scorer import Scorer
from epic_bench.mapping.maps import DEFAULT_POWER, ScoreMap, Submission, rank_length
from epic_bench.mapping.steps import rank_levels
from epic_bench.opening.predictions import Predictions
from epic_bench.scoring.accumulators import ScoresAt, tally_of
from epic_bench.scoring.levels import TOP_LEVEL
from epic_bench.scoring.result import RANKING_METRICS
from epic_bench.scoring.spans import inside
from epic_bench.scoring.tally import call_weights, correlation, mean_ranks, standardised, varies
from epic_bench.storage.store import Store, scratch

CONSENSUS_SIZE = 5
_VALUES_AT_ONCE = 1 << 20

# Hands the levels of the entry of this name to a function, as `Submission.read` does.
ReadEntry = Callable[[str, Callable[[Iterable[Array]], Any]], Any]


@dataclass
class Analysis:
    """`views` has the ranking metrics by view and entry, and `consensus` those of its `members` together.

    `pairs` and `groups` are the rows of `similarity.tsv` and `consensus.tsv`.
    """

    members: list[str]
    views: dict[str, dict[str, dict[str, float]]] = field(default_factory=dict)
    pairs: list[dict[str, Any]] = field(default_factory=list)
    groups: list[dict[str, Any]] = field(default_factory=list)
    consensus: dict[str, float] = field(default_factory=dict)


class _CountedEntry:
    """Reads an entry into `store`, and counts its levels by whether they are ranked, and whether on N."""

    def __init__(self, context: ScoringContext, store: Store, levels: Iterable[Array]) -> None:
        self._context, truth, half = context, context.truth, context.truth.template.strand_length
        self._reads = ScoresAt(truth.counts.offsets)
        self._histograms = np.zeros((2, 2, TOP_LEVEL + 1), np.int64)
        for segment in segments(joined(levels), truth.ranked, half):
            store.write(segment.start, segment.scores)
            self._reads.add(segment)
            rows = 2 * segment.selected.view(np.uint8)
            classes = context.site_classes[segment.start % half :][: len(rows)]
            rows[np.flatnonzero(classes == UNKNOWN)] += 1
            np.add.at(self._histograms.reshape(-1), rows * np.int64(TOP_LEVEL + 1) + segment.scores, 1)
        self.levels = self._reads.levels(context.positives)
        noise = np.bincount(self._reads.levels(context.noise), minlength=TOP_LEVEL + 1)
        self.weights = call_weights(self._histograms[1].sum(axis=0) - noise, len(self.levels))

    def quantiles(self) -> Array:
        """The normal quantile of each level's mean rank."""
        histogram = self._histograms.sum(axis=(0, 1))
        shares = np.where(histogram, (np.cumsum(histogram) - histogram / 2) / histogram.sum(), 0.5)
        return np.array([*map(NormalDist().inv_cdf, shares.tolist())])

    def _by_default_map(self, levels: Array) -> tuple[Array, Array]:
        """The reads' levels and the ranked positions' histogram, had the values been raw."""
        truth, classes = self._context.truth, self._context.site_classes
        known = self._histograms[:, 0].sum(axis=0)
        ranks = known.sum() - np.cumsum(known) + (known + 1) / 2
        mapped = rank_levels(ranks, DEFAULT_POWER, rank_length(truth.public) / truth.template.length)
        histogram = np.bincount(mapped, self._histograms[1, 0], TOP_LEVEL + 1).astype(np.int64)
        histogram[0] += self._histograms[1, 1].sum()
        is_n = len(classes) > 0 and classes[self._reads.offsets % len(classes)] == UNKNOWN
        return np.where(is_n, 0, mapped[levels]), histogram

    def views(self) -> Iterator[tuple[str, dict[str, float]]]:
        context, levels = self._context, self._reads.levels(self._reads.offsets)
        counts, (unranked, ranked) = context.truth.counts.values, self._histograms.sum(axis=1)

        def metrics(levels: Array, histogram: Array, reads: Array, threshold: float) -> dict[str, float]:
            is_positive = reads & (counts > threshold)
            tally = tally_of(levels[is_positive], counts[is_positive], histogram)
            tally.remove(levels[reads & ~is_positive] / TOP_LEVEL)
            return {
                name: float(value)
                for name, value in tally.defined_metrics().items()
                if name in RANKING_METRICS
            }

        yield "official", (official := metrics(levels, ranked, context.is_ranked, context.noise_threshold))
        textbook = correlation(mean_ranks(self.levels), mean_ranks(context.counts))
        yield "textbook", official | {"spearman": float(textbook)}
        yield (
            "common_map",
            metrics(*self._by_default_map(levels), context.is_ranked, context.noise_threshold),
        )
        for threshold in (1, 4):
            yield f"threshold_{threshold}", metrics(levels, ranked, context.is_ranked, threshold)
        if context.truth.phase == "final":
            yield "other_half", metrics(levels, unranked, ~context.is_ranked, context.noise_threshold)


def _products(store: Store, rows: int, decode: Callable[[Array], Array]) -> Array:
    """The inner product of every two of the equally long rows in the store, some columns at a time."""
    length, step, products = len(store) // rows, _VALUES_AT_ONCE // rows, np.zeros((rows, rows))
    for start in range(0, length, step):
        firsts, width = range(start, rows * length, length), min(step, length - start)
        block = decode(np.array([store.read(first, first + width) for first in firsts]))
        products += block @ block.T
    return products


def _shared_bits(packed: Array) -> Array:
    """Few positions are called, and only those that two rows have add to a pair's product."""
    bits = np.unpackbits(packed[:, np.count_nonzero(packed, axis=0) > 1], axis=1)
    return bits[:, np.count_nonzero(bits, axis=0) > 1].astype(np.float32)


def _positive_groups(context: ScoringContext) -> Iterator[tuple[str, str, Array]]:
    yield from (("count", name, members) for name, members in count_classes(context.counts))
    if len(context.site_classes):
        yes = on_initiators(context.site_classes, context.positives)
        yield from (("initiator", "yes", yes), ("initiator", "no", ~yes))
    yield from (("region", name, inside(spans, context.positives)) for name, spans in context.regions.items())


def analyse(scorer: Scorer, read: ReadEntry, ranking: Sequence[str]) -> Analysis:
    """`ranking` has the entries' names from the best down."""
    context, length, names = scorer.context, scorer.truth.template.length, sorted(ranking)
    analysis, positives = Analysis(list(ranking[:CONSENSUS_SIZE])), len(context.positives)
    by_none, by_all, weights = np.ones(positives), np.ones(positives), []
    with (
        scratch(np.int32) as levels,
        scratch(np.uint8) as calls,
        scratch(float) as ranks,
        scratch(np.float32) as summed,
    ):
        for name in names:
            entry = read(name, lambda chunks: _CountedEntry(context, levels, chunks))
            for view, metrics in entry.views():
                analysis.views.setdefault(view, {})[name] = metrics
            called = entry.weights[entry.levels]
            by_none, by_all = by_none * (1 - called), by_all * called
            ranks.append(
                standardised(mean_ranks(entry.levels)) if varies(entry.levels) else np.zeros(positives)
            )
            # Two rows of bits for each entry: the positions above its cut, and those tied at it.
            cut = np.argmax(entry.weights > 0)
            weights.append([1, entry.weights[cut]])
            quantiles = entry.quantiles() if name in analysis.members else None
            first, row, is_first = len(calls), -(-length // 8), not len(summed)
            for segment in segments(levels.pieces(0, length), scorer.truth.ranked):
                is_scored, at = segment.without(context.noise), first + segment.start // 8
                calls.write(at, np.packbits(is_scored & (segment.scores > cut)))
                calls.write(at + row, np.packbits(is_scored & (segment.scores == cut)))
                if quantiles is not None:
                    so_far = 0 if is_first else summed.read(segment.start, segment.stop)
                    summed.write(segment.start, so_far + quantiles[segment.scores])
        # The lower of two weights is the same throughout each of the four overlaps of their rows.
        overlaps = _products(calls, 2 * len(names), _shared_bits) * np.minimum.outer(*[np.ravel(weights)] * 2)
        lower = overlaps.reshape(len(names), 2, len(names), 2).sum(axis=(1, 3))
        shared, spearman = lower / (2 * positives - lower).clip(1), _products(ranks, len(names), np.asarray)
        together = Predictions(scorer.truth.public, lambda: summed.pieces(0, length))
        consensus = Submission(together, ScoreMap(DEFAULT_POWER)).read(scorer.metrics)
    analysis.consensus = {metric: float(consensus[metric] or 0) for metric in RANKING_METRICS}
    for (i, a), (j, b) in combinations(enumerate(names), 2):
        figures = {"shared_calls": shared[i, j].item(), "spearman": round(spearman[i, j].item(), 12)}
        analysis.pairs.append({"a": a, "b": b} | figures)
    for by, group, members in _positive_groups(context):
        if members.any():
            none, every = by_none[members].mean().item(), by_all[members].mean().item()
            shares = {"none": none, "some": max(1 - none - every, 0.0), "all": every}
            analysis.groups.append({"by": by, "group": group, "positives": int(members.sum())} | shares)
    return analysis
