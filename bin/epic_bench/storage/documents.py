"""JSON files: read within limits, checked against a type, and written whole."""

import json
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from epic_bench.errors import InputError
from epic_bench.storage.inputs import open_input
from epic_bench.storage.streams import write_text

# The largest k-mer model has 4 million numbers in about 20 MB.
MAX_BYTES = 64 * 10**6
MAX_ITEMS = 5 * 10**6
MAX_DEPTH = 100

T = TypeVar("T")


def checked(document: Any, kind: type[T], name: str | Path) -> T:
    """The document as a `kind`, which is a dataclass or any other type that msgspec knows."""
    try:
        return msgspec.convert(document, kind)
    except msgspec.ValidationError as fault:
        raise InputError(f"{name} does not fit its format: {fault!s:.300}") from fault


def write_json(path: Path, document: Any) -> None:
    """A dataclass is written as an object."""
    write_text(path, json.dumps(document, indent=1, allow_nan=False, default=vars) + "\n")


def _is_too_deep(document: Any) -> bool:
    level = [document]
    for _ in range(MAX_DEPTH + 1):
        if not (containers := [each for each in level if isinstance(each, dict | list)]):
            return False
        level = [item for each in containers for item in (each.values() if isinstance(each, dict) else each)]
    return True


def load_json(path: Path, name: str | Path | None = None) -> Any:
    """Any JSON that is within the limits of size and depth. Messages call the file `name`."""
    name = name or path
    with open_input(path, str(name)) as file:
        text = file.read(MAX_BYTES + 1)
    if len(text) > MAX_BYTES:
        raise InputError(f"{name} is larger than the limit of {MAX_BYTES // 10**6} MB for JSON.")
    # Three bytes of text can take 70 in memory.
    if sum(map(text.count, b"[{,:")) > MAX_ITEMS:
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
