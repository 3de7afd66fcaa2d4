"""One shard of a challenge's raw values, from a model or a Predictor."""

import logging
import time
from collections import defaultdict
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from typing import Any, Protocol, TypeVar

import numpy as np
from isal.isal_zlib import crc32

from epic_bench import progress
from epic_bench.array_types import Array
from epic_bench.challenge.folder import Challenge
from epic_bench.challenge.genome import template_contigs
from epic_bench.challenge.template import Template
from epic_bench.errors import ModelError
from epic_bench.scoring.cores import keep_freed_memory
from epic_bench.storage.store import Store

# What a journal holds of each span that is done. The checksum shows whether its values outlived a crash.
JOURNAL_ENTRY = np.dtype([("first", "<i8"), ("last", "<i8"), ("checksum", "<u4")])
# A GPU's sums differ in their last bits from run to run. Two trainings of one network differ by far more.
_TOLERANCE = 1e-5
_RECHECKED_SPANS = 8

log = logging.getLogger(__name__)


class Span(Protocol):
    """What is asked for at one time: the plus-strand offsets from `first` to `last`, on both strands."""

    @property
    def contig(self) -> str: ...
    @property
    def first(self) -> int: ...
    @property
    def last(self) -> int: ...


S = TypeVar("S", bound=Span)
Contigs = Iterator[tuple[bytearray, list[S]]]
Answer = tuple[Span, Array, Array]


class ValueSource(Protocol[S]):
    """`probe` holds its values for a fixed sequence, in its own precision. `record` describes it."""

    name: str
    probe: Array
    record: dict[str, Any]

    def plan(self, template: Template) -> Sequence[S]:
        """In template order, and the same for every shard."""

    def answers(self, contigs: Contigs[S]) -> Generator[Answer, None, None]:
        """Each span with its finite plus and minus values."""


def _contigs(challenge: Challenge, spans: list[S]) -> Contigs[S]:
    by_contig = defaultdict(list)
    for span in spans:
        by_contig[span.contig].append(span)
    for contig, letters in template_contigs(challenge.genome_file, challenge.template, set(by_contig)):
        yield letters, by_contig[contig]
        letters.clear()  # or it would be held while the next contig is read


class _ShardLayout:
    """Where the spans' values lie in a store: all plus values, and then all minus values."""

    def __init__(self, spans: Sequence[Span], store: Store) -> None:
        self.origin, self.size = (spans[0].first, spans[-1].last - spans[0].first) if spans else (0, 0)
        self._store = store

    def write(self, span: Span, values: Array) -> None:
        for strand in (0, 1):
            self._store.write(strand * self.size + span.first - self.origin, values[strand])

    def read(self, span: Span) -> Array:
        """Empty, if the store ends before them."""
        first, last = span.first - self.origin, span.last - self.origin
        if self.size + last > len(self._store):
            return np.empty(0)
        return np.stack([self._store.read(at + first, at + last) for at in (0, self.size)])


def _missing(
    source: ValueSource[S], challenge: Challenge, spans: list[S], shard: _ShardLayout, journal: Store
) -> list[S]:
    """What is not stored yet. No name or file vouches for a model, so it has to give a sample again."""
    checksums = {(first, last): checksum for first, last, checksum in journal.read(0, len(journal)).tolist()}
    peaks = {}
    for index, span in enumerate(spans):
        if (span.first, span.last) in checksums:
            values = shard.read(span)
            if values.size and crc32(values) == checksums[span.first, span.last]:
                peaks[index] = values.max()
    if not peaks:
        return spans
    # The highest value is among them, since two models may agree on the flat rest.
    step = max(len(peaks) // _RECHECKED_SPANS, _RECHECKED_SPANS)
    sample = sorted({min(peaks), *list(peaks)[::-step], max(peaks, key=peaks.__getitem__)})
    agreements = []
    for answered, *strands in source.answers(_contigs(challenge, [spans[index] for index in sample])):
        stored = shard.read(answered).astype(np.float64)
        agreements.append(np.allclose(strands, stored, _TOLERANCE, _TOLERANCE * stored.std()))
    if not all(agreements):
        log.warning("The unfinished values are of another model, and are dropped.")
        journal.clear()
        return spans
    return [span for index, span in enumerate(spans) if index not in peaks]


def predict_shard(
    source: ValueSource[Any],
    challenge: Challenge,
    store: Store,
    shard: int = 0,
    shards: int = 1,
    journal: Store | None = None,
) -> dict[str, Any]:
    """Fills the store, and gives the shard's record. What the journal has is not asked for again."""
    keep_freed_memory()
    began, template = time.monotonic(), challenge.template
    spans = [span for span in source.plan(template) if span.first * shards // template.strand_length == shard]
    layout = _ShardLayout(spans, store)
    if journal is not None:
        spans = _missing(source, challenge, spans, layout, journal)
    done = layout.size - sum(span.last - span.first for span in spans)
    with (
        progress.timing(f"{challenge.id}: positions predicted", 2 * layout.size, 2 * done) as advance,
        closing(source.answers(_contigs(challenge, spans))) as answers,
    ):
        for span, *strands in answers:
            if not np.can_cast(strands[0].dtype, store.dtype):
                raise ModelError(f"The model gave {store.dtype} at first, and then {strands[0].dtype}.")
            layout.write(span, values := np.stack(strands, dtype=store.dtype))
            if journal is not None:
                journal.append(np.array([(span.first, span.last, crc32(values))], JOURNAL_ENTRY))
            advance(values.size)
    record = {"shard": shard, "bases": layout.size, "dtype": store.dtype.str, "source": source.record}
    return record | {"seconds": round(time.monotonic() - began, 3)}
