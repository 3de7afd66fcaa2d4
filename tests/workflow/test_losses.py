"""No name runs as script, no run spoils another's outdir, and OpenEBench hands back nothing private."""

import json
import os
import shutil
import subprocess
import threading
from pathlib import Path

import pytest

from mock_predictor import MockPredictor, hang
from places import TEST_DATA
from workflow.launching import nextflow, start, wait_for

pytestmark = pytest.mark.workflow
SMALL = {"challenges_ids": "toyFly", "baselines": False}
# If a page ran this name as script, its title would become 1337.
NAME = "</script><img src=x onerror=document.title=1337>"


def runs_the_name(page, profile_folder):
    """Whether the name's script has run, once Chromium has shown the page."""
    chromium = shutil.which("chromium")
    if not chromium:
        pytest.skip("needs Chromium")
    flags = ["--headless", "--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    flags += [f"--user-data-dir={profile_folder}", "--virtual-time-budget=3000"]
    if os.geteuid() == 0:
        flags.append("--no-sandbox")
    command = [chromium, *flags, "--dump-dom", page.as_uri()]
    shown = subprocess.run(command, capture_output=True, timeout=120, check=True).stdout
    return b"<title>1337" in shown


def assert_no_page_runs_it(folder, at_least):
    """The results must have `at_least` this many pages and pictures."""
    canary = folder / "canary.html"
    canary.write_text(f"<title>page</title>{NAME}")
    assert runs_the_name(canary, folder / "browser")

    pages = list(folder.glob("results/**/*.html"))
    pictures = list(folder.glob("results/**/*.svg"))
    assert len(pages) + len(pictures) >= at_least
    assert not [page for page in pages if runs_the_name(page, folder / "browser")]
    assert not [file for file in pages + pictures if b"<img src=x" in file.read_bytes()]


def test_a_name_stays_text_in_every_page(tmp_path):
    """As the usual launcher does, this one hands Nextflow the command line with the name as typed."""
    launcher = [
        "bash",
        "-c",
        'source <(sed "s/ %q/ %s/" "$0")',
        shutil.which("nextflow") or "nextflow",
        "run",
    ]
    entry = tmp_path / "entry/toyFly/run 1"
    entry.mkdir(parents=True)
    shutil.copy(TEST_DATA / "entries/noisy-net/toyFly.txt.gz", entry / "<img src=x>.txt.gz")
    run = nextflow(
        tmp_path,
        "-profile",
        "test",
        launcher=[*launcher, TEST_DATA.parent],
        participant_id=NAME,
        input="entry",
        colour="red",
        **SMALL,
    )
    page = (run.results / "report/report.html").read_text()
    for text in (run.log, page):
        assert "--colour is not a parameter" in text
        assert "toyFly/run 1/" in text
    assert_no_page_runs_it(tmp_path, at_least=4)


def test_it_stays_text_in_the_report_of_a_failed_run_too(tmp_path):
    (tmp_path / "teams.csv").write_text(f"participant_id,input\n{NAME},a\n{NAME},b\n")
    run = nextflow(tmp_path, "-profile", "test", participants="teams.csv", status=1)
    assert "Give each entry its own name" in run.log
    assert_no_page_runs_it(tmp_path, at_least=1)


def test_a_busy_outdir_is_refused_and_a_killed_runs_is_free_but_no_assess_dir(tmp_path):
    is_asked = threading.Event()

    def tell_and_hang(call):
        is_asked.set()
        hang(call)

    outdir = tmp_path / "out"
    (tmp_path / "first").mkdir()
    with MockPredictor(then=tell_and_hang) as mock:
        first = start(tmp_path / "first", "-profile", "test", predictor=mock.url, outdir=outdir, **SMALL)
        try:
            wait_for(is_asked.is_set, "the first run to be at work")
            claim = (outdir / ".epic-bench-run").read_text()
            second = nextflow(tmp_path / "second", "-profile", "test", outdir=outdir, status=1, **SMALL)
            assert "Another run is at work in --outdir" in second.log
            assert (outdir / ".epic-bench-run").read_text() == claim
        finally:
            first.kill()
            first.wait()

    # As if it had been killed when nearly all was published.
    published = shutil.copytree(outdir, tmp_path / "published")
    shutil.copytree(TEST_DATA / "assess_dir", published, dirs_exist_ok=True)
    next_week = nextflow(tmp_path / "next", "-profile", "test", assess_dir=published, status=1, **SMALL)
    assert "has not finished" in next_week.log
    assert next_week.processes() == {"PLAN"}

    nextflow(tmp_path / "third", "-profile", "test", "-stub-run", outdir=outdir, **SMALL)
    assert not (outdir / ".epic-bench-unfinished").exists()


def test_nothing_that_openebench_hands_back_of_a_failed_run_is_private_of_another_team(tmp_path):
    """That is the log and the work folder. Here the outdir is searched too."""
    private_path = "/uploads/noisy-nets-secret-project.txt.gz"
    earlier = shutil.copytree(TEST_DATA / "assess_dir", tmp_path / "earlier")
    standing_files = {
        "format": "epic-bench-standing-files",
        "version": 1,
        "challenge": "toyFly",
        "participants": {"noisy-net": {"path": private_path, "sha256": "0" * 64}},
    }
    (earlier / "toyFly/standing-files.json").write_text(json.dumps(standing_files))
    (tmp_path / "broken.txt").write_text("0.5\n")

    job = tmp_path / "job"
    given = {"input": tmp_path / "broken.txt", "assess_dir": earlier, "results_dir": job / "results"}
    run = nextflow(job, "-profile", "test", status=1, **given, **SMALL)
    assert "noisy-net" in (run.results / "for_publication/leaderboard.tsv").read_text()
    # As `tar` does, this takes a link for itself, and not for what it leads to.
    files = [Path(folder, name) for folder, _, names in os.walk(job) for name in names]
    contents = {file: file.read_bytes() for file in files if not file.is_symlink()}
    assert not [file for file, content in contents.items() if private_path.encode() in content]
    assert private_path not in run.log
