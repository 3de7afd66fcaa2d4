"""The source package and the wheel hold the project's own files, whatever else lies in the clone."""

import sys
import tarfile
import zipfile
from pathlib import Path

import pytest

from workflow.launching import output_of

pytestmark = pytest.mark.workflow

SECRET = b"the truth of a running challenge"
# What running the product, and working on a challenge, leave in a clone.
STRAY_FILES = [
    "work/ab/cdef/truth.npz",
    "tests/work/ab/cdef/bin/epic_bench/errors.py",
    "results/report/entries.tsv",
    "season/toyFly/replicates.json",
    "gold/myFly/ground_truth/csRNA-test.txt.gz",
    "test_data/myFly/ground_truth/csRNA-test.txt.gz",
    "test_data/entries/rival/toyFly.txt.gz",
    "test_data/reads/secret.bam",
    "bin/epic_bench/csRNA-test.txt.gz",
    "conf/teams.csv",
    "containers/model.sif",
    "docs/first/report.html",
    "participants.csv",
    ".nextflow.log",
]


@pytest.fixture(scope="module")
def built(copy_project, tmp_path_factory):
    """The names of the clone's tracked files, and the folder of packages that were built from it."""
    clone = copy_project(tmp_path_factory.mktemp("clone"))
    tracked = set(output_of("git", "ls-files", cwd=clone).splitlines())
    # It has no effect in a clone below a top-level folder named `work`.
    (clone / ".gitignore").write_text("")
    for name in STRAY_FILES:
        (clone / name).parent.mkdir(parents=True, exist_ok=True)
        (clone / name).write_bytes(SECRET)
    packages = tmp_path_factory.mktemp("dist")
    output_of("uv", "build", "--no-build-isolation", "--python", sys.executable, "-o", packages, cwd=clone)
    return tracked, packages


def test_the_source_package_holds_exactly_the_tracked_files(built):
    tracked, packages = built
    (source_package,) = packages.glob("*.tar.gz")
    with tarfile.open(source_package) as archive:
        names = {name.partition("/")[2] for name in archive.getnames()}
    assert names == tracked | {"PKG-INFO"}


def test_the_wheel_holds_the_package_and_the_workflow_and_no_stray_file(built):
    tracked, packages = built
    (wheel,) = packages.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        contents = {name: archive.read(name) for name in archive.namelist()}
    assert SECRET not in contents.values()

    workflow_parts = {"bin", "conf", "helpers", "modules", "schemas", "subworkflows", "test_data"}
    workflow_parts |= {"main.nf", "nextflow.config", "nextflow_schema.json"}
    workflow = {f"epic_bench/workflow/{name}" for name in tracked if Path(name).parts[0] in workflow_parts}
    package = {name.removeprefix("bin/") for name in tracked if name.startswith("bin/epic_bench/")}
    assert {name for name in contents if name.startswith("epic_bench/")} == package | workflow
