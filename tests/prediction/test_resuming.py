"""A stopped run goes on where it was, and only with the same model."""

import errno
import json
import os
import shutil
import signal
import threading
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import mock_predictor as steps
from epic_bench import api
from epic_bench.prediction.kept_values import RunWriter
from mock_predictor import MockPredictor
from models.networks import REACH, convolve, tiled
from prediction.predicting import (
    expected_values,
    five_decimals,
    invoke,
    lines,
    lopsided,
    started,
    write_challenge,
)
from prediction.stand_ins import (
    KEPT,
    OUTPUT,
    TILES,
    WIDTH,
    Counted,
    predict,
    unbroken,
    write_whole_contigs,
    written,
)

DONE = 320  # tiles, when a run is stopped
MISSING = TILES - DONE
# Every sixteenth of the kept tiles, the last and the highest show that it is the same model.
RECHECKED = DONE // 16 + 2
SPREAD = 16  # of the network's values, roughly


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_challenge(Path("tiny"))
    write_whole_contigs("long")


def stop(function=convolve, **choices):
    with pytest.raises(MemoryError):
        predict(Counted(function, limit=DONE), batch_size=16, **choices)
    assert list(Path("out").iterdir()) == [KEPT]


def kept_file(name):
    (file,) = KEPT.glob(f"*/{name}")
    return file


@pytest.mark.parametrize("batch_size", [16, 8, 7, 1, 64])
def test_only_what_is_missing_is_run_under_any_batch_size(batch_size, caplog):
    stop()
    assert f"kept in {KEPT}" in caplog.text
    network = Counted()
    predict(network, batch_size=batch_size)
    assert MISSING < network.tiles <= MISSING + RECHECKED
    assert "dropped" not in caplog.text
    assert written() == unbroken()
    assert not KEPT.exists()


def test_a_smaller_batch_size_may_be_written_into_the_models_script(caplog):
    script = "from prediction.stand_ins import Counted\nmodel = Counted(limit={}).model(batch_size={})\n"
    Path("net.py").write_text(script.format(DONE, 16))
    with pytest.raises(MemoryError):
        api.predict("net.py:model", "long", OUTPUT)
    Path("net.py").write_text(script.format(MISSING + RECHECKED, 8))
    api.predict("net.py:model", "long", OUTPUT, raw_output="raw.npy")
    assert written() == unbroken()


def with_digits(bits):
    """The network on a machine that keeps so many bits of each value, and rounds in a way of its own."""

    def rounded(batch):
        values = convolve(batch) * np.float32(1 + 2.0**-bits / 3)
        fractions, exponents = np.frexp(values)
        return np.ldexp(np.round(fractions * 2**bits) / 2**bits, exponents)

    return rounded


@pytest.mark.parametrize("bits", [pytest.param(20, id="single precision"), pytest.param(10, id="TF32")])
def test_kept_values_survive_another_machines_rounding(bits, caplog):
    stop()
    network = Counted(with_digits(bits))
    predict(network)
    assert network.tiles <= MISSING + RECHECKED
    assert "dropped" not in caplog.text


def faintly_spoiled_at_the_ends(batch):
    values = convolve(batch)
    values[..., [0, -1]] += np.float32(0.001 * SPREAD) * batch[:, :2, [0, -1]]
    return values


def test_a_machine_whose_probes_find_another_crop_takes_the_kept_one(caplog):
    stop()
    network = Counted(faintly_spoiled_at_the_ends)
    record = predict(network)
    assert record["model"]["crop"] == 0
    assert record["model"]["output_length"] == WIDTH
    assert network.tiles < TILES / 2
    assert "Probes found crop=1" in caplog.text
    assert "dropped" not in caplog.text


def test_another_models_crop_is_not_taken():
    stop(lambda batch: -convolve(batch))
    assert predict(Counted(faintly_spoiled_at_the_ends))["model"]["crop"] == 1


def test_a_stated_crop_stands_and_the_warning_names_both(caplog):
    stop()
    assert predict(Counted(), settings={"crop": 2})["model"]["crop"] == 2
    assert "made with crop=0, and this run has crop=2" in caplog.text


def clipped_weights(offset=0.0, factor=1.0):
    """A profile of weights beside a total. Most are 0, and some lie so near it that rounding crosses it."""

    def network(batch):
        values = convolve(batch)
        weights = (np.round(values) - SPREAD / 2 + np.float32(offset)).clip(0)
        total = np.float32(factor) * np.exp(values[:, 0, 0] / SPREAD)
        return weights, total

    return network


@pytest.mark.parametrize(
    ("other", "is_dropped"),
    [
        pytest.param(clipped_weights(offset=1e-3), False, id="rounding that crosses 0"),
        pytest.param(clipped_weights(factor=1.05), True, id="a total that is a twentieth larger"),
        pytest.param(clipped_weights(offset=1), True, id="another bias"),
    ],
)
def test_rates_near_zero_neither_drop_a_models_values_nor_hide_anothers(other, is_dropped, caplog):
    settings = {"scale": "linear", "crop": 0}
    stop(clipped_weights(), settings=settings)
    predict(Counted(other), settings=settings)
    assert ("dropped" in caplog.text) == is_dropped


class WithWeights:
    """A network whose weights have a checksum, as a Keras model's have. Its two heads differ by 1%."""

    def get_weights(self):
        return [np.ones(3)]

    def __call__(self, batch, head=0):
        return convolve(batch) * np.float32(1 + 0.01 * int(np.ravel(getattr(head, "number", head))[0]))


@pytest.mark.parametrize(
    "arguments_for",
    [
        pytest.param(lambda head: {"kwargs": {"head": np.int64(head)}}, id="a NumPy number"),
        pytest.param(lambda head: {"kwargs": {"head": np.array([head])}}, id="an array"),
        pytest.param(lambda head: {"kwargs": {"head": [head]}}, id="a list"),
        pytest.param(lambda head: {"kwargs": {"head": SimpleNamespace(number=head)}}, id="an object"),
        pytest.param(lambda head: {"select": lambda values: values * (1 + 0.01 * head)}, id="a function"),
    ],
)
def test_two_heads_of_one_network_are_told_apart(arguments_for, caplog):
    def run_shard(head):
        api.predict(tiled(WithWeights(), **arguments_for(head)), "tiny", OUTPUT, shard=(0, 1))

    run_shard(head=0)
    run_shard(head=0)
    assert "dropped" not in caplog.text
    run_shard(head=1)
    assert "are of another model" in caplog.text


def only_the_peaks_differ(batch):
    values = convolve(batch)
    return np.where(values > 2.5 * SPREAD, values + SPREAD / 4, values)


@pytest.mark.parametrize(
    "other",
    [
        pytest.param(lambda batch: convolve(batch[:, ::-1]), id="other weights"),
        pytest.param(lambda batch: convolve(batch) + SPREAD / 100, id="a bias of a hundredth"),
        pytest.param(lambda batch: convolve(batch) * np.float32(1.01), id="a hundredth larger"),
        pytest.param(only_the_peaks_differ, id="other peaks"),
        pytest.param(lambda batch: convolve(batch).astype(np.float64), id="another precision"),
    ],
)
def test_another_models_values_are_never_taken(other, caplog):
    stop()
    predict(Counted(other))
    assert written() == unbroken(other)
    assert f"{2 * WIDTH * DONE:,} values in {KEPT} are of another model" in caplog.text
    assert "so they are dropped" in caplog.text


def test_nor_those_of_a_model_that_is_the_same_on_random_sequence():
    def raised_near_n(batch):
        has_n = batch.sum(axis=1).min(axis=1) == 0
        return convolve(batch) + has_n[:, None, None]

    with pytest.raises(MemoryError):
        predict(Counted(limit=8), "tiny", batch_size=2)
    predict(Counted(raised_near_n), "tiny")
    assert written() == unbroken(raised_near_n, "tiny")


def test_nor_those_of_other_settings_even_where_the_values_agree(caplog):
    stop(settings={"scale": "log"})
    network = Counted()
    predict(network, settings={"scale": "linear"})
    assert network.tiles == TILES
    assert "are of another model or setting (it differs in: scale)" in caplog.text


def test_nor_those_of_another_genome(caplog):
    stop()
    write_whole_contigs("long", seed=1)
    predict(Counted())
    assert written() == unbroken()
    assert "are of another challenge (it differs in: genome)" in caplog.text


def test_a_copy_of_the_challenge_is_the_same_challenge():
    stop()
    network = Counted()
    predict(network, shutil.copytree("long", "copy", copy_function=shutil.copy))
    assert network.tiles <= MISSING + RECHECKED


def test_a_run_with_the_wrong_model_can_be_stopped_at_no_cost():
    stop()
    stop(lambda batch: -convolve(batch))
    network = Counted()
    predict(network)
    assert network.tiles <= MISSING + 2 * RECHECKED
    assert written() == unbroken()


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        pytest.param("plus", lambda held: b"\1" + held[1:], id="a changed byte"),
        pytest.param("minus", lambda held: held[:-100], id="values cut short"),
        pytest.param("minus", lambda held: bytes(len(held)), id="values never written"),
        pytest.param("journal", lambda held: held[:-32] + b"\x7f" * 32, id="an entry overwritten"),
        pytest.param("origin.json", lambda held: b"", id="no origin"),
    ],
)
def test_values_that_a_crash_spoiled_are_run_again(name, damage, caplog):
    stop()
    file = kept_file(name)
    file.write_bytes(damage(file.read_bytes()))
    predict(Counted())
    assert written() == unbroken()
    assert "are damaged" in caplog.text


def test_half_an_entry_at_the_journals_end_is_passed_over():
    stop()
    journal = kept_file("journal")
    journal.write_bytes(journal.read_bytes()[:-5])
    network = Counted()
    predict(network)
    assert network.tiles <= MISSING + 16 + RECHECKED
    assert written() == unbroken()


def test_what_an_earlier_release_kept_is_not_read(caplog):
    KEPT.mkdir(parents=True)
    (KEPT / "state.json").write_text(json.dumps({"format": "epic-bench-unfinished-prediction", "version": 2}))
    (KEPT / "values").write_bytes(np.ones(2 * WIDTH * TILES, np.float32))
    (KEPT / "journal").write_bytes(np.array([(0, WIDTH * TILES, 0)], "<i8,<i8,<u4").tobytes())
    predict(Counted())
    assert written() == unbroken()
    assert f"An earlier release kept values in {KEPT}" in caplog.text
    assert not KEPT.exists()


def test_a_run_that_fails_before_its_first_values_leaves_nothing(caplog):
    with pytest.raises(MemoryError):
        predict(Counted(limit=0))
    assert not list(Path("out").iterdir())
    assert "kept" not in caplog.text


def test_a_full_disk_is_named_and_loses_nothing(monkeypatch):
    append = RunWriter._append

    def append_until_full(writer, name, values):
        if name == "minus" and writer.stretches and kept_file("plus").stat().st_size > 4 * WIDTH * DONE:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        append(writer, name, values)

    with monkeypatch.context() as full_disk:
        full_disk.setattr(RunWriter, "_append", append_until_full)
        with pytest.raises(OSError, match="could not be written: No space left") as raised:
            predict(Counted(), batch_size=16)
    assert str(KEPT) in str(raised.value)
    network = Counted()
    predict(network)
    assert network.tiles <= MISSING + RECHECKED
    assert written() == unbroken()


def test_a_models_own_full_disk_is_not_laid_on_the_outputs():
    def with_a_full_cache(batch):
        if KEPT.exists():
            raise OSError(errno.ENOSPC, "No room in the cache")
        return convolve(batch)

    with pytest.raises((OSError, api.ModelError), match="No room in the cache") as raised:
        predict(Counted(with_a_full_cache))
    assert str(KEPT) not in str(raised.value)


@pytest.mark.parametrize("shard", [None, (0, 2)], ids=["a whole run", "a shard"])
def test_no_other_run_may_join_one_that_writes_the_submission(shard):
    refusals = []

    def meanwhile(batch):
        if KEPT.exists() and not refusals:
            with pytest.raises(api.InputError, match="Another run is writing") as raised:
                predict(Counted(), shard=shard)
            refusals.append(raised.value)
        return convolve(batch)

    predict(Counted(meanwhile))
    assert refusals
    assert written() == unbroken()


ASK_ABOUT_TINY = ["predict", "--challenge", "tiny", "--raw-output", "raw.npy", "--context", REACH]


def stop_a_predictor(window):
    with MockPredictor(lopsided, script=[None] * 10, then=steps.status(422)) as mock:
        invoke(*ASK_ABOUT_TINY, "--window", window, "--output", OUTPUT, "--url", mock.url, status=1)
    assert KEPT.exists()


def halved_near_n(bases):
    return lopsided(bases) / 2 if "N" in bases else lopsided(bases)


@pytest.mark.parametrize("track", [lopsided, halved_near_n])
def test_a_predictor_is_not_known_by_its_name(track):
    command = [*ASK_ABOUT_TINY, "--window", 50, "--output"]
    with MockPredictor(track) as mock:
        invoke(*command, "whole.txt.gz", "--url", mock.url)
    whole = np.load("raw.npy")
    stop_a_predictor(window=50)
    with MockPredictor(track) as mock:
        invoke(*command, OUTPUT, "--url", mock.url)
    assert np.array_equal(np.load("raw.npy"), whole)


@pytest.mark.parametrize(("key", "is_dropped"), [("started_at", False), ("version", True)])
def test_a_predictors_help_may_change_but_for_its_version(key, is_dropped, caplog):
    command = [*ASK_ABOUT_TINY, "--output", OUTPUT, "--shard", "0/1", "--url"]
    for value in ("1", "2"):
        pages = {"/help": steps.raw(json.dumps({"model": "mock", key: value}).encode(), steps.JSON)}
        with MockPredictor(lopsided, pages=pages) as mock:
            invoke(*command, mock.url)
    assert ("dropped" in caplog.text) == is_dropped


def is_about(contig, request):
    return any(key.startswith(contig) for key in request["sequences"])


def test_a_predictor_goes_on_with_a_smaller_window(caplog):
    stop_a_predictor(window=50)
    with MockPredictor(lopsided) as mock:
        invoke(*ASK_ABOUT_TINY, "--window", 21, "--output", OUTPUT, "--url", mock.url)
    assert lines(OUTPUT) == five_decimals(expected_values())
    # That contig was done, and has fourteen of the smaller windows.
    assert sum(is_about("HiC", request) for request in mock.requests) <= 3
    assert "dropped" not in caplog.text


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL], ids=["TERM", "KILL"])
def test_the_same_command_finishes_a_predictors_run(number):
    """Requests overlap and arrive in any order, so they are told apart by their contigs."""
    is_at_the_end = threading.Event()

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
    # The first window, the last and the highest show that it is the same model.
    assert sum(is_about("HiC", request) for request in resumed.requests) <= 3
    assert lines(Path("x.txt.gz")) == five_decimals(expected_values())
