"""A whole genome as one sequence in a scratch file, so that any base can be looked up in little memory.

The contigs lie end to end, with a few Ns around each. A *place* is an index into that sequence. With
places, one call into NumPy serves thousands of short scaffolds.
"""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from epic_bench.array_types import Array
from epic_bench.challenge.genome import base_codes, in_batches
from epic_bench.challenge.template import CHUNK_BASES
from epic_bench.storage.store import Store

# So many Ns lie between contigs. A look at the bases around a site must not reach further.
GAP_BASES = 4

_GAP = b"N" * GAP_BASES


class JoinedGenome:
    """Writes the contigs, each a name and its letters, to an empty store of bytes.

    `origins` has the place of each contig's first base, and `size` is the number of places.
    """

    def __init__(self, contigs: Iterable[tuple[str, bytearray]], store: Store) -> None:
        self._store = store
        self.lengths: dict[str, int] = {}
        self.origins: dict[str, int] = {}
        self._append(_GAP)
        place = GAP_BASES
        for batch in in_batches(contigs, length_of=lambda contig: len(contig[1])):
            for name, letters in batch:
                self.lengths[name] = len(letters)
                self.origins[name] = place
                place += len(letters) + GAP_BASES
            sequences = [letters for _, letters in batch]
            self._append(sequences[0] if len(batch) == 1 else _GAP.join(sequences))
            self._append(_GAP)
            # It may be a whole chromosome, which would otherwise be held while the next is read.
            sequences[-1].clear()
        self.size = place

    def _append(self, letters: bytes | bytearray) -> None:
        self._store.append(np.frombuffer(letters, np.uint8))

    def batches(self, contigs: Iterable[str] | None = None) -> Iterator[list[str]]:
        """These contigs, or all, in order: in lists of one long contig, or of many short ones."""
        return in_batches(self.lengths if contigs is None else contigs, self.lengths.__getitem__)

    def origins_of(self, contigs: Sequence[str]) -> Array:
        """The place of each of these contigs' first base."""
        return np.array([self.origins[contig] for contig in contigs], np.int64)

    def span(self, contigs: Sequence[str]) -> tuple[int, int]:
        """The place of the first of these contigs' first base, and the place after the last one's last."""
        last = contigs[-1]
        return self.origins[contigs[0]], self.origins[last] + self.lengths[last]

    def letters(self, start: int, stop: int) -> Array:
        """The letters from one place up to another, as uint8 and in the case that the file had."""
        return self._store.read(start, stop)

    def codes(self, start: int, stop: int) -> Array:
        """The index in ACGTN of each base from one place up to another."""
        return base_codes(self.letters(start, stop).tobytes(), margin=0)

    def words(self, starts: Array, width: int) -> Array:
        """The codes of `width` bases from each of these places on, with a row for each place.

        The places may be in any order. They are sorted, so that the file is read once, a chunk at a time.
        """
        letters = np.empty((len(starts), width), np.uint8)
        order = np.argsort(starts, kind="stable")
        ascending = starts[order]
        done = 0
        while done < len(starts):
            first_place = int(ascending[done])
            until = int(ascending.searchsorted(first_place + CHUNK_BASES))
            chunk = self.letters(first_place, int(ascending[until - 1]) + width)
            in_chunk = ascending[done:until] - first_place
            letters[order[done:until]] = chunk[in_chunk[:, None] + np.arange(width)]
            done = until
        return base_codes(letters.tobytes(), margin=0).reshape(-1, width)
