"""Standing files, withdrawals and the public folder. tests/workflow/test_season.py plays them in a row."""

import json
import shutil
from dataclasses import replace

import pytest
from msgspec import to_builtins

from consolidation.made_up import DATE, FINGERPRINT, load, result, run, table
from epic_bench.consolidation.admission import check_early, phase_without_entry
from epic_bench.consolidation.history import merge
from epic_bench.consolidation.records import Score, Verdict
from epic_bench.errors import InputError
from epic_bench.tasks.planning import standing_files
from places import ROOT

FINAL = replace(FINGERPRINT, phase="final")


def sent(name, challenge, digit, prauc=0.5, **changes):
    scored = result(prauc, 0.4, **changes)
    return Score(name, challenge, scored, source={"sha256": digit * 64}, path=f"/uploads/{digit}.txt.gz")


def standing(digit):
    return {"path": f"/uploads/{digit}.txt.gz", "sha256": digit * 64}


def text_in(folder):
    return "".join(file.read_text(errors="replace") for file in folder.rglob("*.*") if file.is_file())


@pytest.fixture(scope="module")
def week(tmp_path_factory):
    folder = tmp_path_factory.mktemp("week")
    scores = [sent("ann", "fly", "1", warnings=["Odd."]), sent("Team Bob", "fly", "2", 0.3)]
    refused = [Verdict("Careless Cy", "corrupted", ["fly"], DATE, ["/uploads/cy.zip is cut short."])]
    run(folder, [*scores, sent("Team Bob", "worm", "3")], refused, notes=["/secret/regions.bed is empty."])
    return folder


def test_the_public_folder_has_the_standings_and_no_message(week):
    private, public = text_in(week / "report"), text_in(week / "for_publication")
    for words in ("/uploads/", "/secret/", "Careless Cy", "Odd.", "1" * 64):
        assert (words in private, words in public) == (True, False), words
    for name in ("leaderboard", "differences", "breakdown", "summits"):
        assert (week / f"for_publication/{name}.tsv").read_text() == (week / f"report/{name}.tsv").read_text()
    assert [row["prauc_may_be_best"] for row in table(week) if row["challenge"] == "fly"] == ["yes", "no"]


def test_a_challenge_of_another_phase_is_not_published(tmp_path):
    run(tmp_path / "1", [sent("ann", "hiddenWorm", "1", fingerprint=FINAL)], phase="final")
    run(tmp_path / "2", [sent("ann", "fly", "2")], assess_dir=tmp_path / "1")
    assert "hiddenWorm" in text_in(tmp_path / "2/report")
    assert "hiddenWorm" not in text_in(tmp_path / "2/for_publication")
    assert not list(tmp_path.glob("2/for_publication/**/hiddenWorm*"))


def test_names_that_differ_only_in_case_are_pointed_out(week, tmp_path):
    summary = run(tmp_path, [sent("Ann", "fly", "4")], assess_dir=week)
    assert "'Ann', 'ann' differ only in letter case" in summary


def test_a_resubmission_replaces_its_standing_file_alone(week):
    histories = merge(week, [sent("Team Bob", "fly", "4"), Score("ann", "fly", result(0.1, 0.1))])
    assert {c: {name: vars(file) for name, file in h.files.items()} for c, h in histories.items()} == {
        "fly": {"Team Bob": standing("4")},
        "worm": {"Team Bob": standing("3")},
    }


def test_only_a_challenge_without_earlier_scores_is_called_not_entered():
    verdict = Verdict("ann", "ok", ["fly"], DATE, skipped={"worm": "No file.", "yeast": "No file."})
    assert verdict.all_warnings(kept=["worm"]) == ["yeast: not entered. No file."]


def test_the_standing_files_are_listed_by_participant(week):
    def files(*arguments):
        return to_builtins(standing_files(*arguments))

    bob = {"fly": standing("2"), "worm": standing("3")}
    assert files(week, ["fly", "worm"], False, []) == {"ann": {"fly": standing("1")}, "Team Bob": bob}
    assert files(week, ["fly"], True, ["Team Bob"]) == {"ann": {"fly": standing("1")}}
    first_release = ROOT / "tests/release/0.1.0/assess_dir"
    assert files(first_release, ["lab"], False, []) == {"blurred": {"lab": None}, "sharp": {"lab": None}}
    with pytest.raises(InputError, match="has scores on worm, which is not in --public_ref_dir"):
        files(week, ["fly"], False, [])
    with pytest.raises(InputError, match="has no participant on yeast"):
        files(week, ["yeast"], True, [])


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("standing-files.json", {"version": 2}, "standing-files.json in assess_dir"),
        ("copy.json", {"participants": {}}, "different records of one challenge"),
    ],
)
def test_a_doubtful_record_of_standing_files_is_named(week, tmp_path, name, change, message):
    shutil.copytree(week, tmp_path, dirs_exist_ok=True)
    (tmp_path / "fly" / name).write_text(json.dumps(load(week / "fly/standing-files.json") | change))
    with pytest.raises(InputError, match=message):
        merge(tmp_path, [])


def test_everyone_can_be_withdrawn_and_the_season_goes_on(week, tmp_path):
    summary = run(tmp_path, [], assess_dir=week, withdrawn=["Team Bob", "ann"])
    assert "Withdrawn: Team Bob, ann" in summary
    assert (table(tmp_path), load(tmp_path / "Manifest.json")) == ([], [])
    assert "Team Bob" not in text_in(tmp_path)
    assert list(merge(tmp_path, [sent("dee", "fly", "5")])["fly"].participants) == ["dee"]


def test_a_withdrawal_reaches_the_plots_of_other_metrics(week, tmp_path):
    shutil.copytree(week, tmp_path, dirs_exist_ok=True)
    plot = load(week / "fly/fly.json")[-1]
    plot["datalink"]["inline_data"]["visualization"]["y_axis"] = "hours"
    (tmp_path / "hours.json").write_text(json.dumps(plot))
    (carried,) = merge(tmp_path, [], ["ann"])["fly"].aggregations.foreign
    rows = carried["datalink"]["inline_data"]["challenge_participants"]
    assert [row["participant_id"] for row in rows] == ["Team Bob"]


@pytest.mark.parametrize(
    ("entering", "withdrawn", "phase", "message"),
    [
        ([], ["team bob"], "leaderboard", "no participant 'team bob'. The nearest names are: 'Team Bob'"),
        (["ann"], ["ann"], "leaderboard", "'ann', who also enters this run"),
        ([], [], "final", "give that folder as --rescore"),
    ],
)
def test_a_mistake_stops_the_run_early(week, entering, withdrawn, phase, message):
    verdicts = [Verdict(name, "ok", ["fly"], DATE) for name in entering]
    with pytest.raises(InputError, match=message):
        check_early(week, verdicts, phase, 0, False, withdrawn)


def test_ranking_again_takes_the_stored_phase_and_needs_stored_results(tmp_path):
    histories = merge(None, [sent("ann", "fly", "1", fingerprint=FINAL)])
    assert phase_without_entry("leaderboard", histories.values(), []) == "final"
    with pytest.raises(InputError, match="no results to rank again"):
        check_early(tmp_path, [], "leaderboard", 0, False)
