"""Whether a Predictor tells the strands apart. GAME has no strand, and most models give both the same."""

from collections.abc import Iterable, Iterator

import numpy as np

from epic_bench.scoring.tally import Array, correlation

SAMPLE_BASES = 250_000
# An unstranded model's two tracks differ only by what its arithmetic adds.
SAME_STRAND_CORRELATION = 0.99


class StrandSample:
    """Evenly spaced values of a vector, at the same bases of both strands."""

    def __init__(self, strand_length: int, bin_size: int) -> None:
        self._strand_length = strand_length
        self._step = strand_length // SAMPLE_BASES + 1
        # The strands' bins may lie half a bin apart, which makes even an unstranded model's tracks differ.
        # They are then still more alike than one track is to itself somewhat further on.
        self._lag = 3 * bin_size // 4
        self._values: list[Array] = []
        self._further_on: list[Array] = []

    def watch(self, pieces: Iterable[Array]) -> Iterator[Array]:
        """Passes the pieces on. None of them may span both strands."""
        start = 0
        for piece in pieces:
            picked = np.arange(-(start % self._strand_length) % self._step, len(piece), self._step)
            self._values.append(piece[picked])
            self._further_on.append(piece.take(picked + self._lag, mode="clip"))
            start += len(piece)
            yield piece

    def tells_strands_apart(self) -> bool:
        plus, minus = np.split(np.concatenate(self._values), 2)
        further_on = np.concatenate(self._further_on)[: len(plus)]
        alike = SAME_STRAND_CORRELATION * (correlation(plus, further_on) or 1)
        return bool(np.any(plus != minus)) and correlation(plus, minus) < alike
