"""Scoring submissions on a challenge: the metrics, their bootstrap replicates and the diagnostics."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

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
from epic_bench.evaluation.scan import Accumulator, joined_pieces, scan
from epic_bench.evaluation.vectors import check_noise_threshold
from epic_bench.opening.predictions import open_predictions
from epic_bench.scoring import bootstrap
from epic_bench.scoring.accumulators import GroupHistograms, tally_of
from epic_bench.scoring.result import Example, Group, Profiles, Result, Summits
from epic_bench.scoring.tally import call_weights
from epic_bench.storage.store import scratch
from epic_bench.wording.findings import sentences

CURVE_POINTS = 200
# A curve is stored with every result, so it keeps only the digits that a plot can show.
_RECALL_DECIMALS = 6
_PRECISION_DECIMALS = 8


class Scorer:
    """Reads a challenge's truth once, and then scores any number of submissions.

    A submission comes as its `levels`: its values times 100,000, as integers, in chunks and in order.

    Args:
        public: The challenge, with its template and genome.
        gold: The challenge's folder that has the truth, which may be the same.
        phase: "leaderboard" ranks the first half, "final" the second, and "whole" both.
        noise_threshold: Positions with 0 < count <= this are left out.
        regions: Classes of regions to score apart. By default those in the gold or else the public folder.
        diagnose: Whether results get summits, and groups by resolution, region, initiator and replicate.
        saved: A file that another scorer's `save` wrote. Nothing else is then read but the template.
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
        if saved:
            self.context = ScoringContext.load(saved, public, phase, noise_threshold)
        else:
            self.context = ScoringContext(read_truth(public, gold, phase), noise_threshold, regions)
        self.truth = self.context.truth
        self.fingerprint = self.context.fingerprint
        self._diagnose = diagnose
        if diagnose:
            # These read their files on first use. Use them now, so that no entry is blamed for a fault.
            _ = self.context.regions
            _ = self.context.replicates
            _ = self.context.site_classes

    def save(self, file: Path) -> None:
        """Writes the truth and what was read with it to a file, for another scorer's `saved` argument."""
        self.context.save(file)

    def metrics(self, levels: Iterable[Array]) -> dict[str, float | None]:
        """EPIC's four metrics alone. With no bootstrap or diagnostics, it is quick enough for training."""
        histograms = self._empty_histograms({})
        scan(levels, self.truth.ranked, [histograms])
        return histograms.tally().metrics()

    def score(self, levels: Iterable[Array]) -> Result:
        """The full result: metrics, bootstrap replicates, precision-recall curve, groups and warnings."""
        result, _ = self._score(levels, [])
        return result

    def score_with_examples(self, levels: Iterable[Array]) -> tuple[Result, list[Example]]:
        """The full result, and examples of the entry's worst errors.

        The examples reveal the truth, so they are only for a user who holds the truth.
        """
        with scratch(np.int32) as store:
            examples = Examples(self.context, store)
            result, histograms = self._score(levels, [examples])
            return result, examples.found(histograms)

    def profiles(self, scores: Iterable[Array], scale: str) -> dict[str, Profiles]:
        """The jsd, profile_r and log_count_r of raw scores on this scale (log, linear or log1p).

        The key `entry` is for the scores against the truth. If there are biological replicates, keys such as
        `entry against r2` are for the scores against one replicate, and keys such as `r1 against r2` for one
        replicate against another, as a yardstick.
        """
        truths = {"entry": self.truth.counts}
        for name, counts in self.context.replicates.items():
            truths[f"entry against {name}"] = counts
        return profiles(self.context, truths, scores, scale) | self._replicate_profiles

    @cached_property
    def _replicate_profiles(self) -> dict[str, Profiles]:
        """The jsd, profile_r and log_count_r of each biological replicate against each other replicate."""
        found: dict[str, Profiles] = {}
        replicates = self.context.replicates
        for name, counts in replicates.items():
            truths = {f"{name} against {other}": replicates[other] for other in replicates if other != name}
            with open_predictions(counts, self.truth.public) as rates:
                found |= profiles(self.context, truths, rates.read(), "linear")
        return found

    def _empty_histograms(self, groups: Mapping[Hashable, Array]) -> GroupHistograms:
        """An accumulator that counts the levels of all positions, and of each group's spans of offsets."""
        counts = self.truth.counts
        context = self.context
        return GroupHistograms(
            counts.length, counts.offsets, counts.values, context.is_ranked, context.noise_threshold, groups
        )

    def _score(
        self, levels: Iterable[Array], further_accumulators: Sequence[Accumulator]
    ) -> tuple[Result, GroupHistograms]:
        """The whole result from one pass, and the histograms that the pass filled."""
        context = self.context
        template = self.truth.template
        blocks = range(bootstrap.BLOCKS)
        spans = group_spans(template)
        block_spans: dict[Hashable, Array] = {block: context.spans_of_block(block) for block in blocks}
        histograms = self._empty_histograms(block_spans | spans)
        evidence = TruthEvidence(
            template,
            context.site_classes,
            context.positives,
            context.positive_blocks,
            histograms,
            context.contig_lengths,
        )
        groups, summits = self._scan_for_groups(levels, histograms, spans, [evidence, *further_accumulators])

        positive_levels = histograms.reads.levels(context.positives)
        block_histograms = (histograms.histogram(block) for block in blocks)
        result = self.result(positive_levels, histograms.histogram(), block_histograms)
        tally = histograms.tally()
        recall, precision = tally.precision_recall(CURVE_POINTS)
        findings = [
            *tally.degeneracies(),
            *evidence.findings(),
            *bootstrap.few_blocks(context.positive_blocks),
        ]
        result = replace(
            result,
            recall=recall.round(_RECALL_DECIMALS).tolist(),
            precision=precision.round(_PRECISION_DECIMALS).tolist(),
            groups=[group for group in groups if group.positions],
            warnings=sentences(findings),
            summits=summits,
        )
        return result, histograms

    def _scan_for_groups(
        self,
        levels: Iterable[Array],
        histograms: GroupHistograms,
        span_keys: Iterable[tuple[str, str]],
        further_accumulators: Sequence[Accumulator],
    ) -> tuple[list[Group], Summits | None]:
        """Makes the pass over the levels, and returns the groups and the summits (None without `diagnose`).

        It is a method of its own so that the `Diagnosis` is freed before the bootstrap needs the memory.
        """
        with scratch(np.int32) as store:
            accumulators = [histograms, *further_accumulators]
            diagnosis = Diagnosis(self.context, store) if self._diagnose else None
            if diagnosis:
                accumulators.append(diagnosis)
            scan(joined_pieces(levels), self.truth.ranked, accumulators, self.truth.template.strand_length)

            calls = call_weights(histograms.histogram(), len(self.context.positives))
            groups = list(breakdowns(histograms, self.truth.phase, span_keys, calls))
            if not diagnosis:
                return groups, None
            groups.extend(diagnosis.groups(histograms, calls))
            return groups, diagnosis.summits()

    def result(self, positive_levels: Array, histogram: Array, block_histograms: Iterable[Array]) -> Result:
        """A `Result` with the metrics and their bootstrap replicates, but no curve, groups or warnings.

        `positive_levels` has the level of each positive. `histogram` counts all scored positions by level,
        and `block_histograms` has one such histogram for each bootstrap block.
        """
        weights = self.context.weights
        counts = self.context.counts
        blocks = self.context.positive_blocks
        tally = tally_of(positive_levels, counts, histogram)
        praucs = bootstrap.prauc_replicates(weights, block_histograms, positive_levels, blocks)
        spearmans = bootstrap.spearman_replicates(weights, positive_levels, counts, blocks)
        return Result(
            tally.defined_metrics(),
            self.fingerprint,
            positions=tally.positions,
            positives=tally.positives,
            distinct_values=int(np.count_nonzero(histogram)),
            replicates={"prauc": praucs.tolist(), "spearman": spearmans.tolist()},
        )
