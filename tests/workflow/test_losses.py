"""No name runs as script, and no run spoils another's outdir."""

import os
import shutil
import subprocess
import threading

import pytest

from mock_predictor import MockPredictor, hang
from places import TEST_DATA
from workflow.launching import nextflow, start, wait_for

pytestmark = pytest.mark.workflow
SMALL = {"challenges_ids": "toyFly", "baselines": False}
NAME = "</script><img src=x onerror=document.title=1337>"


def assert_no_page_runs_it(folder, at_least):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs Chromium")
    flags = ["--headless", "--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    flags += [f"--user-data-dir={folder / 'browser'}", *["--no-sandbox"] * (os.geteuid() == 0)]
    (canary := folder / "canary.html").write_text(f"<title>page</title>{NAME}")
    pages = [page for ending in ("html", "svg") for page in (folder / "results").rglob(f"*.{ending}")]
    assert len(pages) >= at_least
    for page in [canary, *(page for page in pages if page.suffix == ".html")]:
        command = [chromium, *flags, "--virtual-time-budget=3000", "--dump-dom", page.as_uri()]
        shown = subprocess.run(command, capture_output=True, timeout=120, check=True).stdout
        assert (b"<title>1337" in shown) == (page == canary), page
    assert not [page for page in pages if b"<img src=x" in page.read_bytes()]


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
    assert all("--colour is not a parameter" in text and "toyFly/run 1/" in text for text in (run.log, page))
    assert_no_page_runs_it(tmp_path, at_least=4)


def test_it_stays_text_in_the_report_of_a_failed_run_too(tmp_path):
    (tmp_path / "teams.csv").write_text(f"participant_id,input\n{NAME},a\n{NAME},b\n")
    run = nextflow(tmp_path, "-profile", "test", participants="teams.csv", status=1)
    assert "Give each entry its own name" in run.log
    assert_no_page_runs_it(tmp_path, at_least=1)


def test_a_busy_outdir_is_refused_and_a_killed_run_does_not_block_it(tmp_path):
    is_asked, outdir = threading.Event(), tmp_path / "out"
    (tmp_path / "first").mkdir()
    with MockPredictor(then=lambda call: (is_asked.set(), hang(call))) as mock:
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
    nextflow(tmp_path / "third", "-profile", "test", "-stub-run", outdir=outdir, **SMALL)
