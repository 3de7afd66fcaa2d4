"""`api.Model` tiles, pads, encodes, batches and turns a genome, in this process or behind a server."""

import gc
import hashlib
import weakref
from pathlib import Path

import numpy as np
import pytest
from scipy.special import log_softmax, softmax

from epic_bench import api, progress
from models.networks import (
    both_orientations,
    convolve,
    expected,
    first_head_alone,
    head,
    predict_tiny,
    raw_scores,
    save_convolution,
    tiled,
)
from prediction.predicting import GENOME, ROWS, five_decimals, invoke, lines, ranked, started
from published_schemas import read_json

TO_ONE_HOT = {
    "one-hot": lambda batch: batch,
    "one-hot-last": lambda batch: batch.transpose(0, 2, 1),
    "codes": lambda batch: np.eye(5, 4, dtype="f4")[batch].transpose(0, 2, 1),
}


@pytest.mark.parametrize("encoding", TO_ONE_HOT)
@pytest.mark.parametrize(("width", "batch_size"), [(1, 500), (37, 1), (100, 3), (5000, None)])
def test_both_strands_at_once(encoding, width, batch_size):
    def function(batch):
        assert batch.dtype == (np.uint8 if encoding == "codes" else np.float32)
        assert len(batch) <= (batch_size or 64)
        return convolve(TO_ONE_HOT[encoding](batch))

    model = tiled(function, width, encoding=encoding, batch_size=batch_size)
    assert np.array_equal(raw_scores(model), expected())


@pytest.mark.parametrize("encoding", TO_ONE_HOT)
@pytest.mark.parametrize("alphabet", ["AGCT", "tcga", "CGTA"])
def test_the_input_follows_the_alphabet_on_both_strands(encoding, alphabet):
    channels_of_acgt = [alphabet.upper().index(base) for base in "ACGT"]

    def one_strand(batch):
        return convolve(TO_ONE_HOT[encoding](batch)[:, channels_of_acgt])[:, 0]

    model = tiled(one_strand, encoding=encoding, alphabet=alphabet)
    assert np.array_equal(raw_scores(model), expected(first_head_alone))


@pytest.mark.parametrize(
    ("encoding", "is_n"),
    [
        ("one-hot", lambda batch: batch[:, 0]),
        ("one-hot-last", lambda batch: batch[:, :, 0]),
        ("codes", lambda batch: batch == 0),
    ],
)
def test_an_n_in_the_alphabet_gets_that_channel_or_code(encoding, is_n):
    model = api.Model(is_n, 100, 100, encoding=encoding, alphabet="NACGT")
    wanted = expected(lambda strand, contig, at: GENOME[contig][at].upper() not in "ACGT")
    assert np.array_equal(raw_scores(model), wanted)


@pytest.mark.parametrize("encoding", ["one-hot", "one-hot-last"])
def test_hot_is_the_value_of_a_bases_channel(encoding):
    model = tiled(lambda batch: convolve(TO_ONE_HOT[encoding](batch)), encoding=encoding, hot=2)
    assert np.array_equal(raw_scores(model), 2 * expected())


def test_kwargs_reach_every_call_and_the_record():
    def network(batch, *, species, mask):
        return convolve(batch) * {"fly": 3}[species] * mask

    scores, record = predict_tiny(tiled(network, kwargs={"species": "fly", "mask": np.ones(100, "f4")}))
    assert np.array_equal(scores, 3 * expected())
    mask_sha256 = hashlib.sha256(np.ones(100, "f4")).hexdigest()
    assert record["kwargs"] == {"species": "'fly'", "mask": f"float32[100] with SHA-256 {mask_sha256}"}


def dropout(values, random):
    return values * (random.random(values.shape) > 0.1)


def batch_normalisation(values, random):
    return values / (values.std() + 1e-5)


def random_total(values, random):
    return values, random.random(len(values))


@pytest.mark.parametrize(
    ("last_layer", "cause"),
    [(dropout, "Dropout"), (batch_normalisation, "Batch normalisation"), (random_total, "Dropout")],
)
def test_a_network_in_training_mode_is_refused(last_layer, cause):
    random = np.random.default_rng(0)
    with pytest.raises(api.ModelError, match=f"{cause} in training mode"):
        raw_scores(tiled(lambda batch: last_layer(convolve(batch), random)))
    assert list(Path().iterdir()) == [Path("tiny")]


def test_rounding_error_is_not_training_mode():
    random = np.random.default_rng(0)
    model = tiled(lambda batch: convolve(batch) * random.normal(1, 1e-4, (len(batch), 2, 100)))
    assert raw_scores(model) == pytest.approx(expected(), rel=1e-3)


def test_the_submission_and_its_record():
    scores = raw_scores(tiled(name="mine"))
    assert lines(Path("x.txt.gz")) == ranked(scores.astype(float))
    record = read_json(Path("x.prediction.json"), "prediction")
    assert record["model"]["name"] == "mine"
    assert record["model"]["output_length"] == 100
    assert record["scale"] is None
    assert "predictor" not in record
    assert "weights_sha256" not in record
    assert {path.name for path in Path().iterdir()} == {"tiny", "x.npy", "x.prediction.json", "x.txt.gz"}


def test_one_strand_is_also_asked_for_the_reverse_complement():
    model = tiled(lambda batch: convolve(batch)[:, 0])
    assert np.array_equal(raw_scores(model), expected(first_head_alone))


def test_both_orientations_averaged():
    assert np.array_equal(raw_scores(tiled(average_orientations=True)), expected(both_orientations))


def test_each_base_takes_its_bins_value():
    def bin_total(strand, contig, at):
        start = at - at % 20
        return sum(head(strand, contig, each) for each in range(start, start + 20))

    model = tiled(lambda batch: convolve(batch).reshape(-1, 2, 5, 20).sum(axis=3), bin_size=20)
    assert np.array_equal(raw_scores(model), expected(bin_total))


def test_tiles_start_at_multiples_of_the_output_and_only_scored_ones_are_run():
    tiles = []

    def place_in_tile(batch):
        are_probes_done = Path(".x.txt.gz.unfinished").exists()
        if are_probes_done:
            tiles.extend(batch)
        return np.broadcast_to(np.arange(100.0), (len(batch), 2, 100))

    assert np.array_equal(raw_scores(tiled(place_in_tile)), expected(lambda strand, contig, at: at % 100))
    scored = {(contig, at // 100) for contig, start, end in ROWS for at in range(start, end)}
    assert len(tiles) == len(scored)


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
def test_raw_values_keep_their_precision_and_a_buffer_may_be_reused(dtype):
    buffer = np.empty((64, 100), dtype)

    def function(batch):
        buffer[: len(batch)] = convolve(batch)[:, 0]
        return buffer[: len(batch)]

    scores = raw_scores(tiled(function))
    assert scores.dtype == dtype
    assert np.array_equal(scores, expected(first_head_alone))


def test_zero_n_changes_the_submission_and_not_the_raw_values():
    model = api.Model(lambda codes: 0.5 + 0.1 * (codes == 4), 100, 100, encoding="codes")
    scores = raw_scores(model, zero_n=True)
    is_n = expected(lambda strand, contig, at: GENOME[contig][at].upper() not in "ACGT")
    assert lines(Path("x.txt.gz")) == five_decimals(np.where(is_n, 0, 0.5))
    assert scores == pytest.approx(np.where(is_n, 0.6, 0.5))


WRONG_FUNCTIONS = {
    "too long": (lambda batch: batch[:, 0], "for 108 bases, but output_length is 100"),
    "too short": (lambda batch: convolve(batch)[..., 25:75], "for 50 bases, but output_length is 100"),
    "one sequence": (lambda batch: convolve(batch[:1]), r"shape \(1, 2, 100\), where numbers for each of 2"),
    "four channels": (lambda batch: batch[..., 4:-4], "has 4 channels.*channels=PLUS,MINUS"),
    "shares": (lambda batch: softmax(convolve(batch), (1, 2)), "sum to 1 in every tile.*its total"),
    "log shares": (lambda batch: log_softmax(convolve(batch), 2), "sum to 1 in every tile.*its total"),
    "NaN": (lambda batch: convolve(batch) * np.nan, "NaN or infinity for a random sequence"),
    "infinite at N": (lambda batch: np.where(batch[..., 4:-4].any(axis=1), 1, np.inf), "inf at HiC"),
}


@pytest.mark.parametrize(("function", "message"), WRONG_FUNCTIONS.values(), ids=WRONG_FUNCTIONS)
def test_wrong_values_are_named(function, message):
    with pytest.raises(api.ModelError, match=message):
        raw_scores(tiled(function))
    assert not Path("x.txt.gz").exists()


@pytest.mark.parametrize("scale", ["log", "log1p"])
@pytest.mark.parametrize("axes", [2, (1, 2)], ids=["on each strand", "over both strands"])
def test_shares_beside_a_log_total_are_not_taken_for_logits(scale, axes):
    def network(batch):
        return softmax(convolve(batch), axes), np.full(len(batch), 3.0)

    with pytest.raises(api.ModelError, match="holds shares, and not the logits"):
        raw_scores(tiled(network, scale=scale))


@pytest.mark.parametrize("most_sequences", [0, 2], ids=["in the first call", "in a later probe"])
def test_a_networks_own_error_leads_and_no_cause_is_guessed(most_sequences):
    def network(batch):
        if len(batch) > most_sequences:
            raise RuntimeError("CUDA out of memory.")
        return convolve(batch)

    with pytest.raises(api.ModelError, match=r"^mine raised RuntimeError: CUDA out of memory\. ") as raised:
        raw_scores(tiled(network, name="mine"))
    assert "input_length" not in str(raised.value)
    assert isinstance(raised.value.__cause__, RuntimeError)


IMPOSSIBLE_MODELS = {
    "a longer output": ({"input_length": 100, "output_length": 108}, "must be as long"),
    "uneven margins": ({"input_length": 101}, "even number"),
    "a float as a length": ({"input_length": 108.0}, "whole number"),
    "part of a bin": ({"bin_size": 32}, "multiple of 32"),
    "two faults": ({"crop": -1, "scale": "log2"}, "scale must be log or linear.* crop must be"),
    "an unknown encoding": ({"encoding": "onehot"}, "one of one-hot, one-hot-last, codes"),
    "a letter twice": ({"alphabet": "ACGG"}, "alphabet must be A, C, G, T"),
    "cold": ({"hot": 0}, "hot must be a number above 0"),
    "infinitely hot": ({"hot": np.inf}, "hot must be a number above 0"),
    "hot codes": ({"hot": 2, "encoding": "codes"}, "codes has no channels"),
    "three outputs": ({"select": "a,b,c"}, "select must be the key or index of one output, or of two"),
    "a float as a key": ({"select": 1.5}, "select must be"),
    "a float as a channel": ({"total_channels": 1.5}, "total_channels must be"),
    "a list of arguments": ({"kwargs": ["fly"]}, "kwargs must be a dict"),
}


@pytest.mark.parametrize(("settings", "message"), IMPOSSIBLE_MODELS.values(), ids=IMPOSSIBLE_MODELS)
def test_an_impossible_model_is_refused(settings, message):
    with pytest.raises(api.InputError, match=message):
        api.Model(convolve, **{"input_length": 108, "output_length": 100} | settings)


def test_a_model_in_a_python_file():
    Path("mine.py").write_text("from models.networks import tiled\nnet = tiled()\n")
    predict = ["predict", "--challenge", "tiny", "--output", "x.txt.gz", "--raw-output", "x.npy", "--model"]
    assert "mapped by rank" in invoke(*predict, "mine.py:net")
    assert np.array_equal(np.load("x.npy"), expected())
    assert "that file has mine.py:net" in invoke(*predict, "mine.py", status=1)


def test_a_python_file_may_hold_a_model_for_each_challenge():
    script = "from models.networks import tiled\nnets = {'other': tiled(), 'tiny': tiled(hot=2)}\n"
    Path("mine.py").write_text(script + "elsewhere = {'other': tiled()}")
    assert np.array_equal(raw_scores("mine.py:nets"), 2 * expected())
    with pytest.raises(api.InputError, match="for the challenges other, but none is for tiny"):
        raw_scores("mine.py:elsewhere")


def test_a_served_model_needs_no_window_or_context():
    outputs = ["--output", "x.txt.gz", "--raw-output", "x.npy"]
    options_by_dtype = {"f4": [], "f8": ["--window", 1, "--context", 0, "--wire-format", "json"]}
    with started("serve", "--model", save_convolution(Path("net.onnx")), "127.0.0.1", 0) as server:
        url = next(line for line in server.stderr if "listens" in line).split()[-1]
        for dtype, options in options_by_dtype.items():
            invoke("predict", "--url", url, "--challenge", "tiny", *outputs, *options)
            assert np.array_equal(np.load("x.npy"), expected())
            assert np.load("x.npy").dtype == dtype


def test_progress_reaches_a_log_with_the_time_left(monkeypatch, capsys):
    monkeypatch.setattr(progress, "FIRST_LINE_SECONDS", 0)
    raw_scores(tiled(batch_size=1))
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith("tiny: positions predicted: 200 of 1,836 (11%), 0:00:")
    assert line.endswith(" left")


def test_a_network_is_freed_after_its_run_without_the_garbage_collector():
    def network(batch):
        return convolve(batch)

    reference = weakref.ref(network)
    gc.disable()
    try:
        raw_scores(tiled(network))
        del network
        assert reference() is None
    finally:
        gc.enable()
