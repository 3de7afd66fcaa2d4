"""An entry's scores, sorted within each bootstrap block. Any map can then be scored with no further pass."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import DTypeLike

from epic_bench.array_types import Array
from epic_bench.evaluation.scan import segments
from epic_bench.evaluation.scorer import Scorer
from epic_bench.mapping.steps import Steps
from epic_bench.scoring.accumulators import ScoresAt
from epic_bench.scoring.bootstrap import BLOCKS
from epic_bench.scoring.cores import sort_each
from epic_bench.scoring.levels import TOP_LEVEL
from epic_bench.scoring.result import Result


class SortedBlocks:
    """The `dtype` must hold each of the scores."""

    def __init__(self, scorer: Scorer, pieces: Iterable[Array], dtype: DTypeLike) -> None:
        self._scorer, context, ranked = scorer, scorer.context, scorer.truth.ranked
        sizes = np.array([np.count_nonzero(ranked.between(*span)) for span in context.blocks])
        sizes = sizes.reshape(2, -1).sum(axis=0) - np.bincount(context.block_at(context.noise), None, BLOCKS)
        self._blocks = [np.empty(size, dtype) for size in sizes]
        unfilled, self._positives = list(self._blocks), ScoresAt(context.positives)
        for segment in segments(pieces, ranked):
            self._positives.add(segment)
            kept = segment.without(context.noise)
            for block, part in context.blocks_in(segment):
                filled, unfilled[block] = np.split(unfilled[block], [np.count_nonzero(kept[part])])
                filled[:] = segment.scores[part][kept[part]]
        sort_each(self._blocks)

    def score(self, steps: Steps) -> Result:
        """What `Scorer.score` gives for those levels, but with no curve, groups or warnings."""
        counts = np.empty((BLOCKS, len(steps.starts)), np.int32)
        for row, block in zip(counts, self._blocks, strict=True):
            row[:] = np.diff(block.searchsorted(steps.starts), append=len(block))

        def histogram(by_step: Array) -> Array:
            by_level = np.zeros(TOP_LEVEL + 1, np.int64)
            by_level[steps.levels] = by_step
            return by_level

        levels = steps.search(self._positives.scores)
        return self._scorer.result(levels, histogram(counts.sum(axis=0)), map(histogram, counts))
