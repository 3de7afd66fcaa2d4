"""Arrays in msgpack, moved whole. A Python float per base would cost more than a k-mer model does."""

import io
import re
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import msgpack
import msgspec
import numpy as np
from numpy.typing import NDArray

MapBuilder = Callable[[Iterable[tuple[Any, Any]]], Any]

_FLOAT64_TAG = 0xCB
_MAP_TAGS = {*range(0x80, 0x90), 0xDE, 0xDF}
_SHORT_ARRAY_TAGS = range(0x90, 0xA0)
_LONG_ARRAY_HEADER_BYTES = {0xDC: 3, 0xDD: 5}
_TAGGED_FLOAT64 = np.dtype([("tag", "u1"), ("value", ">f8")])
_TRACK_DEPTH = 4  # reply, its tasks, a task, its predictions
_NUMERIC_DTYPE = re.compile(r"[<>|=]?(f[248]|[iu][1248])")


def as_raw_array(array: NDArray[Any]) -> dict[bytes, Any]:
    """The layout of msgpack-numpy."""
    data = np.ascontiguousarray(array).data
    return {b"nd": True, b"type": array.dtype.str, b"kind": b"", b"shape": array.shape, b"data": data}


def from_raw_array(fields: dict[Any, Any]) -> Any:
    """The msgpack-numpy library would unpickle arrays of objects, which lets a peer run code here."""
    dtype = fields.get(b"type")
    if not (isinstance(dtype, str) and _NUMERIC_DTYPE.fullmatch(dtype)) or fields.get(b"kind"):
        raise ValueError(f"an array has the type {dtype!r:.40}, and only numbers are accepted")
    values = np.frombuffer(fields.get(b"data", b""), dtype)
    return values.reshape(fields.get(b"shape", -1)) if fields[b"nd"] is True else values.item()


def as_float_list(array: NDArray[Any]) -> Any:
    """A vector as the bytes of a plain msgpack list, and a matrix as its rows."""
    if array.ndim > 1:
        return list(array)
    tagged = np.empty(len(array), _TAGGED_FLOAT64)
    tagged["tag"], tagged["value"] = _FLOAT64_TAG, array
    return msgspec.Raw(msgpack.Packer().pack_array_header(len(array)) + tagged.view(np.uint8).data)


def unpack_with_tracks(body: bytes, build_map: MapBuilder) -> Any:
    """Like `msgpack.unpackb`, but a long list of float64 no deeper than a track comes as an array."""
    unpacker = msgpack.Unpacker(io.BytesIO(body), object_pairs_hook=build_map, max_buffer_size=len(body) + 1)
    message = _read(unpacker, body, build_map, 0)
    if unpacker.tell() < len(body):
        raise ValueError("more bytes follow the message")
    return message


def _read(unpacker: msgpack.Unpacker, body: bytes, build_map: MapBuilder, depth: int) -> Any:
    """As a closure this would refer to itself, and keep each body until the garbage collector ran."""
    start, inner = unpacker.tell(), partial(_read, unpacker, body, build_map, depth + 1)
    if depth > _TRACK_DEPTH or start == len(body):
        return unpacker.unpack()
    if body[start] in _MAP_TAGS:
        return build_map((unpacker.unpack(), inner()) for _ in range(unpacker.read_map_header()))
    if body[start] in _SHORT_ARRAY_TAGS:
        return [inner() for _ in range(unpacker.read_array_header())]
    if (track := _float_list(body, start)) is None:
        return unpacker.unpack()
    unpacker.skip()
    return track


def _float_list(body: bytes, start: int) -> NDArray[np.float64] | None:
    if body[start] not in _LONG_ARRAY_HEADER_BYTES:
        return None
    first = start + _LONG_ARRAY_HEADER_BYTES[body[start]]
    count = int.from_bytes(body[start + 1 : first], "big")
    if not 0 < count * _TAGGED_FLOAT64.itemsize <= len(body) - first:
        return None
    tagged = np.frombuffer(body, _TAGGED_FLOAT64, count, first)
    return tagged["value"].astype(np.float64) if (tagged["tag"] == _FLOAT64_TAG).all() else None
