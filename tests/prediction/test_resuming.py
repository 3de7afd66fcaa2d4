"""A stopped run goes on where it was, and only with the same model."""

import signal
import threading
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest

import mock_predictor as steps
from epic_bench import api
from epic_bench.prediction import running
from mock_predictor import MockPredictor
from models.networks import convolve, expected
from prediction.predicting import (
    expected_values,
    five_decimals,
    invoke,
    lines,
    lopsided,
    started,
    write_challenge,
)

UNFINISHED = Path("out/.x.txt.gz.unfinished")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_challenge(Path("tiny"))


def batches_run(function=convolve, stop_at=None, output="out/x.txt.gz"):
    """The probes, which come before the values' folder is opened, are not counted."""
    calls = []

    def counted(batch):
        calls.extend([batch] if opened.called else [])
        if len(calls) == stop_at:
            raise KeyboardInterrupt
        return function(batch)

    with patch.object(running, "unfinished_values", wraps=running.unfinished_values) as opened:
        api.predict(api.Model(counted, 108, 100, batch_size=2), "tiny", output, raw_output="raw.npy")
    return len(calls)


@pytest.fixture
def stopped():
    """After four batches. It gives the batches of a whole run."""
    whole = batches_run(output="whole.txt.gz")
    with pytest.raises(KeyboardInterrupt):
        batches_run(stop_at=5)
    assert list(Path("out").iterdir()) == [UNFINISHED]
    return whole


def test_only_what_is_missing_is_asked_for(stopped, caplog):
    assert stopped - 4 < batches_run() <= stopped - 4 + 3  # Up to three show that it is the same model.
    assert Path("out/x.txt.gz").read_bytes() == Path("whole.txt.gz").read_bytes()
    assert not UNFINISHED.exists()


@pytest.mark.parametrize("damage", [lambda held: b"\1" + held[1:], lambda held: held[:100]])
def test_values_that_a_crash_spoiled_are_asked_for_again(stopped, damage):
    (UNFINISHED / "values").write_bytes(damage((UNFINISHED / "values").read_bytes()))
    assert batches_run() > stopped - 4
    assert np.array_equal(np.load("raw.npy"), expected())


def test_another_models_values_are_never_taken(stopped, caplog):
    assert batches_run(lambda batch: convolve(batch) + 1 / 128) > stopped
    assert np.array_equal(np.load("raw.npy"), expected() + 1 / 128)
    assert "of another model" in caplog.text


def test_nor_those_of_a_model_that_is_the_same_on_random_sequence():
    def changed(batch):
        has_n = batch.sum(axis=1).min(axis=1) == 0
        return convolve(batch) + has_n[:, None, None]

    batches_run(changed, output="whole.txt.gz")
    whole = np.load("raw.npy")
    with pytest.raises(KeyboardInterrupt):
        batches_run(stop_at=5)
    batches_run(changed)
    assert np.array_equal(np.load("raw.npy"), whole)


@pytest.mark.parametrize("track", [lopsided, lambda bases: lopsided(bases) / (1 + ("N" in bases))])
def test_a_predictor_is_not_known_by_its_name(track):
    command = ["predict", "--challenge", "tiny", "--window", 50, "--raw-output", "raw.npy", "--output"]
    with MockPredictor(track) as mock:
        invoke(*command, "whole.txt.gz", "--url", mock.url)
    whole = np.load("raw.npy")
    with MockPredictor(lopsided, script=[None] * 10, then=steps.status(422)) as mock:
        invoke(*command, "out/x.txt.gz", "--url", mock.url, status=1)
    assert UNFINISHED.exists()
    with MockPredictor(track) as mock:
        invoke(*command, "out/x.txt.gz", "--url", mock.url)
    assert np.array_equal(np.load("raw.npy"), whole)


def test_nor_those_of_another_genome(stopped):
    genome = Path("tiny/genome/genome.fa.gz")
    genome.write_bytes(genome.read_bytes())
    assert batches_run() == stopped


def test_a_second_run_to_the_same_output_is_refused():
    def meanwhile(batch):
        if UNFINISHED.exists():
            with pytest.raises(api.InputError, match="Another run is writing"):
                batches_run()
        return convolve(batch)

    assert batches_run(meanwhile) > 0
    assert np.array_equal(np.load("raw.npy"), expected())


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL], ids=["TERM", "KILL"])
def test_the_same_command_finishes_a_predictors_run(number):
    """Requests overlap and arrive in any order, so they are told apart by their contigs."""
    is_at_the_end = threading.Event()

    def is_about(contig, request):
        return any(key.startswith(contig) for key in request["sequences"])

    def hang_at_the_last_contig(call):
        if not is_about("speck", call.message):
            return steps.answer(call)
        is_at_the_end.set()
        return steps.hang(call)

    command = ["predict", "--challenge", "tiny", "--output", "x.txt.gz", "--window", 50, "--context", 3]
    with (
        MockPredictor(lopsided, then=hang_at_the_last_contig) as stopped,
        started(*command, "--url", stopped.url) as process,
    ):
        assert is_at_the_end.wait(120)
        process.send_signal(number)
        assert process.wait(120) != 0
    with MockPredictor(lopsided) as resumed:
        invoke(*command, "--url", resumed.url)
    assert sum(is_about("HiC", request) for request in stopped.requests) == 6
    # The first window, the highest and every eighth show that it is the same model.
    assert sum(is_about("HiC", request) for request in resumed.requests) <= 3
    assert lines(Path("x.txt.gz")) == five_decimals(expected_values())
