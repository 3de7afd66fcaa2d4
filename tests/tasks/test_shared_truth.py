"""The truth that one task reads for all entries of a run."""

import gzip
import json
import shutil

import pytest

import oracle
from places import TEST_DATA

VECTOR, GOLD = TEST_DATA / "entries/noisy-net/toyFly.txt.gz", TEST_DATA / "toyFly"
FIRST_HALF = oracle.read_vector(GOLD / "scoring/mask1-test.txt.gz") == 1


@pytest.fixture
def task(tmp_path):
    shutil.copytree(GOLD, tmp_path / "challenge")
    (tmp_path / "vector").symlink_to(VECTOR)
    (tmp_path / "origin.json").write_text("{}")
    return tmp_path


def test_an_entry_scores_the_same_from_it_with_no_other_file(cli, task):
    judging = ["--challenge", "toyFly", "--phase", "final"]
    cli("step", "score", "--participant", "me", *judging, cwd=task)
    direct = (task / "score.json").rename(task / "direct.json").read_text()
    cli("step", "truth", *judging, cwd=task)
    shutil.rmtree(task / "challenge")
    cli("step", "score", "--participant", "me", *judging, cwd=task)
    assert (task / "score.json").read_text() == direct
    counts, scores = map(oracle.read_vector, (GOLD / "ground_truth/csRNA-test.txt.gz", VECTOR))
    expected = oracle.metrics(counts[~FIRST_HALF], scores[~FIRST_HALF])
    assert json.loads(direct)["result"]["metrics"] == oracle.close_to(expected)
    assert (task / "scorer.pickle").stat().st_mode & 0o077 == 0


def test_in_the_leaderboard_phase_it_holds_nothing_of_the_second_half(cli, task):
    cli("step", "truth", "--challenge", "toyFly", cwd=task)
    before = (task / "scorer.pickle").read_bytes()
    for file in (task / "challenge/ground_truth").iterdir():
        counts = oracle.read_vector(file)
        counts[~FIRST_HALF] = counts[~FIRST_HALF][::-1] * 2
        file.write_bytes(gzip.compress(b"".join(b"%d\n" % count for count in counts), 1))
    cli("step", "truth", "--challenge", "toyFly", cwd=task)
    assert (task / "scorer.pickle").read_bytes() == before
