"""What -resume keeps and redoes, and what the second half's truth may change."""

import gzip
import re
import shutil
from pathlib import Path

import pytest

from mock_predictor import MockPredictor, answer, status
from workflow.launching import load, nextflow, wait_for

pytestmark = pytest.mark.workflow


def outputs(run):
    files = [file for file in run.results.rglob("*") if file.is_file() and file.parent.name != "stats"]
    date = rb"\d{4}-\d\d-\d\dT[\d:]+Z"
    return {file.relative_to(run.results): re.sub(date, b"", file.read_bytes()) for file in files}


def test_resume_follows_the_code_and_the_second_half_changes_nothing(copy_project, tmp_path):
    project = copy_project(tmp_path / "project")

    def run():
        return nextflow(tmp_path, "-profile", "test", "-resume", project=project, challenges_ids="toyFly")

    first = run()
    before = outputs(first)
    assert Path("for_publication/index.html") in before
    (first.results / "report/leaderboard.tsv").write_text("cut sho")
    (first.results / "assessment_results.json").unlink()
    (first.results / "oldFly").mkdir()
    (first.results / "oldFly/oldFly.json").touch()
    repaired = run()
    assert "an earlier run's oldFly" in repaired.log
    shutil.rmtree(first.results / "oldFly")
    assert (repaired.tasks(), repaired.tasks("Cached")) == ([], first.tasks())
    assert outputs(repaired) == before

    truth = project / "test_data/toyFly/ground_truth/csRNA-test.txt.gz"
    mask = gzip.decompress((project / "test_data/toyFly/scoring/mask1-test.txt.gz").read_bytes()).split()
    counts = zip(gzip.decompress(truth.read_bytes()).split(), mask, strict=True)
    changed = [count if half == b"1" else b"987654321" if count == b"0" else b"0" for count, half in counts]
    truth.write_bytes(gzip.compress(b"\n".join(changed) + b"\n"))
    with (project / "bin/epic_bench/scoring/tally.py").open("a") as module:
        module.write("# An edit\n")
    shutil.rmtree(first.results)
    again = run()
    assert again.tasks() == first.tasks()
    assert outputs(again) == before
    written = [
        file for file in (tmp_path / "work").glob("??/*/*") if file.is_file() and not file.is_symlink()
    ]
    assert not [file for file in written if re.search(rb"\b987654321\b", file.read_bytes())]


def test_a_challenge_is_gathered_while_another_is_still_predicted(tmp_path):
    species = []

    def hold_back_the_second(call):
        if "probe" not in call.message["sequences"]:
            species.append(call.message["prediction_tasks"][0]["species"])
            if species[-1] != species[0]:
                wait_for(lambda: list(tmp_path.glob("results/report/submissions/*.txt.gz")), "the first")
        return answer(call)

    (tmp_path / "room.config").write_text("executor { cpus = 8 }")
    with MockPredictor(then=hold_back_the_second) as mock:
        entry = {"predictor": mock.url, "participant_id": "mock", "baselines": False, "predictor_cpus": 1}
        run = nextflow(tmp_path, "-profile", "test", "-c", "room.config", **entry)
    assert len(run.scores("mock")) == 8


def test_resume_redoes_only_the_missing_shard_of_a_url(tmp_path):
    entry = {"participant_id": "mock", "challenges_ids": "toyFly", "baselines": False, "shards": 2}
    asked = []

    def fail_once(call):
        is_probe = bool({"probe", "framing_end"} & mock.requests[-1]["sequences"].keys())
        asked.append(is_probe)
        return status(422, "no room")(call) if asked.count(False) == 1 and not is_probe else answer(call)

    with MockPredictor(then=fail_once) as mock:
        url = mock.url.replace("://", "://user:secret@")
        arguments = ["-profile", "test", "-resume", "-qs", "1"]
        failed = nextflow(tmp_path, *arguments, predictor=url, window=20000, status=1, **entry)
        assert re.search(r"mock was not scored:\s+toyFly: At \S+: .*no room", failed.log), failed.log
        assert not (failed.results / "assessment_results.json").exists()
        resumed = nextflow(tmp_path, *arguments, predictor=url, window=20000, request_timeout=99, **entry)
    counts = [sum("PREDICT" in task for task in resumed.tasks(how)) for how in ("Submitted", "Cached")]
    assert counts == [1, 1]
    assert len(resumed.scores("mock")) == 4
    assert (
        load(resumed.results / "report/submissions/toyFly.prediction.json")["predictor"]["name"] == "mock_dev"
    )
    assert not [name for name, content in outputs(resumed).items() if b"secret" in content]
