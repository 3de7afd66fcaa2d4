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


def outputs(run):
    files = [file for file in run.results.rglob("*") if file.is_file() and file.parent.name != "stats"]
    date = rb"\d{4}-\d\d-\d\dT[\d:]+Z"
    return {file.relative_to(run.results): re.sub(date, b"", file.read_bytes()) for file in files}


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

    others = [{"participant_id": "another"}, {"baselines": False}]
    for refused in (*(run("-resume", status=1, **other) for other in others), run(status=1)):
        assert "Manifest.json is a result of another run" in refused.log
        assert refused.tasks() == ["PLAN"]
    assert outputs(first) == before
    assert {file: file.read_bytes() for file in statistics} == statistics
    session = re.search(r"repeat its command with -resume (\S+)\.", refused.log)[1]

    (first.results / "report/leaderboard.tsv").write_text("cut sho")
    (first.results / "assessment_results.json").unlink()
    repaired = run("-resume", session)
    assert repaired.tasks() == ["PLAN"]
    assert outputs(repaired) == before

    truth = project / "test_data/toyFly/ground_truth/csRNA-test.txt.gz"
    mask = gzip.decompress((project / "test_data/toyFly/scoring/mask1-test.txt.gz").read_bytes()).split()
    counts = zip(gzip.decompress(truth.read_bytes()).split(), mask, strict=True)
    changed = [count if half == b"1" else b"987654321" if count == b"0" else b"0" for count, half in counts]
    truth.write_bytes(gzip.compress(b"\n".join(changed) + b"\n"))
    with (project / "bin/epic_bench/scoring/tally.py").open("a") as module:
        module.write("# An edit\n")
    shutil.rmtree(first.results)
    again = run("-resume")
    assert again.tasks() == first.tasks()
    assert outputs(again) == before
    written = [
        file for file in (tmp_path / "work").glob("??/*/*") if file.is_file() and not file.is_symlink()
    ]
    assert not [file for file in written if re.search(rb"\b987654321\b", file.read_bytes())]


def test_resume_takes_nothing_over_from_a_url(tmp_path):
    """The second model has the first one's name, address, and answer to a probe."""
    entry = {"participant_id": "mock", "challenges_ids": "toyFly", "predict_only": True, "shards": 2}
    level = 0.25

    def track(sequence):
        return np.full(len(sequence), 0.5 if len(sequence) < 1000 else level)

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
