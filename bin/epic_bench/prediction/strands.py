"""Whether a Predictor tells the strands apart. GAME has no strand, and most models give both the same."""

from collections.abc import Iterable

import numpy as np

from epic_bench.array_types import Array
from epic_bench.scoring.tally import correlation

SAMPLE_BASES = 250_000
# An unstranded model's two tracks differ only by what its arithmetic adds.
SAME_STRAND_CORRELATION = 0.99


def tells_strands_apart(pieces: Iterable[Array], strand_length: int, bin_size: int) -> bool:
    """From evenly spaced values, at the same bases of both strands. No piece may span both."""
    # The strands' bins may lie half a bin apart, which makes even an unstranded model's tracks differ.
    # They are then still more alike than one track is to itself somewhat further on.
    step, lag, start, samples = strand_length // SAMPLE_BASES + 1, 3 * bin_size // 4, 0, []
    for piece in pieces:
        picked = np.arange(-(start % strand_length) % step, len(piece), step)
        samples.append(piece.take([picked, picked + lag], mode="clip"))
        start += len(piece)
    (plus, further_on), (minus, _) = np.hsplit(np.hstack(samples, dtype=float), 2)
    alike = SAME_STRAND_CORRELATION * (correlation(plus, further_on) or 1)
    return bool(np.any(plus != minus)) and correlation(plus, minus) < alike
