"""Whether a track's minus strand is *negated*: written as negative numbers, for a genome browser.

The signs of the values usually settle this. Where they would not, `convert` writes a *note* into the file:
one line of text that says whether the minus strand is negated.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from epic_bench.array_types import Array
from epic_bench.storage.streams import open_bytes
from epic_bench.tracks.bigwig import NOTE_OFFSET, is_bigwig

# A note is a BED's first line, or lies in unused bytes of a bigWig. Stored files rely on these exact words.
NEGATED_NOTE = b"# EPIC Bench: the values of the minus strand are negated.\n"
NOT_NEGATED_NOTE = b"# EPIC Bench: the values of the minus strand are not negated.\n"
_NOTE_BYTES = 100  # Room for either note, even after a byte-order mark.

# These two thresholds only decide whether a track is refused as ambiguous, never whether it is negated.
# A strand has noise around 0 if each of the two signs has more than this share of its rows.
NOISE_SHARE = 0.1
# No model gives its two strands shares of negative scores that lie this far apart.
UNLIKE_SHARES = 0.5

_LARGEST_TO_SQUARE = 1e100  # The sum of the squares stays finite.


@dataclass
class Signs:
    """Counts and sums of squares of one strand's values, in all and for the negative values alone.

    Zeros, NaN and infinities are ignored.
    """

    rows: int = 0
    negative_rows: int = 0
    squares: float = 0
    negative_squares: float = 0

    def add(self, values: Array) -> None:
        """Counts the values of some more rows."""
        is_signed = np.isfinite(values) & (values != 0)
        signed = values[is_signed].astype(np.float64, copy=False)
        signed.clip(-_LARGEST_TO_SQUARE, _LARGEST_TO_SQUARE, out=signed)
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
        """The negative values' share of the sum of squares, which the largest peaks dominate."""
        return self.negative_squares / self.squares if self.squares else 0.0

    @property
    def is_noisy(self) -> bool:
        """Whether positive and negative values each make up more than `NOISE_SHARE` of the rows."""
        return NOISE_SHARE < self.share < 1 - NOISE_SHARE


def is_negated(plus: Signs, minus: Signs) -> bool:
    """Whether the plus strand has no negative value, and the minus has negative values but no positive."""
    return plus.negative_rows == 0 and minus.negative_rows > 0 and minus.positive_rows == 0


def is_ambiguous(plus: Signs, minus: Signs) -> bool:
    """Whether the signs leave it open if the minus strand of a track of scores was negated.

    Signed scores, such as logits, are negative about equally often on both strands. A negated track is
    negative on the minus strand alone. A track between those two patterns is ambiguous, and so is a negative
    minus strand beside a plus strand with no non-zero value.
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


def note_for(plus: Signs, minus: Signs, *, was_negated: bool) -> bytes:
    """The note to write into a track with these signs, or b"" if the signs alone show `was_negated`."""
    minus_is_all_zeros = minus.rows == 0
    is_read_rightly = minus_is_all_zeros or is_negated(plus, minus) == was_negated
    if is_read_rightly and not is_ambiguous(plus, minus):
        return b""
    return NEGATED_NOTE if was_negated else NOT_NEGATED_NOTE


def noted_negation(path: Path) -> bool | None:
    """Whether the note in a track's file says that the minus strand is negated, or None if it has no note."""
    if not path.is_file():  # A look into a pipe would take its first rows away.
        return None
    offset = NOTE_OFFSET if is_bigwig(path) else 0
    with open_bytes(path) as stream:
        start = stream.read(offset + _NOTE_BYTES)[offset:]
    # The line's end is left out, since an editor may have changed it.
    if NEGATED_NOTE.rstrip() in start:
        return True
    if NOT_NEGATED_NOTE.rstrip() in start:
        return False
    return None
