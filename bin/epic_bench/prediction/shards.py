"""One shard of a challenge's raw values, from a model or a Predictor."""

import random
import time
from collections import defaultdict
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from typing import Any, Protocol, TypeVar

import numpy as np
from isal.isal_zlib import crc32

from epic_bench import progress
from epic_bench.challenge.folder import Challenge
from epic_bench.challenge.genome import template_contigs
from epic_bench.challenge.template import Template
from epic_bench.errors import ModelError
from epic_bench.formats.store import Store
from epic_bench.game.memory import keep_freed_memory
from epic_bench.scoring.tally import Array

# What a journal holds of each span that is done. The checksum shows whether its values outlived a crash.
DONE = np.dtype([("first", "<i8"), ("last", "<i8"), ("checksum", "<u4")])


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


class Source(Protocol[S]):
    """`probe` holds its values for a fixed sequence, in its own precision. `record` describes it."""

    probe: Array
    record: dict[str, Any]

    def plan(self, template: Template) -> Sequence[S]:
        """In template order, and the same for every shard."""

    def answers(self, contigs: Contigs[S]) -> Generator[Answer, None, None]:
        """Each span with its finite plus and minus values."""


def random_bases(count: int) -> str:
    return random.Random(0).randbytes(count).translate(b"ACGT" * 64).decode()


def _contigs(challenge: Challenge, spans: list[S]) -> Contigs[S]:
    by_contig = defaultdict(list)
    for span in spans:
        by_contig[span.contig].append(span)
    for contig, letters in template_contigs(challenge.genome_file, challenge.template, set(by_contig)):
        yield letters, by_contig[contig]
        letters.clear()  # or it would be held while the next contig is read


def predict_shard(
    source: Source[Any],
    challenge: Challenge,
    store: Store,
    shard: int = 0,
    shards: int = 1,
    journal: Store | None = None,
) -> dict[str, Any]:
    """Stores the shard's plus values, then its minus values. What the journal has is not asked for again."""
    keep_freed_memory()
    began, template = time.monotonic(), challenge.template
    spans = [span for span in source.plan(template) if span.first * shards // template.strand_length == shard]
    origin, size = (spans[0].first, spans[-1].last - spans[0].first) if spans else (0, 0)

    def is_stored(first: int, last: int, checksum: int) -> bool:
        return size + last <= len(store) and checksum == crc32(
            store.read(size + first, size + last), crc32(store.read(first, last))
        )

    noted = [] if journal is None else journal.read(0, len(journal)).tolist()
    done = {(first, last) for first, last, checksum in noted if is_stored(first, last, checksum)}
    spans = [span for span in spans if (span.first - origin, span.last - origin) not in done]
    missing = sum(span.last - span.first for span in spans)
    with (
        progress.timing(f"{challenge.id}: positions predicted", 2 * size, 2 * (size - missing)) as advance,
        closing(source.answers(_contigs(challenge, spans))) as answers,
    ):
        for span, *strands in answers:
            if not np.can_cast(strands[0].dtype, store.dtype):
                raise ModelError(f"The model gave {store.dtype} at first, and then {strands[0].dtype}.")
            first, last = span.first - origin, span.last - origin
            plus, minus = (np.ascontiguousarray(values, store.dtype) for values in strands)
            store.write(first, plus)
            store.write(size + first, minus)
            if journal is not None:
                journal.append(np.array([(first, last, crc32(minus, crc32(plus)))], DONE))
            advance(2 * (last - first))
    seconds = round(time.monotonic() - began, 3)
    return {
        "shard": shard,
        "bases": size,
        "dtype": store.dtype.str,
        "seconds": seconds,
        "source": source.record,
    }
