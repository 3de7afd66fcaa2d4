"""The part of the gold standard that a phase may see.

The test positions have two halves. The phase `leaderboard` ranks entries on the first, `final` on the
second, and `whole` on both.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from epic_bench.array_types import Array, Integers
from epic_bench.challenge.folder import Challenge
from epic_bench.challenge.template import CHUNK_BASES, Template
from epic_bench.errors import InputError
from epic_bench.vectors.counts import Counts
from epic_bench.vectors.mask import Mask, read_mask
from epic_bench.vectors.sparse_counts import read_secret_counts
from epic_bench.vectors.vector import Length, Vector

PHASES = ("leaderboard", "final", "whole")


@dataclass(frozen=True)
class Truth:
    """A challenge's test counts, and the positions that the phase ranks on.

    `public` and `gold` are its public and its secret folder, which may be the same. In the leaderboard
    phase, `counts` has nothing of the second half.
    """

    public: Challenge
    gold: Challenge
    phase: str
    counts: Counts
    ranked: Mask

    @property
    def template(self) -> Template:
        return self.public.template

    @cached_property
    def ranked_positions(self) -> int:
        """How many positions the phase ranks on, over both strands."""
        length = self.template.length
        total = 0
        for start in range(0, length, CHUNK_BASES):
            stop = min(start + CHUNK_BASES, length)
            total += int(np.count_nonzero(self.ranked.between(start, stop)))
        return total

    def read_replicates(self) -> dict[str, Counts]:
        """The ranked counts of each replicate by its name, such as r1. Empty unless there are two or more."""
        files = self.gold.replicate_files("test")
        if len(files) < 2:
            return {}
        length = self.template.length
        return {name: read_secret_counts(file, length, self.ranked) for name, file in files.items()}

    def _ranked_bases(self) -> Iterator[tuple[int, Array]]:
        """For each chunk of bases: its first offset, and which of them are ranked on either strand."""
        strand_length = self.template.strand_length
        for start in range(0, strand_length, CHUNK_BASES):
            stop = min(start + CHUNK_BASES, strand_length)
            on_plus = self.ranked.between(start, stop)
            on_minus = self.ranked.between(strand_length + start, strand_length + stop)
            yield start, on_plus | on_minus

    def block_edges(self, blocks: int) -> Integers:
        """The plus-strand offsets that cut the ranked bases into so many equal shares, with both ends."""
        total = sum(np.count_nonzero(is_ranked) for _, is_ranked in self._ranked_bases())
        if not total:
            raise InputError(f"The mask leaves no position to score in the {self.phase} phase.")
        # A cut is the number of ranked bases that come before a block.
        cuts = np.arange(1, blocks) * total // blocks
        edges = [0]
        bases_before = 0
        for start, is_ranked in self._ranked_bases():
            bases = int(np.count_nonzero(is_ranked))
            cuts_in_chunk = cuts[(cuts >= bases_before) & (cuts < bases_before + bases)]
            if len(cuts_in_chunk):
                ranked_offsets = start + np.flatnonzero(is_ranked)
                edges.extend(ranked_offsets[cuts_in_chunk - bases_before])
            bases_before += bases
        return np.array([*edges, self.template.strand_length], np.int64)


def _ranked_mask(gold: Challenge, phase: str, length: int) -> Mask:
    """The positions that the phase ranks on, among all `length` of the test part."""
    if phase == "whole":
        return Mask.everything(length)
    mask_file = gold.mask_file(1)
    if not mask_file.exists():
        raise InputError(f"{mask_file} is missing. Only the phase 'whole' needs no mask.")
    first_half = read_mask(Vector.of(mask_file), Length(length))
    return first_half if phase == "leaderboard" else first_half.inverted()


def read_truth(public: Challenge, gold: Challenge, phase: str) -> Truth:
    """What the phase may see of the truth, given the challenge's public and its secret folder."""
    if phase not in PHASES:
        raise InputError(f"The phase is one of {', '.join(PHASES)}, not {phase!r}.")
    gold.check_counts("test")
    length = public.template.length
    ranked = _ranked_mask(gold, phase, length)
    # The second half stays secret until the end, so the leaderboard phase does not even hold its counts.
    visible = ranked if phase == "leaderboard" else None
    counts = read_secret_counts(gold.counts_file("test"), length, visible)
    return Truth(public, gold, phase, counts, ranked)
