"""Scores, replicates and diagnosis of a submission on a challenge, from one pass over its levels."""

import hashlib
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Literal

import numpy as np

from epic_bench.challenge.folder import Challenge
from epic_bench.challenge.truth import read_truth
from epic_bench.errors import InputError
from epic_bench.evaluation import breakdowns as divisions
from epic_bench.evaluation.vectors import check_noise_threshold
from epic_bench.formats.chunk import TOP_LEVEL, Array
from epic_bench.scoring import bootstrap
from epic_bench.scoring.accumulators import LEVEL_SCORES, Census, Picker
from epic_bench.scoring.result import Fingerprint, Group, Result
from epic_bench.scoring.slips import STRAND_NAMES, Layout, rounding_warning, slip_warning
from epic_bench.scoring.tally import Tally

COUNT_LEVELS = {"1": 0, "2-9": 2, "10-99": 10, "100+": 100, "": np.inf}
SLIP_SAMPLE = 50_000
CURVE_POINTS = 200


def _digest(*arrays: Array) -> str:
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(np.ascontiguousarray(array, array.dtype.newbyteorder("<")).reshape(-1).data)
    return digest.hexdigest()


def _tally(levels: Array, counts: Array, histogram: Array) -> Tally:
    tally = Tally(levels / TOP_LEVEL, counts)
    tally.add(LEVEL_SCORES, histogram)
    return tally


def _histogram(levels: Array) -> Array:
    return np.bincount(levels, minlength=len(LEVEL_SCORES))


def _group(by: Literal["part", "strand", "contig", "count"], name: str, tally: Tally) -> Group:
    return Group(by, name, tally.positions, tally.positives, tally.defined_metrics())


class Judge:
    """Reads a challenge's truth once, for any number of submissions."""

    def __init__(self, public: Challenge, gold: Challenge, phase: str, noise_threshold: float) -> None:
        check_noise_threshold(noise_threshold)
        self.template, self.phase = public.template, phase
        truth = read_truth(gold, phase, self.template.length)
        self.ranked, self.offsets, self.counts = truth.ranked, truth.counts.offsets, truth.counts.values
        self.is_ranked, self.is_noise = self.ranked.at(self.offsets), self.counts <= noise_threshold
        self.is_positive = self.is_ranked & ~self.is_noise
        if not (positions := divisions.count_ranked(self.ranked, self.template)):
            raise InputError(f"{gold.mask_file(1)} leaves no position to score in the {phase} phase.")
        self.blocks = divisions.by_block(self.ranked, self.template, positions)
        self.strands = divisions.by_strand(self.template)
        self.contigs, self.contig_names = divisions.by_contig(self.template)
        draws = bootstrap.raw_draws(public.id)
        self.weights = bootstrap.exponential_weights(draws)
        self.fingerprint = Fingerprint(
            phase,
            float(noise_threshold),
            truth=_digest(
                np.array([self.template.length]), self.offsets[self.is_ranked], self.counts[self.is_ranked]
            ),
            mask=_digest(self.ranked.bits),
            bootstrap=_digest(draws, self.blocks.starts),
        )

    def assess(self, pieces: Iterable[Array]) -> Result:
        """`pieces` are the submission's levels, in order."""
        layout = Layout(self.template.offsets, self.template.contig_offsets)
        samples = [self._sample(strand) for strand in range(len(STRAND_NAMES))]
        moves = [layout.moves(sample, strand) for strand, (sample, _) in enumerate(samples)]
        wanted = np.unique(
            np.concatenate([self.offsets, *(each for move in moves for each in move.values())])
        )
        picker = Picker(wanted, np.int64)
        census = Census(self.template.length, [self.blocks, self.strands, self.contigs])
        start = 0
        for piece in pieces:
            picker.pick(start, piece)
            census.add(start, piece, self.ranked.between(start, start + len(piece)))
            start += len(piece)

        levels = picker.at(self.offsets)
        census.remove(self.offsets[self.is_noise], levels[self.is_noise], self.is_ranked[self.is_noise])
        by_block, by_strand, _ = census.tables
        histogram = by_strand.sum(axis=0)
        scores, counts = levels[self.is_positive], self.counts[self.is_positive]
        blocks = self.blocks.group_at(self.offsets[self.is_positive])
        tally = _tally(scores, counts, histogram)

        warnings: list[str | None] = [cause.capitalize() for cause in tally.degeneracies()]
        for strand, ((sample, positives), move) in enumerate(zip(samples, moves, strict=True)):
            moved = {slip: picker.at(offsets) for slip, offsets in move.items()}
            sample_blocks = self.blocks.group_at(sample)
            warnings.append(
                slip_warning(strand, picker.at(sample), moved, sample_blocks, positives, list(by_strand))
            )
        warnings.append(rounding_warning(histogram) if histogram.any() else None)
        warnings.append(bootstrap.few_blocks_warning(blocks))

        recall, precision = tally.precision_recall(CURVE_POINTS)
        return Result(
            tally.defined_metrics(),
            self.fingerprint,
            positions=tally.positions,
            positives=tally.positives,
            distinct_values=int(np.count_nonzero(histogram)),
            replicates={
                "prauc": bootstrap.prauc_replicates(self.weights, by_block, scores, blocks).tolist(),
                "spearman": bootstrap.spearman_replicates(self.weights, scores, counts, blocks).tolist(),
            },
            recall=recall.round(6).tolist(),
            precision=precision.round(8).tolist(),
            groups=[group for group in self._groups(census, levels, histogram) if group.positions],
            warnings=[warning for warning in warnings if warning],
        )

    def _sample(self, strand: int) -> tuple[Array, int]:
        """Evenly spread positives of one strand, and how many it has in all."""
        own = self.offsets[self.is_positive & (self.strands.group_at(self.offsets) == strand)]
        return own[:: len(own) // SLIP_SAMPLE + 1], len(own)

    def _groups(self, census: Census, levels: Array, ranked: Array) -> Iterator[Group]:
        def tally(chosen: Array, histogram: Array) -> Tally:
            return _tally(levels[chosen & ~self.is_noise], self.counts[chosen & ~self.is_noise], histogram)

        if self.phase == "final":
            yield _group("part", "first_half", tally(~self.is_ranked, census.unselected))
            yield _group("part", "second_half", tally(self.is_ranked, ranked))
            yield _group("part", "whole", tally(np.ones(len(levels), bool), ranked + census.unselected))
        strands, contigs = self.strands.group_at(self.offsets), self.contigs.group_at(self.offsets)
        for number, name in enumerate(STRAND_NAMES):
            yield _group(
                "strand", name, tally(self.is_ranked & (strands == number), census.tables[1][number])
            )
        for number, name in enumerate(self.contig_names):
            yield _group(
                "contig", name, tally(self.is_ranked & (contigs == number), census.tables[2][number])
            )
        negatives = ranked - _histogram(levels[self.is_positive])
        for (name, least), (_, limit) in pairwise(COUNT_LEVELS.items()):
            chosen = self.is_positive & (self.counts >= least) & (self.counts < limit)
            if chosen.any():
                yield _group("count", name, tally(chosen, negatives + _histogram(levels[chosen])))
