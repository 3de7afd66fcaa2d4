"""Joining a run to an `assess_dir` that is foreign, edited, damaged, stale or incomparable."""

import json
import shutil
from dataclasses import replace

import pytest

from consolidation.made_up import (
    DATE,
    FINAL,
    FINGERPRINT,
    baselines,
    edit,
    kept_path,
    load,
    ranks,
    result,
    run,
    sent,
    table,
    text_in,
)
from epic_bench.consolidation.history import History
from epic_bench.consolidation.joining import join
from epic_bench.consolidation.records import Score, ScoredRun, SeasonSettings, Verdict
from epic_bench.consolidation.season import Season, read_season
from epic_bench.consolidation.stored import StandingFile
from epic_bench.errors import InputError
from epic_bench.evaluation.analysis import Analysis

OLD = Score("old", "fly", result(0.5, 0.4))
NEW = Score("new", "fly", result(0.3, 0.2))


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("first")
    run(folder, [OLD, *baselines("fly")])
    return folder


@pytest.fixture
def earlier(first_run, tmp_path):
    return shutil.copytree(first_run, tmp_path / "earlier")


def refusal(earlier, scores=(NEW,), verdicts=(), **more):
    """The message with which a run stops. It must have written nothing."""
    outdir = earlier.with_name("out")
    with pytest.raises(InputError) as caught:
        run(outdir, list(scores), verdicts, assess_dir=earlier, **more)
    assert not outdir.exists()
    return str(caught.value)


def joined(folder, scores, phase="leaderboard", **more):
    """The season in the folder after a run that accepts these scores, with nothing written."""
    verdicts = [Verdict(each.participant_id, "ok", [each.challenge], DATE) for each in scores]
    season = read_season(folder)
    join(season, ScoredRun(SeasonSettings(phase), verdicts, scores, **more))
    return season


def plot(challenges, x_axis, y_axis, *rows):
    """An aggregation as another workflow may write it."""
    visualization = {"type": "2D-plot", "x_axis": x_axis, "y_axis": y_axis}
    return {
        "_id": "OEBD1",
        "type": "aggregation",
        "challenge_ids": challenges,
        "datalink": {"inline_data": {"visualization": visualization, "challenge_participants": list(rows)}},
    }


def rows_of(aggregation):
    return aggregation["datalink"]["inline_data"]["challenge_participants"]


@pytest.mark.parametrize(
    ("part", "value"),
    [("phase", "final"), ("noise_threshold", 1), ("truth", "x"), ("mask", "x"), ("bootstrap", "x")],
)
def test_another_fingerprint_stops_the_run_and_the_part_is_named(earlier, part, value):
    fingerprint = replace(FINGERPRINT, **{part: value})
    message = refusal(earlier, [replace(NEW, result=result(0.3, 0.2, fingerprint=fingerprint))])
    assert "On fly, the scores of 'old' and 'new' cannot be compared" in message
    assert [each for each in vars(FINGERPRINT) if f"{each} (" in message] == [part]


def test_baselines_are_held_to_the_fingerprint_unless_the_challenge_is_rescored(earlier):
    again = replace(OLD, result=result(0.3, 0.2, fingerprint=FINAL))
    assert "'old' and baseline 'chance'" in refusal(earlier, [again])
    season = joined(earlier, [again], "final", rescored=["fly", "never entered"])
    assert season.histories["fly"].names == ["old"]


def test_a_corrected_truth_stops_a_run_that_skips_its_challenge(earlier):
    elsewhere = [replace(NEW, challenge="worm")]
    message = refusal(earlier, elsewhere, truths=[{"fly": replace(FINGERPRINT, truth="truth-2")}])
    assert "fly differs in truth (truth-1 against truth-2)" in message
    assert '--rescore, with --challenges_ids "fly"' in message
    of_another_phase = replace(FINAL, truth="second half")
    season = joined(earlier, elsewhere, truths=[{"fly": FINGERPRINT}, {"fly": of_another_phase}])
    assert season.challenges == ["fly", "worm"]


def old_result(stored):
    return stored["participants"]["old"]


def chance(stored):
    return stored["baselines"]["chance"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda stored: stored.update(version=5, more=1), "version 5 of epic-bench-replicates"),
        (lambda stored: stored.update(format="epic-bench-other"), "does not fit"),
        (lambda stored: stored.pop("baselines"), "missing required field `baselines`"),
        (lambda stored: old_result(stored)["metrics"].update(pearson=0.9), "on pearson of 'old'"),
        (lambda stored: old_result(stored)["replicates"]["prauc"].pop(), "1000 replicates of prauc"),
        (lambda stored: chance(stored)["metrics"].pop("prauc"), "'chance' lacks prauc"),
        (
            lambda stored: chance(stored).update(recall=["0.5"] * 50),
            "`str` - at `$.baselines[...].recall[0]`",
        ),
        (lambda stored: chance(stored).update(precision=[float("nan")] * 50), "of precision"),
    ],
)
def test_a_damaged_replicates_file_is_named(earlier, change, message):
    edit(earlier / "fly/replicates.json", change)
    found = refusal(earlier)
    assert found.startswith("fly/replicates.json in assess_dir")
    assert message in found


def test_two_different_replicates_files_are_named(earlier):
    copy = shutil.copy(earlier / "fly/replicates.json", earlier / "copy.json")
    edit(copy, lambda stored: stored["baselines"].clear())
    assert "copy.json and fly/replicates.json" in refusal(earlier)


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        pytest.param("standing-files.json", {"version": 3}, "standing-files.json in assess_dir", id="newer"),
        pytest.param("copy.json", {"participants": {}}, "different records of one challenge", id="two"),
    ],
)
def test_a_doubtful_record_of_standing_files_is_named(week, tmp_path, name, change, message):
    shutil.copytree(week, tmp_path, dirs_exist_ok=True)
    (tmp_path / "fly" / name).write_text(json.dumps(load(week / "fly/standing-files.json") | change))
    with pytest.raises(InputError, match=message):
        read_season(tmp_path)


def test_removing_a_row_from_the_aggregations_is_no_withdrawal(earlier):
    def remove_every_row(plots):
        for each in plots:
            rows_of(each).clear()

    edit(earlier / "fly/fly.json", remove_every_row)
    assert "lists 'old' on fly, but their results are not there" in refusal(earlier)
    assert read_season(earlier, ["old"]).histories["fly"].participants == {}


def test_a_resubmission_replaces_its_standing_file_alone(week):
    season = joined(week, [sent("Team Bob", "fly", "4"), Score("ann", "fly", result(0.1, 0.1))])
    assert season.histories["fly"].files == {"Team Bob": StandingFile(kept_path("4"), "4" * 64, True)}
    assert season.histories["worm"].files == {"Team Bob": StandingFile(kept_path("3"), "3" * 64, True)}


def test_a_standing_file_that_has_moved_is_followed_and_one_that_has_gone_is_named(week, tmp_path):
    moved = "/new/report/submissions/file.txt.gz"
    found = {("ann", "fly"): moved, ("Team Bob", "fly"): None, ("Team Bob", "worm"): None}
    summary = run(tmp_path, [sent("Team Bob", "fly", "4")], assess_dir=week, found_files=found)
    assert summary.count("has gone") == 1
    assert f"The standing file of 'Team Bob' on worm has gone from {kept_path('3')}" in summary
    assert read_season(tmp_path).histories["fly"].files["ann"] == StandingFile(moved, "1" * 64, True)


def test_everyone_can_be_withdrawn_and_the_season_goes_on(week, tmp_path):
    summary = run(tmp_path, [], assess_dir=week, withdrawn=["Team Bob", "ann", "Careless Cy"])
    assert "Withdrawn: Team Bob, ann, Careless Cy" in summary
    assert table(tmp_path) == []
    assert table(tmp_path, "submissions") == []
    assert load(tmp_path / "Manifest.json") == []
    assert "Team Bob" not in text_in(tmp_path)
    season = joined(tmp_path, [sent("dee", "fly", "5")])
    assert list(season.histories["fly"].participants) == ["dee"]
    assert season.runs == 3


def test_a_withdrawal_reaches_the_plots_of_other_metrics(week, tmp_path):
    shutil.copytree(week, tmp_path, dirs_exist_ok=True)
    both_rows = rows_of(load(week / "fly/fly.json")[-1])
    (tmp_path / "hours.json").write_text(json.dumps(plot(["fly"], "prauc", "hours", *both_rows)))
    (carried,) = read_season(tmp_path, ["ann"]).histories["fly"].aggregations.foreign
    assert [row["participant_id"] for row in rows_of(carried)] == ["Team Bob"]


def test_other_plots_are_carried_and_those_of_our_metrics_refilled(tmp_path):
    row = {"participant_id": "old", "metric_x": 0.8, "metric_y": 0.1}
    ours = plot(["fly"], "rocauc", "pearson", row) | {"aggregation_metric_id": "OEBM1"}
    foreign = plot(["fly"], "prauc", "hours", row)
    elsewhere = plot(["ACC"], "TPR", "PPV", row)
    template = plot([], "prauc", "pearson")
    stub = plot(["stub"], "prauc", "spearman")
    (tmp_path / "earlier").mkdir()
    (tmp_path / "earlier/plots.json").write_text(json.dumps([ours, foreign, elsewhere, template, stub]))
    out = tmp_path / "out"
    run(out, [NEW, *baselines("unentered")], assess_dir=tmp_path / "earlier")

    assert load(out / "ACC/ACC.json") == [elsewhere]
    assert load(out / "stub/stub.json")[-1]["_id"] == "EPIC:2026_stub_agg_prauc+spearman"
    written = {each["_id"].removeprefix("EPIC:2026_fly_agg_"): each for each in load(out / "fly/fly.json")}
    assert list(written) == [
        "OEBD1",
        "pearson",
        "prauc+pearson",
        "rocauc",
        "rocauc+pearson",
        "prauc+spearman",
    ]
    assert written.pop("OEBD1") == foreign
    assert written["rocauc+pearson"]["aggregation_metric_id"] == "OEBM1"
    new_row = {"participant_id": "new", "metric_x": 0.65, "metric_y": 0.1}
    assert rows_of(written["rocauc+pearson"]) == [new_row, row]
    exported = [each["_id"] for each in load(out / "data_model_export.json") if "challenge_ids" in each]
    assert exported == [each["_id"] for each in written.values()]
    assert ranks(out, "fly") == [("new", "1"), ("old", "")]
    assert len(load(out / "unentered/replicates.json")["baselines"]) == 3


def analysis_of(*names):
    metrics = {"prauc": 0.5, "spearman": 0.4}
    return Analysis(list(names), views={"official": dict.fromkeys(names, metrics)}, consensus=metrics)


@pytest.mark.parametrize(
    ("scores", "more", "keeps_analysis"),
    [
        pytest.param([], {}, True, id="nothing is scored"),
        pytest.param([OLD], {}, True, id="the same result again"),
        pytest.param([NEW], {"late_names": ["new"]}, True, id="a late entry"),
        pytest.param([NEW], {}, False, id="an official entry"),
        pytest.param([replace(OLD, result=NEW.result)], {}, False, id="a resubmission"),
        pytest.param([replace(OLD, challenge="yeast")], {}, False, id="a new challenge"),
    ],
)
def test_the_analysis_is_carried_on_until_the_official_results_change(scores, more, keeps_analysis):
    season = Season({challenge: History(analysis=analysis_of("old")) for challenge in ("fly", "worm")})
    for history in season.histories.values():
        history.add(OLD)
    verdicts = [Verdict(each.participant_id, "ok", [each.challenge], DATE) for each in scores]
    join(season, ScoredRun(SeasonSettings(), verdicts, scores, **more))
    analysed = [challenge for challenge, history in season.histories.items() if history.analysis]
    assert analysed == (["fly", "worm"] if keeps_analysis else [])
    assert season.has_lost_analysis != keeps_analysis


def test_a_withdrawal_drops_the_analysis_unless_the_entry_was_late(earlier):
    late = earlier.with_name("late")
    run(late, [OLD, NEW], assess_dir=earlier, late_names=["new"], analyses={"fly": analysis_of("old")})
    assert read_season(late, ["new"]).histories["fly"].analysis == analysis_of("old")
    assert read_season(late, ["old"]).histories["fly"].analysis is None


def test_a_challenge_may_have_the_name_of_one_of_our_files(tmp_path):
    run(tmp_path, [replace(NEW, challenge="season")])
    assert read_season(tmp_path).challenges == ["season"]


@pytest.mark.parametrize(
    ("scores", "verdicts", "message"),
    [
        pytest.param([NEW], [Verdict("x", "missing", [], DATE)] * 2, "Two entries are named 'x'", id="twice"),
        pytest.param([NEW], [Verdict("x", "ok", ["fly"], DATE)], "needs one score for each", id="no score"),
        pytest.param(
            [Score("x", "worm", result(0.1, 0.1, fingerprint=FINAL))],
            [],
            "made in the final phase",
            id="phase",
        ),
        pytest.param([replace(NEW, challenge="Fly")], [], "differ only in case", id="case"),
        pytest.param(
            [NEW, Score("fly_new", "x", NEW.result), Score("fly_new", "y", NEW.result)],
            [],
            "the id EPIC:2026_fly_new_P",
            id="one id",
        ),
    ],
)
def test_entries_that_cannot_be_published_together_stop_the_run(earlier, scores, verdicts, message):
    assert message in refusal(earlier, scores, verdicts)
