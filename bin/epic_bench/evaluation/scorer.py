"""Scores, replicates and diagnosis of a submission on a challenge."""

import hashlib
from collections.abc import Hashable, Iterable, Sequence
from pathlib import Path

import numpy as np

from epic_bench.challenge.folder import Challenge
from epic_bench.challenge.truth import read_truth
from epic_bench.evaluation.advice import Advice
from epic_bench.evaluation.breakdowns import BREAKDOWNS
from epic_bench.evaluation.diagnosis import DIAGNOSES, SummitOffsets
from epic_bench.evaluation.examples import Examples
from epic_bench.evaluation.reference import Reference
from epic_bench.evaluation.scan import joined, scan
from epic_bench.evaluation.vectors import check_noise_threshold
from epic_bench.formats.store import scratch
from epic_bench.scoring import bootstrap
from epic_bench.scoring.accumulators import Accumulator, Tallies
from epic_bench.scoring.result import Example, Fingerprint, Group, Result, Summits
from epic_bench.scoring.tally import Array

CURVE_POINTS = 200


def _digest(*arrays: Array) -> str:
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(np.ascontiguousarray(array, array.dtype.newbyteorder("<")).reshape(-1).data)
    return digest.hexdigest()


class SubmissionScorer:
    """Reads a challenge's truth once, for any number of submissions.

    Without `regions`, they are looked for in the gold and then the public folder. Unless asked to
    `diagnose`, it leaves out the summits and the breakdowns that count for themselves.
    """

    def __init__(
        self,
        public: Challenge,
        gold: Challenge,
        phase: str,
        noise_threshold: float,
        *,
        regions: Path | None = None,
        diagnose: bool = True,
    ) -> None:
        check_noise_threshold(noise_threshold)
        self.truth = truth = read_truth(public, gold, phase)
        self.reference = reference = Reference(truth, noise_threshold, regions)
        self._diagnose = diagnose
        if diagnose:
            # Worked out now, so that a fault is not laid on an entry, and a stored copy lacks nothing.
            _ = reference.regions, reference.yardsticks, reference.site_classes
            _ = reference.resolutions, reference.loci
        length, counts, is_ranked = truth.template.length, truth.counts, reference.is_ranked
        self.fingerprint = Fingerprint(
            phase,
            float(noise_threshold),
            truth=_digest(np.array([length]), counts.offsets[is_ranked], counts.values[is_ranked]),
            mask=_digest(truth.ranked.bits),
            bootstrap=_digest(reference.draws, reference.blocks[:, 0]),
        )

    def score(self, pieces: Iterable[Array]) -> Result:
        """`pieces` are the submission's levels, in order."""
        return self._result(*self._count(pieces, []))

    def score_with_examples(self, pieces: Iterable[Array]) -> tuple[Result, list[Example]]:
        """The examples show the truth, so they are only for those who hold it."""
        with scratch(np.int32) as store:
            examples = Examples(self.reference, store)
            counts = self._count(pieces, [examples])
            return self._result(*counts), examples.found(counts[0])

    def _count(
        self, pieces: Iterable[Array], others: Sequence[Accumulator]
    ) -> tuple[Tallies, Advice, list[Group], Summits | None]:
        """The pass. What the breakdowns hold is freed on return, before the bootstrap needs the room."""
        truth, reference, blocks = self.truth, self.reference, range(bootstrap.BLOCKS)
        with scratch(np.int32) as store:
            breakdowns = [kind(reference, store) for kind in BREAKDOWNS + DIAGNOSES * self._diagnose]
            spans: dict[Hashable, Array] = {block: reference.blocks[block :: len(blocks)] for block in blocks}
            spans |= {(each.by, name): rows for each in breakdowns for name, rows in each.groups().items()}
            counts, noise = truth.counts, reference.noise_threshold
            counted = Tallies(counts.length, counts.offsets, counts.values, reference.is_ranked, noise, spans)
            advice = Advice(truth, reference.positives, reference.positive_blocks)
            offsets = [SummitOffsets(reference)] if self._diagnose else []
            accumulators: list[Accumulator] = [counted, advice, *breakdowns, *offsets, *others]
            scan(joined(pieces), truth.ranked, accumulators, truth.template)
            groups = [group for each in breakdowns for group in each.scored(counted) if group.positions]
        return counted, advice, groups, offsets[0].summits() if offsets else None

    def _result(
        self, counted: Tallies, advice: Advice, groups: list[Group], summits: Summits | None
    ) -> Result:
        reference, tally, histogram = self.reference, counted.tally(), counted.histogram()
        weights, blocks = reference.weights, reference.positive_blocks
        levels = counted.reads.levels(reference.positives)
        histograms = map(counted.histogram, range(bootstrap.BLOCKS))
        prauc = bootstrap.prauc_replicates(weights, histograms, levels, blocks)
        spearman = bootstrap.spearman_replicates(weights, levels, reference.counts, blocks)
        recall, precision = tally.precision_recall(CURVE_POINTS)
        warnings = [
            *(cause.capitalize() for cause in tally.degeneracies()),
            *advice.warnings(counted),
            bootstrap.few_blocks_warning(blocks),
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
            groups=groups,
            warnings=[warning for warning in warnings if warning],
            summits=summits,
        )
