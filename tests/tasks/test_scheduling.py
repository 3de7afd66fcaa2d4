"""Which tasks follow validation, above all in a run that carries a season on."""

import json
import shutil

import pytest

from epic_bench import api
from epic_bench.consolidation.consolidate import Destination, consolidate
from epic_bench.consolidation.records import Score, ScoredRun, SeasonSettings, Verdict
from epic_bench.consolidation.season import read_season
from epic_bench.oeb.datasets import Naming
from epic_bench.storage.streams import checksum
from places import TEST_DATA
from tasks import rehearsal
from tasks.rehearsal import ENTRIES, NO_LONE_ENTRY, table_of, validate

BUG = "toyBug_2.0"
FLY = "toyFly"
DEMO_RESULTS = TEST_DATA / "assess_dir"
FLY_FILE = ENTRIES / "motif-scan/toyFly.txt.gz"
NO_REFERENCE = {"public_ref_dir": None, "goldstandard_dir": None}
FINAL_SETTINGS = SeasonSettings("final", noise_threshold=2, baselines=True)


def write_season(outdir, challenges):
    """Results of the final phase, with a baseline and the team `ann`, whose files the outdir keeps."""
    scores = []
    for challenge in challenges:
        kept = outdir / f"report/submissions/ann/{challenge}.txt.gz"
        kept.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ENTRIES / f"noisy-net/{challenge}.txt.gz", kept)
        compared = api.compare({"ann": kept}, TEST_DATA / challenge, phase="final", noise_threshold=2)
        result = compared.results["ann"]
        scores.append(Score("ann", challenge, result, source={"sha256": checksum(kept)}, path=str(kept)))
        scores.append(Score("dinucleotide", challenge, result, is_baseline=True))
    verdict = Verdict("ann", "ok", challenges, "2026-01-01T00:00:00Z")
    destination = Destination(
        outdir=outdir,
        otherdir=outdir / "report",
        export=outdir / "data_model_export.json",
        naming=Naming("EPIC"),
        is_batch=True,
    )
    consolidate(read_season(None), ScoredRun(FINAL_SETTINGS, [verdict], scores), destination)
    return outdir


@pytest.fixture(scope="module")
def fly_season(tmp_path_factory):
    return write_season(tmp_path_factory.mktemp("fly_season"), [FLY])


@pytest.fixture(scope="module")
def whole_season(tmp_path_factory):
    return write_season(tmp_path_factory.mktemp("whole_season"), [BUG, FLY])


def challenges_of(jobs):
    return [job["meta"]["challenge"] for job in jobs]


def test_a_task_gets_only_its_own_settings():
    entry = {"input": None, "predictor": "http://user:secret@127.0.0.1:1", "challenges_ids": FLY}
    _, schedule = validate(**entry, window="2000", round_only="true", event_label=2026, shards=2)

    def lists_with(word):
        return [name for name, jobs in schedule.items() if word in json.dumps(jobs)]

    assert lists_with('"window": 2000') == ["consolidate", "predict"]
    assert lists_with('"round_only": true') == ["consolidate", "gather"]
    assert lists_with("secret") == ["predict"]
    assert [job["shard"] for job in schedule["predict"]] == [
        {"number": 1, "count": 2},
        {"number": 2, "count": 2},
    ]
    assert schedule["assess"][0]["task"]["naming"] == {"community_id": "EPIC", "event_label": "2026"}


def test_a_lone_entrys_truth_is_never_saved():
    _, schedule = validate(baselines="true")
    assert schedule["read_truth"] == []
    assert schedule["challenges_without_saved_truth"] == [{"challenge": BUG}, {"challenge": FLY}]
    assert challenges_of(schedule["baselines"]) == [BUG, FLY]


def test_a_run_with_no_truth_only_predicts():
    entry = {"input": None, "predictor": "http://127.0.0.1:1", "goldstandard_dir": None}
    _, schedule = validate(**entry, predict_only="true", baselines="true", assess_dir=DEMO_RESULTS)
    assert [name for name, jobs in schedule.items() if jobs] == ["consolidate", "predict", "gather"]


def test_ranking_again_needs_no_reference_and_records_no_withdrawn_name():
    given = NO_LONE_ENTRY | NO_REFERENCE
    _, schedule = validate(**given, assess_dir=DEMO_RESULTS, withdraw="noisy-net", baselines="true")
    assert [name for name, jobs in schedule.items() if jobs] == ["consolidate"]
    consolidation = schedule["consolidate"]["task"]
    assert consolidation["withdraw"] == ["noisy-net"]
    assert consolidation["notes"] == ["--baselines is ignored, since a run with no entry scores nothing."]
    assert "noisy-net" not in str(consolidation["record"])


def test_earlier_results_of_another_phase_are_refused_before_anything_is_scored():
    made = rehearsal.plan(assess_dir=DEMO_RESULTS, phase="final", challenges_ids=FLY)
    outcome, folder = rehearsal.decide(rehearsal.triage(made))
    (error,) = outcome["errors"]
    assert "with phase leaderboard and noise_threshold 0, but this run has final and 0" in error
    assert not (folder / "schedule.json").exists()


def test_rescoring_one_challenge_carries_the_settings_and_the_other_challenge_on(whole_season):
    _, schedule = validate(**NO_LONE_ENTRY, rescore=whole_season, challenges_ids=FLY)
    (scoring,) = schedule["score"]
    assert scoring["task"]["judging"] == {"phase": "final", "noise_threshold": 2, "is_truth_saved": True}
    assert scoring["task"]["kept_path"] == f"{whole_season}/report/submissions/ann/toyFly.txt.gz"
    assert challenges_of(schedule["baselines"]) == [FLY]
    assert challenges_of(schedule["fingerprint"]) == [BUG]
    assert schedule["consolidate"]["task"]["rescored"] == [FLY]


@pytest.mark.parametrize(
    "zero", [pytest.param("0", id="on the command line"), pytest.param(0, id="in a file")]
)
def test_a_setting_that_is_given_replaces_the_seasons(fly_season, zero):
    made = rehearsal.plan(**NO_LONE_ENTRY, rescore=fly_season, noise_threshold=zero, baselines="false")
    assert made["settings"] == {"phase": "final", "noise_threshold": 0, "baselines": False}


def test_only_a_new_challenge_gets_baselines_unless_they_are_asked_for(fly_season):
    week = table_of(bob=ENTRIES / "motif-scan") | {"assess_dir": fly_season}
    assert challenges_of(validate(**week)[1]["baselines"]) == [BUG]
    assert challenges_of(validate(**week, baselines="true")[1]["baselines"]) == [BUG, FLY]


def test_a_rescored_challenge_must_be_in_the_reference(whole_season, tmp_path):
    shutil.copytree(TEST_DATA / FLY, tmp_path / "public" / FLY)
    report = rehearsal.plan_report(**NO_LONE_ENTRY, rescore=whole_season, public_ref_dir=tmp_path / "public")
    assert f"--rescore has scores on {BUG}, which is not in --public_ref_dir" in report["faults"][0]


@pytest.mark.parametrize(("parameter", "shown"), [("assess_dir", "assess_dir"), ("rescore", "--rescore")])
def test_an_unfinished_outdir_is_refused_under_the_name_that_gave_it(fly_season, tmp_path, parameter, shown):
    unfinished = shutil.copytree(fly_season, tmp_path / "week1")
    (unfinished / ".epic-bench-unfinished").touch()
    (fault,) = rehearsal.plan_report(**NO_LONE_ENTRY, **{parameter: unfinished})["faults"]
    assert fault.startswith(f"{shown} is the outdir of a run that has not finished")


def test_a_rescored_challenge_must_have_a_participant(fly_season):
    report = rehearsal.plan_report(**NO_LONE_ENTRY, rescore=fly_season, challenges_ids=BUG)
    assert f"--rescore has no participant on {BUG}" in report["faults"][0]


@pytest.mark.parametrize(
    "entry",
    [
        pytest.param({"input": FLY_FILE, "challenges_ids": FLY}, id="an entry on the other challenge"),
        pytest.param(NO_LONE_ENTRY, id="no entry"),
    ],
)
def test_every_carried_truth_is_checked_under_its_stored_settings(whole_season, entry):
    _, schedule = validate(**entry, assess_dir=whole_season)
    assert challenges_of(schedule["fingerprint"]) == [BUG, FLY]
    for job in schedule["fingerprint"]:
        assert job["task"]["phase"] == "final"
        assert job["task"]["noise_threshold"] == 2


def test_new_baselines_check_their_challenges_truth_themselves(whole_season):
    _, schedule = validate(input=FLY_FILE, challenges_ids=FLY, assess_dir=whole_season, baselines="true")
    assert challenges_of(schedule["baselines"]) == [FLY]
    assert challenges_of(schedule["fingerprint"]) == [BUG]


def test_a_carried_truth_that_the_run_lacks_is_named(whole_season, tmp_path):
    shutil.copytree(TEST_DATA / FLY, tmp_path / "gold" / FLY)
    entry = {"input": FLY_FILE, "challenges_ids": FLY}
    _, schedule = validate(**entry, assess_dir=whole_season, goldstandard_dir=tmp_path / "gold")
    assert challenges_of(schedule["fingerprint"]) == [FLY]
    (note,) = schedule["consolidate"]["task"]["notes"]
    assert note.startswith(f"The earlier scores on {BUG} are carried on unchecked")


def test_a_file_is_kept_again_only_if_it_differs_from_the_standing_one(fly_season):
    def kept_path(file):
        _, schedule = validate(**table_of(ann=file), assess_dir=fly_season, late="false")
        return schedule["score"][0]["task"]["kept_path"]

    assert (
        kept_path(ENTRIES / "noisy-net/toyFly.txt.gz") == f"{fly_season}/report/submissions/ann/toyFly.txt.gz"
    )
    assert kept_path(FLY_FILE) is None


def test_a_late_entry_is_scored_but_not_analysed(fly_season):
    week = table_of(bob=ENTRIES / "motif-scan" / f"{BUG}.txt.gz") | {"assess_dir": fly_season}
    made = rehearsal.plan(**week)
    assert made["late_names"] == ["bob"]
    made["parameters"]["analyse"] = True
    _, folder = rehearsal.decide(rehearsal.triage(made))
    schedule = json.loads((folder / "schedule.json").read_bytes())
    assert challenges_of(schedule["score"]) == [BUG]
    assert schedule["analyse"] == []


def test_what_openebench_may_hand_back_names_no_other_teams_file(fly_season):
    def mentions_of_anns_file(**parameters):
        made = rehearsal.plan(input=FLY_FILE, challenges_ids=FLY, assess_dir=fly_season, **parameters)
        return json.dumps(made).count("submissions/ann")

    assert mentions_of_anns_file() > 0
    assert mentions_of_anns_file(results_dir="/job/results") == 0
