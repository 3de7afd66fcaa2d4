"""The real engines. A test that needs one is skipped, with the reason, where it is absent."""

import os
import shlex
import shutil
import subprocess

import pytest

from epic_bench import __version__
from places import ROOT
from workflow.launching import output_of


def works(*command):
    return shutil.which(command[0]) and subprocess.run(command, capture_output=True).returncode == 0


@pytest.fixture(scope="session")
def apptainer():
    """The command that builds a SIF."""
    if not shutil.which("apptainer") or not (ROOT / "containers/kmer-predictor.sif").exists():
        pytest.skip("needs Apptainer and `make images`")
    return shlex.split(os.environ.get("SIF_BUILD", "apptainer build"))


@pytest.fixture(scope="session")
def docker():
    """The command that builds a Docker image."""
    if not works("docker", "image", "inspect", f"epic-bench:{__version__}"):
        pytest.skip("needs Docker and `make images`")
    return ["env", *shlex.split(os.environ.get("DOCKER_BUILD", "docker build"))]


@pytest.fixture(scope="session")
def slurm():
    if not works("sinfo"):
        pytest.skip("needs Slurm")


@pytest.fixture(scope="session")
def copy_project():
    """Makes a repository of the project as it stands, edits included."""

    def copy(folder):
        names = output_of("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
        for name in filter(lambda name: (ROOT / name).is_file(), names.split("\0")):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
        git = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.org"]
        for action in (["init", "--initial-branch=main"], ["add", "."], ["commit", "--message=Copy"]):
            output_of(*git, *action)
        return folder

    return copy
