"""Unusual turns of a season, played through the real tasks in this process."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from consolidation import made_up
from epic_bench.consolidation.season import read_season
from places import TEST_DATA
from tasks import rehearsal
from tasks.rehearsal import ENTRIES, NO_LONE_ENTRY, table_of
from workflow.in_process import play
from workflow.launching import rows

FLY = "toyFly"
BUG = "toyBug_2.0"
REFERENCE = {"public_ref_dir": TEST_DATA, "goldstandard_dir": TEST_DATA}
ANNS_FILE = ENTRIES / f"noisy-net/{FLY}.txt.gz"
BUG_FILE = ENTRIES / f"noisy-net/{BUG}.txt.gz"
ANNS_COPY = f"report/submissions/ann/{FLY}.txt.gz"


@pytest.fixture(autouse=True)
def work_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def first_week(tmp_path_factory):
    """The outdir of a run that accepted `ann` on the fly. Tests leave it as it is."""
    folder = tmp_path_factory.mktemp("first")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        play(folder / "week1", **REFERENCE, **table_of(ann=ANNS_FILE))
    return folder / "week1"


@pytest.fixture
def week1(first_week, tmp_path):
    """A first week of the test's own, as if its run had published it there."""
    outdir = shutil.copytree(first_week, tmp_path / "week1")
    for name in ("season.json", f"{FLY}/standing-files.json"):
        file = outdir / name
        file.write_text(file.read_text().replace(str(first_week), str(outdir)))
    return outdir


def anns_standing_file(outdir):
    file = read_season(outdir).histories[FLY].files["ann"]
    assert file.is_kept
    return Path(file.path)


def place_found_for_ann(assess_dir):
    _, schedule = rehearsal.validate(**NO_LONE_ENTRY, assess_dir=assess_dir)
    return Path(schedule["consolidate"]["task"]["standing"]["ann"][FLY])


def test_a_challenge_may_have_only_late_entries(week1, tmp_path):
    late = tmp_path / "late"
    entries = table_of(bob=ENTRIES / "motif-scan", cy=BUG_FILE)
    summary = play(late, **REFERENCE, **entries, assess_dir=week1, late=True)
    on_bug = [row for row in rows(late / "for_publication/leaderboard.tsv") if row["challenge"] == BUG]
    assert [(row["participant_id"], row["rank"], row["late"]) for row in on_bug] == [
        ("bob", "1", "yes"),
        ("cy", "1", "yes"),
    ]
    assert "cy (late)" in summary
    assert (late / BUG / f"{BUG}_squares.png").exists()

    nobody_official = tmp_path / "withdrawn"
    play(nobody_official, **REFERENCE, rescore=late, withdraw="ann", analyse=True)
    table = rows(nobody_official / "for_publication/leaderboard.tsv")
    assert {row["participant_id"] for row in table if row["rank"]} == {"bob", "cy"}
    assert "There is no official entry" in (nobody_official / "for_publication/index.html").read_text()


@pytest.mark.parametrize("earlier", ["assess_dir", "rescore"])
def test_an_upload_does_not_replace_a_kept_copy(week1, tmp_path, earlier):
    uploads = tmp_path / "uploads"
    uploads.mkdir()
    shutil.copy(ANNS_FILE, uploads)
    play(tmp_path / "week2", **REFERENCE, **{earlier: week1}, uploads=uploads)
    assert anns_standing_file(tmp_path / "week2") == week1 / ANNS_COPY
    assert not (tmp_path / "week2/report/submissions").exists()


def test_an_upload_stands_in_for_a_copy_that_has_gone(week1, tmp_path):
    uploads = tmp_path / "uploads"
    uploads.mkdir()
    (week1 / ANNS_COPY).rename(uploads / "upload 17")
    play(tmp_path / "week2", **REFERENCE, rescore=week1, uploads=uploads)
    assert anns_standing_file(tmp_path / "week2") == tmp_path / "week2" / ANNS_COPY


def test_entering_a_file_again_replaces_its_damaged_copy(week1, tmp_path):
    copy = week1 / ANNS_COPY
    copy.write_bytes(bytes(copy.stat().st_size))
    play(tmp_path / "week2", **REFERENCE, **table_of(ann=ANNS_FILE), assess_dir=week1)
    assert anns_standing_file(tmp_path / "week2").read_bytes() == ANNS_FILE.read_bytes()


def test_copying_an_outdir_moves_no_standing_file(week1, tmp_path):
    latest = shutil.copytree(week1, tmp_path / "latest")
    assert place_found_for_ann(latest) == week1 / ANNS_COPY


def test_a_standing_file_is_followed_if_another_run_has_taken_its_old_path(week1, tmp_path):
    renamed = shutil.copytree(week1, tmp_path / "renamed")
    (week1 / ANNS_COPY).write_bytes(b"another run's file")
    assert place_found_for_ann(renamed) == renamed / ANNS_COPY


def test_baselines_do_not_outlive_their_challenges_last_team(tmp_path):
    made_up.run(tmp_path / "week1", [made_up.sent("bob", "worm", "1"), *made_up.baselines("worm")])
    made_up.run(tmp_path / "week2", [], assess_dir=tmp_path / "week1", withdrawn=["bob"])
    assert made_up.table(tmp_path / "week2") == []

    corrected = replace(made_up.FINGERPRINT, truth="truth-2")
    entry = made_up.sent("cy", "worm", "2", fingerprint=corrected)
    made_up.run(tmp_path / "week3", [entry], assess_dir=tmp_path / "week2")
    assert made_up.ranks(tmp_path / "week3", "worm") == [("cy", "1")]


def test_stored_files_that_the_season_does_not_list_are_not_read(week1):
    record = json.loads((week1 / "season.json").read_text())
    record["documents"] = [f"{FLY}/submission-ledger.json"]
    (week1 / "season.json").write_text(json.dumps(record))
    (week1 / "Manifest.json").write_text("[]")
    shutil.rmtree(week1 / "for_publication")
    season = read_season(week1)
    assert season.challenges == []
    assert "season.json does not list" in season.notes[0]

    # With no stored results beside them, the plots pass for another workflow's.
    (week1 / FLY / "replicates.json").unlink()
    assert read_season(week1).challenges == [FLY]
