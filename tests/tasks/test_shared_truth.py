"""The truth that one task reads for all entries of a run, and its fingerprint."""

import gzip
import json
import shutil
from pathlib import Path

import numpy as np

import oracle
from places import TEST_DATA
from tasks.staging import load, perform, stage

SUBMISSION = TEST_DATA / "entries/noisy-net/toyFly.txt.gz"
GOLD = TEST_DATA / "toyFly"
FIRST_HALF = oracle.read_vector(GOLD / "scoring/mask1-test.txt.gz") == 1
READABLE_BY_OTHERS = 0o077


def judging(phase, is_truth_saved):
    return {"phase": phase, "noise_threshold": 0, "is_truth_saved": is_truth_saved}


def save_truth(phase):
    perform("metrics.ReadTruth", challenge_id="toyFly", judging=judging(phase, is_truth_saved=True))


def final_score(is_truth_saved):
    """The text of the staged submission's score."""
    outcome = perform(
        "metrics.ScoreEntry",
        participant="me",
        challenge_id="toyFly",
        judging=judging("final", is_truth_saved),
        origin="model",
        source={},
        otherdir="/report",
        folder="submissions",
    )
    assert outcome["errors"] == []
    return Path("score.json").read_text()


def scramble_second_half(gold):
    for file in (gold / "ground_truth").iterdir():
        counts = oracle.read_vector(file)
        counts[~FIRST_HALF] = counts[~FIRST_HALF][::-1] * 2
        file.write_bytes(gzip.compress(b"".join(b"%d\n" % count for count in counts), 1))


def test_an_entry_scores_the_same_from_it_with_only_the_template():
    stage(GOLD)
    Path("vector").symlink_to(SUBMISSION)
    Path("prediction.json").write_text("{}")
    direct = final_score(is_truth_saved=False)

    save_truth("final")
    stage(GOLD, "template.test.bed.gz")
    assert final_score(is_truth_saved=True) == direct

    counts = oracle.read_vector(GOLD / "ground_truth/csRNA-test.txt.gz")
    scores = oracle.read_vector(SUBMISSION)
    expected = oracle.metrics(counts[~FIRST_HALF], scores[~FIRST_HALF])
    assert json.loads(direct)["result"]["metrics"] == oracle.close_to(expected)
    assert Path("truth.npz").stat().st_mode & READABLE_BY_OTHERS == 0


def test_in_the_leaderboard_phase_it_holds_nothing_of_the_second_half():
    def saved_arrays():
        save_truth("leaderboard")
        with np.load("truth.npz") as arrays:
            return {name: array.tobytes() for name, array in arrays.items()}

    gold = shutil.copytree(GOLD, Path("gold"))
    stage(gold)
    before = saved_arrays()
    scramble_second_half(gold)
    assert saved_arrays() == before


def test_the_fingerprint_is_that_of_the_stored_scores_until_their_truth_changes():
    def fingerprint(phase):
        perform("fingerprints.TakeFingerprint", challenge_id="toyFly", phase=phase, noise_threshold=0)
        return load("fingerprint.json")["toyFly"]

    stored = load(TEST_DATA / "assess_dir/toyFly/replicates.json")["participants"]["noisy-net"]["fingerprint"]
    gold = shutil.copytree(GOLD, Path("gold"))
    stage(gold, "template.test.bed.gz", "csRNA-test.txt.gz", "mask1-test.txt.gz")
    final_before = fingerprint("final")
    scramble_second_half(gold)
    assert fingerprint("leaderboard") == stored
    assert fingerprint("final") != final_before
