"""An entry's scores, sorted within each bootstrap block. Any map can then be scored with no further pass.

A block is one of the stretches of the genome that the bootstrap reweights. A map turns raw scores into
levels, which are a submission's five-decimal values times 100,000.
"""

from collections.abc import Iterable

import numpy as np
from numpy.typing import DTypeLike

from epic_bench.array_types import Array
from epic_bench.evaluation.context import ScoringContext
from epic_bench.evaluation.scan import segments
from epic_bench.evaluation.scorer import Scorer
from epic_bench.mapping.steps import Steps
from epic_bench.scoring.accumulators import ScoresAt
from epic_bench.scoring.bootstrap import BLOCKS
from epic_bench.scoring.cores import sort_each
from epic_bench.scoring.levels import TOP_LEVEL
from epic_bench.scoring.result import Result


def _block_sizes(context: ScoringContext) -> Array:
    """How many scored positions each bootstrap block has, on both strands together."""
    ranked = [np.count_nonzero(context.truth.ranked.between(start, stop)) for start, stop in context.blocks]
    on_plus, on_minus = np.reshape(ranked, (2, BLOCKS))
    noise = np.bincount(context.block_at(context.noise), minlength=BLOCKS)
    return np.asarray(on_plus + on_minus - noise)


class SortedBlocks:
    """Holds all ranked raw scores in memory as `dtype`, in one sorted array for each bootstrap block.

    A map is a step function of the score. So a binary search for the start of each step tells how many of a
    block's positions get each level, and that is all that the metrics and the bootstrap need.
    """

    def __init__(self, scorer: Scorer, pieces: Iterable[Array], dtype: DTypeLike) -> None:
        context = scorer.context
        self._scorer = scorer
        self._at_positives = ScoresAt(context.positives)
        self._blocks = [np.empty(size, dtype) for size in _block_sizes(context)]
        filled = [0] * BLOCKS
        for segment in segments(pieces, scorer.truth.ranked):
            self._at_positives.add(segment)
            is_scored = segment.selected_except(context.noise)
            for block, overlap in context.blocks_in(segment):
                scores = segment.scores[overlap][is_scored[overlap]]
                start = filled[block]
                self._blocks[block][start : start + len(scores)] = scores
                filled[block] += len(scores)
        sort_each(self._blocks)

    def score(self, steps: Steps) -> Result:
        """The metrics and bootstrap replicates under the map with these steps, and no diagnostics."""
        step_counts = np.empty((BLOCKS, len(steps.starts)), np.int32)
        for block, ascending in enumerate(self._blocks):
            # A step's count is the distance from its first score in the sorted block to the next step's.
            step_counts[block] = np.diff(ascending.searchsorted(steps.starts), append=len(ascending))

        def by_level(by_step: Array) -> Array:
            """Turns a count for each step into a histogram over all levels."""
            histogram = np.zeros(TOP_LEVEL + 1, np.int64)
            histogram[steps.levels] = by_step
            return histogram

        positive_levels = steps.search(self._at_positives.scores)
        block_histograms = (by_level(row) for row in step_counts)
        return self._scorer.result(positive_levels, by_level(step_counts.sum(axis=0)), block_histograms)
