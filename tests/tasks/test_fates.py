"""An entry's verdict from the outcomes of its tasks."""

import pytest

from epic_bench.consolidation.records import Refusal
from epic_bench.tasks.fates import final_verdicts, first_verdict, listed
from epic_bench.tasks.task import Outcome

CHALLENGES = ["fly", "worm"]
LOST = "A task crashed, or was killed three times for its memory or time. Nextflow's log names it."

FLY = Outcome("Check", "me", "fly", source={"sha256": "f1"})
WORM = Outcome("Check", "me", "worm", source={"sha256": "w1"})
ABSENT_FLY = Outcome("Check", "me", "fly", "absent", ["no file"])
ABSENT_WORM = Outcome("Check", "me", "worm", "absent", ["no file"])
BROKEN_WORM = Outcome("Check", "me", "worm", "corrupted", ["cut short"], source={"sha256": "w0"})
WORM_MODEL = Outcome("Check", "me", "worm", is_model=True)
WORM_PROBE = Outcome("Probe", "me", "worm")
FLY_SCORED = Outcome("ScoreEntry", "me", "fly", warnings=["flat"])
WORM_DIED = Outcome("Predict", "me", "worm", "interrupted", ["it died"])


@pytest.mark.parametrize(
    ("outcomes", "status", "reasons"),
    [
        pytest.param([FLY, WORM], "ok", [], id="both files"),
        pytest.param([FLY, WORM_MODEL, WORM_PROBE], "ok", [], id="a file and a probed model"),
        pytest.param([FLY, ABSENT_WORM], "corrupted", ["worm: no file"], id="a file is absent"),
        pytest.param([FLY, BROKEN_WORM], "corrupted", ["worm: cut short"], id="a file is broken"),
        pytest.param([FLY, WORM_MODEL], "interrupted", [f"worm: {LOST}"], id="a probe was lost"),
        pytest.param([FLY], "interrupted", [f"worm: {LOST}"], id="a check was lost"),
    ],
)
def test_a_lone_entry_stands_or_falls_as_a_whole(outcomes, status, reasons):
    verdict = first_verdict("me", CHALLENGES, outcomes, is_partial_allowed=False)
    assert verdict.status == status
    assert verdict.challenges == CHALLENGES
    assert verdict.reasons == reasons


def test_a_lone_entrys_sound_file_is_on_record_as_refused_with_the_broken_one():
    verdict = first_verdict("me", CHALLENGES, [FLY, BROKEN_WORM], is_partial_allowed=False)
    assert [(refusal.challenge, refusal.sha256) for refusal in verdict.refusals] == [
        ("fly", "f1"),
        ("worm", "w0"),
    ]


@pytest.mark.parametrize(
    ("outcomes", "refusals"),
    [
        pytest.param([FLY, ABSENT_WORM], [], id="a file is absent"),
        pytest.param(
            [FLY, BROKEN_WORM], [Refusal("worm", "corrupted", ["cut short"], "w0")], id="one is broken"
        ),
        pytest.param([FLY], [Refusal("worm", "interrupted", [LOST])], id="a check was lost"),
    ],
)
def test_in_a_table_each_file_stands_or_falls_alone(outcomes, refusals):
    verdict = first_verdict("me", CHALLENGES, outcomes, is_partial_allowed=True)
    assert verdict.status == "ok"
    assert verdict.challenges == ["fly"]
    assert verdict.refusals == refusals
    assert verdict.reasons == []
    assert verdict.warnings == []


def test_in_a_table_an_entry_with_no_file_at_all_is_refused():
    verdict = first_verdict("me", CHALLENGES, [ABSENT_FLY, ABSENT_WORM], is_partial_allowed=True)
    assert verdict.status == "corrupted"
    assert verdict.challenges == CHALLENGES
    assert verdict.reasons == ["fly: no file", "worm: no file"]


def test_a_reason_that_concerns_the_whole_entry_is_given_once():
    empty = Outcome("Triage", "me", None, "corrupted", ["Its input is empty."])
    verdict = first_verdict("me", CHALLENGES, [empty], is_partial_allowed=True)
    assert verdict.reasons == ["Its input is empty."]
    assert [refusal.challenge for refusal in verdict.refusals] == CHALLENGES


def final_after(outcomes, is_partial_allowed, predict_only=False):
    """The last verdict of an entry whose file for fly and model for worm have passed validation."""
    validation = [FLY, WORM_MODEL, WORM_PROBE]
    first = first_verdict("me", CHALLENGES, validation, is_partial_allowed)
    (final,) = final_verdicts([first], validation + outcomes, predict_only, is_partial_allowed)
    return final


def test_a_model_that_fails_later_takes_only_its_own_challenge_out_of_a_table():
    verdict = final_after([FLY_SCORED, WORM_DIED], is_partial_allowed=True)
    assert verdict.accepted == ["fly"]
    assert verdict.refusals == [Refusal("worm", "interrupted", ["it died"])]
    assert verdict.warnings == ["fly: flat"]


def test_a_model_that_fails_later_takes_a_lone_entry_out():
    verdict = final_after([FLY_SCORED, WORM_DIED], is_partial_allowed=False)
    assert verdict.status == "interrupted"
    assert verdict.reasons == ["worm: it died"]


def test_an_entry_whose_last_sound_file_falls_has_the_reasons_of_all():
    first = first_verdict("me", CHALLENGES, [FLY, BROKEN_WORM], is_partial_allowed=True)
    (final,) = final_verdicts([first], [FLY, BROKEN_WORM], predict_only=False, is_partial_allowed=True)
    assert final.status == "corrupted"
    assert final.challenges == CHALLENGES
    assert final.reasons == [f"fly: {LOST}", "worm: cut short"]


def test_a_run_without_a_report_says_which_part_of_an_entry_was_predicted():
    verdict = final_after([WORM_DIED], is_partial_allowed=True, predict_only=True)
    assert listed([verdict], [], "predicted") == "me was predicted only on fly:\n  worm: it died"
