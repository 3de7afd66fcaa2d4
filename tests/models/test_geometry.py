"""Probes read a network as what it is. Each is held to a twin whose geometry is stated."""

import json
import tracemalloc
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import log_softmax, softmax

from epic_bench import api
from epic_bench.models.geometry import find_geometry
from models.networks import REACH, convolve, expected, predict_tiny, raw_scores
from places import ROOT
from prediction.predicting import GENOME, invoke, started

RANDOM = np.random.default_rng(1)
DENSE_WEIGHTS = RANDOM.normal(size=(4 * 400, 400))
WEIGHTS_BY_PLACE = RANDOM.normal(size=(2, 200))
# The shapes of one sequence's values.
TWO_ROWS = (2, -1)
ONE_ROW = (-1,)
either_shape = pytest.mark.parametrize("shape", [TWO_ROWS, ONE_ROW], ids=["rows", "joined"])


class Found(NamedTuple):
    """What a prediction's record says of the geometry."""

    crop: int = 0
    bin_size: int = 1
    joined_strands: bool = False


def predicted(function, *lengths, **stated):
    """Returns a function's raw scores, and the geometry that was found."""
    scores, record = predict_tiny(api.Model(function, *lengths, **stated))
    return scores, Found(*(record["model"][key] for key in Found._fields))


def scores_of(function, *lengths, **stated):
    return raw_scores(api.Model(function, *lengths, **stated))


def geometry_of(function, *lengths, **stated):
    _, found = predicted(function, *lengths, **stated)
    return found


def reshaped(function, shape):
    """Returns the function with each sequence's values in that shape."""
    return lambda batch: function(batch).reshape(len(batch), *shape)


def central(batch, width=200):
    values = convolve(batch)
    start = (values.shape[2] - width) // 2
    return values[..., start : start + width]


def binned(batch, size, bins):
    return central(batch, size * bins).reshape(len(batch), 2, bins, size).sum(axis=3)


def pad_bases(values, before, after):
    return np.pad(values, ((0, 0), (0, 0), (before, after)))


def padded(batch, reach=60):
    """Each value also counts the As within `reach` bases, and none past the tile's ends."""
    window = 2 * reach + 1
    running_counts = np.cumsum(pad_bases(batch[:, :1], reach + 1, reach), axis=2)
    local = convolve(pad_bases(batch, REACH, REACH))
    return local + running_counts[..., window:] - running_counts[..., :-window]


def dense(batch):
    return batch.reshape(len(batch), -1) @ DENSE_WEIGHTS


joined = reshaped(central, ONE_ROW)


@pytest.mark.parametrize("output_length", [None, 200, 400])
def test_joined_strands(output_length):
    scores, found = predicted(joined, 400, output_length)
    assert found == Found(joined_strands=True)
    assert np.array_equal(scores, expected())


@pytest.mark.parametrize(("size", "bins"), [(1, 200), (2, 200), (7, 40), (8, 32), (10, 40), (13, 20)])
@either_shape
def test_bins(size, bins, shape):
    network = partial(binned, size=size, bins=bins)
    scores, found = predicted(reshaped(network, shape), 500)
    assert found == Found(bin_size=size, joined_strands=shape == ONE_ROW)
    assert np.array_equal(scores, scores_of(network, 500, size * bins, bin_size=size, crop=0))


@pytest.mark.parametrize(("size", "rows"), [(50, 1), (97, 1), (150, 1), (250, 2)])
def test_bins_of_a_size_that_is_far_from_the_likeliest(size, rows):
    assert geometry_of(lambda batch: binned(batch, size, 40)[:, :rows], 12_000) == Found(bin_size=size)


def test_rates_that_share_a_power_are_not_cropped():
    def rates(batch):
        power = 4 * batch[:, 1].mean(axis=1)
        return np.exp(central(batch) / 5 * power[:, None, None])

    assert geometry_of(rates, 400) == Found()


ONE_STRAND = {
    "plain": lambda batch: central(batch)[:, 0],
    "a shared term": lambda batch: central(batch)[:, 0] + 50 * batch[:, 1].mean(axis=1, keepdims=True),
    "a shared factor": lambda batch: central(batch)[:, 0] * batch[:, 1].sum(axis=1, keepdims=True),
    "sparse": lambda batch: (central(batch)[:, 0] - 25).clip(0),
    "upsampled": lambda batch: binned(batch, 2, 100)[:, 0].repeat(2, axis=1),
    "pooled inside": lambda batch: central(batch)[:, 0] + binned(batch, 2, 100)[:, 1].repeat(2, axis=1),
    "nearly local": lambda batch: central(batch)[:, 0] + dense(batch)[:, :200] / 40,
    "smooth": lambda batch: padded(batch)[:, 0, 100:300] - padded(batch, 0)[:, 0, 100:300],
}


@pytest.mark.parametrize("kind", ONE_STRAND)
def test_one_strand_that_could_be_halves_or_bins_is_left_as_it_is(kind):
    assert geometry_of(ONE_STRAND[kind], 400) == Found()


@either_shape
def test_a_changed_base_shows_what_moving_the_tile_cannot(shape):
    network = reshaped(lambda batch: central(batch) * WEIGHTS_BY_PLACE, shape)
    assert geometry_of(network, 400) == Found(joined_strands=shape == ONE_ROW)


@pytest.mark.parametrize("reach", [REACH, 60, 160])
def test_the_edges_of_a_network_that_pads_are_dropped(reach):
    scores, found = predicted(lambda batch: padded(batch, reach), 400, 400)
    assert found.crop == reach
    assert np.array_equal(
        scores, scores_of(lambda batch: padded(batch, reach)[..., 180:-180], 400, 40, crop=0)
    )


def test_edges_are_dropped_beside_a_centre_that_only_nearly_agrees():
    found = geometry_of(lambda batch: padded(batch) + dense(batch)[:, None] / 200, 400, 400)
    assert 45 < found.crop <= 60


def test_edges_that_one_wide_dilation_spoils_are_dropped():
    def dilated(batch):
        local = pad_bases(padded(batch, 0), 90, 90)
        return local[..., :-180] + 2 * local[..., 90:-90] + 3 * local[..., 180:]

    scores, found = predicted(dilated, 400)
    assert found == Found(crop=90 + REACH)
    assert np.array_equal(scores, scores_of(lambda batch: dilated(batch)[..., 150:-150], 400, crop=0))


@pytest.mark.parametrize("window", [8, 10, 25])
def test_a_network_that_pools_gives_what_it_would_on_a_whole_contig(window):
    def u_net(batch):
        local = padded(batch, 0)
        pooled = pad_bases(local.reshape(len(batch), 2, -1, window).max(axis=3), 1, 1)
        return local + (pooled[..., :-2] - pooled[..., 2:]).repeat(window, axis=2)

    flank = 200
    whole = {}
    for contig, bases in GENOME.items():
        sequence = ("N" * flank + bases.upper()).ljust(20_000, "N")
        one_hot = np.array([[base == letter for base in sequence] for letter in "ACGT"], "f4")
        whole[contig] = u_net(one_hot[None])[0, :, flank:]
    scores, found = predicted(u_net, 400)
    assert found == Found(crop=2 * window)
    assert np.array_equal(scores, expected(lambda strand, contig, at: whole[contig][strand, at]))


@pytest.mark.parametrize("output_length", [None, 1600])
def test_smooth_bins_are_not_taken_for_a_rounder_size(output_length):
    def smooth(batch):
        return sliding_window_view(binned(batch, 25, 104), 41, axis=2) @ np.hanning(41)

    assert geometry_of(smooth, 2800, output_length) == Found(bin_size=25)


@pytest.mark.parametrize("stated", [{}, {"output_length": 200}, {"bin_size": 1, "joined_strands": False}])
@pytest.mark.parametrize(("kept", "side"), [(slice(-200, None), "after"), (slice(200), "before")])
def test_an_output_far_from_the_centre_is_refused_whatever_else_is_stated(kept, side, stated):
    def lopsided(batch):
        return convolve(batch)[..., kept]

    with pytest.raises(api.ModelError, match=rf"lie (9[2-9]|100) bases {side} the centre.*centred=true"):
        scores_of(lopsided, 400, **stated)
    assert geometry_of(lopsided, 400, centred=True, **stated) == Found()


def test_an_output_that_does_not_even_touch_the_centre_is_refused():
    with pytest.raises(api.ModelError, match=r"lie (89\d|900) bases before the centre"):
        scores_of(lambda batch: convolve(batch)[..., :200], 2000, 200)


def test_a_motif_that_acts_from_afar_is_not_off_centre():
    def upstream(batch):
        local = convolve(batch)[:, 0]
        at_both_ends = local[:, :-192] + local[:, 192:]
        return local[:, 20:-172] + at_both_ends / 100

    assert geometry_of(upstream, 400) == Found()


def with_minus_reversed(values):
    plus, minus = values.swapaxes(0, 1)
    return np.stack([plus, np.flip(minus, axis=1)], axis=1)


@pytest.mark.parametrize(("width", "shape"), [(200, TWO_ROWS), (392, TWO_ROWS), (200, ONE_ROW)])
def test_a_minus_strand_from_5_to_3_is_refused(width, shape):
    network = reshaped(lambda batch: with_minus_reversed(central(batch, width)), shape)
    with pytest.raises(api.ModelError, match="second strand runs from 5' to 3'"):
        scores_of(network, 400, width)


def test_a_reversed_minus_strand_that_only_nearly_moves_with_the_tile_is_refused():
    def network(batch):
        return with_minus_reversed(central(batch) + dense(batch).reshape(-1, 2, 200) / 10)

    with pytest.raises(api.ModelError, match="second strand runs from 5' to 3'"):
        scores_of(network, 400, 200)


@pytest.mark.parametrize(("shape", "length"), [(ONE_ROW, 150), (ONE_ROW, None), (TWO_ROWS, 150)])
def test_strands_that_alternate_are_refused(shape, length):
    network = reshaped(lambda batch: central(batch, 150).swapaxes(1, 2), shape)
    with pytest.raises(api.ModelError, match="alternate between the strands"):
        scores_of(network, 400, length)


@pytest.mark.parametrize(("size", "stated"), [(2, {}), (4, {}), (8, {}), (5, {"bin_size": 5})])
def test_bins_that_alternate_between_the_strands_are_refused(size, stated):
    network = reshaped(lambda batch: binned(batch, size, 40).swapaxes(1, 2), ONE_ROW)
    with pytest.raises(api.ModelError, match="alternate between the strands"):
        scores_of(network, 400, **stated)


@pytest.mark.parametrize("stated", [{}, {"bin_size": 10}])
def test_bins_that_reach_past_the_input_are_not_taken_for_smaller_ones(stated):
    def pooled(batch):
        return pad_bases(batch[:, [0, 3]], 3, 3).reshape(len(batch), 2, -1, 10).sum(axis=3)

    with pytest.raises(api.ModelError, match=r"bins of 10 that reach past.*a multiple of 10"):
        scores_of(pooled, 2114, **stated)


def with_many_channels(values, channels, channels_last):
    many = np.tile(values, (1, channels // 2, 1))
    return many.swapaxes(1, 2) if channels_last else many


@pytest.mark.parametrize(("channels", "width"), [(70, 200), (100, 32), (40, 40)])
@pytest.mark.parametrize("channels_last", [False, True])
def test_probes_tell_many_channels_from_the_bases(channels, width, channels_last):
    def network(batch):
        return with_many_channels(central(batch, width), channels, channels_last)

    assert np.array_equal(scores_of(network, 400, channels=(4, 5)), expected())


@pytest.mark.parametrize("channels_last", [False, True])
def test_many_channels_of_too_few_bases_to_probe_need_their_length(channels_last):
    def network(batch):
        return with_many_channels(central(batch, 10), 50, channels_last)

    with pytest.raises(api.ModelError, match=r"cannot tell.*output_length=10, bin_size=1 "):
        scores_of(network, 400, channels=(4, 5))
    assert np.array_equal(scores_of(network, 400, 10, channels=(4, 5)), expected())


def test_a_square_output_that_cannot_be_probed_is_refused():
    with pytest.raises(api.ModelError, match="Both axes of its profile have 20 values"):
        scores_of(reshaped(dense, (20, 20)), 400, 20, channels=(4, 5))


def padded_with_total(scale):
    """Returns a network whose profile is `padded`, as shares on that scale, and whose total is one read."""

    def network(batch):
        logits = padded(batch) / 20
        if scale == "log":
            return log_softmax(logits, (1, 2)), np.zeros(len(batch))
        return softmax(logits, (1, 2)), np.ones(len(batch))

    return network


@pytest.mark.parametrize("scale", ["log", "linear"])
def test_shares_are_taken_before_the_crop(scale):
    scores, found = predicted(padded_with_total(scale), 400, 400, scale=scale)
    assert found == Found(crop=60)
    twin = scores_of(lambda batch: log_softmax(padded(batch) / 20, (1, 2))[..., 60:-60], 400, 280, crop=0)
    assert scores == pytest.approx(twin, abs=1e-5)


def test_what_is_stated_overrides_the_probes():
    assert geometry_of(padded, 400, 400, crop=10) == Found(crop=10)
    assert not geometry_of(joined, 400, joined_strands=False).joined_strands
    with pytest.raises(api.ModelError, match="leaves nothing"):
        scores_of(padded, 400, 400, crop=200)


@pytest.mark.parametrize("stated", [{}, {"crop": 10}, {"bin_size": 1}])
def test_behind_a_dense_layer_nothing_is_guessed(stated):
    with pytest.raises(api.ModelError, match=r"cannot tell.*=200, bin_size=1 and joined_strands=true"):
        scores_of(dense, 400, **stated)
    assert list(Path().iterdir()) == [Path("tiny")]


def test_behind_a_dense_layer_the_settings_decide():
    assert geometry_of(dense, 400, 400) == Found()
    assert geometry_of(reshaped(dense, TWO_ROWS), 400, 400) == Found(bin_size=2)
    scores, found = predicted(dense, 400, joined_strands=True)
    assert found == Found(joined_strands=True)
    assert np.array_equal(scores, scores_of(reshaped(dense, TWO_ROWS), 400, 200))


def test_an_output_that_misses_the_centre_is_not_taken_for_bins():
    with pytest.raises(api.ModelError, match="for 199 bases, which cannot lie in the exact centre"):
        scores_of(lambda batch: central(batch)[..., 1:], 400)


def test_a_long_input_with_few_values_is_refused_without_listing_every_size_of_bin():
    bases = 1 << 21
    model = api.Model(lambda codes: codes[:, :1], bases, encoding="codes")
    tracemalloc.start()
    try:
        with pytest.raises(api.ModelError, match="These would fit: output_length=1, bin_size=1 "):
            find_geometry(model)
        _, peak_bytes = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    # Each of its two million layouts would take over 100 bytes.
    assert peak_bytes < 50 * bases


def test_a_huge_bin_of_any_size_is_taken_if_the_stated_length_gives_it():
    prime_bases = 10_007
    model = api.Model(
        lambda codes: codes[:, :3], 5 * prime_bases, 3 * prime_bases, encoding="codes", centred=True
    )
    assert find_geometry(model).layout.bin_size == prime_bases


def test_probes_of_a_huge_input_take_little_memory():
    bases = 1 << 21
    weights = np.float32([0.97, 0.11, 0.59, 0.06])
    tracemalloc.start()
    try:
        geometry = find_geometry(api.Model(lambda batch: weights @ batch, bases))
        _, peak_bytes = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert geometry.output_length == bases
    # At this rate, the longest input that is allowed takes 2 GB.
    assert peak_bytes < 128 * bases


RECORDED_MODELS = {
    "a crop that was found": api.Model(padded, 400),
    "weights and a total": api.Model(padded_with_total("linear"), 400, scale="linear"),
    "joined and dense": api.Model(dense, 400, joined_strands=True, crop=50),
    "a crop of part of a bin": api.Model(partial(binned, size=8, bins=32), 400, crop=3),
    "stated outputs and input": api.Model(
        lambda batch: {"other": batch, "wanted": np.tile(central(batch), (1, 3, 1))},
        400,
        select="wanted",
        channels=(3, 2),
        alphabet="AGCT",
        hot=2,
        average_orientations=True,
    ),
}


@pytest.mark.parametrize("kind", RECORDED_MODELS)
def test_what_a_record_states_can_be_given_back(kind):
    model = RECORDED_MODELS[kind]
    scores = raw_scores(model)
    recorded = json.loads(Path("x.prediction.json").read_bytes())["model"]
    as_text = {key: str(value) for key, value in recorded.items() if value is not None}

    assert np.array_equal(raw_scores(api.Model(model.function, **recorded)), scores)
    for settings in (recorded, as_text):
        scores_again, record = predict_tiny(api.Model(model.function, 100), settings=settings)
        assert np.array_equal(scores_again, scores)
        assert record["model"] == recorded


def test_a_served_network_takes_settings_and_states_its_scale():
    script = [
        "import sys",
        f"sys.path.append({str(ROOT / 'tests')!r})",
        "from models.test_geometry import api, padded",
        "net = api.Model(padded, 400)",
    ]
    Path("mine.py").write_text("\n".join(script))
    settings = ["--set", "crop=9", "--set", "scale=log"]
    outputs = ["--output", "y.txt.gz", "--raw-output", "y.npy"]
    with started("serve", "--model", "mine.py:net", *settings, "127.0.0.1", 0) as server:
        url = next(line for line in server.stderr if "listens" in line).split()[-1]
        invoke("predict", "--url", url, "--challenge", "tiny", *outputs)
    assert np.array_equal(np.load("y.npy"), scores_of(padded, 400, crop=9))
    assert json.loads(Path("y.prediction.json").read_bytes())["scale"] == "log"
