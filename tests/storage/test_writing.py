"""Every output is whole or absent."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from challenge import lab, naive
from epic_bench.cli import main
from epic_bench.errors import InputError, OutputError
from epic_bench.export import browser
from epic_bench.storage.documents import write_json
from epic_bench.storage.outputs import replacing, write_lines, write_text
from epic_bench.storage.store import scratch
from epic_bench.tracks.bigwig import Runs, write_bigwig
from places import ROOT, TEST_DATA
from saved import room_for

TOY_TRUTH = TEST_DATA / "toyFly/ground_truth/csRNA-test.txt.gz"
NUMBERS = np.random.default_rng(0).random(4000).tolist()
RUNS = Runs("a", np.arange(4000), np.arange(1, 4001), np.array(NUMBERS))


def write_runs(path):
    with replacing(path) as unfinished:
        write_bigwig(unfinished, {"a": 4000}, [RUNS])


WRITERS = {
    "out.json": lambda path: write_json(path, {"species": str(NUMBERS)}),
    "out.html": lambda path: write_text(path, str(NUMBERS)),
    "out.bed": lambda path: write_lines(path, map(str, NUMBERS)),
    "out.bed.gz": lambda path: write_lines(path, map(str, NUMBERS)),
    "out.bw": write_runs,
}


@pytest.mark.parametrize("name", WRITERS)
def test_wherever_the_disk_fills_the_earlier_file_stays(tmp_path, name):
    path = tmp_path / name
    WRITERS[name](path)
    size = path.stat().st_size
    path.write_text("earlier")
    for room in (0, 100, size // 2, size - 200, size - 1):
        with (
            pytest.raises(OutputError, match=f"^({path}|A scratch file in {tmp_path}) could"),
            room_for(room),
        ):
            WRITERS[name](path)
        assert naive.snapshot(tmp_path) == {name: b"earlier"}


def test_a_full_tmpdir_is_named():
    with pytest.raises(OutputError, match="scratch file in TMPDIR"), room_for(100), scratch(float) as store:
        store.append(np.zeros(20))


def test_a_full_tmpdir_is_not_blamed_on_the_output_that_is_being_written(tmp_path):
    with (
        pytest.raises(OutputError, match=r"^A scratch file in TMPDIR"),
        room_for(100),
        scratch(float) as store,
        replacing(tmp_path / "roomy.txt"),
    ):
        store.append(np.zeros(20))


def test_a_full_output_disk_is_not_blamed_on_tmpdir(tmp_path):
    with pytest.raises(OutputError, match=f"^{tmp_path}/full.txt could"), room_for(100), scratch(float):
        write_text(tmp_path / "full.txt", "0" * 200)


def test_a_closed_pipe_gets_no_message():
    reading_end, writing_end = os.pipe()
    os.close(reading_end)
    command = [sys.executable, ROOT / "bin/epic-bench", "score", "--ground-truth", TOY_TRUTH]
    done = subprocess.run([*command, "--predictions", TOY_TRUTH], stdout=writing_end, stderr=subprocess.PIPE)
    os.close(writing_end)
    assert done.stderr == b""
    assert done.returncode == 1


def test_a_folder_is_not_replaced_by_a_file(tmp_path):
    with pytest.raises(InputError, match="is a folder"):
        write_text(tmp_path, "text")


@pytest.fixture(scope="module")
def challenge(tmp_path_factory):
    return lab.challenge(tmp_path_factory.mktemp("lab"))


@pytest.mark.parametrize("name", ["x.bw", "x.bed.gz"])
@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 1), (signal.SIGTERM, 143)])
def test_a_signal_keeps_the_earlier_files(challenge, tmp_path, monkeypatch, name, number, status):
    def runs(self, strand, sign):
        yield Runs("chr1", np.arange(50), np.arange(1, 51), np.full(50, 0.5))
        if strand:
            signal.raise_signal(number)

    monkeypatch.setattr("epic_bench.export.runs.StoredRuns.of", runs)
    for file in browser.output_files(tmp_path / name):
        file.write_text("earlier")
    before = naive.snapshot(tmp_path)
    usual_handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    truth = challenge / "ground_truth/csRNA-test.txt.gz"
    done = CliRunner().invoke(
        main, ["convert", str(truth), f"--challenge={challenge}", f"--output={tmp_path / name}"]
    )
    signal.signal(signal.SIGINT, usual_handler)
    assert done.exit_code == status
    assert naive.snapshot(tmp_path) == before
    assert done.stderr.strip() in ("Aborted!", "Stopped by a signal. No output was left half written.")
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL
    assert signal.alarm(0) == 0, "an alarm was left set"


def test_a_challenge_that_is_interrupted_at_any_move_is_the_earlier_one(tmp_path, monkeypatch):
    choices = {"secret_output": tmp_path / "secret", "overwrite": True}
    lab.prepare(tmp_path, **choices)
    before = naive.snapshot(tmp_path)
    rename = Path.rename
    for last in range(4):
        moves = iter(range(99))

        def interrupted(source, target, moves=moves, last=last):
            rename(source, target)
            if next(moves) == last:
                raise KeyboardInterrupt

        monkeypatch.setattr(Path, "rename", interrupted)
        with pytest.raises(KeyboardInterrupt):
            lab.prepare(tmp_path, test_contigs="chrX", **choices)
        assert naive.snapshot(tmp_path) == before
        assert list(tmp_path.rglob(".*")) == []
