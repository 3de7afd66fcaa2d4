"""What every task leaves, and whose fault it is when one cannot do its work."""

import json
import logging
import resource
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest

from epic_bench.tasks.task import catching_warnings
from places import ROOT, TEST_DATA
from tasks import rehearsal
from tasks.staging import link_into, load, perform, stage

SUBMISSION = TEST_DATA / "entries/noisy-net/toyFly.txt.gz"
NO_ASSESSMENT = {"naming": {"community_id": "EPIC"}, "challenges": ["toyFly"]}


def check_with_files_of_at_most(upload, most_bytes):
    """Checks the upload in a process that can write no larger file, and returns that process's status."""
    (job,) = rehearsal.triage(rehearsal.plan(input=upload, challenges_ids="toyFly"))["checks"]
    link_into("challenge", job["challenge_files"])
    link_into("sent", job["upload"])
    Path("task.json").write_text(json.dumps(job["task"]))

    def set_limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes, most_bytes))

    command = [sys.executable, "-B", ROOT / "bin/epic-bench", "step", "checking.Check", "task.json"]
    return subprocess.run(command, preexec_fn=set_limit, capture_output=True, timeout=300).returncode


@pytest.mark.parametrize("is_zipped", [pytest.param(False, id="packing"), pytest.param(True, id="unzipping")])
def test_a_file_that_cannot_be_written_is_no_entrys_fault(tmp_path, is_zipped):
    upload = SUBMISSION
    if is_zipped:
        upload = tmp_path / "entry.zip"
        with zipfile.ZipFile(upload, "w") as archive:
            archive.write(SUBMISSION, SUBMISSION.name)
    assert check_with_files_of_at_most(upload, 5000) == 0
    outcome = load("outcome.json")
    assert "participant" not in outcome
    assert outcome["retry"]
    reason, advice = outcome["errors"]
    assert "toyFly.txt.gz could not be written" in reason
    assert "-resume" in advice


def test_a_task_that_cannot_write_its_outcome_exits_with_the_status_that_stops_the_run():
    status = check_with_files_of_at_most(SUBMISSION, 10)
    assert f"def cannot_write = task.exitStatus == {status}\n" in (ROOT / "conf/tasks.config").read_text()


def test_a_damaged_truth_is_not_laid_on_the_entry_that_is_scored():
    stage(TEST_DATA / "toyFly", "template.test.bed.gz")
    Path("challenge/csRNA-test.txt.gz").write_text("0\n1\n")
    outcome = perform(
        "metrics.ScoreEntry",
        participant="me",
        challenge_id="toyFly",
        judging={"phase": "whole", "noise_threshold": 0, "is_truth_saved": False},
        origin="upload",
        source={},
        otherdir="/report",
        folder="submissions",
    )
    assert "participant" not in outcome
    assert outcome["errors"][0].startswith("The truth of toyFly cannot be used.")


def test_a_lone_entry_that_lacks_a_score_gets_no_assessments():
    assert perform("metrics.Assess", **NO_ASSESSMENT)["errors"] == []
    assert not Path("assessment_results.json").exists()


def test_a_tool_that_is_not_installed_is_left_out_of_the_versions(monkeypatch):
    """As onnxruntime is on an Intel Mac."""
    monkeypatch.setattr("epic_bench.tasks.task._TOOLS", ("numpy", "no-such-tool"))
    perform("metrics.Assess", **NO_ASSESSMENT)
    versions = json.loads(Path("versions.yml").read_text().removeprefix("Assess: "))
    assert versions["numpy"] == np.__version__
    assert "no-such-tool" not in versions


def test_a_logged_note_is_no_warning(caplog):
    caplog.set_level(logging.INFO, logger="epic_bench")
    logger = logging.getLogger("epic_bench.tracks")
    with catching_warnings() as warnings:
        logger.info("a row of the organiser's file")
        logger.warning("a flaw of the entry")
    assert warnings == ["a flaw of the entry"]
