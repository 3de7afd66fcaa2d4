"""What `prepare` checks in the counts, and prints: positives, replicate agreement and initiators."""

import logging
from collections.abc import Mapping, Sequence

from epic_bench.challenge.folder import PARTS, Part
from epic_bench.challenge.joined_genome import JoinedGenome
from epic_bench.errors import InputError
from epic_bench.reads.count_track import CountTrack
from epic_bench.reads.replicates import ReplicateComparison, StrandSites
from epic_bench.reads.shifts import (
    SHIFTS,
    STRONG_READS,
    ShiftCheck,
    genome_initiator_share,
    shifted_initiators,
)
from epic_bench.reads.thresholds import how_to_overrule
from epic_bench.tracks.track import STRANDS

log = logging.getLogger(__name__)


class Quality:
    """The check of a new challenge's read counts. Printing it gives a short report.

    `positions` and `positives` are keyed by "train" and "test". `positions` is the number of scored positions
    on both strands, and `positives` is the number of those that have reads. `notes` say how the input files
    were interpreted, such as how many reads of a BAM were counted.

    Example:
        >>> quality = prepare("genome.fa", ["chr4"], "myFly", "public", bam=["rep1.bam", "rep2.bam"])
        >>> quality.positives["test"], quality.agreement()[1, 2], quality.initiator_shares()["+"]
    """

    def __init__(
        self, replicates: Sequence[CountTrack], genome: JoinedGenome, positions: Mapping[Part, int]
    ) -> None:
        self.notes = [note for replicate in replicates for note in replicate.notes]
        self.positions = dict(positions)
        self.positives = dict.fromkeys(PARTS, 0)
        self._genome_share = genome_initiator_share(genome)

        names = [f"Replicate {number} ({each.track.name})" for number, each in enumerate(replicates, 1)]
        self._comparison = ReplicateComparison(names)
        self._replicate_shifts = [
            {strand: ShiftCheck(f"{name}, on the {strand} strand", replicate.source) for strand in STRANDS}
            for name, replicate in zip(names, replicates, strict=True)
        ]
        self._sum_shifts = {
            strand: ShiftCheck(f"The sum of the replicates, on the {strand} strand", replicates[0].source)
            for strand in STRANDS
        }

    def add(self, part: Part, by_strand: Mapping[str, StrandSites], genome: JoinedGenome) -> None:
        """Adds the read counts of both strands on one batch of contigs of the train or test `part`."""
        self._comparison.add(by_strand)
        for strand, sites in by_strand.items():
            self.positives[part] += len(sites.places)
            is_initiator = shifted_initiators(genome, sites.places, strand)
            for shifts, reads in zip(self._replicate_shifts, sites.counts, strict=True):
                shifts[strand].add(reads, is_initiator)
            self._sum_shifts[strand].add(sites.counts.sum(axis=0), is_initiator)

    def check(self, as_given: bool) -> None:
        """Raises if the counts are unstranded or shifted, or if a replicate duplicates others.

        With `as_given`, nothing is raised, and only a duplicated replicate gets a warning.
        """
        repetition = self._comparison.repetition()
        if as_given:
            # Two samples can have equal counts by chance, but only if they have very few reads.
            if repetition:
                log.warning("%s", repetition)
            return
        self._comparison.check_stranded()
        if repetition:
            raise InputError(f"{repetition} {how_to_overrule()}")
        samples = list(self._replicate_shifts)
        if len(samples) > 1:
            samples.append(self._sum_shifts)
        for shifts in samples:
            for strand in STRANDS:
                shifts[strand].check()

    def agreement(self) -> dict[tuple[int, int], float]:
        """Pearson's r of log(1 + count) for each pair of replicates, over the sites where either has reads.

        Replicates are numbered from 1, so the first key is `(1, 2)`.
        """
        return self._comparison.agreement()

    def initiator_shares(self) -> dict[str, float]:
        """For "+" and "-", the share of initiators among the sites with ten or more reads in total.

        A strand with no such site is left out.
        """
        shares = {}
        for strand, shifts in self._sum_shifts.items():
            if shifts.strong.sites:
                shares[strand] = int(shifts.strong.initiators[SHIFTS.index(0)]) / shifts.strong.sites
        return shares

    def __str__(self) -> str:
        lines = list(self.notes)
        for part in PARTS:
            lines.append(f"{part}: {self.positives[part]} positives among {self.positions[part]} positions")
        for (first, second), correlation in self.agreement().items():
            lines.append(f"replicates {first} and {second}: Pearson r of log(1 + count) is {correlation:.2f}")
        shares = ", ".join(f"{share:.1%} on {strand}" for strand, share in self.initiator_shares().items())
        lines.append(
            f"initiators (a purine after a pyrimidine) among sites with {STRONG_READS} or more reads: "
            f"{shares or 'no such sites'}; the genome has {self._genome_share:.1%}"
        )
        return "\n".join(lines)
