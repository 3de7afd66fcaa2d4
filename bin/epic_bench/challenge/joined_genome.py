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

# The number of Ns around each contig. A lookup must not reach further than this past a contig's end.
GAP_BASES = 4

_GAP = b"N" * GAP_BASES


class JoinedGenome:
    """A genome whose contigs lie end to end in `store`, an empty scratch file of bytes.

    `contigs` yields each contig's name and letters. To free memory, the constructor may empty those
    bytearrays. `origins` has the place of each contig's first base, and `size` is the number of places.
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
            # This may be a whole chromosome, which would otherwise stay in memory while the next is read.
            sequences[-1].clear()
        self.size = place

    def _append(self, letters: bytes | bytearray) -> None:
        self._store.append(np.frombuffer(letters, np.uint8))

    def batches(self, contigs: Iterable[str] | None = None) -> Iterator[list[str]]:
        """Yields the names of `contigs`, by default all, in lists of one long contig or many short ones."""
        return in_batches(self.lengths if contigs is None else contigs, self.lengths.__getitem__)

    def origins_of(self, contigs: Sequence[str]) -> Array:
        """The place of the first base of each of these contigs."""
        return np.array([self.origins[contig] for contig in contigs], np.int64)

    def span(self, contigs: Sequence[str]) -> tuple[int, int]:
        """The half-open interval of places from the start of `contigs[0]` to the end of `contigs[-1]`."""
        last = contigs[-1]
        return self.origins[contigs[0]], self.origins[last] + self.lengths[last]

    def letters(self, start: int, stop: int) -> Array:
        """The letters at the places `start:stop`, as uint8 ASCII in the FASTA file's upper or lower case."""
        return self._store.read(start, stop)

    def codes(self, start: int, stop: int) -> Array:
        """The index in ACGTN of each base at the places `start:stop`."""
        return base_codes(self.letters(start, stop).tobytes(), margin=0)

    def words(self, starts: Array, width: int) -> Array:
        """A row for each place in `starts`, with the `width` bases from there on as indices into ACGTN.

        The places may be in any order. They are visited in sorted order, so that the file is read once, a
        chunk at a time.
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
            # Cuts each word out of the chunk, and puts it in the row that its place has in `starts`.
            letters[order[done:until]] = chunk[in_chunk[:, None] + np.arange(width)]
            done = until
        return base_codes(letters.tobytes(), margin=0).reshape(-1, width)
