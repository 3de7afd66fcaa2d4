"""The short check that `prepare` prints: positives, replicate agreement and initiator enrichment."""

import logging
from collections.abc import Sequence
from itertools import combinations

import numpy as np

from epic_bench.challenge.folder import PARTS, Part
from epic_bench.challenge.genome import base_codes
from epic_bench.challenge.initiator import MINUS, PLUS, UNKNOWN, site_classes
from epic_bench.formats.tracks import STRANDS
from epic_bench.scoring.tally import Array

STRONG_READS = 10
SHIFTS = (0, -1, 1, -2, 2)
_BACKGROUND_SAMPLE_STEP = 7

log = logging.getLogger(__name__)


class Quality:
    def __init__(self, replicates: int) -> None:
        self.positions = dict.fromkeys(PARTS, 0)
        self.positives = dict.fromkeys(PARTS, 0)
        # For each pair of replicates, the sums of products of 1 and their two log counts.
        self._moments = {pair: np.zeros((3, 3)) for pair in combinations(range(replicates), 2)}
        self._strong = np.zeros(len(STRANDS), int)
        self._initiators = np.zeros((len(STRANDS), len(SHIFTS)), int)
        self._background = np.zeros(2, int)

    def add(self, part: Part, letters: bytearray, scored: int, sites: Sequence[tuple[Array, Array]]) -> None:
        """One contig: for each strand, the positions with reads and each replicate's counts there."""
        codes = base_codes(letters, 1)
        for start in range(0, len(letters), 1 << 22):
            sample = np.arange(start, min(start + (1 << 22), len(letters)), _BACKGROUND_SAMPLE_STEP)
            classes = site_classes(codes, sample)
            self._background += np.count_nonzero(classes & PLUS), np.count_nonzero(classes != UNKNOWN)
        self.positions[part] += 2 * scored
        for strand, (flag, (positions, counts)) in enumerate(zip((PLUS, MINUS), sites, strict=True)):
            self.positives[part] += len(positions)
            for pair, moments in self._moments.items():
                logs = np.log1p(counts[list(pair)])
                terms = np.vstack([np.ones(len(positions)), logs])[:, logs.any(axis=0)]
                moments += terms @ terms.T
            strong = positions[counts.sum(axis=0) >= STRONG_READS]
            self._strong[strand] += len(strong)
            for index, shift in enumerate(SHIFTS):
                classes = site_classes(codes, (strong + shift).clip(0, len(letters) - 1))
                self._initiators[strand, index] += np.count_nonzero(classes & flag)

    def agreement(self) -> dict[tuple[int, int], float]:
        """Pearson's r of log(1 + count) for each pair of replicates, where either has reads."""
        agreement = {}
        for (first, second), moments in self._moments.items():
            (xx, xy), (_, yy) = moments[0, 0] * moments[1:, 1:] - np.outer(moments[0, 1:], moments[0, 1:])
            agreement[first + 1, second + 1] = float(xy / np.sqrt(xx * yy)) if xx * yy > 0 else float("nan")
        return agreement

    def initiator_shares(self) -> dict[str, float]:
        """Among each strand's strong sites."""
        shares = self._initiators[:, 0] / self._strong.clip(1)
        return {
            strand: float(share) for strand, share, n in zip(STRANDS, shares, self._strong, strict=True) if n
        }

    def warn(self) -> None:
        for strand, found, strong in zip(STRANDS, self._initiators, self._strong, strict=True):
            best = int(found.argmax())
            if found[best] - found[0] > max(0.15 * strong, 4 * np.sqrt(found[best] + found[0])):
                log.warning(
                    "On the %s strand, %.0f%% of the strong sites are initiators if moved by %+d, but %.0f%% "
                    "as given. Are the positions off by that much, or the strands swapped?",
                    *(strand, 100 * found[best] / strong, SHIFTS[best], 100 * found[0] / strong),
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
        return "\n".join(lines)
