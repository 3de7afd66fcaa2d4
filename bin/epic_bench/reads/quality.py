"""What `prepare` checks in the counts, and prints: positives, replicate agreement and initiators."""

import logging
from collections.abc import Sequence
from itertools import combinations

import numpy as np

from epic_bench.array_types import Array
from epic_bench.challenge.folder import PARTS, Part
from epic_bench.challenge.initiator import MINUS, PLUS, UNKNOWN, classes_at
from epic_bench.errors import InputError
from epic_bench.reads.count_track import FEW_BASES
from epic_bench.tracks.track import STRANDS

STRONG_READS, _FEW_STRONG = 10, 50
# A quarter of all bases are initiators, so a share below the second number shows nothing.
CLEAR_GAIN, REAL_SHARE = 0.15, 0.4
SHIFTS = (0, -1, 1, -2, 2)
_BACKGROUND_SAMPLE_STEP = 7

log = logging.getLogger(__name__)


def _check_positions(where: str, initiators: Array, strong: int) -> None:
    """`initiators` are those among the `strong` sites, after each of the shifts."""
    given, best = initiators[0], initiators.max()
    if best - given <= max(CLEAR_GAIN * strong, 4 * np.sqrt(best + given)):
        return
    message = (
        f"{where}: {best / strong:.0%} of the strongest sites are initiators if moved by "
        f"{SHIFTS[initiators.argmax()]:+d}, but {given / strong:.0%} as given. Are the positions off by that "
        "much, or the strands swapped? BED and bedGraph count from 0, and CTSS and WIG from 1."
    )
    # A smaller gain may be the assay's, such as CAGE's added G.
    if best >= max(2 * given, REAL_SHARE * strong):
        raise InputError(message)
    log.warning("%s", message)


class Quality:
    def __init__(self, replicates: int, notes: Sequence[str]) -> None:
        self.notes = notes
        self.positions = dict.fromkeys(PARTS, 0)
        self.positives = dict.fromkeys(PARTS, 0)
        # For each pair of replicates, the sums of products of 1 and their two log counts.
        self._moments = {pair: np.zeros((3, 3)) for pair in combinations(range(replicates), 2)}
        # The replicates that have so far been equal to another on a strand, or to the sum of all the others.
        self._copies, self._totals = [list(self._moments) for _ in STRANDS], list(range(replicates))
        # For each replicate, the sites on each strand, and the bases with one count on both.
        self._sites = np.zeros((replicates, len(STRANDS)), int)
        self._mirrored = np.zeros(replicates, int)
        # Of the strong sites and of all, for each replicate and last for their sum, by strand.
        self._strong = np.zeros((2, replicates + 1, len(STRANDS)), int)
        self._initiators = np.zeros((*self._strong.shape, len(SHIFTS)), int)
        self._background = np.zeros(2, int)

    def add(self, part: Part, codes: Array, scored: int, sites: Sequence[tuple[Array, Array]]) -> None:
        """One contig: for each strand, the positions with reads and each replicate's counts there."""
        length = len(codes) - 2  # They have a margin of 1.
        for start in range(0, length, 1 << 22):
            sample = np.arange(start, min(start + (1 << 22), length), _BACKGROUND_SAMPLE_STEP)
            classes = classes_at(codes, sample)
            self._background += np.count_nonzero(classes & PLUS), np.count_nonzero(classes != UNKNOWN)
        self.positions[part] += 2 * scored
        for strand, (flag, (positions, counts)) in enumerate(zip((PLUS, MINUS), sites, strict=True)):
            self.positives[part] += len(positions)
            for pair, moments in self._moments.items():
                logs = np.log1p(counts[list(pair)])
                terms = np.vstack([np.ones(len(positions)), logs])[:, logs.any(axis=0)]
                moments += terms @ terms.T
            total = counts.sum(axis=0)
            self._copies[strand] = [each for each in self._copies[strand] if np.array_equal(*counts[[*each]])]
            self._totals = [each for each in self._totals if np.array_equal(2 * counts[each], total)]
            self._sites[:, strand] += np.count_nonzero(counts, axis=1)
            is_strong = np.vstack([counts, total]) >= np.reshape([STRONG_READS, 1], (2, 1, 1))
            self._strong[..., strand] += is_strong.sum(axis=2)
            for column, shift in enumerate(SHIFTS):
                is_initiator = classes_at(codes, (positions + shift).clip(0, length - 1)) & flag > 0
                self._initiators[..., strand, column] += (is_strong & is_initiator).sum(axis=2)
        (plus, plus_counts), (minus, minus_counts) = sites
        _, on_plus, on_minus = np.intersect1d(plus, minus, assume_unique=True, return_indices=True)
        shared = plus_counts[:, on_plus]
        self._mirrored += np.count_nonzero((shared > 0) & (shared == minus_counts[:, on_minus]), axis=1)

    def agreement(self) -> dict[tuple[int, int], float]:
        """Pearson's r of log(1 + count) for each pair of replicates, where either has reads."""
        agreement = {}
        for (first, second), moments in self._moments.items():
            (xx, xy), (_, yy) = moments[0, 0] * moments[1:, 1:] - np.outer(moments[0, 1:], moments[0, 1:])
            agreement[first + 1, second + 1] = float(xy / np.sqrt(xx * yy)) if xx * yy > 0 else float("nan")
        return agreement

    def initiator_shares(self) -> dict[str, float]:
        """Among each strand's strong sites."""
        counts = zip(
            STRANDS, self._initiators[0, -1, :, 0].tolist(), self._strong[0, -1].tolist(), strict=True
        )
        return {strand: initiators / strong for strand, initiators, strong in counts if strong}

    def check(self, files: Sequence[str]) -> None:
        """Refuses counts that cannot be stranded 5' ends. `files` are those of each replicate."""
        names = [f"Replicate {number} ({file})" for number, file in enumerate(files, 1)]
        for name, sites, mirrored in zip(names, self._sites, self._mirrored, strict=True):
            if not sites.all():
                raise InputError(
                    f"{name} has no reads on the scored bases of the {STRANDS[sites.argmin()]} strand. "
                    "Count each read on its own strand, and leave out a sample that has none."
                )
            if 2 * mirrored > max(sites.sum() / 2, FEW_BASES):
                raise InputError(
                    f"{name} is not stranded: {2 * mirrored / sites.sum():.0%} of its sites have the same "
                    "count on the other strand. Count the reads of each strand apart, as "
                    "`bedtools genomecov -5 -bg -strand +` and `-strand -` do."
                )
        for strand, copies in zip(STRANDS, self._copies, strict=True):
            for first, second in copies:
                raise InputError(
                    f"{names[second]} has the counts of replicate {first + 1} on the {strand} strand, so its "
                    "reads would count twice. Give each sample once."
                )
        if self._totals:
            raise InputError(
                f"{names[self._totals[0]]} is the sum of the others, so every read would count twice. "
                "Leave that file or column out."
            )
        for index, name in enumerate([*names, "The sum of the replicates"][: len(names) + (len(names) > 1)]):
            for column, strand in enumerate(STRANDS):
                # A shallow library has too few strong sites to tell by, so all its sites do.
                at = int(self._strong[0, index, column] < _FEW_STRONG), index, column
                _check_positions(
                    f"{name}, on the {strand} strand", self._initiators[at], int(self._strong[at])
                )

    def __str__(self) -> str:
        lines = [
            f"{part}: {self.positives[part]} positives among {self.positions[part]} positions"
            for part in PARTS
        ]
        for (first, second), value in self.agreement().items():
            lines.append(f"replicates {first} and {second}: Pearson r of log(1 + count) is {value:.2f}")
        shares = ", ".join(f"{share:.1%} on {strand}" for strand, share in self.initiator_shares().items())
        background = self._background[0] / max(self._background[1], 1)
        lines.append(
            f"initiators (a purine after a pyrimidine) among sites with {STRONG_READS} or more reads: "
            f"{shares or 'no such sites'}; the genome has {background:.1%}"
        )
        return "\n".join([*self.notes, *lines])
