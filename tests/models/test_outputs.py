"""A network's outputs are read as stated or as is certain. Anything else is refused with their shapes."""

from collections import namedtuple
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from scipy.special import log_softmax

from epic_bench import api
from epic_bench.models.rates import log_rates
from models.networks import convolve, expected, first_head_alone, predict_tiny, raw_scores, tiled
from published_schemas import read_json

SAME_VALUES = {
    "channels last": (lambda values: values.transpose(0, 2, 1), {}),
    "a spare axis": (lambda values: values[:, None], {}),
    "a list of rows": (lambda values: [row.tolist() for row in values], {"batch_size": 2}),
    "a list of arrays, one for each sequence": (list, {}),
    "a list of one output": (lambda values: [values], {}),
    "four channels": (lambda values: values[:, [0, 1, 0, 0]], {"channels": (3, 1)}),
    "three channels last": (lambda values: values[:, [1, 0, 0]].transpose(0, 2, 1), {"channels": "2, 0"}),
}


@pytest.mark.parametrize(("arrange", "settings"), SAME_VALUES.values(), ids=SAME_VALUES)
def test_other_shapes_of_the_same_values(arrange, settings):
    model = tiled(lambda batch: arrange(convolve(batch)), **settings)
    assert np.array_equal(raw_scores(model), expected())


def two_species(batch):
    """As Enformer gives them. The smaller output is no total."""
    human = np.tile(convolve(batch), (1, 5, 1)).transpose(0, 2, 1)
    mouse = batch[:, :, 4:-4].transpose(0, 2, 1)
    return {"Human": human, "mouse": mouse}


def list_of_strands(batch):
    """As Keras gives two heads. For a batch of two, it has the shape of a list of rows."""
    plus, minus = convolve(batch).swapaxes(0, 1)
    return [plus, minus]


def minus_before_plus(batch):
    plus, minus = list_of_strands(batch)
    return minus, None, plus


def strands_with_three_experiments(batch):
    def as_third_channel(values):
        return np.stack([values + 1, -values, values], axis=2)

    plus, minus = list_of_strands(batch)
    return {"plus": as_third_channel(plus), "minus": as_third_channel(minus)}


def with_coarser_profile(batch):
    return convolve(batch), convolve(batch)[:, 0, ::2]


def with_equally_long_track(batch):
    return convolve(batch), convolve(batch)[:, 0]


NamedOutputs = namedtuple("NamedOutputs", ["embedding", "tracks"])


def named_tuple(batch):
    return NamedOutputs(batch, convolve(batch))


@dataclass
class OutputFields:
    embedding: np.ndarray
    tracks: np.ndarray


def data_class(batch):
    return OutputFields(batch, convolve(batch))


def keys_that_are_no_indexes(batch):
    return {1: convolve(batch), 0: batch}


# Each has the network, how a refusal lists its outputs, and the settings that say what is meant.
SEVERAL_OUTPUTS = [
    (two_species, "Human: (2, 100, 10), mouse: (2, 100, 4)", {"select": "Human", "channels": (2, 3)}),
    (two_species, "Human: (2, 100, 10), mouse: (2, 100, 4)", {"select": 0, "channels": (2, 3)}),
    (list_of_strands, "0: (2, 100), 1: (2, 100)", {"select": (0, 1)}),
    (list_of_strands, "0: (2, 100), 1: (2, 100)", {"select": "0,1", "batch_size": 2}),
    (list_of_strands, "0: (2, 100), 1: (2, 100)", {"select": "[0, 1]", "batch_size": 1}),
    (minus_before_plus, "0: (2, 100), 1: no array, 2: (2, 100)", {"select": (2, 0)}),
    (minus_before_plus, "1: no array", {"select": lambda outputs: (outputs[2], outputs[0])}),
    (strands_with_three_experiments, "plus: (2, 100, 3)", {"select": "plus,minus", "channels": 2}),
    (with_coarser_profile, "0: (2, 2, 100), 1: (2, 50)", {"select": 0}),
    (with_equally_long_track, "0: (2, 2, 100), 1: (2, 100)", {"select": 0}),
    (named_tuple, "embedding: (2, 4, 108), tracks: (2, 2, 100)", {"select": "tracks"}),
    (data_class, "embedding: (2, 4, 108), tracks: (2, 2, 100)", {"select": "tracks"}),
    (data_class, "tracks: (2, 2, 100)", {"select": lambda outputs: outputs.tracks}),
    (keys_that_are_no_indexes, "1: (2, 2, 100), 0: (2, 4, 108)", {"select": "1"}),
]


@pytest.mark.parametrize(("network", "listed", "settings"), SEVERAL_OUTPUTS)
def test_several_outputs_are_refused_until_select_says_which_are_meant(network, listed, settings):
    with pytest.raises(api.ModelError, match="setting select") as raised:
        raw_scores(tiled(network, channels=settings.get("channels")))
    assert listed in str(raised.value)
    assert np.array_equal(raw_scores(tiled(network, **settings)), expected())


def test_one_selected_strand_is_also_asked_for_the_reverse_complement():
    assert np.array_equal(raw_scores(tiled(list_of_strands, select=0)), expected(first_head_alone))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"select": "human"}, "select names 'human', which is no output.* Human: "),
        ({"select": 2}, "select names 2, which is no output"),
        ({"select": "Human,mouse"}, "No two of them are a profile and its total"),
        ({"select": "Human"}, "has 10 channels"),
        ({"select": "Human", "channels": 0, "total_channels": 0}, "None is read as a total"),
    ],
)
def test_a_wrong_selection_is_refused(settings, message):
    with pytest.raises(api.ModelError, match=message):
        raw_scores(tiled(two_species, **settings))


def logits(batch):
    return convolve(batch) / 9


def log_totals(batch):
    """Four different totals for each sequence, all above 0."""
    return batch.mean(axis=2) * 8 + 0.1


def scores_by_hand(total_channels):
    """Returns the raw scores of `logits` with the tile's total, or each strand's, shared out by SciPy."""

    def shared_out(batch):
        sharing_axes = 2 if len(total_channels) == 2 else (1, 2)
        return log_softmax(logits(batch), sharing_axes) + log_totals(batch)[:, total_channels, None]

    return pytest.approx(raw_scores(tiled(shared_out)), abs=1e-5)


ON_SCALE = {
    "log": lambda profile, total: (profile, total),
    "linear": lambda profile, total: (np.exp(profile), np.exp(total)),
    "log1p": lambda profile, total: (profile, np.log1p(np.exp(total))),
}
WRAPPERS = {
    "tuple": lambda profile, total: (profile, total),
    "list with the total first": lambda profile, total: [total, profile],
    "dict": lambda profile, total: {"profile": profile, "total": total},
}


@pytest.mark.parametrize("wrapper", WRAPPERS)
@pytest.mark.parametrize("scale", ON_SCALE)
@pytest.mark.parametrize("channels", [0, [0], [0, 1]], ids=["(batch,)", "(batch, 1)", "(batch, 2)"])
def test_a_profile_and_a_total_give_log_rates(wrapper, scale, channels):
    def network(batch):
        profile, total = ON_SCALE[scale](logits(batch), log_totals(batch)[:, channels])
        return WRAPPERS[wrapper](profile, total)

    wanted = scores_by_hand(np.ravel(channels))
    assert raw_scores(tiled(network, scale=scale)) == wanted
    record = read_json(Path("x.prediction.json"), "prediction")
    assert record["scale"] == "log"
    assert record["model"]["scale"] == scale


def two_experiments(batch):
    """The second experiment's strands are `logits`."""
    return np.hstack([-logits(batch), logits(batch)])


def test_a_total_for_each_channel_is_chosen_with_the_profiles_channels():
    model = tiled(lambda batch: (two_experiments(batch), log_totals(batch)), channels=(2, 3), scale="log")
    assert raw_scores(model) == scores_by_hand([2, 3])


@pytest.mark.parametrize("scale", ON_SCALE)
@pytest.mark.parametrize("axes", [(0, 1, 2), (0, 2, 1)], ids=["channels first", "channels last"])
def test_one_total_for_the_tile_is_shared_among_all_channels_and_not_only_the_chosen(scale, axes):
    def network(batch):
        return ON_SCALE[scale](two_experiments(batch).transpose(axes), log_totals(batch)[:, 0])

    def by_hand(batch):
        log_rates = log_softmax(two_experiments(batch), (1, 2)) + log_totals(batch)[:, :1, None]
        return log_rates[:, [3, 0]]

    scores = raw_scores(tiled(network, channels=(3, 0), scale=scale))
    assert scores == pytest.approx(raw_scores(tiled(by_hand)), abs=1e-5)


def test_one_chosen_strand_gets_only_its_share_of_the_tiles_total():
    def even_strands(batch):
        return np.ones((len(batch), 2, 100)), np.full(len(batch), 600.0)

    assert np.exp(raw_scores(tiled(even_strands, channels=0, scale="linear"))) == pytest.approx(600 / 200)


def test_a_lone_total_that_is_stated_belongs_to_the_chosen_channels():
    def network(batch):
        return two_experiments(batch), log_totals(batch)[:, :1]

    assert raw_scores(tiled(network, channels=(2, 3), total_channels=0, scale="log")) == scores_by_hand([0])


def test_joined_strands_may_each_have_a_total():
    def network(batch):
        return logits(batch).reshape(len(batch), -1), log_totals(batch)[:, :2]

    assert raw_scores(tiled(network, scale="log")) == scores_by_hand([0, 1])


@pytest.mark.parametrize("total_channels", [[1], [1, 0]])
def test_totals_of_two_experiments_are_not_taken_for_the_strands(total_channels):
    def cherimoya(batch):
        return two_experiments(batch), log_totals(batch)[:, :2]

    settings = {"channels": (2, 3), "scale": "log"}
    with pytest.raises(api.ModelError, match=r"0: \(2, 4, 100\), 1: \(2, 2\).*total_channels=CHANNEL"):
        raw_scores(tiled(cherimoya, **settings))
    scores = raw_scores(tiled(cherimoya, total_channels=total_channels, **settings))
    assert scores == scores_by_hand(total_channels)


def test_a_profile_and_a_total_are_selected_among_more_outputs():
    def network(batch):
        return {"embedding": batch, "counts": log_totals(batch), "profile": logits(batch)}

    model = tiled(network, select=("profile", "counts"), total_channels=3, scale="log")
    assert raw_scores(model) == scores_by_hand([3])


@pytest.mark.parametrize(
    ("total_channels", "message"),
    [
        (None, "has 4 values for each sequence"),
        (4, "has 4 values for each sequence"),
        ((0, 1), "a total for each strand needs both"),
    ],
)
def test_totals_that_do_not_fit_one_strand_are_refused(total_channels, message):
    def network(batch):
        return logits(batch)[:, 0], log_totals(batch)

    with pytest.raises(api.ModelError, match=message):
        raw_scores(tiled(network, total_channels=total_channels, scale="log"))


def test_the_bases_of_a_bin_share_its_part_of_the_total():
    def even_bins(batch):
        return np.ones((len(batch), 2, 5)), np.full(len(batch), 600.0)

    assert np.exp(raw_scores(tiled(even_bins, bin_size=20, scale="linear"))) == pytest.approx(600 / 200)


def test_a_profile_that_can_only_hold_logits_is_read_as_such_and_that_is_said(caplog):
    scores, record = predict_tiny(tiled(lambda batch: (logits(batch), log_totals(batch)[:, 0])))
    assert scores == scores_by_hand([0])
    assert record["model"]["scale"] == "log"
    assert caplog.text.count("its total is read as log(reads)") == 1


@pytest.mark.parametrize("lowest", [0, -0.5], ids=["no negative weight", "noise around 0"])
def test_a_profile_that_may_hold_weights_needs_its_scale(lowest):
    def network(batch):
        return convolve(batch).clip(lowest), np.ones(len(batch))

    with pytest.raises(api.ModelError, match=r"scale=linear .* scale=log .* scale=log1p"):
        raw_scores(tiled(network))


def test_logits_are_no_weights():
    with pytest.raises(api.ModelError, match="Much of its profile is negative"):
        raw_scores(tiled(lambda batch: (logits(batch), np.ones(len(batch))), scale="linear"))


def test_weights_and_totals_of_zero_rank_last():
    scores = raw_scores(tiled(lambda batch: (convolve(batch).clip(0), batch[:, 0, 0]), scale="linear"))
    assert np.all(scores[expected() <= 0] == scores.min())
    assert scores.max() > scores.min() + 50


def test_values_on_the_scale_log1p_are_kept_as_they_are():
    scores, record = predict_tiny(tiled(scale="log1p"))
    assert np.array_equal(scores, expected())
    assert record["scale"] == "log1p"


def test_log1p_gives_the_reads_back():
    reads = np.array([1e-7, 0.01, 1, 50, 1e300])
    assert log_rates(np.log1p(reads), "log1p") == pytest.approx(np.log(reads), abs=1e-9)


def test_log1p_keeps_the_order_and_gives_tiny_rates_at_or_below_zero():
    values = np.float32([-500, -3, -1e-3, -1e-7, 0, 1e-10, 1e-7, 1e-3, 3, 2000])
    found = log_rates(values, "log1p")
    assert np.all(np.diff(found) > 0)
    assert np.all(np.exp(found[values <= 0]) < 1e-8)
