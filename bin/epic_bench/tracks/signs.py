"""Whether a minus strand is written as negative numbers, as genome browsers like it."""

from dataclasses import dataclass

import numpy as np

from epic_bench.array_types import Array

STRAY_SHARE = 0.1
UNLIKE_SHARES = 0.5


@dataclass
class Signs:
    """Of one strand's finite values that are not 0."""

    rows: int = 0
    negative_rows: int = 0
    squares: float = 0
    negative_squares: float = 0

    def add(self, values: Array) -> None:
        values = values[np.isfinite(values) & (values != 0)].clip(-1e100, 1e100)
        negative = values[values < 0]
        self.rows += len(values)
        self.negative_rows += len(negative)
        self.squares += float(np.square(values).sum())
        self.negative_squares += float(np.square(negative).sum())

    @property
    def share(self) -> float:
        """Of the rows that are negative."""
        return self.negative_rows / (self.rows or 1)

    @property
    def peak_share(self) -> float:
        """The same, with each row weighed by its square, so that the peaks decide."""
        return self.negative_squares / (self.squares or 1)


def is_negated(plus: Signs, minus: Signs) -> bool:
    return plus.share <= STRAY_SHARE and minus.share >= 1 - STRAY_SHARE


def is_ambiguous(plus: Signs, minus: Signs) -> bool:
    """Signed scores, such as logits, look alike on both strands. These do not, nor are plainly negated."""
    if is_negated(plus, minus) or not (plus.rows and minus.rows):
        return False
    # A background of noise around 0 has both signs either way.
    is_noisy = all(STRAY_SHARE < each.share < 1 - STRAY_SHARE for each in (plus, minus))
    peaks_differ = is_noisy and abs(plus.peak_share - minus.peak_share) >= UNLIKE_SHARES
    return peaks_differ or abs(plus.share - minus.share) >= UNLIKE_SHARES
