"""A Predictor's answers become the right submission, however they are cut, binned, sent and shared out."""

import gzip
import io
import threading

import numpy as np
import pytest

import mock_predictor as steps
from epic_bench.challenge.folder import Challenge
from epic_bench.errors import InputError, PredictorError
from epic_bench.mapping.maps import ScoreMap
from epic_bench.prediction import strands
from epic_bench.prediction.gathering import gather
from epic_bench.prediction.predictor import PredictorSource
from epic_bench.prediction.settings import PredictionSettings
from epic_bench.prediction.shards import predict_shard
from epic_bench.storage.store import Store
from mock_predictor import JSON, MSGPACK, MSGPACK_NUMPY, MockPredictor
from prediction.predicting import (
    LENGTH,
    REACH,
    expected_values,
    five_decimals,
    invoke,
    lines,
    lopsided,
    ranked,
    started,
    write_challenge,
)
from published_schemas import read_json


@pytest.fixture(scope="module")
def challenge(tmp_path_factory):
    return write_challenge(tmp_path_factory.mktemp("reference") / "tiny")


@pytest.fixture
def predict(challenge, tmp_path):
    """A function that asks a mock with some options, and returns the submission's lines and its record."""

    def predicted(mock, *options):
        output = tmp_path / "out" / "tiny.txt.gz"
        with mock:
            invoke("predict", "--url", mock.url, "--challenge", challenge, "--output", output, *options)
        assert sorted(path.name for path in output.parent.iterdir()) == ["tiny.prediction.json", output.name]
        return lines(output), read_json(output.with_name("tiny.prediction.json"), "prediction")

    return predicted


def in_shards(mock, folder, scratch, count):
    """Each shard's record and the file of its values, as the workflow's tasks make them."""
    challenge = Challenge.at(folder)
    with mock:
        source = PredictorSource(mock.url, challenge, PredictionSettings(window=200, context=REACH))
        for number in range(count):
            path = scratch / f"{number}.values"
            with path.open("wb") as file:
                yield predict_shard(source, challenge, Store(file, "<f8"), number, count), path


def gathered(shards, folder, output):
    """The lines of the submission that these shards give."""
    shards = [(record, Store(io.BytesIO(path.read_bytes()), "<f8")) for record, path in shards]
    gather(shards, Challenge.at(folder), output, ScoreMap())
    return lines(output)


def counts(sequence):
    """Far outside 0..1, with a maximum that few windows hold."""
    return np.exp(lopsided(sequence) * 20)


def have_the_same_text(one, other):
    """Given a plain bool, pytest does not spend minutes on showing the difference."""
    return gzip.decompress(one.read_bytes()) == gzip.decompress(other.read_bytes())


def test_the_served_hexamer_model_gives_the_known_submissions(shared, tmp_path):
    reference = ["--public-ref-dir", shared / "epic-layout"]
    known = shared / "submissions/hexamer"
    models = tmp_path / "models"
    invoke("baseline", *reference, "--output-dir", models)

    direct = tmp_path / "direct.txt.gz"
    invoke("predict", "--model", models, *reference, "--challenge", "sacCer3", "--round", "--output", direct)
    assert have_the_same_text(direct, known / "sacCer3.txt.gz")

    with started("serve", "--model", models, "127.0.0.1", 0) as server:
        url = server.stderr.readline().split()[-1]
        for name, wire_format in {"sacCer3": "msgpack-numpy", "hg19-chr22": "msgpack"}.items():
            output = tmp_path / f"{name}.txt.gz"
            asked = ["--challenge", name, "--wire-format", wire_format, "--round"]
            invoke("predict", "--url", url, *reference, *asked, "--output", output)
            assert have_the_same_text(output, known / output.name), name


@pytest.mark.parametrize("media_type", [JSON, MSGPACK, MSGPACK_NUMPY])
def test_each_position_gets_its_own_value_on_both_strands(predict, tmp_path, media_type):
    written, record = predict(MockPredictor(lopsided, formats=[media_type]))
    assert written == five_decimals(expected_values())
    assert record["predictor"]["format"] == media_type
    assert invoke("validate", "--strict", LENGTH, tmp_path / "out" / "tiny.txt.gz") == "ok\n"


@pytest.mark.parametrize(
    ("window", "context"),
    [
        pytest.param(37, REACH, id="within a row"),
        pytest.param(130, REACH, id="ending with a row"),
        pytest.param(500, 600, id="more context than window"),
        pytest.param(10**6, REACH, id="whole contigs"),
    ],
)
def test_any_window_gives_the_same_with_enough_context(predict, window, context):
    mock = MockPredictor(lopsided)
    written, _ = predict(mock, "--window", window, "--context", context)
    assert written == five_decimals(expected_values())
    sent = [sequence for request in mock.requests[1:] for sequence in request["sequences"].values()]
    assert max(map(len, sent)) <= window + 2 * context


def test_no_more_context_is_sent_than_asked_for(predict):
    written, _ = predict(MockPredictor(lopsided), "--window", 130, "--context", REACH - 1)
    assert written != five_decimals(expected_values())


@pytest.mark.parametrize("window", [101, 10**5])
@pytest.mark.parametrize(
    ("bin_size", "trim", "spare"),
    [
        pytest.param(1, 2, 0, id="a trim alone"),
        pytest.param(4, 0, 0, id="bins alone"),
        pytest.param(4, 3, 1, id="a spare bin"),
        pytest.param(32, 16, 0, id="half a bin trimmed"),
    ],
)
def test_bins_and_trims(predict, bin_size, trim, spare, window):
    mock = MockPredictor(lopsided, bin_size=bin_size, trim=trim, spare_bins=spare)
    written, record = predict(mock, "--window", window, "--context", bin_size + REACH, "--round")
    assert written == five_decimals(expected_values(lopsided, bin_size, trim))
    assert record["predictor"]["bin_size"] == bin_size


def test_what_is_sent(predict):
    mock = MockPredictor()
    predict(mock, "--context", 10)
    task = {"name": "initiation", "type": "expression_pol2", "scale": "linear"}
    for request in mock.requests:
        assert set(request) == {"readout", "prediction_tasks", "sequences"}
        assert request["prediction_tasks"] == [task | {"cell_type": "wing", "species": "musca_ficta"}]
    sent = {key: text for request in mock.requests[2:] for key, text in request["sequences"].items()}
    assert set("".join(sent.values())) == set("ACGTN")
    spans = ["chr1_0_430", "chr1_2790_3001", "chr1_1490_1550", "speck_0_3"]
    spans += ["HiC_scaffold_2_190_400", "HiC_scaffold_2_0_100"]
    assert set(sent) == {f"{span}_{strand}" for span in spans for strand in ("plus", "minus")}
    assert len(mock.requests) == 2 + 3  # the probe, the two framings, and one for each contig


def test_a_model_is_never_asked_twice_at_once(predict):
    busy = threading.Lock()
    overlaps = []

    def slowly(call):
        overlaps.append(busy.locked())
        with busy:
            call.mock.closing.wait(0.02)
        steps.answer(call)

    predict(MockPredictor(then=slowly), "--window", 200)
    assert len(overlaps) > 5
    assert not any(overlaps)


@pytest.mark.parametrize("count", [1, 2, 3, 40])
def test_any_number_of_shards_gives_the_same_under_one_map(challenge, tmp_path, count):
    mock = MockPredictor(counts)
    shards = list(in_shards(mock, challenge, tmp_path, count))
    assert gathered(shards[::-1], challenge, tmp_path / "x.txt.gz") == ranked(expected_values(counts))
    assert sum(record["bases"] > 0 for record, _ in shards) >= min(count, 3)
    sent = [key for request in mock.requests for key in request["sequences"] if "framing" not in key]
    assert len(sent) == len(set(sent))


def test_shards_that_do_not_belong_together_are_refused(challenge, tmp_path):
    first, second = in_shards(MockPredictor(), challenge, tmp_path, 2)
    output = tmp_path / "x.txt.gz"
    second_record, second_file = second
    with pytest.raises(InputError, match=f"do not add up to the {LENGTH} positions"):
        gathered([first], challenge, output)
    source = second_record["source"]
    rebuilt = second_record | {"source": source | {"predictor": source["predictor"] | {"name": "mock_2"}}}
    with pytest.raises(PredictorError, match="name changed between shards: mock_2, mock_dev"):
        gathered([first, (rebuilt, second_file)], challenge, output)
    retrained = second_record | {"source": source | {"weights_sha256": "0" * 64}}
    with pytest.raises(PredictorError, match="weights_sha256 changed between shards"):
        gathered([first, (retrained, second_file)], challenge, output)
    second_file.write_bytes(second_file.read_bytes()[:-8])
    with pytest.raises(InputError, match="cut short"):
        gathered([first, second], challenge, output)
    assert not output.exists()


def test_a_log_scale_is_recorded_and_only_the_order_counts(predict):
    written, record = predict(
        MockPredictor(lambda sequence: np.log2(lopsided(sequence) + 0.001), scale="log")
    )
    assert written == ranked(expected_values())
    assert record["mapping"]["alpha"] == 0.3
    assert record["predictor"]["scale"] == "log"
    assert record["scale"] is None  # GAME does not say to which base, so no rates can be had from them.


def test_natural_logarithms_are_known_by_the_help(predict):
    help_page = steps.raw(b'{"epic_bench_log_base": "e"}')
    _, record = predict(MockPredictor(scale="log", pages={"/help": help_page}))
    assert record["scale"] == "log"


def test_division_says_what_it_loses(predict):
    def steep(sequence):
        return counts(sequence) ** 2

    written, record = predict(MockPredictor(steep), "--divide")
    is_known = np.array(ranked(expected_values(steep))) != "0.00000"
    values = np.where(is_known, expected_values(steep), 0)
    expected = five_decimals(values / values.max())
    assert written == expected
    assert record["mapping"]["map"] == "divide"
    share_at_zero = np.mean(np.array(expected)[is_known] == "0.00000")
    assert share_at_zero > 0.1
    assert record["mapping"]["share_rounded_to_zero"] == share_at_zero


def test_a_rank_power(predict):
    written, record = predict(MockPredictor(lopsided), "--rank-power", 0.5)
    raw = expected_values()
    ranks = np.array([(raw > value).sum() + ((raw == value).sum() + 1) / 2 for value in raw])
    assert written == five_decimals(ranks**-0.5)
    assert record["mapping"]["map"] == "rank-power"
    assert record["mapping"]["alpha"] == 0.5


def test_the_record_says_who_was_asked_what(predict):
    described = steps.raw(b'{"model": "Mine", "input_size": NaN}')
    mock = MockPredictor(name="mine_20260302-090507_PST", pages={"/help": described})
    _, record = predict(mock, "--cell-type", "K562", "--task-type", "expression")
    predictor = record["predictor"]
    assert predictor["name"] == mock.name
    assert predictor["help"] == {"model": "Mine", "input_size": None}
    assert predictor["task"]["cell_type"] == "K562"
    assert predictor["actual"]["type_actual"] == "expression"
    assert record["mapping"] == {"map": "round", "share_rounded_to_zero": 0}
    assert record["challenge"] == "tiny"
    assert record["seconds"] > 0


def is_strong(sequence):
    """The same on both strands, since G pairs with C."""
    return [float(base in "GC") for base in sequence]


def is_strong_with_a_drift(sequence):
    return is_strong(sequence) * np.linspace(0.99, 1, len(sequence))


@pytest.mark.parametrize(
    ("track", "bin_size", "is_stranded"),
    [
        pytest.param(lopsided, 1, True, id="stranded"),
        pytest.param(lopsided, 8, True, id="stranded bins"),
        pytest.param(is_strong, 1, False, id="unstranded"),
        pytest.param(is_strong, 8, False, id="unstranded bins"),
        pytest.param(is_strong, 32, False, id="unstranded wide bins"),
        pytest.param(is_strong_with_a_drift, 1, False, id="unstranded but for a drift"),
        pytest.param(lambda sequence: [0.5] * len(sequence), 1, False, id="constant"),
    ],
)
def test_whether_the_strands_are_told_apart(predict, caplog, monkeypatch, track, bin_size, is_stranded):
    monkeypatch.setattr(strands, "SAMPLE_BASES", 200)  # every fifth base, as of a long challenge
    _, record = predict(MockPredictor(track, bin_size=bin_size))
    assert record["tells_strands_apart"] is is_stranded
    assert ("both strands" in caplog.text) is not is_stranded
