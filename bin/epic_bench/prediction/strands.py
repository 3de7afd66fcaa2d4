"""Whether a model tells the strands apart. GAME has no strand, and many Predictors give both the same."""

from collections.abc import Iterable

import numpy as np

from epic_bench.array_types import Array
from epic_bench.scoring.tally import correlation

SAMPLE_BASES = 250_000
# An unstranded model's two tracks differ only by rounding, so their correlation is at least this.
SAME_STRAND_CORRELATION = 0.99


def tells_strands_apart(pieces: Iterable[Array], strand_length: int, bin_size: int) -> bool:
    """Whether the two strands' values differ, judged by their correlation at evenly spaced bases.

    `pieces` are all values in template order, and no piece spans both strands. The strands' bins may lie half
    a bin apart, which makes even an unstranded model's tracks differ. So the threshold is scaled by the plus
    track's autocorrelation at a lag of three quarters of a bin, which such tracks still exceed.
    """
    step = strand_length // SAMPLE_BASES + 1
    lag = 3 * bin_size // 4
    sampled = []
    lagged = []
    start = 0
    for piece in pieces:
        # Picks every `step`th base, counted from the strand's start, so that both strands get the same bases.
        start_on_strand = start % strand_length
        first_pick = -start_on_strand % step
        picks = np.arange(first_pick, len(piece), step)
        sampled.append(piece[picks])
        lagged.append(piece.take(picks + lag, mode="clip"))
        start += len(piece)
    plus, minus = np.split(np.concatenate(sampled, dtype=float), 2)
    plus_further_on, _ = np.split(np.concatenate(lagged, dtype=float), 2)

    if np.array_equal(plus, minus):
        return False
    autocorrelation = correlation(plus, plus_further_on) or 1
    return correlation(plus, minus) < SAME_STRAND_CORRELATION * autocorrelation
