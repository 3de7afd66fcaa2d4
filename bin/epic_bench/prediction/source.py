"""What a run needs of the model or the Predictor that gives its values.

An *offset* counts the template's positions on the plus strand, from 0. A *span* is the range of offsets that
one piece of work gives on both strands: a model's tile, or a Predictor's window.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

from epic_bench.array_types import Array
from epic_bench.challenge.folder import Challenge


class Answer(NamedTuple):
    """The finite raw scores of consecutive offsets from `first` on. `values` has the rows plus and minus."""

    first: int
    values: Array

    @property
    def last(self) -> int:
        """The offset after its last value."""
        return self.first + int(self.values.shape[1])


Receiver = Callable[[Answer], None]


class SpanPlan(Protocol):
    """A challenge cut into spans. Span `i` has the offsets from `edges[i]` up to `edges[i + 1]`.

    The cut depends on no batch size and on no number of shards.
    """

    edges: Array

    def run(self, spans: Array, receive: Receiver) -> None:
        """Predicts the spans with these ascending numbers, and hands their answers to `receive`.

        The answers come one at a time, in any order, and perhaps on another thread.
        """


class ValueSource(Protocol):
    """A model or a Predictor that has answered once, and is ready to be run.

    `probe` holds its values for a fixed sequence, in the type that all its values must have. `record` is its
    part of the prediction's record, and is complete once `plan` has been called. `circumstances` are the
    keys of that record which only say how a run was carried out, and may differ between the runs of one
    prediction.
    """

    name: str
    probe: Array
    record: dict[str, Any]
    circumstances: tuple[str, ...]

    def plan(self, challenge: Challenge) -> SpanPlan:
        """The challenge's positions, cut into this source's spans."""
