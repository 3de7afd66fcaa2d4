"""The parameters' checks, and the files that each task may read. The workflow's own tests cover the rest."""

from pathlib import Path

import pytest

from epic_bench.tasks.parameters import OUTPUTS, RULES
from epic_bench.tasks.planning import make_plan
from places import TEST_DATA


def described(path):
    kind = "folder" if path.is_dir() else "file" if path.exists() else None
    files = [described(file) for file in path.rglob("*") if file.is_file()] if kind == "folder" else []
    facts = {"kind": kind, "is_readable": bool(kind), "is_writable": True, "files": files}
    return {"path": str(path), "real": str(path.resolve())} | facts


def plan(**changes):
    texts = dict.fromkeys(RULES, "") | {name: f"/absent/{name}" for name in OUTPUTS}
    texts |= {"input": TEST_DATA / "entries/noisy-net", "participant_id": "me"}
    texts |= {"public_ref_dir": TEST_DATA, "goldstandard_dir": TEST_DATA} | changes
    given = {
        name: {"text": str(text), "items": [str(text)], "was_text": True} for name, text in texts.items()
    }
    for name in (name for name, rule in RULES.items() if "format" in rule and texts[name]):
        given[name] |= described(Path(texts[name]))
    return make_plan({"parameters": given, "command": "nextflow run .", "run": {"engine": "none"}})


def test_values_get_their_types_and_names_stay_text():
    made = plan(participant_id="007", shards="1e1", noise_threshold=".5", baselines="TRUE")
    assert made["faults"] == []
    typed = [made["settings"][name] for name in ("participant_id", "shards", "noise_threshold", "baselines")]
    assert list(map(repr, typed)) == ["'007'", "10", "0.5", "True"]


@pytest.mark.parametrize(
    ("name", "text", "fault"),
    [
        ("participant_id", "me\n", "cannot be"),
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
    assert {task: count for task, count in held.items() if count} == {"score": secrets, "baselines": secrets}


def test_with_many_entries_one_task_gets_the_gold_standard():
    made = plan(input="", participants=TEST_DATA / "participants.csv")
    staged = made["challenges"]["toyFly"]
    assert [task for task, files in staged.items() if set(files) & set(made["secrets"])] == ["truth"]


NO_ENTRY = dict.fromkeys(("input", "participant_id", "public_ref_dir", "goldstandard_dir"), "")
EARLIER = TEST_DATA / "assess_dir"


def test_ranking_again_needs_no_reference_and_records_no_withdrawn_name():
    made = plan(**NO_ENTRY, assess_dir=EARLIER, withdraw="Team Two", baselines="true")
    assert (made["faults"], made["options"]["consolidate"]["withdraw"]) == ([], ["Team Two"])
    assert "--baselines is ignored" in made["warnings"][0]
    assert "Team Two" not in made["run"]


@pytest.mark.parametrize(
    ("changes", "fault"),
    [
        (NO_ENTRY, "--input is missing"),
        ({"input": "", "assess_dir": EARLIER}, "give --assess_dir and no --participant_id"),
        ({"withdraw": "x"}, "--withdraw needs the earlier results"),
        ({"rescore": EARLIER}, "only one of --input and --rescore"),
        (NO_ENTRY | {"rescore": EARLIER}, "--goldstandard_dir is missing"),
        ({"withdraw": "x", "assess_dir": EARLIER, "predict_only": "true"}, "--predict_only ranks nothing"),
        ({"input": "", "rescore": EARLIER, "outdir": EARLIER / "final"}, "--outdir lies in --rescore"),
        ({"otherdir": "/absent/outdir/for_publication/x"}, "--otherdir lies in for_publication/"),
    ],
)
def test_a_slip_in_the_season_is_named(changes, fault):
    assert any(fault in each for each in plan(**changes)["faults"])
