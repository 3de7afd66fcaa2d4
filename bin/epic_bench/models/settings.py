"""The settings that state what a network is, read from Python values, from `--set` or from ONNX metadata."""

import sys
from collections.abc import Callable, Mapping
from typing import Annotated, Any, Literal, NamedTuple

import msgspec
import numpy as np

from epic_bench.challenge.encoding import Encoding
from epic_bench.errors import InputError

Scale = Literal["log", "linear", "log1p"]

_Count = Annotated[int, msgspec.Meta(ge=1)]
_Index = Annotated[int, msgspec.Meta(ge=0)]
_Channels = Annotated[tuple[_Index, ...], msgspec.Meta(min_length=1, max_length=2)]
_PositiveFloat = Annotated[float, msgspec.Meta(gt=0, le=sys.float_info.max)]


class _Setting(NamedTuple):
    """How one setting is parsed, and how an error describes its valid values."""

    read: Callable[[Any], Any]  # It returns the value in its type, or raises ValueError.
    wanted: str  # completes "KEY must be ..."


def _reader_of(kind: Any) -> Callable[[Any], Any]:
    """Returns a function that converts a value or its text to the type `kind`, ignoring letter case."""
    return lambda value: msgspec.convert(str(value).strip().lower(), kind, strict=False)


def _as_list(value: Any) -> list[Any]:
    """Returns the items of a sequence, or of a text such as `0,1` or `["a", "b"]`, or else the one value."""
    if isinstance(value, str):
        words = value.strip("[]() ").removesuffix(",").split(",")
        return [word.strip("\"' ") for word in words]
    if isinstance(value, list | tuple | range):
        return list(value)
    return list(np.atleast_1d(value).tolist())


def _read_channels(value: Any) -> Any:
    """Returns a tuple of one or two indexes."""
    return msgspec.convert([str(each) for each in _as_list(value)], _Channels, strict=False)


def _read_select(value: Any) -> Any:
    """Returns a function as it is, or else a tuple of one or two keys or indexes."""
    if callable(value):
        return value
    keys = tuple(int(key) if isinstance(key, np.integer) else key for key in _as_list(value))
    if len(keys) not in (1, 2) or not all(isinstance(key, int | str) and key != "" for key in keys):
        raise ValueError(value)
    return keys


def _read_alphabet(value: Any) -> str:
    """Returns the alphabet in upper case. Raises ValueError unless it is ACGT or ACGTN in some order."""
    letters = str(value).strip().upper()
    if sorted(letters) not in (sorted("ACGT"), sorted("ACGTN")):
        raise ValueError(value)
    return letters


_COUNT = _Setting(_reader_of(_Count), "a whole number above 0")
_BOOLEAN = _Setting(_reader_of(bool), "true or false")

# Each is also an argument of `Model`, which says what it means.
SETTINGS = {
    "scale": _Setting(_reader_of(Scale), "log or linear, or else log1p"),
    "select": _Setting(_read_select, "the key or index of one output, or of two"),
    "channels": _Setting(_read_channels, "PLUS[,MINUS]"),
    "total_channels": _Setting(_read_channels, "one channel, or PLUS,MINUS"),
    "encoding": _Setting(_reader_of(Encoding), "one of one-hot, one-hot-last, codes"),
    "alphabet": _Setting(_read_alphabet, "A, C, G, T and perhaps N, each once and in any order"),
    "hot": _Setting(_reader_of(_PositiveFloat), "a number above 0"),
    "input_length": _COUNT,
    "output_length": _COUNT,
    "bin_size": _COUNT,
    "crop": _Setting(_reader_of(_Index), "a whole number from 0 up"),
    "joined_strands": _BOOLEAN,
    "centred": _BOOLEAN,
    "average_orientations": _BOOLEAN,
    "name": _Setting(str, "text"),
}


def read_settings(given: Mapping[str, Any]) -> tuple[dict[str, Any], list[str]]:
    """Returns the valid settings converted to their types, and a message for each unknown or invalid one.

    A setting whose value is None is left out.
    """
    settings = {}
    faults = []
    for key, value in given.items():
        if key not in SETTINGS:
            faults.append(f"There is no setting {key!r:.80}, only {', '.join(SETTINGS)}.")
        elif value is not None:
            try:
                settings[key] = SETTINGS[key].read(value)
            except ValueError:
                faults.append(f"{key} must be {SETTINGS[key].wanted}, not {value!r:.80}.")
    return settings, faults


def checked_settings(given: Mapping[str, Any]) -> dict[str, Any]:
    """Returns the settings in their types, or raises an error that names all the bad ones."""
    settings, faults = read_settings(given)
    if faults:
        raise InputError(" ".join(faults))
    return settings
