"""What the check of a submission hands to the task that scores it."""

import gzip
import hashlib
import json

import numpy as np
import pytest

import oracle
from epic_bench.tasks.packing import pack, unpacked
from places import TEST_DATA
from tasks.staging import perform, stage

ENTRY = {"participant": "me", "challenge_id": "toyFly"}
COUNTS = oracle.read_vector(TEST_DATA / "toyFly/ground_truth/csRNA-test.txt.gz")


@pytest.fixture
def send(tmp_path):
    stage(TEST_DATA / "toyFly")
    (tmp_path / "sent").mkdir()

    def checked(values):
        content = gzip.compress(b"".join(b"%.5f\n" % value for value in values), 1)
        (tmp_path / "sent/toyFly.txt.gz").write_bytes(content)
        perform("validation.Check", **ENTRY, challenges=["toyFly"], only_challenge=True, sent="/uploads/a.gz")
        assert (tmp_path / "sent/toyFly.txt.gz").read_bytes() == content
        return json.loads((tmp_path / "outcome.json").rename("origin.json").read_bytes()), content

    return checked


@pytest.mark.parametrize(("power", "width"), [(0.9, 1), (0.04, 2)])
def test_the_values_arrive_whole_in_a_byte_or_two(send, tmp_path, power, width):
    beliefs = np.log1p(COUNTS) + np.random.default_rng(0).normal(0, 0.5, len(COUNTS))
    values = ((1.0 + np.argsort(np.argsort(-beliefs))) ** -power).round(5)
    values[:6] = 0, 0.00255, 0.00256, 0.65535, 0.65536, 1
    _, content = send(values)
    assert np.array_equal(np.concatenate(list(unpacked(tmp_path / "vector"))), np.rint(values * 1e5))
    assert round((tmp_path / "vector").stat().st_size / len(values)) == width
    perform("metrics.ScoreEntry", **ENTRY, phase="whole", noise_threshold=0)
    scored = json.loads((tmp_path / "score.json").read_bytes())
    assert scored["result"]["metrics"] == oracle.close_to(oracle.metrics(COUNTS, values))
    assert scored["source"] == {"file": "toyFly.txt.gz", "sha256": hashlib.sha256(content).hexdigest()}


def test_nothing_is_handed_on_of_a_file_that_breaks_off(send, tmp_path):
    origin, _ = send(np.zeros(len(COUNTS) - 1))
    assert "one too few" in origin["errors"][0]
    assert not (tmp_path / "vector").exists()


def test_pieces_of_either_width_follow_each_other(tmp_path):
    pieces = [[3] * 20, [100_000, 0, 65_536], [], [0] * 16 + [70_000]]
    with (tmp_path / "vector").open("wb") as file:
        for levels in pieces:
            pack(file, np.array(levels, np.int64))
    assert [levels.tolist() for levels in unpacked(tmp_path / "vector")] == pieces


def test_a_tool_that_is_not_installed_is_left_out_of_the_versions(send, tmp_path, monkeypatch):
    """As onnxruntime is on an Intel Mac."""
    monkeypatch.setattr("epic_bench.tasks.task._TOOLS", ("numpy", "no-such-tool"))
    send(np.zeros(len(COUNTS)))
    versions = json.loads((tmp_path / "versions.yml").read_text().removeprefix("Check: "))
    assert (versions["numpy"], "no-such-tool" in versions) == (np.__version__, False)
