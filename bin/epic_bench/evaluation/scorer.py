"""Scores, replicates and diagnosis of a submission on a challenge."""

import hashlib
from collections.abc import Hashable, Iterable

import numpy as np

from epic_bench.challenge.folder import Challenge
from epic_bench.challenge.truth import read_truth
from epic_bench.evaluation.advice import Advice
from epic_bench.evaluation.breakdowns import BREAKDOWNS
from epic_bench.evaluation.scan import scan
from epic_bench.evaluation.vectors import check_noise_threshold
from epic_bench.scoring import bootstrap
from epic_bench.scoring.accumulators import Tallies
from epic_bench.scoring.result import Fingerprint, Group, Result
from epic_bench.scoring.tally import Array

CURVE_POINTS = 200


def _digest(*arrays: Array) -> str:
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(np.ascontiguousarray(array, array.dtype.newbyteorder("<")).reshape(-1).data)
    return digest.hexdigest()


class Scorer:
    """Reads a challenge's truth once, for any number of submissions."""

    def __init__(self, public: Challenge, gold: Challenge, phase: str, noise_threshold: float) -> None:
        check_noise_threshold(noise_threshold)
        self.truth = truth = read_truth(public, gold, phase)
        template, offsets, counts = truth.template, truth.counts.offsets, truth.counts.values
        self._is_ranked = truth.ranked.at(offsets)
        is_positive = self._is_ranked & (counts > noise_threshold)
        self._positives, self._counts = offsets[is_positive], counts[is_positive]
        edges = truth.block_edges(bootstrap.BLOCKS)
        self._blocks = template.on_both_strands(np.column_stack([edges[:-1], edges[1:]]))
        draws = bootstrap.raw_draws(public.id)
        self.weights = bootstrap.exponential_weights(draws)
        self.fingerprint = Fingerprint(
            phase,
            float(noise_threshold),
            truth=_digest(np.array([template.length]), offsets[self._is_ranked], counts[self._is_ranked]),
            mask=_digest(truth.ranked.bits),
            bootstrap=_digest(draws, self._blocks[:, 0]),
        )

    def score(self, pieces: Iterable[Array]) -> Result:
        """`pieces` are the submission's levels, in order."""
        truth, blocks = self.truth, range(bootstrap.BLOCKS)
        breakdowns = [kind(truth) for kind in BREAKDOWNS]
        groups: dict[Hashable, Array] = {block: self._blocks[block :: len(blocks)] for block in blocks}
        groups |= {(each.by, name): rows for each in breakdowns for name, rows in each.groups().items()}
        counts, noise = truth.counts, self.fingerprint.noise_threshold
        counted = Tallies(counts.length, counts.offsets, counts.values, self._is_ranked, noise, groups)
        own_blocks = self._block_at(self._positives)
        advice = Advice(truth, self._positives, own_blocks)
        scan(pieces, truth.ranked, [counted, advice, *breakdowns], truth.template)

        tally, histogram = counted.tally(), counted.histogram()
        levels = counted.reads.levels(self._positives)
        prauc = bootstrap.prauc_replicates(self.weights, map(counted.histogram, blocks), levels, own_blocks)
        spearman = bootstrap.spearman_replicates(self.weights, levels, self._counts, own_blocks)
        recall, precision = tally.precision_recall(CURVE_POINTS)
        warnings = [
            *(cause.capitalize() for cause in tally.degeneracies()),
            *advice.warnings(counted),
            bootstrap.few_blocks_warning(own_blocks),
        ]
        return Result(
            tally.defined_metrics(),
            self.fingerprint,
            positions=tally.positions,
            positives=tally.positives,
            distinct_values=int(np.count_nonzero(histogram)),
            replicates={"prauc": prauc.tolist(), "spearman": spearman.tolist()},
            recall=recall.round(6).tolist(),
            precision=precision.round(8).tolist(),
            groups=[
                Group(each.by, name, own.positions, own.positives, own.defined_metrics())
                for each in breakdowns
                for name, own in each.tallies(counted)
                if own.positions
            ],
            warnings=[warning for warning in warnings if warning],
        )

    def _block_at(self, offsets: Array) -> Array:
        return np.asarray((self._blocks[:, 0].searchsorted(offsets, "right") - 1) % bootstrap.BLOCKS)
