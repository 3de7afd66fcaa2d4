"""The part of the gold standard that a phase may see."""

from dataclasses import dataclass

from epic_bench.challenge.folder import Challenge
from epic_bench.errors import InputError
from epic_bench.formats.counts import Counts, read_counts
from epic_bench.formats.mask import Mask, read_mask
from epic_bench.formats.vector import Length, Vector

PHASES = ("leaderboard", "final", "whole")


@dataclass(frozen=True)
class Truth:
    """In the leaderboard phase, `counts` has nothing of the second half."""

    counts: Counts
    ranked: Mask


def read_truth(gold: Challenge, phase: str, length: int) -> Truth:
    if phase not in PHASES:
        raise InputError(f"The phase is one of {', '.join(PHASES)}, not {phase!r}.")
    if not gold.counts_file("test").exists():
        raise InputError(
            f"{gold.counts_file('test')} is missing, so {gold.id} cannot be scored. "
            "`epic-bench holdout` makes a challenge with a truth from the train data."
        )
    ranked = Mask.everything(length)
    if phase != "whole":
        if not gold.mask_file(1).exists():
            raise InputError(f"{gold.mask_file(1)} is missing. Only the phase 'whole' needs no mask.")
        first_half = read_mask(Vector.of(gold.mask_file(1)), Length(length))
        ranked = first_half if phase == "leaderboard" else first_half.inverted()
    within = ranked if phase == "leaderboard" else None
    counts = read_counts(Vector.of(gold.counts_file("test")), Length(length), within=within, secret=True)
    return Truth(counts, ranked)
