"""A shard, which is an even share of a challenge's positions, and how its spans are run.

An *offset* is an index into one strand of the template. A *span* is the offsets of one tile or window.
"""

import time
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from epic_bench import progress
from epic_bench.array_types import Array
from epic_bench.challenge.folder import Challenge
from epic_bench.errors import InputError, ModelError, option
from epic_bench.prediction.source import Answer, Receiver, SpanPlan, ValueSource
from epic_bench.scoring.cores import keep_freed_memory
from epic_bench.storage.store import Store


@dataclass(frozen=True)
class Share:
    """Shard number `index`, counted from 0, of `count` shards."""

    index: int
    count: int

    @classmethod
    def of(cls, given: object) -> Self:
        """Returns the share for a user's pair `(i, n)`. Raises an `InputError` unless `0 <= i < n`."""
        match given:
            case (int() | np.integer() as index, int() | np.integer() as count):
                if 0 <= index < count:
                    return cls(int(index), int(count))
                raise InputError(
                    f"There is no shard {index} of {count}. Shards are counted from 0, so those of 8 are "
                    "0 to 7."
                )
        raise InputError(f"`{option('shard')}` takes two whole numbers, as in (0, 8), not {given!r:.80}.")

    def spans(self, edges: Array) -> range:
        """The numbers of the spans that begin in this share of the offsets. `edges` are the spans' bounds."""
        strand_length = int(edges[-1])
        first_offset = self.index * strand_length // self.count
        last_offset = (self.index + 1) * strand_length // self.count
        first_span, last_span = edges[:-1].searchsorted([first_offset, last_offset]).tolist()
        return range(first_span, last_span)


WHOLE = Share(0, 1)


def run_spans(
    plan: SpanPlan, spans: Array, dtype: np.dtype[Any], receive: Receiver, *, label: str, bases: int
) -> None:
    """Predicts these spans, and passes their answers to `receive`, converted to `dtype`.

    The progress display is titled `label`. `bases` is the shard's whole length on one strand, and whatever
    these spans do not cover is shown as done already.
    """
    keep_freed_memory()
    missing_bases = int(np.diff(plan.edges)[spans].sum())
    done_bases = bases - missing_bases
    with progress.timing(f"{label}: positions predicted", 2 * bases, 2 * done_bases) as advance:

        def convert_and_count(answer: Answer) -> None:
            if not np.can_cast(answer.values.dtype, dtype):
                raise ModelError(f"The model gave {dtype} at first, and then {answer.values.dtype}.")
            receive(Answer(answer.first, np.ascontiguousarray(answer.values, dtype)))
            advance(answer.values.size)

        plan.run(spans, convert_and_count)


def predict_shard(
    source: ValueSource, challenge: Challenge, store: Store, shard: int = 0, shards: int = 1
) -> dict[str, Any]:
    """Fills `store` with one shard's plus values and then its minus values, and returns its record."""
    began = time.monotonic()
    plan = source.plan(challenge)
    spans = Share(shard, shards).spans(plan.edges)
    shard_start = int(plan.edges[spans.start])
    bases = int(plan.edges[spans.stop]) - shard_start

    def write(answer: Answer) -> None:
        plus, minus = answer.values
        store.write(answer.first - shard_start, plus)
        store.write(bases + answer.first - shard_start, minus)

    run_spans(plan, np.arange(spans.start, spans.stop), store.dtype, write, label=challenge.id, bases=bases)
    return {
        "shard": shard,
        "bases": bases,
        "dtype": store.dtype.str,
        "source": source.record,
        "seconds": round(time.monotonic() - began, 3),
    }
