"""What the public folder, a team's folder and an outdir that OpenEBench hands back may hold."""

import json
import shutil

import pytest

from consolidation.made_up import DATE, FINAL, load, ranks, run, sent, table, text_in
from epic_bench.consolidation.records import Verdict
from epic_bench.consolidation.season import read_season

# What the fixture `week` knows, by whom it is private to.
PRIVATE = {
    "ann": ["Odd.", "1" * 12],
    "Team Bob": ["2" * 12, "3" * 12],
    "Careless Cy": ["Careless Cy", "/uploads/cy.zip"],
    "the organiser": ["/secret/", "/kept/"],
}
ALL_PRIVATE = [words for each in PRIVATE.values() for words in each]
# A prauc of the second half, as a page or a file would give it.
SECOND_HALF_PRAUC = 0.7654321
SECOND_HALF_TEXT = "0.7654"


def found_in(folder, candidates):
    text = text_in(folder)
    return [words for words in candidates if words in text]


def test_the_public_folder_has_the_standings_and_nothing_private(week):
    assert found_in(week, ALL_PRIVATE) == ALL_PRIVATE
    assert found_in(week / "for_publication", [*ALL_PRIVATE, DATE]) == []
    for name in ("leaderboard", "differences", "breakdown", "summits"):
        assert (week / f"for_publication/{name}.tsv").read_text() == (week / f"report/{name}.tsv").read_text()
    assert [row["prauc_may_be_best"] for row in table(week) if row["challenge"] == "fly"] == ["yes", "no"]


def test_a_teams_folder_has_its_own_private_text_and_no_other(week):
    folders = list((week / "participants").iterdir())
    assert len(folders) == 3
    for folder in folders:
        name = load(folder / "validation_result.json")["participant_id"]
        assert found_in(folder, ALL_PRIVATE) == PRIVATE[name]


@pytest.fixture(scope="module")
def mixed(week, tmp_path_factory):
    """The first week, then a challenge in the final phase, and beside them results from elsewhere."""
    folder = tmp_path_factory.mktemp("mixed")
    hidden = [
        sent("ann", "hiddenYeast", "4", SECOND_HALF_PRAUC, fingerprint=FINAL),
        sent("dee", "hiddenYeast", "5", SECOND_HALF_PRAUC, fingerprint=FINAL),
    ]
    run(folder, hidden, assess_dir=week, phase="final")
    old_row = {"toolname": "Unknown Una", "x": 0.1, "y": 0.1, "cancer_type": "fly"}
    (folder / "una's own file.json").write_text(json.dumps(old_row))
    other_metric = load(week / "fly/fly.json")[-1]
    other_metric["datalink"]["inline_data"]["visualization"]["y_axis"] = "secret_hours"
    (folder / "hours.json").write_text(json.dumps(other_metric))
    return folder


def test_the_leaderboard_phase_shows_nobody_the_second_half(mixed, tmp_path):
    run(tmp_path, [sent("ann", "fly", "6")], assess_dir=mixed, entry_folders=True)
    hidden = ["hiddenYeast", SECOND_HALF_TEXT, "Unknown Una"]
    assert found_in(tmp_path / "report", hidden) == hidden
    assert found_in(tmp_path / "for_publication", hidden) == []
    assert found_in(tmp_path / "participants", hidden) == []
    assert not list(tmp_path.glob("for_publication/**/hiddenYeast*"))


@pytest.mark.parametrize(
    ("scores", "verdicts"),
    [
        pytest.param([sent("dee", "fly", "6", 0.4)], [], id="accepted"),
        pytest.param([], [Verdict("dee", "corrupted", ["fly"], DATE, ["Cut short."])], id="refused"),
    ],
)
def test_an_outdir_that_is_handed_back_holds_only_what_is_public_of_others(mixed, tmp_path, scores, verdicts):
    earlier = shutil.copytree(mixed, tmp_path / "earlier")
    secrets = [*ALL_PRIVATE, "hiddenYeast", SECOND_HALF_TEXT, "Unknown Una", "una's own", "secret_hours"]
    secrets.remove("/kept/")
    secrets += ["/kept/1", "/kept/2", "/kept/3"]
    assert found_in(earlier, secrets) != []
    out = tmp_path / "out"
    gone = {("ann", "fly"): None}
    summary = run(out, scores, verdicts, assess_dir=earlier, is_handed_back=True, found_files=gone)

    assert found_in(out, secrets) == []
    assert [words for words in secrets if words in summary] == []
    assert {row["participant_id"] for row in table(out, "submissions")} == {"dee"}
    assert [name for name, _ in ranks(out, "fly") if name != "dee"] == ["ann", "Team Bob"]
    assert read_season(out).challenges == ["fly", "worm"]
