"""The truth that one task reads for all entries of a run."""

import gzip
import json
import shutil
from pathlib import Path

import numpy as np

import oracle
from places import TEST_DATA
from tasks.staging import perform, stage

VECTOR, GOLD = TEST_DATA / "entries/noisy-net/toyFly.txt.gz", TEST_DATA / "toyFly"
FIRST_HALF = oracle.read_vector(GOLD / "scoring/mask1-test.txt.gz") == 1
JUDGING = {"challenge_id": "toyFly", "noise_threshold": 0}


def test_an_entry_scores_the_same_from_it_with_only_the_template():
    stage(GOLD)
    Path("vector").symlink_to(VECTOR)
    Path("origin.json").write_text("{}")
    perform("metrics.ScoreEntry", participant="me", phase="final", **JUDGING)
    direct = Path("score.json").rename("direct.json").read_text()
    perform("metrics.ReadTruth", phase="final", **JUDGING)
    stage(GOLD, "template.test.bed.gz")
    perform("metrics.ScoreEntry", participant="me", phase="final", **JUDGING)
    assert Path("score.json").read_text() == direct
    counts, scores = map(oracle.read_vector, (GOLD / "ground_truth/csRNA-test.txt.gz", VECTOR))
    expected = oracle.metrics(counts[~FIRST_HALF], scores[~FIRST_HALF])
    assert json.loads(direct)["result"]["metrics"] == oracle.close_to(expected)
    assert Path("truth.npz").stat().st_mode & 0o077 == 0


def test_in_the_leaderboard_phase_it_holds_nothing_of_the_second_half():
    def shared():
        perform("metrics.ReadTruth", phase="leaderboard", **JUDGING)
        with np.load("truth.npz") as arrays:
            return {name: array.tobytes() for name, array in arrays.items()}

    stage(gold := shutil.copytree(GOLD, Path("gold")))
    before = shared()
    for file in (gold / "ground_truth").iterdir():
        counts = oracle.read_vector(file)
        counts[~FIRST_HALF] = counts[~FIRST_HALF][::-1] * 2
        file.write_bytes(gzip.compress(b"".join(b"%d\n" % count for count in counts), 1))
    assert shared() == before
