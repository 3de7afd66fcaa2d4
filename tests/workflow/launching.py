"""Starts the real workflow, and reads what it left."""

import csv
import json
import os
import re
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from places import ROOT

LONGEST_RUN = 600


def environment(**extra):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    return os.environ | {"PATH": path, "NXF_ANSI_LOG": "false"} | extra


def load(path):
    return json.loads(path.read_bytes())


def rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


@dataclass
class Run:
    folder: Path
    log: str

    @property
    def results(self):
        return self.folder / "results"

    def tasks(self, how="Submitted"):
        """Such as `SCORE (entry toyFly)`."""
        return sorted(re.findall(rf"{how} process > \w+:(.*)", self.log))

    def processes(self):
        """Those that have a task in the work folder. An aborted run's log may not name them all."""
        scripts = (script.read_text() for script in self.folder.glob("work/*/*/.command.run"))
        return {re.search(r"(?:NEXTFLOW TASK|name): '?\w+:(\w+)", script)[1] for script in scripts}

    def scores(self, name):
        return assessed(self.results / "assessment_results.json", name)


def assessed(path, name):
    return {
        (dataset["challenge_id"], dataset["metrics"]["metric_id"]): dataset["metrics"]["value"]
        for dataset in load(path)
        if dataset["participant_id"] == name
    }


def command(*arguments, project=ROOT, launcher=None, **parameters):
    start = launcher or ["nextflow", "run", project]
    return [*map(str, [*start, *arguments]), *(f"--{name}={value}" for name, value in parameters.items())]


def nextflow(folder, *arguments, status=0, env=None, **details):
    folder.mkdir(parents=True, exist_ok=True)
    done = subprocess.run(
        command(*arguments, **details),
        cwd=folder,
        env=environment(**env or {}),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        timeout=LONGEST_RUN,
    )
    assert done.returncode == status, done.stdout
    return Run(folder, done.stdout)


def start(folder, *arguments, **details):
    with (folder / "started.log").open("w") as log:
        return subprocess.Popen(
            command(*arguments, **details), cwd=folder, env=environment(), stdout=log, stderr=log
        )


def wait_for(condition, what):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline, f"waited two minutes for {what}"
        time.sleep(0.1)
    return found


def output_of(*words, **options):
    done = subprocess.run([*map(str, words)], capture_output=True, encoding="utf-8", **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def processes_in(folder):
    """Those that work in the folder or name it, as a task's wrapper, supervisor, engine and Predictor do."""
    found = {}
    for process in Path("/proc").glob("[0-9]*"):
        try:
            line = (process / "cmdline").read_bytes().replace(b"\0", b" ").decode(errors="replace")
            if str(folder) in line or (process / "cwd").readlink().is_relative_to(folder):
                found[int(process.name)] = line
        except OSError:
            continue
    return found
