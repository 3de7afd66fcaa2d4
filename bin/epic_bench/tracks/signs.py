"""Whether a track's minus strand is written as negative numbers, as genome browsers like it."""

from dataclasses import dataclass

import numpy as np

from epic_bench.array_types import Array

# The two thresholds only ever refuse a track. No reading is chosen by them.
# A strand with at least this share of rows of either sign has noise around 0.
NOISE_SHARE = 0.1
# No model gives its two strands shares of negative scores that lie this far apart.
UNLIKE_SHARES = 0.5

_LARGEST_TO_SQUARE = 1e100  # The sum of the squares stays finite.


@dataclass
class Signs:
    """How many of one strand's values are negative, and how large those are. Zeros and infinities aside."""

    rows: int = 0
    negative_rows: int = 0
    squares: float = 0
    negative_squares: float = 0

    def add(self, values: Array) -> None:
        """Counts the values of some more rows."""
        signed = values[np.isfinite(values) & (values != 0)]
        signed = signed.clip(-_LARGEST_TO_SQUARE, _LARGEST_TO_SQUARE)
        negative = signed[signed < 0]
        self.rows += len(signed)
        self.negative_rows += len(negative)
        self.squares += float(np.square(signed).sum())
        self.negative_squares += float(np.square(negative).sum())

    @property
    def positive_rows(self) -> int:
        return self.rows - self.negative_rows

    @property
    def share(self) -> float:
        """The share of the rows that are negative."""
        return self.negative_rows / self.rows if self.rows else 0.0

    @property
    def peak_share(self) -> float:
        """The share of negative rows when each weighs as much as its square, so that the peaks decide."""
        return self.negative_squares / self.squares if self.squares else 0.0

    @property
    def is_noisy(self) -> bool:
        """Whether both signs are common."""
        return NOISE_SHARE < self.share < 1 - NOISE_SHARE


def is_negated(plus: Signs, minus: Signs) -> bool:
    """Whether the signs part the strands exactly: no negative row on plus, and only such rows on minus."""
    return plus.negative_rows == 0 and minus.negative_rows > 0 and minus.positive_rows == 0


def is_ambiguous(plus: Signs, minus: Signs) -> bool:
    """Whether the minus strand of a track of scores may or may not have been negated.

    Signed scores, such as logits, look alike on both strands, and negated ones part the strands exactly.
    Anything between those two is ambiguous.
    """
    if is_negated(plus, minus):
        # With nothing on the plus strand, the negative numbers may as well be logarithms.
        return plus.rows == 0
    if plus.rows == 0 or minus.rows == 0:
        return False
    if abs(plus.share - minus.share) >= UNLIKE_SHARES:
        return True
    # Noise around 0 has both signs whether it is negated or not, so only the peaks tell.
    return plus.is_noisy and minus.is_noisy and abs(plus.peak_share - minus.peak_share) >= UNLIKE_SHARES
