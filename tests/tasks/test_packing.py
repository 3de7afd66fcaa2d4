"""What the check of a submission hands to the task that scores it."""

import gzip
import hashlib
from pathlib import Path

import numpy as np
import pytest

import oracle
from epic_bench.tasks.packing import pack, unpacked
from places import TEST_DATA
from tasks import rehearsal
from tasks.staging import load, perform, stage

COUNTS = oracle.read_vector(TEST_DATA / "toyFly/ground_truth/csRNA-test.txt.gz")
# The values on either side of the limits of one byte and of two.
EDGE_VALUES = [0, 0.00255, 0.00256, 0.65535, 0.65536, 1]


def gzipped(values):
    return gzip.compress(b"".join(b"%.5f\n" % value for value in values), 1)


def checked(content, name="toyFly.txt.gz"):
    """Enters a file of this content for toyFly. Returns the check's outcome, and stages what it left here."""
    upload = Path(name).absolute()
    upload.write_bytes(content)
    (job,) = rehearsal.triage(rehearsal.plan(input=upload, challenges_ids="toyFly"))["checks"]
    outcome, folder = rehearsal.check(job)
    assert upload.read_bytes() == content
    for output in ("vector", "upload"):
        Path(output).unlink(missing_ok=True)
        if (folder / output).exists():
            Path(output).symlink_to(folder / output)
    return outcome


def scored(origin="upload", source=None, **fields):
    """The score of what is staged here, on all of toyFly."""
    stage(TEST_DATA / "toyFly")
    outcome = perform(
        "metrics.ScoreEntry",
        participant="me",
        challenge_id="toyFly",
        judging={"phase": "whole", "noise_threshold": 0, "is_truth_saved": False},
        origin=origin,
        source=source or {},
        otherdir="/week1/report",
        folder="submissions/me",
        **fields,
    )
    assert outcome["errors"] == []
    return load("score.json")


def rank_power_values(power):
    """Noisy scores for toyFly, as each position's rank to this negative power."""
    beliefs = np.log1p(COUNTS) + np.random.default_rng(0).normal(0, 0.5, len(COUNTS))
    ranks = 1.0 + np.argsort(np.argsort(-beliefs))
    values = (ranks**-power).round(5)
    values[: len(EDGE_VALUES)] = EDGE_VALUES
    return values


@pytest.mark.parametrize(
    ("power", "bytes_per_value"),
    [pytest.param(0.9, 1, id="mostly small values"), pytest.param(0.04, 2, id="mostly large values")],
)
def test_the_values_arrive_whole_in_a_byte_or_two(power, bytes_per_value):
    values = rank_power_values(power)
    content = gzipped(values)
    source = checked(content)["source"]
    assert np.array_equal(np.concatenate(list(unpacked(Path("vector")))), np.rint(values * 1e5))
    assert round(Path("vector").stat().st_size / len(values)) == bytes_per_value

    score = scored(source=source)
    assert score["result"]["metrics"] == oracle.close_to(oracle.metrics(COUNTS, values))
    assert score["source"] == {"file": "toyFly.txt.gz", "sha256": hashlib.sha256(content).hexdigest()}


def test_equal_values_have_one_digest_however_they_arrive():
    values = rank_power_values(0.5)
    expected = hashlib.sha256(np.rint(values * 1e5).astype("<i4").tobytes()).hexdigest()

    checked(gzipped(values))
    assert scored()["values_sha256"] == expected

    Path("vector").unlink()
    Path("vector").write_bytes(gzipped(values))
    Path("prediction.json").write_text("{}")
    assert scored(origin="model")["values_sha256"] == expected


@pytest.mark.parametrize(
    ("is_gzipped", "kept_name"),
    [pytest.param(True, "toyFly.txt.gz", id="gzipped"), pytest.param(False, "toyFly.txt", id="plain")],
)
def test_an_accepted_file_is_kept_as_it_was_checked(is_gzipped, kept_name):
    content = gzipped(rank_power_values(0.5))
    if not is_gzipped:
        content = gzip.decompress(content)
    checked(content, name="best run")
    Path("best run").write_text("saved over, after the check")
    assert scored()["path"] == f"/week1/report/submissions/me/{kept_name}"
    assert Path("submissions/me", kept_name).read_bytes() == content


def test_a_file_that_an_earlier_run_keeps_is_not_kept_again():
    checked(gzipped(rank_power_values(0.5)))
    assert scored(kept_path="/week0/toyFly.txt.gz")["path"] == "/week0/toyFly.txt.gz"
    assert not Path("submissions").exists()


def test_nothing_is_handed_on_of_a_file_that_breaks_off():
    outcome = checked(gzipped(np.zeros(len(COUNTS) - 1)))
    assert "one too few" in outcome["errors"][0]
    assert not Path("vector").exists()
    assert not Path("upload").exists()


def test_pieces_of_either_width_follow_each_other(tmp_path):
    narrow = [3] * 20
    wide = [100_000, 0, 65_536]
    empty = []
    narrow_with_a_large_level = [0] * 16 + [70_000]
    pieces = [narrow, wide, empty, narrow_with_a_large_level]
    with (tmp_path / "vector").open("wb") as file:
        for levels in pieces:
            pack(file, np.array(levels, np.int64))
    assert [levels.tolist() for levels in unpacked(tmp_path / "vector")] == pieces
