"""A tiny stranded network, as NumPy and as ONNX, and its values worked out base by base."""

import numpy as np
import onnx
from numpy.lib.stride_tricks import sliding_window_view
from onnx import helper, numpy_helper
from onnx.helper import make_node

from epic_bench import api
from prediction.predicting import GENOME, ROWS

PLUS = 0
MINUS = 1
REACH = 4  # the bases that the network sees to either side
# By strand, base and distance. Whole numbers, so that any order of summing gives the same floats.
WEIGHTS = np.random.default_rng(0).integers(-9, 10, (2, 4, 2 * REACH + 1)).astype(np.float32)


def convolve(one_hot):
    """The network: (batch, 4, length) to (batch, 2, length - 2 * REACH)."""
    windows = sliding_window_view(one_hot, 2 * REACH + 1, axis=2)
    return np.einsum("bclk,sck->bsl", windows, WEIGHTS)


def tiled(function=convolve, width=100, **settings):
    """Returns a model of a function that, like `convolve`, gives the central `width` bases."""
    return api.Model(function, width + 2 * REACH, width, **settings)


def predict_tiny(model, **options):
    """Runs a model over the challenge `tiny`, and returns its raw scores and its record."""
    record = api.predict(model, "tiny", "x.txt.gz", raw_output="x.npy", **options)
    return np.load("x.npy"), record


def raw_scores(model, **options):
    scores, _ = predict_tiny(model, **options)
    return scores


def head(number, contig, position, is_turned=False):
    """Returns what one output of the network gives a base, read forwards or on the reverse complement."""
    channel_bases = "TGCA" if is_turned else "ACGT"
    total = 0
    for distance in range(-REACH, REACH + 1):
        at = position - distance if is_turned else position + distance
        base = GENOME[contig][at].upper() if 0 <= at < len(GENOME[contig]) else "N"
        if base in channel_bases:
            total += WEIGHTS[number, channel_bases.index(base), distance + REACH]
    return total


def first_head_alone(strand, contig, position):
    """Returns a base's value if the network had only its first output, for the strand as written."""
    return head(0, contig, position, is_turned=strand == MINUS)


def both_orientations(strand, contig, position):
    """Returns the mean of a base's value and of the one that it has on the reverse complement."""
    other_strand = MINUS if strand == PLUS else PLUS
    return (head(strand, contig, position) + head(other_strand, contig, position, is_turned=True)) / 2


def expected(value=head):
    """Returns `value(strand, contig, position)` for each position of `tiny`, in template order."""
    values = [
        value(strand, contig, position)
        for strand in (PLUS, MINUS)
        for contig, start, end in ROWS
        for position in range(start, end)
    ]
    return np.array(values, "f4")


def save(path, nodes, shape, weights=(), kind=onnx.TensorProto.FLOAT, outputs="y", **metadata):
    """Saves an ONNX file whose input `x` has that shape and kind of number."""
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
    """Saves `convolve` as an ONNX file that takes that encoding."""
    length = width + 2 * REACH
    kind = onnx.TensorProto.FLOAT
    if encoding == "one-hot":
        shape = [batch, 4, length]
        nodes = [make_node("Identity", ["x"], ["one_hot"])]
    elif encoding == "one-hot-last":
        shape = [batch, length, 4]
        nodes = [make_node("Transpose", ["x"], ["one_hot"], perm=[0, 2, 1])]
    else:
        shape = [batch, length]
        kind = onnx.TensorProto.INT64
        nodes = [
            make_node("Gather", ["embedding", "x"], ["embedded"]),
            make_node("Transpose", ["embedded"], ["one_hot"], perm=[0, 2, 1]),
        ]
    nodes.append(make_node("Conv", ["one_hot", "kernel"], ["y"]))
    weights = {"kernel": WEIGHTS, "embedding": np.eye(5, 4, dtype="f4")}
    return save(path, nodes, shape, weights, kind, **metadata)


def save_endless(path):
    """Saves an ONNX file whose one loop never ends."""
    value = helper.make_tensor_value_info
    kinds = onnx.TensorProto
    body = helper.make_graph(
        [make_node("Identity", ["go"], ["go_on"]), make_node("Neg", ["before"], ["after"])],
        "body",
        [value("turn", kinds.INT64, []), value("go", kinds.BOOL, []), value("before", kinds.FLOAT, None)],
        [value("go_on", kinds.BOOL, []), value("after", kinds.FLOAT, None)],
    )
    return save(path, [make_node("Loop", ["", "yes", "x"], ["y"], body=body)], [1, 100], {"yes": True})
