"""What -resume keeps and redoes, and what the second half's truth may change."""

import gzip
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

import oracle
from mock_predictor import MockPredictor
from places import TEST_DATA
from workflow.launching import nextflow

pytestmark = pytest.mark.workflow


# No real count is this, so wherever it shows, the second half has leaked.
TELLTALE_COUNT = b"987654321"


def outputs(run):
    """The bytes of each result by its path, without Nextflow's statistics and without dates."""
    files = [file for file in run.results.rglob("*") if file.is_file() and file.parent.name != "stats"]
    date = rb"\d{4}-\d\d-\d\dT[\d:]+Z"
    return {file.relative_to(run.results): re.sub(date, b"", file.read_bytes()) for file in files}


def change_second_half(challenge):
    """Gives the second half reads exactly where it had none, and leaves the first half as it is."""
    truth = challenge / "ground_truth/csRNA-test.txt.gz"
    counts = gzip.decompress(truth.read_bytes()).split()
    mask = gzip.decompress((challenge / "scoring/mask1-test.txt.gz").read_bytes()).split()
    for position, in_first_half in enumerate(mask):
        if in_first_half == b"0":
            counts[position] = TELLTALE_COUNT if counts[position] == b"0" else b"0"
    truth.write_bytes(gzip.compress(b"\n".join(counts) + b"\n"))


def test_only_its_own_run_writes_an_outdir_again_and_follows_the_code(copy_project, tmp_path):
    project = copy_project(tmp_path / "project")

    def run(*arguments, **more):
        return nextflow(
            tmp_path, "-profile", "test", *arguments, project=project, challenges_ids="toyFly", **more
        )

    first = run()
    before = outputs(first)
    assert Path("for_publication/index.html") in before
    statistics = {file: file.read_bytes() for file in first.results.glob("stats/*")}
    assert b'Nextflow: "2' in statistics[first.results / "stats/versions.yml"]

    another_entry = run("-resume", participant_id="another", status=1)
    other_settings = run("-resume", baselines=False, status=1)
    not_resumed = run(status=1)
    for refused in (another_entry, other_settings, not_resumed):
        assert "Manifest.json is a result of another run" in refused.log
        assert refused.tasks() == ["PLAN"]
    assert outputs(first) == before
    assert {file: file.read_bytes() for file in statistics} == statistics
    session = re.search(r"repeat its command with -resume (\S+)\.", not_resumed.log)[1]

    (first.results / "report/leaderboard.tsv").write_text("cut sho")
    (first.results / "assessment_results.json").unlink()
    (first.results / "report/submissions/toyFly.txt.gz").unlink()
    repaired = run("-resume", session)
    assert repaired.tasks() == ["PLAN"]
    assert outputs(repaired) == before

    change_second_half(project / "test_data/toyFly")
    with (project / "bin/epic_bench/scoring/tally.py").open("a") as module:
        module.write("# An edit\n")
    shutil.rmtree(first.results)
    again = run("-resume")
    assert again.tasks() == first.tasks()
    assert outputs(again) == before
    written = [
        file for file in (tmp_path / "work").glob("??/*/*") if file.is_file() and not file.is_symlink()
    ]
    assert not [file for file in written if re.search(rb"\b%b\b" % TELLTALE_COUNT, file.read_bytes())]

    for upload in project.glob("test_data/entries/*/toyFly.txt.gz"):
        upload.unlink()
    without_upload = run("-resume", status=1)
    assert "-resume would lose its scores" in without_upload.log
    assert outputs(without_upload) == before


def test_resume_takes_nothing_over_from_a_url(tmp_path):
    """The second model has the first one's name, address, and answer to a probe."""
    entry = {"participant_id": "mock", "challenges_ids": "toyFly", "predict_only": True, "shards": 2}
    level = 0.25

    def track(sequence):
        is_probe = len(sequence) < 1000
        return np.full(len(sequence), 0.5 if is_probe else level)

    with MockPredictor(track) as mock:
        entry |= {
            "predictor": mock.url.replace("://", "://user:secret@"),
            "window": 20000,
            "round_only": True,
        }
        for level in (0.25, 0.75):
            run = nextflow(tmp_path, "-resume", public_ref_dir=TEST_DATA, **entry)
            assert set(oracle.read_vector(run.results / "report/submissions/toyFly.txt.gz")) == {level}
    assert not [name for name, content in outputs(run).items() if b"secret" in content]
