"""A season in containers: three teams enter, one resubmits, one is withdrawn, and the final is scored."""

import hashlib
import json
import re
import shutil
import tarfile
from urllib.parse import unquote

import pytest

import oracle
from places import ROOT, TEST_DATA
from workflow.launching import load, nextflow, rows

pytestmark = pytest.mark.workflow
ENTRIES, CHALLENGES = TEST_DATA / "entries", ("toyBug_2.0", "toyFly")
METRICS = ("prauc", "spearman", "rocauc", "pearson")
REFERENCE = {"public_ref_dir": TEST_DATA, "goldstandard_dir": TEST_DATA}
# Whose file in test_data stands at the end.
STANDING = {
    ("finder", "toyBug_2.0"): "promoter-net",
    ("finder", "toyFly"): "promoter-net",
    ("Team Two", "toyBug_2.0"): "motif-scan",
    ("Team Two", "toyFly"): "noisy-net",
}


def standing_scores(part, metrics=METRICS):
    expected = {}
    for (team, challenge), source in STANDING.items():
        gold = TEST_DATA / challenge
        files = [gold / "ground_truth/csRNA-test.txt.gz", ENTRIES / source / f"{challenge}.txt.gz"]
        vectors = map(oracle.read_vector, [*files, gold / "scoring/mask1-test.txt.gz"])
        scores = oracle.parts(*vectors)[part]
        expected[team, challenge] = {name: scores[name] for name in metrics}
    return expected


def assert_standing_files_are_ranked(public, part):
    assert {
        (row["participant_id"], row["challenge"]): {name: float(row[name]) for name in METRICS}
        for row in rows(public / "leaderboard.tsv")
        if row["kind"] == "participant" and row["challenge"] != "overall"
    } == oracle.close_to(standing_scores(part))


def assert_fit_to_publish(public, season):
    """That the hidden half changes no byte of it is shown in test_resume.py and test_shared_truth.py."""
    files = [file for file in public.rglob("*") if file.is_file()]
    assert {file.suffix for file in files} == {".html", ".tsv", ".svg", ".png", ".json", ".md", ""}
    secrets = [str(season), str(ROOT), "uploads/", ".txt.gz", "the-quitter"]
    assert not [(file, words) for file in files for words in secrets if words.encode() in file.read_bytes()]
    links = re.findall(r'href="([^#"]+)"', (public / "index.html").read_text())
    assert links
    assert all((public / unquote(link)).is_file() for link in links)


def test_a_season(apptainer, tmp_path):
    def play(outdir, *arguments, **parameters):
        return nextflow(tmp_path, "-profile", "apptainer", *arguments, outdir=outdir, **parameters)

    def listed(*lines):
        (uploads / "teams.csv").write_text("\n".join(["participant_id,input", *lines]))
        return uploads / "teams.csv"

    uploads = shutil.copytree(ENTRIES, tmp_path / "uploads")
    with tarfile.open(uploads / "two.tar", "w") as tar:
        tar.add(ENTRIES / "motif-scan", "files")
    teams = listed("finder,promoter-net", "Team Two,two.tar", "the-quitter,motif-scan")
    run = play("week1", participants=teams, baselines=True, **REFERENCE)
    assert [task for task in run.tasks() if "TRUTH" in task] == [f"READ_TRUTH ({c})" for c in CHALLENGES]
    assert len(list(tmp_path.glob("work/*/*/challenge/csRNA-test.txt.gz"))) == len(CHALLENGES)
    stats = {re.sub(r"_[\d_-]+", "", file.name) for file in (tmp_path / "week1/stats").iterdir()}
    assert stats == {"trace.txt", "timeline.html", "report.html", "dag.dot", "versions.yml"}

    run = play("early", rescore="week1", withdraw="the-quitter", challenges_ids="toyFly", **REFERENCE)
    assert "Withdrawn: the-quitter" in run.log
    ranked = {row["participant_id"] for row in rows(tmp_path / "early/for_publication/leaderboard.tsv")}
    assert ranked == {"finder", "Team Two"}

    teams = listed("Team Two,noisy-net/toyFly.txt.gz")
    (tmp_path / "out.json").write_text(json.dumps({"withdraw": ["the-quitter"]}))
    run = play("week2", "-params-file", "out.json", participants=teams, assess_dir="week1", **REFERENCE)
    week2 = tmp_path / "week2"
    assert "Earlier scores kept:\n  Team Two: toyBug_2.0\n" in run.log
    assert "not entered" not in run.log + (week2 / "report/report.html").read_text()
    assert "Withdrawn: the-quitter" in run.log
    assert "Notes:" not in run.log
    assert_standing_files_are_ranked(week2 / "for_publication", "mask")
    assert_fit_to_publish(week2 / "for_publication", tmp_path)
    assert "baseline:hexamer" in (week2 / "for_publication/leaderboard.tsv").read_text()
    assert "second_half" not in (week2 / "for_publication/breakdown.tsv").read_text()
    for (team, challenge), source in STANDING.items():
        digest = hashlib.sha256((ENTRIES / source / f"{challenge}.txt.gz").read_bytes()).hexdigest()
        assert load(week2 / challenge / "standing-files.json")["participants"][team]["sha256"] == digest
    for plot in (
        f"toyFly_{way}.{kind}" for way in ("squares", "diagonals", "clusters") for kind in ("svg", "png")
    ):
        assert (week2 / "toyFly" / plot).read_bytes() == (week2 / "report/plots" / plot).read_bytes()

    shutil.rmtree(uploads / "motif-scan")
    (uploads / "two.tar").rename(uploads / "moved.tar")
    shutil.copy(ENTRIES / "motif-scan/toyFly.txt.gz", uploads / "promoter-net")
    final = {"rescore": "week2", "phase": "final", **REFERENCE}
    run = play("final", status=1, **final)
    assert f"{uploads}/two.tar has gone" in run.log
    assert f"{uploads}/promoter-net/toyFly.txt.gz has changed since it was scored" in run.log
    assert not [task for task in run.tasks() if task.startswith(("SCORE", "READ_TRUTH"))]
    assert not (tmp_path / "final/for_publication").exists()

    # The season moves as a whole, but for the files that were renamed or replaced.
    (moved := tmp_path / "moved").mkdir()
    for folder in (uploads, week2):
        folder.rename(moved / folder.name)
    (tmp_path / "kept").mkdir()
    (moved / "uploads/moved.tar").rename(tmp_path / "kept/moved.tar")
    shutil.copy(ENTRIES / "promoter-net/toyFly.txt.gz", tmp_path / "kept/upload 17")
    play("final", "-resume", **final | {"rescore": "moved/week2", "uploads": "kept", "analyse": True})
    assert_standing_files_are_ranked(tmp_path / "final/for_publication", "inverted_mask")
    assert_fit_to_publish(tmp_path / "final/for_publication", tmp_path)
    views = {
        (row["participant_id"], row["challenge"]): {name: float(row[name]) for name in METRICS[:2]}
        for row in rows(tmp_path / "final/for_publication/robustness.tsv")
        if row["view"] == "other_half" and row["prauc"]
    }
    assert views == oracle.close_to(standing_scores("mask", METRICS[:2]))
