"""JSON files: read within limits, checked against a type, and written whole."""

import json
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from epic_bench.errors import InputError
from epic_bench.storage.inputs import open_input
from epic_bench.storage.outputs import write_text

# The largest k-mer model has 4 million numbers in about 20 MB.
MAX_BYTES = 64 * 10**6
MAX_ITEMS = 5 * 10**6
MAX_DEPTH = 100

T = TypeVar("T")


def as_type(document: Any, kind: type[T], name: str | Path) -> T:
    """The parsed JSON `document` converted to `kind`, a dataclass or any other type that msgspec knows.

    If the document does not fit that type, the `InputError` calls it `name`.
    """
    try:
        return msgspec.convert(document, kind)
    except msgspec.ValidationError as fault:
        raise InputError(f"{name} does not fit its format: {fault!s:.300}") from fault


def write_json(path: Path, document: Any) -> None:
    """Writes indented JSON, whole or not at all. A dataclass is written as an object."""
    write_text(path, json.dumps(document, indent=1, allow_nan=False, default=vars) + "\n")


def _is_too_deep(document: Any) -> bool:
    """Whether lists and objects are nested more than `MAX_DEPTH` deep. It uses no recursion."""
    level = [document]
    for _ in range(MAX_DEPTH + 1):
        containers = [item for item in level if isinstance(item, dict | list)]
        if not containers:
            return False
        level = []
        for container in containers:
            level.extend(container.values() if isinstance(container, dict) else container)
    return True


def load_json(path: Path, name: str | Path | None = None) -> Any:
    """The parsed content of a JSON file, which messages call `name`. Raises if it is too big or deep."""
    name = name or path
    with open_input(path, str(name)) as file:
        text = file.read(MAX_BYTES + 1)
    if len(text) > MAX_BYTES:
        raise InputError(f"{name} is larger than the limit of {MAX_BYTES // 10**6} MB for JSON.")
    # Three bytes of text can take 70 in memory, so the number of items is limited too. Each key or value
    # follows one of these marks, so their count is an upper bound.
    most_items = sum(text.count(mark) for mark in (b"[", b"{", b",", b":"))
    if most_items > MAX_ITEMS:
        raise InputError(f"{name} has more keys and values than the limit of {MAX_ITEMS:,} for JSON.")
    too_deep = InputError(f"{name} is nested deeper than the limit of {MAX_DEPTH} levels for JSON.")
    try:
        document = json.loads(text)
    except ValueError as fault:
        raise InputError(f"{name} is not JSON: {fault}") from fault
    except RecursionError:
        raise too_deep from None
    if _is_too_deep(document):
        raise too_deep
    return document
