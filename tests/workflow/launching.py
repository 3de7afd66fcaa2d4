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

# In seconds.
LONGEST_RUN = 600
LONGEST_WAIT = 300


def environment(**extra):
    """This process's environment, with its Python first on PATH, and a log that is plain lines."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    return os.environ | {"PATH": path, "NXF_ANSI_LOG": "false"} | extra


def load(path):
    return json.loads(path.read_bytes())


def rows(path):
    """A tab-separated table's rows, each as a dict."""
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


@dataclass
class Run:
    """A run that has ended: the folder that it was launched in, and all that it printed."""

    folder: Path
    log: str

    @property
    def results(self):
        return self.folder / "results"

    def tasks(self, how="Submitted"):
        """The tasks that the log names as "Submitted" or as "Cached", such as `SCORE (entry toyFly)`."""
        return sorted(re.findall(rf"{how} process > \w+:(.*)", self.log))

    def processes(self):
        """The processes that have a task in the work folder. An aborted run's log may not name them all."""
        scripts = (script.read_text() for script in self.folder.glob("work/*/*/.command.run"))
        return {re.search(r"(?:NEXTFLOW TASK|name): '?\w+:(\w+)", script)[1] for script in scripts}

    def scores(self, name):
        """A lone entry's scores by challenge and metric."""
        return assessed(self.results / "assessment_results.json", name)


def assessed(path, name):
    """A participant's scores in a file of OpenEBench's assessments, by challenge and metric."""
    return {
        (dataset["challenge_id"], dataset["metrics"]["metric_id"]): dataset["metrics"]["value"]
        for dataset in load(path)
        if dataset["participant_id"] == name
    }


def command(*arguments, project=ROOT, launcher=None, **parameters):
    """The words that launch the workflow with Nextflow's own `arguments` and the workflow's `parameters`."""
    launcher = launcher or ["nextflow", "run", project]
    options = [f"--{name}={value}" for name, value in parameters.items()]
    return [str(word) for word in (*launcher, *arguments, *options)]


def nextflow(folder, *arguments, status=0, env=None, **details):
    """Runs the workflow in the folder, checks its exit status, and returns the `Run`."""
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
    """Starts the workflow in the background, with its log in `started.log`, and returns the process."""
    with (folder / "started.log").open("w") as log:
        return subprocess.Popen(
            command(*arguments, **details), cwd=folder, env=environment(), stdout=log, stderr=log
        )


def wait_for(condition, what):
    """Calls `condition` until it is true. `what` names it in the failure, if that takes too long."""
    deadline = time.monotonic() + LONGEST_WAIT
    while not condition():
        assert time.monotonic() < deadline, f"waited {LONGEST_WAIT} s for {what}"
        time.sleep(0.1)


def output_of(*words, **options):
    """Runs a command that must succeed, and returns its standard output."""
    done = subprocess.run([*map(str, words)], capture_output=True, encoding="utf-8", **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def processes_in(folder):
    """By their ids, the command lines of the processes that work in the folder or name it.

    A task's wrapper, its supervisor, the container engine and the Predictor all do.
    """
    found = {}
    for process in Path("/proc").glob("[0-9]*"):
        try:
            line = (process / "cmdline").read_bytes().replace(b"\0", b" ").decode(errors="replace")
            if str(folder) in line or (process / "cwd").readlink().is_relative_to(folder):
                found[int(process.name)] = line
        except OSError:
            continue
    return found
