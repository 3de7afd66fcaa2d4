"""What stops a run, and how it says so."""

import gzip
import re
import shutil

import pytest

from epic_bench.tasks.parameters import RULES
from places import ROOT, TEST_DATA
from published_schemas import read_json
from workflow.launching import nextflow, rows

pytestmark = pytest.mark.workflow


def test_help_explains_every_parameter_and_writes_no_results(tmp_path):
    run = nextflow(tmp_path, "--help")
    assert re.findall(r"^  --(\w+) +\w", run.log, re.MULTILINE) == list(RULES)
    assert not run.results.exists()


def test_a_stub_run_reaches_every_process_of_many_entries_and_leaves_no_results(tmp_path):
    """It also shows that `processes`, on which the refusals below rest, sees each task."""
    (tmp_path / "model.sif").touch()
    (tmp_path / "teams.csv").write_text("participant_id,input\na,model.sif\nb,teams.csv\n")
    (tmp_path / "earlier").mkdir()
    shutil.copytree(TEST_DATA / "assess_dir/toyBug_2.0", tmp_path / "earlier/toyBug_2.0")
    entries = {"participants": "teams.csv", "challenges_ids": "toyFly", "phase": "final", "analyse": True}
    run = nextflow(tmp_path, "-profile", "test", "-stub-run", assess_dir="earlier", **entries)
    modules = "".join(file.read_text() for file in ROOT.glob("modules/*.nf"))
    assert run.processes() == set(re.findall(r"^process (\w+)", modules, re.MULTILINE)) - {"ASSESS"}
    assert not (run.results / "Manifest.json").exists()


def test_wrong_parameters_are_named_together_and_assess_dir_gets_no_statistics(tmp_path):
    wrong = {
        "input": "absent.txt.gz",
        "predictor": "http://127.0.0.1:1",
        "public_ref_dir": TEST_DATA / "participants.csv",
        "phase": "Final",
        "noise_threshold": "0,5",
        "shards": "1.5",
        "baselines": "yes",
        "community_id": "a b",
        "data_model_export_dir": tmp_path,
        "rank-power": 1,
        "analyse": True,
        "colour": "red",
        "assess_dir": "results/",
    }
    earlier = shutil.copytree(TEST_DATA / "assess_dir", tmp_path / "results")
    before = sorted(earlier.rglob("*"))
    (tmp_path / "more.yaml").write_text("event_label: 010\n")
    run = nextflow(tmp_path, "-params-file", "more.yaml", "--cell_type", status=1, **wrong)
    for message in (
        "--input does not exist",
        "Give only one of --input and --predictor",
        "--public_ref_dir must be a folder",
        "--goldstandard_dir is missing",
        "--participant_id is missing",
        "--phase must be one of leaderboard, final, whole, not 'Final'",
        "--noise_threshold must be a number",
        "--shards must be a whole number",
        "--baselines must be true or false",
        '--community_id cannot be "a b"',
        "--data_model_export_dir must be a file",
        "--cell_type needs a value",
        "--event_label must be text, but Nextflow read it as 8; give it in quotes",
        "is spelled --rank_power",
        "--analyse compares scored entries",
        "--colour is not a parameter",
    ):
        assert message in run.log
    assert run.processes() == {"PLAN"}
    assert sorted(earlier.rglob("*")) == before


def test_a_work_folder_on_another_kind_of_storage_is_refused(tmp_path):
    """Nextflow needs a plugin and the network for a bucket, so its own HTTP file system stands for one."""
    (tmp_path / "main.nf").write_text(
        f"include {{ requireSharedFolder }} from '{ROOT}/helpers/staging'\n"
        "workflow { [workflow.workDir, file('http://127.0.0.1:1/work')].each { requireSharedFolder(it) } }"
    )
    run = nextflow(tmp_path, project="main.nf", status=1)
    assert "The work folder http://127.0.0.1:1/work is in object storage" in run.log


def test_a_repeated_withdraw_is_refused(tmp_path):
    twice = ["--withdraw", "one", "--withdraw", "two"]
    run = nextflow(tmp_path, "-profile", "test", *twice, status=1)
    assert "--withdraw is given twice" in run.log
    assert run.processes() == {"PLAN"}


def test_a_missing_image_stops_the_run_before_any_task(tmp_path):
    run = nextflow(tmp_path, "-profile", "test,apptainer", status=1, image_dir=TEST_DATA)
    assert "epic-bench.sif is missing. Build it with `make images`" in run.log
    assert run.processes() == set()


def test_an_assess_dir_above_the_results_stops_the_run_at_its_plan(tmp_path):
    shutil.copytree(TEST_DATA / "assess_dir", tmp_path / "season/2026/week1")
    run = nextflow(tmp_path, "-profile", "test", assess_dir="season", status=1)
    assert "2026/week1" in run.log
    assert run.processes() == {"PLAN"}


def test_a_bad_entry_gets_its_reasons_and_no_scores(tmp_path):
    entry = tmp_path / "my $(touch hit) entry"
    entry.mkdir()
    lines = gzip.decompress((TEST_DATA / "entries/noisy-net/toyFly.txt.gz").read_bytes()).splitlines()
    fifth_line = 4
    lines[fifth_line] = b"1.5"
    (entry / "TOYFLY.TXT").write_bytes(b"\n".join(lines) + b"\n")
    run = nextflow(tmp_path, "-profile", "test", input=entry, status=1)
    assert "promoter-net was refused" in run.log
    assert re.search(r"toyFly: TOYFLY.TXT.* line 5.*1\.5", run.log)
    assert "has no toyBug_2.0.txt.gz. It has 'TOYFLY.TXT'" in run.log
    result = read_json(run.results / "validation_result.json", "validation_result")
    assert result["datalink"]["status"] == "corrupted"
    assert "has no toyBug_2.0.txt.gz" in (run.results / "report/message.txt").read_text()
    for unwritten in ("assessment_results.json", "data_model_export.json", "report/submissions"):
        assert not (run.results / unwritten).exists()
    # The run fails, but only after it has carried the earlier results on.
    ranked = {row["participant_id"] for row in rows(run.results / "for_publication/leaderboard.tsv")}
    assert ranked == {"motif-scan", "noisy-net"}
    assert not (run.results / ".epic-bench-unfinished").exists()
    assert not list(tmp_path.rglob("hit"))
    assert "Error executing process" not in run.log


def test_a_truth_that_cannot_be_linked_is_not_copied(tmp_path):
    shutil.copytree(TEST_DATA / "toyFly", tmp_path / "gold $1/toyFly")
    run = nextflow(
        tmp_path, "-profile", "test", goldstandard_dir="gold $1", challenges_ids="toyFly", status=1
    )
    assert "as it has '$'. Rename that" in run.log
    assert not list(tmp_path.glob("work/**/csRNA-test.txt.gz"))
