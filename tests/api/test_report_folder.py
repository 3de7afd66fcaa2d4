"""A report replaces an earlier one whole or not at all, and never a user's own files."""

import errno
import json
import shutil
import tempfile
from pathlib import Path

import pytest

from api.toy import ENTRY, SCORES, TOY
from challenge import naive
from epic_bench import api
from epic_bench.api.report_folder import RECORD_NAME, drafting_report
from epic_bench.errors import OutputError
from epic_bench.evaluation.scorer import Scorer

EARLIER = {"report.html": "earlier", "old.tsv": "earlier", "plots/old.svg": "earlier"}
LATER = {"report.html": "later", "new.tsv": "later", "plots/new.svg": "later"}
USERS_OWN = {"notes.tsv": "mine", "plots/mine.svg": "mine"}
# Some of the files of `compare --analyse --report` in release 0.3.0.
REPORT_OF_0_3_0 = {
    "report.html": "<!doctype html>\n<title>EPIC Bench: final phase</title>",
    "leaderboard.tsv": "old",
    "profiles.tsv": "old",
    "robustness.tsv": "old",
    "plots/toyFly_squares.png": "old",
    "plots/toyFly_similarity_spearman.svg": "old",
    "plots/noisy-net_locus_12.svg": "old",
}


def write_files(folder, texts):
    for name, text in texts.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def read_files(folder):
    """The text of every file but the records, hidden ones included."""
    files = [file for file in folder.rglob("*") if file.is_file() and file.name != RECORD_NAME]
    return {file.relative_to(folder).as_posix(): file.read_text() for file in files}


def publish(folder, texts, subfolders=()):
    with drafting_report(folder, subfolders) as draft:
        write_files(draft.path, texts)
        draft.publish()


def inside(subfolder, texts):
    return {f"{subfolder}/{name}": text for name, text in texts.items()}


@pytest.fixture
def no_scoring(monkeypatch):
    monkeypatch.setattr(Scorer, "_score", lambda *_: pytest.fail("An entry was scored."))


@pytest.fixture
def few_loci(monkeypatch):
    """Drawing them is most of a report's time."""
    monkeypatch.setattr("epic_bench.report.figures._MOST_OF_A_KIND", 1)


def test_a_report_takes_the_place_of_the_earlier_one_and_of_nothing_else(tmp_path):
    publish(tmp_path, EARLIER)
    write_files(tmp_path, USERS_OWN)
    publish(tmp_path, LATER)
    assert read_files(tmp_path) == LATER | USERS_OWN


def test_a_report_of_0_3_0_is_replaced(tmp_path):
    write_files(tmp_path, REPORT_OF_0_3_0 | USERS_OWN)
    publish(tmp_path, LATER)
    assert read_files(tmp_path) == LATER | USERS_OWN


def test_a_report_of_0_3_0_on_several_challenges_is_replaced(tmp_path):
    write_files(tmp_path, inside("toyFly", REPORT_OF_0_3_0) | {"consensus.tsv": "old"} | USERS_OWN)
    publish(tmp_path, inside("toyFly", LATER), ["toyFly"])
    assert read_files(tmp_path) == inside("toyFly", LATER) | USERS_OWN


def test_the_report_of_a_challenge_that_is_left_out_stays(tmp_path):
    publish(tmp_path, inside("fly", EARLIER) | inside("bug", EARLIER), ["fly", "bug"])
    publish(tmp_path, inside("fly", LATER), ["fly"])
    assert read_files(tmp_path) == inside("fly", LATER) | inside("bug", EARLIER)


@pytest.mark.parametrize(
    ("users_file", "message"),
    [
        pytest.param("new.tsv", "new.tsv would be lost", id="under a name of the new report"),
        pytest.param("old.tsv", "old.tsv has been edited", id="an edited file of the earlier report"),
    ],
)
def test_a_users_file_is_not_replaced(tmp_path, users_file, message):
    publish(tmp_path, EARLIER)
    write_files(tmp_path, {users_file: "mine"})
    before = naive.snapshot(tmp_path)
    with pytest.raises(api.InputError, match=message):
        publish(tmp_path, LATER)
    assert naive.snapshot(tmp_path) == before


def test_a_record_removes_nothing_outside_its_folder(tmp_path):
    publish(tmp_path / "other", EARLIER)
    checksum = json.loads((tmp_path / "other" / RECORD_NAME).read_text())["files"]["old.tsv"]
    files = {"../other/old.tsv": checksum, str(tmp_path / "other/old.tsv"): checksum}
    write_files(tmp_path / "report", {RECORD_NAME: json.dumps({"files": files})})
    publish(tmp_path / "report", LATER)
    assert read_files(tmp_path / "other") == EARLIER


def test_ctrl_c_at_any_rename_leaves_the_earlier_report(tmp_path, monkeypatch):
    publish(tmp_path, EARLIER)
    before = naive.snapshot(tmp_path)
    rename = Path.rename
    renames_left = 0

    def rename_until_interrupted(source, target):
        nonlocal renames_left
        rename(source, target)
        renames_left -= 1
        if renames_left == 0:
            raise KeyboardInterrupt

    monkeypatch.setattr(Path, "rename", rename_until_interrupted)
    for interrupted_rename in range(1, len(EARLIER) + len(LATER) + 1):
        renames_left = interrupted_rename
        with pytest.raises(KeyboardInterrupt):
            publish(tmp_path, LATER)
        assert naive.snapshot(tmp_path) == before


def test_the_draft_of_a_killed_run_is_removed_and_that_of_a_living_one_stays(tmp_path):
    with drafting_report(tmp_path) as living:
        write_files(living.path, LATER)
        # A copy has all that a killed run leaves: the files, and a lock that nobody holds.
        killed = shutil.copytree(living.path.parent, tmp_path / ".unfinished-report-killed")
        publish(tmp_path, EARLIER)
        assert not killed.exists()
        living.publish()
    assert read_files(tmp_path) == LATER


def test_a_draft_that_was_removed_halfway_replaces_no_report(tmp_path):
    publish(tmp_path, EARLIER)
    with drafting_report(tmp_path) as draft:
        shutil.rmtree(draft.path.parent)
        write_files(draft.path, {"new.tsv": "later"})
        with pytest.raises(api.InputError, match="was removed meanwhile"):
            draft.publish()
    assert read_files(tmp_path) == EARLIER


def test_several_challenges_get_one_page_with_a_paragraph_on_all(tmp_path, monkeypatch):
    monkeypatch.setattr("epic_bench.api.comparison_report.write_challenge_report", lambda *_: None)
    api.compare_all({"both": ENTRY.parent, "fly": {"toyFly": SCORES}}, TOY.parent, report=tmp_path)
    page = (tmp_path / "report.html").read_text()
    assert "the first half of the test part of toyBug_2.0 and toyFly" in page
    assert 'href="toyFly/report.html"' in page


def test_a_full_disk_leaves_the_earlier_report_and_names_its_folder(tmp_path, monkeypatch):
    def write_until_full(folder, *_):
        write_files(folder, LATER)
        raise OSError(errno.ENOSPC, "No space left on device")

    publish(tmp_path, EARLIER)
    before = naive.snapshot(tmp_path)
    monkeypatch.setattr("epic_bench.api.comparison_report.write_challenge_report", write_until_full)
    with pytest.raises(OutputError, match=f"cannot be written in {tmp_path}: No space left"):
        api.compare(ENTRY, TOY, report=tmp_path)
    assert naive.snapshot(tmp_path) == before


def test_a_folder_that_cannot_be_written_is_refused_before_any_scoring(tmp_path, monkeypatch, no_scoring):
    def refuse(**_):
        raise PermissionError(errno.EACCES, "Permission denied")

    with pytest.raises(OutputError, match="Not a directory"):
        api.compare(ENTRY, TOY, report=ENTRY / "report")
    # The tests may run as root, whom no mode keeps out.
    monkeypatch.setattr(tempfile, "TemporaryFile", refuse)
    with pytest.raises(OutputError, match="Permission denied"):
        api.compare_all(ENTRY.parent, TOY.parent, report=tmp_path / "new/report")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("files", "report", "message"),
    [
        pytest.param(["report.html", "provenance.json"], "", "a workflow run's report", id="a run's report"),
        pytest.param(["for_publication/index.html"], "for_publication/mine", "for the web", id="published"),
        pytest.param(["report.html", "leaderboard.tsv"], "", "report.html would be lost", id="another page"),
        pytest.param(["notes"], "notes", "The report needs a folder", id="a file"),
    ],
)
def test_an_unfit_place_is_refused_before_any_scoring(tmp_path, no_scoring, files, report, message):
    write_files(tmp_path, dict.fromkeys(files, "kept"))
    before = naive.snapshot(tmp_path)
    with pytest.raises(api.InputError, match=message):
        api.compare(ENTRY, TOY, report=tmp_path / report)
    with pytest.raises(api.InputError, match=message):
        api.compare_all(ENTRY.parent, TOY.parent, report=tmp_path / report)
    assert naive.snapshot(tmp_path) == before


def test_a_failed_challenge_leaves_the_others_reports_but_replaces_no_earlier_one(tmp_path, few_loci):
    entry = {"toyFly": SCORES, "toyBug_2.0": SCORES[:5]}
    with pytest.raises(api.InputError, match="1 of 2 challenges failed"):
        api.compare_all({"first": entry}, TOY.parent, report=tmp_path)
    assert (tmp_path / "toyFly/report.html").exists()
    before = naive.snapshot(tmp_path)
    with pytest.raises(api.InputError, match="1 of 2 challenges failed"):
        api.compare_all({"second": entry}, TOY.parent, report=tmp_path)
    assert naive.snapshot(tmp_path) == before


def test_the_report_of_a_practice_species_that_is_skipped_stays(tmp_path, monkeypatch):
    def write_page(folder, *_):
        write_files(folder, {"report.html": "a page"})

    monkeypatch.setattr("epic_bench.api.comparison_report.write_challenge_report", write_page)
    monkeypatch.setattr("epic_bench.api.by_challenge.PRACTICE_ASSEMBLY", "toyBug_2.0")
    api.compare_all({"both": ENTRY.parent}, TOY.parent, report=tmp_path)
    api.compare_all({"fly": {"toyFly": SCORES}}, TOY.parent, report=tmp_path)
    assert (tmp_path / "toyBug_2.0/report.html").read_text() == "a page"


def test_a_report_keeps_nothing_of_the_comparison_that_it_replaces(tmp_path, few_loci):
    earlier = {"old": {"toyFly": SCORES}, "older": {"toyFly": SCORES[::-1]}}
    api.compare_all(earlier, TOY.parent, only="toyFly", report=tmp_path / "used", phase="final", analyse=True)
    assert (tmp_path / "used/robustness.tsv").exists()
    for folder in ("used", "fresh"):
        api.compare_all({"new": ENTRY.parent}, TOY.parent, only="toyFly", report=tmp_path / folder)
    assert naive.snapshot(tmp_path / "used") == naive.snapshot(tmp_path / "fresh")
