"""`api.Model` tiles, pads, encodes, batches and turns a genome, in this process or behind a server."""

from pathlib import Path

import numpy as np
import pytest
from scipy.special import log_softmax, softmax

from epic_bench import api, progress
from models.networks import REACH, convolve, expected, head, save_convolution
from prediction.predicting import GENOME, ROWS, five_decimals, invoke, lines, ranked, started, write_challenge
from published_schemas import read_json

TO_ONE_HOT = {
    "one-hot": lambda batch: batch,
    "one-hot-last": lambda batch: batch.transpose(0, 2, 1),
    "codes": lambda batch: np.eye(5, 4, dtype="f4")[batch].transpose(0, 2, 1),
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_challenge(Path("tiny"))


def raw(function, width=100, **options):
    api.predict(
        api.Model(function, width + 2 * REACH, width, **options), "tiny", "x.txt.gz", raw_output="x.npy"
    )
    return np.load("x.npy")


@pytest.mark.parametrize("encoding", TO_ONE_HOT)
@pytest.mark.parametrize(("width", "batch_size"), [(1, 500), (37, 1), (100, 3), (5000, None)])
def test_both_strands_at_once(encoding, width, batch_size):
    def function(batch):
        assert batch.dtype == (np.uint8 if encoding == "codes" else np.float32)
        assert len(batch) <= (batch_size or 64)
        return convolve(TO_ONE_HOT[encoding](batch))

    assert np.array_equal(raw(function, width, encoding=encoding, batch_size=batch_size), expected())


@pytest.mark.parametrize(
    ("after", "cause"),
    [
        (lambda values, random: values * (random.random(values.shape) > 0.1), "Dropout"),
        (lambda values, random: values / (values.std() + 1e-5), "Batch normalisation"),
        (lambda values, random: (values, random.random(len(values))), "Dropout"),
    ],
)
def test_a_network_in_training_mode_is_refused(after, cause):
    random = np.random.default_rng(0)
    with pytest.raises(api.ModelError, match=f"{cause} in training mode"):
        raw(lambda batch: after(convolve(batch), random))
    assert list(Path().iterdir()) == [Path("tiny")]


def test_rounding_error_is_not_training_mode():
    random = np.random.default_rng(0)
    found = raw(lambda batch: convolve(batch) * random.normal(1, 1e-4, (len(batch), 2, 100)))
    assert found == pytest.approx(expected(), rel=1e-3)


@pytest.mark.parametrize(
    ("function", "options"),
    [
        (lambda values: values.transpose(0, 2, 1), {}),
        (lambda values: values[:, None], {}),
        (lambda values: [row.tolist() for row in values], {"batch_size": 2}),
        (lambda values: values[:, [0, 1, 0, 0]], {"channels": (3, 1)}),
        (lambda values: values[:, [1, 0, 0]].transpose(0, 2, 1), {"channels": "2, 0"}),
    ],
    ids=["channels last", "a spare axis", "lists", "four channels", "three channels last"],
)
def test_other_shapes_of_the_same_values(function, options):
    assert np.array_equal(raw(lambda batch: function(convolve(batch)), **options), expected())


def with_total(batch):
    return convolve(batch) / 9, batch[:, :2].mean(axis=2) * 8


@pytest.mark.parametrize(
    "wrap", [tuple, lambda heads: list(heads)[::-1], lambda heads: dict(enumerate(heads))]
)
@pytest.mark.parametrize("scale", ["log", "linear"])
@pytest.mark.parametrize("totals", [0, slice(1), slice(2)], ids=["(batch,)", "(batch, 1)", "(batch, 2)"])
def test_a_profile_and_a_total_give_log_rates(wrap, scale, totals):
    def heads(batch):
        profile, total = with_total(batch)
        return wrap(each if scale == "log" else np.exp(each) for each in (profile, total[:, totals]))

    def by_hand(batch):
        profile, total = with_total(batch)
        axes = 2 if totals == slice(2) else (1, 2)
        return log_softmax(profile, axes) + total[:, totals].reshape(len(batch), -1, 1)

    wanted = raw(by_hand)
    assert raw(heads, scale=None if scale == "log" else scale) == pytest.approx(wanted, abs=1e-5)
    record = read_json(Path("x.prediction.json"), "prediction")
    assert (record["scale"], record["model"]["profile_scale"]) == ("log", scale)


def test_weights_and_totals_of_zero_rank_last():
    found = raw(lambda batch: (convolve(batch).clip(0), batch[:, 0, 0]), scale="linear")
    assert np.all(found[expected() <= 0] == found.min())
    assert found.max() > found.min() + 50


def test_the_submission_and_its_record():
    values = raw(convolve, name="mine").astype(float)
    assert lines(Path("x.txt.gz")) == ranked(values)
    record = read_json(Path("x.prediction.json"), "prediction")
    assert (record["model"]["name"], record["model"]["output_length"], record["scale"]) == ("mine", 100, None)
    assert "predictor" not in record
    assert sorted(path.name for path in Path().iterdir()) == [
        "tiny",
        "x.npy",
        "x.prediction.json",
        "x.txt.gz",
    ]


def test_one_strand_is_also_asked_for_the_reverse_complement():
    found = raw(lambda batch: convolve(batch)[:, 0])
    assert np.array_equal(found, expected(lambda strand, contig, at: head(0, contig, at, strand == 1)))


def test_both_orientations_averaged():
    def mean(strand, contig, at):
        return (head(strand, contig, at) + head(1 - strand, contig, at, is_turned=True)) / 2

    assert np.array_equal(raw(convolve, average_orientations=True), expected(mean))


def test_each_base_takes_its_bins_value():
    def total(strand, contig, at):
        return sum(head(strand, contig, at // 20 * 20 + step) for step in range(20))

    found = raw(lambda batch: convolve(batch).reshape(-1, 2, 5, 20).sum(axis=3), bin_size=20)
    assert np.array_equal(found, expected(total))


def test_tiles_start_at_multiples_of_the_output_and_only_scored_ones_are_run():
    tiles = []

    def place(batch):
        tiles.extend(batch if Path(".x.txt.gz.unfinished").exists() else ())  # and not the probes
        return np.broadcast_to(np.arange(100.0), (len(batch), 2, 100))

    assert np.array_equal(raw(place), expected(lambda strand, contig, at: at % 100))
    scored = {(contig, at // 100) for contig, start, end in ROWS for at in range(start, end)}
    assert len(tiles) == len(scored)


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
def test_raw_values_keep_their_precision_and_a_buffer_may_be_reused(dtype):
    buffer = np.empty((64, 100), dtype)

    def function(batch):
        buffer[: len(batch)] = convolve(batch)[:, 0]
        return buffer[: len(batch)]

    found = raw(function)
    assert found.dtype == dtype
    assert np.array_equal(found, expected(lambda strand, contig, at: head(0, contig, at, strand == 1)))


def test_zero_n_changes_the_submission_and_not_the_raw_values():
    model = api.Model(lambda codes: 0.5 + 0.1 * (codes == 4), 100, 100, encoding="codes")
    api.predict(model, "tiny", "x.txt.gz", raw_output="x.npy", zero_n=True)
    is_n = expected(lambda strand, contig, at: GENOME[contig][at].upper() not in "ACGT")
    assert lines(Path("x.txt.gz")) == five_decimals(0.5 * (1 - is_n))
    assert np.load("x.npy") == pytest.approx(0.5 + 0.1 * is_n)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda batch: batch[:, 0], "for 108 bases, but output_length is 100"),
        (lambda batch: convolve(batch)[..., 25:75], "for 50 bases, but output_length is 100"),
        (lambda batch: convolve(batch[:1]), r"shape \(1, 2, 100\), where numbers for each of 2"),
        (lambda batch: batch[..., 4:-4], "has 4 channels.*channels=PLUS,MINUS"),
        (lambda batch: (convolve(batch),) * 3, "setting select"),
        (lambda batch: tuple(map(np.exp, with_total(batch))), "scale=linear .* or scale=log"),
        (lambda batch: (convolve(batch)[:, 0], batch[:, :2, 0]), "setting total_channels"),
        (lambda batch: softmax(convolve(batch), (1, 2)), "sum to 1 in every tile.*its total"),
        (lambda batch: log_softmax(convolve(batch), 2), "sum to 1 in every tile.*its total"),
        (lambda batch: batch @ np.ones(4), r"^model raised ValueError"),
        (lambda batch: convolve(batch) * np.nan, "NaN or infinity for a random sequence"),
        (lambda batch: np.where(batch[..., 4:-4].any(axis=1), 1, np.inf), "inf at HiC"),
    ],
)
def test_wrong_values_are_named(function, message):
    with pytest.raises(api.ModelError, match=message):
        raw(function)
    assert not Path("x.txt.gz").exists()


@pytest.mark.parametrize(
    ("lengths", "options", "message"),
    [
        ((100, 108), {}, "must be as long"),
        ((101, 100), {}, "even number"),
        ((108.0, 100), {}, "whole number"),
        ((108, 100), {"bin_size": 32}, "multiple of 32"),
        ((108, 100), {"crop": -1, "scale": "log2"}, "scale must be log or linear.* crop must be"),
        ((108, 100), {"encoding": "onehot"}, "one of one-hot, one-hot-last, codes"),
    ],
)
def test_an_impossible_model_is_refused(lengths, options, message):
    with pytest.raises(api.InputError, match=message):
        api.Model(convolve, *lengths, **options)


def test_a_model_in_a_python_file():
    Path("mine.py").write_text(
        "from epic_bench import api\nfrom models.networks import convolve\n"
        "net = api.Model(convolve, 108, 100)\n"
    )
    predict = ["predict", "--challenge", "tiny", "--output", "x.txt.gz", "--raw-output", "x.npy", "--model"]
    assert "mapped by rank" in invoke(*predict, "mine.py:net")
    assert np.array_equal(np.load("x.npy"), expected())
    assert "that file has mine.py:net" in invoke(*predict, "mine.py", status=1)


def test_a_served_model_needs_no_window_or_context():
    with started("serve", "--model", save_convolution(Path("net.onnx")), "127.0.0.1", 0) as server:
        url = next(line for line in server.stderr if "listens" in line).split()[-1]
        for options in ([], ["--window", 1, "--context", 0, "--wire-format", "json"]):
            outputs = ["--output", "x.txt.gz", "--raw-output", "x.npy"]
            invoke("predict", "--url", url, "--challenge", "tiny", *outputs, *options)
            assert np.array_equal(np.load("x.npy"), expected())
            assert np.load("x.npy").dtype == ("f8" if options else "f4")


def test_progress_reaches_a_log_with_the_time_left(monkeypatch, capsys):
    monkeypatch.setattr(progress, "FIRST_LINE_SECONDS", 0)
    raw(convolve, batch_size=1)
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith("tiny: positions predicted: 200 of 1,836 (11%), 0:00:")
    assert line.endswith(" left")
