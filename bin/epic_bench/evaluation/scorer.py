"""Scores, replicates and diagnosis of a submission on a challenge."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from epic_bench.advice.truth_evidence import TruthEvidence
from epic_bench.array_types import Array
from epic_bench.challenge.folder import Challenge
from epic_bench.challenge.truth import read_truth
from epic_bench.evaluation.breakdowns import breakdowns, group_spans
from epic_bench.evaluation.context import ScoringContext
from epic_bench.evaluation.diagnosis import Diagnosis
from epic_bench.evaluation.examples import Examples
from epic_bench.evaluation.profiles import profiles
from epic_bench.evaluation.scan import Accumulator, joined, scan
from epic_bench.evaluation.vectors import check_noise_threshold
from epic_bench.opening.predictions import open_predictions
from epic_bench.scoring import bootstrap
from epic_bench.scoring.accumulators import GroupHistograms, tally_of
from epic_bench.scoring.bootstrap import BLOCKS
from epic_bench.scoring.result import Example, Profiles, Result
from epic_bench.scoring.tally import call_weights
from epic_bench.storage.store import scratch
from epic_bench.wording.findings import sentences

CURVE_POINTS = 200


class Scorer:
    """Reads a challenge's truth once, for any number of submissions. Each comes as its `levels`, in chunks.

    Without `regions`, they are looked for in the gold and then the public folder. Unless asked to
    `diagnose`, it leaves out the summits and the groups that cost time. With the file that another has
    `saved`, it reads nothing else but the template.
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
        saved: Path | None = None,
    ) -> None:
        check_noise_threshold(noise_threshold)
        self.context = context = (
            ScoringContext.load(saved, public, phase, noise_threshold)
            if saved
            else ScoringContext(read_truth(public, gold, phase), noise_threshold, regions)
        )
        self.truth, self.fingerprint, self.save = context.truth, context.fingerprint, context.save
        self._diagnose = diagnose
        if diagnose:
            # Read now, so that a fault in them is not laid on an entry.
            _ = context.regions, context.replicates, context.site_classes

    def _tallies(self, spans: Mapping[Any, Array]) -> GroupHistograms:
        counts, context = self.truth.counts, self.context
        return GroupHistograms(
            counts.length, counts.offsets, counts.values, context.is_ranked, context.noise_threshold, spans
        )

    def metrics(self, levels: Iterable[Array]) -> dict[str, float | None]:
        """EPIC's four, and nothing that would slow a training loop."""
        scan(levels, self.truth.ranked, [counted := self._tallies({})])
        return counted.tally().metrics()

    def score(self, levels: Iterable[Array]) -> Result:
        return self._score(levels, [])[0]

    def score_with_examples(self, levels: Iterable[Array]) -> tuple[Result, list[Example]]:
        """The examples show the truth, so they are only for those who hold it."""
        with scratch(np.int32) as store:
            result, counted = self._score(levels, [examples := Examples(self.context, store)])
            return result, examples.found(counted)

    def profiles(self, scores: Iterable[Array], scale: str) -> dict[str, Profiles]:
        """`Result.profiles`, from raw scores on the `scale` log or linear."""
        truths = {f"entry against {name}": counts for name, counts in self.context.replicates.items()}
        return (
            profiles(self.context, {"entry": self.truth.counts} | truths, scores, scale)
            | self._replicate_profiles
        )

    @cached_property
    def _replicate_profiles(self) -> dict[str, Profiles]:
        found: dict[str, Profiles] = {}
        replicates = self.context.replicates
        for name, counts in replicates.items():
            truths = {f"{name} against {other}": replicates[other] for other in replicates if other != name}
            with open_predictions(counts, self.truth.public) as rates:
                found |= profiles(self.context, truths, rates.read(), "linear")
        return found

    def _score(
        self, levels: Iterable[Array], others: Sequence[Accumulator]
    ) -> tuple[Result, GroupHistograms]:
        truth, context, spans = self.truth, self.context, group_spans(self.truth.template)
        counted = self._tallies({block: context.blocks[block::BLOCKS] for block in range(BLOCKS)} | spans)
        evidence = TruthEvidence(
            truth.template, context.site_classes, context.positives, context.positive_blocks, counted
        )
        with scratch(np.int32) as store:
            diagnoses = [Diagnosis(context, store)] if self._diagnose else []
            accumulators: list[Accumulator] = [counted, evidence, *diagnoses, *others]
            scan(joined(levels), truth.ranked, accumulators, truth.template.strand_length)
            calls = call_weights(counted.histogram(), len(context.positives))
            groups = [*breakdowns(counted, truth.phase, spans, calls)]
            groups += [group for diagnosis in diagnoses for group in diagnosis.groups(counted, calls)]
            summits = diagnoses[0].summits() if diagnoses else None
        del accumulators, diagnoses  # The bootstrap needs their room.
        by_block = map(counted.histogram, range(BLOCKS))
        result = self.result(counted.reads.levels(context.positives), counted.histogram(), by_block)
        tally = counted.tally()
        recall, precision = tally.precision_recall(CURVE_POINTS)
        findings = [
            *tally.degeneracies(),
            *evidence.findings(),
            *bootstrap.few_blocks(context.positive_blocks),
        ]
        return replace(
            result,
            recall=recall.round(6).tolist(),
            precision=precision.round(8).tolist(),
            groups=[group for group in groups if group.positions],
            warnings=sentences(findings),
            summits=summits,
        ), counted

    def result(self, levels: Array, histogram: Array, by_block: Iterable[Array]) -> Result:
        """From the positives' levels, and the histograms of all scored positions and of each block's."""
        weights, counts, blocks = self.context.weights, self.context.counts, self.context.positive_blocks
        tally = tally_of(levels, counts, histogram)
        return Result(
            tally.defined_metrics(),
            self.fingerprint,
            positions=tally.positions,
            positives=tally.positives,
            distinct_values=int(np.count_nonzero(histogram)),
            replicates={
                "prauc": bootstrap.prauc_replicates(weights, by_block, levels, blocks).tolist(),
                "spearman": bootstrap.spearman_replicates(weights, levels, counts, blocks).tolist(),
            },
        )
