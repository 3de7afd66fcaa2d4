"""Arrays in msgpack, moved whole. A Python float per base would cost more than a k-mer model does.

msgpack begins each value with a *tag*, a byte that tells its type. A list of floats is a header, and then a
tag and eight bytes for each float. NumPy can read and write that layout as an array of records.
"""

import io
import re
from collections.abc import Callable, Iterable
from typing import Any

import msgpack
import msgspec
import numpy as np
from numpy.typing import NDArray

# Makes a message's value from a map's keys and values.
MapBuilder = Callable[[Iterable[tuple[Any, Any]]], Any]

_FLOAT64_TAG = 0xCB
_MAP_TAGS = {*range(0x80, 0x90), 0xDE, 0xDF}
_SHORT_ARRAY_TAGS = range(0x90, 0xA0)
_LONG_ARRAY_HEADER_BYTES = {0xDC: 3, 0xDD: 5}  # by tag; after the tag, the header holds the length
_TAGGED_FLOAT64 = np.dtype([("tag", "u1"), ("value", ">f8")])
_TRACK_DEPTH = 4  # A track lies in the reply, in its list of tasks, in a task, and in its predictions.
_NUMERIC_DTYPE = re.compile(r"[<>|=]?(f[248]|[iu][1248])")


def as_raw_array(array: NDArray[Any]) -> dict[bytes, Any]:
    """Returns the dict that encodes an array in the format of msgpack-numpy."""
    data = np.ascontiguousarray(array).data
    return {b"nd": True, b"type": array.dtype.str, b"kind": b"", b"shape": array.shape, b"data": data}


def from_raw_array(fields: dict[Any, Any]) -> Any:
    """Decodes a dict of msgpack-numpy into an array or a number. Raises ValueError for a non-numeric type.

    The msgpack-numpy library itself would unpickle arrays of objects, which lets a peer run code here.
    """
    dtype = fields.get(b"type")
    if not (isinstance(dtype, str) and _NUMERIC_DTYPE.fullmatch(dtype)) or fields.get(b"kind"):
        raise ValueError(f"an array has the type {dtype!r:.40}, and only numbers are accepted")
    values = np.frombuffer(fields.get(b"data", b""), dtype)
    is_array = fields[b"nd"] is True
    return values.reshape(fields.get(b"shape", -1)) if is_array else values.item()


def as_float_list(array: NDArray[Any]) -> Any:
    """Returns a vector already encoded as a msgpack list of float64, or a matrix as a list of its rows.

    It is msgspec's `enc_hook`, so the encoder calls it again for each row.
    """
    if array.ndim > 1:
        return list(array)
    tagged = np.empty(len(array), _TAGGED_FLOAT64)
    tagged["tag"] = _FLOAT64_TAG
    tagged["value"] = array
    header = msgpack.Packer().pack_array_header(len(array))
    return msgspec.Raw(header + tagged.view(np.uint8).data)


def unpack_with_tracks(body: bytes, build_map: MapBuilder) -> Any:
    """Like `msgpack.unpackb`, but a long list of float64, such as a track, is returned as a NumPy array.

    A list is long if it has an `array 16` or `array 32` header, as from 16 items on. Lists that are nested
    deeper than `_TRACK_DEPTH` stay lists.
    """
    unpacker = msgpack.Unpacker(io.BytesIO(body), object_pairs_hook=build_map, max_buffer_size=len(body) + 1)
    message = _read_value(unpacker, body, build_map, depth=0)
    if unpacker.tell() < len(body):
        raise ValueError("more bytes follow the message")
    return message


def _read_value(unpacker: msgpack.Unpacker, body: bytes, build_map: MapBuilder, depth: int) -> Any:
    """Reads and returns the next value of `body`, which is nested in `depth` maps and lists.

    A long list of floats becomes an array. This is no closure in `unpack_with_tracks`, since a recursive
    closure is a reference cycle, and would keep each body in memory until the garbage collector ran.
    """
    start = unpacker.tell()
    if depth > _TRACK_DEPTH or start == len(body):
        return unpacker.unpack()
    tag = body[start]
    if tag in _MAP_TAGS:
        pairs = []
        for _ in range(unpacker.read_map_header()):
            key = unpacker.unpack()
            pairs.append((key, _read_value(unpacker, body, build_map, depth + 1)))
        return build_map(pairs)
    if tag in _SHORT_ARRAY_TAGS:
        return [
            _read_value(unpacker, body, build_map, depth + 1) for _ in range(unpacker.read_array_header())
        ]
    track = _float_list(body, start)
    if track is None:
        return unpacker.unpack()
    unpacker.skip()
    return track


def _float_list(body: bytes, start: int) -> NDArray[np.float64] | None:
    """Returns the value at the byte `start` as an array, if it is a long list of float64, or else None."""
    if body[start] not in _LONG_ARRAY_HEADER_BYTES:
        return None
    first_item = start + _LONG_ARRAY_HEADER_BYTES[body[start]]
    count = int.from_bytes(body[start + 1 : first_item], "big")
    if count == 0 or first_item + count * _TAGGED_FLOAT64.itemsize > len(body):
        return None
    tagged = np.frombuffer(body, _TAGGED_FLOAT64, count, first_item)
    if np.any(tagged["tag"] != _FLOAT64_TAG):
        return None
    return tagged["value"].astype(np.float64)
