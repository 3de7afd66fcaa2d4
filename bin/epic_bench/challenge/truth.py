"""The part of the gold standard that a phase may see.

The test positions have two halves. The phase `leaderboard` ranks entries on the first, `final` on the
second, and `whole` on both. A position is *ranked* if the phase scores entries on it. An *offset* is an index
into the test positions, which list the plus strand first and then the minus strand.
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
    """A challenge's test counts, and the mask of the positions that the phase ranks on.

    `public` and `gold` are the challenge's public and secret folders, which may be the same. In the
    leaderboard phase, `counts` leaves out the second half's reads. In the other phases it has both halves.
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
        """Loads each replicate's counts at the ranked positions, by the replicate's name, such as r1.

        The result is empty unless there are two or more replicates.
        """
        files = self.gold.replicate_files("test")
        if len(files) < 2:
            return {}
        length = self.template.length
        return {name: read_secret_counts(file, length, self.ranked) for name, file in files.items()}

    def _ranked_bases(self) -> Iterator[tuple[int, Array]]:
        """Yields each chunk's first plus-strand offset, and whether each base is ranked on either strand."""
        strand_length = self.template.strand_length
        for start in range(0, strand_length, CHUNK_BASES):
            stop = min(start + CHUNK_BASES, strand_length)
            on_plus = self.ranked.between(start, stop)
            on_minus = self.ranked.between(strand_length + start, strand_length + stop)
            yield start, on_plus | on_minus

    def block_edges(self, blocks: int) -> Integers:
        """The plus-strand offsets that cut the template into `blocks` blocks with equally many ranked bases.

        There are `blocks + 1` edges, from 0 to the strand's length. Raises if no base is ranked.
        """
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
    """The mask of the positions that the phase ranks on. `length` is the number of test positions."""
    if phase == "whole":
        return Mask.everything(length)
    mask_file = gold.mask_file(1)
    if not mask_file.exists():
        raise InputError(f"{mask_file} is missing. Only the phase 'whole' needs no mask.")
    first_half = read_mask(Vector.of(mask_file), Length(length))
    return first_half if phase == "leaderboard" else first_half.inverted()


def read_truth(public: Challenge, gold: Challenge, phase: str) -> Truth:
    """Loads the `Truth` for a phase, from the challenge's `public` folder and its secret folder `gold`."""
    if phase not in PHASES:
        raise InputError(f"The phase is one of {', '.join(PHASES)}, not {phase!r}.")
    gold.check_counts("test")
    length = public.template.length
    ranked = _ranked_mask(gold, phase, length)
    # The second half stays secret until the end, so the leaderboard phase does not even hold its counts.
    visible = ranked if phase == "leaderboard" else None
    counts = read_secret_counts(gold.counts_file("test"), length, visible)
    return Truth(public, gold, phase, counts, ranked)
