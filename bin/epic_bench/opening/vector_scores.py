"""Scores in a format of EPIC's scorer: text, a WIG pair or `.bin`."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from epic_bench.array_types import Array
from epic_bench.challenge.template import Template
from epic_bench.errors import InputError
from epic_bench.opening.five_decimals import exact_levels
from epic_bench.opening.wig_order import WigOrder
from epic_bench.storage.store import Store
from epic_bench.vectors.chunk import Chunk, has_five_decimals
from epic_bench.vectors.faults import FaultLog
from epic_bench.vectors.vector import Length, Vector

# One value in 64 is tested to judge whether a chunk is slow to parse. A wrong answer costs only time.
_SAMPLE_STEP = 64


class VectorScores:
    """The scores in a vector file, for several passes.

    Long decimals are far slower to parse than to load in binary. So from the first chunk that has any, the
    values are cached in the scratch file `store`, and later passes parse only the chunks before that chunk.
    """

    def __init__(self, vector: Vector, template: Template, store: Store) -> None:
        self._vector = vector
        self._template = template
        self._store = store
        self._was_opened = False
        # How many chunks come before the stored ones. None until a pass has reached the end.
        self._chunks_to_parse: int | None = None

    def levels(self) -> Iterator[Array]:
        """The values times 100,000, as integers in chunks.

        Raises `RawScoresError` at a value that is outside 0..1 or has more than five decimals.
        """
        for chunk in self._parse():
            yield chunk.dense() if chunk.are_levels else exact_levels(chunk.values())

    def read(self) -> Iterator[Array]:
        """The values in chunks. The first complete pass fills the cache, and later passes use it."""
        if self._chunks_to_parse is None:
            yield from self._parse_and_store()
        else:
            for chunk in islice(self._parse(), self._chunks_to_parse):
                yield chunk.values()
            yield from self._store.pieces(0, len(self._store))

    def _parse_and_store(self) -> Iterator[Array]:
        """The file's values in chunks. From the first chunk that is slow to parse, they are stored too."""
        unstored_chunks = 0
        stored_values = 0
        for chunk in self._parse():
            values = chunk.values()
            if stored_values or self._is_slow_to_parse(values):
                self._store.write(stored_values, values)
                stored_values += len(values)
            else:
                unstored_chunks += 1
            yield values
        self._chunks_to_parse = unstored_chunks

    def _is_slow_to_parse(self, values: Array) -> bool:
        """Whether the file is text, and a sample of these values has any with more than five decimals."""
        return self._vector.is_text and not has_five_decimals(values[::_SAMPLE_STEP]).all()

    def _parse(self) -> Iterator[Chunk]:
        """The file's chunks, from its start. Raises if it is a pipe that has been opened before."""
        is_pipe = self._vector.is_stdin or Path(str(self._vector.source)).is_fifo()
        if is_pipe and self._was_opened:
            raise InputError("The scores are read more than once, so give a file and not standard input.")
        self._was_opened = True
        fault_log = FaultLog(self._template.locate, allows_minus_infinity=True)
        return self._vector.chunks(fault_log, Length(self._template.length), WigOrder(self._template).check)
