"""One entry's ranking metrics under other rules than the official ones. Each set of rules is a view.

A level is a submitted value times 100,000, as an integer. The ranked part is the positions that the phase
scores. Noise is the positions with reads, but no more than the noise threshold.
"""

from collections.abc import Iterable

import numpy as np

from epic_bench.array_types import Array
from epic_bench.challenge.initiator import UNKNOWN
from epic_bench.evaluation.context import ScoringContext
from epic_bench.evaluation.scan import joined_pieces, segments
from epic_bench.mapping.maps import DEFAULT_POWER, rank_length
from epic_bench.mapping.steps import rank_levels
from epic_bench.scoring.accumulators import ScoresAt, Segment, tally_of
from epic_bench.scoring.levels import TOP_LEVEL
from epic_bench.scoring.result import RANKING_METRICS
from epic_bench.scoring.tally import call_weights, correlation, mean_ranks
from epic_bench.storage.store import Store

OTHER_NOISE_THRESHOLDS = (1, 4)

_LEVELS = TOP_LEVEL + 1


class CountedEntry:
    """An entry after one pass, which copies its levels into `store` and counts them.

    Attributes:
        positive_levels: The level of each positive.
        read_levels: The level of each position with reads, whether it is ranked or not.
        call_weights: For each level, the share of its positions that the entry calls. Its calls are its
            top-scored positions, as many as there are positives.
        all_counts: The number of positions at each level.
        ranked_counts: The number of ranked positions at each level, noise included.
        counts_on_n: The number of N bases at each level.
        ranked_counts_on_n: The number of ranked N bases at each level.
    """

    def __init__(self, context: ScoringContext, store: Store, levels: Iterable[Array]) -> None:
        truth = context.truth
        at_reads = ScoresAt(truth.counts.offsets)
        unranked_and_ranked = np.zeros((2, _LEVELS), np.int64)
        self.counts_on_n = np.zeros(_LEVELS, np.int64)
        self.ranked_counts_on_n = np.zeros(_LEVELS, np.int64)
        for segment in segments(joined_pieces(levels), truth.ranked, truth.template.strand_length):
            store.write(segment.start, segment.scores)
            at_reads.add(segment)
            # Index the flattened table: row 0 counts the unranked positions, and row 1 the ranked ones.
            cells = np.where(segment.selected, segment.scores + _LEVELS, segment.scores)
            np.add.at(unranked_and_ranked.reshape(-1), cells, 1)
            self._count_n_bases(context, segment)
        self.all_counts = unranked_and_ranked.sum(axis=0)
        self.ranked_counts = unranked_and_ranked[1]

        self.positive_levels = at_reads.levels(context.positives)
        self.read_levels = at_reads.levels(truth.counts.offsets)
        noise_counts = np.bincount(at_reads.levels(context.noise), minlength=_LEVELS)
        self.call_weights = call_weights(self.ranked_counts - noise_counts, len(context.positives))

    def _count_n_bases(self, context: ScoringContext, segment: Segment) -> None:
        """Adds the levels of the segment's N bases to `counts_on_n` and `ranked_counts_on_n`."""
        first_base = segment.start % context.truth.template.strand_length
        classes = context.site_classes[first_base : first_base + len(segment.scores)]
        n_bases = np.flatnonzero(classes == UNKNOWN)
        levels = segment.scores[n_bases]
        np.add.at(self.counts_on_n, levels, 1)
        np.add.at(self.ranked_counts_on_n, levels[segment.selected[n_bases]], 1)


def _under_default_map(context: ScoringContext, entry: CountedEntry) -> tuple[Array, Array]:
    """Treats the entry's values as raw scores, and applies the default rank-power map to them.

    Returns the new `read_levels` and the new `ranked_counts`. The map gives N bases the level 0, and every
    other position a level that follows from its rank.
    """
    truth = context.truth
    # Only the known bases (not N) are ranked, from 1 for the highest. Ties share their mean rank.
    known_counts = entry.all_counts - entry.counts_on_n
    positions_above = known_counts.sum() - np.cumsum(known_counts)
    rank_of_level = positions_above + (known_counts + 1) / 2
    rank_factor = rank_length(truth.public) / truth.template.length
    new_level = rank_levels(rank_of_level, DEFAULT_POWER, rank_factor)

    # Move each old level's count to its new level.
    ranked_known_counts = entry.ranked_counts - entry.ranked_counts_on_n
    histogram = np.bincount(new_level, ranked_known_counts, _LEVELS).astype(np.int64)
    histogram[0] += entry.ranked_counts_on_n.sum()

    read_levels = new_level[entry.read_levels]
    if len(context.site_classes):
        read_bases = truth.counts.offsets % truth.template.strand_length
        read_levels[context.site_classes[read_bases] == UNKNOWN] = 0
    return read_levels, histogram


def _ranking_metrics(
    counts: Array, read_levels: Array, is_in_part: Array, histogram: Array, noise_threshold: float
) -> dict[str, float]:
    """The prauc and spearman of a part of the positions, which `histogram` counts by level.

    `counts` (of reads), `read_levels` and `is_in_part` have a value for each position that has reads.
    """
    is_positive = is_in_part & (counts > noise_threshold)
    is_noise = is_in_part & ~is_positive
    tally = tally_of(read_levels[is_positive], counts[is_positive], histogram)
    tally.remove(read_levels[is_noise] / TOP_LEVEL)
    metrics = tally.defined_metrics()
    return {metric: float(metrics[metric]) for metric in RANKING_METRICS}


def robustness_views(context: ScoringContext, entry: CountedEntry) -> dict[str, dict[str, float]]:
    """The entry's prauc and spearman in each view, by the view's name.

    `official` changes no rule. `textbook` uses mean ranks for spearman, in place of dense ranks. `common_map`
    first applies the default map. `threshold_1` and `threshold_4` use those noise thresholds. `other_half`,
    only in the final phase, scores the half that is not ranked.
    """
    counts = context.truth.counts.values
    is_ranked = context.is_ranked
    threshold = context.noise_threshold
    official = _ranking_metrics(counts, entry.read_levels, is_ranked, entry.ranked_counts, threshold)
    textbook_spearman = correlation(mean_ranks(entry.positive_levels), mean_ranks(context.counts))
    mapped_levels, mapped_counts = _under_default_map(context, entry)
    views = {
        "official": official,
        "textbook": official | {"spearman": float(textbook_spearman)},
        "common_map": _ranking_metrics(counts, mapped_levels, is_ranked, mapped_counts, threshold),
    }
    for other_threshold in OTHER_NOISE_THRESHOLDS:
        views[f"threshold_{other_threshold}"] = _ranking_metrics(
            counts, entry.read_levels, is_ranked, entry.ranked_counts, other_threshold
        )
    # In the leaderboard phase, the other half is still secret.
    if context.truth.phase == "final":
        unranked_counts = entry.all_counts - entry.ranked_counts
        views["other_half"] = _ranking_metrics(
            counts, entry.read_levels, ~is_ranked, unranked_counts, threshold
        )
    return views
