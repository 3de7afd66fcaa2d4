"""Checks a `/predict` request as a Predictor must: 400 for its form, 422 for its sequences."""

from collections import Counter
from typing import Annotated, Literal

import msgspec
import numpy as np

from epic_bench.game.wire import Message

# Text that is not blank, and has no control character and no half of a surrogate pair.
Line = Annotated[str, msgspec.Meta(pattern=r"^(?=.*\S)[^\x00-\x1f\x7f-\x9f\ud800-\udfff]+\Z")]
# GAME's types of task. Three of them take a suffix, as in `expression_pol2`.
TaskType = Annotated[
    str, msgspec.Meta(pattern=r"^(accessibility|expression|(binding|expression|conformation)_.+)\Z")
]


class RefusalError(Exception):
    """A request that gets an HTTP error."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class PredictionTask(msgspec.Struct):
    """What is to be predicted for each sequence of a request."""

    name: Line
    type: TaskType
    cell_type: Line
    species: Line
    scale: Literal["linear", "log"] = "linear"
    strand: object = None  # No part of GAME. With "opposite", a served network answers for the other strand.


class Request(msgspec.Struct):
    """A request to `/predict`. Sequences and their ranges are by id. Unknown keys are ignored."""

    readout: Literal["point", "track", "interaction_matrix"]
    prediction_tasks: Annotated[list[PredictionTask], msgspec.Meta(min_length=1)]
    sequences: Annotated[dict[Line, str], msgspec.Meta(min_length=1)]
    upstream_seq: str = ""
    downstream_seq: str = ""
    prediction_ranges: dict[str, list[int]] | msgspec.UnsetType = msgspec.UNSET

    def __post_init__(self) -> None:
        uses = Counter(task.name for task in self.prediction_tasks)
        name, count = uses.most_common(1)[0]
        if count > 1:
            raise ValueError(f"the task name {name!r} is used {count} times")
        if "error" in self.sequences:
            raise ValueError("the sequence id 'error' is reserved: in a reply it marks a failed task")
        if self.prediction_ranges is msgspec.UNSET:
            return
        unpaired = self.prediction_ranges.keys() ^ self.sequences.keys()
        if unpaired:
            raise ValueError(f"the id {min(unpaired)!r} is in only one of sequences and prediction_ranges")

    def flanked(self, key: str) -> str:
        """The sequence of this id between the request's two flanks, in upper case."""
        text = self.upstream_seq + self.sequences[key] + self.downstream_seq
        return text if _is_upper_acgtn(text) else text.upper()

    def span(self, key: str, half_open: bool) -> slice:
        """Returns the slice of the flanked sequence `key` to predict: its range, or else all of it.

        A range includes its end, unless ranges are `half_open`. A bad range raises a `RefusalError`.
        """
        length = len(self.upstream_seq) + len(self.sequences[key]) + len(self.downstream_seq)
        ranges = self.prediction_ranges or {}
        bounds = ranges.get(key)
        if not bounds:
            return slice(0, length)
        end_to_stop = 0 if half_open else 1
        if len(bounds) != 2 or not 0 <= bounds[0] < bounds[1] + end_to_stop:
            needed = f"[start, end] with 0 <= start {'<' if half_open else '<='} end, or []"
            raise RefusalError(400, f"the range of {key!r} is {bounds!r:.80}, but must be {needed}")
        start, end = bounds
        largest_end = length - end_to_stop
        if end > largest_end:
            raise RefusalError(
                422,
                f"the range of {key!r} is out of bounds: with its flanks the sequence has {length} bases, "
                f"so the largest end is {largest_end}",
            )
        return slice(start, end + end_to_stop)


def _is_upper_acgtn(text: str) -> bool:
    """Whether the text has only `ACGTN`. On long sequences, NumPy is ten times as fast as `str` methods."""
    letters = np.frombuffer(text.encode(errors="replace"), np.uint8)
    return sum(int(np.count_nonzero(letters == base)) for base in b"ACGTN") == len(letters)


def _check_bases(label: str, text: str) -> None:
    """Refuses a sequence that is empty, or has a letter other than `ACGTN` in either case."""
    if not text:
        raise RefusalError(422, f"{label} is empty")
    # `isascii` guards against non-ASCII letters whose upper case is ASCII.
    if _is_upper_acgtn(text) or (text.isascii() and _is_upper_acgtn(text.upper())):
        return
    invalid = "".join(sorted(set(text) - set("ACGTNacgtn")))
    accepted = "only A, C, G, T and N are accepted"
    raise RefusalError(422, f"{label} has invalid characters {invalid!r:.80}: {accepted}")


def parse_request(message: Message) -> Request:
    """Returns the message as a `Request`, or raises `RefusalError` for a bad structure or invalid bases."""
    try:
        request = msgspec.convert(message, Request)
    except (msgspec.ValidationError, ValueError) as fault:
        raise RefusalError(400, f"{fault!s:.500}") from fault
    flanks = {"upstream_seq": request.upstream_seq, "downstream_seq": request.downstream_seq}
    for label, text in flanks.items():
        if text:
            _check_bases(label, text)
    for key, text in request.sequences.items():
        _check_bases(f"sequence {key!r}", text)
    return request
