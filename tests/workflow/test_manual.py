"""Runs the `sh` and `python` blocks of the manual, page by page, as a reader would."""

import os
import re
import shlex
import shutil
import signal
import subprocess
from contextlib import suppress

import pytest

from places import PAGES, ROOT, TEST_DATA
from workflow.launching import LONGEST_RUN, environment

pytestmark = pytest.mark.workflow


def script_of(page):
    """One shell script of all the page's blocks that can be run."""
    blocks = re.findall(r"^```(sh|python)\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)
    return "".join(code if kind == "sh" else f"python - <<'BLOCK'\n{code}BLOCK\n" for kind, code in blocks)


@pytest.mark.parametrize("page", [page for page in PAGES if script_of(page)], ids=lambda page: page.name)
def test_a_pages_commands_work(page, request, copy_project, tmp_path):
    script = script_of(page)
    if "pdflatex" in script and not shutil.which("pdflatex"):
        pytest.skip("needs pdflatex")
    project = copy_project(tmp_path / "project")
    # In place of the first page's download.
    shutil.copytree(TEST_DATA / "toyFly", project / "epic/jaNemVect1.1")
    if "apptainer" in script:
        script = script.replace("apptainer build", shlex.join(request.getfixturevalue("apptainer")))
        for image in ROOT.glob("containers/*.sif"):
            (project / "containers" / image.name).symlink_to(image)
    with (tmp_path / "log").open("w") as log:
        shell = subprocess.Popen(
            ["bash", "-euxo", "pipefail", "-c", script],
            cwd=project,
            env=environment(XDG_CACHE_HOME=str(tmp_path / "cache")),
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    try:
        assert shell.wait(LONGEST_RUN) == 0, (tmp_path / "log").read_text()
    finally:
        with suppress(ProcessLookupError):
            os.killpg(shell.pid, signal.SIGTERM)
