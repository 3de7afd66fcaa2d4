"""Whether a track's minus strand is written as negative numbers, as genome browsers like it.

The signs of the rows usually tell. Where they would not, `convert` leaves a note in the file that it writes.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from epic_bench.array_types import Array
from epic_bench.storage.streams import open_bytes
from epic_bench.tracks.bigwig import NOTE_OFFSET, is_bigwig

# The first line of a BED, and unused bytes of a bigWig, may be one of these. Stored files rely on the words.
NEGATED_NOTE = b"# EPIC Bench: the values of the minus strand are negated.\n"
NOT_NEGATED_NOTE = b"# EPIC Bench: the values of the minus strand are not negated.\n"
_NOTE_BYTES = 100  # Room for either note, even after a byte-order mark.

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


def note_for(plus: Signs, minus: Signs, *, was_negated: bool) -> bytes:
    """The note that a track with these signs needs to be read back. It is empty if the signs alone tell."""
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
