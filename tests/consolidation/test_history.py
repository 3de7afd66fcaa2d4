"""What consolidation makes of an `assess_dir` that is foreign, edited, damaged or incomparable."""

import json
import shutil
from contextlib import nullcontext
from dataclasses import replace

import pytest

from consolidation.made_up import DATE, FINGERPRINT, baselines, load, result, run, table
from epic_bench.consolidation.admission import check_early
from epic_bench.consolidation.history import merge
from epic_bench.consolidation.records import Score, Verdict
from epic_bench.errors import InputError
from places import TEST_DATA

OLD = Score("old", "fly", result(0.5, 0.4))
NEW = Score("new", "fly", result(0.3, 0.2))
FINAL = replace(FINGERPRINT, phase="final")


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("first")
    run(folder, [OLD, *baselines("fly")])
    return folder


@pytest.fixture
def earlier(first_run, tmp_path):
    return shutil.copytree(first_run, tmp_path / "earlier")


def edit(path, change):
    document = load(path)
    change(document)
    path.write_text(json.dumps(document))


def refusal(earlier, scores=(NEW,), refused=()):
    out = earlier.with_name("out")
    with pytest.raises(InputError) as caught:
        run(out, list(scores), refused, assess_dir=earlier)
    assert not out.exists()
    return str(caught.value)


@pytest.mark.parametrize(
    "change", [{"phase": "final"}, {"noise_threshold": 1}, {"truth": "x"}, {"mask": "x"}, {"bootstrap": "x"}]
)
def test_another_fingerprint_stops_the_run_and_the_part_is_named(earlier, change):
    other = replace(NEW, result=result(0.3, 0.2, fingerprint=replace(FINGERPRINT, **change)))
    message = refusal(earlier, [other])
    assert "On fly, the scores of 'old' and 'new' cannot be compared" in message
    assert [part for part in vars(FINGERPRINT) if f"{part} (" in message] == list(change)


def test_baselines_are_held_to_the_fingerprint_too(earlier):
    again = replace(OLD, result=result(0.3, 0.2, fingerprint=FINAL))
    assert "'old' and baseline 'chance'" in refusal(earlier, [again])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda stored: stored.update(version=4, more=1), "version 4 of epic-bench-replicates"),
        (lambda stored: stored.update(format="epic-bench-other"), "does not fit"),
        (lambda stored: stored.pop("baselines"), "missing required field `baselines`"),
        (lambda stored: stored["participants"]["old"]["metrics"].update(pearson=0.9), "on pearson of 'old'"),
        (
            lambda stored: stored["participants"]["old"]["replicates"]["prauc"].pop(),
            "1000 replicates of prauc",
        ),
        (lambda stored: stored["baselines"]["chance"]["metrics"].pop("prauc"), "'chance' lacks prauc"),
        (
            lambda stored: stored["baselines"]["chance"].update(recall=["0.5"] * 50),
            "got `str` - at `$.baselines[...].recall[0]`",
        ),
        (lambda stored: stored["baselines"]["chance"].update(precision=[float("nan")] * 50), "of precision"),
    ],
)
def test_a_damaged_replicates_file_is_named(earlier, change, message):
    edit(earlier / "fly/replicates.json", change)
    found = refusal(earlier)
    assert found.startswith("fly/replicates.json in assess_dir")
    assert message in found


def test_two_different_replicates_files_are_named(earlier):
    edit(
        shutil.copy(earlier / "fly/replicates.json", earlier / "copy.json"), lambda d: d["baselines"].clear()
    )
    assert "copy.json and fly/replicates.json" in refusal(earlier)


def test_removing_a_row_from_the_aggregations_is_no_withdrawal(earlier):
    def withdraw(plots):
        for plot in plots:
            plot["datalink"]["inline_data"]["challenge_participants"].clear()

    edit(earlier / "fly/fly.json", withdraw)
    assert "lists 'old' on fly, but their results are not there" in refusal(earlier)
    assert list(merge(earlier, [NEW], ["old"])["fly"].participants) == ["new"]


def test_other_plots_are_carried_and_those_of_our_metrics_refilled(tmp_path):
    def plot(challenges, x, y, *rows):
        data = {
            "visualization": {"type": "2D-plot", "x_axis": x, "y_axis": y},
            "challenge_participants": [*rows],
        }
        return {
            "_id": "OEBD1",
            "type": "aggregation",
            "challenge_ids": challenges,
            "datalink": {"inline_data": data},
        }

    row = {"participant_id": "old", "metric_x": 0.8, "metric_y": 0.1}
    foreign, elsewhere = plot(["fly"], "prauc", "hours", row), plot(["ACC"], "TPR", "PPV", row)
    ours = plot(["fly"], "rocauc", "pearson", row) | {"aggregation_metric_id": "OEBM1"}
    (tmp_path / "earlier").mkdir()
    plots = [ours, foreign, elsewhere, plot([], "prauc", "pearson"), plot(["stub"], "prauc", "spearman")]
    (tmp_path / "earlier/plots.json").write_text(json.dumps(plots))
    out = tmp_path / "out"
    run(out, [NEW, *baselines("unentered")], assess_dir=tmp_path / "earlier")

    assert load(out / "ACC/ACC.json") == [elsewhere]
    assert load(out / "stub/stub.json")[-1]["_id"] == "EPIC:2026_stub_agg_prauc+spearman"
    written = {plot["_id"].removeprefix("EPIC:2026_fly_agg_"): plot for plot in load(out / "fly/fly.json")}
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
    assert written["rocauc+pearson"]["datalink"]["inline_data"]["challenge_participants"] == [
        {"participant_id": "new", "metric_x": 0.65, "metric_y": 0.1},
        row,
    ]
    exported = [d["_id"] for d in load(out / "data_model_export.json") if "challenge_ids" in d]
    assert exported == [plot["_id"] for plot in written.values()]
    assert [(r["participant_id"], r["rank"]) for r in table(out)[1:3]] == [("new", "1"), ("old", "")]
    assert len(merge(out, [NEW])["unentered"].baselines) == 3


@pytest.mark.parametrize(
    ("scores", "verdicts", "message"),
    [
        ([NEW], [Verdict("x", "missing", [], DATE)] * 2, "Two entries are named 'x'"),
        ([NEW], [Verdict("x", "ok", ["fly"], DATE)], "needs one score for each challenge"),
        ([NEW], [Verdict("new", "corrupted", ["fly"], DATE)], "No entry was accepted"),
        ([Score("x", "worm", result(0.1, 0.1, fingerprint=FINAL))], [], "made in the final phase"),
        ([replace(NEW, challenge="Fly")], [], "differ only in case"),
        ([NEW, *(Score("fly_new", c, NEW.result) for c in "xy")], [], "the id EPIC:2026_fly_new_P"),
    ],
)
def test_entries_that_cannot_be_published_together_stop_the_run(earlier, scores, verdicts, message):
    assert message in refusal(earlier, scores, verdicts)


@pytest.mark.parametrize(
    ("names", "challenge", "settings", "is_refused"),
    [
        (["new"], "toyFly", ("leaderboard", 0), False),
        (["new"], "toyFly", ("final", 0), True),
        (["new"], "toyFly", ("leaderboard", 1), True),
        (["new"], "other", ("final", 0), False),
        (["noisy-net"], "toyFly", ("final", 0), True),
        (["noisy-net", "motif-scan"], "toyFly", ("final", 0), False),
    ],
)
def test_other_settings_show_early_unless_every_row_is_replaced(names, challenge, settings, is_refused):
    verdicts = [Verdict(name, "ok", [challenge], "2026-01-01T00:00:00Z") for name in names]
    with pytest.raises(InputError, match="this run has") if is_refused else nullcontext():
        check_early(TEST_DATA / "assess_dir", verdicts, *settings, has_baselines=False)
