"""A tiny stranded network, as NumPy and as ONNX, and its values worked out base by base."""

import numpy as np
import onnx
from onnx import helper, numpy_helper

from prediction.predicting import GENOME, ROWS

REACH = 4
# By strand, base and distance. Whole numbers, so that any order of summing gives the same floats.
WEIGHTS = np.random.default_rng(0).integers(-9, 10, (2, 4, 2 * REACH + 1)).astype(np.float32)


def convolve(one_hot):
    """(batch, 4, length) to (batch, 2, length - 2 * REACH)."""
    return np.einsum(
        "bclk,sck->bsl", np.lib.stride_tricks.sliding_window_view(one_hot, 2 * REACH + 1, 2), WEIGHTS
    )


def head(number, contig, position, is_turned=False):
    """What one output of the network gives a base, read forwards or on the reverse complement."""
    total = 0
    for distance in range(-REACH, REACH + 1):
        at = position - distance if is_turned else position + distance
        base = GENOME[contig][at].upper() if 0 <= at < len(GENOME[contig]) else "N"
        if base in "ACGT":
            total += WEIGHTS[number, ("TGCA" if is_turned else "ACGT").index(base), distance + REACH]
    return total


def expected(value=head):
    """In template order. `value` takes the strand's number, the contig and the position."""
    return np.array(
        [value(s, c, at) for s in (0, 1) for c, start, end in ROWS for at in range(start, end)], "f4"
    )


def save(path, nodes, shape, weights=(), kind=onnx.TensorProto.FLOAT, outputs="y", **metadata):
    graph = helper.make_graph(
        nodes,
        "network",
        [helper.make_tensor_value_info("x", kind, shape)],
        [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None) for name in outputs],
        [numpy_helper.from_array(np.asarray(value), name) for name, value in dict(weights).items()],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    helper.set_model_props(model, metadata)
    onnx.save(model, path)
    return path


def save_convolution(path, batch="batch", width=100, encoding="one-hot", **metadata):
    length, node = width + 2 * REACH, helper.make_node
    shape, first = {
        "one-hot": ([batch, 4, length], [node("Identity", ["x"], ["h"])]),
        "one-hot-last": ([batch, length, 4], [node("Transpose", ["x"], ["h"], perm=[0, 2, 1])]),
        "codes": (
            [batch, length],
            [node("Gather", ["e", "x"], ["g"]), node("Transpose", ["g"], ["h"], perm=[0, 2, 1])],
        ),
    }[encoding]
    kind = onnx.TensorProto.INT64 if encoding == "codes" else onnx.TensorProto.FLOAT
    weights = {"w": WEIGHTS, "e": np.eye(5, 4, dtype="f4")}
    return save(path, [*first, node("Conv", ["h", "w"], ["y"])], shape, weights, kind, **metadata)


def save_endless(path):
    value = helper.make_tensor_value_info
    body = helper.make_graph(
        [helper.make_node("Identity", ["go"], ["on"]), helper.make_node("Neg", ["a"], ["b"])],
        "body",
        [value("i", onnx.TensorProto.INT64, []), value("go", onnx.TensorProto.BOOL, []), value("a", 1, None)],
        [value("on", onnx.TensorProto.BOOL, []), value("b", onnx.TensorProto.FLOAT, None)],
    )
    return save(path, [helper.make_node("Loop", ["", "yes", "x"], ["y"], body=body)], [1, 100], {"yes": True})
