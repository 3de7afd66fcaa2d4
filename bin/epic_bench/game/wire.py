"""GAME's three encodings of a message: JSON, msgpack, and msgpack with arrays as raw bytes."""

import json
from collections import Counter
from collections.abc import Iterable
from typing import Any

import msgpack
import msgspec
import numpy as np

from epic_bench.game.packing import as_float_list, as_raw_array, from_raw_array, unpack_with_tracks

SCHEMA_VERSION = "1.0"
JSON = "application/json"
MSGPACK = "application/msgpack"
MSGPACK_NUMPY = "application/msgpack-numpy"
FORMATS = (MSGPACK_NUMPY, MSGPACK, JSON)  # fastest first
REQUEST_FORMATS_KEY = "predictor_supported_request_formats"
RESPONSE_FORMATS_KEY = "predictor_supported_response_formats"
# The next three are EPIC Bench's extensions to GAME, which other modules ignore. A network that EPIC Bench
# serves lists its settings under this key of `/help`.
MODEL_KEY = "epic_bench_model"
# If a task has this entry, such a network answers for the opposite strand, in the order of the bases sent.
OPPOSITE_STRAND = {"strand": "opposite"}
# GAME's scale `log` names no base. A Predictor whose help has this gives natural logarithms of rates.
NATURAL_LOG = {"epic_bench_log_base": "e"}

Message = dict[str, Any]


class DecodeError(ValueError):
    """The bytes are not a message in the format that they claim."""


def base_url(host: str, port: int | str) -> str:
    """The URL of a Predictor at this host and port. An IPv6 address gets its brackets."""
    if ":" in host:
        return f"http://[{host.strip('[]')}]:{port}"
    return f"http://{host}:{port}"


def encode(message: Message, media_type: str) -> bytes:
    """Serialises a message, which may hold NumPy arrays of floats."""
    if media_type == JSON:
        return json.dumps(message, separators=(",", ":"), default=_as_plain).encode()
    pack_array = as_float_list if media_type == MSGPACK else as_raw_array
    return msgspec.msgpack.encode(message, enc_hook=pack_array)


def _build_map(pairs: Iterable[tuple[Any, Any]]) -> Any:
    """Returns a dict of these keys and values, or the array that they encode in msgpack-numpy.

    Raises ValueError for a key that is not text, and for a repeated key, with which the usual parsers would
    drop a sequence silently.
    """
    pairs = list(pairs)
    built = dict(pairs)
    if b"nd" in built:
        return from_raw_array(built)
    if not all(isinstance(key, str) for key in built):
        raise ValueError("a key is not text")
    if len(built) < len(pairs):
        uses = Counter(key for key, _ in pairs)
        repeated = [repr(key) for key, count in uses.items() if count > 1]
        raise ValueError(f"it has duplicate keys: {', '.join(repeated)}")
    return built


def decode(body: bytes, media_type: str) -> Message:
    """Parses a message, or raises `DecodeError`. From either msgpack, a list of numbers may be an array."""
    try:
        if media_type == JSON:
            message = json.loads(body, object_pairs_hook=_build_map)
        elif media_type == MSGPACK:
            message = unpack_with_tracks(body, _build_map)
        else:
            message = msgpack.unpackb(body, object_pairs_hook=_build_map)
    except (ValueError, TypeError, RecursionError, msgpack.UnpackException) as fault:
        raise DecodeError(f"not valid {media_type}: {str(fault) or type(fault).__name__}") from fault
    if not isinstance(message, dict):
        raise DecodeError(f"a {type(message).__name__} where a map of keys to values is expected")
    return message


def plain(message: Message) -> Message:
    """Returns a copy of the message in strict JSON's types: arrays as lists, and NaN or infinity as None.

    Servers written in Python often send NaN where they mean null.
    """
    return dict(json.loads(encode(message, JSON), parse_constant=lambda _: None))


def _as_plain(value: object) -> object:
    """Converts a value that JSON has no type for: NumPy's to lists or numbers, and any other to text."""
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else str(value)
