"""The parameters' checks, and the files that each task may read. The workflow's own tests cover the rest."""

import json
from pathlib import Path

import pytest

from consolidation.made_up import run
from epic_bench import api
from epic_bench.consolidation.records import Score
from epic_bench.tasks.parameters import OUTPUTS, RULES
from places import TEST_DATA
from tasks.staging import perform


def described(path):
    kind = "folder" if path.is_dir() else "file" if path.exists() else None
    files = [described(file) for file in path.rglob("*") if file.is_file()] if kind == "folder" else []
    facts = {"kind": kind, "is_readable": bool(kind), "is_writable": True, "files": files}
    return {"path": str(path), "real": str(path.resolve())} | facts


def plan(**changes):
    given = {name: f"/absent/{name}" for name in OUTPUTS}
    given |= {"input": TEST_DATA / "entries/noisy-net", "participant_id": "me"}
    given |= {"public_ref_dir": TEST_DATA, "goldstandard_dir": TEST_DATA} | changes
    paths = {name: described(Path(text)) for name, text in given.items() if text and "format" in RULES[name]}
    Path("table").mkdir()
    for name, staged in {
        "assess_dir": "assess_dir",
        "rescore": "rescore",
        "participants": "table/a.csv",
    }.items():
        if given.get(name):
            Path(staged).symlink_to(given[name])
    perform("planning.Plan", parameters=given, paths=paths, launch={"engine": "none"})
    return {"faults": []} | json.loads(Path("plan.json").read_bytes())


def test_values_get_their_types_and_names_stay_text():
    made = plan(participant_id="007", shards="1e1", noise_threshold=".5", baselines="TRUE")
    assert made["faults"] == []
    typed = [made["settings"][name] for name in ("participant_id", "shards", "noise_threshold", "baselines")]
    assert list(map(repr, typed)) == ["'007'", "10", "0.5", "True"]


@pytest.mark.parametrize(
    ("name", "text", "fault"),
    [
        ("participant_id", "me\n", "cannot be"),
        ("participant_id", 7, "Nextflow read it as 7; give it in quotes"),
        ("participant_id", "true", "needs a value"),
        ("event_label", 8, "Nextflow read it as 8"),
        ("withdraw", ["one", 2], "must be text"),
        ("shards", "1001", "a whole number from 1 to 1000"),
        *(("noise_threshold", text, "a number from 0") for text in ("nan", "inf", "1e999", "1_0", "-1")),
        ("otherdir", "/absent/statsdir", "is the same as --statsdir"),
        ("outdir", TEST_DATA / "new", "lies in --goldstandard_dir"),
        ("public_ref_dir", TEST_DATA / "toyFly", "Give the folder above the challenges"),
    ],
)
def test_a_wrong_value_is_named(name, text, fault):
    assert any(each.startswith(f"--{name} ") and fault in each for each in plan(**{name: text})["faults"])


@pytest.mark.parametrize(("phase", "secrets"), [("final", 4), ("whole", 3)])
def test_only_tasks_that_score_get_the_gold_standard(phase, secrets):
    made = plan(phase=phase)
    held = {
        task: len(set(files) & set(made["secrets"])) for task, files in made["challenges"]["toyFly"].items()
    }
    assert {task: count for task, count in held.items() if count} == {
        "ScoreEntry": secrets,
        "ScoreBaselines": secrets,
    }


def test_with_many_entries_one_task_gets_the_gold_standard():
    made = plan(input="", participants=TEST_DATA / "participants.csv")
    staged = made["challenges"]["toyFly"]
    assert [task for task, files in staged.items() if set(files) & set(made["secrets"])] == ["ReadTruth"]


NO_ENTRY = dict.fromkeys(("input", "participant_id", "public_ref_dir", "goldstandard_dir"), "")
EARLIER = TEST_DATA / "assess_dir"


def test_ranking_again_needs_no_reference_and_records_no_withdrawn_name():
    made = plan(**NO_ENTRY, assess_dir=EARLIER, withdraw="noisy-net", baselines="true")
    assert (made["faults"], made["tasks"]["Consolidate"]["withdraw"]) == ([], ["noisy-net"])
    assert "--baselines is ignored" in made["warnings"][0]
    assert "noisy-net" not in str(made["tasks"]["Consolidate"]["record"])


@pytest.mark.parametrize(
    ("changes", "fault"),
    [
        (NO_ENTRY, "--input is missing"),
        ({"input": "", "assess_dir": EARLIER}, "give --assess_dir and no --participant_id"),
        ({"divide": "true", "round_only": "true"}, "only one of --divide and --round_only"),
        ({"challenges_ids": "toyFly toyfly"}, "toyfly is not in --public_ref_dir, which has toyBug"),
        ({"goldstandard_dir": TEST_DATA / "entries"}, "mask1-test.txt.gz, or it cannot be read."),
        ({"input": "", "predictor": "some/image:1"}, "a Docker image needs -profile docker"),
        ({"input": "", "predictor": "http://127.0.0.1:1", "predictor_gpu": "true"}, "--predictor_gpu is for"),
        ({"predictor_gpu": "true"}, "An ONNX file runs on the CPU"),
        ({"withdraw": "x"}, "--withdraw needs the earlier results"),
        ({"rescore": EARLIER}, "only one of --input and --rescore"),
        (NO_ENTRY | {"rescore": EARLIER}, "--goldstandard_dir is missing"),
        ({"withdraw": "x", "assess_dir": EARLIER, "predict_only": "true"}, "--predict_only ranks nothing"),
        ({"input": "", "rescore": EARLIER, "outdir": EARLIER / "final"}, "--outdir lies in --rescore"),
        ({"otherdir": "/absent/outdir/for_publication/x"}, "--otherdir lies in for_publication/"),
        ({"otherdir": "/absent/earlier/for_publication"}, "--otherdir lies in for_publication/"),
    ],
)
def test_a_mistaken_launch_is_named(changes, fault):
    assert any(fault in each for each in plan(**changes)["faults"])


@pytest.mark.parametrize(("given", "used"), [(None, 2), ("0", 0), (0, 0)])
def test_a_season_is_scored_again_with_its_own_noise_threshold(tmp_path, given, used):
    (result,) = api.compare(
        TEST_DATA / "entries/noisy-net", TEST_DATA / "toyFly", noise_threshold=2
    ).results.values()
    run(tmp_path / "season", [Score("a", "toyFly", result, False, {"sha256": "0" * 64}, "/uploads/a")])
    made = plan(input="", participant_id="", rescore=tmp_path / "season", noise_threshold=given)
    assert made["tasks"]["ScoreEntry"]["noise_threshold"] == used


def test_an_accent_has_one_spelling():
    assert plan(participant_id="E\u0301")["entries"][0]["participant"] == "\u00c9"


def test_a_task_gets_only_its_own_settings():
    tasks = plan(window="2000", round_only="true", event_label=2026)["tasks"]
    assert [name for name, task in tasks.items() if "window" in task.get("prediction", {})] == [
        "Probe",
        "Predict",
    ]
    assert [name for name, task in tasks.items() if task.get("score_map", {}).get("round_only")] == ["Gather"]
    assert tasks["ScoreEntry"] == {"phase": "leaderboard", "noise_threshold": 0}
    assert tasks["Assess"] == {"naming": {"community_id": "EPIC", "event_label": "2026"}}


def test_an_analysis_without_every_ranked_file_is_refused():
    earlier = TEST_DATA / "assess_dir"
    Path("teams.csv").write_text("participant_id,input\na,a.zip\n")
    entries = {"input": None, "participant_id": None, "participants": Path("teams.csv").resolve()}
    (fault,) = plan(**entries, assess_dir=earlier, analyse=True)["faults"]
    assert "this run has none for 'motif-scan'" in fault


def test_earlier_results_of_another_phase_are_refused_with_the_verdicts():
    made = plan(assess_dir=TEST_DATA / "assess_dir", phase="final", challenges_ids="toyFly")
    Path("outcomes").mkdir()
    Path("outcomes/1.json").write_text('{"step": "Check", "participant": "me", "challenge_id": "toyFly"}')
    (error,) = perform("validation.Decide", **made["tasks"]["Decide"])["errors"]
    assert "with phase leaderboard and noise_threshold 0, but this run has final and 0" in error
