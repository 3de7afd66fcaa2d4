"""Checks a `/predict` request as a Predictor must: 400 for its form, 422 for its sequences."""

from collections import Counter
from typing import Annotated, Literal

import msgspec
import numpy as np

from epic_bench.game.wire import Message

Line = Annotated[str, msgspec.Meta(pattern=r"^(?=.*\S)[^\x00-\x1f\x7f-\x9f\ud800-\udfff]+\Z")]
TaskType = Annotated[
    str, msgspec.Meta(pattern=r"^(accessibility|expression|(binding|expression|conformation)_.+)\Z")
]


class RefusalError(Exception):
    """A request that gets an HTTP error."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class PredictionTask(msgspec.Struct):
    name: Line
    type: TaskType
    cell_type: Line
    species: Line
    scale: Literal["linear", "log"] = "linear"
    strand: object = None  # see `wire.OPPOSITE_STRAND`


class Request(msgspec.Struct):
    """Unknown keys are ignored."""

    readout: Literal["point", "track", "interaction_matrix"]
    prediction_tasks: Annotated[list[PredictionTask], msgspec.Meta(min_length=1)]
    sequences: Annotated[dict[Line, str], msgspec.Meta(min_length=1)]
    upstream_seq: str = ""
    downstream_seq: str = ""
    prediction_ranges: dict[str, list[int]] | msgspec.UnsetType = msgspec.UNSET

    def __post_init__(self) -> None:
        ((name, count),) = Counter(task.name for task in self.prediction_tasks).most_common(1)
        if count > 1:
            raise ValueError(f"the task name {name!r} is used {count} times")
        if "error" in self.sequences:
            raise ValueError("the sequence id 'error' is reserved: in a reply it marks a failed task")
        ranges = self.sequences if self.prediction_ranges is msgspec.UNSET else self.prediction_ranges
        if unpaired := ranges.keys() ^ self.sequences.keys():
            raise ValueError(f"the id {min(unpaired)!r} is in only one of sequences and prediction_ranges")

    def flanked(self, key: str) -> str:
        text = self.upstream_seq + self.sequences[key] + self.downstream_seq
        return text if _is_plain(text) else text.upper()

    def span(self, key: str, half_open: bool) -> slice:
        """What to predict of a flanked sequence."""
        length = len(self.upstream_seq) + len(self.sequences[key]) + len(self.downstream_seq)
        if not (bounds := (self.prediction_ranges or {}).get(key)):
            return slice(0, length)
        if len(bounds) != 2 or not 0 <= bounds[0] <= bounds[1] - half_open:
            needed = f"[start, end] with 0 <= start {'<' if half_open else '<='} end, or []"
            raise RefusalError(400, f"the range of {key!r} is {bounds!r:.80}, but must be {needed}")
        if bounds[1] > (largest := length - (not half_open)):
            raise RefusalError(
                422,
                f"the range of {key!r} is out of bounds: with its flanks the sequence has {length} bases, "
                f"so the largest end is {largest}",
            )
        return slice(bounds[0], bounds[1] + (not half_open))


def _is_plain(text: str) -> bool:
    """Whether all of it is `ACGTN`. On long sequences NumPy tells ten times as fast as a string's methods."""
    letters = np.frombuffer(text.encode(errors="replace"), np.uint8)
    return sum(int(np.count_nonzero(letters == base)) for base in b"ACGTN") == len(letters)


def parse_request(message: Message) -> Request:
    try:
        request = msgspec.convert(message, Request)
    except (msgspec.ValidationError, ValueError) as fault:
        raise RefusalError(400, f"{fault!s:.500}") from fault
    texts = {key: message[key] for key in ("upstream_seq", "downstream_seq") if message.get(key)}
    texts |= {f"sequence {key!r}": text for key, text in request.sequences.items()}
    for label, text in texts.items():
        if not text:
            raise RefusalError(422, f"{label} is empty")
        if not (_is_plain(text) or (text.isascii() and _is_plain(text.upper()))):
            invalid = "".join(sorted(set(text) - set("ACGTNacgtn")))
            accepted = "only A, C, G, T and N are accepted"
            raise RefusalError(422, f"{label} has invalid characters {invalid!r:.80}: {accepted}")
    return request
