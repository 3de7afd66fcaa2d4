"""Runs a task in the current folder, with its inputs staged as the workflow stages them."""

import json
import shutil
from pathlib import Path

from click.testing import CliRunner

from epic_bench.cli import main

# An outcome leaves out the fields that have their defaults.
OUTCOME_DEFAULTS = {"status": "ok", "errors": [], "warnings": []}


def link_into(folder, files):
    """Makes the folder hold a link to each of the files, and nothing else."""
    shutil.rmtree(folder, ignore_errors=True)
    Path(folder).mkdir()
    for file in map(Path, files):
        Path(folder, file.name).symlink_to(file.absolute())


def stage(challenge, *names):
    """Links in the challenge's files side by side: all of them, or those named."""
    files = [file for file in challenge.rglob("*.*") if file.name in names or not names]
    link_into("challenge", files)


def load(name):
    return json.loads(Path(name).read_bytes())


def perform(kind, status=0, **document):
    """Runs the task of this kind with these fields. Returns its outcome, unless it is to fail."""
    Path("task.json").write_text(json.dumps(document, default=str))
    done = CliRunner().invoke(main, ["step", kind, "task.json"], catch_exceptions=False)
    assert done.exit_code == status, done.output
    if status != 0:
        return None
    return OUTCOME_DEFAULTS | load("outcome.json")
