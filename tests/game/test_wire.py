"""Our own packing of arrays, against the msgpack library."""

import pickle
import random
import sys

import msgpack
import numpy as np
import pytest

from epic_bench.game import wire


def raw_array(**fields):
    """A message whose `x` is one float in msgpack-numpy's layout, but for these fields."""
    layout = {"nd": True, "type": "<f8", "kind": b"", "shape": [1], "data": bytes(8)} | fields
    return msgpack.packb({"x": {key.encode(): value for key, value in layout.items()}})


@pytest.mark.parametrize("length", [0, 1, 15, 16, 2**16 - 1, 2**16])
def test_tracks_are_the_librarys_msgpack_at_each_header_size(length):
    values = np.random.default_rng(0).normal(size=length)
    predictions = {"floats": values.tolist(), "mixed": [*values.tolist(), 7]}
    plain = {"tasks": [{"predictions": predictions}], "last": None}
    body = msgpack.packb(plain)
    assert wire.plain(wire.decode(body, wire.MSGPACK)) == plain
    predictions["floats"] = values
    assert wire.encode(plain, wire.MSGPACK) == body


@pytest.mark.parametrize("dtype", ["<f2", "<f4", ">f8", "<i8", "|u1"])
def test_raw_arrays_of_numbers_are_read(dtype):
    body = raw_array(type=dtype, shape=[2], data=np.array([3, 5], dtype).tobytes())
    assert wire.decode(body, wire.MSGPACK_NUMPY)["x"].tolist() == [3, 5]


@pytest.mark.parametrize("media_type", [wire.MSGPACK, wire.MSGPACK_NUMPY])
@pytest.mark.parametrize(
    "fields",
    [
        pytest.param({"type": "|O", "kind": b"O", "data": pickle.dumps([1.0])}, id="pickled"),
        pytest.param({"type": "<c8"}, id="complex"),
        pytest.param({"type": "<U2"}, id="text"),
        pytest.param({"type": [["a", "<f8"]], "kind": b"V"}, id="records"),
        pytest.param({"shape": [10**12]}, id="a false shape"),
        pytest.param({"data": b"cut"}, id="cut short"),
        pytest.param({"data": None}, id="no data"),
    ],
)
def test_other_raw_arrays_are_refused(fields, media_type):
    with pytest.raises(wire.DecodeError):
        wire.decode(raw_array(**fields), media_type)


def test_damaged_msgpack_is_refused_or_read_as_the_library_reads_it():
    sound = msgpack.packb({"tasks": [{"name": "t", "predictions": {"a": [0.5] * 17, "b": [1.5, 2]}}]})
    chance = random.Random(0)
    cut_short = [sound[:end] for end in range(len(sound))]
    too_long = sound + b"\0"
    bodies = [*cut_short, too_long]
    for _ in range(2000):
        at = chance.randrange(len(sound))
        bodies.append(sound[:at] + chance.randbytes(1) + sound[at + 1 :])
    read = 0
    for body in bodies:
        try:
            ours = wire.decode(body, wire.MSGPACK)
        except wire.DecodeError:
            continue
        assert wire.encode(ours, wire.JSON) == wire.encode(msgpack.unpackb(body), wire.JSON)
        read += 1
    assert 0 < read < 2000


@pytest.mark.parametrize("media_type", wire.FORMATS)
def test_a_body_is_let_go_once_it_is_decoded(media_type):
    body = wire.encode({"track": np.arange(100.0)}, media_type)
    holders = sys.getrefcount(body)
    wire.decode(body, media_type)
    assert sys.getrefcount(body) == holders
