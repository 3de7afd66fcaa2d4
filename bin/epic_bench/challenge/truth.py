"""The part of the gold standard that a phase may see."""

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
    """In the leaderboard phase, `counts` has nothing of the second half."""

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
        length = self.template.length
        starts = range(0, length, CHUNK_BASES)
        return sum(
            int(np.count_nonzero(self.ranked.between(at, min(at + CHUNK_BASES, length)))) for at in starts
        )

    def read_replicates(self) -> dict[str, Counts]:
        """The ranked counts of each replicate by its name, such as r1. A lone one has no other to judge."""
        pattern = self.gold.replicate_pattern("test")
        files = sorted(pattern.parent.glob(pattern.name), key=lambda file: (len(file.name), file.name))
        before, after = pattern.name.split("*")
        named = {file.name.removeprefix(before).removesuffix(after): file for file in files if len(files) > 1}
        return {
            name: read_secret_counts(file, self.template.length, self.ranked) for name, file in named.items()
        }

    def _ranked_bases(self) -> Iterator[tuple[int, Array]]:
        """Which bases are ranked on either strand, a chunk at a time."""
        half = self.template.strand_length
        for start in range(0, half, CHUNK_BASES):
            stop = min(start + CHUNK_BASES, half)
            yield start, self.ranked.between(start, stop) | self.ranked.between(half + start, half + stop)

    def block_edges(self, blocks: int) -> Integers:
        """The plus-strand offsets that cut the ranked bases into equal shares."""
        if not (total := sum(np.count_nonzero(bases) for _, bases in self._ranked_bases())):
            raise InputError(f"The mask leaves no position to score in the {self.phase} phase.")
        firsts, edges, seen = np.arange(1, blocks) * total // blocks, [0], 0
        for start, bases in self._ranked_bases():
            count = int(np.count_nonzero(bases))
            if len(here := firsts[(firsts >= seen) & (firsts < seen + count)]):
                edges.extend(start + np.flatnonzero(bases)[here - seen])
            seen += count
        return np.array([*edges, self.template.strand_length], np.int64)


def read_truth(public: Challenge, gold: Challenge, phase: str) -> Truth:
    if phase not in PHASES:
        raise InputError(f"The phase is one of {', '.join(PHASES)}, not {phase!r}.")
    gold.check_counts("test")
    length = public.template.length
    ranked = Mask.everything(length)
    if phase != "whole":
        if not gold.mask_file(1).exists():
            raise InputError(f"{gold.mask_file(1)} is missing. Only the phase 'whole' needs no mask.")
        first_half = read_mask(Vector.of(gold.mask_file(1)), Length(length))
        ranked = first_half if phase == "leaderboard" else first_half.inverted()
    within = ranked if phase == "leaderboard" else None
    counts = read_secret_counts(gold.counts_file("test"), length, within)
    return Truth(public, gold, phase, counts, ranked)
