"""Probes read a network as what it is. Each is held to a twin whose geometry is stated."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy.special import log_softmax, softmax

from epic_bench import api
from models.networks import REACH, convolve, expected
from prediction.predicting import GENOME, invoke, started, write_challenge

RANDOM = np.random.default_rng(1)
DENSE = RANDOM.normal(size=(4 * 400, 400))
UNEVEN = RANDOM.normal(size=(2, 200))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_challenge(Path("tiny"))


def predicted(function, *lengths, **stated):
    """The raw scores, and the crop, the bin size and whether the strands are joined."""
    found = api.predict(api.Model(function, *lengths, **stated), "tiny", "x.txt.gz", raw_output="x.npy")[
        "model"
    ]
    return np.load("x.npy"), (found["crop"], found["bin_size"], found["joined_strands"])


def central(batch, width=200):
    return convolve(batch)[..., (batch.shape[2] - 2 * REACH - width) // 2 :][..., :width]


def joined(batch):
    return central(batch).reshape(len(batch), -1)


def padded(batch, reach=60):
    """Each value also counts the As within `reach` bases, and none past the tile's ends."""
    counts = np.cumsum(np.pad(batch[:, :1], ((0, 0), (0, 0), (reach + 1, reach))), axis=2)
    local = convolve(np.pad(batch, ((0, 0), (0, 0), (REACH, REACH))))
    return local + counts[..., 2 * reach + 1 :] - counts[..., : -2 * reach - 1]


def one_hot(bases):
    return np.array([[[base == letter for base in bases.upper()] for letter in "ACGT"]], "f4")


def dense(batch):
    return batch.reshape(len(batch), -1) @ DENSE


@pytest.mark.parametrize("output_length", [None, 200, 400])
def test_joined_strands(output_length):
    values, geometry = predicted(joined, 400, output_length)
    assert geometry == (0, 1, True)
    assert np.array_equal(values, expected())


@pytest.mark.parametrize(("size", "bins"), [(1, 200), (2, 200), (7, 40), (8, 32), (10, 40), (13, 20)])
@pytest.mark.parametrize("shape", [(2, -1), (-1,)], ids=["rows", "joined"])
def test_bins(size, bins, shape):
    def binned(batch):
        return central(batch, size * bins).reshape(len(batch), 2, bins, size).sum(axis=3)

    values, geometry = predicted(lambda batch: binned(batch).reshape(len(batch), *shape), 500)
    assert geometry == (0, size, len(shape) == 1)
    assert np.array_equal(values, predicted(binned, 500, size * bins, bin_size=size, crop=0)[0])


@pytest.mark.parametrize(("size", "rows"), [(50, 1), (97, 1), (150, 1), (250, 2)])
def test_bins_of_a_size_that_is_far_from_the_likeliest(size, rows):
    def binned(batch):
        return central(batch, size * 40)[:, :rows].reshape(len(batch), rows, 40, size).sum(axis=3)

    assert predicted(binned, 12_000)[1] == (0, size, False)


def test_rates_that_share_a_power_are_not_cropped():
    def rates(batch):
        return np.exp(central(batch) / 5 * (4 * batch[:, 1].mean(axis=1))[:, None, None])

    assert predicted(rates, 400)[1] == (0, 1, False)


@pytest.mark.parametrize(
    "function",
    [
        lambda batch: central(batch)[:, 0],
        lambda batch: central(batch)[:, 0] + 50 * batch[:, 1].mean(axis=1, keepdims=True),
        lambda batch: central(batch)[:, 0] * batch[:, 1].sum(axis=1, keepdims=True),
        lambda batch: (central(batch)[:, 0] - 25).clip(0),
        lambda batch: central(batch)[:, 0] + 0.5 * dense(batch)[:, :200] / 20,
        lambda batch: padded(batch)[:, 0, 100:300] - padded(batch, 0)[:, 0, 100:300],
    ],
    ids=["plain", "a shared term", "a shared factor", "sparse", "nearly local", "smooth"],
)
def test_one_strand_that_could_be_halves_or_bins_is_left_as_it_is(function):
    assert predicted(function, 400)[1] == (0, 1, False)


@pytest.mark.parametrize("shape", [(2, -1), (-1,)], ids=["rows", "joined"])
def test_a_changed_base_shows_what_moving_the_tile_cannot(shape):
    found = predicted(lambda batch: (central(batch) * UNEVEN).reshape(len(batch), *shape), 400)
    assert found[1] == (0, 1, len(shape) == 1)


@pytest.mark.parametrize("reach", [REACH, 60, 160])
def test_the_edges_of_a_network_that_pads_are_dropped(reach):
    values, (crop, _, _) = predicted(lambda batch: padded(batch, reach), 400, 400)
    assert crop == reach
    twin = predicted(lambda batch: padded(batch, reach)[..., 180:-180], 400, 40, crop=0)
    assert np.array_equal(values, twin[0])


def test_so_are_edges_beside_a_centre_that_nearly_agrees():
    assert 45 < predicted(lambda batch: padded(batch) + dense(batch)[:, None] / 200, 400, 400)[1][0] <= 60


def test_so_are_those_that_one_wide_dilation_spoils():
    def dilated(batch):
        local = np.pad(padded(batch, 0), ((0, 0), (0, 0), (90, 90)))
        return local[..., :-180] + 2 * local[..., 90:-90] + 3 * local[..., 180:]

    values, geometry = predicted(dilated, 400)
    assert geometry == (90 + REACH, 1, False)
    assert np.array_equal(values, predicted(lambda batch: dilated(batch)[..., 150:-150], 400, crop=0)[0])


@pytest.mark.parametrize("window", [8, 10, 25])
def test_a_network_that_pools_gives_what_it_would_on_a_whole_contig(window):
    def u_net(batch):
        local = padded(batch, 0)
        pooled = np.pad(local.reshape(len(batch), 2, -1, window).max(axis=3), ((0, 0), (0, 0), (1, 1)))
        return local + (pooled[..., :-2] - pooled[..., 2:]).repeat(window, axis=2)

    flank = "N" * 200
    whole = {
        contig: u_net(one_hot((flank + bases).ljust(20_000, "N")))[0] for contig, bases in GENOME.items()
    }
    values, geometry = predicted(u_net, 400)
    assert geometry == (2 * window, 1, False)
    assert np.array_equal(values, expected(lambda strand, contig, at: whole[contig][strand, len(flank) + at]))


def test_smooth_bins_are_not_taken_for_a_rounder_size():
    def smooth(batch):
        bins = central(batch, 25 * 104).reshape(len(batch), 2, -1, 25).sum(axis=3)
        return np.lib.stride_tricks.sliding_window_view(bins, 41, axis=2) @ np.hanning(41)

    assert predicted(smooth, 2800)[1] == predicted(smooth, 2800, 1600)[1] == (0, 25, False)


@pytest.mark.parametrize(("kept", "side"), [(slice(-200, None), "after"), (slice(200), "before")])
def test_an_output_far_from_the_centre_is_refused_unless_it_is_stated_to_lie_there(kept, side):
    def lopsided(batch):
        return convolve(batch)[..., kept]

    with pytest.raises(
        api.ModelError, match=rf"lie (9[2-9]|100) bases {side} the centre.*state centred=true"
    ):
        predicted(lopsided, 400)
    assert predicted(lopsided, 400, centred=True)[1] == (0, 1, False)


def test_a_motif_that_acts_from_afar_is_not_off_centre():
    def upstream(batch):
        local = convolve(batch)[:, 0]
        return local[:, 20:-172] + (local[:, :-192] + local[:, 192:]) / 100

    assert predicted(upstream, 400)[1] == (0, 1, False)


@pytest.mark.parametrize(("width", "shape"), [(200, (2, -1)), (392, (2, -1)), (200, (-1,))])
def test_a_minus_strand_from_5_to_3_is_refused(width, shape):
    def turned(batch):
        plus, minus = central(batch, width).swapaxes(0, 1)
        return np.hstack([plus, minus[:, ::-1]]).reshape(len(batch), *shape)

    with pytest.raises(api.ModelError, match="second strand runs from 5' to 3'"):
        predicted(turned, 400, width)


def test_so_is_one_that_only_nearly_moves_with_the_tile():
    def turned(batch):
        plus, minus = (central(batch) + dense(batch).reshape(-1, 2, 200) / 10).swapaxes(0, 1)
        return np.stack([plus, minus[:, ::-1]], axis=1)

    with pytest.raises(api.ModelError, match="second strand runs from 5' to 3'"):
        predicted(turned, 400, 200)


@pytest.mark.parametrize(("shape", "length"), [((-1,), 150), ((-1,), None), ((2, -1), 150)])
def test_strands_that_alternate_are_refused(shape, length):
    with pytest.raises(api.ModelError, match="alternate between the strands"):
        predicted(lambda batch: central(batch, 150).swapaxes(1, 2).reshape(len(batch), *shape), 400, length)


@pytest.mark.parametrize("stated", [{}, {"bin_size": 10}])
def test_bins_that_reach_past_the_input_are_not_taken_for_smaller_ones(stated):
    def pooled(batch):
        return np.pad(batch[:, [0, 3]], ((0, 0), (0, 0), (3, 3))).reshape(len(batch), 2, -1, 10).sum(axis=3)

    with pytest.raises(api.ModelError, match=r"bins of 10 that reach past.*a multiple of 10"):
        predicted(pooled, 2114, **stated)


@pytest.mark.parametrize(("channels", "width", "axes"), [(70, 200, (0, 2, 1)), (100, 32, (0, 1, 2))])
def test_probes_tell_many_channels_from_the_bases(channels, width, axes):
    def many(batch):
        return np.tile(central(batch, width), (1, channels // 2, 1)).transpose(axes)

    assert np.array_equal(predicted(many, 400, channels=(4, 5))[0], expected())


def test_logits_are_no_weights():
    with pytest.raises(api.ModelError, match="Much of its profile is negative"):
        predicted(lambda batch: (central(batch), np.ones(len(batch))), 400, scale="linear")


@pytest.mark.parametrize(("scale", "shares"), [("log", log_softmax), ("linear", softmax)])
def test_shares_are_taken_before_the_crop(scale, shares):
    def heads(batch):
        return shares(padded(batch) / 20, (1, 2)), np.full(len(batch), float(scale == "linear"))

    values, geometry = predicted(heads, 400, 400, scale=scale)
    assert geometry == (60, 1, False)
    twin = predicted(lambda batch: log_softmax(padded(batch) / 20, (1, 2))[..., 60:-60], 400, 280, crop=0)
    assert values == pytest.approx(twin[0], abs=1e-5)


def test_what_is_stated_overrides_the_probes():
    assert predicted(padded, 400, 400, crop=10)[1] == (10, 1, False)
    assert predicted(joined, 400, joined_strands=False)[1][1:] == (1, False)
    with pytest.raises(api.ModelError, match="leaves nothing"):
        predicted(padded, 400, 400, crop=200)


def test_behind_a_dense_layer_nothing_is_guessed():
    with pytest.raises(api.ModelError, match=r"cannot tell.*200, bin_size=1 and joined_strands=true"):
        predicted(dense, 400)
    with pytest.raises(api.ModelError, match="cannot tell"):
        predicted(dense, 400, crop=10)
    assert list(Path().iterdir()) == [Path("tiny")]
    assert predicted(dense, 400, 400)[1] == (0, 1, False)
    values, geometry = predicted(dense, 400, joined_strands=True)
    assert geometry == (0, 1, True)
    assert np.array_equal(values, predicted(lambda batch: dense(batch).reshape(-1, 2, 200), 400, 200)[0])


def test_an_output_that_misses_the_centre_is_not_taken_for_bins():
    with pytest.raises(api.ModelError, match="for 199 bases, which cannot lie in the exact centre"):
        predicted(lambda batch: central(batch)[..., 1:], 400)


def test_a_served_network_takes_settings_and_states_its_scale():
    script = (
        "from epic_bench import api\nfrom models.test_geometry import padded\nnet = api.Model(padded, 400)"
    )
    Path("mine.py").write_text(f"import sys\nsys.path.append({str(Path(__file__).parents[1])!r})\n{script}")
    with started(
        "serve", "--model", "mine.py:net", "--set", "crop=9", "--set", "scale=log", "127.0.0.1", 0
    ) as server:
        url = next(line for line in server.stderr if "listens" in line).split()[-1]
        invoke(
            "predict", "--url", url, "--challenge", "tiny", "--output", "y.txt.gz", "--raw-output", "y.npy"
        )
    assert np.array_equal(np.load("y.npy"), predicted(padded, 400, crop=9)[0])
    assert json.loads(Path("y.prediction.json").read_bytes())["scale"] == "log"
