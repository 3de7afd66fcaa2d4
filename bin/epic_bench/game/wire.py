"""GAME's three encodings of a message: JSON, msgpack, and msgpack with arrays as raw bytes."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import msgpack
import numpy as np
from numpy.typing import NDArray

SCHEMA_VERSION = "1.0"
JSON = "application/json"
MSGPACK = "application/msgpack"
MSGPACK_NUMPY = "application/msgpack-numpy"
FORMATS = (MSGPACK_NUMPY, MSGPACK, JSON)  # fastest first
REQUEST_FORMATS_KEY = "predictor_supported_request_formats"
RESPONSE_FORMATS_KEY = "predictor_supported_response_formats"

Message = dict[str, Any]

_NUMERIC_DTYPE = re.compile(r"[<>|=]?(f[248]|[iu][1248])")
_FLOAT64_TAG = 0xCB
_BIN32_TAG = b"\xc6"
_TAGGED_FLOAT64 = np.dtype([("tag", "u1"), ("value", ">f8")])


class DecodeError(ValueError):
    """The bytes are not a message in the format that they claim."""


def base_url(host: str, port: int | str) -> str:
    return f"http://[{host.strip('[]')}]:{port}" if ":" in host else f"http://{host}:{port}"


def encode(message: Message, media_type: str) -> bytes:
    """Serialises a message, which may hold NumPy arrays of floats."""
    if media_type == JSON:
        return json.dumps(message, separators=(",", ":"), default=_as_plain).encode()
    return b"".join(_pack(message, msgpack.Packer(default=_as_plain), raw=media_type == MSGPACK_NUMPY))


def decode(body: bytes, media_type: str) -> Message:
    """Parses a message. A repeated key is refused, since the usual parsers would drop a sequence silently."""
    repeated: list[str] = []

    def build_map(pairs: Iterable[tuple[Any, Any]]) -> Any:
        pairs = list(pairs)
        built = dict(pairs)
        if b"nd" in built:
            return _unpack_array(built)
        if bytes in map(type, built):
            raise ValueError("a key is binary, not text")
        if len(built) < len(pairs):
            repeated.extend(key for key, count in Counter(key for key, _ in pairs).items() if count > 1)
        return built

    parse = json.loads if media_type == JSON else msgpack.unpackb
    try:
        message = parse(body, object_pairs_hook=build_map)
    except (ValueError, TypeError, RecursionError) as fault:
        raise DecodeError(f"not valid {media_type}: {str(fault) or type(fault).__name__}") from fault
    if repeated:
        raise DecodeError(f"ambiguous, with duplicate keys: {', '.join(map(repr, dict.fromkeys(repeated)))}")
    if not isinstance(message, dict):
        raise DecodeError(f"a {type(message).__name__} where a map of keys to values is expected")
    return message


def plain(message: Message) -> Message:
    """A copy in JSON's own types, whichever format the message came in."""
    return decode(encode(message, JSON), JSON)


def _as_plain(value: object) -> object:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else str(value)


def _pack(value: object, packer: msgpack.Packer, *, raw: bool) -> Iterator[bytes | memoryview]:
    """Walks the message so that arrays are written whole, with no Python float per base."""
    if isinstance(value, dict):
        yield packer.pack_map_header(len(value))
        for key, item in value.items():
            yield packer.pack(key)
            yield from _pack(item, packer, raw=raw)
    elif isinstance(value, np.ndarray) and raw:
        yield from _pack_raw_array(value, packer)
    elif isinstance(value, np.ndarray) and value.ndim == 1:
        tagged = np.empty(len(value), _TAGGED_FLOAT64)
        tagged["tag"], tagged["value"] = _FLOAT64_TAG, value
        yield packer.pack_array_header(len(value))
        yield tagged.view(np.uint8).data
    elif isinstance(value, list | np.ndarray):
        yield packer.pack_array_header(len(value))
        for item in value:
            yield from _pack(item, packer, raw=raw)
    else:
        yield packer.pack(value)


def _pack_raw_array(array: NDArray[Any], packer: msgpack.Packer) -> Iterator[bytes | memoryview]:
    yield packer.pack_map_header(5)
    yield from map(
        packer.pack, (b"nd", True, b"type", array.dtype.str, b"kind", b"", b"shape", array.shape, b"data")
    )
    yield _BIN32_TAG + array.nbytes.to_bytes(4, "big")
    yield np.ascontiguousarray(array).data


def _unpack_array(fields: dict[Any, Any]) -> Any:
    """The msgpack-numpy library would unpickle arrays of objects, which lets a peer run code here."""
    dtype = fields.get(b"type")
    if not (isinstance(dtype, str) and _NUMERIC_DTYPE.fullmatch(dtype)) or fields.get(b"kind"):
        raise ValueError(f"an array has the type {dtype!r:.40}, and only numbers are accepted")
    values = np.frombuffer(fields.get(b"data", b""), dtype)
    return values.reshape(fields.get(b"shape", -1)) if fields[b"nd"] is True else values.item()
