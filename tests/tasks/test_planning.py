"""The parameters' checks, and the files that each task may read."""

import pytest

from epic_bench.tasks.parameters import RULES, Parameters
from places import TEST_DATA
from tasks.rehearsal import NO_LONE_ENTRY, plan, plan_report, table_of

EARLIER = TEST_DATA / "assess_dir"
NO_ENTRY_OR_REFERENCE = NO_LONE_ENTRY | {"public_ref_dir": None, "goldstandard_dir": None}
UNUSED_URL = "http://127.0.0.1:1"


def test_the_typed_parameters_are_those_of_the_schema():
    assert sorted(Parameters.__struct_fields__) == sorted(RULES)


def test_values_get_their_types_and_names_stay_text():
    made = plan(participant_id="007", shards="1e1", window=2000.0, noise_threshold=".5", baselines="TRUE")
    parameters = made["parameters"]
    assert parameters["participant_id"] == "007"
    assert repr(parameters["shards"]) == "10"
    assert repr(parameters["window"]) == "2000"
    assert parameters["noise_threshold"] == 0.5
    assert parameters["baselines"] is True


def test_an_accent_has_one_spelling():
    letter_and_accent = "E\u0301"
    assert plan(participant_id=letter_and_accent)["entries"][0]["participant"] == "\u00c9"


@pytest.mark.parametrize(
    ("name", "value", "fault"),
    [
        ("participant_id", "me\n", "cannot be"),
        ("participant_id", 7, "Nextflow read it as 7; give it in quotes"),
        ("participant_id", "true", "needs a value"),
        ("event_label", 8, "Nextflow read it as 8"),
        ("withdraw", ["one", 2], "must be text"),
        ("late", "yes", "must be true or false"),
        ("shards", "1001", "a whole number from 1 to 1000"),
        ("noise_threshold", "nan", "a number from 0"),
        ("noise_threshold", "inf", "a number from 0"),
        ("noise_threshold", "1e999", "a number from 0"),
        ("noise_threshold", "1_0", "a number from 0"),
        ("noise_threshold", "-1", "a number from 0"),
        ("otherdir", "/absent/statsdir", "is the same as --statsdir"),
        ("outdir", TEST_DATA / "new", "lies in --goldstandard_dir"),
        ("public_ref_dir", TEST_DATA / "toyFly", "Give the folder above the challenges"),
    ],
)
def test_a_wrong_value_is_named(name, value, fault):
    faults = plan_report(**{name: value})["faults"]
    assert any(each.startswith(f"--{name} ") and fault in each for each in faults)


MISTAKEN_LAUNCHES = {
    "nothing at all": (NO_ENTRY_OR_REFERENCE, "--input is missing"),
    "a name with no input": (
        {"input": "", "assess_dir": EARLIER},
        "give --assess_dir and no --participant_id",
    ),
    "two maps": ({"divide": "true", "round_only": "true"}, "only one of --divide and --round_only"),
    "an id in the wrong case": (
        {"challenges_ids": "toyFly toyfly"},
        "toyfly is not in --public_ref_dir, which has toyBug",
    ),
    "no mask": ({"goldstandard_dir": TEST_DATA / "entries"}, "mask1-test.txt.gz, or it cannot be read."),
    "an image without Docker": (
        {"input": "", "predictor": "some/image:1"},
        "a Docker image needs -profile docker",
    ),
    "a GPU for a URL": (
        {"input": "", "predictor": UNUSED_URL, "predictor_gpu": "true"},
        "--predictor_gpu is for",
    ),
    "a GPU for files": ({"predictor_gpu": "true"}, "An ONNX file runs on the CPU"),
    "nothing to withdraw from": ({"withdraw": "x"}, "--withdraw needs the earlier results"),
    "two withdrawals, of which Nextflow keeps one": (
        {"withdraw": "motif-scan", "assess_dir": EARLIER, "withdraw_count": 2},
        "--withdraw is given twice",
    ),
    "no files to find": ({"uploads": TEST_DATA / "entries"}, "it needs --assess_dir or --rescore"),
    "an input beside rescore": ({"rescore": EARLIER}, "only one of --input and --rescore"),
    "two earlier results": (
        NO_LONE_ENTRY | {"rescore": EARLIER, "assess_dir": EARLIER},
        "only one of --assess_dir and --rescore",
    ),
    "rescore with no truth": (NO_ENTRY_OR_REFERENCE | {"rescore": EARLIER}, "--goldstandard_dir is missing"),
    "a withdrawal with no ranking": (
        {"withdraw": "x", "assess_dir": EARLIER, "predict_only": "true"},
        "--predict_only ranks nothing",
    ),
    "an outdir in rescore": (
        {"input": "", "rescore": EARLIER, "outdir": EARLIER / "final"},
        "--outdir lies in --rescore",
    ),
    "a report in this run's public folder": (
        {"otherdir": "/absent/outdir/for_publication/x"},
        "--otherdir lies in for_publication/",
    ),
    "a report in another run's": (
        {"otherdir": "/absent/earlier/for_publication"},
        "--otherdir lies in for_publication/",
    ),
}


@pytest.mark.parametrize("mistake", MISTAKEN_LAUNCHES)
def test_a_mistaken_launch_is_named(mistake):
    changes, fault = MISTAKEN_LAUNCHES[mistake]
    assert any(fault in each for each in plan_report(**changes)["faults"])


def test_an_analysis_without_every_ranked_file_is_refused():
    (fault,) = plan_report(**table_of(a="a.zip"), assess_dir=EARLIER, analyse=True)["faults"]
    assert "this run has none for 'motif-scan'" in fault


def secrets_by_task(made):
    """How many of the gold standard's files each task gets for toyFly, for the tasks that get any."""
    secrets = set(made["secrets"])
    counts = {task: len(secrets.intersection(files)) for task, files in made["challenges"]["toyFly"].items()}
    return {task: count for task, count in counts.items() if count}


@pytest.mark.parametrize(
    ("phase", "secrets"),
    [
        pytest.param("final", 4, id="the counts, two replicates and the mask"),
        pytest.param("whole", 3, id="no mask"),
    ],
)
def test_only_tasks_that_score_get_the_gold_standard(phase, secrets):
    assert secrets_by_task(plan(phase=phase)) == {"ScoreEntry": secrets, "ScoreBaselines": secrets}


def test_with_many_entries_one_task_gets_the_gold_standard():
    made = plan(input="", participants=TEST_DATA / "participants.csv")
    assert list(secrets_by_task(made)) == ["ReadTruth"]
