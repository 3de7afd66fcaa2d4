"""An entry's scores, sorted within each bootstrap block. Any map can then be scored with no further pass."""

from collections.abc import Iterable

import numpy as np

from epic_bench.evaluation.scorer import SubmissionScorer
from epic_bench.scoring import bootstrap
from epic_bench.scoring.accumulators import Picker, Stretch, tally_of
from epic_bench.scoring.bootstrap import BLOCKS
from epic_bench.scoring.cores import sort_each
from epic_bench.scoring.result import Result
from epic_bench.scoring.tally import TOP_LEVEL, Array
from epic_bench.submission.steps import Steps


class SortedBlocks:
    """`room` is overwritten. It is as long as the scores, and its type holds each of them."""

    def __init__(self, scorer: SubmissionScorer, pieces: Iterable[Array], room: Array) -> None:
        self._scorer, reference, ranked = scorer, scorer.reference, scorer.truth.ranked
        reads = scorer.truth.counts.offsets[reference.is_ranked]
        noise = np.setdiff1d(reads, reference.positives, assume_unique=True)
        sizes = np.array([np.count_nonzero(ranked.between(*span)) for span in reference.blocks])
        sizes = sizes.reshape(2, -1).sum(axis=0) - np.bincount(reference.block_at(noise), None, BLOCKS)
        self._blocks = np.split(room, np.cumsum(sizes))[:-1]
        unfilled, positives, start = list(self._blocks), Picker(reference.positives), 0
        for scores in pieces:
            stop = start + len(scores)
            kept = ranked.between(start, stop)
            kept[noise[slice(*noise.searchsorted((start, stop)))] - start] = False
            positives.add(Stretch(start, scores, kept))
            spans = reference.blocks.clip(start, stop) - start
            for index in np.flatnonzero(spans[:, 0] < spans[:, 1]):
                own, block = slice(*spans[index]), index % BLOCKS
                filled, unfilled[block] = np.split(unfilled[block], [np.count_nonzero(kept[own])])
                filled[:] = scores[own][kept[own]]
            start = stop
        self._positives = positives.scores
        sort_each(self._blocks)

    def score(self, steps: Steps) -> Result:
        """What `SubmissionScorer.score` gives for those levels, but with no curve, groups or warnings."""
        reference, levels = self._scorer.reference, steps.search(self._positives)
        weights, blocks = reference.weights, reference.positive_blocks
        counts = np.empty((BLOCKS, len(steps.starts)), np.int32)
        for own, block in zip(counts, self._blocks, strict=True):
            own[:] = np.diff(block.searchsorted(steps.starts), append=len(block))

        def histogram(by_step: Array) -> Array:
            by_level = np.zeros(TOP_LEVEL + 1, np.int64)
            by_level[steps.levels] = by_step
            return by_level

        total, histograms = histogram(counts.sum(axis=0)), map(histogram, counts)
        tally = tally_of(levels, reference.counts, total)
        return Result(
            tally.defined_metrics(),
            self._scorer.fingerprint,
            positions=tally.positions,
            positives=tally.positives,
            distinct_values=int(np.count_nonzero(total)),
            replicates={
                "prauc": bootstrap.prauc_replicates(weights, histograms, levels, blocks).tolist(),
                "spearman": bootstrap.spearman_replicates(weights, levels, reference.counts, blocks).tolist(),
            },
        )
