"""Checks a `/predict` request as a Predictor must: 400 for its form, 422 for its sequences."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from epic_bench.game.wire import OPPOSITE_STRAND, Message

READOUTS = ("point", "track", "interaction_matrix")
SCALES = ("linear", "log")
TASK_KEYS = ("name", "type", "cell_type", "species")

_TYPE = re.compile(r"accessibility|expression|(binding|expression|conformation)_.+", re.DOTALL)
_TYPE_NAMES = "accessibility, expression, binding_<name>, expression_<name>, conformation_<name>"
_FLANK_KEYS = ("upstream_seq", "downstream_seq")
_MOST_FINDINGS = 20


class RefusalError(Exception):
    """A request that gets an HTTP error, with one message per finding."""

    def __init__(self, status: int, *findings: str) -> None:
        super().__init__(*findings)
        self.status = status
        self.findings = findings


@dataclass(frozen=True)
class Request:
    readout: str
    tasks: list[dict[str, str]]
    sequences: dict[str, str]
    upstream: str
    downstream: str
    spans: dict[str, slice]  # what to predict of each flanked sequence

    def flanked(self, sequence_id: str) -> str:
        text = self.upstream + self.sequences[sequence_id] + self.downstream
        return text if _is_plain(text) else text.upper()


def _is_plain(text: str) -> bool:
    """Whether all of it is `ACGTN`. On long sequences NumPy tells ten times as fast as a string's methods."""
    letters = np.frombuffer(text.encode(errors="replace"), np.uint8)
    return sum(int(np.count_nonzero(letters == base)) for base in b"ACGTN") == len(letters)


def parse_request(message: Message, *, half_open: bool = False) -> Request:
    """Raises `RefusalError` with the findings of the first stage that has any. Unknown keys are ignored."""
    _refuse(400, _missing_keys(message, ("readout", "prediction_tasks", "sequences")))
    _refuse(400, _form_findings(message, half_open))
    _refuse(422, _base_findings(message))
    upstream, downstream = (message.get(key, "") for key in _FLANK_KEYS)
    lengths = {key: len(upstream) + len(text) + len(downstream) for key, text in message["sequences"].items()}
    spans = {key: slice(0, length) for key, length in lengths.items()}
    for key, bounds in message.get("prediction_ranges", {}).items():
        if bounds:
            spans[key] = slice(bounds[0], bounds[1] + (not half_open))
    _refuse(
        422,
        (
            f"the range of {key!r} is out of bounds: with its flanks the sequence has {length} bases, "
            f"so the largest end is {length - (not half_open)}"
            for key, length in lengths.items()
            if spans[key].stop > length
        ),
    )
    tasks = [
        {key: task[key] for key in (*TASK_KEYS, "scale", *OPPOSITE_STRAND) if key in task}
        for task in message["prediction_tasks"]
    ]
    return Request(message["readout"], tasks, message["sequences"], upstream, downstream, spans)


def _refuse(status: int, findings: Iterator[str]) -> None:
    if first := list(islice(findings, _MOST_FINDINGS)):
        raise RefusalError(status, *first)


def _is_one_of(value: object, choices: tuple[str, ...]) -> bool:
    return isinstance(value, str) and value in choices


def _is_line(value: object) -> bool:
    return isinstance(value, str) and value.isprintable() and value.strip() != ""


def _missing_keys(holder: Message, keys: tuple[str, ...]) -> Iterator[str]:
    return (f"the required key {key!r} is missing" for key in keys if key not in holder)


def _form_findings(message: Message, half_open: bool) -> Iterator[str]:
    if not _is_one_of(message["readout"], READOUTS):
        yield f"readout {message['readout']!r:.80} is not one of {', '.join(READOUTS)}"
    yield from _task_list_findings(message["prediction_tasks"])
    yield from (f"{key} must be a string" for key in _FLANK_KEYS if not isinstance(message.get(key, ""), str))
    sequences = message["sequences"]
    if not isinstance(sequences, dict) or not sequences:
        yield "sequences must map at least one id to a string of bases"
        return
    for key, text in sequences.items():
        if key == "error":
            yield "the sequence id 'error' is reserved: in a reply it marks a failed task"
        elif not _is_line(key):
            yield f"the sequence id {key!r:.80} is blank or holds a control character"
        if not isinstance(text, str):
            yield f"sequence {key!r} must be a string"
    if "prediction_ranges" in message:
        yield from _range_findings(message["prediction_ranges"], sequences, half_open)


def _task_list_findings(tasks: Any) -> Iterator[str]:
    if not (isinstance(tasks, list) and tasks and all(isinstance(task, dict) for task in tasks)):
        yield "prediction_tasks must be a list of at least one map"
        return
    for number, task in enumerate(tasks, start=1):
        yield from (f"prediction task {number}: {finding}" for finding in _task_findings(task))
    names = Counter(task["name"] for task in tasks if isinstance(task.get("name"), str))
    yield from (f"the task name {name!r} is used {count} times" for name, count in names.items() if count > 1)


def _task_findings(task: Message) -> Iterator[str]:
    yield from _missing_keys(task, TASK_KEYS)
    for key in TASK_KEYS:
        if key in task and not _is_line(task[key]):
            yield f"{key} must be a non-empty string on one line, not {task[key]!r:.80}"
    kind = task.get("type")
    if isinstance(kind, str) and not _TYPE.fullmatch(kind):
        yield f"type {kind!r:.80} is not one of {_TYPE_NAMES}"
    if "scale" in task and not _is_one_of(task["scale"], SCALES):
        yield f"scale {task['scale']!r:.80} is not one of {', '.join(SCALES)}"


def _range_findings(ranges: Any, sequences: Message, half_open: bool) -> Iterator[str]:
    if not isinstance(ranges, dict):
        yield "prediction_ranges must map each sequence id to [start, end] or []"
        return
    for key in sorted(ranges.keys() ^ sequences.keys()):
        yield f"the id {key!r} is in only one of sequences and prediction_ranges"
    for key, bounds in ranges.items():
        if not (isinstance(bounds, list) and list(map(type, bounds)) in ([], [int, int])):
            yield f"the range of {key!r} must be two whole numbers or [], not {bounds!r:.80}"
        elif bounds and not 0 <= bounds[0] <= bounds[1] - half_open:
            yield f"the range of {key!r} is {bounds}, but needs 0 <= start {'<' if half_open else '<='} end"


def _base_findings(message: Message) -> Iterator[str]:
    texts = {key: message[key] for key in _FLANK_KEYS if message.get(key)}
    texts |= {f"sequence {key!r}": text for key, text in message["sequences"].items()}
    for label, text in texts.items():
        if not text:
            yield f"{label} is empty"
        elif not (_is_plain(text) or (text.isascii() and _is_plain(text.upper()))):
            strangers = "".join(sorted(set(text) - set("ACGTNacgtn")))
            yield f"{label} has invalid characters {strangers!r:.80}: only A, C, G, T and N are accepted"
