"""Runs a task in the current folder, with its inputs staged as the workflow stages them."""

import json
from pathlib import Path

from click.testing import CliRunner

from epic_bench.cli import main


def stage(challenge, *names):
    """Links in the challenge's files side by side: all of them, or those named."""
    Path("challenge").mkdir(exist_ok=True)
    for link in Path("challenge").iterdir():
        link.unlink()
    for file in challenge.absolute().rglob("*.*"):
        if file.name in names or not names:
            Path("challenge", file.name).symlink_to(file)


def perform(kind, status=0, **document):
    Path("task.json").write_text(json.dumps(document, default=str))
    done = CliRunner().invoke(main, ["step", kind, "task.json"], catch_exceptions=False)
    assert done.exit_code == status, done.output
    return (
        {"status": "ok", "errors": []} | json.loads(Path("outcome.json").read_bytes()) if not status else None
    )
