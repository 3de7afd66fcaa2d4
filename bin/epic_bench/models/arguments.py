"""Describes a model's further arguments for its record, so that two uses of one network are told apart."""

import hashlib
from collections.abc import Mapping
from enum import Enum
from typing import Any

import numpy as np

from epic_bench.array_types import Array
from epic_bench.models.pytorch import tensor_values

# A longer description is replaced by its checksum.
_LONGEST_TEXT = 200


def _array_content(array: Array) -> str | None:
    """Returns an array's type, shape and checksum as text, or None for an array of Python objects."""
    if array.dtype.hasobject:
        return None
    if array.ndim == 0:
        return repr(array.item())
    return f"{array.dtype}{list(array.shape)} with SHA-256 {hashlib.sha256(array.tobytes()).hexdigest()}"


def _sequence_content(items: list[Any] | tuple[Any, ...]) -> str | None:
    """Returns the items' contents as a list in text, or None if that of any item cannot be had."""
    contents = []
    for item in items:
        content = content_of(item)
        if content is None:
            return None
        contents.append(content)
    text = f"[{', '.join(contents)}]"
    if len(text) > _LONGEST_TEXT:
        return f"{len(items)} items with SHA-256 {hashlib.sha256(text.encode()).hexdigest()}"
    return text


def content_of(value: Any) -> str | None:
    """Returns text that follows a value's content and is the same in every run, or None if there is none.

    Text, numbers, arrays and tensors have one, as have lists, tuples and dicts of those. Another object's
    `repr` may hold a memory address, or leave out what matters.
    """
    if isinstance(value, np.ndarray | np.generic):
        return _array_content(np.asarray(value))
    if isinstance(value, Enum):
        return f"{type(value).__name__}.{value.name}"
    if isinstance(value, str | bytes | int | float | range | None):
        return repr(value)
    if isinstance(value, list | tuple):
        return _sequence_content(value)
    if isinstance(value, Mapping):
        return _sequence_content(list(value.items()))
    array = tensor_values(value)
    return None if array is None else _array_content(array)
